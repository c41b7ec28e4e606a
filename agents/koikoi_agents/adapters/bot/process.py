"""`BotProcess`: a running program that answers each line with one line, in time."""

import os
import select
import subprocess
import sys
import time
import weakref
from collections import deque
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path

from koikoi_agents.hosting import guard
from koikoi_agents.hosting.faults import BotError
from koikoi_env.errors import shown

LINE_LIMIT = 64 * 1024
STARTING_SECONDS = 5.0  # added to the time limit of the first answer
_LEAVING_SECONDS = 1.0  # for a bot to exit by itself once its input has ended
_SECOND_LINE_SECONDS = 0.25
_QUICK_SECONDS, _PROBATION = 0.002, 50


class BotProcess:
    """After a `BotError` it has ended, so that no late line is taken for the next answer."""

    def __init__(self, command: Sequence[str], folder: Path) -> None:
        self._owner = os.getpid()
        try:
            self._guard = subprocess.Popen(
                [sys.executable, *guard.running(list(command))],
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
        self._can_send_ahead = False
        with suppress(AttributeError, OSError):  # Windows can from Python 3.12.
            os.set_blocking(self._input, False)
            self._can_send_ahead = True
        self._unsent = self._unfinished = self._last = b""
        self._answers: deque[bytes] = deque()
        self._owed = 0  # lines that have been sent and have no answer yet
        self._asked = self._quick_answers = 0
        self._has_waited = False
        self.close = weakref.finalize(self, _end, self._guard, self._owner, _LEAVING_SECONDS)

    @property
    def is_usable(self) -> bool:
        """It has not been ended, and is not the process of a parent that forked this one."""
        return self.close.alive and self._owner == os.getpid()

    @property
    def is_quick(self) -> bool:
        """It has kept to the protocol for a while, and so fast that taking turns is the cost."""
        return self._can_send_ahead and self._quick_answers >= _PROBATION

    @property
    def has_answers_left(self) -> bool:
        return bool(self._owed or self._answers)

    def send(self, lines: bytes, count: int) -> None:
        """Ask `count` questions, without waiting for the bot to read them."""
        with self._ending_on_error():
            if self._last:
                self._take_output(0)
            self._owed = self._asked = count
            self._unsent += lines
            self._write()

    def answer(self, time_limit: float) -> str:
        """To the oldest question that has not had its answer from here."""
        if not self._answers:
            with self._ending_on_error():
                self._wait(time_limit)
        return _text(self._answers.popleft())

    def check_for_chatter(self, time_limit: float) -> None:
        """After a bad answer: was the real one behind it? Waits for that only the first time."""
        with self._ending_on_error():
            while self._owed:
                self._wait(time_limit)
            self._take_output(0 if self._has_waited else _SECOND_LINE_SECONDS)
        self._has_waited = True

    @contextmanager
    def _ending_on_error(self) -> Iterator[None]:
        try:
            yield
        except BaseException:
            self.kill()
            raise

    def _write(self) -> None:
        with suppress(OSError):  # The pipe is full, or the bot has ended, which reading will show.
            self._unsent = self._unsent[os.write(self._input, self._unsent) :]

    def _wait(self, time_limit: float) -> None:
        """Until there is one more answer."""
        started, owed = time.monotonic(), self._owed
        deadline = started + time_limit + (0 if self._last else STARTING_SECONDS)
        while self._owed == owed:
            if self._unsent:
                self._write()
            left = max(deadline - time.monotonic(), 0)
            if not self._take_output(min(left, _QUICK_SECONDS) if self._unsent else left):
                several = f"; it had been sent {self._asked} lines at once" * (self._asked > 1)
                raise BotError(f"the bot {self._how_it_ended()}{several}")
            if not left and self._owed == owed:
                hint = "end each answer with a newline" if self._unfinished else "does it flush?"
                raise BotError(f"the bot ran past the time limit of {time_limit:g} s ({hint})")
        if time.monotonic() - started < _QUICK_SECONDS:
            self._quick_answers += 1

    def _take_output(self, seconds: float) -> bool:
        """Keep the answers that come within `seconds`. False if the output has ended."""
        if not (data := self._output.read(seconds)):
            return data is None
        *lines, self._unfinished = (self._unfinished + data).split(b"\n")
        if max(map(len, [*lines, self._unfinished])) > LINE_LIMIT:
            raise BotError(f"the bot wrote more than {LINE_LIMIT:,} bytes for one move")
        for line in filter(bytes.strip, lines):
            if not self._owed:
                raise BotError(
                    f"the bot wrote more than one line for a move ({shown(_text(self._last))}, "
                    f"then {shown(_text(line))}): all but the answer belongs on stderr"
                )
            self._owed, self._last = self._owed - 1, line
            self._answers.append(line)
        if self._unsent and not self._owed:
            raise BotError("the bot answers without reading its input")
        return True

    def _how_it_ended(self) -> str:
        try:
            return f"ended (exit status {self._guard.wait(STARTING_SECONDS)}) without an answer"
        except subprocess.TimeoutExpired:
            return "closed its output without an answer"

    def kill(self) -> None:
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
