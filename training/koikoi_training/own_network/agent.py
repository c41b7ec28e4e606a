"""The agent that a run of a user's network is. `koikoi_agents.load` asks for consent first."""

import warnings
from pathlib import Path
from typing import Any

import torch

from koikoi_agents.identity import Files, weights_file
from koikoi_agents.probabilities import Doubles
from koikoi_env import Rules, ViewBatch
from koikoi_training.own_network.module import CheckedModule
from koikoi_training.own_network.stored import StoredModule
from koikoi_training.portable.module_agent import TorchPlayer


class ModuleAgent(TorchPlayer):
    def __init__(self, source: Path | StoredModule, name: str = "") -> None:
        name = name or str(source)
        self._stored = stored = StoredModule.load(source) if isinstance(source, Path) else source
        with torch.random.fork_rng(devices=[]):  # The caller's own draws are left as they were.
            checked = CheckedModule(stored.blueprint)
            checked.load_tensors(stored.tensors)
            # Some stored networks were saved unchecked.
            if isinstance(source, Path) and (problem := checked.unsaved_state()):
                warnings.warn(f"{name} is not as trained: {problem}", stacklevel=1)
            super().__init__(checked.module, checked.blueprint.observation, name)
        self.objective = stored.objective

    def __reduce__(self) -> tuple[Any, ...]:
        """Another process cannot import the user's classes, so it runs their file itself."""
        return type(self), (self._stored, self.name)

    def value(self, views: ViewBatch) -> Doubles:
        return super().value(views) * self._stored.blueprint.code.value_scale

    def files(self, rules: Rules) -> Files:
        return weights_file(self.name, self._stored.sha256())

    def trained_rules(self, rules: Rules) -> Rules:
        return self._stored.blueprint.rules
