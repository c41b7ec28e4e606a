"""Ending the processes that an agent has started and left running, when this process ends."""

import subprocess
import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress

import psutil

from koikoi_agents.hosting import guard


@contextmanager
def guarding_new_processes() -> Iterator[None]:
    """Processes that start meanwhile and are left running will not outlive this one.

    They are not ended sooner, since an agent's module may keep them for its next instance.
    """
    before = _children()
    try:
        yield
    finally:
        if left := _children() - before:
            with suppress(OSError):
                watch = subprocess.Popen(
                    [sys.executable, *guard.watching(sorted(left))],
                    stdin=subprocess.DEVNULL,
                    stdout=subprocess.DEVNULL,
                    start_new_session=True,
                    creationflags=guard.NEW_PROCESS_GROUP,
                )
                threading.Thread(target=watch.wait, daemon=True).start()


def _children() -> set[int]:
    return {child.pid for child in psutil.Process().children()}
