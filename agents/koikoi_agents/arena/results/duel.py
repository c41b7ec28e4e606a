"""`DuelResult`: what one agent scored against another."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from koikoi_agents.arena.matches.chunks import Played
from koikoi_agents.arena.matches.entrants import Entrant
from koikoi_agents.arena.matches.failures import Failure, first_few
from koikoi_agents.arena.matches.jobs import MOST_WARNINGS, Done
from koikoi_agents.arena.matches.plan import Plan
from koikoi_agents.arena.results import wording
from koikoi_agents.arena.statistics import breakdown, estimates, rare_payments
from koikoi_agents.arena.statistics.estimates import Estimate, Moments
from koikoi_agents.arena.statistics.luck_weight import LuckWeight
from koikoi_agents.hosting.services import Usage, joined_usage

FORMAT_VERSION = 1


class DuelResult:
    """What the agent named `a` scored against the agent named `b`. Print it for a summary.

    `illegal_a` and `illegal_b` count each agent's illegal or unreadable answers, and
    `bad_answers` has the first few of each, with their positions. `usage` has the tokens and
    replies of each agent that asks a server, by name.
    """

    def __init__(self, plan: Plan, sides: tuple[Entrant, ...], stop_early: bool = False):
        self.a, self.b = sides[0].name, sides[-1].name
        self._plan, self._sides, self._stop_early = plan, sides, stop_early
        self._points = self._wins = self._draws = Moments()
        self._luck_weight = LuckWeight()
        self._breakdown = breakdown.Breakdown(plan.rules.rounds)
        self.illegal_a = self.illegal_b = 0
        self.bad_answers: list[Failure] = []
        self.usage: dict[str, Usage] = {}
        self.agents_warnings = [side.note for side in sides if side.note]
        self.other_warnings: list[str] = []

    def take(self, chunk: Done[Played]) -> NDArray[np.void]:
        """Add the next chunk, and return its deals as they count."""
        played, pairs = chunk.result, chunk.result.pairs.copy()
        details = None if played.details is None else played.details.copy()
        if played.luck is not None:
            weights = self._luck_weight.weights(pairs["points"], played.luck)
            pairs["points"] -= weights * played.luck
            if details is not None:
                details["points_as_dealer"] -= weights * details["luck_as_dealer"]
        self.add(pairs, details)
        self.bad_answers = first_few([*self.bad_answers, *played.bad_answers])
        self.illegal_a += played.illegal_answers[0]
        self.illegal_b += played.illegal_answers[1]
        used = dict(zip((self.a, self.b), played.usage, strict=False))
        self.usage = joined_usage([self.usage, used])
        heard = dict.fromkeys([*self.agents_warnings, *chunk.warnings])
        self.agents_warnings = list(heard)[:MOST_WARNINGS]
        return pairs

    def add(self, pairs: NDArray[np.void], details: NDArray[np.void] | None = None) -> None:
        if details is not None:
            self._breakdown.add(pairs, details)
        points, wins, draws = Moments.of_each(
            pairs["points"], pairs["wins"] / 2, pairs["draws"] / 2
        )
        self._points += points
        self._wins += wins
        self._draws += draws

    @property
    def deals(self) -> int:
        """How many deals were played. Each is two matches."""
        return self._points.count

    @property
    def points(self) -> float:
        """The mean net points of `a` in a match. By default a match is one round."""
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
        """The share of matches that ended level."""
        return self._draws.mean

    @property
    def loss_rate(self) -> float:
        """The share of matches that `a` lost."""
        return max(1 - self.win_rate - self.draw_rate, 0)

    @property
    def breakdown(self) -> dict[str, Estimate]:
        """The points and win rate of `a` by who dealt first, as in "points_as_dealer".

        Matches of several rounds add "points_per_round". It is empty if some deals come from a
        journal that does not hold these.
        """
        if self._breakdown.deals < self.deals:
            return {}
        return self._breakdown.estimates(self._critical(), self._plan.max_points)

    @property
    def winner(self) -> str | None:
        """The name of the agent that wins more points, or None if `points_ci95` includes 0."""
        return {1: self.a, 0: None, -1: self.b}[self.points_estimate.sign]

    @property
    def warnings(self) -> list[str]:
        """Reasons not to take the figures as they stand, as sentences. Empty if all is well."""
        found = self.agents_warnings + self.other_warnings
        for name, count in ((self.a, self.illegal_a), (self.b, self.illegal_b)):
            if count:
                found.append(wording.illegal_answers_warning(name, count, self._plan))
        rules, halves = self._plan.rules, self._breakdown.points
        if self.has_too_few_deals:
            found.append(rare_payments.warning(rules, self.deals))
        elif self.breakdown and any(rare_payments.too_few_deals(half, rules) for half in halves):
            found.append(rare_payments.warning(rules, self.deals, "the intervals by dealer"))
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
        """`points` with its interval."""
        first, second = self._sides
        if first.is_twin_of(second) and not self._points.squares:  # even by symmetry
            return Estimate(0.0, 0.0, 0.0)
        return estimates.mean_estimate(self._points, self._critical(), self._plan.max_points)

    @property
    def win_estimate(self) -> Estimate:
        """`win_rate` with its interval."""
        return estimates.rate_estimate(self._wins, self._critical())

    def _critical(self) -> float:
        if self._stop_early and self._plan.deals > estimates.FIRST_LOOK:
            return estimates.sequential_critical_value(self.deals)
        return estimates.critical_value(self.deals)

    def figures(self) -> dict[str, Any]:
        keys = "a b deals points points_ci95 win_rate win_rate_ci95 draw_rate winner"
        keys += " illegal_a illegal_b warnings"
        by_dealer = breakdown.as_json(self.breakdown, breakdown.KEYS)
        return {key: getattr(self, key) for key in keys.split()} | by_dealer

    def to_dict(self) -> dict[str, Any]:
        """The figures, and under "settings" all that is needed to repeat them."""
        agents = [side.to_dict() for side in self._sides]
        settings = self._plan.to_dict() | {"stop_early": self._stop_early, "agents": agents}
        usage = {name: used.to_dict() for name, used in self.usage.items()}
        rest = {"bad_answers": [each.to_dict() for each in self.bad_answers], "settings": settings}
        return {"version": FORMAT_VERSION, **self.figures(), "usage": usage, **rest}

    def __str__(self) -> str:
        plan, parts = self._plan, self.breakdown
        stopped = f" (stopped early, of {plan.deals:,})" if self.deals < plan.deals else ""
        rows = {wording.points_unit(plan.rules): f"{self.points_estimate:+.2f}"}
        if breakdown.PER_ROUND in parts:
            rows["points a round"] = f"{parts[breakdown.PER_ROUND]:+.2f}"
        rows["matches won"] = (
            f"{self.win_estimate:.1%}, drawn {self.draw_rate:.1%}, lost {self.loss_rate:.1%}"
        )
        if parts:
            keys = breakdown.POINTS_BY_DEALER, breakdown.WINS_BY_DEALER
            for role, points, wins in zip(wording.roles(plan.rules), *keys, strict=True):
                rows[role] = f"{parts[points]:+.2f} points, won {parts[wins]:.1%}"
        verdict = f"{self.winner} wins more points" if self.winner else "not separated"
        rows["verdict"] = f"{verdict} (95% intervals)"
        width = max(map(len, rows))
        lines = [
            f"{self.a} against {self.b}: {wording.deals_played(self.deals, plan)}{stopped}, "
            f"{plan.rules.name}, seed {plan.seed}{plan.luck_note}",
            *(f"  {label:<{width}}  {figures}" for label, figures in rows.items()),
            *(used.sentence(name) for name, used in self.usage.items()),
            wording.notes(self.warnings, self.bad_answers),
        ]
        return "\n".join(filter(None, lines))

    def __repr__(self) -> str:
        return f"<DuelResult: {self.a} against {self.b}, {self.points_estimate:+.2f} points>"
