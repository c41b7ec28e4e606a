"""A user's module as a `Learner`. It sees the observation alone, as its critic does."""

from collections.abc import Mapping
from pathlib import Path

from torch import Tensor

from koikoi_agents.hosting.faults import naming_faults
from koikoi_env import Agent, Rules
from koikoi_training.learner.learner import ILLEGAL_LOGIT, Aim, Learner, Positions
from koikoi_training.own_network.agent import ModuleAgent
from koikoi_training.own_network.code import Code
from koikoi_training.own_network.module import CheckedModule
from koikoi_training.own_network.stored import StoredModule


class OwnNetwork(Learner):
    def __init__(self, code: Code, width: int, rules: Rules) -> None:
        super().__init__()
        self._code, self._width = code, width
        self.module = CheckedModule(code, width, rules)

    def evaluate(self, positions: Positions) -> tuple[Tensor, Tensor]:
        # A copy, since a module may change its input in place.
        logits, values = self.module(self.tensor(positions.observations).clone())
        return logits.masked_fill(self.tensor(positions.masks) == 0, ILLEGAL_LOGIT), values

    def backward_from(self, loss: Tensor) -> None:
        with naming_faults(self.module.name):
            super().backward_from(loss)

    def tensors(self) -> dict[str, Tensor]:
        return self.module.tensors()

    def load_tensors(self, tensors: Mapping[str, Tensor]) -> None:
        self.module.load_tensors(tensors)

    def play_from(self, code: Code) -> None:
        """Have its agents run this copy of its code."""
        self._code = code

    def agent(self, aim: Aim, name: str) -> Agent:
        return ModuleAgent(self._stored(aim), name=name)

    def save(self, aim: Aim, folder: Path) -> None:
        self._stored(aim).save(folder)

    def _stored(self, aim: Aim) -> StoredModule:
        settings = self._width, aim.rules, aim.objective, aim.reward_scale
        return StoredModule(self.tensors(), self._code, *settings)
