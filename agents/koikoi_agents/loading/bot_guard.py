"""Runs a bot, and ends it and all that it started once it, or the process that wanted it, is gone.

Run as a script: `python bot_guard.py OWNER_PID PROGRAM ARGS...`. A process that is killed outright
can clean nothing up, so this one stands between. The bot has the pipes to itself.
"""

import ctypes
import os
import signal
import subprocess
import sys
import time
from contextlib import suppress

import psutil

_POLL_SECONDS = 0.05
_CANNOT_START = 126
_SET_PARENT_DEATH_SIGNAL, _SET_CHILD_SUBREAPER = 1, 36  # Linux's prctl options


def guard(owner_pid: int, command: list[str]) -> int:
    """The bot's exit status, as a shell gives it."""
    asked_to_end: list[object] = []
    signal.signal(signal.SIGTERM, lambda *details: asked_to_end.append(details))
    owner = psutil.Process(owner_pid)
    try:
        bot = _start(command)
    except OSError as error:
        print(f"cannot start {command[0]}: {error.strerror}", file=sys.stderr)
        return _CANNOT_START
    for pipe in (0, 1):
        os.dup2(os.open(os.devnull, os.O_RDWR), pipe)
    while not asked_to_end and _is_running(owner):
        with suppress(subprocess.TimeoutExpired):
            bot.wait(_POLL_SECONDS)
            break
    if sys.platform != "win32":
        with suppress(OSError):
            os.killpg(bot.pid, signal.SIGKILL)
        bot.wait()
    end_descendants(psutil.Process())
    status = bot.wait()
    return status if status >= 0 else 128 - status


def _start(command: list[str]) -> "subprocess.Popen[bytes]":
    if sys.platform == "linux":
        prctl = ctypes.CDLL(None).prctl
        prctl(_SET_CHILD_SUBREAPER, 1)  # Orphans come to this process, even from other sessions.
        return subprocess.Popen(
            command,
            process_group=0,
            preexec_fn=lambda: prctl(_SET_PARENT_DEATH_SIGNAL, signal.SIGKILL),
        )
    if sys.platform == "win32":
        return subprocess.Popen(command, stdin=sys.stdin, stdout=sys.stdout)
    return subprocess.Popen(command, process_group=0)


def _is_running(owner: psutil.Process) -> bool:
    if sys.platform == "win32":
        return owner.is_running()
    return os.getppid() == owner.pid


def end_descendants(process: psutil.Process) -> None:
    """Kill until none is left, since one may start another meanwhile."""
    deadline = time.monotonic() + 5
    with suppress(psutil.Error):
        while (descendants := process.children(recursive=True)) and time.monotonic() < deadline:
            for each in descendants:
                with suppress(psutil.Error):
                    each.kill()
            psutil.wait_procs(descendants, _POLL_SECONDS)


if __name__ == "__main__":
    with suppress(psutil.NoSuchProcess):  # The owner is gone already.
        sys.exit(guard(int(sys.argv[1]), sys.argv[2:]))
