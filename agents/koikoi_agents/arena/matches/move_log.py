"""`MoveLog`: a chunk's moves so far, and which agent is being waited for.

A worker keeps it in a file that its supervisor maps too, so it outlasts a hang or a crash.
"""

from pathlib import Path

import numpy as np

from koikoi_env.arrays import Ints
from koikoi_env.kernels import MAX_TURNS

NOBODY = -1
_MOST_ACTIONS_A_ROUND = 4 * MAX_TURNS  # a play, two picks and a decision
_CALL, _SIDE, _ROW, _GAMES, _COMPILING, _HEADER = range(6)


class MoveLog:
    def __init__(self, games: int, rounds: int, path: Path | None = None) -> None:
        counters = 8 * (_HEADER + games)
        size = counters + games * rounds * _MOST_ACTIONS_A_ROUND
        memory = np.asarray(np.memmap(path, np.int8, shape=size)) if path else np.zeros(size, "i1")
        self._header, self._lengths = np.split(memory[:counters].view(np.int64), [_HEADER])
        self.actions = memory[counters:].reshape(games, -1)
        self.wait_for(NOBODY)

    def note(self, rows: Ints, actions: Ints) -> None:
        lengths = self._lengths[rows]
        self.actions[rows, lengths] = actions
        self._lengths[rows] = lengths + 1

    def actions_of(self, row: int) -> tuple[int, ...]:
        return tuple(self.actions[row, : self._lengths[row]].tolist())

    def wait_for(self, side: int, row: int = 0, games: int = 0) -> None:
        """A side is to move in `games` games from `row` on, or with none to be loaded."""
        self._header[_CALL] += 1
        self._header[_SIDE:_COMPILING] = side, row, games

    @property
    def call(self) -> int:
        """A number that changes whenever the wait is for something new."""
        return self._header.item(_CALL)

    @property
    def side(self) -> int:
        return self._header.item(_SIDE)

    @property
    def row(self) -> int:
        return self._header.item(_ROW)

    @property
    def games(self) -> int:
        return self._header.item(_GAMES)

    @property
    def compiling(self) -> int:
        """How deeply the worker is inside Numba's compiler."""
        return self._header.item(_COMPILING)

    @compiling.setter
    def compiling(self, depth: int) -> None:
        self._header[_COMPILING] = depth
