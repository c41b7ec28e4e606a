"""Where chunks are played: in this process, in local workers, or on a Ray cluster."""

import queue
import warnings
from collections.abc import Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import AbstractContextManager, contextmanager, nullcontext
from pathlib import Path

from koikoi_agents.arena.matches.chunks import Chunk, Outcome
from koikoi_agents.arena.matches.entrants import Entrant
from koikoi_agents.arena.workers.pool import Pool
from koikoi_agents.arena.workers.process import Worker, play_here
from koikoi_env import KoiKoiError
from koikoi_env.config.settings import number, whole_number
from koikoi_env.envs.batch import available_cores

DEFAULT_TIME_LIMIT = 60.0


def open_pool(
    entrants: Sequence[Entrant], workers: int | None, time_limit: float | None, ray: str | None
) -> AbstractContextManager[Pool]:
    """Check the options now; the pool starts when it is entered."""
    if workers is not None:
        workers = whole_number("workers", workers, 1, 4096)
    limit = checked_time_limit(time_limit)
    unwatched = time_limit is None and ray is None
    for entrant in entrants:
        if entrant.uncopyable is not None:
            problem = f"{entrant.name} cannot be pickled, so it can only play in this process"
            if not unwatched or workers not in (None, 1):
                raise KoiKoiError(
                    f"{problem}: pass workers=1 and no time_limit, or name it as file.py:Class"
                )
            warnings.warn(f"{problem}, where one instance plays both seats", stacklevel=3)
            workers = 1
    if ray is not None:
        from koikoi_agents.arena.workers.ray_pool import cluster_pool

        return cluster_pool(ray, workers, limit)
    if workers == 1 and unwatched:
        return nullcontext(Pool(_play_now, ahead=1))
    return _local_pool(workers or available_cores(), limit)


def checked_time_limit(seconds: float | None) -> float:
    return DEFAULT_TIME_LIMIT if seconds is None else number("time_limit", seconds, 0.01)


def _play_now(chunk: Chunk) -> Future[Outcome]:
    future: Future[Outcome] = Future()
    future.set_result(play_here(chunk))
    return future


@contextmanager
def _local_pool(size: int, time_limit: float) -> Iterator[Pool]:
    workers = [Worker(time_limit, Path.cwd()) for _ in range(size)]
    idle: queue.LifoQueue[Worker] = queue.LifoQueue()
    for worker in workers:
        idle.put(worker)

    def play(chunk: Chunk) -> Outcome:
        worker = idle.get()
        try:
            return worker.play(chunk)
        finally:
            idle.put(worker)

    with ThreadPoolExecutor(size) as threads:
        try:
            yield Pool(lambda chunk: threads.submit(play, chunk), ahead=3 * size - 2)
        finally:
            threads.shutdown(wait=False, cancel_futures=True)
            for worker in workers:
                worker.close()
