"""The loop around a trainer. It keeps time, evaluates, logs and checkpoints."""

import math
import threading
import time
from collections.abc import Callable
from pathlib import Path

import numpy as np

from koikoi_agents.arena.results.duel import DuelResult
from koikoi_agents.specs import spec_of
from koikoi_env import KoiKoiError
from koikoi_training.config import Config, Progress
from koikoi_training.learner.learner import Aim
from koikoi_training.learner.processes import Processes
from koikoi_training.learner.trainer import Trainer
from koikoi_training.runs.checkpoints import ResumableWriter
from koikoi_training.runs.evaluation import Evaluation, TimedDuels, duel_seed
from koikoi_training.runs.progress_bar import ProgressBar

FINAL_DEALS_FACTOR = 5
EVALUATION_SHARE = 0.2  # of a run's minutes, at most
LEAST_FINAL_SECONDS = 5

Callback = Callable[[Evaluation], object]


class Loop:
    """Every process runs one. Only the leader has a `writer`."""

    def __init__(
        self,
        config: Config,
        trainer: Trainer,
        aim: Aim,
        processes: Processes,
        writer: ResumableWriter | None,
        interrupt: threading.Event,
        callback: Callback | None,
    ) -> None:
        self._config, self._trainer, self._aim = config, trainer, aim
        self._processes, self._writer = processes, writer
        self._interrupt, self._callback = interrupt, callback
        self._folder: Path = processes.from_leader(lambda: self._leaders_writer.folder)
        self._progress: Progress = processes.from_leader(lambda: self._leaders_writer.progress)
        self._duels = {
            spec: TimedDuels(config.rules, spec, interrupt.is_set)
            for spec in config.evaluate_against
        }
        self._results: dict[str, DuelResult] = {}  # the latest against each
        self._last: Evaluation | None = None
        self._exact_seconds = 0.0

    def run(self, show_progress: bool) -> Evaluation | None:
        """Returns the last evaluation, to the leader."""
        with ProgressBar(self._done(), show_progress and self._processes.leads) as bar:
            is_ended = not self._progress.iterations and self._evaluate()  # The curve starts here.
            self._save()
            self._stop_if_asked()
            if not is_ended and not self._train(bar):
                self._save()  # before the last evaluation, which a user's agent could fail
                self._evaluate(is_last=True)
            self._stop_if_asked()
            self._save()
        return self._last

    def _train(self, bar: ProgressBar) -> bool:
        """Returns whether the callback has ended the run."""
        config, progress = self._config, self._progress
        saved_at, start = progress.seconds, time.perf_counter() - progress.seconds
        while self._done() < 1:
            metrics = self._iterate()
            if progress.iterations == 1:  # Compiling kernels should not use up the minutes.
                start = max(start, time.perf_counter() - 1)
            # The processes must agree on when to evaluate, to save and to stop.
            progress.seconds = self._processes.gather(time.perf_counter() - start)[0]
            if self._writer:
                self._writer.log(progress.steps, **metrics)
            if (progress.evaluations + 1) / config.evaluations <= self._done() < 1:
                progress.evaluations = int(self._done() * config.evaluations)
                if self._evaluate():
                    return True
            self._stop_if_asked()
            if progress.seconds - saved_at >= config.checkpoint_seconds:
                self._save()
                saved_at = progress.seconds
            bar.show(self._done(), self._status())
        return False

    def _stop_if_asked(self) -> None:
        if any(self._processes.gather(self._interrupt.is_set())):
            self._save()
            raise KeyboardInterrupt

    def _done(self) -> float:
        return self._config.done(self._progress)

    def _iterate(self) -> dict[str, float]:
        progress = self._progress
        try:
            steps, metrics = self._trainer.iterate(progress.iterations, 1 - self._done())
            self._trainer.network.check_finite()
        except FloatingPointError as error:
            raise KoiKoiError(
                f"training diverged after {progress.steps:,} decisions ({error}); "
                f"{self._folder} keeps the last good checkpoint. Try a lower learning_rate"
            ) from None
        progress.iterations += 1
        progress.steps += steps
        return metrics

    def _evaluate(self, is_last: bool = False) -> bool:
        """Returns whether the callback ends the run."""

        def evaluate() -> bool:
            self._last = self._evaluation(is_last)
            if self._callback is None or self._interrupt.is_set():
                return False
            answer = self._callback(self._last)  # Something else may be returned by accident.
            return answer is True or answer is np.True_

        return self._processes.from_leader(evaluate)

    def _evaluation(self, is_last: bool) -> Evaluation:
        config, progress = self._config, self._progress
        agent = self._trainer.network.agent(self._aim, spec_of(self._folder))
        seed, results = duel_seed(config.seed, progress.steps), {}
        deals = config.evaluation_deals * (FINAL_DEALS_FACTOR if is_last else 1)
        for spec, duels in self._duels.items():
            seconds = self._seconds_to_evaluate(is_last) / len(self._duels)
            if (result := duels.play(agent, deals, seed, seconds, is_last)) is not None:
                results[spec] = self._results[spec] = result
        is_overdue = not config.steps and self._exact_seconds > EVALUATION_SHARE * progress.seconds
        is_exact = (is_last or not is_overdue) and not self._interrupt.is_set()
        started = time.perf_counter()
        evaluation = self._leaders_writer.record(results, agent if is_exact else None)
        if evaluation.exploitability is not None:
            self._exact_seconds += time.perf_counter() - started
        return evaluation

    def _seconds_to_evaluate(self, is_last: bool) -> float:
        config = self._config
        if config.steps:  # The clock has no say in a run that is to repeat.
            return math.inf
        spared = EVALUATION_SHARE * 60 * config.minutes
        return max(spared / 2, LEAST_FINAL_SECONDS) if is_last else spared / config.evaluations

    def _save(self) -> None:
        state, network = self._trainer.state_dict(), self._trainer.network  # All take part in this.
        if self._writer:
            self._writer.checkpoint(network.tensors(), state)
            network.save(self._aim, self._folder)

    @property
    def _leaders_writer(self) -> ResumableWriter:
        assert self._writer is not None
        return self._writer

    def _status(self) -> str:
        results = [f"{result.points:+.2f} against {spec}" for spec, result in self._results.items()]
        return ", ".join([f"{self._progress.steps:,} decisions", *results])
