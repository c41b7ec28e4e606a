"""The Muon optimiser. torch's own always works in bfloat16, which many processors only emulate."""

from collections.abc import Iterable
from typing import Any

import torch
from torch import Tensor

from koikoi_training.cpu_pass.threads import Threads

MOMENTUM = 0.95
WEIGHT_DECAY = 0.05
# Each step's polynomial is the one nearest to 1 on what the last left of 0.002 to 1, as in Polar
# Express. These four reach as far as the usual five, and the last is scaled to give their length.
_STEPS = (
    (7.6418, -21.4911, 15.4817),
    (4.1367, -3.4090, 0.7196),
    (3.8780, -3.1169, 0.6530),
    (2.6402, -1.9375, 0.4212),
)


class Muon(torch.optim.Optimizer):
    """As `torch.optim.Muon(adjust_lr_fn="match_rms_adamw")`, whose saved state it can take over.

    With `threads` it works in NumPy, which takes half the time over a symmetric product.
    """

    def __init__(
        self, matrices: Iterable[Tensor], dtype: torch.dtype, threads: Threads | None = None
    ) -> None:
        super().__init__([{"params": list(matrices)}], {"lr": 1e-3})
        self._dtype, self._threads = dtype, threads

    @torch.no_grad()
    def step(self) -> None:  # type: ignore[override]
        (group,) = self.param_groups
        matrices = [matrix for matrix in group["params"] if matrix.grad is not None]
        matrices.sort(key=Tensor.numel, reverse=True)  # so that the threads finish together
        updates = [self._with_momentum(matrix) for matrix in matrices]
        if self._threads:
            arrays = self._threads.map(_orthogonalised, [update.numpy() for update in updates])
            updates = list(map(torch.from_numpy, arrays))
        else:
            updates = [_orthogonalised(update.to(self._dtype)) for update in updates]
        for matrix, update in zip(matrices, updates, strict=True):
            matrix.mul_(1 - group["lr"] * WEIGHT_DECAY)
            matrix.add_(update, alpha=-group["lr"] * 0.2 * max(matrix.shape) ** 0.5)

    def _with_momentum(self, matrix: Tensor) -> Tensor:
        """Nesterov's direction, at length 1."""
        state, gradient = self.state[matrix], matrix.grad
        assert gradient is not None
        if not state:
            state["momentum_buffer"] = torch.zeros_like(gradient)
        momentum = state["momentum_buffer"].lerp_(gradient, 1 - MOMENTUM)
        update = gradient.lerp(momentum, MOMENTUM)
        return update.div_(update.norm().clamp(min=1e-7))


def _orthogonalised(matrix: Any) -> Any:
    """Newton-Schulz steps, which take the singular values of an array or a tensor to about 1."""
    is_tall = matrix.shape[0] > matrix.shape[1]
    wide = matrix.T if is_tall else matrix
    for linear, cubic, quintic in _STEPS:
        gram = wide @ wide.T
        factor = gram @ gram.T
        factor *= quintic
        gram *= cubic
        factor += gram
        factor.reshape(-1)[:: len(factor) + 1] += linear  # the diagonal
        wide = factor @ wide
    return wide.T if is_tall else wide
