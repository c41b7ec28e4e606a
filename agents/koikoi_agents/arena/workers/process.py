"""`Worker`: a process that plays chunks under watch, so that a hang or a crash has a name.

It is a plain subprocess: `multiprocessing` would run the caller's script again, and its pools
cannot end one member.
"""

import dataclasses
import os
import pickle
import queue
import signal
import subprocess
import sys
import tempfile
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import IO, Any, NamedTuple

from koikoi_agents.arena.matches.chunks import Chunk, Outcome, Played, play_chunk
from koikoi_agents.arena.matches.failures import Failure
from koikoi_agents.arena.matches.move_log import NOBODY, MoveLog
from koikoi_env import KoiKoiError

LOADING_LIMIT = 300.0
_POLL_SECONDS = 0.05
_ENVIRONMENT = {
    **dict.fromkeys(("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS"), "1"),
    "PYTHONHASHSEED": "0",  # so that every worker walks a set of strings in the same order
}


class _Attempt(NamedTuple):
    outcome: Outcome
    log: MoveLog
    timed_out: bool = False


def play_here(chunk: Chunk) -> Outcome:
    """Play in the caller's process, where nothing can stop an agent that hangs."""

    def attempt(chunk: Chunk) -> _Attempt:
        log = chunk.move_log()
        return _Attempt(play_chunk(chunk, log), log)

    return _settled(attempt, chunk)


def _settled(attempt: Callable[[Chunk], _Attempt], chunk: Chunk) -> Outcome:
    """Where a batch of moves fails, play again move by move to find the position that does."""
    first = attempt(chunk)
    if isinstance(first.outcome, Played) or first.log.games <= 1:
        return first.outcome
    second = attempt(dataclasses.replace(chunk, singly=True)).outcome
    # The time limit is for one move, so a batch that was merely slow has done nothing wrong.
    return second if first.timed_out or isinstance(second, Failure) else first.outcome


class Worker:
    """Starts its process when first needed, in `folder` if there is one, and after each loss."""

    def __init__(self, time_limit: float, folder: Path) -> None:
        self.time_limit, self.folder = time_limit, folder
        self._process: subprocess.Popen[bytes] | None = None
        self._replies: queue.SimpleQueue[Any] = queue.SimpleQueue()
        self._closed = False

    def play(self, chunk: Chunk) -> Outcome:
        return _settled(self._attempt, chunk)

    def close(self) -> None:
        """End the process for good. Another thread may be waiting for it."""
        self._closed = True
        self._stop()

    def _attempt(self, chunk: Chunk) -> _Attempt:
        process = self._process or self._start()
        assert process.stdin
        with tempfile.NamedTemporaryFile(prefix="koikoi-", delete=False) as file:
            path = Path(file.name)
        try:
            log = chunk.move_log(path)
            with suppress(BrokenPipeError):  # The watch reports a process that has died.
                _send((chunk, path), process.stdin)
            return self._watch(process, chunk, log)
        finally:
            with suppress(OSError):  # Windows keeps a file that is mapped.
                path.unlink()

    def _watch(self, process: "subprocess.Popen[bytes]", chunk: Chunk, log: MoveLog) -> _Attempt:
        call, since = log.call, time.monotonic()
        while not self._closed:
            with suppress(queue.Empty):
                if reply := self._replies.get(timeout=_POLL_SECONDS):
                    return _Attempt(reply, log)
                self._stop()
                status = _status(process.wait())
                if log.side == NOBODY:
                    raise KoiKoiError(f"a worker ended ({status}) while no agent was running")
                return _Attempt(chunk.failure(log, f"killed its worker ({status})"), log)
            if log.call != call or log.compiling or log.side == NOBODY:
                call, since = log.call, time.monotonic()
            limit = self.time_limit if log.games else max(self.time_limit, LOADING_LIMIT)
            if time.monotonic() - since > limit:
                failure = chunk.failure(log, f"ran past the time limit of {limit:g} s")
                self._stop()
                return _Attempt(failure, log, timed_out=True)
        self._stop()
        raise KoiKoiError("the worker was closed")

    def _start(self) -> "subprocess.Popen[bytes]":
        process = self._process = subprocess.Popen(
            [sys.executable, "-P", "-c", f"from {__name__} import serve; serve()"],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            cwd=self.folder if self.folder.is_dir() else None,
            env={**_ENVIRONMENT, **os.environ, "PYTHONPATH": os.pathsep.join(map(str, sys.path))},
            start_new_session=True,  # Ctrl-C is for the caller, and no failure of an agent's.
        )
        self._replies = queue.SimpleQueue()
        threading.Thread(target=_forward, args=(process.stdout, self._replies), daemon=True).start()
        return process

    def _stop(self) -> None:
        process, self._process = self._process, None
        if process and process.stdin:
            process.kill()
            process.wait()
            with suppress(BrokenPipeError):
                process.stdin.close()


def _status(code: int) -> str:
    return f"exit status {code}" if code >= 0 else str(signal.strsignal(-code))


def _send(message: object, pipe: IO[bytes]) -> None:
    pipe.write(pickle.dumps(message))
    pipe.flush()


def _forward(pipe: IO[bytes], messages: "queue.SimpleQueue[Any]") -> None:
    """Pass on the messages from a pipe, and None when it ends."""
    with pipe, suppress(EOFError, pickle.UnpicklingError):
        while True:
            messages.put(pickle.load(pipe))
    messages.put(None)


def serve() -> None:
    """A worker's life. It ends with its supervisor, even in the middle of a move."""
    requests, replies = os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "wb")
    # Agents may read and print without touching the pipes.
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    os.dup2(2, 1)
    sys.stdout = sys.stderr
    work: queue.SimpleQueue[tuple[Chunk, Path]] = queue.SimpleQueue()

    def listen() -> None:
        path = None
        try:
            while True:
                chunk, path = pickle.load(requests)
                work.put((chunk, path))
        finally:
            with suppress(OSError):
                if path:
                    path.unlink()
            os._exit(0)

    threading.Thread(target=listen, daemon=True).start()
    while True:
        chunk, path = work.get()
        _send(play_chunk(chunk, chunk.move_log(path)), replies)
