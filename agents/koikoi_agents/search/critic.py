"""`Critic`: where a look-ahead ends, and what its games are worth there."""

from enum import StrEnum

import numpy as np

from koikoi_agents.player import Player
from koikoi_agents.probabilities import Doubles
from koikoi_agents.search.playouts import WHOLE_ROUND, Playouts
from koikoi_env import Rules, View

_ROLLOUT_TURNS = 3  # Fewer rely too much on the critic, and more only add noise.
_TURNS_PLAYED_OUT = 6  # With no more left, finishing the round costs little more than a value.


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
    """Asks the `value` of `player`. Without one, it counts the points at the round's end."""

    def __init__(self, player: Player | None, rules: Rules) -> None:
        self.is_trained = player is None or player.is_trained_for(rules)
        self._player = player = player if player and player.has_value else None
        self._game_critic = player and player.game_critic(rules)
        self._sees_later_rounds = bool(player and player.value_spans_rounds(rules))
        self.unit = Unit.of(
            player.objective if player else "points", rules, self._sees_later_rounds
        )

    @property
    def is_trusted(self) -> bool:
        """Whether it may guide an exploiter. A poor one would hide real flaws."""
        sees_both_hands = bool(self._game_critic and self._game_critic.sees_both_hands)
        return sees_both_hands and self.is_trained and self.unit.objective == "points"

    def hand_odds(self, view: View) -> Doubles:
        """Each unseen card's estimated odds of being in the other hand, without a history."""
        return self._game_critic.hand_odds(view) if self._game_critic else np.ones(len(view.unseen))

    def turns(self, view: View) -> int:
        """How many turns to play from a view, counting the one in progress."""
        is_early = sum(view.hand_sizes) > _TURNS_PLAYED_OUT
        return _ROLLOUT_TURNS if self._player and is_early else WHOLE_ROUND

    def results(self, games: Playouts, view: View) -> Doubles:
        """What each game is worth to the view's seat, by action and world."""
        if self._player is None:
            return games.points(view).astype(np.float64)
        if self._sees_later_rounds:
            games.deal_next_rounds()
        if self._game_critic:
            return self._game_critic.game_values(view, games.states).reshape(games.shape)
        results: Doubles = games.points(view).astype(np.float64).ravel()
        if self.unit is Unit.WIN:
            results = np.sign(results + view.scores[view.seat]) * games.over
        elif self.unit is Unit.ROUND_WIN:
            results = np.sign(results)
        live = games.live
        values = self._player.value(games.views_in(live))
        ours = np.isin(live, games.waiting(np.full(len(results), view.seat)))
        results[live] += np.where(ours, values, -values)
        return results.reshape(games.shape)
