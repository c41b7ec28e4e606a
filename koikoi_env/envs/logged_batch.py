"""`LoggedBatch`: a `GameBatch` whose rows can be had as a `Game`, and can start from one."""

import numpy as np

from koikoi_env.arrays import Ints, Masks
from koikoi_env.core import state as at
from koikoi_env.core.jit import kernel
from koikoi_env.game.batch import GameBatch, blank_states
from koikoi_env.game.game import Game
from koikoi_env.game.rules import Rules


class LoggedBatch(GameBatch):
    def __init__(self, rules: Rules, seeds: Ints) -> None:
        self._actions = np.zeros((len(seeds), 32), np.int8)  # widened as matches grow long
        self._lengths = np.zeros(len(seeds), np.int64)
        self._followed: dict[int, Game] = {}
        super().__init__(rules, blank_states(len(seeds)))
        self.restart(np.arange(len(seeds)), seeds)

    def follow(self, row: int, game: Game) -> None:
        """Play this game in a row until it restarts. Only a `Game` knows of given deals."""
        self._followed[row] = game
        self.states[row] = game.packed

    def game(self, row: int) -> Game:
        if row in self._followed:
            return self._followed[row].copy()
        game = Game(self.rules, self.states.item(row, at.SEED))
        for action in self._actions[row, : self._lengths[row]].tolist():
            game.play(action)
        return game

    def restart(self, rows: Ints, seeds: Ints) -> None:
        super().restart(rows, seeds)
        self._lengths[rows] = 0
        for row in rows.tolist() if self._followed else ():
            self._followed.pop(row, None)

    def advance(self, rows: Ints, actions: Ints) -> None:
        super().advance(rows, actions)
        if _log(self._actions, self._lengths, rows, actions) == self._actions.shape[1]:
            self._actions = np.hstack([self._actions, self._actions])
        for row, action in zip(rows, actions, strict=True) if self._followed else ():
            if game := self._followed.get(row):
                game.play(action)
                self.states[row] = game.packed


@kernel
def _log(log: Masks, lengths: Ints, rows: Ints, actions: Ints) -> int:
    """Add an action to each of these rows of the log, and return the longest's length."""
    longest = 0
    for i, row in enumerate(rows):
        log[row, lengths[row]] = actions[i]
        lengths[row] += 1
        longest = max(longest, lengths[row])
    return longest
