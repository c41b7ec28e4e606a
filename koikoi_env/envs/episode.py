"""`Episode`: a `Game` as an environment presents it, with rewards and forfeits."""

from typing import Any

from koikoi_env.core import state as at
from koikoi_env.envs.common import Observation, Terms
from koikoi_env.errors import IllegalMoveError, KoiKoiError, shown
from koikoi_env.game.actions import as_action, checked_action, refusal
from koikoi_env.game.game import Game, Round
from koikoi_env.game.view import observe


class Episode:
    """A match that has ended is not `done` until a step has delivered its result.

    So one that ends before the first step waits for action 48, which moves nothing.
    """

    def __init__(self, terms: Terms, seed: int, options: dict[str, Any] | None) -> None:
        if options is None:
            options = {}
        if not isinstance(options, dict):
            raise KoiKoiError(f"options must be a dict, not {shown(options)}")
        # Other options are let through, as wrappers and checkers pass their own.
        deals = options.get("deals", ())
        if not isinstance(deals, list | tuple):
            raise KoiKoiError(f"deals must be a list of deals, not {shown(deals)}")
        self.game = Game(terms.rules, seed, deals=deals, dealer=options.get("dealer"))
        self.terms = terms
        self.done = False
        self.forfeit: int | None = None  # the seat that forfeited
        self._reported = 0

    def observe(self, seat: int, to_move: bool) -> Observation:
        out, mask = observe(self.game.packed, self.game.rules, seat)
        if self.done:
            mask[:] = 0
        elif to_move and self.game.over:
            mask[at.STOP] = 1
        return {"observation": out, "action_mask": mask}

    def play(self, seat: int, action: Any) -> None:
        """Take the action, or have the seat forfeit, or raise and change nothing."""
        if self.done:
            raise IllegalMoveError(refusal(action, 0))
        try:
            if self.game.over:
                checked_action(action, 1 << at.STOP)
            else:
                self.game.play(action)
        except IllegalMoveError as error:
            if not self.terms.forfeits or as_action(action) is None:
                raise
            self.terms.warn_of_forfeit(str(error))
            self.forfeit = seat

    def settle(self) -> int:
        """End a step, and return seat 0's reward for it."""
        score = self.game.packed.item(at.SCORE)
        points, self._reported = score - self._reported, score
        if self.forfeit is not None:
            self.done = True
            sign = 1 if self.forfeit else -1
            price = self.terms.forfeit_price(self.game.packed.item(at.ROUND))
            return sign if self.terms.for_wins else points + sign * price
        self.done = self.game.over
        return self.done * ((score > 0) - (score < 0)) if self.terms.for_wins else points

    def just_ended(self, seat: int) -> tuple[Round, ...]:
        """The rounds that have left the table since the seat last played a card."""
        state, history = self.game.packed, self.game.history
        if state[at.PLAYED + seat]:
            return ()
        cleared = history[:-1] if self.game.over else history
        played = [
            n
            for n, past in enumerate(cleared)
            if any(t.seat == seat for t in past.view(seat).turns)
        ]
        return cleared[max(played, default=0) :]
