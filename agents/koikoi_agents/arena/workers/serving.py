"""A worker's life: jobs come in on stdin, and their outcomes go out on stdout."""

import mmap
import os
import pickle
import signal
import sys
import traceback
from contextlib import closing, suppress
from pathlib import Path
from typing import IO, Any, NoReturn

from koikoi_agents.arena.matches.jobs import Job
from koikoi_agents.arena.matches.move_log import MoveLog
from koikoi_agents.arena.matches.plan import MOST_ROUNDS_A_CHUNK
from koikoi_agents.arena.matches.seats import Seats
from koikoi_agents.hosting import guard
from koikoi_agents.kind import Host
from koikoi_env import KoiKoiError

# The shared memory holds the largest log, and then a byte by which the supervisor ends a job.
GIVE_UP = MoveLog.size(2 * MOST_ROUNDS_A_CHUNK, 1)
MEMORY_SIZE = GIVE_UP + 1


def send(message: object, pipe: IO[bytes]) -> None:
    pipe.write(pickle.dumps(message))
    pipe.flush()


def serve(memory_file: str, time_limit: float, users: dict[str, str | None]) -> NoReturn:
    """`users` has the variables that were set for this worker, as the user has them."""
    for_bots = {key: value for key, value in (os.environ | users).items() if value is not None}
    del os.environ["PYTHONPATH"]  # It has been read, and would mislead another Python.
    os.environ.update(for_bots)
    requests, replies = os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "wb")
    # Agents may read and print without touching the pipes.
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    os.dup2(2, 1)
    sys.stdout = sys.stderr
    signal.signal(signal.SIGINT, signal.SIG_DFL)  # It is from outside, and no agent's exception.
    status = 0
    try:
        with Path(memory_file).open("r+b") as file:
            memory = mmap.mmap(file.fileno(), 0)
        with closing(Seats(Host(time_limit, for_bots))) as seats:
            _answer(requests, replies, memory, seats)
    except BaseException:
        traceback.print_exc()
        status = 1
    finally:
        guard.end_descendants(os.getpid())
        os._exit(status)  # An agent's threads must not keep it alive.


def _answer(requests: IO[bytes], replies: IO[bytes], memory: mmap.mmap, seats: Seats) -> None:
    """Until the supervisor closes the pipes, or dies."""
    while True:
        try:
            job: Job[Any] = pickle.load(requests)
        except (EOFError, OSError, pickle.UnpicklingError):
            return
        try:
            log = MoveLog(*job.log_shape, memory, lambda: memory[GIVE_UP] != 0)
            reply: object = job.run(log, seats)
        except (KoiKoiError, OSError) as error:  # No agent's doing, so the caller raises it.
            reply = error
        except MemoryError as error:
            reply = MemoryError(str(error))
        with suppress(OSError):
            send(reply, replies)
