"""A duel's figures by who dealt first, and for matches of several rounds the points a round."""

from collections import defaultdict
from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray

from koikoi_agents.arena.statistics.estimates import (
    Estimate,
    Moments,
    mean_estimate,
    rate_estimate,
)

POINTS_BY_DEALER = "points_as_dealer", "points_as_non_dealer"
WINS_BY_DEALER = "win_rate_as_dealer", "win_rate_as_non_dealer"
PER_ROUND = "points_per_round"
KEYS = *POINTS_BY_DEALER, *WINS_BY_DEALER, PER_ROUND


class Breakdown:
    """Sums over deals. An agent deals first in one of each deal's two matches."""

    def __init__(self, rounds: int) -> None:
        self.points = self._wins = Moments(), Moments()
        self._of_matches = rounds > 1
        self._points_by_rounds: defaultdict[int, Moments] = defaultdict(Moments)

    @property
    def deals(self) -> int:
        return self.points[0].count

    def add(self, pairs: NDArray[np.void], details: NDArray[np.void]) -> None:
        points, won = details["points_as_dealer"], details["won_as_dealer"]
        others = 2 * pairs["points"].astype(float) - points
        new = Moments.of_each(points, others, won, pairs["wins"] - won)
        self.points = self.points[0] + new[0], self.points[1] + new[1]
        self._wins = self._wins[0] + new[2], self._wins[1] + new[3]
        if self._of_matches:
            for rounds in set(details["rounds"].tolist()):
                as_long = details["rounds"] == rounds
                self._points_by_rounds[rounds] += Moments.of(pairs["points"][as_long])

    def estimates(self, critical: float, bound: float) -> dict[str, Estimate]:
        """By key. `bound` is the most that a match can pay."""
        figures = [mean_estimate(sample, critical, bound) for sample in self.points]
        figures += [rate_estimate(sample, critical) for sample in self._wins]
        if self._of_matches:
            figures.append(self._per_round(critical, bound))
        return dict(zip(KEYS, figures, strict=False))

    def _per_round(self, critical: float, bound: float) -> Estimate:
        """All points over all rounds. Matches can end early, so it takes the delta method."""
        samples = {rounds / 2: sample for rounds, sample in self._points_by_rounds.items()}
        length = sum(rounds * sample.count for rounds, sample in samples.items()) / self.deals
        ratio = sum(sample.total for sample in samples.values()) / self.deals / length
        evened = (sample.shifted(ratio * (length - rounds)) for rounds, sample in samples.items())
        points = mean_estimate(sum(evened, Moments()), critical, bound)
        return Estimate(*(end / length for end in points))


def as_json(found: Mapping[str, Estimate], keys: Iterable[str] | None = None) -> dict[str, Any]:
    """Each figure and its interval. Any of `keys` that has no figure is null."""
    figures: dict[str, Any] = {}
    for key in keys or found:
        estimate = found.get(key)
        figures[key] = estimate and estimate.value
        figures[f"{key}_ci95"] = estimate and estimate.ci95
    return figures
