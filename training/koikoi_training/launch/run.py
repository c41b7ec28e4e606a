"""One run, started or resumed: its folder, its trainer, and the loop around them."""

import logging
import tempfile
from collections.abc import Callable, Iterable
from contextlib import ExitStack, closing
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

import koikoi_agents
from koikoi_agents.arena.results.duel import DuelResult
from koikoi_agents.run_sets import RUN_CONFIG, RUN_MODULE
from koikoi_agents.specs import spec_of
from koikoi_env import KoiKoiError
from koikoi_env.config.files import PathLike
from koikoi_env.config.toml_files import read_toml
from koikoi_env.errors import shown
from koikoi_training.launch.consent import needs_consent
from koikoi_training.launch.recipe import Recipe
from koikoi_training.launch.start import network_of, starting_network
from koikoi_training.learner.hardware import within_memory
from koikoi_training.learner.processes import LostProcessError, Processes
from koikoi_training.learner.threads import threads_an_operation
from koikoi_training.learner.trainer import Trainer
from koikoi_training.own_network.code import RUN_CODE
from koikoi_training.own_network.learner import OwnNetwork
from koikoi_training.runs.checkpoints import Checkpoint, ResumableWriter
from koikoi_training.runs.evaluator import Evaluator
from koikoi_training.runs.folder import RunFolder
from koikoi_training.runs.interrupts import RunInterrupted, deferred_interrupt
from koikoi_training.runs.loop import Callback, Loop
from koikoi_training.trainers import TRAINERS

_log = logging.getLogger("koikoi")


@dataclass(frozen=True)
class Run:
    """A finished run. Its `folder` is an agent, and the rest is its last `Evaluation`."""

    folder: Path
    steps: int
    seconds: float
    results: dict[str, DuelResult]
    exploitability: float | None = None

    @property
    def spec(self) -> str:
        """The spec of this run's agent, with `allow_code=true` if it has a network of your own."""
        return spec_of(self.folder) + (":allow_code=true" if self.has_code else "")

    @property
    def has_code(self) -> bool:
        return (self.folder / RUN_MODULE).exists()


class Watching(NamedTuple):
    """How the caller follows a run."""

    progress: bool
    callback: Callback | None = None


def run_in(
    out: PathLike | None,
    recipe: Recipe,
    processes: Processes,
    resume: bool,
    watching: Watching,
    on_start: Callable[[], None] = lambda: None,
) -> Run | None:
    """Every process calls this with the same recipe. Only the leader has a writer, and a `Run`."""
    if not (watching.callback is None or callable(watching.callback)):
        raise KoiKoiError(f"callback must be a function, not {shown(watching.callback)}")
    config = recipe.config
    threads = threads_an_operation(config.threads or 1)
    with within_memory(*config.memory()), threads, ExitStack() as stack:
        processes.use_device(config.device)
        processes.on_leader(_try_loading, map(recipe.pinned, config.evaluate_against))
        writer = checkpoint = None
        if resume:
            writer = processes.on_leader(_open, stack, out, recipe, resume)
            checkpoint = processes.from_leader(lambda: writer.resumed if writer else None)
        elif out:
            processes.on_leader(RunFolder(out).check_unused, config.keep_models)
        trainer = stack.enter_context(closing(_trainer(stack, recipe, processes, checkpoint)))
        processes.on_leader(on_start)
        if not resume:  # Only now, since making a trainer can fail.
            writer = processes.on_leader(_open, stack, out, recipe, resume)
        if writer:
            _begin(writer.folder, recipe, trainer, processes.size, watching.progress)
        return _finish(recipe, trainer, writer, processes, watching)


def _try_loading(specs: Iterable[str]) -> None:
    """A misspelt spec should fail before anything is written."""
    for spec in specs:
        koikoi_agents.load(spec).close()


def _open(stack: ExitStack, out: PathLike | None, recipe: Recipe, resume: bool) -> ResumableWriter:
    folder = out or RunFolder.fresh(recipe.config.trainer).path
    return stack.enter_context(ResumableWriter(folder, recipe.config, resume, recipe.release))


def _trainer(
    stack: ExitStack, recipe: Recipe, processes: Processes, checkpoint: Checkpoint | None
) -> Trainer:
    config, code = recipe.pinned_config, recipe.code
    if code and not processes.leads:  # Another machine may not have the file.
        code = code.copied_to(Path(stack.enter_context(tempfile.TemporaryDirectory())))
    if checkpoint is None:
        tensors = processes.from_leader(
            lambda: starting_network(config, code, processes.device).tensors()
        )
    else:
        tensors = checkpoint.network
    network = network_of(tensors, code, config).to(processes.device)
    trainer = TRAINERS[config.trainer].make(config, network, processes)
    if checkpoint is not None:
        trainer.load_state_dict(checkpoint.trainer)
    return trainer


def _begin(folder: Path, recipe: Recipe, trainer: Trainer, processes: int, says: bool) -> None:
    if recipe.code and isinstance(trainer.network, OwnNetwork):
        trainer.network.play_from(recipe.code.copied_to(folder / RUN_CODE))
    if says:
        _log.info("Training in %s", folder)
    for spec in dict.fromkeys(spec for _, spec in recipe.config.specs()):
        if (pinned := recipe.pinned(spec)) != spec:
            _log.warning("The run carries on with %s, which was %s when it began.", pinned, spec)
    for note in recipe.config.notes(processes, read_toml(folder / RUN_CONFIG)):
        _log.warning(note)


def _finish(
    recipe: Recipe,
    trainer: Trainer,
    writer: ResumableWriter | None,
    processes: Processes,
    watching: Watching,
) -> Run | None:
    config = recipe.config
    folder = processes.from_leader(lambda: writer.folder if writer else Path())
    try:
        with deferred_interrupt() as interrupt:
            opponents = {spec: recipe.pinned(spec) for spec in config.evaluate_against}
            duels = config.rules, opponents, config.evaluation_deals, config.seed
            evaluator = Evaluator(config.schedule, *duels, interrupt.is_set)
            loop = Loop(
                config.schedule, trainer, processes, writer, evaluator, interrupt, watching.callback
            )
            last = loop.run(watching.progress)
    except KeyboardInterrupt:
        raise RunInterrupted(folder, bool(needs_consent(config.specs(), folder))) from None
    except LostProcessError as error:
        raise KoiKoiError(
            f"{error}; to carry on from the last checkpoint, start every node again "
            f"with --resume {folder}"
        ) from None
    if last is None:
        return None
    return Run(folder, last.steps, last.seconds, last.results, last.exploitability)
