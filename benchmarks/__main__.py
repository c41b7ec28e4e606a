"""Run the benchmarks, and print their tables as Markdown."""

import argparse
import dataclasses
import os
import platform
import sys
import time
from importlib.metadata import PackageNotFoundError, version
from pathlib import Path

from llvmlite import binding

from benchmarks import learning, scaling, solving, speed, startup, training, waits
from benchmarks.timing import Schedule
from koikoi_env.envs.batch import available_cores

SECTIONS = {
    "waits": waits.waits,
    "speed": speed.one_game,
    "step": speed.steps_alone,
    "observations": speed.observations,
    "search": speed.search_pieces,
    "batch": speed.batches,
    "vector": speed.vector_envs,
    "scaling": scaling.batch_sizes,
    "arena": scaling.duel_sizes,
    "memory": scaling.long_run,
    "startup": startup.start_up,
    "training": training.self_play,
    "learning": learning.time_to_score,
    "solving": solving.tiny_deck,
}
PACKAGES = [
    "koikoi", "numba", "numpy", "gymnasium", "pettingzoo", "stable-baselines3",
    "rlcard", "pgx", "jax", "open_spiel",
]  # fmt: skip


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks", description=__doc__)
    parser.add_argument("sections", nargs="*", help=f"of {', '.join(SECTIONS)} (default: all)")
    parser.add_argument("--quick", action="store_true", help="only check that everything runs")
    parser.add_argument(
        "--against", type=Path, metavar="CHECKOUT", help="also time the code in this folder"
    )
    parser.add_argument(
        "--rows", nargs="+", choices=waits.ROWS, default=(), help="only these rows of `waits`"
    )
    parser.add_argument(
        "--processor-time", action="store_true", help="take rates by it, as on a busy machine"
    )
    arguments = parser.parse_args()
    against = arguments.against and arguments.against.resolve()
    if against and not (against / "koikoi_env" / "__init__.py").exists():
        parser.error(f"{against} is not a checkout of koikoi")
    if unknown := set(arguments.sections) - set(SECTIONS):
        parser.error(f"no section {min(unknown)!r}; choose from {', '.join(SECTIONS)}")

    os.environ["JAX_PLATFORMS"] = "cpu"  # the same hardware for all
    schedule = Schedule(passes=1, seconds=0.1, share=0.02) if arguments.quick else Schedule()
    schedule = dataclasses.replace(schedule, against=against, waits=arguments.rows)
    if arguments.processor_time:
        schedule = dataclasses.replace(schedule, clock=time.process_time)
    try:
        print(hardware(), flush=True)
    except PackageNotFoundError as error:
        parser.error(f"{error.name} is missing: run make bench, or python install.py bench")
    for name in arguments.sections or SECTIONS:
        print(f"Measuring {name}...", file=sys.stderr)
        print(f"\n{SECTIONS[name](schedule)}", flush=True)


def hardware() -> str:
    processor, details = platform.processor() or platform.machine(), Path("/proc/cpuinfo")
    for line in details.read_text().splitlines() if details.exists() else []:
        if line.startswith("model name"):
            processor = line.partition(":")[2].strip()
    versions = ", ".join(f"{package} {version(package)}" for package in PACKAGES)
    return (
        f"{processor} with {_instruction_set()}; cores in use: {available_cores()}; "
        f"{platform.system()}; Python {platform.python_version()}, {versions}."
    )


def _instruction_set() -> str:
    """The widest vector instructions that kernels are compiled for here."""
    features = binding.get_host_cpu_features()
    names = {"avx512f": "AVX-512", "avx2": "AVX2", "avx": "AVX", "sse2": "SSE2", "neon": "NEON"}
    return next((names[key] for key in names if features.get(key)), platform.machine())


if __name__ == "__main__":
    main()
