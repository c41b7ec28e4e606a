"""`train`: one run, from a config or from where it stopped."""

from typing import Any

from koikoi_env import KoiKoiError
from koikoi_env.config.files import PathLike
from koikoi_training.launch.configs import ConfigLike
from koikoi_training.launch.recipe import Request
from koikoi_training.launch.run import Run, Watching, run_in
from koikoi_training.learner.processes import Processes
from koikoi_training.runs.loop import Callback


def train(
    config: ConfigLike | None = None,
    out: PathLike | None = None,
    *,
    resume: bool = False,
    allow_code: bool = False,
    progress: bool = True,
    callback: Callback | None = None,
    **overrides: Any,
) -> Run | None:
    """Train from `config`: a shipped config's name, a file or a dict. `overrides` change it.

    `out` is its folder, by default a new one under `runs/`. With `resume`, the stopped run
    there carries on under its own config, and `allow_code` consents to running code that came
    with it. `callback` is given each `Evaluation` once the folder holds that agent, and ends the
    run by returning True. Under `torchrun`, all processes but one return None.
    """
    if not config and not resume:
        raise KoiKoiError("name a config to train, such as sb3 or selfplay")
    with Processes() as processes:
        recipe = Request(config, overrides, allow_code).for_one_run(out, resume, processes)
        return run_in(out, recipe, processes, resume, Watching(progress, callback))
