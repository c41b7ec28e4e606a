"""`BotProcess`: a running program, and the pipes to it and from it."""

import os
import select
import subprocess
import sys
import time
import weakref
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from pathlib import Path

from koikoi_agents.hosting import guard
from koikoi_agents.hosting.faults import SIGNALS_FROM_OUTSIDE, BotError, BotLostError
from koikoi_agents.hosting.processes import start_guarded

if sys.platform == "linux":
    import fcntl
    import termios

LINE_LIMIT = 64 * 1024
_LEAVING_SECONDS = 1.0  # for a bot to exit by itself once its input has ended
_EXIT_SECONDS = 5.0  # for its exit status to be known once its output has ended
_PIPE_SIZE = 512 * 1024  # room for all the lines that are sent ahead
_RETRY_SECONDS = 0.002  # for a full pipe


class BotProcess:
    def __init__(
        self, command: Sequence[str], folder: Path, environment: Mapping[str, str] | None
    ) -> None:
        self._owner = os.getpid()
        try:
            self._guard = start_guarded(command, folder=folder, env=environment, bufsize=0)
        except OSError as error:
            raise BotLostError(f"the bot could not be started: {error.strerror}") from None
        assert self._guard.stdin
        assert self._guard.stdout
        self._input, self._output = self._guard.stdin.fileno(), self._guard.stdout.fileno()
        self._is_ready = _watcher(self._output)
        if sys.platform == "linux":
            with suppress(OSError):  # A user may have only so much of it.
                fcntl.fcntl(self._input, fcntl.F_SETPIPE_SZ, _PIPE_SIZE)
        self.never_blocks = False
        with suppress(AttributeError, OSError):  # Windows can from Python 3.12.
            os.set_blocking(self._input, False)
            self.never_blocks = True
        self.unwritten, self.partial_line = bytearray(), b""
        self.close = weakref.finalize(self, _end, self._guard, self._owner, _LEAVING_SECONDS)

    @property
    def is_usable(self) -> bool:
        """It has not been ended, and is not the process of a parent that forked this one."""
        return self.close.alive and self._owner == os.getpid()

    @property
    def has_unread(self) -> bool:
        """Whether some of its input is still in the pipe. Only Linux tells."""
        if sys.platform != "linux":
            return False
        return any(fcntl.ioctl(self._input, termios.FIONREAD, bytes(4)))

    @property
    def was_killed(self) -> bool:
        """By a signal from outside: to the guard, or to the bot, whose status is as a shell's."""
        status = self._guard.returncode or 0
        return -status in SIGNALS_FROM_OUTSIDE or status - 128 in SIGNALS_FROM_OUTSIDE

    def write(self, data: bytes) -> None:
        """What the pipe has no room for is written by later calls of `read_lines`."""
        self.unwritten += data
        with suppress(OSError):  # The pipe is full, or the bot has ended, which reading will show.
            del self.unwritten[: os.write(self._input, self.unwritten)]

    def read_lines(self, seconds: float) -> list[bytes] | None:
        """The first whole lines that come within `seconds`. None if the output has ended."""
        if self.unwritten:
            self.write(b"")
        if not self._is_ready(min(seconds, _RETRY_SECONDS) if self.unwritten else seconds):
            return []
        if not (data := os.read(self._output, LINE_LIMIT)):
            return None
        data = self.partial_line + data
        *lines, self.partial_line = parts = data.split(b"\n")
        if len(data) > LINE_LIMIT and max(map(len, parts)) > LINE_LIMIT:
            raise BotError(f"the bot wrote more than {LINE_LIMIT:,} bytes for one move")
        return list(map(bytes.strip, lines))

    def how_it_ended(self) -> str:
        try:
            return f"ended (exit status {self._guard.wait(_EXIT_SECONDS)}) without an answer"
        except subprocess.TimeoutExpired:
            return "closed its output without an answer"

    def kill(self) -> None:
        if self.close.detach():
            _end(self._guard, self._owner, 0)


def _watcher(pipe: int) -> Callable[[float], bool]:
    """A function that waits at most some seconds for a pipe to have data, or to end."""
    if sys.platform != "win32":
        poll = select.poll()
        poll.register(pipe, select.POLLIN)
        return lambda seconds: bool(poll.poll(min(seconds * 1000, 2**31 - 1)))
    import _winapi
    import msvcrt

    def is_ready(seconds: float) -> bool:
        started = time.monotonic()
        with suppress(OSError):  # It has ended.
            while not _winapi.PeekNamedPipe(msvcrt.get_osfhandle(pipe))[0]:
                if (waited := time.monotonic() - started) >= seconds:
                    return False
                time.sleep(0 if waited < 0.02 else 0.002)
        return True

    return is_ready


def _end(process: "subprocess.Popen[bytes]", owner: int, patience: float) -> None:
    assert process.stdin
    assert process.stdout
    process.stdin.close()
    if owner == os.getpid():
        try:
            process.wait(patience)
        except subprocess.TimeoutExpired:
            if sys.platform == "win32":  # There, `terminate` leaves the guard no last word.
                guard.end_descendants(process.pid)
            process.terminate()
            process.wait()
    process.stdout.close()
