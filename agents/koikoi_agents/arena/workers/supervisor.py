"""`Worker`: a process that runs jobs under watch, so that a hang or a crash has a name.

It is a plain subprocess: `multiprocessing` would run the caller's script again, and its pools
cannot end one member.
"""

import dataclasses
import mmap
import os
import pickle
import queue
import signal
import subprocess
import sys
import tempfile
import threading
import time
from contextlib import ExitStack, suppress
from pathlib import Path
from typing import IO, Any

from koikoi_agents.arena.matches.failures import Failure
from koikoi_agents.arena.matches.jobs import Done, Job
from koikoi_agents.arena.matches.move_log import CLOSING, LOADING, NOBODY, MoveLog
from koikoi_agents.arena.workers import serving
from koikoi_agents.arena.workers.attempts import Attempt, WorkerLostError, settled
from koikoi_agents.hosting import guard
from koikoi_agents.hosting.faults import SIGNALS_FROM_OUTSIDE
from koikoi_env import KoiKoiError

LOADING_LIMIT = 300.0
_SECONDS_TO_LEAVE = 2.0  # for a worker to close its agents
_POLL_SECONDS = 0.05
_LONGEST_POLL = 1.0  # Beyond it the machine stood still, which takes no agent's time.
_ENVIRONMENT = {
    **dict.fromkeys(("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS"), "1"),
    "PYTHONHASHSEED": "0",  # so that every worker walks a set of strings in the same order
}
_CREATE_NEW_PROCESS_GROUP = 0x200  # `subprocess` names it only on Windows.


class Worker:
    """Starts its process when first needed, in `folder` if there is one, and after each loss."""

    def __init__(self, time_limit: float, folder: Path) -> None:
        self.time_limit, self.folder = time_limit, folder
        self._process: _Process | None = None
        self._busy = threading.Lock()
        self._closed = False

    def play(self, job: Job[Any]) -> Done[Any] | Failure:
        with self._busy:
            return settled(self._attempt, job)

    def dismiss(self) -> None:
        """Have a job that is running give up, without waiting for that."""
        self._closed = True

    def close(self) -> None:
        """End the process for good. Another thread may be waiting for it."""
        self.dismiss()
        with self._busy:
            self._stop(_SECONDS_TO_LEAVE)

    def _attempt(self, job: Job[Any]) -> Attempt:
        if not self._closed:
            self._process = self._process or _Process(self.time_limit, self.folder)
            self._process.send(job)
            if attempt := self._watch(self._process, job):
                return attempt
        self._stop(_SECONDS_TO_LEAVE)
        raise KoiKoiError("the worker was closed")

    def _watch(self, process: "_Process", job: Job[Any]) -> Attempt | None:
        call, waited = 0, 0.0
        while not self._closed:
            started = time.monotonic()
            with suppress(queue.Empty):
                reply = process.replies.get(timeout=_POLL_SECONDS)
                if isinstance(reply, Exception):
                    raise reply
                log = process.log(job)
                return Attempt(reply, log) if reply else self._after_death(process, job, log)
            log = process.log(job)
            if process.has_ended:  # Its pipe stays open while a process that it forked lives.
                return self._after_death(process, job, log)
            waited += min(time.monotonic() - started, _LONGEST_POLL)
            if log.call != call or log.compiling or log.side == NOBODY:
                call, waited = log.call, 0.0
            elif waited > job.sides[log.side].allowance(limit := self._limit(log)):
                self._stop()
                failure = job.failure(log, f"ran past the time limit of {limit:g} s")
                return Attempt(failure, log, timed_out=True)
        return None

    def _limit(self, log: MoveLog) -> float:
        return max(self.time_limit, LOADING_LIMIT * (log.games in (LOADING, CLOSING)))

    def _after_death(self, process: "_Process", job: Job[Any], log: MoveLog) -> Attempt:
        self._stop(_SECONDS_TO_LEAVE)
        code = process.exit_status
        status = f"exit status {code}" if code >= 0 else str(signal.strsignal(-code))
        if log.side == NOBODY:
            raise WorkerLostError(status, log)
        failure = dataclasses.replace(
            job.failure(log, f"killed its worker ({status})"),
            doubtful=-code in SIGNALS_FROM_OUTSIDE,
            killed_worker=True,
        )
        # Windows has no signals: a process that is ended from outside just has an exit status.
        if failure.doubtful or log.compiling or _on_windows():
            raise WorkerLostError(status, log, failure)
        return Attempt(failure, log)

    def _stop(self, patience: float = 0.0) -> None:
        process, self._process = self._process, None
        if process:
            process.end(patience)


class _Process:
    """A worker's process, its guard, and the memory in which it keeps its log."""

    def __init__(self, time_limit: float, folder: Path) -> None:
        with ExitStack() as stack:
            self._memory, path = _shared_memory(stack)
            users = {key: os.environ.get(key) for key in (*_ENVIRONMENT, "PYTHONPATH")}
            serve = (  # Imports make no garbage, and are quicker without the search for it.
                f"import gc; gc.disable(); from {serving.__name__} import serve; "
                f"gc.freeze(); gc.enable(); serve({str(path)!r}, {time_limit}, {users!a})"
            )
            self._worker = _python("-c", serve, folder=folder, stdout=subprocess.PIPE)
            stack.callback(_end, self._worker)
            stack.callback(guard.end_family, self._worker.pid)
            stack.callback(_end, _python("-S", *guard.watching([self._worker.pid], str(path))))
            self._cleanup = stack.pop_all()
        self.replies: queue.SimpleQueue[Any] = queue.SimpleQueue()
        pipe = self._worker.stdout
        threading.Thread(target=_forward, args=(pipe, self.replies), daemon=True).start()

    @property
    def has_ended(self) -> bool:
        return self._worker.poll() is not None

    @property
    def exit_status(self) -> int:
        return self._worker.wait()

    def send(self, job: Job[Any]) -> None:
        assert self._worker.stdin
        size = MoveLog.size(*job.log_shape)
        self._memory[:size] = bytes(size)
        # The watch reports a process that has died. Windows calls that EINVAL, not a broken pipe.
        with suppress(OSError):
            serving.send(job, self._worker.stdin)

    def log(self, job: Job[Any]) -> MoveLog:
        """A copy, since memory that an array points into cannot be unmapped."""
        return MoveLog(*job.log_shape, bytearray(self._memory[: MoveLog.size(*job.log_shape)]))

    def end(self, patience: float) -> None:
        """Let it leave by itself for `patience` seconds; then end it and all that it started."""
        with self._cleanup:
            if patience:
                self._memory[serving.GIVE_UP] = 1
                _close_input(self._worker)
                with suppress(subprocess.TimeoutExpired):
                    self._worker.wait(patience)


def _shared_memory(stack: ExitStack) -> tuple[mmap.mmap, Path]:
    """A mapped file. Windows deletes none that is mapped, so the stack unmaps it first."""
    try:
        handle, name = tempfile.mkstemp(prefix="koikoi-")
        stack.callback(guard.remove, name)
        with os.fdopen(handle, "r+b") as file:
            # Written out, since touching a hole in a file on a full disk is a bus error.
            file.write(bytes(serving.MEMORY_SIZE))
            file.flush()
            return stack.enter_context(mmap.mmap(file.fileno(), 0)), Path(name)
    except OSError as error:
        raise KoiKoiError(
            f"cannot write in the temporary folder {tempfile.tempdir or ''}: {error.strerror}; "
            "make room there, or name another in TMPDIR"
        ) from None


def _on_windows() -> bool:
    return sys.platform == "win32"


def _python(
    *arguments: str, folder: Path | None = None, stdout: int = subprocess.DEVNULL
) -> "subprocess.Popen[bytes]":
    return subprocess.Popen(
        [sys.executable, "-P", *arguments],
        stdin=subprocess.PIPE,
        stdout=stdout,
        cwd=folder if folder and folder.is_dir() else None,
        env={**_ENVIRONMENT, **os.environ, "PYTHONPATH": os.pathsep.join(map(str, sys.path))},
        # A group of its own: Ctrl-C is for the caller, and no failure of an agent's.
        start_new_session=not _on_windows(),
        creationflags=_CREATE_NEW_PROCESS_GROUP if _on_windows() else 0,
    )


def _end(process: "subprocess.Popen[bytes]") -> None:
    process.kill()
    process.wait()
    _close_input(process)


def _close_input(process: "subprocess.Popen[bytes]") -> None:
    assert process.stdin
    with suppress(OSError):
        process.stdin.close()


def _forward(pipe: IO[bytes], messages: "queue.SimpleQueue[Any]") -> None:
    """Pass on the messages from a pipe, and None when it ends."""
    try:
        with pipe, suppress(EOFError, OSError, pickle.UnpicklingError):
            while True:
                messages.put(pickle.load(pipe))
    finally:
        messages.put(None)
