"""The written-out pass as one step of torch's autograd, so that losses stay plain torch."""

from collections.abc import Callable
from typing import Any

import numpy as np
import torch
from torch import Tensor

from koikoi_agents.network.model import Model
from koikoi_env.arrays import Floats
from koikoi_training.cpu_pass.inputs import SparseInputs
from koikoi_training.cpu_pass.layers import Layers, Pass
from koikoi_training.cpu_pass.threads import Threads
from koikoi_training.learner.learner import ILLEGAL_LOGIT, Positions
from koikoi_training.learner.network import Network

_ROWS_AT_ONCE = 384
_Share = list[tuple[slice, Pass]]


class CpuRunner:
    """Gives what `network.evaluate` does, with a column for each legal move."""

    def __init__(self, network: Network, threads: Threads) -> None:
        self._weights, self._threads = dict(network.weights), threads
        self._read = network.read

    def encode(self, positions: Positions) -> SparseInputs:
        shares = self._threads.map(
            lambda share: [SparseInputs.of(*self._read(positions, rows)) for rows in share],
            self._shares(len(positions.views)),
        )
        return SparseInputs.joined([part for share in shares for part in share])

    def evaluate(self, inputs: SparseInputs) -> tuple[Tensor, Tensor]:
        layers = Layers(self._arrays())
        logits = np.full(inputs.legal.shape, ILLEGAL_LOGIT, np.float32)
        values = np.empty(len(logits), np.float32)
        learning = torch.is_grad_enabled()

        def forward(share: list[slice]) -> _Share:
            kept = []
            for rows in share:
                piece = Pass(layers, inputs.take(rows))
                piece.forward(logits[rows], values[rows])
                if learning:
                    kept.append((rows, piece))
            return kept

        shares = self._threads.map(forward, self._shares(len(logits)))
        outputs: tuple[Tensor, Tensor] = _Computed.apply(  # type: ignore[no-untyped-call]
            logits, values, lambda *d: self._backward(layers, shares, *d), *self._weights.values()
        )
        return outputs

    def values(self, positions: Positions) -> Floats:
        model, values = Model(self._arrays()), np.empty(len(positions.views), np.float32)

        def judge(share: list[slice]) -> None:
            for rows in share:
                inputs, hands = self._read(positions, rows)
                values[rows] = model.value(model.context(inputs.summary()), inputs.secrets(hands))

        self._threads.map(judge, self._shares(len(values)))
        return values

    def _arrays(self) -> dict[str, Floats]:
        return {name: weight.detach().numpy() for name, weight in self._weights.items()}

    def _backward(
        self, layers: Layers, shares: list[_Share], d_logits: Floats, d_values: Floats
    ) -> list[Tensor | None]:
        def add_up(share: _Share) -> dict[str, Floats]:
            gradients = layers.zeros()
            while share:  # The last is still in the cache.
                rows, piece = share.pop()
                piece.backward(d_logits[rows], d_values[rows], gradients)
            return gradients

        total, *others = self._threads.map(add_up, shares)
        for gradients in others:
            for name in total:
                total[name] += gradients[name]
        found = layers.as_stored(total)
        return [torch.from_numpy(found[name]) if name in found else None for name in self._weights]

    def _shares(self, size: int) -> list[list[slice]]:
        """Even pieces for each thread. They are fixed beforehand, so that sums repeat exactly."""
        threads = max(min(self._threads.count, 2 * size // _ROWS_AT_ONCE), 1)
        each = -(-size // (_ROWS_AT_ONCE * threads))
        count = each * threads
        pieces = [slice(size * n // count, size * (n + 1) // count) for n in range(count)]
        return [pieces[first : first + each] for first in range(0, count, each)]


class _Computed(torch.autograd.Function):
    @staticmethod
    def forward(
        context: Any, logits: Floats, values: Floats, backward: Callable[..., Any], *_: Tensor
    ) -> tuple[Tensor, Tensor]:
        context.find_gradients = backward
        return torch.from_numpy(logits), torch.from_numpy(values)

    @staticmethod
    def backward(context: Any, *gradients: Tensor) -> tuple[Tensor | None, ...]:
        return None, None, None, *context.find_gradients(*(part.numpy() for part in gradients))
