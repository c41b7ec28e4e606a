"""`train_seeds`: one config trained from several seeds, one after another, in one folder."""

import numbers
from collections.abc import Iterable, Mapping
from contextlib import ExitStack
from typing import Any

from koikoi_agents.run_sets import RunSet, is_run_set, read_metrics
from koikoi_env import KoiKoiError
from koikoi_env.config.files import PathLike, atomic_write
from koikoi_env.config.settings import normal_keys, whole_number
from koikoi_env.errors import shown
from koikoi_training.config import MAX_SEED
from koikoi_training.launch.configs import (
    ConfigLike,
    check_same_settings,
    config_of_run,
    load_config,
)
from koikoi_training.launch.consent import needs_consent
from koikoi_training.launch.recipe import Recipe, Request
from koikoi_training.launch.run import Run, Watching, run_in
from koikoi_training.learner.processes import Processes
from koikoi_training.runs.checkpoints import first_release
from koikoi_training.runs.folder import RunFolder
from koikoi_training.runs.interrupts import RunInterrupted
from koikoi_training.runs.learning_curve import CURVE_FILE, is_evaluation
from koikoi_training.runs.loop import Callback
from koikoi_training.runs.read_curves import curves_picture

MAX_SEEDS = 1000
Seeds = int | str | Iterable[int]


def train_seeds(
    config: ConfigLike | None = None,
    out: PathLike | None = None,
    *,
    seeds: Seeds | None = None,
    resume: bool = False,
    allow_code: bool = False,
    progress: bool = True,
    callback: Callback | None = None,
    **overrides: Any,
) -> list[Run] | None:
    """As `train`, with a run for each seed. `seeds` is a list, or a count from the config's seed.

    With `resume`, the set in `out` carries on, and gains any of `seeds` that it lacks.
    """
    if resume and not out:
        raise KoiKoiError("name the folder of the set to resume")
    if not resume and (not config or seeds is None):
        raise KoiKoiError("name a config to train, and the seeds: how many, or a list of them")
    request, watching = Request(config, overrides, allow_code), Watching(progress, callback)
    with Processes() as processes, ExitStack() as stack:
        processes.lead_if(bool(out and resume and is_run_set(out)))
        runs, recipe = processes.from_leader(_open_set, stack, out, resume, request, seeds)
        try:
            finished = [_train_seed(runs, seed, recipe, processes, watching) for seed in runs.seeds]
        except KeyboardInterrupt:
            has_code = bool(needs_consent(recipe.config.specs(), runs.path))
            raise RunInterrupted(runs.path, has_code) from None
    return [run for run in finished if run] or None


def _open_set(
    stack: ExitStack, out: PathLike | None, resume: bool, request: Request, seeds: Seeds | None
) -> tuple[RunSet, Recipe]:
    """The set, with its new seeds. Its folder is locked until `stack` closes."""
    if out and resume and not is_run_set(out):
        raise KoiKoiError(f"there is no set of runs to resume in {out}")
    if known := RunSet.read(out) if out and resume else None:
        first_run = known.folder(known.seeds[0])
        recipe = request.resuming(load_config(known.config), known.path, first_run)
    else:
        recipe = request.starting()
    wanted = [] if seeds is None else _seeds(seeds, recipe.config.seed, request.overrides)
    folder = RunFolder(out) if out else RunFolder.fresh(recipe.config.trainer)
    if not known:
        folder.check_unused()
    stack.enter_context(folder.locked())
    runs = known or RunSet(folder.path, [], [], recipe.config.to_dict())
    runs.seeds += [seed for seed in wanted if seed not in runs.seeds]
    return runs, recipe


def _train_seed(
    runs: RunSet, seed: int, recipe: Recipe, processes: Processes, watching: Watching
) -> Run | None:
    folder = RunFolder(runs.folder(seed))
    recipe = recipe._replace(config=load_config(recipe.config, seed=seed))
    if resume := processes.from_leader(lambda: folder.holds_a_run):
        stored = processes.from_leader(config_of_run, folder)
        check_same_settings(folder.path, stored, recipe.config)
        recipe = recipe._replace(release=processes.from_leader(first_release, folder.path))
    # Marked only once a run can start, so that a mistake in the config leaves the folder free.
    run = run_in(folder.path, recipe, processes, resume, watching, on_start=runs.save)
    if run is not None:
        runs.finished = [each for each in runs.seeds if each in (*runs.finished, seed)]
        runs.save()
        if any(map(is_evaluation, read_metrics(folder.path))):
            atomic_write(runs.path / CURVE_FILE, curves_picture([runs.path]))
    return run


def _seeds(seeds: Seeds, first: int, overrides: Mapping[str, Any]) -> list[int]:
    given: Any = seeds
    if isinstance(seeds, str) and len(words := seeds.replace(",", " , ").split()) > 1:
        given = [word for word in words if word != ","]
    if isinstance(given, str | numbers.Real):
        count = whole_number("the number of seeds", given, 1, MAX_SEEDS)
        given = range(first, first + count)
    elif "seed" in normal_keys(overrides):
        raise KoiKoiError("give either a seed and a number of seeds, or a list of seeds")
    listed = [whole_number("seed", seed, 0, MAX_SEED) for seed in given]
    if not 0 < len(set(listed)) == len(listed) <= MAX_SEEDS:
        raise KoiKoiError(f"seeds must be 1 to {MAX_SEEDS:,} different numbers, not {shown(seeds)}")
    return listed
