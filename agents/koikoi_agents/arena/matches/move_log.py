"""`MoveLog`: a job's moves so far, and which agent is being waited for.

A worker keeps it in memory that its supervisor maps too, so it outlasts a hang or a crash.
"""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from mmap import mmap

import numpy as np

from koikoi_env import CARDS
from koikoi_env.arrays import Ints

Interrupt = Callable[[], bool]  # says whether to give up

NOBODY = -1
# What an agent may be waited for, other than its moves in a number of games.
LOADING, ANSWERING, CLOSING = 0, -1, -2
_MOST_ACTIONS_A_ROUND = 2 * len(CARDS)  # A turn takes two cards, and up to four actions.
_CALL, _SIDE, _ROW, _GAMES, _COMPILING, _HEADER = range(6)


def never() -> bool:
    return False


class MoveLog:
    """`memory` holds at least `size` bytes. All zeros are a log of nothing."""

    def __init__(
        self,
        games: int,
        rounds: int,
        memory: mmap | bytearray | None = None,
        interrupt: Interrupt = never,
    ) -> None:
        size, counters = self.size(games, rounds), self.size(games, 0)
        data = np.frombuffer(bytearray(size) if memory is None else memory, np.int8, size)
        header, self._lengths = np.split(data[:counters].view(np.int64), [_HEADER])
        self._header = header.data  # A memoryview is quicker for single numbers.
        self.actions = data[counters:].reshape(games, -1)
        self._interrupt = interrupt

    @staticmethod
    def size(games: int, rounds: int) -> int:
        return 8 * (_HEADER + games) + games * rounds * _MOST_ACTIONS_A_ROUND

    def note(self, rows: Ints, actions: Ints) -> None:
        lengths = self._lengths[rows]
        self.actions[rows, lengths] = actions
        self._lengths[rows] = lengths + 1

    def actions_of(self, row: int) -> tuple[int, ...]:
        return tuple(self.actions[row, : self._lengths[row]].tolist())

    def wait_for(self, side: int, games: int, row: int = 0) -> None:
        """A side is to move in `games` games from `row` on, or is `LOADING`, and so on."""
        if self._interrupt():
            self.wait_for_nobody()
            raise InterruptedError("play was interrupted")
        header = self._header
        header[_CALL] += 1
        header[_ROW], header[_GAMES], header[_SIDE] = row, games, side - NOBODY

    def wait_for_nobody(self) -> None:
        """What happens now is the arena's own doing, and takes nobody's time."""
        self._header[_SIDE] = 0

    @contextmanager
    def asking(self, side: int, what: int = ANSWERING) -> Iterator[None]:
        """Around a side's code. If that raises, the log is left pointing at the side."""
        self.wait_for(side, what)
        yield
        self.wait_for_nobody()

    @property
    def call(self) -> int:
        """A number that changes whenever the wait is for something new."""
        return self._header[_CALL]

    @property
    def side(self) -> int:
        return self._header[_SIDE] + NOBODY

    @property
    def row(self) -> int:
        return self._header[_ROW]

    @property
    def games(self) -> int:
        return self._header[_GAMES]

    @property
    def compiling(self) -> int:
        """How deeply the worker is inside Numba's compiler."""
        return self._header[_COMPILING]

    @compiling.setter
    def compiling(self, depth: int) -> None:
        self._header[_COMPILING] = depth
