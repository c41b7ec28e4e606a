"""How each module played when it was last evaluated, so that `save` can store that same agent."""

from typing import NamedTuple
from weakref import WeakKeyDictionary

from torch import nn

from koikoi_training.portable.module_agent import ModulePlayer, weights_sha256


class PlaySettings(NamedTuple):
    """The arguments of `from_module`."""

    sample: bool = False
    epsilon: float = 0
    observation: str | None = None


class EvaluatedModules:
    """A module is known by itself as it learns on, and a copy of it by its weights."""

    def __init__(self) -> None:
        self._by_module: WeakKeyDictionary[nn.Module, PlaySettings] = WeakKeyDictionary()
        self._by_weights: dict[str, PlaySettings] = {}

    def add(self, player: ModulePlayer) -> bool:
        """Returns whether the module's settings have changed."""
        module = player.agent.module
        before = self.settings_of(module)
        played = PlaySettings(player.sample, player.epsilon, player.agent.observation.name)
        self._by_module[module] = self._by_weights[weights_sha256(module)] = played
        return played != before

    def settings_of(self, module: nn.Module) -> PlaySettings:
        if module in self._by_module or not self._by_weights:
            return self._by_module.get(module, PlaySettings())
        return self._by_weights.get(weights_sha256(module), PlaySettings())
