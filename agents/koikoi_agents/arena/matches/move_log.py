"""`MoveLog`: a job's moves so far, and which agent is being waited for.

A worker keeps it in memory that its supervisor maps too, so it outlasts a hang or a crash.
"""

import ctypes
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


def never() -> bool:
    return False


class Wait(ctypes.Structure):
    """What a job is waiting for."""

    _fields_ = (
        ("number", ctypes.c_int64),  # changes whenever the wait is for something new
        ("side_from_nobody", ctypes.c_int64),
        ("row", ctypes.c_int64),
        ("games", ctypes.c_int64),
        ("compiling", ctypes.c_int64),  # how deeply the worker is inside Numba's compiler
    )


class MoveLog:
    """`memory` holds at least `size` bytes. All zeros are a log of nothing."""

    def __init__(
        self,
        games: int,
        rounds: int,
        memory: mmap | bytearray | None = None,
        interrupt: Interrupt = never,
    ) -> None:
        size, first_action = self.size(games, rounds), self.size(games, 0)
        memory = memory or bytearray(size)
        self.wait, self._interrupt = Wait.from_buffer(memory), interrupt
        self._lengths = np.frombuffer(memory, np.int64, games, ctypes.sizeof(Wait))
        self.actions = np.frombuffer(memory, np.int8, size)[first_action:].reshape(games, -1)

    @staticmethod
    def size(games: int, rounds: int) -> int:
        return ctypes.sizeof(Wait) + games * (8 + rounds * _MOST_ACTIONS_A_ROUND)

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
        wait = self.wait
        wait.number += 1
        wait.row, wait.games, wait.side_from_nobody = row, games, side - NOBODY

    def wait_for_nobody(self) -> None:
        """What happens now is the arena's own doing, and takes nobody's time."""
        self.wait.side_from_nobody = 0

    @contextmanager
    def asking(self, side: int, what: int = ANSWERING) -> Iterator[None]:
        """Around a side's code. If that raises, the log is left pointing at the side."""
        self.wait_for(side, what)
        yield
        self.wait_for_nobody()

    @property
    def side(self) -> int:
        return int(self.wait.side_from_nobody) + NOBODY
