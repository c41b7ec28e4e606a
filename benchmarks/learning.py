"""What a user of `koikoi train selfplay` waits for: the processor time to reach a score."""

import math
import tempfile
from pathlib import Path
from typing import NamedTuple

from benchmarks.other_checkout import command_seconds
from benchmarks.timing import Schedule, figure, table
from koikoi_agents import duel
from koikoi_agents.arena.statistics.estimates import Estimate
from koikoi_agents.benchmarking.intervals import mean_of

SCORE = -0.21  # against champion-v1, as in standard-v1: what release 0.2.0 learns in 2M decisions
_LENGTHS = 2**20, 2**21, 2**22  # A run's step size falls to 0, so each length is a run of its own.
_SEEDS = 1, 2, 3
_DEALS = 10_000


class Rung(NamedTuple):
    steps: int
    seconds: float
    score: Estimate


def time_to_score(schedule: Schedule) -> str:
    checkouts = {"here": Path(__file__).parents[1]}
    if schedule.against:
        checkouts["other checkout"] = schedule.against
    rows = []
    for name, checkout in checkouts.items():
        rungs: list[Rung] = []
        for length in _LENGTHS[: schedule.passes]:
            rungs.append(_rung(checkout, int(length * schedule.share), schedule))
            steps, seconds, (mean, low, high) = rungs[-1]
            score = f"{mean:+.2f} [{low:+.2f}, {high:+.2f}]"
            rows.append([f"{name}, {steps:,} decisions", figure(seconds), score])
            if mean >= SCORE:
                break
        rows.append([f"{name}, to reach {SCORE}", seconds_to_reach(rungs), ""])
    header = ["selfplay on one thread", "processor seconds", "points against champion-v1"]
    return table("Time to a score", header, rows)


def seconds_to_reach(rungs: list[Rung]) -> str:
    """Between the last two runs, the score is taken to grow with the logarithm of the time."""
    last = rungs[-1]
    if last.score.value < SCORE:
        return f"over {figure(last.seconds)}"
    if len(rungs) == 1:
        return f"under {figure(last.seconds)}"
    before = rungs[-2]
    way = (SCORE - before.score.value) / (last.score.value - before.score.value)
    return figure(before.seconds * math.pow(last.seconds / before.seconds, way))


def _rung(checkout: Path, steps: int, schedule: Schedule) -> Rung:
    seeds, deals = _SEEDS[: schedule.passes], int(_DEALS * schedule.share)
    seconds, scores = 0.0, []
    with tempfile.TemporaryDirectory() as folder:
        for seed in seeds:
            run = Path(folder, str(seed))
            seconds += _train(checkout, steps, seed, run)
            result = duel(run, "champion-v1", deals=deals, seed=seed, correct_luck=True)
            scores.append(Estimate(result.points, *result.points_ci95))
    return Rung(steps, seconds / len(seeds), mean_of(scores))


def _train(checkout: Path, steps: int, seed: int, out: Path) -> float:
    """The processor seconds of the whole command."""
    settings = f"steps={steps}", f"seed={seed}", "threads=1", "device=cpu", "evaluate_against="
    arguments = ["train", "selfplay", "--out", str(out), *(f"--set={each}" for each in settings)]
    return command_seconds(checkout, arguments, out.parent)
