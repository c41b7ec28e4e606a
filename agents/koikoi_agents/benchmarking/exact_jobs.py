"""Exact exploitability as work for the arena's pools, which survive an agent's hang or crash."""

import dataclasses
from collections.abc import Iterator, Sequence
from functools import lru_cache, partial

from tqdm import tqdm

from koikoi_agents.arena.matches.entrants import Entrant
from koikoi_agents.arena.matches.failures import Failure
from koikoi_agents.arena.matches.jobs import Job
from koikoi_agents.arena.matches.move_log import MoveLog
from koikoi_agents.arena.matches.seats import Seats
from koikoi_agents.arena.matches.seeding import instance_seeds
from koikoi_agents.arena.workers.pool import Pool
from koikoi_agents.benchmarking.folder import Gain
from koikoi_agents.benchmarking.suite import Suite
from koikoi_agents.exploitability.exact import BestResponder, ExactExploitability
from koikoi_env import KoiKoiError

_responder = lru_cache(maxsize=1)(BestResponder)  # A worker builds the tree once for all its jobs.


@dataclasses.dataclass(frozen=True, kw_only=True)
class _BestResponse(Job[ExactExploitability | str]):
    """The result is text if the agent has no exact figure."""

    progress: bool

    def play(self, log: MoveLog, seats: Seats) -> ExactExploitability | str:
        responder = _responder(self.plan.rules, self.progress)
        with self.fresh_players(log, seats, leg=0) as (player,):
            (seed,) = instance_seeds(self.plan.seed, self.deals.start, leg=0, count=1)
            try:
                return responder.measure(player, self.names[0], seed, partial(log.asking, 0))
            except KoiKoiError as error:
                log.wait_for_nobody()
                return str(error)


def measure_exactly(
    entrants: Sequence[Entrant], suite: Suite, pool: Pool, progress: bool
) -> Iterator[tuple[Entrant, Gain | str]]:
    """Each agent with its figure, or with the reason that it has none."""
    alone = len(entrants) == 1  # Bars from several workers would draw over each other.
    jobs = (
        _BestResponse(suite.plan(1), (entrant,), range(1), progress=progress and alone)
        for entrant in entrants
    )
    hidden = alone or not progress
    try:
        with tqdm(total=len(entrants), unit=" agents", leave=False, disable=hidden) as bar:
            for job, outcome in pool.play(jobs):
                bar.update()
                if isinstance(outcome, Failure):
                    yield job.sides[0], f"{outcome.agent} {outcome.problem}"
                elif isinstance(found := outcome.result, str):
                    yield job.sides[0], found
                else:
                    warnings = list(dict.fromkeys([*outcome.warnings, *found.warnings]))
                    points, halves = found.points, (found.as_dealer, found.as_non_dealer)
                    gain = Gain(points, points, points, warnings, halves, found.assumptions)
                    yield job.sides[0], gain
    finally:
        _responder.cache_clear()
