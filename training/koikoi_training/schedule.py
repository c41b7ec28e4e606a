"""How long a run is, how often it evaluates and saves, and how far it has come."""

from dataclasses import dataclass
from typing import NamedTuple


@dataclass
class Progress:
    """`steps` are decisions."""

    iterations: int = 0
    steps: int = 0
    seconds: float = 0.0
    evaluations: int = 0


class Schedule(NamedTuple):
    seconds: float
    steps: int  # above 0, these are the length in place of `seconds`
    evaluations: int
    checkpoint_seconds: float
    most_iterations: float = float("inf")

    def done(self, progress: Progress) -> float:
        """The share of the run that is over."""
        share = progress.steps / self.steps if self.steps else progress.seconds / self.seconds
        return max(share, progress.iterations / self.most_iterations)
