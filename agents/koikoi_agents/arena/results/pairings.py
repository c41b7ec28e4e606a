"""`Pairing`: what two agents of a tournament have played so far."""

import numpy as np
from numpy.typing import NDArray

from koikoi_agents.arena.matches.chunks import PAIR, Chunk, Outcome
from koikoi_agents.arena.matches.entrants import Entrant
from koikoi_agents.arena.matches.failures import Failure
from koikoi_agents.arena.matches.plan import Plan
from koikoi_agents.arena.results.duel import DuelResult
from koikoi_agents.arena.statistics.style import Tally

_MOST_LUCK = 10_000  # points a round, far beyond what any critic sees in the cards


class Pairing:
    """`result` is the duel so far, and `pairs` has each of its deals."""

    unit = "deal"  # what messages call one
    replayed = 100  # How many a resumed run plays again: a small change shows in few games.

    def __init__(self, plan: Plan, sides: tuple[Entrant, ...]) -> None:
        self.plan, self.sides = plan, sides
        self.result = DuelResult(plan, sides)
        self.pairs = np.zeros(plan.deals, PAIR)
        self.tallies = Tally(), Tally()
        self.failure: Failure | None = None

    @property
    def names(self) -> tuple[str, str]:
        return self.result.a, self.result.b

    @property
    def played(self) -> int:
        return self.result.deals

    @property
    def left(self) -> int:
        """How many deals are still to play."""
        return 0 if self.failure else self.plan.deals - self.played

    @property
    def warnings(self) -> list[str]:
        return self.result.warnings

    def chunk(self, first: int) -> Chunk:
        return Chunk(self.plan, self.sides, self.plan.deals_from(first), with_style=True)

    def can_score(self, pairs: NDArray[np.void]) -> bool:
        """Whether these are possible results: all that can be checked without a checksum."""
        plan, points = self.plan, pairs["points"]
        wins, draws = pairs["wins"].astype(int), pairs["draws"].astype(int)
        losses = 2 - wins - draws
        bound = plan.max_points + plan.correct_luck * _MOST_LUCK * plan.rules.rounds
        if not ((abs(points) <= bound) & (wins >= 0) & (draws >= 0) & (losses >= 0)).all():
            return False
        mixed = (wins > 0) & (losses > 0)
        as_played = (points % 0.5 == 0) & (mixed | (np.sign(points) == np.sign(wins - losses)))
        return plan.correct_luck or bool(as_played.all())

    def add(self, outcome: Outcome) -> None:
        """Take the outcome of the next chunk."""
        if isinstance(outcome, Failure):
            self.failure = outcome
            return
        first, pairs = self.played, self.result.take(outcome)
        self.pairs[first : self.played] = pairs
        for tally, more in zip(self.tallies, outcome.result.tallies, strict=True):
            tally.absorb(more)
