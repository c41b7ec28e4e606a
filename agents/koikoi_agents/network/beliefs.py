"""The other hand by the belief head: rougher than a posterior, but quick, and needs no history."""

import numpy as np

from koikoi_agents.network.weights import Weights
from koikoi_agents.policy import Doubles
from koikoi_agents.search.worlds import Unseen
from koikoi_env import View
from koikoi_env.arrays import Ints


def likely_worlds(weights: Weights, view: View, count: int, seed: int = 0) -> Ints:
    """About `count` states that agree with a view, with hands that suit the opponent's play."""
    unseen = Unseen(view, np.random.default_rng(seed))
    return unseen.worlds(unseen.hands(count, hand_odds(weights, view)))


def hand_odds(weights: Weights, view: View) -> Doubles:
    """The odds that the opponent holds each of the view's unseen cards."""
    logits = weights.model.belief(view.observe()[0][None])[0, list(view.unseen)]
    shares = np.exp(logits.clip(-30, 30), dtype=np.float64)
    chances = (shares / shares.sum() * view.hand_sizes[1 - view.seat]).clip(0.001, 0.95)
    odds: Doubles = chances / (1 - chances)
    return odds
