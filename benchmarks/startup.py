"""How long a new process takes to make its first move."""

import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from statistics import median

from benchmarks.timing import Schedule, figure, table, under

# The least that any environment built on these libraries could take.
FLOOR = """
import gymnasium, numba, pettingzoo

@numba.njit(cache=True)
def add_one(number):
    return number + 1

add_one(1)
"""
FIRST_STEP = """
import koikoi_env

env = koikoi_env.env()
env.reset(seed=0)
env.step(env.last()[0]["action_mask"].argmax())
"""
HELP = """
import sys
from koikoi_app.cli import main

sys.argv[1:] = ["--help"]
try:
    main()
finally:
    assert not {"numba", "torch"} & set(sys.modules)
"""
FIRST_DUEL = """
import koikoi_agents

koikoi_agents.duel("greedy", "random", deals=100)
"""


def start_up(schedule: Schedule) -> str:
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        cold_duel = _seconds(FIRST_DUEL, folder / "duel")
        cold_step = _seconds(FIRST_STEP, folder)
        _seconds(FLOOR, folder)
        passes = [
            [_seconds(program, folder) for program in (FLOOR, FIRST_STEP, HELP)]
            for _ in range(schedule.passes)
        ]
    floor, warm, usage = map(median, zip(*passes, strict=True))
    ratio = warm / floor
    rows = [
        ["Importing Numba, Gymnasium and PettingZoo; one cached kernel", figure(floor), "1", ""],
        ["**Import and first step, cached**", figure(warm), figure(ratio), under(1.5, ratio)],
        ["**Import and first step, compiling**", figure(cold_step), "", under(20, cold_step)],
        ["**A first duel, compiling**", figure(cold_duel), "", under(20, cold_duel)],
        ["**`koikoi --help`**, checked to import no Numba or torch", figure(usage), "", ""],
    ]
    return table("Start-up", ["new process", "seconds", "times the first row", "target"], rows)


def _seconds(program: str, folder: Path) -> float:
    """Run a program with `folder` as its kernel cache."""
    script = folder / f"program_{abs(hash(program))}.py"
    if not script.exists():  # Numba's cache goes by the file's date.
        folder.mkdir(exist_ok=True)
        script.write_text(program)
    variables = os.environ | {"NUMBA_CACHE_DIR": str(folder)}
    start = time.perf_counter()
    subprocess.run([sys.executable, script], env=variables, stdout=subprocess.DEVNULL, check=True)
    return time.perf_counter() - start
