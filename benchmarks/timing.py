"""Timing workloads in turn, and laying the results out."""

import time
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from statistics import median
from typing import TypeVar

# Does a short piece of work, and returns how many decisions (or rounds) that was.
Workload = Callable[[], int]
# Chooses a batch's actions, and returns the workload that takes them.
Stepping = Callable[[], Workload]
_Key = TypeVar("_Key")


@dataclass(frozen=True)
class Schedule:
    passes: int = 5
    seconds: float = 0.3  # for each workload in each pass
    share: float = 1.0  # of the runs that have a fixed size
    against: Path | None = None  # another checkout, to be timed in turn with this one
    clock: Callable[[], float] = time.perf_counter
    waits: Sequence[str] = ()  # the rows of that section, if not all

    def rates(self, workloads: Mapping[_Key, Workload]) -> dict[_Key, float]:
        """Median work a second. Workloads take turns, so a slow spell falls on all alike."""
        for workload in workloads.values():
            workload()  # Compiles, and fills the caches.
        passes = [[self._rate(work) for work in workloads.values()] for _ in range(self.passes)]
        return dict(zip(workloads, map(median, zip(*passes, strict=True)), strict=True))

    def step_rates(self, steps: Mapping[_Key, Stepping]) -> dict[_Key, float]:
        """The same for the steps of batches alone: the time to choose the actions is left out."""
        for stepping in steps.values():
            stepping()()
        passes = [[self._step_rate(each) for each in steps.values()] for _ in range(self.passes)]
        return dict(zip(steps, map(median, zip(*passes, strict=True)), strict=True))

    def _step_rate(self, stepping: Stepping) -> float:
        done, spent = 0, 0.0
        while spent < self.seconds:
            step, start = stepping(), self.clock()
            done += step()
            spent += self.clock() - start
        return done / spent

    def _rate(self, workload: Workload) -> float:
        done, start = 0, self.clock()
        while (elapsed := self.clock() - start) < self.seconds or not done:
            done += workload()
        return done / elapsed


def table(title: str, header: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    rule = ["---", *["---:"] * (len(header) - 1)]
    lines = [f"| {' | '.join(cells)} |" for cells in (header, rule, *rows)]
    return "\n".join([f"### {title}", "", *lines])


def figure(value: float) -> str:
    """Three significant digits, which is more than a timing can promise."""
    return f"{float(f'{value:.3g}'):,.0f}" if value >= 100 else f"{value:.3g}"
