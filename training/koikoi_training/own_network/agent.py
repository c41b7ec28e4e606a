"""The agent that a run of a user's network is. `koikoi_agents.load` asks for consent first."""

import warnings
from pathlib import Path
from typing import Any

import numpy as np
import torch

from koikoi_agents.policy import Doubles, LogitAgent
from koikoi_env import KoiKoiError, Rules
from koikoi_env.arrays import Floats
from koikoi_env.game.view import ViewBatch
from koikoi_training.own_network.module import CheckedModule
from koikoi_training.own_network.stored import StoredModule

_ROWS_AT_ONCE = 4096


class ModuleAgent(LogitAgent):
    """Takes the move that the network scores highest."""

    def __init__(self, source: Path | StoredModule, seed: int | None = 0, name: str = "") -> None:
        super().__init__(seed)
        self.__name__ = name or str(source)
        self._stored = stored = StoredModule.load(source) if isinstance(source, Path) else source
        self.objective = stored.objective
        self._rules = stored.blueprint.rules
        self._met = {self._rules}
        with torch.random.fork_rng(devices=[]):  # The caller's own draws are left as they were.
            self._module = CheckedModule(stored.blueprint)
            self._module.load_tensors(stored.tensors)
            # Release 0.2.0 saved such networks unchecked.
            if isinstance(source, Path) and (problem := self._module.unsaved_state()):
                warnings.warn(f"{self.__name__} is not as trained: {problem}", stacklevel=1)

    def __reduce__(self) -> tuple[Any, ...]:
        """Another process cannot import the user's classes, so it runs their file itself."""
        return type(self), (self._stored, 0, self.__name__)

    def weights_sha256(self, rules: Rules) -> str:
        return self._stored.sha256()

    def logits(self, views: ViewBatch) -> Floats:
        return np.where(views.action_masks(), self._answers(views)[0], -np.inf)

    def value(self, views: ViewBatch) -> Doubles:
        return self._answers(views)[1].astype(np.float64) * self._stored.reward_scale

    def value_spans_rounds(self, rules: Rules) -> bool:
        return self._rules.rounds > 1

    @torch.no_grad()
    def _answers(self, views: ViewBatch) -> tuple[Floats, Floats]:
        if views.rules not in self._met:
            self._met.add(views.rules)
            warnings.warn(
                f"{self.__name__} was trained for {self._rules.name}, "
                f"not {views.rules.name}, and may play worse here",
                stacklevel=1,
            )
        starts = range(0, max(len(views), 1), _ROWS_AT_ONCE)
        pieces = (views[start : start + _ROWS_AT_ONCE] for start in starts)
        answers = zip(*map(self._module, pieces), strict=True)
        logits, values = (torch.cat(parts).numpy() for parts in answers)
        if np.isnan(logits).any():
            raise KoiKoiError(f"{self._module.name} gave logits that are not numbers")
        return logits, values
