"""`Critic`: where a look-ahead ends, and what its games are worth there."""

import warnings
from enum import StrEnum
from typing import Any

import numpy as np

from koikoi_agents import policy
from koikoi_agents.policy import Doubles, SharedValue
from koikoi_agents.search.playouts import WHOLE_ROUND, Playouts
from koikoi_env import Rules, View

_TURNS = 3  # before a value is asked for. Fewer lean too much on it, and more only add noise.
_TURNS_PLAYED_OUT = 6  # Up to here, playing on costs little more than asking for a value.


class Unit(StrEnum):
    """What a look-ahead's values measure."""

    POINTS = "points"  # from here to the end of the match
    ROUND_POINTS = "round_points"
    WIN = "win"  # the result of the match, from -1 to 1
    ROUND_WIN = "round_win"

    @classmethod
    def of(cls, objective: str, rules: Rules, sees_later_rounds: bool) -> "Unit":
        return cls(objective if sees_later_rounds or rules.rounds == 1 else f"round_{objective}")

    @property
    def objective(self) -> str:
        return self.removeprefix("round_")


class Critic:
    """Asks the `value` of `agent`. Without one, it counts the points at the round's end."""

    is_trained = True  # False if it is known to have been made for other rules
    is_trusted = False  # True if it may guide an exploiter. A poor one would hide real flaws.

    def __init__(self, agent: Any, rules: Rules, name: str | None = None) -> None:
        self._agent, self._name, self._has_value = agent, name, policy.has_value(agent)
        self._sees_later_rounds = policy.sees_later_rounds(agent, rules)
        objective = policy.objective_of(agent) if self._has_value else "points"
        self.unit = Unit.of(objective, rules, self._sees_later_rounds)

    def hand_odds(self, view: View) -> Doubles:
        """A guess, for a view with no history, at each unseen card's odds of being held."""
        return np.ones(len(view.unseen))

    def turns(self, view: View) -> int:
        """How many turns to play from a view, counting the one in progress."""
        is_early = sum(view.hand_sizes) > _TURNS_PLAYED_OUT
        return _TURNS if self._has_value and is_early else WHOLE_ROUND

    def results(self, games: Playouts, view: View) -> Doubles:
        """What each game is worth to the view's seat, by action and world."""
        if not self._has_value:
            return games.points(view).astype(np.float64)
        if self._sees_later_rounds:
            games.deal_next_rounds()
        return self._expected(games, view).reshape(games.shape)

    def _expected(self, games: Playouts, view: View) -> Doubles:
        results: Doubles = games.points(view).astype(np.float64).ravel()
        if self.unit is Unit.WIN:
            results = np.sign(results + view.scores[view.seat]) * games.over
        elif self.unit is Unit.ROUND_WIN:
            results = np.sign(results)
        live = games.live
        values = policy.checked_value(self._agent, games.views(live), self._name)
        ours = np.isin(live, games.waiting(np.full(len(results), view.seat)))
        results[live] += np.where(ours, values, -values)
        return results


def critic_of(agent: Any, rules: Rules, name: str | None = None) -> Critic:
    """An agent that has a better critic than its `value` offers it as `search_critic(rules)`."""
    owner = agent
    while isinstance(owner, SharedValue):
        owner = owner.agent
    if hasattr(owner, "search_evaluator"):
        warnings.warn(
            f"{name or policy.agent_name(owner)} has a search_evaluator, which search no longer "
            "calls: give it policy(views) and value(views) instead",
            stacklevel=1,
        )
    if hasattr(owner, "search_critic"):
        critic: Critic = owner.search_critic(rules)
        return critic
    return Critic(agent, rules, name)
