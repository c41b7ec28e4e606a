"""`Learner`: what training asks of a network, ours or a user's."""

from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple, Protocol, Self

import numpy as np
import torch
from torch import Tensor, nn

from koikoi_agents.network.weights import Weights
from koikoi_env import Agent, Rules, ViewBatch
from koikoi_env.arrays import Flags, Floats, Ints
from koikoi_env.game.observations import STANDARD
from koikoi_env.inputs.features import opponent_hands
from koikoi_env.kernels import at, conceal_all

ILLEGAL_LOGIT = -1e8  # finite, so that an illegal action adds 0 to the entropy rather than NaN
_ROW_MULTIPLE = 128


def padded(rows: Ints, dtype: torch.dtype) -> Ints:
    """Add rows of zeros to keep the shapes few: in bfloat16, torch compiles a routine for each."""
    missing = 0 if dtype == torch.float32 else -len(rows) % _ROW_MULTIPLE
    return np.concatenate([rows, np.zeros((missing, *rows.shape[1:]), np.int64)])


class Aim(NamedTuple):
    """What a network is trained for. Its critic predicts returns divided by `reward_scale`."""

    rules: Rules
    objective: str
    reward_scale: float
    critic_sees_hands: bool

    def weights(self, arrays: dict[str, Floats]) -> Weights:
        return Weights(arrays, *self)


class Encoded(Protocol):
    """Positions in the form that one network reads."""

    @classmethod
    def joined(cls, parts: Sequence[Any]) -> Self: ...

    def take(self, rows: Ints) -> Self: ...

    def actions(self, columns: Ints) -> Ints:
        """The actions that these columns of the logits stand for, one in each row."""

    def columns(self, actions: Ints) -> Ints:
        """The reverse of `actions`."""


class Positions(NamedTuple):
    """One row a decision. Only a critic may be told the opponent's hand, where that is known."""

    views: ViewBatch
    opponent_hands: Ints | None = None

    @classmethod
    def of_games(cls, states: Ints, rules: Rules, rows: Ints | None = None) -> "Positions":
        """What the player sees in these rows of whole games, or in all of them."""
        rows = np.arange(len(states)) if rows is None else rows
        views = np.empty((len(rows), at.VIEW_SIZE), np.int64)
        conceal_all(states, rows, views)
        return cls(ViewBatch(rules, views), opponent_hands(states)[rows])

    @classmethod
    def joined(cls, parts: Sequence["Positions"]) -> "Positions":
        views, hands = zip(*parts, strict=True)
        packed = np.concatenate([part.packed for part in views])
        return cls(ViewBatch(views[0].rules, packed), np.concatenate(hands))

    @property
    def observations(self) -> Floats:
        return self.views.observe()[0]

    @property
    def legal(self) -> Ints:
        """As in `BatchEnv`, stopping collects the result of a match that lucky hands settled."""
        legal = self.views.legal()
        return np.where(legal, legal, 1 << at.STOP)

    @property
    def masks(self) -> Flags:
        return STANDARD.masks(self.legal)

    def actions(self, columns: Ints) -> Ints:
        return columns

    def columns(self, actions: Ints) -> Ints:
        return actions

    def take(self, rows: Ints | slice) -> "Positions":
        hands = None if self.opponent_hands is None else self.opponent_hands[rows]
        return Positions(self.views[rows], hands)


class Learner(nn.Module, ABC):
    def encode(
        self, positions: Positions, dtype: torch.dtype = torch.float32, with_moves: bool = True
    ) -> Encoded:
        """The inputs of `evaluate`. Those without moves need only serve `values`."""
        return positions

    @abstractmethod
    def evaluate(self, inputs: Any) -> tuple[Tensor, Tensor]:
        """Logits, with `ILLEGAL_LOGIT` for illegal actions, and values over `reward_scale`."""

    def values(self, inputs: Any) -> Tensor:
        return self.evaluate(inputs)[1]

    @abstractmethod
    def tensors(self) -> dict[str, Tensor]:
        """A copy of the weights, on the processor."""

    @abstractmethod
    def load_tensors(self, tensors: Mapping[str, Tensor]) -> None:
        """Take the weights that `tensors` gave."""

    @abstractmethod
    def agent(self, aim: Aim, name: str) -> Agent:
        """An agent that plays as this network does now."""

    @abstractmethod
    def save(self, aim: Aim, folder: Path) -> None:
        """Write the file that makes a run's folder an agent."""

    def backward_from(self, loss: Tensor) -> None:
        torch.autograd.backward(loss)

    def check_finite(self) -> None:
        if not all(weight.isfinite().all() for weight in self.parameters()):
            raise FloatingPointError("the weights are no longer finite")

    @property
    def device(self) -> torch.device:
        return next(self.parameters()).device

    def tensor(self, array: np.typing.NDArray[np.generic]) -> Tensor:
        return torch.as_tensor(array, device=self.device)
