"""`Pool`: jobs go in, and their outcomes come out in the same order."""

import dataclasses
import queue
import warnings
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor, wait
from contextlib import ExitStack, closing, contextmanager
from pathlib import Path
from typing import Any, NamedTuple, TypeVar

from koikoi_agents.arena.matches.entrants import Entrant
from koikoi_agents.arena.matches.failures import AgentFailedError, Failure
from koikoi_agents.arena.matches.jobs import AnyOutcome, Done, Job, Result
from koikoi_agents.arena.matches.move_log import Interrupt, MoveLog, never
from koikoi_agents.arena.matches.seats import Seats
from koikoi_agents.arena.workers.attempts import Attempt, Submit, settled
from koikoi_agents.arena.workers.supervisor import Worker
from koikoi_agents.kind import TIME_LIMIT, Host
from koikoi_env import KoiKoiError
from koikoi_env.config.settings import number, whole_number
from koikoi_env.envs.batch import available_cores

AnyJob = TypeVar("AnyJob", bound=Job[Any])
_UNCOPYABLE = "cannot be pickled, so it can only play in this process"
_WAKE_SECONDS = 0.1  # Windows delivers no Ctrl-C to a wait that has no end.


class Pool(NamedTuple):
    submit: Submit
    ahead: int  # how many jobs to keep submitted
    interrupt: Interrupt

    def play(
        self, jobs: Iterable[AnyJob], wanted: Callable[[AnyJob], bool] = lambda _: True
    ) -> Iterator[tuple[AnyJob, AnyOutcome]]:
        """Outcomes in the order of the jobs, so that nothing depends on who finishes first.

        A job is dropped if it stops being `wanted` while it waits.
        """
        pending: deque[tuple[AnyJob, Future[AnyOutcome]]] = deque()
        jobs = filter(wanted, jobs)
        while True:
            while len(pending) < self.ahead and (job := next(jobs, None)):
                pending.append((job, self.submit(job)))
            if not pending:
                return
            job, future = pending.popleft()
            if wanted(job):
                yield job, self._outcome(future)
            else:
                future.cancel()

    def finish(self, jobs: Iterable[Job[Result]], opponent: str) -> Iterator[Done[Result]]:
        """`play`, for one agent's jobs. It raises at a failure, which is against `opponent`."""
        for _, outcome in self.play(jobs):
            if isinstance(outcome, Failure):
                raise AgentFailedError(dataclasses.replace(outcome, opponent=opponent))
            yield outcome

    def _outcome(self, future: Future[AnyOutcome]) -> AnyOutcome:
        while not self.interrupt():
            if wait([future], _WAKE_SECONDS).done:
                return future.result()
        raise InterruptedError("play was interrupted")


@contextmanager
def open_pool(
    entrants: Sequence[Entrant],
    workers: int | None,
    time_limit: float | None,
    ray: str | None,
    interrupt: Interrupt = never,
) -> Iterator[Pool]:
    """Once `interrupt()` is true, play ends with an `InterruptedError`."""
    workers = checked_workers(entrants, workers, time_limit, ray)
    for name in (each.name for each in entrants if each.uncopyable is not None):
        warnings.warn(f"{name} {_UNCOPYABLE}, where one instance plays both seats", stacklevel=1)
    limit = checked_time_limit(time_limit)
    if ray is not None:
        from koikoi_agents.arena.workers.cluster import cluster_workers

        place = cluster_workers(ray, workers, limit)
    elif workers == 1 and time_limit is None:
        place = _this_process(interrupt)
    else:
        place = _local_workers(workers or available_cores(), limit)
    with place as (submit, ahead):
        yield Pool(submit, ahead, interrupt)


@contextmanager
def _this_process(interrupt: Interrupt) -> Iterator[tuple[Submit, int]]:
    """Where nothing can stop a Python agent that hangs."""

    def attempt(job: Job[Any]) -> Attempt:
        log = MoveLog(*job.log_shape, interrupt=interrupt)
        return Attempt(job.run(log, seats), log)

    def play_now(job: Job[Any]) -> Future[AnyOutcome]:
        future: Future[AnyOutcome] = Future()
        future.set_result(settled(attempt, job))
        return future

    with closing(Seats(Host())) as seats:
        yield play_now, 1


@contextmanager
def _local_workers(size: int, time_limit: float) -> Iterator[tuple[Submit, int]]:
    workers = [Worker(time_limit, Path.cwd()) for _ in range(size)]
    idle: queue.LifoQueue[Worker] = queue.LifoQueue()

    def play(job: Job[Any]) -> AnyOutcome:
        worker = idle.get()
        try:
            return worker.play(job)
        finally:
            idle.put(worker)

    with ExitStack() as stack, ThreadPoolExecutor(size) as threads:
        for worker in workers:
            idle.put(worker)
            stack.callback(worker.stop)
        try:
            yield (lambda job: threads.submit(play, job)), 3 * size - 2
        finally:
            threads.shutdown(wait=False, cancel_futures=True)
            for worker in workers:
                worker.is_dismissed = True


def checked_workers(
    entrants: Sequence[Entrant], workers: int | None, time_limit: float | None, ray: str | None
) -> int | None:
    """How many workers these entrants get. None is as many as there are cores."""
    checked_time_limit(time_limit)
    if workers is not None:
        workers = whole_number("workers", workers, 1, 4096)
    for name in (each.name for each in entrants if each.uncopyable is not None):
        if time_limit is not None or ray is not None or workers not in (None, 1):
            raise KoiKoiError(
                f"{name} {_UNCOPYABLE}: pass workers=1 and no time_limit, "
                "or name it as file.py:Class"
            )
        workers = 1
    if workers is None and any(each.concurrency for each in entrants):
        return 1  # Each further worker would send the server as many requests again.
    return workers


def checked_time_limit(seconds: float | None) -> float:
    return TIME_LIMIT if seconds is None else number("time_limit", seconds, 0.01)
