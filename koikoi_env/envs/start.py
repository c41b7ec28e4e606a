"""`Start`: where the options of `reset` say that an episode begins."""

import warnings
from collections.abc import Mapping
from typing import Any

from koikoi_env.errors import KoiKoiError, shown, unknown
from koikoi_env.game.game import Game
from koikoi_env.game.rules import Rules

_OPTIONS = ("dealer", "deals", "game")


class Start:
    """A new match, with a `dealer` or `deals` if they are given, or else a copy of a `game`."""

    def __init__(self, rules: Rules, options: Mapping[str, Any] | None) -> None:
        options = checked_options(options)
        for key in options:
            if key not in _OPTIONS:  # No error, as wrappers and checkers pass their own.
                warnings.warn(f"reset ignores an {unknown('option', key, _OPTIONS)}", stacklevel=3)
        self._rules = rules
        self.dealer = options.get("dealer")
        self.deals = options.get("deals", ())
        self.position: Game | None = options.get("game")
        if not isinstance(self.deals, list | tuple):
            raise KoiKoiError(f"deals must be a list of deals, not {shown(self.deals)}")
        if self.position is not None:
            self._check_position(self.position)

    @property
    def is_plain(self) -> bool:
        """Whether the seed alone decides the match."""
        return self.dealer is None and not self.deals and self.position is None

    @property
    def score(self) -> int:
        """Seat 0's points from before the episode, which are no part of its rewards."""
        return 0 if self.position is None else self.position.scores[0]

    def game(self, seed: int) -> Game:
        if self.position is not None:
            return self.position.copy()
        return Game(self._rules, seed, deals=self.deals, dealer=self.dealer)

    def _check_position(self, game: object) -> None:
        if not isinstance(game, Game):
            raise KoiKoiError(f"game must be a Game, such as view.sample(), not {shown(game)}")
        if self.dealer is not None or self.deals:
            raise KoiKoiError("a game has its own dealer and deals: give one or the other")
        if game.rules != self._rules:
            differences = ", ".join(game.rules.differences(self._rules))
            raise KoiKoiError(f"the game has other rules than the environment: {differences}")
        if game.over:
            raise KoiKoiError("the game is over, so no episode can start from it")


def checked_options(options: object) -> Mapping[str, Any]:
    if options is None:
        return {}
    if not isinstance(options, Mapping):
        raise KoiKoiError(f"options must be a dict, not {shown(options)}")
    return options
