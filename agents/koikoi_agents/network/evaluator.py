"""Search with our networks: the belief head deals the worlds, and the critic sees both hands."""

from typing import Any

import numpy as np

from koikoi_agents.network.beliefs import likely_worlds
from koikoi_agents.network.evaluate import expected_results
from koikoi_agents.network.weights import Weights
from koikoi_agents.policy import Doubles, best_actions
from koikoi_agents.search.evaluator import LOGIT_GAP, Candidates, Evaluator
from koikoi_agents.search.playouts import Playouts
from koikoi_env import Rules, View
from koikoi_env.arrays import Floats, Ints
from koikoi_env.game.view import ViewBatch

_CANDIDATES = 3
_TWINS = 1e-3  # Logits this close are those of interchangeable chaff.


class NetworkEvaluator(Evaluator):
    """For an agent that plays the `logits` of these weights."""

    def __init__(self, agent: Any, rules: Rules, weights: Weights) -> None:
        super().__init__(agent, rules)
        self.weights = weights

    def worlds(self, view: View, count: int, stream: Ints) -> Ints:
        return likely_worlds(self.weights, view, count, stream)

    def candidates(self, views: ViewBatch, streams: Ints) -> list[Candidates]:
        return list(map(best_few, self.agent.logits(views)))

    def actions(self, views: ViewBatch, streams: Ints) -> Ints:
        return best_actions(self.agent.logits(views))

    def results(self, games: Playouts, view: View) -> Doubles:
        if not self.weights.has_critic:
            return super().results(games, view)
        if self._sees_later_rounds:
            games.deal_next_rounds()
        return seat_results(self.weights, view, games.states).reshape(games.shape)

    def scale(self, values: Doubles) -> float:
        return self.weights.reward_scale if self.weights.has_critic else super().scale(values)


def seat_results(weights: Weights, view: View, states: Ints) -> Doubles:
    """What the critic expects for the view's seat, from the view on, in games that followed it."""
    results = expected_results(weights, view.rules, states) * (1 - 2 * view.seat)
    if weights.objective == "points":
        results -= view.scores[view.seat]
    return results.astype(np.float64)


def best_few(logits: Floats) -> Candidates:
    chosen = [best_actions(logits[None])[0]]
    for action in np.argsort(-logits, kind="stable"):
        if len(chosen) == _CANDIDATES or logits[action] < logits[chosen[0]] - LOGIT_GAP:
            break
        if np.abs(logits[chosen] - logits[action]).min() > _TWINS:
            chosen.append(action)
    gaps = logits[chosen[0]] - logits[chosen]
    return Candidates(np.array(chosen, np.int64), gaps.astype(np.float64))
