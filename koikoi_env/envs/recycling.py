"""`Recycler`: new arrays on memory that the caller has let go of."""

import weakref
from collections import deque
from math import prod

import numpy as np

from koikoi_env.arrays import Floats

_KEPT = 2  # A loop holds the last step while it takes the next.


class Recycler:
    """The system would clear each large array anew, which costs more than filling it."""

    def __init__(self, *shape: int) -> None:
        self._shape = shape
        self._lent: deque[tuple[Floats, weakref.ref[Floats]]] = deque(maxlen=_KEPT)

    def empty(self) -> Floats:
        """Like `np.empty`: no array that is still in use shares its memory."""
        free = [place for place, (_, user) in enumerate(self._lent) if user() is None]
        if free:
            memory = self._lent[free[-1]][0]
            del self._lent[free[-1]]
        else:
            memory = np.empty(prod(self._shape), np.float32)
        # NumPy takes this array for the owner, so every view or tensor made of it keeps it alive.
        owner = np.frombuffer(memory.data, np.float32)
        self._lent.append((memory, weakref.ref(owner)))
        return owner.reshape(self._shape)

    def __reduce__(self) -> tuple[object, ...]:
        return Recycler, self._shape
