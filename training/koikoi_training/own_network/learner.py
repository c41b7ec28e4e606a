"""A user's module as a `Learner`. It sees the observation alone, as its critic does."""

from collections.abc import Mapping
from pathlib import Path

from torch import Tensor

from koikoi_agents.hosting.faults import naming_faults
from koikoi_env import Agent, KoiKoiError
from koikoi_env.game.observations import KINDS
from koikoi_training.learner.learner import ILLEGAL_LOGIT, Aim, Learner, Positions
from koikoi_training.own_network.agent import ModuleAgent
from koikoi_training.own_network.code import Code
from koikoi_training.own_network.module import Blueprint, CheckedModule
from koikoi_training.own_network.stored import StoredModule


class OwnNetwork(Learner):
    def __init__(self, blueprint: Blueprint, reward_scale: float) -> None:
        super().__init__()
        self._value_factor = blueprint.code.value_scale / reward_scale
        self.module = CheckedModule(blueprint)
        self._check_saved_whole()  # before there is a folder

    def evaluate(self, inputs: Positions) -> tuple[Tensor, Tensor]:
        logits, values = self.module(inputs.views)
        kind, masks = KINDS[self.module.blueprint.observation], self.tensor(inputs.masks)
        legal = logits.masked_select(self.tensor(kind.masks(inputs.legal)))
        by_action = logits.new_full(masks.shape, ILLEGAL_LOGIT).masked_scatter(masks, legal)
        return by_action, values * self._value_factor

    def backward_from(self, loss: Tensor) -> None:
        with naming_faults(self.module.name):
            super().backward_from(loss)

    def tensors(self) -> dict[str, Tensor]:
        return self.module.tensors()

    def load_tensors(self, tensors: Mapping[str, Tensor]) -> None:
        self.module.load_tensors(tensors)

    def play_from(self, code: Code) -> None:
        """Have its agents run this copy of its code."""
        self.module.blueprint = self.module.blueprint._replace(code=code)

    def agent(self, aim: Aim, name: str) -> Agent:
        return ModuleAgent(self._stored(aim), name=name)

    def save(self, aim: Aim, folder: Path) -> None:
        self._stored(aim).save(folder)

    def _stored(self, aim: Aim) -> StoredModule:
        self._check_saved_whole()
        return StoredModule(self.tensors(), self.module.blueprint, aim.objective)

    def _check_saved_whole(self) -> None:
        if problem := self.module.unsaved_state():
            raise KoiKoiError(problem)
