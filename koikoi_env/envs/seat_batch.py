"""`SeatBatch`: one seat in many matches against an agent. The vector environments adapt it."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from koikoi_env.arrays import Flags, Floats, Ints
from koikoi_env.config.seeds import match_seed, spawn_seeds
from koikoi_env.config.settings import whole_number
from koikoi_env.core import state as at
from koikoi_env.envs import opponent as other
from koikoi_env.envs.batch import MAX_ENVS
from koikoi_env.envs.common import Observation, ResetNeededError, Terms
from koikoi_env.errors import IllegalMoveError
from koikoi_env.game.actions import as_action, checked_actions, refusal
from koikoi_env.game.agent import Agent
from koikoi_env.game.batch import GameBatch
from koikoi_env.game.view import observe_batch

_ANY_ACTION = (1 << at.NUM_ACTIONS) - 1


class SeatBatch:
    """Row by row, the episodes that `KoiKoiEnv` plays from the same seed.

    A row whose episode is `done` ignores its action until it is restarted.
    """

    def __init__(
        self, num_envs: int, terms: Terms, opponent: Agent | None, seat: int | None
    ) -> None:
        count = whole_number("num_envs", num_envs, 1, MAX_ENVS)
        self.terms = terms
        self.opponent = other.checked_opponent(opponent)
        self.rows = np.arange(count)
        self.seats = np.zeros(count, np.int64)
        self.done = np.zeros(count, np.bool_)
        self._seat = other.checked_seat(seat)
        self._next_seeds = spawn_seeds(None, count)
        self._streams = spawn_seeds(None, count)
        self._reported = np.zeros(count, np.int64)
        self._games = GameBatch(terms.rules, self._next_seeds)
        self._ready = False

    @property
    def states(self) -> Ints:
        if not self._ready:
            raise ResetNeededError
        return self._games.states

    def seed(self, rows: Ints, seeds: Sequence[int | None]) -> None:
        """Fix the episodes that follow in these rows. None leaves a row's as they were."""
        given = [(row, seed) for row, seed in zip(rows, seeds, strict=True) if seed is not None]
        checked = [(row, match_seed(seed), other.opponent_stream(seed)[0]) for row, seed in given]
        for row, first_match, stream in checked:
            self._next_seeds[row], self._streams[row] = first_match, stream

    def restart(self, rows: Ints) -> None:
        """Start the next episode in these rows, and play up to the learner's first decision."""
        if not self._ready and len(rows) < len(self.rows):
            raise ResetNeededError
        self._games.restart(rows, self._next_seeds[rows])
        other.take_seats(self._next_seeds, rows, self._seat, self.seats)
        other.find_next_seeds(self._games.states, rows, self._next_seeds)
        self._reported[rows], self.done[rows] = 0, False
        self._let_opponent_play()

    def step(self, actions: Any) -> tuple[Floats, Flags]:
        """Take an action in each row and play the replies. Returns rewards, and which ended."""
        offered, games = self._offered(), self._games
        actions = self._checked(actions, offered)
        forfeited = offered >> actions & 1 == 0
        losers = np.flatnonzero(forfeited)
        if len(losers):
            first = losers[0]
            self.terms.warn_of_forfeit(refusal(actions.item(first), offered.item(first)))

        moving = np.flatnonzero(~(self.done | forfeited | games.over))
        games.advance(moving, actions[moving])
        self._let_opponent_play()

        scores = games.scores(self.seats)
        ended = (games.over | forfeited) & ~self.done
        if self.terms.for_wins:
            rewards = np.where(forfeited, -1, np.sign(scores) * ended)
        else:
            rewards = scores - self._reported
            rewards[losers] -= self.terms.forfeit_price(games.states[losers, at.ROUND])
        self._reported = scores
        self.done |= ended
        return rewards.astype(np.float32), ended

    def observe(self, rows: Ints | slice = slice(None)) -> Observation:
        states = self.states[rows]
        out, masks = observe_batch(states, self.terms.rules, self.seats[rows])
        masks[:, at.STOP] |= states[:, at.PHASE] == at.MATCH_OVER
        masks[self.done[rows]] = 0
        return {"observation": out, "action_mask": masks}

    def observe_each(self, rows: Ints) -> list[Observation]:
        batch = self.observe(rows)
        pairs = zip(batch["observation"], batch["action_mask"], strict=True)
        return [{"observation": out, "action_mask": mask} for out, mask in pairs]

    def action_masks(self) -> Flags:
        offered = np.where(self.done, 0, self._offered()).astype("<i8")
        octets = offered.view(np.uint8).reshape(-1, 8)
        return np.unpackbits(octets, axis=1, count=at.NUM_ACTIONS, bitorder="little").view(np.bool_)

    def _offered(self) -> Ints:
        if not self._ready:
            raise ResetNeededError
        offered = self._games.legal(self.rows)
        offered[offered == 0] = 1 << at.STOP  # It ended before the learner's first decision.
        offered[self.done] = _ANY_ACTION
        return offered

    def _checked(self, actions: Any, offered: Ints) -> Ints:
        if not self.terms.forfeits:
            return checked_actions(actions, offered)
        allowed = np.full_like(offered, _ANY_ACTION)
        try:
            return checked_actions(actions, allowed)
        except IllegalMoveError:  # Refuse again, listing what is really legal in that game.
            items = np.asarray(actions, dtype=object)
            if items.shape == offered.shape:
                allowed = np.where([as_action(item) is None for item in items], offered, allowed)
        return checked_actions(actions, allowed)

    def _let_opponent_play(self) -> None:
        self._ready = False  # If the opponent fails, the learner must not be handed its turn.
        games, seats = self._games, 1 - self.seats
        while len(rows := games.waiting(seats)):
            games.play(rows, games.ask(self.opponent, rows, self._streams))
        self._ready = True
