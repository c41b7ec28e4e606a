"""Users' seeds, of any size, as the int64 seeds that kernels take."""

import secrets

import numpy as np

from koikoi_env.arrays import Ints
from koikoi_env.config.settings import whole_number


def match_seed(seed: int | None) -> int:
    """The seed itself if it fits, a hash of it if not, and a fresh one for None."""
    if seed is None:
        return secrets.randbits(63)
    if type(seed) is not int or seed < 0:
        seed = whole_number("seed", seed)
    return seed if seed < 2**63 else int(spawn_seeds(seed, 1)[0])


def spawn_seeds(seed: int | None, count: int, *purpose: int) -> Ints:
    """`count` unrelated seeds. Each `purpose` gets others; a longer list starts as a shorter."""
    entropy = None if seed is None else whole_number("seed", seed)
    words = np.random.SeedSequence(entropy, spawn_key=purpose).generate_state(count, np.uint64)
    return (words >> np.uint64(1)).astype(np.int64)
