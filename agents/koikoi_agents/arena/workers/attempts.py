"""Trying a job again, to find whose fault a failure is and in which position it lies."""

import dataclasses
import logging
from collections.abc import Callable
from concurrent.futures import Future
from typing import Any, NamedTuple

from koikoi_agents.arena.matches.failures import Failure
from koikoi_agents.arena.matches.jobs import AnyOutcome, Done, Job
from koikoi_agents.arena.matches.move_log import MoveLog
from koikoi_env import KoiKoiError

Submit = Callable[[Job[Any]], Future[AnyOutcome]]
_MOST_DEATHS = 4


class Attempt(NamedTuple):
    outcome: AnyOutcome
    log: MoveLog
    timed_out: bool = False


class WorkerLostError(Exception):
    """A worker ended in a way that its agents need not have caused."""

    def __init__(self, status: str, log: MoveLog, suspect: Failure | None = None) -> None:
        super().__init__(status)
        self.status, self.log, self.suspect = status, log, suspect


def settled(attempt: Callable[[Job[Any]], Attempt], job: Job[Any]) -> AnyOutcome:
    """Where a batch of moves fails, play again move by move to find the position that does."""
    first = _survived(attempt, job)
    if isinstance(first.outcome, Done) or first.log.wait.games <= 1:
        return first.outcome
    second = _survived(attempt, dataclasses.replace(job, singly=True)).outcome
    # The time limit is for one move, so a batch that was merely slow has done nothing wrong.
    return second if first.timed_out or isinstance(second, Failure) else first.outcome


def _survived(attempt: Callable[[Job[Any]], Attempt], job: Job[Any]) -> Attempt:
    """A job goes the same way each time, so a death that an agent causes comes back."""
    suspects: list[Failure | None] = []
    while True:
        try:
            return attempt(job)
        except WorkerLostError as lost:
            status, log, suspect = lost.status, lost.log, lost.suspect
        if suspect and suspect in suspects:
            return Attempt(suspect, log)
        suspects.append(suspect)
        if len(suspects) == _MOST_DEATHS:
            if suspect and all(each and each.agent == suspect.agent for each in suspects):
                return Attempt(suspect, log)
            raise KoiKoiError(
                f"{_MOST_DEATHS} workers in a row ended ({status}), and no agent was the cause: "
                "the machine may be short of memory, so try fewer workers"
            )
        logging.getLogger("koikoi").info(f"A worker ended ({status}); its deals are played again.")
