"""How our trainers take a step: by Muon for matrices, and by Adam for the other weights."""

from collections.abc import Iterable
from typing import Any

import torch
from torch import Tensor

from koikoi_training.learner.learner import Learner
from koikoi_training.learner.processes import Processes

MAX_GRADIENT_NORM = 1.0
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


class Optimizers:
    """Muon learns more from each game than Adam does, but it works on matrices alone."""

    def __init__(
        self, network: Learner, processes: Processes, dtype: torch.dtype = torch.float32
    ) -> None:
        self._network, self._processes = network, processes
        matrices: list[Tensor] = []
        others: list[Tensor] = []
        for weight in network.parameters():
            (matrices if weight.dim() == 2 and min(weight.shape) > 1 else others).append(weight)
        self._both = Muon(matrices, dtype), torch.optim.Adam([{"params": others}], fused=True)

    def step(self, loss: Tensor, learning_rate: float) -> None:
        self._network.zero_grad()
        self._network.backward_from(loss)
        self._processes.average_gradients(self._network.parameters())
        torch.nn.utils.clip_grad_norm_(self._network.parameters(), MAX_GRADIENT_NORM)
        for optimizer in self._both:
            optimizer.param_groups[0]["lr"] = learning_rate
            optimizer.step()

    def states(self) -> list[dict[str, Any]]:
        return [optimizer.state_dict() for optimizer in self._both]

    def restore(self, states: list[dict[str, Any]]) -> None:
        for optimizer, state in zip(self._both, states, strict=True):
            optimizer.load_state_dict(state)


class Muon(torch.optim.Optimizer):
    """As `torch.optim.Muon(adjust_lr_fn="match_rms_adamw")`, whose state it can take over.

    That one always works in bfloat16, which many processors only emulate.
    """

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
