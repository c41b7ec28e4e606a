"""Self-play with the first champion's settings."""

import json
import tempfile
from contextlib import ExitStack, closing
from functools import partial
from statistics import median
from unittest import mock

from benchmarks.other_checkout import OtherCheckout
from benchmarks.timing import Schedule, Workload, figure, table
from koikoi_env.envs.batch import available_cores

_HORIZON, _GAMES = 32, 2048
_MOST_PASSES = 3  # Each takes seconds, not the tenths that other workloads do.


def self_play(schedule: Schedule) -> str:
    import torch

    from koikoi_training.learner.hardware import uses_bfloat16

    horizon = max(int(_HORIZON * schedule.share), 2)
    make = partial(_speedometer, horizon, uses_bfloat16("auto", torch.device("cpu")))
    cores = available_cores()
    runs = {"1 thread": make(1)} | ({f"{cores} threads": make(cores)} if cores > 1 else {})
    with ExitStack() as stack:
        if schedule.against:
            other = stack.enter_context(closing(OtherCheckout(schedule.against)))
            if theirs := other.workload(partial(make, 1)):
                runs = {"1 thread, in the other checkout": theirs} | runs
        turns = range(min(schedule.passes, _MOST_PASSES))
        passes = [[run() for run in runs.values()] for _ in turns]
    rows = [
        [name, figure(median(p[n] for p in passes)), figure(median(p[n] / p[0] for p in passes))]
        for n, name in enumerate(runs)
    ]
    header = ["champion-standard", "decisions a second", "over the first row"]
    return table("Self-play training", header, rows)


def _speedometer(horizon: int, has_bfloat16: bool, threads: int) -> Workload:
    """Returns the decisions a second of a run's second iteration, which compiles nothing.

    Without hardware for bfloat16, torch's own Muon is kept from it too, so that a checkout that
    uses that one is not timed on an emulation.
    """
    import torch

    from koikoi_training import train

    def speed() -> int:
        with tempfile.TemporaryDirectory() as folder, ExitStack() as stack:
            if not has_bfloat16:
                stack.enter_context(mock.patch.object(torch.Tensor, "bfloat16", torch.Tensor.clone))
            run = train(
                "champion-standard",
                folder,
                progress=False,
                steps=2 * horizon * _GAMES,
                horizon=horizon,
                threads=threads,
                precision="bfloat16" if has_bfloat16 else "float32",
                evaluate_against=[],
            )
            assert run is not None
            last = json.loads((run.folder / "metrics.jsonl").read_text().splitlines()[-1])
        seconds = sum(last[f"{part}_seconds"] for part in ("env", "inference", "learning"))
        return round(horizon * _GAMES / seconds)

    return speed
