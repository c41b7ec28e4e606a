"""Random numbers for kernels: SplitMix64, whose whole state is one slot of an int64 array."""

import numpy as np

from koikoi_env.arrays import Ints
from koikoi_env.core.cardsets import count, lowest
from koikoi_env.core.jit import kernel
from koikoi_env.core.state import MAX_HAND

# Unsigned, because signed overflow is undefined in compiled code.
_GOLDEN = np.uint64(0x9E3779B97F4A7C15)
_MIX_1 = np.uint64(0xBF58476D1CE4E5B9)
_MIX_2 = np.uint64(0x94D049BB133111EB)


@kernel
def _mix(value: np.uint64) -> np.uint64:
    value = (value ^ value >> np.uint64(30)) * _MIX_1
    value = (value ^ value >> np.uint64(27)) * _MIX_2
    return value ^ value >> np.uint64(31)


@kernel
def derive(seed: int, label: int) -> int:
    """A non-negative seed that is unrelated to `seed` and to those under other labels."""
    mixed = _mix(_mix(np.uint64(seed) + _GOLDEN) + np.uint64(label) * _GOLDEN)
    return np.int64(mixed >> np.uint64(1))  # type: ignore[return-value]


@kernel
def random_below(streams: Ints, slot: int, limit: int) -> int:
    """Advance the stream in `streams[slot]` and return 0 <= n < limit (bias: limit / 2**32)."""
    stream = np.uint64(streams[slot]) + _GOLDEN
    streams[slot] = np.int64(stream)
    return np.int64(_mix(stream) >> np.uint64(32)) * limit >> 32  # type: ignore[return-value]


@kernel
def random_action(streams: Ints, slot: int, legal: int) -> int:
    """One of a set of legal actions, which never number more than a full hand."""
    skip = random_below(streams, slot, count(legal))
    for skipped in range(MAX_HAND - 1):  # A fixed count, as a random one is always mispredicted.
        legal &= legal - (skipped < skip)
    return lowest(legal)
