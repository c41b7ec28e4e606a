"""`Pool`: jobs go in, and their outcomes come out in the same order."""

from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, wait
from typing import Any, NamedTuple, TypeVar

from koikoi_agents.arena.matches.failures import Failure
from koikoi_agents.arena.matches.jobs import Done, Job
from koikoi_agents.arena.matches.move_log import Interrupt, never

AnyJob = TypeVar("AnyJob", bound=Job[Any])
_WAKE_SECONDS = 0.1  # Windows delivers no Ctrl-C to a wait that has no end.


class Pool(NamedTuple):
    submit: Callable[[Job[Any]], Future[Done[Any] | Failure]]
    ahead: int  # how many jobs to keep submitted
    interrupt: Interrupt = never

    def play(
        self, jobs: Iterable[AnyJob], wanted: Callable[[AnyJob], bool] = lambda _: True
    ) -> Iterator[tuple[AnyJob, Done[Any] | Failure]]:
        """Outcomes in the order of the jobs, so that nothing depends on who finishes first.

        A job is dropped if it stops being `wanted` while it waits.
        """
        pending: deque[tuple[AnyJob, Future[Done[Any] | Failure]]] = deque()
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

    def _outcome(self, future: Future[Done[Any] | Failure]) -> Done[Any] | Failure:
        while not self.interrupt():
            if wait([future], _WAKE_SECONDS).done:
                return future.result()
        raise InterruptedError("play was interrupted")
