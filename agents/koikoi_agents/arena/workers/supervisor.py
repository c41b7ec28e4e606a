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
import tempfile
import threading
import time
from contextlib import ExitStack, suppress
from pathlib import Path
from typing import IO, Any

from koikoi_agents.arena.matches.jobs import AnyOutcome, Job
from koikoi_agents.arena.matches.move_log import CLOSING, LOADING, NOBODY, MoveLog
from koikoi_agents.arena.workers import serving
from koikoi_agents.arena.workers.attempts import Attempt, WorkerLostError, settled
from koikoi_agents.hosting import guard, processes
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


class Worker:
    """Starts its process when first needed, in `folder` if there is one, and after each loss."""

    def __init__(self, time_limit: float, folder: Path) -> None:
        self.time_limit, self.folder = time_limit, folder
        self.is_dismissed = False  # Another thread sets this to have the running job give up.
        self._process: _Process | None = None

    def play(self, job: Job[Any]) -> AnyOutcome:
        return settled(self._attempt, job)

    def stop(self, patience: float = _SECONDS_TO_LEAVE) -> None:
        process, self._process = self._process, None
        if process:
            process.end(patience)

    def _attempt(self, job: Job[Any]) -> Attempt:
        if self.is_dismissed:  # A retry should start no new process.
            raise KoiKoiError("the worker was dismissed")
        self._process = self._process or _Process(self.time_limit, self.folder)
        self._process.send(job)
        return self._watch(self._process, job)

    def _watch(self, process: "_Process", job: Job[Any]) -> Attempt:
        number, waited = 0, 0.0
        while not self.is_dismissed:
            started = time.monotonic()
            with suppress(queue.Empty):
                reply = process.replies.get(timeout=_POLL_SECONDS)
                if isinstance(reply, Exception):
                    raise reply
                log = process.log(job)
                return Attempt(reply, log) if reply else self._after_death(process, job, log)
            log = process.log(job)
            if process.popen.poll() is not None:  # A process that it forked may keep its pipe open.
                return self._after_death(process, job, log)
            waited += min(time.monotonic() - started, _LONGEST_POLL)
            if log.wait.number != number or log.wait.compiling or log.side == NOBODY:
                number, waited = log.wait.number, 0.0
            elif waited > job.sides[log.side].allowance(limit := self._limit(log)):
                self.stop(patience=0)
                failure = job.failure(log, f"ran past the time limit of {limit:g} s")
                return Attempt(failure, log, timed_out=True)
        self.stop()
        raise KoiKoiError("the worker was dismissed")

    def _limit(self, log: MoveLog) -> float:
        return max(self.time_limit, LOADING_LIMIT * (log.wait.games in (LOADING, CLOSING)))

    def _after_death(self, process: "_Process", job: Job[Any], log: MoveLog) -> Attempt:
        self.stop()
        code = process.popen.wait()
        status = f"exit status {code}" if code >= 0 else str(signal.strsignal(-code))
        if log.side == NOBODY:
            raise WorkerLostError(status, log)
        failure = dataclasses.replace(
            job.failure(log, f"killed its worker ({status})"),
            doubtful=-code in SIGNALS_FROM_OUTSIDE,
            killed_worker=True,
        )
        # Windows has no signals: a process that is ended from outside just has an exit status.
        if failure.doubtful or log.wait.compiling or processes.ON_WINDOWS:
            raise WorkerLostError(status, log, failure)
        return Attempt(failure, log)


class _Process:
    """A worker's process, its guard, and the memory in which it keeps its log."""

    def __init__(self, time_limit: float, folder: Path) -> None:
        with ExitStack() as stack:
            self._memory, path = _shared_memory(stack)
            users = {key: os.environ.get(key) for key in (*_ENVIRONMENT, "PYTHONPATH")}
            serve = (  # Imports make no garbage, and are quicker without the search for it.
                f"import gc; gc.disable(); from {serving.__name__} import serve; "
                f"gc.freeze(); gc.enable(); serve({path!r}, {time_limit}, {users!a})"
            )
            environment = _ENVIRONMENT | processes.python_environment()
            self.popen = processes.start_python("-c", serve, folder=folder, env=environment)
            stack.callback(_end, self.popen)
            stack.callback(guard.end_family, self.popen.pid)
            stack.callback(_end, processes.start_watching([self.popen.pid], path))
            self._cleanup = stack.pop_all()
        self.replies: queue.SimpleQueue[Any] = queue.SimpleQueue()
        pipe = self.popen.stdout
        threading.Thread(target=_forward, args=(pipe, self.replies), daemon=True).start()

    def send(self, job: Job[Any]) -> None:
        assert self.popen.stdin
        size = MoveLog.size(*job.log_shape)
        self._memory[:size] = bytes(size)
        # The watch reports a process that has died. Windows calls that EINVAL, not a broken pipe.
        with suppress(OSError):
            serving.send(job, self.popen.stdin)

    def log(self, job: Job[Any]) -> MoveLog:
        """A copy, since memory that an array points into cannot be unmapped."""
        return MoveLog(*job.log_shape, bytearray(self._memory[: MoveLog.size(*job.log_shape)]))

    def end(self, patience: float) -> None:
        """Let it leave by itself for `patience` seconds; then end it and all that it started."""
        with self._cleanup:
            if patience:
                self._memory[serving.GIVE_UP] = 1
                _close_input(self.popen)
                with suppress(subprocess.TimeoutExpired):
                    self.popen.wait(patience)


def _shared_memory(stack: ExitStack) -> tuple[mmap.mmap, str]:
    """A mapped file. Windows deletes none that is mapped, so the stack unmaps it first."""
    try:
        handle, name = tempfile.mkstemp(prefix="koikoi-")
        stack.callback(guard.remove, name)
        with os.fdopen(handle, "r+b") as file:
            # Written out, since touching a hole in a file on a full disk is a bus error.
            file.write(bytes(serving.MEMORY_SIZE))
            file.flush()
            return stack.enter_context(mmap.mmap(file.fileno(), 0)), name
    except OSError as error:
        raise KoiKoiError(
            f"cannot write in the temporary folder {tempfile.tempdir or ''}: {error.strerror}; "
            "make room there, or name another in TMPDIR"
        ) from None


def _end(process: "subprocess.Popen[bytes]") -> None:
    process.kill()
    process.wait()
    _close_input(process)


def _close_input(process: "subprocess.Popen[bytes]") -> None:
    with suppress(OSError):
        if process.stdin:
            process.stdin.close()


def _forward(pipe: IO[bytes], messages: "queue.SimpleQueue[Any]") -> None:
    """Pass on the messages from a pipe, and None when it ends."""
    try:
        with pipe, suppress(EOFError, OSError, pickle.UnpicklingError):
            while True:
                messages.put(pickle.load(pipe))
    finally:
        messages.put(None)
