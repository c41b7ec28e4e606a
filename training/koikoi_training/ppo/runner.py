"""How self-play runs any network: `encode` each position once, and `evaluate` it many times."""

from concurrent.futures import ThreadPoolExecutor
from functools import partial

import numpy as np
import torch
from torch import Tensor

from koikoi_env.arrays import Floats
from koikoi_training.learner.learner import Encoded, Learner, Positions, padded

# That a thread encodes at once: enough to outweigh Python, and few enough to stay in the cache.
_FEWEST_ROWS, _MOST_ROWS = 256, 1024


def log_softmax(logits: Tensor) -> Tensor:
    """Of each row. On a processor, torch is many times quicker down columns than along rows."""
    return logits.T.log_softmax(0).T.contiguous()


class Runner:
    """Adds to a network the `threads` that encode its inputs, and the precision of its layers."""

    def __init__(
        self, network: Learner, threads: int = 1, dtype: torch.dtype = torch.float32
    ) -> None:
        self._network, self._threads, self._dtype = network, threads, dtype
        self._pool = ThreadPoolExecutor(threads, "koikoi-training")
        self._autocast = torch.autocast(network.device.type, torch.bfloat16, dtype != torch.float32)

    def encode(self, positions: Positions, with_moves: bool = True) -> Encoded:
        size = len(positions.views)
        each = min(max(-(-size // self._threads), _FEWEST_ROWS), _MOST_ROWS)
        pieces = [positions.take(slice(start, start + each)) for start in range(0, size, each)]
        encode = partial(self._network.encode, dtype=self._dtype, with_moves=with_moves)
        parts = list(self._pool.map(encode, pieces) if self._threads > 1 else map(encode, pieces))
        return parts[0].joined(parts)

    def evaluate(self, inputs: Encoded) -> tuple[Tensor, Tensor]:
        with self._autocast:
            return self._network.evaluate(inputs)

    @torch.no_grad()
    def values(self, positions: Positions) -> Floats:
        """The critic's alone, for positions that are not learnt from."""
        size = len(positions.views)
        inputs = self.encode(positions.take(padded(np.arange(size), self._dtype)), with_moves=False)
        with self._autocast:
            return self._network.values(inputs)[:size].cpu().numpy()

    def close(self) -> None:
        self._pool.shutdown()
