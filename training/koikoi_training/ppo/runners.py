"""How self-play runs a network: `encode` each position once, and `evaluate` it many times."""

from typing import Any, Protocol

import torch
from torch import Tensor

from koikoi_env.arrays import Floats
from koikoi_training.learner.learner import Learner, Positions


class Runner(Protocol):
    def encode(self, positions: Positions) -> Any:
        """Inputs that have the methods of `Positions`."""

    def evaluate(self, inputs: Any) -> tuple[Tensor, Tensor]:
        """Logits and values."""

    def values(self, positions: Positions) -> Floats:
        """The critic's alone, for positions that are not learnt from."""


def log_softmax(logits: Tensor) -> Tensor:
    """Of each row. On a processor, torch is many times quicker down columns than along rows."""
    return logits.T.log_softmax(0).T.contiguous()


class TorchRunner:
    """For a user's network, on any device."""

    def __init__(self, network: Learner, device: torch.device, in_bfloat16: bool) -> None:
        self._network = network
        self._autocast = torch.autocast(device.type, torch.bfloat16, enabled=in_bfloat16)

    def encode(self, positions: Positions) -> Positions:
        return positions

    def evaluate(self, inputs: Positions) -> tuple[Tensor, Tensor]:
        with self._autocast:
            return self._network.evaluate(inputs)

    @torch.no_grad()
    def values(self, positions: Positions) -> Floats:
        return self.evaluate(positions)[1].float().cpu().numpy()
