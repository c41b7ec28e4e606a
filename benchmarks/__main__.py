"""Run the benchmarks, and print their tables as Markdown."""

import argparse
import os
import platform
import sys
from importlib.metadata import PackageNotFoundError, version
from pathlib import Path

from benchmarks import scaling, speed, startup
from benchmarks.timing import Schedule
from koikoi_env.envs.batch import available_cores

SECTIONS = {
    "speed": speed.one_game,
    "batch": speed.batches,
    "vector": speed.vector_envs,
    "scaling": scaling.batch_sizes,
    "arena": scaling.duel_sizes,
    "memory": scaling.long_run,
    "startup": startup.start_up,
}
PACKAGES = [
    "koikoi", "numba", "numpy", "gymnasium", "pettingzoo", "stable-baselines3",
    "rlcard", "pgx", "jax", "open_spiel",
]  # fmt: skip


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks", description=__doc__)
    parser.add_argument("sections", nargs="*", help=f"of {', '.join(SECTIONS)} (default: all)")
    parser.add_argument("--quick", action="store_true", help="only check that everything runs")
    arguments = parser.parse_args()
    if unknown := set(arguments.sections) - set(SECTIONS):
        parser.error(f"no section {min(unknown)!r}; choose from {', '.join(SECTIONS)}")

    os.environ["JAX_PLATFORMS"] = "cpu"  # the same hardware for all
    schedule = Schedule(passes=1, seconds=0.1, share=0.02) if arguments.quick else Schedule()
    try:
        print(hardware(), flush=True)
    except PackageNotFoundError as error:
        parser.error(f"{error.name} is missing: pip install -e '.[train,bench]'")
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
        f"{processor}; cores in use: {available_cores()}; {platform.system()}; "
        f"Python {platform.python_version()}, {versions}."
    )


if __name__ == "__main__":
    main()
