"""The other hand by the belief head, for `value`: rougher than a posterior, but far quicker."""

import numpy as np

from koikoi_agents.network.model import Model
from koikoi_agents.network.weights import Weights
from koikoi_agents.search.worlds import Unseen
from koikoi_env import View
from koikoi_env.arrays import Ints


def likely_worlds(weights: Weights, view: View, count: int, seed: int = 0) -> Ints:
    """About `count` states that agree with a view, with hands that suit the opponent's play."""
    unseen = Unseen(view, np.random.default_rng(seed))
    logits = Model(weights.arrays).belief(view.observe()[0][None])[0, unseen.cards]
    shares = np.exp(logits.clip(-30, 30), dtype=np.float64)
    chances = (shares / shares.sum() * view.hand_sizes[1 - view.seat]).clip(0.001, 0.95)
    return unseen.worlds(unseen.hands(count, chances / (1 - chances)))
