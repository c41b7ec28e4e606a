"""`SearchAgent`: any agent, overruled where looking ahead shows another move to be better."""

from typing import Any, overload

import numpy as np

from koikoi_agents.player import Player
from koikoi_agents.probabilities import Doubles
from koikoi_agents.search.look_ahead import ACTION_VALUE_WORLDS, MAX_WORLDS, LookAhead
from koikoi_agents.user_player import can_play, player_of
from koikoi_agents.wrappers import Sampling, Wrapper
from koikoi_env import KoiKoiError, Rules, View, ViewBatch
from koikoi_env.arrays import Ints
from koikoi_env.config.settings import whole_number
from koikoi_env.errors import shown
from koikoi_env.game.actions import NUM_ACTIONS
from koikoi_env.game.agent import checked_views


class SearchAgent(Wrapper):
    """Improves each move of `agent` by rollouts in up to `worlds` determinizations of the view.

    `agent` is an object, as from `load`, and not a spec. `name` is what results call it.
    """

    def __init__(self, agent: Any, worlds: int | str, seed: int | None = 0, name: str = "") -> None:
        if isinstance(agent, type) or not can_play(agent):
            raise KoiKoiError(
                f"{shown(agent)} is not an agent with act(view) or policy(views): "
                "make one with koikoi_agents.load"
            )
        super().__init__(player_of(agent), seed, name)
        self.has_value = False  # The agent's value estimates its play without search.
        self.worlds = whole_number("search", worlds, 1, MAX_WORLDS)

    def act_batch(self, views: ViewBatch, streams: Ints) -> Ints:
        search = look_ahead_of(self.agent, views.rules)
        actions = search.own.player.act_batch(views, streams).copy()
        for i, view in enumerate(views):
            rng = np.random.default_rng(streams.item(i) % 2**64)
            streams[i] = rng.integers(2**63)
            actions[i] = search.best_move(view, actions.item(i), self.worlds, rng)
        return actions

    @overload
    def action_values(self, view: View, worlds: int = ...) -> dict[int, float]: ...
    @overload
    def action_values(self, view: ViewBatch, worlds: int = ...) -> Doubles: ...
    def action_values(self, view: Any, worlds: int = ACTION_VALUE_WORLDS) -> Any:
        """The mean return of each legal action over `worlds` determinizations, fixed by the view.

        The unit is points, or -1 to 1 for an agent that values wins. A `View` gets a dict by
        action, and a `ViewBatch` an array (N, 50) with NaN where illegal.
        """
        if isinstance(view, View):
            return look_ahead_of(self.agent, view.rules).action_values(view, worlds)
        search = look_ahead_of(self.agent, checked_views(view).rules)
        values = np.full((len(view), NUM_ACTIONS), np.nan)
        for row in np.flatnonzero(view.legal()):
            found = search.action_values(view[row], worlds)
            values[row, list(found)] = list(found.values())
        return values


def look_ahead_of(player: Player, rules: Rules) -> LookAhead:
    """The look-ahead over a player without its search, and over our network without sampling."""
    while isinstance(player, SearchAgent):
        player = player.agent
    if isinstance(player, Sampling) and player.game_critic(rules):
        player = player.agent
    return LookAhead.of(player, rules)
