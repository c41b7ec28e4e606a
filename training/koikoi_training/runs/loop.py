"""The loop around a trainer. It keeps time, evaluates, logs and checkpoints."""

import math
import threading
import time
from contextlib import ExitStack
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Protocol

from torch.utils.tensorboard.writer import SummaryWriter

from koikoi_agents.arena.results.duel import DuelResult
from koikoi_agents.specs import spec_of
from koikoi_env import KoiKoiError
from koikoi_env.config.seeds import spawn_seeds
from koikoi_training.config import Config
from koikoi_training.learner.learner import Learner
from koikoi_training.learner.network import Network
from koikoi_training.learner.processes import Processes
from koikoi_training.own_network.stored import RUN_MODULE
from koikoi_training.runs.evaluation import Evaluation
from koikoi_training.runs.exploitability import ExactCurve
from koikoi_training.runs.folder import Checkpoint, Progress, RunFolder
from koikoi_training.runs.learning_curve import EXPLOITABILITY
from koikoi_training.runs.progress_bar import ProgressBar

MAX_KL = 5.0  # Healthy PPO moves the policy about a thousandth of this in an iteration.
FINAL_DEALS_FACTOR = 5
EVALUATION_SHARE = 0.2  # of a run's minutes, at most
LEAST_FINAL_SECONDS = 5
_EVALUATION_SEEDS = 1  # keeps them apart from the seeds that training deals from


class Trainer(Protocol):
    @property
    def network(self) -> Learner: ...
    def iterate(self, iteration: int, remaining: float) -> dict[str, float]: ...
    def state_dict(self) -> dict[str, Any]: ...
    def load_state_dict(self, state: dict[str, Any]) -> None: ...
    def close(self) -> None: ...


@dataclass(frozen=True)
class Run:
    """A finished run. Its `folder` is an agent, and `results` are by opponent."""

    folder: Path
    steps: int
    seconds: float
    results: dict[str, DuelResult]

    @property
    def spec(self) -> str:
        """Text that loads the agent. It consents to running a network of your own."""
        return spec_of(self.folder) + (":allow_code=true" if self.has_code else "")

    @property
    def has_code(self) -> bool:
        return (self.folder / RUN_MODULE).exists()


class Loop:
    def __init__(
        self,
        config: Config,
        folder: RunFolder,
        processes: Processes,
        trainer: Trainer,
        progress: Progress,
        interrupt: threading.Event,
    ) -> None:
        self._config, self._folder, self._processes = config, folder, processes
        self._trainer, self._progress, self._interrupt = trainer, progress, interrupt
        self._board: SummaryWriter | None = None
        self._results: dict[str, DuelResult] = {}
        self._evaluations = {
            spec: Evaluation(config, spec, interrupt.is_set) for spec in config.evaluate_against
        }
        self._exact = ExactCurve(config.rules, isinstance(trainer.network, Network))

    def run(self, show_progress: bool) -> Run | None:
        progress, leads = self._progress, self._processes.leads
        with ExitStack() as stack:
            if leads:
                logs = str(self._folder.path / "tensorboard")
                self._board = stack.enter_context(
                    SummaryWriter(logs, purge_step=progress.steps + 1)
                )
            bar = stack.enter_context(ProgressBar(self._done(), show_progress and leads))
            if not progress.iterations:
                self._evaluate()  # where the learning curve starts
            self._save()
            self._stop_if_asked()
            self._train(bar)
            self._save()  # before the last evaluation, which a user's agent could fail
            self._evaluate(is_last=True)
            self._stop_if_asked()
            self._save()
        finished = Run(self._folder.path, progress.steps, progress.seconds, self._results)
        return finished if leads else None

    def _train(self, bar: ProgressBar) -> None:
        config, progress = self._config, self._progress
        saved_at, start = progress.seconds, time.perf_counter() - progress.seconds
        while self._done() < 1:
            self._iterate()
            if progress.iterations == 1:  # Compiling kernels should not use up the minutes.
                start = max(start, time.perf_counter() - 1)
            # The processes must agree on when to evaluate, to save and to stop.
            progress.seconds = self._processes.gather(time.perf_counter() - start)[0]
            if (progress.evaluations + 1) / config.evaluations <= self._done() < 1:
                progress.evaluations = int(self._done() * config.evaluations)
                self._evaluate()
            self._stop_if_asked()
            if progress.seconds - saved_at >= config.checkpoint_seconds:
                self._save()
                saved_at = progress.seconds
            bar.show(self._done(), self._status())

    def _stop_if_asked(self) -> None:
        if any(self._processes.gather(self._interrupt.is_set())):
            self._save()
            raise KeyboardInterrupt

    def _done(self) -> float:
        if self._config.steps:
            return self._progress.steps / self._config.steps
        return self._progress.seconds / (60 * self._config.minutes)

    def _iterate(self) -> None:
        config, progress = self._config, self._progress
        try:
            metrics = self._trainer.iterate(progress.iterations, 1 - self._done())
            self._trainer.network.check_finite()
            if not all(kl < MAX_KL for kl in self._processes.gather(metrics.get("kl", 0))):
                raise FloatingPointError("the policy collapsed")
        except FloatingPointError as error:
            raise KoiKoiError(
                f"training diverged after {progress.steps:,} decisions ({error}); "
                f"{self._folder.path} keeps the last good checkpoint. Try a lower learning_rate"
            ) from None
        progress.iterations += 1
        progress.steps += config.num_envs * config.horizon * self._processes.size
        self._log("train", metrics)

    def _evaluate(self, is_last: bool = False) -> None:
        if not self._processes.leads:
            return
        config, progress = self._config, self._progress
        agent = self._trainer.network.agent(config, spec_of(self._folder.path))
        seed = int(spawn_seeds(config.seed, 1, _EVALUATION_SEEDS, progress.iterations)[0])
        deals = config.evaluation_deals * (FINAL_DEALS_FACTOR if is_last else 1)
        for spec, evaluation in self._evaluations.items():
            seconds = self._seconds_to_evaluate(is_last) / len(self._evaluations)
            if (result := evaluation.play(agent, deals, seed, seconds, is_last)) is not None:
                self._results[spec] = result
                keys = "deals", "points", "points_ci95", "win_rate", "win_rate_ci95"
                values = {key: getattr(result, key) for key in keys}
                self._log(f"against {spec}", {"against": spec} | values)
        is_overdue = not config.steps and self._exact.seconds > EVALUATION_SHARE * progress.seconds
        is_wanted = (is_last or not is_overdue) and not self._interrupt.is_set()
        if is_wanted and (points := self._exact.measure(agent)) is not None:
            self._log("exact", {EXPLOITABILITY: points})

    def _seconds_to_evaluate(self, is_last: bool) -> float:
        config = self._config
        if config.steps:  # The clock has no say in a run that is to repeat.
            return math.inf
        spared = EVALUATION_SHARE * 60 * config.minutes
        return max(spared / 2, LEAST_FINAL_SECONDS) if is_last else spared / config.evaluations

    def _log(self, section: str, values: dict[str, Any]) -> None:
        progress = self._progress
        progress.record({"steps": progress.steps, "seconds": progress.seconds, **values})
        for key, value in values.items():
            if self._board and isinstance(value, float):
                self._board.add_scalar(f"{section}/{key}", value, progress.steps)

    def _save(self) -> None:
        state, network = self._trainer.state_dict(), self._trainer.network  # All take part in this.
        if self._processes.leads:
            self._folder.save(Checkpoint(self._progress, network.tensors(), state))
            network.save(self._config, self._folder.path)
            self._folder.save_metrics(self._progress.metrics, self._config.rules)

    def _status(self) -> str:
        results = [f"{result.points:+.2f} against {spec}" for spec, result in self._results.items()]
        return ", ".join([f"{self._progress.steps:,} decisions", *results])
