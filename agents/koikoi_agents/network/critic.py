"""`NetworkCritic`: our networks' critic in search, where it sees both hands of a sampled world."""

from typing import Any

import numpy as np

from koikoi_agents.network.beliefs import hand_odds
from koikoi_agents.network.evaluate import expected_results
from koikoi_agents.network.weights import Weights
from koikoi_agents.policy import Doubles
from koikoi_agents.search.critic import Critic
from koikoi_agents.search.playouts import Playouts
from koikoi_env import Rules, View
from koikoi_env.arrays import Ints


class NetworkCritic(Critic):
    def __init__(self, agent: Any, rules: Rules, weights: Weights) -> None:
        super().__init__(agent, rules)
        self._weights = weights
        self.is_trained = weights.trained_for(rules)
        counts_points = weights.objective == "points"
        self.is_trusted = self.is_trained and counts_points and bool(weights.critic_sees_hands)

    def hand_odds(self, view: View) -> Doubles:
        return hand_odds(self._weights, view)

    def _expected(self, games: Playouts, view: View) -> Doubles:
        return seat_results(self._weights, view, games.states)


def seat_results(weights: Weights, view: View, states: Ints) -> Doubles:
    """What the critic expects for the view's seat, from the view on, in games that followed it."""
    results = expected_results(weights, view.rules, states) * (1 - 2 * view.seat)
    if weights.objective == "points":
        results -= view.scores[view.seat]
    return results.astype(np.float64)
