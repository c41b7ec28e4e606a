"""`train`: from a config or a stopped run to a trainer in its folder, in every process."""

import logging
import tempfile
from collections.abc import Callable, Collection
from contextlib import ExitStack, closing
from pathlib import Path
from typing import Any

import koikoi_agents
from koikoi_agents.hosting.closing import close_agent
from koikoi_agents.network.model import reads_yaku
from koikoi_env import KoiKoiError
from koikoi_env.config.files import PathLike
from koikoi_env.config.settings import normal_keys
from koikoi_training.config import KEYS, Config, SB3Config, SelfPlayConfig, load_config
from koikoi_training.cpu_pass.threads import torch_threads
from koikoi_training.learner.hardware import within_memory
from koikoi_training.learner.learner import Learner
from koikoi_training.learner.network import Network
from koikoi_training.learner.processes import LostProcessError, Processes
from koikoi_training.own_network.code import RUN_CODE, Code
from koikoi_training.own_network.learner import OwnNetwork
from koikoi_training.ppo.trainer import SelfPlayTrainer
from koikoi_training.runs.consent import check_resuming, needs_consent, network_code
from koikoi_training.runs.folder import Checkpoint, Progress, RunFolder
from koikoi_training.runs.interrupts import RunInterrupted, deferred_interrupt
from koikoi_training.runs.loop import Loop, Run, Trainer
from koikoi_training.runs.start import starting_network
from koikoi_training.sb3.trainer import SB3Trainer

ConfigLike = PathLike | Config


def train(
    config: ConfigLike | None = None,
    out: PathLike | None = None,
    *,
    resume: bool = False,
    allow_code: bool = False,
    progress: bool = True,
    **overrides: Any,
) -> Run | None:
    """Train from a shipped config's name or a file, with any settings overridden by keyword.

    `out` is a new folder, by default under `runs/`. With `resume` it is a stopped run's, which
    carries on under its own config, and `allow_code` consents to running code that came with
    it. Under `torchrun`, all processes but one return None.
    """
    if not config and not resume:
        raise KoiKoiError("name a config to train, such as sb3 or selfplay")
    return train_one(
        lambda stored: load_config(config or stored or "", **overrides),
        out,
        resume=resume,
        named=named_keys(config, overrides),
        allow_code=allow_code,
        progress=progress,
    )[0]


def train_one(
    choose_config: Callable[[Config | None], Config],
    out: PathLike | None,
    *,
    resume: bool,
    named: Collection[str],
    allow_code: bool,
    progress: bool,
) -> tuple[Run | None, Config]:
    """`choose_config` is given the stopped run's config, by the one process that can read it."""
    if resume and not out:
        raise KoiKoiError("name the folder of the run to resume")
    folder = RunFolder(out) if out else None
    stopped = folder if resume else None

    def settle() -> tuple[Config, Code | None]:
        config = choose_config(stopped.config() if stopped else None)
        if stopped:
            stopped.check_started_with(config)
            check_resuming(config, stopped.path, named, allow_code)
        return config, network_code(config, stopped.path if stopped else None, allow_code)

    with Processes() as processes:
        processes.lead_if(bool(stopped and stopped.holds_a_run))
        config, code = processes.from_leader(settle)
        return run_in(folder, config, code, processes, resume, progress), config


def named_keys(config: ConfigLike | None, overrides: dict[str, Any]) -> Collection[str]:
    """The settings that the user gave themselves, which is consent to run what those name."""
    return KEYS if config else normal_keys(overrides)


def run_in(
    folder: RunFolder | None,
    config: Config,
    code: Code | None,
    processes: Processes,
    resume: bool,
    show_progress: bool,
    on_start: Callable[[], None] = lambda: None,
) -> Run | None:
    """Start or resume one run. Every process calls this with the same config and code."""
    with within_memory(config), torch_threads(config.threads), ExitStack() as stack:

        def open_folder() -> Checkpoint | None:
            for spec in config.evaluate_against:
                close_agent(koikoi_agents.load(spec))  # A misspelt spec should fail now.
            config.to_toml()  # And so should settings that cannot be stored.
            if folder and resume:
                stack.enter_context(folder.locked())
                return folder.checkpoint()
            if folder:
                folder.check_unused()
            return None

        def make_folder() -> RunFolder:
            on_start()
            made = folder or RunFolder.fresh(config.trainer)
            if not resume:
                stack.enter_context(made.locked())
                made.create(config)
            if code and isinstance(trainer.network, OwnNetwork):
                trainer.network.play_from(code.copied_to(made.path / RUN_CODE))
            _announce(config, made, processes.size, show_progress)
            return made

        processes.use_device(config.device)
        checkpoint = processes.from_leader(open_folder)
        if code and not processes.leads:  # Another machine may not have the file.
            code = code.copied_to(Path(stack.enter_context(tempfile.TemporaryDirectory())))
        # Making a trainer can fail, so no folder is made before.
        trainer = stack.enter_context(closing(_trainer(config, code, processes, checkpoint)))
        place = processes.from_leader(make_folder)
        so_far = Progress() if checkpoint is None else checkpoint.progress
        try:
            with deferred_interrupt() as interrupt:
                return Loop(config, place, processes, trainer, so_far, interrupt).run(show_progress)
        except KeyboardInterrupt:
            raise RunInterrupted(place.path, bool(needs_consent(config, place.path))) from None
        except LostProcessError as error:
            raise KoiKoiError(
                f"{error}; to carry on from the last checkpoint, start every node again "
                f"with --resume {place.path}"
            ) from None


def _announce(config: Config, folder: RunFolder, processes: int, show_progress: bool) -> None:
    log, each = logging.getLogger("koikoi"), config.num_envs * config.horizon * processes
    if show_progress:
        log.info("Training in %s", folder.path)
    if isinstance(config, SelfPlayConfig) and not folder.states("skip_below"):
        log.warning(
            "%s was started by the first release. It carries on with today's learner, "
            "so it will not end with the weights that that release would give.",
            folder.path,
        )
    if config.steps % each:
        log.warning(
            "steps is rounded up from %s to %s, since an iteration is %s decisions.",
            f"{config.steps:,}", f"{-(-config.steps // each) * each:,}", f"{each:,}",
        )  # fmt: skip


def _trainer(
    config: Config, code: Code | None, processes: Processes, checkpoint: Checkpoint | None
) -> Trainer:
    if checkpoint is None:
        tensors = processes.from_leader(
            lambda: starting_network(config, code, processes.device).tensors()
        )
    else:
        tensors = checkpoint.network
    network: Learner
    if code:
        network = OwnNetwork(code, config)
    else:
        rules = config.rules if reads_yaku(tensors) else None
        network = Network(len(tensors["trunk_1_bias"]), rules)
    network.load_tensors(tensors)
    network.to(processes.device)
    trainer: Trainer
    if isinstance(config, SB3Config):
        assert isinstance(network, Network)
        trainer = SB3Trainer(config, network, processes)
    else:
        assert isinstance(config, SelfPlayConfig)
        trainer = SelfPlayTrainer(config, network, processes)
    if checkpoint is not None:
        trainer.load_state_dict(checkpoint.trainer)
    return trainer
