"""Whether time and memory stay flat as batches, duels and runs grow."""

import tracemalloc

import psutil

from benchmarks import workloads
from benchmarks.timing import Schedule, figure, table

BATCH_SIZES = (1024, 4096, 16_384, 100_000)
DUEL_SIZES = (10_000, 40_000, 160_000)
LONG_RUN = 50_000_000
LONG_RUN_GAMES = 4096


def batch_sizes(schedule: Schedule) -> str:
    steps = {("step", n): workloads.batch_env(n, copy=False, threads=1) for n in BATCH_SIZES}
    fills = {("fill", n): workloads.buffer_fill(n) for n in BATCH_SIZES}
    rates = schedule.rates(steps | fills)
    rows = [
        [
            f"{games:,}",
            figure(1e9 / rates["step", games]),
            figure(1e9 / rates["fill", games]),
            figure(_peak_bytes(games) / games),
        ]
        for games in BATCH_SIZES
    ]
    header = ["games", "ns a decision", "ns only to fill an observation", "peak bytes a game"]
    return table("`BatchEnv` by size, `copy=False`, one thread", header, rows)


def duel_sizes(schedule: Schedule) -> str:
    sizes = [round(deals * schedule.share) for deals in DUEL_SIZES]
    rates = schedule.rates({deals: workloads.arena(deals, workers=1) for deals in sizes})
    rows = [
        [f"{deals:,}", figure(rate), figure(rate / rates[sizes[0]])]
        for deals, rate in rates.items()
    ]
    return table(
        "The arena by size, `workers=1`", ["deals", "rounds/s", "times the first row"], rows
    )


def long_run(schedule: Schedule) -> str:
    step, process = workloads.batch_env(LONG_RUN_GAMES), psutil.Process()
    done, resident = 0, {}
    for part in (0.01, 0.1, 0.5, 1):
        while done < part * schedule.share * LONG_RUN:
            done += step()
        resident[done] = process.memory_info().rss / 1e6
    first = next(iter(resident.values()))
    rows = [[figure(done), f"{size - first:+.1f}"] for done, size in resident.items()]
    title = f"Memory over a long run of {LONG_RUN_GAMES:,} games"
    return table(title, ["decisions", "change in resident memory, MB"], rows)


def _peak_bytes(games: int) -> int:
    tracemalloc.start()
    try:
        workloads.batch_env(games, copy=False, threads=1)()
        return tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()
