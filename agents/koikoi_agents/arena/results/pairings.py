"""`Pairing`: what two agents of a tournament have played so far."""

import numpy as np

from koikoi_agents.arena.matches.chunks import PAIR, Chunk, Outcome
from koikoi_agents.arena.matches.entrants import Entrant
from koikoi_agents.arena.matches.failures import Failure
from koikoi_agents.arena.matches.plan import Plan
from koikoi_agents.arena.results.duel import DuelResult
from koikoi_agents.arena.statistics.style import Tally


class Pairing:
    """`result` is the duel so far, and `pairs` has each of its deals."""

    unit = "deal"  # what messages call one

    def __init__(self, plan: Plan, sides: tuple[Entrant, Entrant]) -> None:
        self.plan, self.sides = plan, sides
        self.result = DuelResult(plan, sides)
        self.pairs = np.zeros(plan.deals, PAIR)
        self.tallies = Tally(), Tally()
        self.failure: Failure | None = None

    @property
    def names(self) -> tuple[str, str]:
        return self.sides[0].name, self.sides[1].name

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

    def add(self, outcome: Outcome) -> None:
        """Take the outcome of the next chunk."""
        if isinstance(outcome, Failure):
            self.failure = outcome
            return
        first, pairs = self.played, self.result.take(outcome)
        self.pairs[first : self.played] = pairs
        for tally, more in zip(self.tallies, outcome.result.tallies, strict=True):
            tally.absorb(more)
