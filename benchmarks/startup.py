"""How long a new process takes to make its first move."""

import subprocess
import sys
import tempfile
import time
from pathlib import Path
from statistics import median

from benchmarks.other_checkout import variables_for
from benchmarks.timing import Schedule, figure, table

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


ROWS = [
    "Importing Numba, Gymnasium and PettingZoo; one cached kernel",
    "**Import and first step, cached**",
    "**`koikoi --help`**, checked to import no Numba or torch",
    "**Import and first step, compiling**",
    "**A first duel, compiling**",
]


def start_up(schedule: Schedule) -> str:
    here = _times(Path(__file__).parents[1], schedule)
    columns = {"seconds": here, "times the first row": [seconds / here[0] for seconds in here]}
    if schedule.against is not None:
        there = _times(schedule.against, schedule)
        columns["the same in the other checkout"] = [seconds / there[0] for seconds in there]
    rows = [
        [name, *map(figure, values)] for name, *values in zip(ROWS, *columns.values(), strict=True)
    ]
    return table("Start-up", ["new process", *columns], rows)


def _times(checkout: Path, schedule: Schedule) -> list[float]:
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        cold_duel = _seconds(FIRST_DUEL, folder / "duel", checkout)
        cold_step = _seconds(FIRST_STEP, folder, checkout)
        _seconds(FLOOR, folder, checkout)
        passes = [
            [_seconds(program, folder, checkout) for program in (FLOOR, FIRST_STEP, HELP)]
            for _ in range(min(schedule.passes, 3))
        ]
    return [*map(median, zip(*passes, strict=True)), cold_step, cold_duel]


def _seconds(program: str, folder: Path, checkout: Path) -> float:
    """Run a program with `folder` as its kernel cache."""
    script = folder / f"program_{abs(hash(program))}.py"
    if not script.exists():  # Numba's cache goes by the file's date.
        folder.mkdir(exist_ok=True)
        script.write_text(program)
    variables = variables_for(checkout) | {"NUMBA_CACHE_DIR": str(folder)}
    start = time.perf_counter()
    subprocess.run([sys.executable, script], env=variables, stdout=subprocess.DEVNULL, check=True)
    return time.perf_counter() - start
