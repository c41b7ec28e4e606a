"""Threads that each take whole pieces of work, since the products are too small to share out."""

from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from typing import TypeVar

import threadpoolctl
import torch

_Item = TypeVar("_Item")
_Result = TypeVar("_Result")


class Threads:
    def __init__(self, count: int = 1) -> None:
        self.count = count
        self._pool = ThreadPoolExecutor(count, "koikoi-training")
        self._libraries = threadpoolctl.ThreadpoolController()

    def map(self, work: Callable[[_Item], _Result], items: Sequence[_Item]) -> list[_Result]:
        return list(map(work, items) if self.count == 1 else self._pool.map(work, items))

    @contextmanager
    def alone(self) -> Iterator[None]:
        """Stop NumPy and torch from adding threads of their own, which would only wait in line."""
        with torch_threads(1), self._libraries.limit(limits=1, user_api="blas"):
            yield

    def close(self) -> None:
        self._pool.shutdown()


@contextmanager
def torch_threads(count: int) -> Iterator[None]:
    """0 leaves the number as it is."""
    before = torch.get_num_threads()
    torch.set_num_threads(count or before)
    try:
        yield
    finally:
        torch.set_num_threads(before)
