"""`train`: the loop around a trainer. It keeps time, evaluates, logs and checkpoints."""

import logging
import signal
import threading
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Protocol

import torch
from torch.utils.tensorboard.writer import SummaryWriter

import koikoi_agents
from koikoi_agents.arena.results.duel import DuelResult
from koikoi_agents.network.agent import TrainedAgent
from koikoi_env import KoiKoiError
from koikoi_env.config.files import PathLike
from koikoi_env.config.seeds import spawn_seeds
from koikoi_training.config import Config, SB3Config, SelfPlayConfig, load_config
from koikoi_training.learner.network import Network
from koikoi_training.learner.processes import Processes
from koikoi_training.ppo.trainer import SelfPlayTrainer
from koikoi_training.runs.folder import Checkpoint, Progress, RunFolder
from koikoi_training.runs.progress_bar import ProgressBar
from koikoi_training.runs.start import starting_network
from koikoi_training.sb3.trainer import SB3Trainer

MAX_KL = 5.0  # Healthy PPO moves the policy about a thousandth of this in an iteration.
FINAL_DEALS_FACTOR = 5
_EVALUATION_SEEDS = 1  # keeps them apart from the seeds that training deals from


class Trainer(Protocol):
    network: Network

    def iterate(self, iteration: int, remaining: float) -> dict[str, float]: ...
    def state_dict(self) -> dict[str, Any]: ...
    def load_state_dict(self, state: dict[str, Any]) -> None: ...


@dataclass(frozen=True)
class Run:
    """A finished run. Its `folder` is an agent spec, and `results` are by opponent."""

    folder: Path
    steps: int
    seconds: float
    results: dict[str, DuelResult]


class RunInterrupted(KeyboardInterrupt):
    """Ctrl-C or SIGTERM stopped the run in `folder`, which can be resumed."""

    def __init__(self, folder: Path) -> None:
        super().__init__(folder)
        self.folder = folder


def train(
    config: PathLike | Config | None = None,
    out: PathLike | None = None,
    *,
    resume: bool = False,
    progress: bool = True,
    **overrides: Any,
) -> Run | None:
    """Train from a shipped config's name or a file, with any settings overridden by keyword.

    `out` is a new folder, by default under `runs/`. With `resume` it is a stopped run's, which
    carries on under its own config. Under `torchrun`, all but the first process return None.
    """
    if config is None and not resume:
        raise KoiKoiError("name a config to train, such as sb3 or selfplay")
    folder = RunFolder(out) if out else None
    if resume and folder is None:
        raise KoiKoiError("name the folder of the run to resume")
    asked = load_config(RunFolder(out or "").config() if config is None else config, **overrides)
    for spec in asked.evaluate_against:
        koikoi_agents.load(spec)  # A misspelt spec should fail now, and not an hour from now.

    with Processes(asked.device) as processes, _torch_threads(asked.threads), ExitStack() as stack:
        checkpoint = None
        if processes.leads and folder and resume:
            folder.check_started_with(asked)
            stack.enter_context(folder.locked())
            checkpoint = folder.checkpoint()
        elif processes.leads and folder:
            folder.check_unused()
        checkpoint = processes.from_leader(checkpoint)
        trainer = _trainer(
            asked, processes, checkpoint
        )  # It can fail, so no folder is made before.
        if processes.leads and not resume:
            folder = folder or RunFolder.fresh(asked.trainer)
            stack.enter_context(folder.locked())
            folder.create(asked)
        folder = processes.from_leader(folder)
        assert folder is not None
        if processes.leads and progress:
            logging.getLogger("koikoi").info("Training in %s", folder.path)
        so_far = Progress() if checkpoint is None else checkpoint.progress
        try:
            return _Loop(asked, folder, processes, trainer, so_far).run(progress)
        except KeyboardInterrupt:
            raise RunInterrupted(folder.path) from None


class _Loop:
    def __init__(
        self,
        config: Config,
        folder: RunFolder,
        processes: Processes,
        trainer: Trainer,
        progress: Progress,
    ) -> None:
        self._config, self._folder, self._processes = config, folder, processes
        self._trainer, self._progress = trainer, progress
        self._board: SummaryWriter | None = None
        self._results: dict[str, DuelResult] = {}

    def run(self, show_progress: bool) -> Run | None:
        config, progress, leads = self._config, self._progress, self._processes.leads
        with ExitStack() as stack:
            if leads:
                logs = str(self._folder.path / "tensorboard")
                self._board = stack.enter_context(
                    SummaryWriter(logs, purge_step=progress.steps + 1)
                )
            meter = stack.enter_context(ProgressBar(self._done(), show_progress and leads))
            interrupt = stack.enter_context(_deferred_interrupt())
            if not progress.metrics:
                self._evaluate(config.evaluation_deals)  # where the learning curve starts
            self._save()
            saved_at, clock = progress.seconds, time.perf_counter() - progress.seconds

            while self._done() < 1:
                self._iterate()
                if progress.iterations == 1:  # Compiling kernels should not use up the minutes.
                    clock = time.perf_counter() - min(time.perf_counter() - clock, 1.0)
                # The processes must agree on when to save and to stop.
                reports = self._processes.gather((time.perf_counter() - clock, interrupt.is_set()))
                progress.seconds, stopping = reports[0][0], any(stop for _, stop in reports)
                if (progress.evaluations + 1) / config.evaluations <= self._done() < 1:
                    progress.evaluations = int(self._done() * config.evaluations)
                    self._evaluate(config.evaluation_deals)
                if stopping or progress.seconds - saved_at >= config.checkpoint_seconds:
                    self._save()
                    saved_at = progress.seconds
                if stopping:
                    raise KeyboardInterrupt
                meter.show(self._done(), self._status())

            self._save()  # before the last evaluation, which a user's agent could fail
            self._evaluate(config.evaluation_deals * FINAL_DEALS_FACTOR)
            self._save()
        finished = Run(self._folder.path, progress.steps, progress.seconds, self._results)
        return finished if leads else None

    def _done(self) -> float:
        if self._config.steps:
            return self._progress.steps / self._config.steps
        return self._progress.seconds / (60 * self._config.minutes)

    def _iterate(self) -> None:
        config, progress = self._config, self._progress
        try:
            metrics = self._trainer.iterate(progress.iterations, 1 - self._done())
            self._trainer.network.check_finite()
            if not all(kl < MAX_KL for kl in self._processes.gather(metrics["kl"])):
                raise FloatingPointError("the policy collapsed")
        except FloatingPointError as error:
            raise KoiKoiError(
                f"training diverged after {progress.steps:,} decisions ({error}); "
                f"{self._folder.path} keeps the last good checkpoint. Try a lower learning_rate"
            ) from None
        progress.iterations += 1
        progress.steps += config.num_envs * config.horizon * self._processes.size
        self._log("train", metrics)

    def _evaluate(self, deals: int) -> None:
        if not self._processes.leads:
            return
        config, progress = self._config, self._progress
        agent = TrainedAgent(config.weights(self._trainer.network.arrays()), str(self._folder.path))
        seed = int(spawn_seeds(config.seed, 1, _EVALUATION_SEEDS, progress.iterations)[0])
        # A finished run that is resumed has this evaluation already.
        progress.metrics[:] = (
            row for row in progress.metrics if "against" not in row or row["steps"] < progress.steps
        )
        for spec in config.evaluate_against:
            self._results[spec] = result = koikoi_agents.duel(
                agent, spec, deals=deals, rules=config.rules, seed=seed, workers=1, chunk=1024
            )
            keys = "deals", "points", "points_ci95", "win_rate", "win_rate_ci95"
            self._log(f"against {spec}", {"against": spec} | {k: getattr(result, k) for k in keys})

    def _log(self, section: str, values: dict[str, Any]) -> None:
        progress = self._progress
        progress.metrics.append({"steps": progress.steps, "seconds": progress.seconds, **values})
        for key, value in values.items():
            if self._board and isinstance(value, float):
                self._board.add_scalar(f"{section}/{key}", value, progress.steps)

    def _save(self) -> None:
        state = self._trainer.state_dict()  # Every process takes part in this.
        if self._processes.leads:
            arrays = self._trainer.network.arrays()
            tensors = {name: torch.from_numpy(array) for name, array in arrays.items()}
            self._folder.save(
                Checkpoint(self._progress, tensors, state), self._config.weights(arrays)
            )

    def _status(self) -> str:
        results = [f"{result.points:+.2f} against {spec}" for spec, result in self._results.items()]
        return ", ".join([f"{self._progress.steps:,} decisions", *results])


def _trainer(config: Config, processes: Processes, checkpoint: Checkpoint | None) -> Trainer:
    if checkpoint is None:
        arrays = starting_network(config, processes.device).arrays() if processes.leads else {}
        arrays = processes.from_leader(arrays)
    else:
        arrays = {name: tensor.numpy() for name, tensor in checkpoint.network.items()}
    network = Network.from_arrays(arrays).to(processes.device)
    trainer: Trainer
    if isinstance(config, SB3Config):
        trainer = SB3Trainer(config, network, processes)
    else:
        assert isinstance(config, SelfPlayConfig)
        trainer = SelfPlayTrainer(config, network, processes)
    if checkpoint is not None:
        trainer.load_state_dict(checkpoint.trainer)
    return trainer


@contextmanager
def _deferred_interrupt() -> Iterator[threading.Event]:
    """Note a Ctrl-C or SIGTERM, so that the loop can save between iterations. Two stop at once."""
    noted = threading.Event()

    def note(*_: object) -> None:
        if noted.is_set() and not torch.distributed.is_initialized():  # torchrun repeats signals.
            raise KeyboardInterrupt
        noted.set()

    in_main_thread = threading.current_thread() is threading.main_thread()
    signals = (signal.SIGINT, signal.SIGTERM) if in_main_thread else ()
    before = {number: signal.signal(number, note) for number in signals}
    try:
        yield noted
    finally:
        for number, handler in before.items():
            signal.signal(number, handler)


@contextmanager
def _torch_threads(threads: int) -> Iterator[None]:
    before = torch.get_num_threads()
    torch.set_num_threads(threads or before)
    try:
        yield
    finally:
        torch.set_num_threads(before)
