"""One figure for a set of runs, with an interval over the runs as well as the deals."""

import math
from collections.abc import Sequence

import numpy as np

from koikoi_agents.arena.statistics.estimates import Estimate, Moments, critical_value


def over_runs(
    runs: Sequence[float],
    over_deals: Estimate,
    least: float = -math.inf,
    most: float = math.inf,
) -> Estimate:
    """The mean of the `runs`, for other seeds and other deals.

    `over_deals` is that mean for these runs alone. They share their deals, so the spread between
    them cannot show the luck of those deals, and both parts are needed. Each has a t quantile of
    its own, since pooled degrees of freedom cover too little when three runs happen to agree.
    """
    if len(runs) == 1:
        return over_deals
    mean, low, high = over_deals
    between = critical_value(len(runs)) * Moments.of(np.array(runs) - mean).error
    return Estimate(
        mean,
        max(mean - math.hypot(between, mean - low), min(least, mean)),
        min(mean + math.hypot(between, high - mean), max(most, mean)),
    )


def mean_of(runs: Sequence[Estimate], least: float = -math.inf, most: float = math.inf) -> Estimate:
    """The same where the deals are not at hand: their luck is taken to be wholly shared."""
    over_deals = Estimate(*np.mean(runs, axis=0).tolist())
    return over_runs([run.value for run in runs], over_deals, least, most)
