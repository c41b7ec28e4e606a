"""Running jobs on this machine: in this process, or in watched workers."""

import queue
from collections.abc import Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import ExitStack, closing, contextmanager
from pathlib import Path
from typing import Any

from koikoi_agents.arena.matches.failures import Failure
from koikoi_agents.arena.matches.jobs import Done, Job
from koikoi_agents.arena.matches.move_log import Interrupt, MoveLog
from koikoi_agents.arena.matches.seats import Seats
from koikoi_agents.arena.workers.attempts import Attempt, Submit, settled
from koikoi_agents.arena.workers.supervisor import Worker
from koikoi_agents.kind import Host


@contextmanager
def this_process(interrupt: Interrupt) -> Iterator[tuple[Submit, int]]:
    """Where nothing can stop a Python agent that hangs."""

    def attempt(job: Job[Any]) -> Attempt:
        log = MoveLog(*job.log_shape, interrupt=interrupt)
        return Attempt(job.run(log, seats), log)

    def play_now(job: Job[Any]) -> Future[Done[Any] | Failure]:
        future: Future[Done[Any] | Failure] = Future()
        future.set_result(settled(attempt, job))
        return future

    with closing(Seats(Host())) as seats:
        yield play_now, 1


@contextmanager
def local_workers(size: int, time_limit: float) -> Iterator[tuple[Submit, int]]:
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
            yield (lambda job: threads.submit(play, job)), 3 * size - 2
        finally:
            threads.shutdown(wait=False, cancel_futures=True)
            for worker in workers:
                worker.dismiss()
