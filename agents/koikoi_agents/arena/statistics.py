"""Means with intervals. The unit is always the deal: its two matches share their luck."""

import dataclasses
import math
from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

ERROR_RATE = 0.05
FIRST_LOOK = 100  # deals; fewer say too little about the spread of such heavy-tailed scores
_PRIOR_PRECISION = 100  # makes the sequential interval tightest near a thousand deals
_BLOCK = 1 << 14


class Estimate(NamedTuple):
    value: float
    low: float
    high: float

    @property
    def ci95(self) -> list[float]:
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

    @classmethod
    def of(cls, values: NDArray[Any]) -> Self:
        total = squares = 0.0
        for start in range(0, len(values), _BLOCK):
            block = values[start : start + _BLOCK].astype(np.float64)
            total += float(block.sum())
            squares += float(np.square(block).sum())
        return cls(len(values), total, squares)

    def __add__(self, other: "Moments") -> "Moments":
        return Moments(
            self.count + other.count, self.total + other.total, self.squares + other.squares
        )

    @property
    def mean(self) -> float:
        return self.total / self.count

    @property
    def error(self) -> float:
        """The standard error of the mean, or 0 if the sample shows no spread."""
        spread = self.squares - self.total * self.mean
        if spread <= 1e-12 * self.squares:
            return 0.0
        return math.sqrt(spread / (self.count - 1) / self.count)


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
    if sample.error or critical == math.inf:
        radius = critical * sample.error if sample.error else 2 * bound
    else:
        # Every deal gave the same value, but a share of deals too small to have shown may not.
        radius = -math.expm1(-(critical**2) / sample.count) * (bound + abs(sample.mean))
    mean = sample.mean
    return Estimate(
        mean, min(mean, max(mean - radius, -bound)), max(mean, min(mean + radius, bound))
    )


def rate_estimate(sample: Moments, critical: float) -> Estimate:
    """The mean of shares from 0 to 1.

    The interval is that of the sample with a 0 and a 1 added, so it keeps a width at either end.
    """
    padded = sample + Moments(2, 1.0, 1.0)
    radius = critical * padded.error
    low, high = max(padded.mean - radius, 0.0), min(padded.mean + radius, 1.0)
    return Estimate(sample.mean, min(low, sample.mean), max(high, sample.mean))
