"""`GameBatch`: many matches in one array, for code that has agents play them in batches."""

from typing import Any

import numpy as np

from koikoi_env.arrays import Flags, Ints
from koikoi_env.core import batch
from koikoi_env.core import state as at
from koikoi_env.game.actions import checked_actions
from koikoi_env.game.agent import Agent, act_on_batch
from koikoi_env.game.rules import Rules
from koikoi_env.game.view import ViewBatch


class GameBatch:
    """Game `row` is `Game(rules, seeds[row])`. Methods take the `rows` that they work on."""

    def __init__(self, rules: Rules, seeds: Ints) -> None:
        self.rules = rules
        self.states = np.zeros((len(seeds), at.STATE_SIZE), np.int64)
        self.restart(np.arange(len(seeds)), seeds)

    @property
    def over(self) -> Flags:
        over: Flags = self.states[:, at.PHASE] == at.MATCH_OVER
        return over

    def scores(self, seats: Ints) -> Ints:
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

    def views(self, rows: Ints) -> ViewBatch:
        """The players' views."""
        packed = np.empty((len(rows), at.VIEW_SIZE), np.int64)
        batch.conceal_all(self.states, rows, packed)
        return ViewBatch(self.rules, packed)

    def play(self, rows: Ints, actions: Any) -> None:
        """Take one action in each game, or raise `IllegalMoveError` and move none."""
        self.advance(rows, self.checked(rows, actions))

    def checked(self, rows: Ints, actions: Any) -> Ints:
        return checked_actions(actions, self.legal(rows), rows)

    def advance(self, rows: Ints, actions: Ints) -> None:
        """Take actions that have been checked."""
        batch.advance_all(self.states, self.rules.packed, rows, actions)

    def ask(self, agent: Agent, rows: Ints, streams: Ints) -> Ints:
        """An agent's actions for these games. `streams` has its random state for every game."""
        own_streams = streams[rows]
        actions = act_on_batch(agent, self.views(rows), own_streams)
        streams[rows] = own_streams
        return actions
