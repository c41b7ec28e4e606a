"""How many threads torch and NumPy take for one operation."""

from collections.abc import Iterator
from contextlib import contextmanager

import torch
from threadpoolctl import threadpool_limits


@contextmanager
def threads_an_operation(count: int) -> Iterator[None]:
    """These threads spin as they wait for one another, so one that loses its core stalls all."""
    before = torch.get_num_threads()
    torch.set_num_threads(count)
    try:
        with threadpool_limits(count, "blas"):
            yield
    finally:
        torch.set_num_threads(before)
