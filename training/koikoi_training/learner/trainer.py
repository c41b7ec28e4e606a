"""`Trainer`: all that the loop of a run asks of an algorithm."""

from typing import Any, NamedTuple, Protocol

from koikoi_training.learner.learner import Learner


class Iteration(NamedTuple):
    steps: int  # the decisions that all processes learnt from
    metrics: dict[str, float]


class Trainer(Protocol):
    @property
    def network(self) -> Learner: ...

    def iterate(self, iteration: int, remaining: float) -> Iteration:
        """Learn for a moment. `remaining` falls from 1 to 0 over a run.

        Raises `FloatingPointError` if learning has diverged.
        """

    def state_dict(self) -> dict[str, Any]:
        """What resuming needs beside the network, as tensors and plain data."""

    def load_state_dict(self, state: dict[str, Any]) -> None: ...

    def close(self) -> None: ...
