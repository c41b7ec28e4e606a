"""`SearchAgent`: any agent, overruled where looking ahead shows another move to be better."""

from typing import Any

import numpy as np

from koikoi_agents.policy import Doubles, WithSampling, Wrapper, has_policy
from koikoi_agents.search.evaluator import (
    ACTION_VALUE_WORLDS,
    MAX_WORLDS,
    Candidates,
    Evaluator,
    evaluator_of,
)
from koikoi_env import KoiKoiError, Rules, View
from koikoi_env.arrays import Ints
from koikoi_env.config.settings import whole_number
from koikoi_env.errors import shown
from koikoi_env.game.view import ViewBatch

_TRUST = 0.008  # what a logit of the agent's liking is worth, as a share of a typical result
_ENOUGH_WORLDS = 128
_FEWEST_WORLDS = 4  # Fewer say nothing of their own error.


class SearchAgent(Wrapper):
    """Looks ahead in `worlds` deals of the unseen cards before each move of `agent`."""

    def __init__(
        self, agent: Any, worlds: int | str, seed: int | None = 0, name: str | None = None
    ) -> None:
        if isinstance(agent, type) or not (hasattr(agent, "act") or has_policy(agent)):
            raise KoiKoiError(
                f"{shown(agent)} is not an agent with act(view) or policy(views): "
                "make one with koikoi_agents.load"
            )
        if not hasattr(agent, "act"):
            agent = WithSampling(agent, name=name)
        super().__init__(agent, seed, name)
        self.worlds = whole_number("search", worlds, 1, MAX_WORLDS)

    def search_evaluator(self, rules: Rules) -> Evaluator:
        return evaluator_of(self.agent, rules, self.__name__)

    def act_batch(self, views: ViewBatch, streams: Ints) -> Ints:
        evaluator = self.search_evaluator(views.rules)
        actions = np.empty(len(views), np.int64)
        all_candidates = evaluator.candidates(views, streams)
        for i, (view, moves) in enumerate(zip(views, all_candidates, strict=True)):
            actions[i] = searched_action(evaluator, view, moves, self.worlds, streams[i : i + 1])
        return actions

    def action_values(self, view: View, worlds: int = ACTION_VALUE_WORLDS) -> dict[int, float]:
        """What each legal action is expected to bring. The same view gives the same values."""
        return self.search_evaluator(view.rules).action_values(view, worlds)


def searched_action(
    evaluator: Evaluator, view: View, candidates: Candidates, worlds: int, stream: Ints
) -> int:
    actions, gaps = candidates
    if len(actions) == 1:
        return int(actions[0])
    values = evaluator.look_ahead(view, actions, worlds, stream)
    return int(actions[surest_gain(values, gaps, evaluator.scale(values))])


def surest_gain(values: Doubles, gaps: Doubles, scale: float) -> int:
    """The row that gains most on the first, less a margin if the agent likes it less.

    The margin is a standard error, and a price for each logit of the gap. The price is a prior:
    like any, it weighs against the evidence in inverse proportion to the number of worlds.
    """
    worlds = values.shape[1]
    gains = values - values[0]
    price = _TRUST * scale * max(1, _ENOUGH_WORLDS / worlds)
    margins = gains.std(1) / np.sqrt(worlds) + price * gaps
    if worlds < _FEWEST_WORLDS:
        margins[:] = np.inf
    return int(np.argmax(gains.mean(1) - np.where(gaps > 0, margins, 0)))
