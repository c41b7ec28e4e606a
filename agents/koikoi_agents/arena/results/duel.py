"""`DuelResult`: what one agent scored against another."""

import dataclasses
from typing import Any

import numpy as np
from numpy.typing import NDArray

from koikoi_agents.arena.matches.entrants import Entrant
from koikoi_agents.arena.matches.plan import Plan
from koikoi_agents.arena.statistics import estimates
from koikoi_agents.arena.statistics.estimates import Estimate, Moments

FORMAT_VERSION = 1


class DuelResult:
    """What agent `a` scored against agent `b`. Points are a mean for each match."""

    def __init__(self, plan: Plan, sides: tuple[Entrant, Entrant], stop_early: bool = False):
        self.a, self.b = (side.name for side in sides)
        self._plan, self._sides, self._stop_early = plan, sides, stop_early
        self._points = self._wins = self._draws = Moments()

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
    def points_estimate(self) -> Estimate:
        first, second = (dataclasses.replace(side, name="") for side in self._sides)
        if first == second and not self._points.squares:  # A mirror match is even by symmetry.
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
            f"{self.a} against {self.b}: {self.deals:,} deals from both seats{stopped}, "
            f"{plan.rules.name}, seed {plan.seed}{plan.luck_note}\n"
            f"  points a match  {self.points_estimate:+.2f}\n"
            f"  matches won     {self.win_estimate:.1%}, "
            f"drawn {self.draw_rate:.1%}, lost {lost:.1%}\n"
            f"  verdict         {verdict} (95% intervals)"
        )

    def __repr__(self) -> str:
        return f"<DuelResult: {self.a} against {self.b}, {self.points_estimate:+.2f} points>"
