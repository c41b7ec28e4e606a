"""Means with intervals. The unit is always the deal: its two matches share their luck."""

import dataclasses
import math
import operator
from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

ERROR_RATE = 0.05
FIRST_LOOK = 100  # deals; fewer say too little about the spread of such heavy-tailed scores
_PRIOR_PRECISION = 100  # makes the sequential interval tightest near a thousand deals


class Estimate(NamedTuple):
    """A `value` with its 95% interval, from `low` to `high`.

    >>> f"{Estimate(0.5, 0.25, 0.75):+.2f}"
    '+0.50 [+0.25, +0.75]'
    """

    value: float
    low: float
    high: float

    @property
    def ci95(self) -> list[float]:
        """The interval as `[low, high]`."""
        return [self.low, self.high]

    @property
    def sign(self) -> int:
        """+1 or -1 if the whole interval is on that side of zero, and 0 if not."""
        return (self.low > 0) - (self.high < 0)

    def __format__(self, spec: str) -> str:
        return f"{self.value:{spec}} [{self.low:{spec}}, {self.high:{spec}}]"


@dataclasses.dataclass(frozen=True)
class Moments:
    """All that an interval needs to know of a sample. Adding two joins their samples."""

    count: int = 0
    total: float = 0.0
    squares: float = 0.0
    cubes: float = 0.0

    @classmethod
    def of(cls, values: NDArray[Any]) -> Self:
        return cls.of_each(values)[0]

    @classmethod
    def of_each(cls, *samples: NDArray[Any]) -> list[Self]:
        """Of samples of one size, which is quicker together."""
        x = np.array(samples, np.float64)
        sums = np.array([x, x * x, x * x * x]).sum(axis=2)
        return [cls(x.shape[1], *each) for each in sums.T.tolist()]

    def __add__(self, other: "Moments") -> "Moments":
        return Moments(*map(operator.add, vars(self).values(), vars(other).values()))

    def shifted(self, by: float) -> "Moments":
        """The same sample with `by` added to each value."""
        count, total, squares, cubes = self.count, self.total, self.squares, self.cubes
        return Moments(
            count,
            total + by * count,
            squares + 2 * by * total + by**2 * count,
            cubes + 3 * by * squares + 3 * by**2 * total + by**3 * count,
        )

    def estimate(self, bound: float, error_rate: float = ERROR_RATE) -> Estimate:
        """`mean_estimate`, for a sample that is looked at once."""
        return mean_estimate(self, critical_value(self.count, error_rate), bound)

    @property
    def mean(self) -> float:
        return self.total / self.count

    @property
    def error(self) -> float:
        """The standard error of the mean, or 0 if the sample shows no spread."""
        if self._spread <= 1e-12 * self.squares:
            return 0.0
        return math.sqrt(self._spread / (self.count - 1) / self.count)

    @property
    def skew(self) -> float:
        """The skewness of the mean, for a sample that shows some spread."""
        third = self.cubes - 3 * self.mean * self.squares + 2 * self.mean**2 * self.total
        return third / (self.count * self.error) ** 3

    @property
    def _spread(self) -> float:
        return self.squares - self.total * self.mean


def critical_value(count: int, error_rate: float = ERROR_RATE) -> float:
    """How many standard errors make an interval that is looked at once: Student's t."""
    from scipy.special import stdtrit  # slow to import

    return float(stdtrit(count - 1, 1 - error_rate / 2)) if count > 1 else math.inf


def sequential_critical_value(count: int, error_rate: float = ERROR_RATE) -> float:
    """The same for an interval that must hold at every look at once.

    It inverts the t-test's likelihood ratio under a normal prior on the effect size. That ratio
    is a martingale, so by Ville's inequality it ever reaches 1 / error_rate at most that often.
    """
    if count < FIRST_LOOK:
        return math.inf
    weight = count + _PRIOR_PRECISION
    root = (error_rate**2 * _PRIOR_PRECISION / weight) ** (1 / count)
    return math.sqrt((count - 1) * weight * (1 - root) / (root * weight - _PRIOR_PRECISION))


def mean_estimate(sample: Moments, critical: float, bound: float) -> Estimate:
    """The mean of values that cannot lie beyond `bound` either way."""
    mean = sample.mean
    if critical == math.inf:
        below = above = math.inf
    elif sample.error:
        # Rare big wins make a mean fall short more often than Student's t allows for, so the
        # side of the long tail is widened by the first Cornish-Fisher term.
        lean = sample.skew * (2 * critical**2 + 1) / 6
        below, above = (sample.error * (critical + max(side * lean, 0)) for side in (-1, 1))
    else:
        # Every deal gave the same value, but a share of deals too small to have shown may not.
        unseen = -math.expm1(-(critical**2) / sample.count)
        below, above = unseen * (bound + mean), unseen * (bound - mean)
    # A mean that is corrected for luck can itself lie beyond the bound.
    low, high = max(mean - below, min(-bound, mean)), min(mean + above, max(bound, mean))
    return Estimate(mean, float(min(low, mean)), float(max(high, mean)))


def rate_estimate(sample: Moments, critical: float) -> Estimate:
    """The mean of shares from 0 to 1.

    The interval is that of the sample with a 0 and a 1 added, so it keeps a width at either end.
    """
    padded = sample + Moments.of(np.array([0, 1]))
    radius = critical * padded.error
    low, high = max(padded.mean - radius, 0.0), min(padded.mean + radius, 1.0)
    return Estimate(sample.mean, min(low, sample.mean), max(high, sample.mean))
