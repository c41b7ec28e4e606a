"""`train`: from a config or a stopped run to a trainer in its folder, in every process."""

import logging
import tempfile
from collections.abc import Callable, Collection
from contextlib import ExitStack, closing
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

import koikoi_agents
from koikoi_agents.arena.results.duel import DuelResult
from koikoi_agents.hosting.closing import close_agent
from koikoi_agents.specs import spec_of
from koikoi_agents.specs.run_sets import RUN_CONFIG
from koikoi_env import KoiKoiError
from koikoi_env.config.files import PathLike
from koikoi_env.config.settings import normal_keys
from koikoi_env.config.toml_files import read_toml
from koikoi_env.errors import shown
from koikoi_training.launch.configs import (
    ConfigLike,
    check_same_settings,
    config_of_run,
    load_config,
)
from koikoi_training.launch.consent import check_resuming, needs_consent, network_code
from koikoi_training.launch.start import network_of, starting_network
from koikoi_training.learner.hardware import within_memory
from koikoi_training.learner.processes import LostProcessError, Processes
from koikoi_training.learner.settings import LearnerConfig
from koikoi_training.learner.threads import torch_threads
from koikoi_training.learner.trainer import Trainer
from koikoi_training.own_network.code import RUN_CODE, Code
from koikoi_training.own_network.learner import OwnNetwork
from koikoi_training.own_network.stored import RUN_MODULE
from koikoi_training.runs.checkpoints import Checkpoint, ResumableWriter
from koikoi_training.runs.folder import RunFolder
from koikoi_training.runs.interrupts import RunInterrupted, deferred_interrupt
from koikoi_training.runs.loop import Callback, Loop
from koikoi_training.trainers import KEYS, TRAINERS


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
        """Text that loads the agent. It consents to running a network of your own."""
        return spec_of(self.folder) + (":allow_code=true" if self.has_code else "")

    @property
    def has_code(self) -> bool:
        return (self.folder / RUN_MODULE).exists()


class Watching(NamedTuple):
    """How the caller follows a run."""

    progress: bool
    callback: Callback | None = None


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
    """Train from a shipped config's name, a file or a mapping. Keywords override its settings.

    `out` is a new folder, by default under `runs/`. With `resume` it is a stopped run's, which
    carries on under its own config, and `allow_code` consents to running code that came with
    it. `callback` is given each `Evaluation`, and ends the run by returning True. Under
    `torchrun`, all processes but one return None.
    """
    if not config and not resume:
        raise KoiKoiError("name a config to train, such as sb3 or selfplay")
    return train_one(
        lambda stored: load_config(config or stored or "", **overrides),
        out,
        resume=resume,
        named=named_keys(config, overrides),
        allow_code=allow_code,
        watching=Watching(progress, callback),
    )[0]


def train_one(
    choose_config: Callable[[LearnerConfig | None], LearnerConfig],
    out: PathLike | None,
    *,
    resume: bool,
    named: Collection[str],
    allow_code: bool,
    watching: Watching,
) -> tuple[Run | None, LearnerConfig]:
    """`choose_config` is given the stopped run's config, by the one process that can read it."""
    if resume and not out:
        raise KoiKoiError("name the folder of the run to resume")
    folder = RunFolder(out) if out else None
    stopped = folder if resume else None

    def settle() -> tuple[LearnerConfig, Code | None]:
        config = choose_config(stored := config_of_run(stopped) if stopped else None)
        if stopped and stored:
            check_same_settings(stopped.path, stored, config)
            check_resuming(config, stopped.path, named, allow_code)
        earlier = stopped.path if stopped else None
        return config, network_code(config.own_network, earlier, allow_code)

    with Processes() as processes:
        processes.lead_if(bool(stopped and stopped.holds_a_run))
        config, code = processes.from_leader(settle)
        return run_in(folder, config, code, processes, resume, watching), config


def named_keys(config: ConfigLike | None, overrides: dict[str, Any]) -> Collection[str]:
    """The settings that the user gave themselves, which is consent to run what those name."""
    return KEYS if config else normal_keys(overrides)


def run_in(
    folder: RunFolder | None,
    config: LearnerConfig,
    code: Code | None,
    processes: Processes,
    resume: bool,
    watching: Watching,
    on_start: Callable[[], None] = lambda: None,
) -> Run | None:
    """Start or resume one run. Every process calls this with the same config and code."""
    if not (watching.callback is None or callable(watching.callback)):
        raise KoiKoiError(f"callback must be a function, not {shown(watching.callback)}")
    writer: ResumableWriter | None = None
    with within_memory(*config.memory()), torch_threads(config.threads), ExitStack() as stack:

        def check_or_reopen() -> Checkpoint | None:
            nonlocal writer
            for spec in config.evaluate_against:
                close_agent(koikoi_agents.load(spec))  # A misspelt spec should fail now.
            config.to_toml()  # And so should settings that cannot be stored.
            if folder and resume:
                writer = stack.enter_context(ResumableWriter(folder.path, config, resume=True))
                return writer.resumed
            if folder:
                folder.check_unused()
            return None

        def begin() -> Path:
            nonlocal writer
            on_start()
            if writer is None:
                new = (folder or RunFolder.fresh(config.trainer)).path
                writer = stack.enter_context(ResumableWriter(new, config, resume=False))
            if code and isinstance(trainer.network, OwnNetwork):
                trainer.network.play_from(code.copied_to(writer.folder / RUN_CODE))
            if watching.progress:
                logging.getLogger("koikoi").info("Training in %s", writer.folder)
            for note in config.notes(processes.size, read_toml(writer.folder / RUN_CONFIG)):
                logging.getLogger("koikoi").warning(note)
            return writer.folder

        processes.use_device(config.device)
        checkpoint = processes.from_leader(check_or_reopen)
        if code and not processes.leads:  # Another machine may not have the file.
            code = code.copied_to(Path(stack.enter_context(tempfile.TemporaryDirectory())))
        # Making a trainer can fail, so no folder is made before.
        trainer = stack.enter_context(closing(_trainer(config, code, processes, checkpoint)))
        path = processes.from_leader(begin)
        try:
            with deferred_interrupt() as interrupt:
                parts = trainer, config.aim, processes, writer, interrupt, watching.callback
                last = Loop(config, *parts).run(watching.progress)
        except KeyboardInterrupt:
            raise RunInterrupted(path, bool(needs_consent(config, path))) from None
        except LostProcessError as error:
            raise KoiKoiError(
                f"{error}; to carry on from the last checkpoint, start every node again "
                f"with --resume {path}"
            ) from None
    if last is None:
        return None
    return Run(path, last.steps, last.seconds, last.results, last.exploitability)


def _trainer(
    config: LearnerConfig, code: Code | None, processes: Processes, checkpoint: Checkpoint | None
) -> Trainer:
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
