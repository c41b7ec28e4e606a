"""`NetworkCritic`: our networks' critic, which judges whole games, and their guess at a hand."""

from typing import NamedTuple

import numpy as np

from koikoi_agents.network.evaluate import expected_results
from koikoi_agents.network.policy import read_hands
from koikoi_agents.network.weights import Weights
from koikoi_agents.probabilities import Doubles
from koikoi_agents.search.worlds import Unseen
from koikoi_env import View, ViewBatch
from koikoi_env.arrays import Ints
from koikoi_env.kernels import pack

_HANDS = 32  # that the value of a view is averaged over


class NetworkCritic(NamedTuple):
    weights: Weights

    @property
    def sees_both_hands(self) -> bool:
        return bool(self.weights.critic_sees_hands)

    def game_values(self, view: View, states: Ints) -> Doubles:
        results = expected_results(self.weights, view.rules, states) * (1 - 2 * view.seat)
        if self.weights.objective == "points":
            results -= view.scores[view.seat]
        return results.astype(np.float64)

    def hand_odds(self, view: View) -> Doubles:
        """By the reader or the belief head: rougher than a posterior, but quick."""
        size = view.hand_sizes[1 - view.seat]
        if "reader" in self.weights.heads:
            views, cards = ViewBatch(view.rules, view.packed[None]), np.array([pack(view.unseen)])
            held = read_hands(self.weights, views, cards, np.array([size]))[0, list(view.unseen)]
        else:
            logits = self.weights.model.belief(view.observe()[0][None])[0, list(view.unseen)]
            shares = np.exp(logits.clip(-30, 30), dtype=np.float64)
            held = shares / shares.sum() * size
        bounded = held.astype(np.float64).clip(0.001, 0.95)
        odds: Doubles = bounded / (1 - bounded)
        return odds

    def view_value(self, view: View) -> float:
        """The mean over some games that agree with the view, with hands that suit the opponent."""
        unseen = Unseen(view, np.random.default_rng(0))
        hands = unseen.hands(_HANDS if self.sees_both_hands else 1, self.hand_odds(view))
        return float(self.game_values(view, unseen.worlds(hands)).mean())
