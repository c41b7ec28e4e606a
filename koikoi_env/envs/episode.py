"""`Episode`: a `Game` as an environment presents it, with rewards and forfeits."""

from typing import Any

import numpy as np

from koikoi_env.arrays import Floats, Masks
from koikoi_env.core import state as at
from koikoi_env.core.match import next_seed
from koikoi_env.envs.common import Terms
from koikoi_env.envs.observing import whole_states
from koikoi_env.envs.start import Start
from koikoi_env.errors import IllegalMoveError
from koikoi_env.game.actions import as_action, checked_action, refusal
from koikoi_env.game.game import Game, Round


class Episode:
    """A match that has ended is not `done` until a step has delivered its result.

    So one that ends before the first step waits for STOP, which moves nothing.
    """

    def __init__(self, terms: Terms, seed: int, start: Start) -> None:
        self.game = start.game(seed)
        seeded = self.game.packed
        if start.position is not None:  # The matches after it follow from our seed, not from its.
            seeded = np.full_like(seeded, seed)
        self.next_seed = next_seed(seeded)
        self.terms = terms
        self.done = False
        self.forfeit: int | None = None  # the seat that forfeited
        self._reported = start.score

    def observe(self, seat: int, to_move: bool) -> tuple[Floats, Masks]:
        game, kind = self.game, self.terms.kind
        out, mask = kind.observe_one(game.packed, game.rules, seat)
        if self.done:
            kind.offer_nothing(out, mask)
        elif to_move and game.over:
            kind.offer_stop(out, mask)
        return out, mask

    def state(self) -> Floats:
        state: Floats = whole_states(self.game.packed[None], self.game.rules)[0]
        return state

    def play(self, seat: int, action: Any) -> None:
        """Take the action, or have the seat forfeit, or raise and change nothing."""
        if self.done:
            raise IllegalMoveError(refusal(action, 0))
        game, kind = self.game, self.terms.kind
        try:
            if game.over:
                checked_action(kind.to_action(game.packed, action), 1 << at.STOP)
            else:
                game.play(kind.to_action(game.packed, action))
        except IllegalMoveError as error:
            if not self.terms.forfeits or as_action(action, kind.num_actions) is None:
                raise
            self.terms.warn_of_forfeit(str(error))
            self.forfeit = seat

    def settle(self) -> int:
        """End a step, and return seat 0's reward for it."""
        state, reported = self.game.packed, self._reported
        self._reported = score = state.item(at.SCORE)
        if self.forfeit is None:
            self.done = self.game.over
            is_due = self.done or score != reported  # Most steps pay nothing.
            return self.terms.reward(score, reported, self.done) if is_due else 0
        self.done, sign = True, 1 - 2 * self.forfeit
        return sign * self.terms.forfeit_reward(sign * score, sign * reported, state.item(at.ROUND))


def just_ended(game: Game, seat: int) -> tuple[Round, ...]:
    """The rounds that have left the table since the seat last played a card."""
    if game.packed[at.PLAYED + seat]:
        return ()
    cleared = game.history[:-1] if game.over else game.history
    played = [
        n for n, past in enumerate(cleared) if any(t.seat == seat for t in past.view(seat).turns)
    ]
    return cleared[max(played, default=0) :]
