"""The matches of a run against a suite's opponents, and their figures for a set of runs."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from koikoi_agents.arena.matches.entrants import Entrant, enter
from koikoi_agents.arena.results.pairings import Pairing
from koikoi_agents.arena.statistics import breakdown, estimates
from koikoi_agents.arena.statistics.estimates import Estimate, Moments
from koikoi_agents.benchmarking.candidates import plays_as
from koikoi_agents.benchmarking.intervals import mean_of, over_runs
from koikoi_agents.benchmarking.positions import Quiz
from koikoi_agents.benchmarking.suite import Suite


class Against(NamedTuple):
    """How an entry did against one opponent. A draw is not a win."""

    points: Estimate
    win_rate: Estimate
    breakdown: dict[str, Estimate]  # as a duel's

    def to_dict(self) -> dict[str, Any]:
        totals = breakdown.as_json({"points": self.points, "win_rate": self.win_rate})
        return totals | breakdown.as_json(self.breakdown, breakdown.KEYS)


def enter_opponents(suite: Suite) -> list[Entrant]:
    return [enter(each.spec, suite.rules, f"the suite's {each.spec}") for each in suite.opponents]


def pairings_of(entrant: Entrant, suite: Suite, opponents: Sequence[Entrant]) -> list[Pairing]:
    if suite.positions:
        return [Quiz(suite, entrant)]
    return [
        Pairing(suite.plan(listed.deals), (entrant, opponent.apart_from([entrant])))
        for listed, opponent in zip(suite.opponents, opponents, strict=True)
    ]


def against(runs: Sequence[Pairing]) -> Against:
    """From each run's finished pairing with the same opponent."""
    plan = runs[0].plan
    critical, bound = estimates.critical_value(plan.deals), plan.max_points
    points = np.array([run.pairs["points"] for run in runs], np.float64)
    wins = np.array([run.pairs["wins"] for run in runs]) / 2
    points_by_deal = estimates.mean_estimate(Moments.of(points.mean(axis=0)), critical, bound)
    if not points.any() and all(plays_as(*run.sides) for run in runs):  # even by symmetry
        points_by_deal = Estimate(0.0, 0.0, 0.0)
    wins_by_deal = estimates.rate_estimate(Moments.of(wins.mean(axis=0)), critical)
    return Against(
        over_runs(points.mean(axis=1), points_by_deal, -bound, bound),
        over_runs(wins.mean(axis=1), wins_by_deal, 0, 1),
        _breakdown([run.result.breakdown for run in runs]),
    )


def _breakdown(runs: Sequence[dict[str, Estimate]]) -> dict[str, Estimate]:
    limits = dict.fromkeys(breakdown.WINS_BY_DEALER, (0, 1))
    keys = runs[0] if all(runs) else ()
    return {key: mean_of([run[key] for run in runs], *limits.get(key, ())) for key in keys}
