"""`BotProcess`: a running program that answers each line with one line, in time."""

import os
import select
import subprocess
import sys
import time
import weakref
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

import psutil

from koikoi_agents.loading import bot_guard
from koikoi_agents.loading.agent_errors import BotError
from koikoi_env.errors import shown

LINE_LIMIT = 64 * 1024
STARTING_SECONDS = 5.0  # added to the time limit of the first answer
_LEAVING_SECONDS = 1.0  # for a bot to exit by itself once its input has ended
_SECOND_LINE_SECONDS = 0.25


class BotProcess:
    """After a `BotError` it has ended, so that no late line is taken for the next answer."""

    def __init__(self, command: Sequence[str], folder: Path) -> None:
        self._owner = os.getpid()
        try:
            self._guard = subprocess.Popen(
                [sys.executable, "-P", bot_guard.__file__, str(self._owner), *command],
                bufsize=0,
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                cwd=folder if folder.is_dir() else None,
                # Ctrl-C is for the caller, and no failure of the bot's.
                start_new_session=True,
                creationflags=getattr(subprocess, "CREATE_NEW_PROCESS_GROUP", 0),
            )
        except OSError as error:
            raise BotError(f"the bot could not be started: {error.strerror}") from None
        assert self._guard.stdin
        assert self._guard.stdout
        self._input, self._output = self._guard.stdin.fileno(), _Output(self._guard.stdout.fileno())
        with suppress(AttributeError, OSError):  # Windows can from Python 3.12.
            os.set_blocking(self._input, False)
        self._answer: bytes | None = None
        self._has_waited = False
        self.close = weakref.finalize(self, _end, self._guard, self._owner, _LEAVING_SECONDS)

    @property
    def is_usable(self) -> bool:
        """It has not been ended, and is not the process of a parent that forked this one."""
        return self.close.alive and self._owner == os.getpid()

    def ask(self, line: bytes, time_limit: float) -> str:
        try:
            if self._answer is not None:
                self._refuse_more_lines(0)
            self._write(line)
            self._answer = self._read_line(time_limit)
        except BaseException:
            self._kill()
            raise
        return _text(self._answer)

    def check_answer_is_alone(self) -> None:
        """After a bad answer: was it chatter, with the real one behind it? Waits only once."""
        seconds, self._has_waited = 0 if self._has_waited else _SECOND_LINE_SECONDS, True
        try:
            self._refuse_more_lines(seconds)
        except BaseException:
            self._kill()
            raise

    def _refuse_more_lines(self, seconds: float) -> None:
        if (more := self._output.read(seconds)) and more.strip():
            raise _two_lines(self._answer or b"", more)

    def _write(self, line: bytes) -> None:
        try:
            is_whole = os.write(self._input, line) == len(line)
        except BlockingIOError:
            is_whole = False
        except OSError:  # It has ended, which reading will show.
            return
        if not is_whole:
            raise BotError("the bot answers without reading its input")

    def _read_line(self, time_limit: float) -> bytes:
        deadline = time.monotonic() + time_limit + (STARTING_SECONDS if self._answer is None else 0)
        data = b""
        while b"\n" not in data:
            left = deadline - time.monotonic()
            more = self._output.read(left) if left > 0 else None
            if more is None:
                hint = "end each answer with a newline" if data else "does it flush its output?"
                raise BotError(f"the bot ran past the time limit of {time_limit:g} s ({hint})")
            if not more:
                raise BotError(f"the bot {self._how_it_ended()}")
            data = (data + more).lstrip()  # Blank lines are passed over.
            if len(data) > LINE_LIMIT:
                raise BotError(f"the bot wrote more than {LINE_LIMIT:,} bytes for one move")
        answer, _, rest = data.partition(b"\n")
        if rest.strip():
            raise _two_lines(answer, rest)
        return answer

    def _how_it_ended(self) -> str:
        try:
            return f"ended (exit status {self._guard.wait(STARTING_SECONDS)}) without an answer"
        except subprocess.TimeoutExpired:
            return "closed its output without an answer"

    def _kill(self) -> None:
        if self.close.detach():
            _end(self._guard, self._owner, 0)


class _Output:
    """The reading end of a pipe, with a time limit."""

    def __init__(self, pipe: int) -> None:
        self._pipe = pipe
        if sys.platform != "win32":
            self._poll = select.poll()
            self._poll.register(pipe, select.POLLIN)

    def read(self, seconds: float) -> bytes | None:
        """What has been written; no bytes if the pipe has ended, and None if nothing came."""
        return os.read(self._pipe, LINE_LIMIT) if self._is_ready(seconds) else None

    if sys.platform == "win32":

        def _is_ready(self, seconds: float) -> bool:
            import _winapi
            import msvcrt

            started = time.monotonic()
            with suppress(OSError):  # It has ended.
                while not _winapi.PeekNamedPipe(msvcrt.get_osfhandle(self._pipe))[0]:
                    if (waited := time.monotonic() - started) >= seconds:
                        return False
                    time.sleep(0 if waited < 0.02 else 0.002)
            return True

    else:

        def _is_ready(self, seconds: float) -> bool:
            return bool(self._poll.poll(min(seconds * 1000, 2**31 - 1)))


def _text(line: bytes) -> str:
    return line.decode("utf-8", errors="replace").removeprefix("\ufeff").strip()


def _two_lines(first: bytes, rest: bytes) -> BotError:
    second = rest.strip().partition(b"\n")[0]
    return BotError(
        f"the bot wrote more than one line for a move ({shown(_text(first))}, "
        f"then {shown(_text(second))}): all but the answer belongs on stderr"
    )


def _end(guard: "subprocess.Popen[bytes]", owner: int, patience: float) -> None:
    assert guard.stdin
    assert guard.stdout
    guard.stdin.close()
    if owner == os.getpid():
        try:
            guard.wait(patience)
        except subprocess.TimeoutExpired:
            if sys.platform == "win32":  # There, `terminate` leaves the guard no last word.
                with suppress(psutil.Error):
                    bot_guard.end_descendants(psutil.Process(guard.pid))
            guard.terminate()
            guard.wait()
    guard.stdout.close()
