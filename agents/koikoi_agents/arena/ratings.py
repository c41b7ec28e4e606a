"""Ratings from a whole round robin, in points and in Elo.

Every pairing plays the same deals, so their errors are correlated. Each rating is therefore written
as a weighted sum of the pairings' means, and takes its variance from their covariance over deals.
"""

import itertools
import math
from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from koikoi_agents.arena.statistics import (
    ERROR_RATE,
    Estimate,
    Moments,
    critical_value,
    mean_estimate,
)

Pairs = NDArray[np.void]
Matrix = NDArray[np.float64]
_ELO_PER_LOGIT = 400 / math.log(10)
_BLOCK = 4096


class Rating(NamedTuple):
    points: Estimate
    elo: Estimate
    above: frozenset[int]  # the agents that it is shown to be rated above, in points


def rate(agents: int, pairings: Sequence[Pairs], max_points: float) -> list[Rating]:
    """`pairings` are in the order of `itertools.combinations(range(agents), 2)`."""
    deals, unit = len(pairings[0]), np.eye(agents)
    sides = list(itertools.combinations(range(agents), 2))
    signs = np.array([unit[a] - unit[b] for a, b in sides])
    means, scatter = _scatter(pairings, lambda pairs: pairs["points"])

    def estimate(contrast: Matrix, error_rate: float) -> Estimate:
        weights = signs @ contrast / agents  # least squares, when all have met all
        mean, spread = float(weights @ means), float(weights @ scatter @ weights)
        sample = Moments(deals, deals * mean, max(spread, 0) + deals * mean**2)
        bound = max_points * float(np.abs(contrast).sum())
        return mean_estimate(sample, critical_value(deals, error_rate), bound)

    above: list[set[int]] = [set() for _ in range(agents)]
    for (a, b), contrast in zip(sides, signs, strict=True):
        if sign := estimate(contrast, ERROR_RATE / len(sides)).sign:  # Bonferroni
            better, worse = (a, b) if sign > 0 else (b, a)
            above[better].add(worse)
    return [
        Rating(estimate(unit[agent], ERROR_RATE), elo, frozenset(above[agent]))
        for agent, elo in enumerate(_elo(signs, pairings))
    ]


def _elo(signs: Matrix, pairings: Sequence[Pairs]) -> list[Estimate]:
    """Bradley-Terry strengths with sandwich errors, which hold even where the model does not."""
    deals = len(pairings[0])
    means, scatter = _scatter(pairings, lambda pairs: pairs["wins"] / 2 + pairs["draws"] / 4)
    # A deal won and a deal lost, added to each pairing, keep a clean sweep finite and uncertain.
    shares = (deals * means + 1) / (deals + 2)
    covariance = (scatter + np.diag(shares**2 + (1 - shares) ** 2)) / (deals + 2) ** 2

    strengths = np.zeros(signs.shape[1])
    for _ in range(200):  # Newton's method, in steps short enough never to overshoot far
        expected = 1 / (1 + np.exp(-signs @ strengths))
        information = signs.T * (expected * (1 - expected)) @ signs
        weights = np.linalg.solve(information + 1, signs.T)  # The + 1 holds the mean at zero.
        step = weights @ (shares - expected)
        strengths += step / max(1, np.abs(step).max())
        if np.abs(step).max() < 1e-10:
            break
    radii = critical_value(deals + 2) * np.sqrt(((weights @ covariance) * weights).sum(axis=1))
    table = _ELO_PER_LOGIT * np.array([strengths, strengths - radii, strengths + radii])
    return [Estimate(*row) for row in table.T.tolist()]


def _scatter(pairings: Sequence[Pairs], value: Callable[[Pairs], Matrix]) -> tuple[Matrix, Matrix]:
    """The pairings' means, and the sums over deals of products of deviations from them."""
    deals = len(pairings[0])
    totals, products = np.zeros(len(pairings)), np.zeros((len(pairings), len(pairings)))
    for start in range(0, deals, _BLOCK):
        block = np.array([value(pairs[start : start + _BLOCK]) for pairs in pairings], np.float64)
        totals += block.sum(axis=1)
        products += block @ block.T
    return totals / deals, products - np.outer(totals, totals) / deals
