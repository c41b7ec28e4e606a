"""`SearchAgent`: any agent, overruled where looking ahead shows another move to be better."""

from typing import Any

import numpy as np

from koikoi_agents.policy import WithSampling, Wrapper, has_policy
from koikoi_agents.search.look_ahead import ACTION_VALUE_WORLDS, MAX_WORLDS, LookAhead
from koikoi_env import KoiKoiError, Rules, View
from koikoi_env.arrays import Ints
from koikoi_env.config.settings import whole_number
from koikoi_env.errors import shown
from koikoi_env.game.agent import checked_batch
from koikoi_env.game.view import ViewBatch


class SearchAgent(Wrapper):
    """Looks ahead in up to `worlds` deals of the unseen cards before each move of `agent`."""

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

    def act_batch(self, views: ViewBatch, streams: Ints) -> Ints:
        search = look_ahead_of(self.agent, views.rules, self.__name__)
        actions = checked_batch(search.own.agent, views, streams).copy()
        for i, view in enumerate(views):
            rng = np.random.default_rng(streams.item(i) % 2**64)
            streams[i] = rng.integers(2**63)
            actions[i] = search.best_move(view, actions.item(i), self.worlds, rng)
        return actions

    def action_values(self, view: View, worlds: int = ACTION_VALUE_WORLDS) -> dict[int, float]:
        """What each legal action is expected to bring. The same view gives the same values."""
        return look_ahead_of(self.agent, view.rules, self.__name__).action_values(view, worlds)


def look_ahead_of(agent: Any, rules: Rules, name: str | None = None) -> LookAhead:
    """The look-ahead over any agent, taken without its search, and a network without sampling."""
    while isinstance(agent, SearchAgent):
        agent = agent.agent
    if isinstance(agent, WithSampling) and hasattr(agent.agent, "search_critic"):
        agent = agent.agent
    return LookAhead.of(agent, rules, name)
