"""A small process that cleans up for its owner, which can do nothing once it is killed outright.

    guard.py OWNER run PROGRAM ARGS...   starts a bot, which has the pipes to itself
    guard.py OWNER watch FILE PIDS...    takes on running processes, and a file of theirs or ""

Once the owner or the processes are gone, it ends them and all that they started. They cannot be
trusted with that: an agent may be in a loop that never lets a thread run. To start at once, this
file imports nothing of ours, and the slow modules only when it needs them.
"""

import os
import signal
import sys
import time
from collections.abc import Callable
from contextlib import suppress
from functools import partial

_POLL_SECONDS = 0.05
_CANNOT_START = 126
_SET_PARENT_DEATH_SIGNAL, _SET_CHILD_SUBREAPER = 1, 36  # Linux's prctl options


def end_family(pid: int) -> None:
    """Kill a process, those that it started, and those that it left in its process group."""
    end_descendants(pid)
    _kill(pid)


def end_descendants(pid: int) -> None:
    """Kill until none is left, since one may start another meanwhile."""
    import psutil

    deadline = time.monotonic() + 5
    while time.monotonic() < deadline:
        living = []
        with suppress(psutil.Error):
            for each in psutil.Process(pid).children(recursive=True):
                with suppress(psutil.Error):
                    living += [each] if each.status() != psutil.STATUS_ZOMBIE else []
                    each.kill()
        if not living:
            return


def remove(file: str) -> None:
    with suppress(OSError):
        os.remove(file)  # noqa: PTH107 (`pathlib` is slow to import)


def _kill(pid: int) -> None:
    if sys.platform == "win32":
        with suppress(OSError):
            os.kill(pid, signal.SIGTERM)
    else:
        for kill in os.killpg, os.kill:
            with suppress(OSError):
                kill(pid, signal.SIGKILL)


def _watch(owner: int, file: str, pids: list[int]) -> None:
    has_owner = _sign_of_life(owner, is_parent=True)
    watched = {pid: _sign_of_life(pid) for pid in pids}
    while watched:
        orphaned = not has_owner()
        for pid in [pid for pid, lives in watched.items() if orphaned or not lives()]:
            end_family(pid)
            del watched[pid]
        time.sleep(_POLL_SECONDS if watched else 0)
    remove(file)


def _sign_of_life(pid: int, is_parent: bool = False) -> Callable[[], bool]:
    if sys.platform == "win32":
        import psutil

        with suppress(psutil.Error):
            return psutil.Process(pid).is_running
        return lambda: False
    return (lambda: os.getppid() == pid) if is_parent else partial(_exists, pid)


def _exists(pid: int) -> bool:
    with suppress(OSError):
        os.kill(pid, 0)
        return True
    return False


def _run(owner: int, command: list[str]) -> int:
    """The bot's exit status, as a shell gives it."""
    import ctypes
    import subprocess
    import threading

    try:
        if sys.platform == "linux":
            prctl = ctypes.CDLL(None).prctl
            prctl(_SET_CHILD_SUBREAPER, 1)  # Orphans come here, even from other sessions.
            die_with_guard = partial(prctl, _SET_PARENT_DEATH_SIGNAL, signal.SIGKILL)
            bot = subprocess.Popen(command, process_group=0, preexec_fn=die_with_guard)
        elif sys.platform == "win32":
            bot = subprocess.Popen(command, stdin=sys.stdin, stdout=sys.stdout)
        else:
            bot = subprocess.Popen(command, process_group=0)
    except OSError as error:
        cause = error.strerror
        if isinstance(error, FileNotFoundError) and os.access(command[0], os.F_OK):
            cause = "its #! line names no program here, or has a Windows line ending"
        print(f"cannot start {command[0]}: {cause}", file=sys.stderr)
        return _CANNOT_START
    signal.signal(signal.SIGTERM, lambda *_: _kill(bot.pid))
    for pipe in (0, 1):
        os.dup2(os.open(os.devnull, os.O_RDWR), pipe)
    threading.Thread(target=_watch, args=(owner, "", [bot.pid]), daemon=True).start()
    status = bot.wait()
    _kill(bot.pid)
    with suppress(ChildProcessError):
        if sys.platform != "win32":
            os.waitpid(-1, os.WNOHANG)  # With no child at all, there is nothing to look for.
        end_descendants(os.getpid())
    return status if status >= 0 else 128 - status


if __name__ == "__main__":
    owner_pid, mode, *words = sys.argv[1:]
    if mode == "run":
        os._exit(_run(int(owner_pid), words))
    _watch(int(owner_pid), words[0], list(map(int, words[1:])))
