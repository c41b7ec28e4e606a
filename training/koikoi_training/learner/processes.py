"""The processes that train together under `torchrun`. Run alone, there is just one."""

import os
from collections.abc import Iterable
from typing import Any, Self, TypeVar

import torch
import torch.distributed as dist

from koikoi_env import KoiKoiError

_Value = TypeVar("_Value")


class Processes:
    """Process 0 leads: it alone reads and writes the run folder, and evaluates."""

    def __init__(self, device: str) -> None:
        launched = dist.is_available() and dist.is_torchelastic_launched()
        self.size = int(os.environ["WORLD_SIZE"]) if launched else 1
        self.rank = int(os.environ["RANK"]) if launched else 0
        self.leads = self.rank == 0
        if device == "cuda" and not torch.cuda.is_available():
            raise KoiKoiError("device is cuda, but torch finds no GPU")
        self.device = torch.device("cpu")
        if device != "cpu" and torch.cuda.is_available():
            self.device = torch.device("cuda", int(os.environ["LOCAL_RANK"]) if launched else 0)
            torch.cuda.set_device(self.device)

    def __enter__(self) -> Self:
        if self.size > 1:
            dist.init_process_group("nccl" if self.device.type == "cuda" else "gloo")
        return self

    def __exit__(self, *_: object) -> None:
        if self.size > 1:
            dist.destroy_process_group()

    def gather(self, value: _Value) -> list[_Value]:
        """Every process's value, by rank."""
        values: list[Any] = [value] * self.size
        if self.size > 1:
            dist.all_gather_object(values, value)
        return values

    def from_leader(self, value: _Value) -> _Value:
        return self.gather(value)[0]

    def average_gradients(self, weights: Iterable[torch.Tensor]) -> None:
        if self.size == 1:
            return
        gradients = [weight.grad for weight in weights if weight.grad is not None]
        flat = torch.nn.utils.parameters_to_vector(gradients) / self.size
        dist.all_reduce(flat)
        torch.nn.utils.vector_to_parameters(flat, gradients)
