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
    """A module is known by itself as it learns on, and a copy of it by its weights.

    Any other is taken for a later copy of the one that was evaluated last.
    """

    def __init__(self) -> None:
        self._by_module: WeakKeyDictionary[nn.Module, PlaySettings] = WeakKeyDictionary()
        self._by_weights: dict[str, PlaySettings] = {}
        self._latest = PlaySettings()

    def add(self, player: ModulePlayer) -> PlaySettings:
        module = player.agent.module
        played = PlaySettings(player.sample, player.epsilon, player.agent.observation.name)
        self._by_module[module] = self._by_weights[weights_sha256(module)] = played
        self._latest = played._replace(observation=None)
        return played

    def settings_of(self, module: nn.Module) -> PlaySettings:
        if module in self._by_module:
            return self._by_module[module]
        return self._by_weights.get(weights_sha256(module), self._latest)
