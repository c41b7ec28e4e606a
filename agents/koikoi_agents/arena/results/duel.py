"""`DuelResult`: what one agent scored against another."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from koikoi_agents.arena.matches.chunks import Played
from koikoi_agents.arena.matches.entrants import Entrant
from koikoi_agents.arena.matches.jobs import MOST_WARNINGS, Done
from koikoi_agents.arena.matches.plan import Plan
from koikoi_agents.arena.results.wording import counted, illegal_answers_warning, warning_lines
from koikoi_agents.arena.statistics import estimates, rare_payments
from koikoi_agents.arena.statistics.estimates import Estimate, Moments
from koikoi_agents.arena.statistics.luck_weight import LuckWeight

FORMAT_VERSION = 1


class DuelResult:
    """What agent `a` scored against agent `b`. Points are a mean for each match.

    `illegal_a` and `illegal_b` count each agent's illegal or unreadable answers.
    """

    def __init__(self, plan: Plan, sides: tuple[Entrant, Entrant], stop_early: bool = False):
        self.a, self.b = (side.name for side in sides)
        self._plan, self._sides, self._stop_early = plan, sides, stop_early
        self._points = self._wins = self._draws = Moments()
        self._luck_weight = LuckWeight()
        self.illegal_a = self.illegal_b = 0
        self.agents_warnings: list[str] = []
        self.other_warnings: list[str] = []

    def take(self, chunk: Done[Played]) -> NDArray[np.void]:
        """Add the next chunk, and return its deals as they count."""
        played, pairs = chunk.result, chunk.result.pairs.copy()
        if played.luck is not None:
            pairs["points"] = self._luck_weight.corrected(pairs["points"], played.luck)
        self.add(pairs)
        self.illegal_a += played.illegal_answers[0]
        self.illegal_b += played.illegal_answers[1]
        heard = dict.fromkeys([*self.agents_warnings, *chunk.warnings])
        self.agents_warnings = list(heard)[:MOST_WARNINGS]
        return pairs

    def add(self, pairs: NDArray[np.void]) -> None:
        self._points += Moments.of(pairs["points"])
        self._wins += Moments.of(pairs["wins"] / 2)
        self._draws += Moments.of(pairs["draws"] / 2)

    @property
    def deals(self) -> int:
        """How many deals were played, each twice."""
        return self._points.count

    @property
    def points(self) -> float:
        """`a`'s mean points a match."""
        return self._points.mean

    @property
    def points_ci95(self) -> list[float]:
        """The ends of the 95% interval of `points`."""
        return self.points_estimate.ci95

    @property
    def win_rate(self) -> float:
        """The share of matches that `a` won, from 0 to 1. A draw is not a win."""
        return self._wins.mean

    @property
    def win_rate_ci95(self) -> list[float]:
        """The ends of the 95% interval of `win_rate`."""
        return self.win_estimate.ci95

    @property
    def draw_rate(self) -> float:
        return self._draws.mean

    @property
    def winner(self) -> str | None:
        """The agent that wins more points, or None if the two are not separated."""
        return {1: self.a, 0: None, -1: self.b}[self.points_estimate.sign]

    @property
    def warnings(self) -> list[str]:
        """Reasons not to take the figures as they stand, as sentences. Empty if all is well."""
        found = self.agents_warnings + self.other_warnings
        for name, count in ((self.a, self.illegal_a), (self.b, self.illegal_b)):
            if count:
                found.append(illegal_answers_warning(name, count, self._plan))
        if self.has_too_few_deals:
            found.append(rare_payments.warning(self._plan.rules, self.deals))
        return found

    @property
    def has_too_few_deals(self) -> bool:
        return rare_payments.too_few_deals(self._points, self._plan.rules)

    @property
    def is_settled(self) -> bool:
        """Whether a duel that may stop early can."""
        return (
            self.deals >= estimates.FIRST_LOOK and not self.has_too_few_deals and bool(self.winner)
        )

    @property
    def points_estimate(self) -> Estimate:
        first, second = self._sides
        if first.is_twin_of(second) and not self._points.squares:  # even by symmetry
            return Estimate(0.0, 0.0, 0.0)
        return estimates.mean_estimate(self._points, self._critical(), self._plan.max_points)

    @property
    def win_estimate(self) -> Estimate:
        return estimates.rate_estimate(self._wins, self._critical())

    def _critical(self) -> float:
        if self._stop_early and self._plan.deals > estimates.FIRST_LOOK:
            return estimates.sequential_critical_value(self.deals)
        return estimates.critical_value(self.deals)

    def figures(self) -> dict[str, Any]:
        keys = "a b deals points points_ci95 win_rate win_rate_ci95 draw_rate winner"
        keys += " illegal_a illegal_b warnings"
        return {key: getattr(self, key) for key in keys.split()}

    def to_dict(self) -> dict[str, Any]:
        """The figures, and under "settings" all that is needed to repeat them."""
        agents = [side.to_dict() for side in self._sides]
        settings = self._plan.to_dict() | {"stop_early": self._stop_early, "agents": agents}
        return {"version": FORMAT_VERSION, **self.figures(), "settings": settings}

    def __str__(self) -> str:
        plan = self._plan
        stopped = f" (stopped early, of {plan.deals:,})" if self.deals < plan.deals else ""
        lost = max(1 - self.win_rate - self.draw_rate, 0)
        verdict = f"{self.winner} wins more points" if self.winner else "not separated"
        return (
            f"{self.a} against {self.b}: {counted(self.deals, 'deal')} from both seats{stopped}, "
            f"{plan.rules.name}, seed {plan.seed}{plan.luck_note}\n"
            f"  points a match  {self.points_estimate:+.2f}\n"
            f"  matches won     {self.win_estimate:.1%}, "
            f"drawn {self.draw_rate:.1%}, lost {lost:.1%}\n"
            f"  verdict         {verdict} (95% intervals)\n"
            f"{warning_lines(self.warnings)}"
        ).removesuffix("\n")

    def __repr__(self) -> str:
        return f"<DuelResult: {self.a} against {self.b}, {self.points_estimate:+.2f} points>"
