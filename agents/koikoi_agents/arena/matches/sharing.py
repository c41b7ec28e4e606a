"""Running agents' code in a process that is shared with the caller and its other threads."""

import sys
import threading
import traceback
import warnings
from collections.abc import Callable, Iterator
from contextlib import contextmanager, redirect_stdout
from typing import Any, TextIO, cast

from koikoi_agents.arena.matches.seeding import keeping_globals

# The global generators, the warning filters and `sys.stdout` belong to the whole process.
_ONE_THREAD_AT_A_TIME = threading.RLock()
_ABOUT_PLAY = UserWarning, RuntimeWarning  # The other kinds are for programmers.


@contextmanager
def borrowing_the_process() -> Iterator[None]:
    with _ONE_THREAD_AT_A_TIME, keeping_globals():
        yield


@contextmanager
def printing_to_stderr() -> Iterator[None]:
    """Keep what this thread prints out of stdout, which is for results."""
    with _ONE_THREAD_AT_A_TIME, redirect_stdout(cast(TextIO, _StdoutOfOtherThreads())):
        yield


class _StdoutOfOtherThreads:
    def __init__(self) -> None:
        self._stdout, self._thread = sys.stdout, threading.get_ident()

    def __getattr__(self, name: str) -> Any:
        return getattr(sys.stderr if threading.get_ident() == self._thread else self._stdout, name)


@contextmanager
def hearing_warnings(take: Callable[[str], bool]) -> Iterator[None]:
    """Offer `take` each warning that this thread raises. One that it declines is shown as usual.

    It is not offered those of an import, which happens in some jobs and not in others.
    """
    thread, imports, show = threading.get_ident(), _imports_under_way(), warnings.showwarning

    def hear(message: Warning | str, category: type[Warning], *place: Any, **more: Any) -> None:
        ours = threading.get_ident() == thread and issubclass(category, _ABOUT_PLAY)
        if not (ours and _imports_under_way() == imports and take(str(message))):
            show(message, category, *place, **more)

    with _ONE_THREAD_AT_A_TIME, warnings.catch_warnings():
        for category in _ABOUT_PLAY:
            warnings.simplefilter("always", category)
        warnings.showwarning = hear
        yield


def _imports_under_way() -> int:
    return sum(frame.f_code.co_name == "<module>" for frame, _ in traceback.walk_stack(None))
