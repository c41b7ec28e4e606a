"""The race: moves are tried in more and more worlds, while one may still prove to be the best.

Mean returns are shrunk towards a prior that favours the moves to which the agent gives a high
probability. With few worlds, the race therefore returns the agent's own move and not a random one.
"""

import math
from collections.abc import Callable

import numpy as np

from koikoi_agents.probabilities import Doubles
from koikoi_env.arrays import Ints

Evaluate = Callable[[Ints, int], Doubles]  # (moves, n) -> their returns in n new worlds

MARGIN = 0.5  # standard errors. The real opponent is not the model, so a narrow lead seldom holds.
_ENOUGH_WORLDS = 128  # With fewer, the margin is wider.
_FIRST_WORLDS = 32
_PRIOR_WORLDS = 32  # the prior's weight, as a number of worlds
_GAIN_PER_LOGIT = 0.01  # under the prior, in standard deviations of two moves' difference
_MAX_LOGIT_GAP = 24  # how far a move that the agent never makes lies below its favourite
_UNSEEN_OUTLIER = 1.5  # Variances allow for one more world that differs by this many RMS returns.
_MIN_IMPROVEMENT = 0.25  # expected, in RMS returns over `most_worlds`. With less, a move drops out.

_erfc = np.vectorize(math.erfc)


def race(
    evaluate: Evaluate, prior: Doubles, most_worlds: int, haste: float = 1, margin: float = MARGIN
) -> int:
    """The index of the best move. Move 0 is the agent's own, and wins a tie.

    `haste` multiplies the expected improvement that a move needs to stay in. To win, a move must
    lead move 0 by `margin` standard errors, unless move 0 has dropped out.
    """
    gaps = -np.log((prior / prior.max()).clip(math.exp(-_MAX_LOGIT_GAP)))
    running, values, leader = np.arange(len(gaps)), np.empty((len(gaps), 0)), 0
    while len(running) > 1:
        count = min(max(values.shape[1], _FIRST_WORLDS), most_worlds - values.shape[1])
        values = np.hstack([values, evaluate(running, count)])
        leader = int(_gains(values, gaps[running], leader)[0].argmax())
        if values.shape[1] == most_worlds:
            break
        improvements = _expected_improvement(*_gains(values, gaps[running], leader))
        kept = improvements * most_worlds > haste * _MIN_IMPROVEMENT * _rms(values)
        kept[leader] = True
        running, values, leader = running[kept], values[kept], int(kept[:leader].sum())
    if margin and leader and running[0] == 0:
        gains, errors = _gains(values, np.zeros(len(running)), 0)
        margin *= math.sqrt(max(_ENOUGH_WORLDS / most_worlds, 1))
        if gains[leader] < margin * errors[leader]:
            return 0
    return int(running[leader])


def _gains(values: Doubles, gaps: Doubles, row: int) -> tuple[Doubles, Doubles]:
    """The posterior mean of each move's gain over the move in `row`, and its standard error."""
    gains, worlds = values - values[row], values.shape[1]
    spreads = np.sqrt(gains.var(1) + (_UNSEEN_OUTLIER * _rms(values)) ** 2 / worlds)
    prior_gains = _GAIN_PER_LOGIT * spreads * (gaps[row] - gaps)
    weight = worlds + _PRIOR_WORLDS
    return (gains.sum(1) + _PRIOR_WORLDS * prior_gains) / weight, spreads / math.sqrt(weight)


def _rms(results: Doubles) -> float:
    return float(np.sqrt(np.square(results).mean())) or 1.0


def _expected_improvement(means: Doubles, errors: Doubles) -> Doubles:
    """The mean of max(x, 0) for a normal x, where x is a move's gain over the leader."""
    z = means / errors / math.sqrt(2)
    excess: Doubles = errors * np.exp(-z * z) / math.sqrt(2 * math.pi) + means * _erfc(-z) / 2
    return excess
