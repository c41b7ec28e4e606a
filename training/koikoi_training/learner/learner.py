"""`Learner`: what training asks of a network, ours or a user's."""

from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor, nn

from koikoi_env import Agent
from koikoi_env.arrays import Floats, Ints, Masks
from koikoi_training.config import Config

ILLEGAL_LOGIT = -1e8  # finite, so that an illegal action adds 0 to the entropy rather than NaN


class Positions(NamedTuple):
    """One row a decision. Only a critic may be told the opponent's hand, where that is known."""

    observations: Floats
    masks: Masks
    opponent_hands: Ints | None = None

    @classmethod
    def joined(cls, parts: Sequence["Positions"]) -> "Positions":
        return cls(*map(np.concatenate, zip(*parts, strict=True)))

    def actions(self, columns: Ints) -> Ints:
        """The actions that these columns of the logits stand for, one in each row."""
        return columns

    def take(self, rows: Ints | slice) -> "Positions":
        hands = None if self.opponent_hands is None else self.opponent_hands[rows]
        return Positions(self.observations[rows], self.masks[rows], hands)


class Learner(nn.Module, ABC):
    @abstractmethod
    def evaluate(self, positions: Positions) -> tuple[Tensor, Tensor]:
        """Logits, with `ILLEGAL_LOGIT` for illegal actions, and values over `reward_scale`."""

    @abstractmethod
    def tensors(self) -> dict[str, Tensor]:
        """A copy of the weights, on the processor."""

    @abstractmethod
    def load_tensors(self, tensors: Mapping[str, Tensor]) -> None:
        """Take the weights that `tensors` gave."""

    @abstractmethod
    def agent(self, config: Config, name: str) -> Agent:
        """An agent that plays as this network does now."""

    @abstractmethod
    def save(self, config: Config, folder: Path) -> None:
        """Write the file that makes a run's folder an agent."""

    def backward_from(self, loss: Tensor) -> None:
        torch.autograd.backward(loss)

    def check_finite(self) -> None:
        if not all(weight.isfinite().all() for weight in self.parameters()):
            raise FloatingPointError("the weights are no longer finite")

    def tensor(self, array: np.typing.NDArray[np.generic]) -> Tensor:
        return torch.as_tensor(array, device=next(self.parameters()).device)
