"""Starting processes that will not outlive this one. `guard.py` sees to that."""

import os
import subprocess
import sys
import threading
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from subprocess import DEVNULL, PIPE, Popen
from typing import Any

import psutil

from koikoi_agents.hosting import guard

ON_WINDOWS = sys.platform == "win32"
_CREATE_NEW_PROCESS_GROUP = 0x200  # `subprocess` names it only on Windows.


def start_python(*arguments: str, folder: Path | None = None, **options: Any) -> Popen[bytes]:
    """In a process group of its own: Ctrl-C is for the caller, and no failure of an agent's."""
    options = {"stdin": PIPE, "stdout": PIPE} | options
    return subprocess.Popen(
        [sys.executable, "-P", *arguments],
        cwd=folder if folder and folder.is_dir() else None,
        start_new_session=True,
        creationflags=_CREATE_NEW_PROCESS_GROUP * ON_WINDOWS,
        **options,
    )


def start_guarded(command: Sequence[str], **options: Any) -> Popen[bytes]:
    """A guard that runs `command` on its pipes, and exits with its status."""
    return start_python(guard.__file__, str(os.getpid()), "run", *command, **options)


def start_watching(pids: Iterable[int], file: str = "") -> Popen[bytes]:
    """A guard for running processes, which removes `file` after them."""
    arguments = guard.__file__, str(os.getpid()), "watch", file, *map(str, pids)
    return start_python("-S", *arguments, stdin=DEVNULL, stdout=DEVNULL, env=python_environment())


def python_environment() -> dict[str, str]:
    """This process's, in which another Python finds the same modules."""
    return os.environ | {"PYTHONPATH": os.pathsep.join(map(str, sys.path))}


@contextmanager
def guarding_new_processes() -> Iterator[None]:
    """Processes that start meanwhile and are left running will not outlive this one.

    They are not ended sooner, since an agent's module may keep them for its next instance.
    """
    before = set(psutil.Process().children())
    try:
        yield
    finally:
        if left := [child.pid for child in psutil.Process().children() if child not in before]:
            with suppress(OSError):
                threading.Thread(target=start_watching(left).wait, daemon=True).start()
