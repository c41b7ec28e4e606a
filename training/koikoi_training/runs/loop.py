"""The loop around a trainer. It keeps time, evaluates, logs and checkpoints."""

import threading
import time
from collections.abc import Callable
from pathlib import Path

import numpy as np

from koikoi_env import KoiKoiError
from koikoi_training.learner.processes import Processes
from koikoi_training.learner.trainer import Trainer
from koikoi_training.runs.checkpoints import ResumableWriter
from koikoi_training.runs.evaluation import Evaluation
from koikoi_training.runs.evaluator import Evaluator
from koikoi_training.runs.progress_bar import ProgressBar
from koikoi_training.schedule import Progress, Schedule

Callback = Callable[[Evaluation], object]


class Loop:
    """Every process runs one. Only the leader has a `writer`."""

    def __init__(
        self,
        schedule: Schedule,
        trainer: Trainer,
        processes: Processes,
        writer: ResumableWriter | None,
        evaluator: Evaluator,
        interrupt: threading.Event,
        callback: Callback | None,
    ) -> None:
        self._schedule, self._trainer, self._processes = schedule, trainer, processes
        self._writer, self._evaluator = writer, evaluator
        self._interrupt, self._callback = interrupt, callback
        self._folder: Path = processes.from_leader(lambda: self._leaders_writer.folder)
        self._progress: Progress = processes.from_leader(lambda: self._leaders_writer.progress)
        self._last: Evaluation | None = None

    def run(self, show_progress: bool) -> Evaluation | None:
        """Returns the last evaluation, to the leader."""
        with ProgressBar(self._done(), show_progress and self._processes.leads) as bar:
            is_ended = not self._progress.iterations and self._evaluate()  # The curve starts here.
            self._stop_if_asked()
            if not is_ended and not self._train(bar):
                self._save(
                    draws=False
                )  # before the last evaluation, which a user's agent could fail
                self._evaluate(is_last=True)
            self._stop_if_asked()
        return self._last

    def _train(self, bar: ProgressBar) -> bool:
        """Returns whether the callback has ended the run."""
        schedule, progress = self._schedule, self._progress
        saved_at, start = progress.seconds, time.perf_counter() - progress.seconds
        while self._done() < 1:
            metrics = self._iterate()
            if progress.iterations == 1:  # Compiling kernels should not use up the minutes.
                start = max(start, time.perf_counter() - 1)
            # The processes must agree on when to evaluate, to save and to stop.
            progress.seconds = self._processes.gather(time.perf_counter() - start)[0]
            if self._writer:
                self._writer.log(progress.steps, **metrics)
            if (progress.evaluations + 1) / schedule.evaluations <= self._done() < 1:
                progress.evaluations = int(self._done() * schedule.evaluations)
                if self._evaluate():
                    return True
            self._stop_if_asked()
            if progress.seconds - saved_at >= schedule.checkpoint_seconds:
                self._save()
                saved_at = progress.seconds
            bar.show(self._done(), self._status())
        return False

    def _stop_if_asked(self) -> None:
        if any(self._processes.gather(self._interrupt.is_set())):
            self._save()
            raise KeyboardInterrupt

    def _done(self) -> float:
        return self._schedule.done(self._progress)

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
        self._last = self._processes.on_leader(self._evaluation, is_last)
        self._save(draws=False)  # A callback may copy the folder. Drawing is slow, and can wait.
        return self._processes.from_leader(self._callback_ends_it)

    def _evaluation(self, is_last: bool) -> Evaluation:
        writer = self._leaders_writer
        writer.keep(self._trainer.network)
        return self._evaluator.evaluate(writer.agent(self._trainer.network), writer, is_last)

    def _callback_ends_it(self) -> bool:
        if self._callback is None or self._last is None or self._interrupt.is_set():
            return False
        answer = self._callback(self._last)  # Something else may be returned by accident.
        return answer is True or answer is np.True_

    def _save(self, draws: bool = True) -> None:
        state = self._trainer.state_dict()  # All processes take part in this.
        if self._writer:
            self._writer.checkpoint(self._trainer.network, state, draws)

    @property
    def _leaders_writer(self) -> ResumableWriter:
        assert self._writer is not None
        return self._writer

    def _status(self) -> str:
        latest = self._evaluator.results.items()
        results = [f"{result.points:+.2f} against {spec}" for spec, result in latest]
        return ", ".join([f"{self._progress.steps:,} decisions", *results])
