"""Ratings from a whole round robin, in points and in Elo.

Every pairing plays the same deals, so their errors are correlated. A rating's interval therefore
comes from how it varies from deal to deal, never from adding up the pairings' own variances.
"""

import itertools
import math
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from koikoi_agents.arena.statistics.estimates import ERROR_RATE, Estimate, Moments, critical_value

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
    unit = np.eye(agents)
    sides = list(itertools.combinations(range(agents), 2))
    signs = np.array([unit[a] - unit[b] for a, b in sides])

    ratings, gaps = [Moments()] * agents, [Moments()] * len(sides)
    for block in _blocks(pairings):
        # Least squares, when all have met all. Each deal gives ratings of its own.
        by_deal = signs.T @ block["points"] / agents
        ratings = [old + Moments.of(new) for old, new in zip(ratings, by_deal, strict=True)]
        gaps = [old + Moments.of(new) for old, new in zip(gaps, signs @ by_deal, strict=True)]

    above: list[set[int]] = [set() for _ in range(agents)]
    for (a, b), gap in zip(sides, gaps, strict=True):
        if sign := gap.estimate(2 * max_points, ERROR_RATE / len(sides)).sign:  # Bonferroni
            better, worse = (a, b) if sign > 0 else (b, a)
            above[better].add(worse)
    return [
        Rating(rating.estimate(max_points), elo, frozenset(worse))
        for rating, elo, worse in zip(ratings, _elo(signs, pairings), above, strict=True)
    ]


def _elo(signs: Matrix, pairings: Sequence[Pairs]) -> list[Estimate]:
    """Bradley-Terry strengths with sandwich errors, which hold even where the model does not."""
    deals = len(pairings[0])
    totals, products = np.zeros(len(pairings)), np.zeros((len(pairings), len(pairings)))
    for block in _blocks(pairings):
        scores = block["wins"] / 2 + block["draws"] / 4
        totals += scores.sum(axis=1)
        products += scores @ scores.T
    scatter = products - np.outer(totals, totals) / deals
    # A deal won and a deal lost, added to each pairing, keep a clean sweep finite and uncertain.
    shares = (totals + 1) / (deals + 2)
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


def _blocks(pairings: Sequence[Pairs]) -> Iterator[Pairs]:
    """A few thousand deals at a time, a row for each pairing."""
    for start in range(0, len(pairings[0]), _BLOCK):
        yield np.stack([pairs[start : start + _BLOCK] for pairs in pairings])
