"""Suites of fixed positions: an agent makes one move in each, and gets that move's stored value.

The work is a pairing with one side, whose deals are the positions, so
it has the arena's workers and journal.
"""

import dataclasses
from collections.abc import Sequence
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from koikoi_agents.arena.matches.chunks import PAIR, Chunk, Played
from koikoi_agents.arena.matches.entrants import Entrant
from koikoi_agents.arena.matches.move_log import MoveLog
from koikoi_agents.arena.matches.referee import Referee
from koikoi_agents.arena.matches.seats import Seats
from koikoi_agents.arena.matches.seeding import Purpose, seeds_by_deal
from koikoi_agents.arena.results.pairings import Pairing
from koikoi_agents.arena.statistics.estimates import (
    Estimate,
    Moments,
    critical_value,
    mean_estimate,
)
from koikoi_agents.benchmarking.intervals import over_runs
from koikoi_agents.benchmarking.suite import Position, Suite
from koikoi_env.arrays import Ints
from koikoi_env.display.text import counted
from koikoi_env.game.batch import GameBatch

_POSITIONS = "the suite's positions"  # what the agent is up against, in messages and journals


@dataclasses.dataclass(frozen=True, kw_only=True)
class _Questions(Chunk):
    positions: tuple[Position, ...]

    @cached_property
    def seeds(self) -> Ints:
        return np.array([position.seed for position in self.positions], np.int64)

    @property
    def names(self) -> tuple[str, str]:
        return self.sides[0].name, _POSITIONS

    def play(self, log: MoveLog, seats: Seats) -> Played:
        games, rows = GameBatch.dealt(self.plan.rules, self.seeds), np.arange(len(self.positions))
        for row, position in enumerate(self.positions):
            for action in np.array(position.after, np.int64)[:, None]:
                games.advance(rows[row : row + 1], action)
                log.note(rows[row : row + 1], action)
        referee = Referee(self, games, log)
        streams = seeds_by_deal(self.plan.seed, self.deals, Purpose.STREAMS)
        with self.fresh_players(log, seats, leg=0) as (player,):
            actions = referee.ask(0, player, rows, streams)
            referee.count_usage([player])
        pairs = np.zeros(len(rows), PAIR)
        pairs["points"] = list(map(Position.value_of, self.positions, actions.tolist()))
        pairs["wins"], pairs["draws"] = pairs["points"] > 0, pairs["points"] == 0
        return Played.of(referee, pairs)


class Quiz(Pairing):
    """One run's answers to a suite's positions."""

    unit, replayed = "position", 5000  # Each is a single move.

    def __init__(self, suite: Suite, entrant: Entrant) -> None:
        plan = dataclasses.replace(suite.plan(len(suite.positions)), on_illegal="random")
        super().__init__(plan, (entrant,))
        self.result.b, self._positions = _POSITIONS, suite.positions

    def can_score(self, pairs: NDArray[np.void]) -> bool:
        return bool(np.isfinite(pairs["points"]).all())

    def chunk(self, first: int) -> Chunk:
        numbers = self.plan.deals_from(first)
        positions = self._positions[numbers.start : numbers.stop]
        return _Questions(self.plan, self.sides, numbers, positions=positions)

    @property
    def warnings(self) -> list[str]:
        found = list(self.result.agents_warnings)
        if count := self.result.illegal_a:
            found.append(
                f"{self.names[0]} gave {counted(count, 'illegal or unreadable answer')} in "
                f"{counted(self.played, self.unit)}, each scored as the mean of the legal moves."
            )
        return found


def mean_value(runs: Sequence[Pairing], suite: Suite) -> Estimate:
    """From each run's finished quiz. The positions are of separate deals, so independent."""
    values = np.array([run.pairs["points"] for run in runs], np.float64)
    if not values.any() and all(run.sides[0].spec == suite.baseline for run in runs):
        return Estimate(0.0, 0.0, 0.0)  # in any other positions too
    bound = max(abs(value) for each in suite.positions for value in each.values.values())
    sample = Moments.of(values.mean(axis=0))
    over_positions = mean_estimate(sample, critical_value(sample.count), bound)
    return over_runs(values.mean(axis=1), over_positions, -bound, bound)
