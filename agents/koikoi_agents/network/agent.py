"""Agents that play trained weights with NumPy alone."""

import warnings
from abc import abstractmethod
from collections.abc import Callable

import numpy as np

from koikoi_agents.network.beliefs import likely_worlds
from koikoi_agents.network.critic import NetworkCritic, seat_results
from koikoi_agents.network.evaluate import policy_logits
from koikoi_agents.network.weights import Weights
from koikoi_agents.policy import Doubles, LogitAgent
from koikoi_agents.search.critic import Critic
from koikoi_agents.search.look_ahead import ACTION_VALUE_WORLDS, LookAhead
from koikoi_env import Rules, View
from koikoi_env.arrays import Floats
from koikoi_env.config.files import PathLike
from koikoi_env.game.view import ViewBatch

_HANDS = 32  # that `value` averages the critic over


class NetworkAgent(LogitAgent):
    """Takes the move that its network scores highest."""

    def __init__(self, name: str, objective: str, seed: int | None) -> None:
        super().__init__(seed)
        self.__name__ = name  # as results and warnings call it
        self.objective = objective
        self._checked: set[Rules] = set()

    @staticmethod
    def from_path(path: PathLike, seed: int | None = 0) -> "NetworkAgent":
        """From a weights file or a run folder."""
        return TrainedAgent(Weights.load(path), str(path), seed)

    @abstractmethod
    def weights(self, rules: Rules) -> Weights:
        """The weights that play under these rules."""

    def weights_sha256(self, rules: Rules) -> str:
        return self.weights(rules).sha256

    def trained_for(self, rules: Rules) -> bool:
        return self.weights(rules).trained_for(rules)

    def logits(self, views: ViewBatch) -> Floats:
        return policy_logits(self._playing_weights(views.rules), views)

    @property
    def value(self) -> Callable[[ViewBatch], Doubles] | None:
        """`value(views)`: what each seat expects from here on, judged from its view alone."""
        return self._value

    def value_spans_rounds(self, rules: Rules) -> bool:
        return self.weights(rules).rules.rounds > 1

    def _value(self, views: ViewBatch) -> Doubles:
        weights, values = self._playing_weights(views.rules), np.empty(len(views))
        hands = _HANDS if weights.critic_sees_hands else 1
        for i, view in enumerate(views):
            worlds = likely_worlds(weights, view, hands)
            values[i] = seat_results(weights, view, worlds).mean()
        return values

    def search_critic(self, rules: Rules) -> Critic:
        return NetworkCritic(self, rules, self._playing_weights(rules))

    def action_values(self, view: View, worlds: int = ACTION_VALUE_WORLDS) -> dict[int, float]:
        """What each legal action is expected to bring from here on, judged from the view alone.

        In points, or from -1 to 1 for weights trained to win. The same view gives the same values.
        """
        return LookAhead.of(self, view.rules).action_values(view, worlds)

    def sampled_values(
        self, view: View, actions: list[int], worlds: int = ACTION_VALUE_WORLDS
    ) -> Doubles:
        """What each of some legal actions (rows) brings in each of the same worlds (columns)."""
        return LookAhead.of(self, view.rules).samples(view, actions, worlds).values

    def _playing_weights(self, rules: Rules) -> Weights:
        weights = self.weights(rules)
        if rules not in self._checked:
            self._checked.add(rules)
            if not weights.trained_for(rules):
                warnings.warn(
                    f"{self.__name__} was trained for {weights.rules.name}, not {rules.name}, "
                    "and may play worse here",
                    stacklevel=1,
                )
        return weights


class TrainedAgent(NetworkAgent):
    """Plays one set of weights under any rules."""

    def __init__(self, weights: Weights, name: str = "the network", seed: int | None = 0) -> None:
        super().__init__(name, weights.objective, seed)
        self._weights = weights

    def weights(self, rules: Rules) -> Weights:
        return self._weights

    @property
    def value(self) -> Callable[[ViewBatch], Doubles] | None:
        return self._value if self._weights.has_critic else None
