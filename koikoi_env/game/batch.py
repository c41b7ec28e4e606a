"""`GameBatch`: many whole games in one array, to copy, sample and play on together."""

from collections.abc import Iterable
from typing import Any, overload

import numpy as np

from koikoi_env.arrays import Flags, Ints
from koikoi_env.config.seeds import spawn_seeds
from koikoi_env.core import batch, worlds
from koikoi_env.core import state as at
from koikoi_env.core.cardsets import count
from koikoi_env.core.jit import kernel
from koikoi_env.core.random_numbers import derive, random_below
from koikoi_env.errors import IllegalMoveError, KoiKoiError, shown
from koikoi_env.game.actions import checked_actions
from koikoi_env.game.agent import Agent, act_on_batch
from koikoi_env.game.game import Game, game_of, has_deals_to_come
from koikoi_env.game.rules import Rules
from koikoi_env.game.view import ViewBatch, sharing_rules

_SAMPLING, _RESHUFFLING = 201, 202  # so that one seed may serve for both


class GameBatch:
    """N whole games under the same `rules`, hidden cards included. One that ends stays as it is.

    Make one with `GameBatch.of(games)` or `views.sample(seed)`. An integer index gives a `Game`,
    and a slice, a mask or a list of rows, which may repeat, gives a batch. Both are copies.

    >>> games = GameBatch.of([Game(seed=7)])[[0, 0, 0]]
    >>> games.play(games.views().action_masks().argmax(axis=1))
    >>> games.scores.shape
    (3, 2)
    """

    def __init__(self, rules: Rules, states: Ints) -> None:
        is_states = isinstance(states, np.ndarray) and states.shape[1:] == (at.STATE_SIZE,)
        if not (is_states and states.dtype == np.int64 and isinstance(rules, Rules)):
            raise KoiKoiError("make a batch with GameBatch.of(games)")
        self.rules, self.states = rules, states

    @staticmethod
    def of(games: Iterable[Game]) -> "GameBatch":
        """Copies of games that share their rules. Each goes on as the `Game` would."""
        listed = sharing_rules(games, Game, "game")
        for number, game in enumerate(listed):
            if has_deals_to_come(game):
                raise KoiKoiError(f"game {number} has given deals to come, which no batch can hold")
        return GameBatch(listed[0].rules, np.array([game.packed for game in listed]))

    def __len__(self) -> int:
        return len(self.states)

    @overload
    def __getitem__(self, rows: int) -> Game: ...
    @overload
    def __getitem__(self, rows: slice | list[int] | Ints | Flags) -> "GameBatch": ...
    def __getitem__(self, rows: Any) -> "Game | GameBatch":
        numbers = np.arange(len(self))[rows if isinstance(rows, slice | list) else np.asarray(rows)]
        if numbers.ndim > 1:
            raise IndexError(f"a batch has one axis, and cannot be indexed by {shown(rows)}")
        states = self.states.take(numbers, 0)
        return GameBatch(self.rules, states) if numbers.ndim else game_of(states, self.rules)

    def __repr__(self) -> str:
        return f"<GameBatch: {len(self):,} games of {self.rules.name}, {self.over.sum():,} over>"

    @property
    def player(self) -> Ints:
        """(N,): the seat to move."""
        return self.states[:, at.PLAYER].copy()

    @property
    def over(self) -> Flags:
        """(N,): whether the match has ended."""
        over: Flags = self.states[:, at.PHASE] == at.MATCH_OVER
        return over

    @property
    def scores(self) -> Ints:
        """(N, 2): the net points so far, by seat."""
        return self.states[:, at.SCORE : at.SCORE + 2].copy()

    def views(self) -> ViewBatch:
        """What the seat to move sees in each game. In one that is over, no action is legal."""
        return self.views_in(np.arange(len(self)))

    def play(self, actions: Any) -> None:
        """Take `actions` (N,), one in each game, or raise `IllegalMoveError` and move none.

        The action for a game that is over is ignored.
        """
        # As objects, a list keeps a True or a 1.5 that an array of integers would hide.
        given = np.asarray(actions, object if isinstance(actions, list | tuple) else None)
        if given.shape != (len(self),):
            raise IllegalMoveError(
                f"expected {len(self)} actions, one for each game, not the shape {given.shape}"
            )
        rows = np.flatnonzero(~self.over)
        self.play_in(rows, given[rows])

    def reshuffled(self, seed: int | None = None) -> "GameBatch":
        """Copies with the same hands and field, a new order of the stock, and new later deals."""
        games = self[:]
        _reshuffle(games.states, self.rules.packed, spawn_seeds(seed, len(self), _RESHUFFLING))
        return games

    # The rest is for our own code, and does not check the `rows` that it works on.

    @staticmethod
    def dealt(rules: Rules, seeds: Ints) -> "GameBatch":
        """Game `row` is `Game(rules, seeds[row])`."""
        games = GameBatch(rules, blank_states(len(seeds)))
        games.restart(np.arange(len(seeds)), seeds)
        return games

    def scores_of(self, seats: Ints) -> Ints:
        """The net points of one seat in each game."""
        scores: Ints = self.states[:, at.SCORE] * (1 - 2 * seats)
        return scores

    def restart(self, rows: Ints, seeds: Ints) -> None:
        batch.start_matches(self.states, self.rules.packed, rows, seeds)

    def waiting(self, seats: Ints) -> Ints:
        """The games in which `seats[row]` is to move."""
        rows = np.empty(len(self.states), np.int64)
        return rows[: batch.find_waiting(self.states, seats, rows)]

    def legal(self, rows: Ints) -> Ints:
        """The players' legal actions, as sets."""
        legal = np.empty(len(rows), np.int64)
        batch.find_legal(self.states, rows, legal)
        return legal

    def views_in(self, rows: Ints) -> ViewBatch:
        packed = np.empty((len(rows), at.VIEW_SIZE), np.int64)
        batch.conceal_all(self.states, rows, packed)
        return ViewBatch(self.rules, packed)

    def play_in(self, rows: Ints, actions: Any) -> None:
        self.advance(rows, checked_actions(actions, self.legal(rows), rows))

    def advance(self, rows: Ints, actions: Ints) -> None:
        """Take actions that have been checked."""
        batch.advance_all(self.states, self.rules.packed, rows, actions)

    def ask(self, agent: Agent, rows: Ints, streams: Ints) -> Ints:
        """An agent's actions for these games. `streams` has its random state for every game."""
        own_streams = streams[rows]
        actions = act_on_batch(agent, self.views_in(rows), own_streams)
        streams[rows] = own_streams
        return actions


def blank_states(size: int) -> Ints:
    return np.zeros((size, at.STATE_SIZE), np.int64)


def sampled_games(views: ViewBatch, seed: int | None) -> GameBatch:
    if len(ended := np.flatnonzero(views.legal() == 0)):
        raise KoiKoiError(f"in view {ended[0]} the round is over, so there is no game to sample")
    states, streams = blank_states(len(views)), spawn_seeds(seed, len(views), _SAMPLING)
    _sample(views.packed, views.rules.packed, streams, states)
    return GameBatch(views.rules, states)


@kernel
def _sample(views: Ints, rules: Ints, streams: Ints, states: Ints) -> None:
    for row in range(len(views)):
        worlds.sample_world(views[row], rules, streams, row, states[row])


@kernel
def _reshuffle(states: Ints, rules: Ints, streams: Ints) -> None:
    for row in range(len(states)):
        state = states[row]
        size = count(worlds.unseen_cards(state, rules, 0) & ~state[at.HAND + 1])
        stock = state[at.STATE_SIZE - size :]
        for end in range(size):
            place = random_below(streams, row, end + 1)
            stock[end], stock[place] = stock[place], stock[end]
        state[at.SEED] = derive(streams[row], 0)
