"""The loop around a trainer. It keeps time, evaluates, logs and checkpoints."""

import sys
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

import numpy as np
from tqdm import tqdm

from koikoi_env import KoiKoiError
from koikoi_training.learner.processes import Processes
from koikoi_training.learner.trainer import Trainer
from koikoi_training.runs.checkpoints import ResumableWriter
from koikoi_training.runs.evaluation import Evaluation
from koikoi_training.runs.evaluator import Evaluator
from koikoi_training.schedule import Progress, Schedule

Callback = Callable[[Evaluation], object]

_BAR = "{percentage:3.0f}%|{bar}| {elapsed}<{remaining}{postfix}"
_LINES_A_RUN = 20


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
        with self._progress_bar(show_progress and self._processes.leads) as update_bar:
            is_ended = not self._progress.iterations and self._evaluate()  # The curve starts here.
            self._stop_if_asked()
            if not is_ended and not self._train(update_bar):
                self._save(draws=False)  # A user's agent could fail the last evaluation.
                self._evaluate(is_last=True)
            self._stop_if_asked()
        return self._last

    def _train(self, update_bar: Callable[[], None]) -> bool:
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
            update_bar()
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

    @contextmanager
    def _progress_bar(self, shown: bool) -> Iterator[Callable[[], None]]:
        """On stderr: a bar if that is a terminal, and else plain lines. Gives its update."""

        def update() -> None:
            before, bar.n = bar.n, min(self._done(), 1)
            latest = self._evaluator.results.items()
            results = [f"{result.points:+.2f} against {spec}" for spec, result in latest]
            last = f"; last measured {', '.join(results)}" if results else ""
            status = f"{self._progress.steps:,} decisions{last}"
            bar.set_postfix_str(status)
            if shown and bar.disable and int(bar.n * _LINES_A_RUN) > int(before * _LINES_A_RUN):
                print(f"{bar.n:4.0%}, {status}", file=sys.stderr, flush=True)

        is_hidden = not (shown and sys.stderr.isatty())
        with tqdm(total=1, initial=min(self._done(), 1), bar_format=_BAR, disable=is_hidden) as bar:
            yield update
