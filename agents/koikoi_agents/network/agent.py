"""Agents that play trained weights with NumPy alone."""

from abc import abstractmethod

import numpy as np

from koikoi_agents.identity import Files, weights_file
from koikoi_agents.logits import LogitsPlayer
from koikoi_agents.network.critic import NetworkCritic
from koikoi_agents.network.policy import policy_logits
from koikoi_agents.network.weights import Weights
from koikoi_agents.probabilities import Doubles
from koikoi_env import Rules, ViewBatch
from koikoi_env.arrays import Floats
from koikoi_env.game.agent import checked_views


class NetworkAgent(LogitsPlayer):
    has_value = True

    @abstractmethod
    def weights(self, rules: Rules) -> Weights:
        """The weights that play under these rules."""

    def compute_logits(self, views: ViewBatch) -> Floats:
        return policy_logits(self.weights(views.rules), views)

    def value(self, views: ViewBatch) -> Doubles:
        if (critic := self.game_critic(checked_views(views).rules)) is None:
            return super().value(views)
        return np.array([critic.view_value(view) for view in views], np.float64)

    def game_critic(self, rules: Rules) -> NetworkCritic | None:
        self.warn_of_other_rules(rules)
        return NetworkCritic(self.weights(rules)) if self.has_value else None

    def files(self, rules: Rules) -> Files:
        return weights_file(self.name, self.weights(rules).sha256)

    def trained_rules(self, rules: Rules) -> Rules:
        return self.weights(rules).rules

    def is_trained_for(self, rules: Rules) -> bool:
        return self.weights(rules).trained_for(rules)


class TrainedAgent(NetworkAgent):
    """Plays one set of weights under any rules."""

    def __init__(self, weights: Weights, name: str = "the network") -> None:
        super().__init__(name=name)
        self._weights = weights
        self.objective, self.has_value = weights.objective, weights.has_critic

    def weights(self, rules: Rules) -> Weights:
        return self._weights
