"""Stopping a run without losing it."""

import signal
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import torch


class RunInterrupted(KeyboardInterrupt):
    """Ctrl-C or SIGTERM stopped the run in `folder`, which can be resumed."""

    def __init__(self, folder: Path, has_code: bool = False) -> None:
        super().__init__(folder)
        self.folder, self.has_code = folder, has_code


@contextmanager
def deferred_interrupt() -> Iterator[threading.Event]:
    """Note a Ctrl-C or SIGTERM, so that the loop can save between iterations. Two stop at once."""
    noted = threading.Event()

    def note(*_: object) -> None:
        if noted.is_set() and not torch.distributed.is_initialized():  # torchrun repeats signals.
            raise KeyboardInterrupt
        noted.set()

    in_main_thread = threading.current_thread() is threading.main_thread()
    signals = (signal.SIGINT, signal.SIGTERM) if in_main_thread else ()
    before = {number: signal.signal(number, note) for number in signals}
    try:
        yield noted
    finally:
        for number, handler in before.items():
            signal.signal(number, handler)
