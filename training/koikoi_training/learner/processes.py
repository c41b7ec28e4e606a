"""The processes that train together under `torchrun`. Run alone, there is just one."""

import os
import socket
import threading
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from typing import Any, Self, TypeVar

import torch
import torch.distributed as dist

from koikoi_env import KoiKoiError
from koikoi_training.learner.hardware import choose_device

_SECONDS_A_BEAT = 1
_Value = TypeVar("_Value")


class LostProcessError(KoiKoiError):
    """Another process has ended, or its machine cannot be reached."""


class Processes:
    """One process leads: it alone reads and writes the run folder, and evaluates."""

    def __init__(self) -> None:
        launched = dist.is_available() and dist.is_torchelastic_launched()
        self.size = int(os.environ["WORLD_SIZE"]) if launched else 1
        self.rank = int(os.environ["RANK"]) if launched else 0
        self.device = torch.device("cpu")
        self._local_rank = int(os.environ["LOCAL_RANK"]) if launched else 0
        self._leader = 0
        self._opened_the_group = False
        self._gpus: Any = None  # a group that passes gradients from GPU to GPU

    def __enter__(self) -> Self:
        self._opened_the_group = self.size > 1 and not dist.is_initialized()
        if self._opened_the_group:
            with _in_contact():
                dist.init_process_group("gloo")
        return self

    def __exit__(self, *_: object) -> None:
        if self._opened_the_group:
            dist.destroy_process_group()

    @property
    def leads(self) -> bool:
        return self.rank == self._leader

    def lead_if(self, holds_the_run: bool) -> None:
        """Let the first process that has the folder lead: a restart may number machines anew."""
        holders = self.gather(holds_the_run)
        self._leader = holders.index(True) if any(holders) else 0

    def expect_one(self, trainer: str) -> None:
        if self.size > 1:
            raise KoiKoiError(f"the {trainer} trainer runs in one process, not under torchrun")

    def use_device(self, asked: str) -> None:
        self.device = choose_device(asked, self._local_rank)
        places = self.gather((self.device.type, self.device.index, socket.gethostname()))
        # NCCL refuses two processes on one GPU. Gradients then go by way of the processor.
        own_gpus = all(place[0] == "cuda" for place in places) and len(set(places)) == self.size
        if self.size > 1 and own_gpus and dist.is_nccl_available():
            self._gpus = dist.new_group(backend="nccl")

    def gather(self, value: _Value) -> list[_Value]:
        """Every process's value, by rank."""
        values: list[Any] = [value] * self.size
        if self.size > 1:
            with _in_contact():
                dist.all_gather_object(values, value)
        return values

    def from_leader(self, find: Callable[..., _Value], *arguments: Any) -> _Value:
        """What `find` gives the leader, which alone calls it, for however long."""
        if self.size == 1:
            return find(*arguments)
        answer: list[_Value] = []
        if self.leads:
            with self._showing_life():
                answer.append(find(*arguments))
            return self._from_leader_now(answer)[0]
        while not answer:
            answer = self._from_leader_now([])
        return answer[0]

    def on_leader(self, work: Callable[..., _Value], *arguments: Any) -> _Value | None:
        """As `from_leader`, but the result stays with the leader, and the others get None."""
        kept: list[_Value] = []
        self.from_leader(lambda: kept.append(work(*arguments)))
        return kept[0] if kept else None

    def _from_leader_now(self, values: list[_Value]) -> list[_Value]:
        held = [values]
        with _in_contact():
            dist.broadcast_object_list(held, self._leader)
        return held[0]

    @contextmanager
    def _showing_life(self) -> Iterator[None]:
        """Keep telling the others to wait, since torch takes a long silence for a lost process."""
        finished = threading.Event()

        def beat() -> None:
            while not finished.wait(_SECONDS_A_BEAT):
                self._from_leader_now([])

        with ThreadPoolExecutor(1) as thread:
            beating = thread.submit(beat)
            try:
                yield
            finally:
                finished.set()
        beating.result()

    def average_gradients(self, weights: Iterable[torch.Tensor]) -> None:
        if self.size == 1:
            return
        gradients = []
        for weight in filter(lambda weight: weight.requires_grad, weights):
            if weight.grad is None:  # A network may use a weight in one process's batch alone.
                weight.grad = torch.zeros_like(weight)
            gradients.append(weight.grad)
        flat = torch.cat([gradient.flatten() for gradient in gradients]) / self.size
        flat = flat.cpu() if self._gpus is None else flat
        with _in_contact():
            dist.all_reduce(flat, group=self._gpus)
        means = torch.split(flat, [gradient.numel() for gradient in gradients])
        for gradient, mean in zip(gradients, means, strict=True):
            gradient.copy_(mean.view(gradient.shape))


@contextmanager
def _in_contact() -> Iterator[None]:
    try:
        yield
    except RuntimeError as error:
        cause = str(error).rpartition("] ")[2].partition(". ")[0].partition("\n")[0][:200]
        raise LostProcessError(f"lost contact with another training process ({cause})") from None
