"""Action spaces that sample from a mask of booleans, as well as from Gymnasium's int8.

Saved Stable-Baselines3 models name `ActionSpace`, so it stays at this path.
"""

import copy
from typing import Any

import numpy as np
from gymnasium import spaces
from gymnasium.vector.utils import batch_space


class ActionSpace(spaces.Discrete):
    """Draws what `Discrete` would from a mask, without checks that cost more than a whole step."""

    def sample(self, mask: Any = None, probability: Any = None) -> Any:
        mask = _as_int8(mask)
        usual = type(mask) is np.ndarray and mask.dtype == np.int8 and mask.shape == (int(self.n),)
        if usual and probability is None:
            legal = mask.nonzero()[0]
            if 0 < len(legal) == mask.tobytes().count(1):
                return legal[self.np_random.integers(len(legal))]
        return super().sample(mask, probability)


class BatchActionSpace(spaces.MultiDiscrete):
    """Also takes the masks as one array, with a row for each game."""

    def sample(self, mask: Any = None, probability: Any = None) -> Any:
        return super().sample(None if mask is None else tuple(map(_as_int8, mask)), probability)


@batch_space.register(ActionSpace)
def _batched(space: ActionSpace, n: int = 1) -> BatchActionSpace:
    return BatchActionSpace(np.full(n, space.n), seed=copy.deepcopy(space.np_random))


def _as_int8(mask: Any) -> Any:
    return mask.view(np.int8) if type(mask) is np.ndarray and mask.dtype.kind == "b" else mask
