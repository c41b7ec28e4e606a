"""The Muon optimiser. torch's own always works in bfloat16, which many processors only emulate."""

from collections.abc import Iterable

import torch
from torch import Tensor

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
    """As `torch.optim.Muon(adjust_lr_fn="match_rms_adamw")`, whose state it can take over."""

    def __init__(self, matrices: Iterable[Tensor], dtype: torch.dtype) -> None:
        super().__init__([{"params": list(matrices)}], {"lr": 1e-3})
        self._dtype = dtype

    @torch.no_grad()
    def step(self) -> None:  # type: ignore[override]
        (group,) = self.param_groups
        for matrix in (each for each in group["params"] if each.grad is not None):
            update = _orthogonalised(self._with_momentum(matrix).to(self._dtype))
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


def _orthogonalised(matrix: Tensor) -> Tensor:
    """Newton-Schulz steps, which take the singular values of a matrix to about 1."""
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
