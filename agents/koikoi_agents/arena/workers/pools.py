"""Where jobs are run: in this process, in local workers, or on a Ray cluster."""

import queue
import warnings
from collections.abc import Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import AbstractContextManager, ExitStack, closing, contextmanager
from pathlib import Path
from typing import Any

from koikoi_agents.adapters.bot.agent import TIME_LIMIT, BotPool
from koikoi_agents.arena.matches.entrants import Entrant
from koikoi_agents.arena.matches.failures import Failure
from koikoi_agents.arena.matches.jobs import Done, Job
from koikoi_agents.arena.matches.move_log import Interrupt, MoveLog, never
from koikoi_agents.arena.workers.attempts import Attempt, settled
from koikoi_agents.arena.workers.pool import Pool
from koikoi_agents.arena.workers.supervisor import Worker
from koikoi_env import KoiKoiError
from koikoi_env.config.settings import number, whole_number
from koikoi_env.envs.batch import available_cores

DEFAULT_TIME_LIMIT = TIME_LIMIT


def open_pool(
    entrants: Sequence[Entrant],
    workers: int | None,
    time_limit: float | None,
    ray: str | None,
    interrupt: Interrupt = never,
) -> AbstractContextManager[Pool]:
    """Check the options now; the pool starts when it is entered.

    Once `interrupt()` is true, play ends with an `InterruptedError`.
    """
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

        return cluster_pool(ray, workers, limit, interrupt)
    if workers == 1 and unwatched:
        return _this_process(interrupt)
    return _local_pool(workers or available_cores(), limit, interrupt)


def checked_time_limit(seconds: float | None) -> float:
    return DEFAULT_TIME_LIMIT if seconds is None else number("time_limit", seconds, 0.01)


@contextmanager
def _this_process(interrupt: Interrupt) -> Iterator[Pool]:
    """Where nothing can stop a Python agent that hangs."""

    def attempt(job: Job[Any]) -> Attempt:
        log = MoveLog(*job.log_shape, interrupt=interrupt)
        with bots.in_use():
            return Attempt(job.run(log), log)

    def play_now(job: Job[Any]) -> Future[Done[Any] | Failure]:
        future: Future[Done[Any] | Failure] = Future()
        future.set_result(settled(attempt, job))
        return future

    with closing(BotPool(None)) as bots:
        yield Pool(play_now, ahead=1)


@contextmanager
def _local_pool(size: int, time_limit: float, interrupt: Interrupt) -> Iterator[Pool]:
    workers = [Worker(time_limit, Path.cwd()) for _ in range(size)]
    idle: queue.LifoQueue[Worker] = queue.LifoQueue()
    for worker in workers:
        idle.put(worker)

    def play(job: Job[Any]) -> Done[Any] | Failure:
        worker = idle.get()
        try:
            return worker.play(job)
        finally:
            idle.put(worker)

    with ThreadPoolExecutor(size) as threads, ExitStack() as stack:
        for worker in workers:
            stack.callback(worker.close)
        try:
            yield Pool(lambda job: threads.submit(play, job), 3 * size - 2, interrupt)
        finally:
            threads.shutdown(wait=False, cancel_futures=True)
            for worker in workers:
                worker.dismiss()
