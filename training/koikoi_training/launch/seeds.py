"""`train_seeds`: one config trained from several seeds, one after another, in one folder."""

import numbers
from collections.abc import Iterable
from contextlib import ExitStack
from typing import Any

from koikoi_agents.specs.run_sets import RunSet, is_run_set, read_metrics
from koikoi_env import KoiKoiError
from koikoi_env.config.files import PathLike, atomic_write
from koikoi_env.config.settings import normal_keys, whole_number
from koikoi_env.errors import shown
from koikoi_training.launch.configs import (
    ConfigLike,
    check_same_settings,
    config_of_run,
    load_config,
)
from koikoi_training.launch.consent import check_resuming, needs_consent, network_code
from koikoi_training.launch.train import Run, Watching, named_keys, run_in
from koikoi_training.learner.processes import Processes
from koikoi_training.learner.settings import LearnerConfig
from koikoi_training.own_network.code import Code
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
    with Processes() as processes, ExitStack() as stack:

        def settle() -> tuple[RunSet, LearnerConfig, Code | None]:
            if out and resume and not is_run_set(out):
                raise KoiKoiError(f"there is no set of runs to resume in {out}")
            known = RunSet.read(out) if out and resume else None
            stored = load_config(known.config) if known else None
            asked = load_config(config or stored or "", **overrides)
            if known and stored:
                check_same_settings(known.path, stored, asked)
                check_resuming(asked, known.path, named_keys(config, overrides), allow_code)
            wanted = [] if seeds is None else _seeds(seeds, asked, overrides)
            first = known.folder(known.seeds[0]) if known else None
            code = network_code(asked.own_network, first, allow_code)
            asked.to_toml()  # Settings that cannot be stored should fail now.
            folder = RunFolder(out) if out else RunFolder.fresh(asked.trainer)
            if not known:
                folder.check_unused()
            stack.enter_context(folder.locked())
            runs = known or RunSet(folder.path, [], [], asked.to_dict())
            runs.seeds += [seed for seed in wanted if seed not in runs.seeds]
            return runs, asked, code

        processes.lead_if(bool(out and resume and is_run_set(out)))
        runs, asked, code = processes.from_leader(settle)
        watching = Watching(progress, callback)
        try:
            finished = [
                _train_seed(runs, load_config(asked, seed=seed), code, processes, watching)
                for seed in runs.seeds
            ]
        except KeyboardInterrupt:
            raise RunInterrupted(runs.path, bool(needs_consent(asked, runs.path))) from None
    return [run for run in finished if run] or None


def _train_seed(
    runs: RunSet, config: LearnerConfig, code: Code | None, processes: Processes, watching: Watching
) -> Run | None:
    folder = RunFolder(runs.folder(config.seed))

    def has_started() -> bool:
        if folder.holds_a_run:
            check_same_settings(folder.path, config_of_run(folder), config)
        return folder.holds_a_run

    resume = processes.from_leader(has_started)
    # Marked only once a run can start, so that a mistake in the config leaves the folder free.
    run = run_in(folder, config, code, processes, resume, watching, on_start=runs.save)
    if run is not None:
        runs.finished = [seed for seed in runs.seeds if seed in (*runs.finished, config.seed)]
        runs.save()
        if any(map(is_evaluation, read_metrics(folder.path))):
            atomic_write(runs.path / CURVE_FILE, curves_picture([runs.path]))
    return run


def _seeds(seeds: Seeds, config: LearnerConfig, overrides: dict[str, Any]) -> list[int]:
    given: Any = seeds
    if isinstance(seeds, str) and len(words := seeds.replace(",", " , ").split()) > 1:
        given = [word for word in words if word != ","]
    if isinstance(given, str | numbers.Real):
        count = whole_number("the number of seeds", given, 1, MAX_SEEDS)
        given = range(config.seed, config.seed + count)
    elif "seed" in normal_keys(overrides):
        raise KoiKoiError("give either a seed and a number of seeds, or a list of seeds")
    listed = [load_config(config, seed=seed).seed for seed in given]
    if not 0 < len(set(listed)) == len(listed) <= MAX_SEEDS:
        raise KoiKoiError(f"seeds must be 1 to {MAX_SEEDS:,} different numbers, not {shown(seeds)}")
    return listed
