"""The race: moves are tried in more and more worlds, while one may still prove to be the best.

Evidence is weighed against a prior, by which a move is the worse the less the agent likes it. So a
few worlds give the agent's own play, and not noise.
"""

import math
from collections.abc import Callable

import numpy as np

from koikoi_agents.probabilities import Doubles
from koikoi_env.arrays import Ints

Trial = Callable[[Ints, int], Doubles]  # what some of the moves bring, in so many fresh worlds

MARGIN = 0.5  # The real opponent is not the model, so a narrow lead is seldom a real one.
_ENOUGH_WORLDS = 128  # With fewer, the margin is wider.
_FIRST_WORLDS = 32
_PRIOR_WORLDS = 32  # as many worlds as the prior is worth
_LOGIT_PRICE = 0.01  # as a share of how much two moves differ in one world
_WIDEST_GAP = 24  # logits, as for a move that the agent never makes
_SURPRISE = 1.5  # typical results, by which a world that is not yet tried may tell two moves apart
_LEAST_HOPE = 0.25  # typical results, divided by the most worlds. A rival with less drops out.

_erfc = np.vectorize(math.erfc)


def race(
    trial: Trial, liking: Doubles, most_worlds: int, haste: float = 1, margin: float = MARGIN
) -> int:
    """The place of the best move. The first is the agent's own, and wins a tie.

    With more `haste`, a rival must promise more to stay in. To win, it must lead the agent's own
    move by `margin` errors, unless that has dropped out.
    """
    gaps = -np.log((liking / liking.max()).clip(math.exp(-_WIDEST_GAP)))
    running, values, leader = np.arange(len(gaps)), np.empty((len(gaps), 0)), 0
    while len(running) > 1:
        left = most_worlds - values.shape[1]
        values = np.hstack([values, trial(running, min(max(values.shape[1], _FIRST_WORLDS), left))])
        leader = int(_gains(values, gaps[running], leader)[0].argmax())
        if values.shape[1] == most_worlds:
            break
        hopes = _expected_excess(*_gains(values, gaps[running], leader))
        kept = hopes * most_worlds > haste * _LEAST_HOPE * _typical(values)
        kept[leader] = True
        running, values, leader = running[kept], values[kept], int(kept[:leader].sum())
    if margin and leader and running[0] == 0:
        gains, errors = _gains(values, np.zeros(len(running)), 0)
        margin *= math.sqrt(max(_ENOUGH_WORLDS / most_worlds, 1))
        if gains[leader] < margin * errors[leader]:
            return 0
    return int(running[leader])


def _gains(values: Doubles, gaps: Doubles, row: int) -> tuple[Doubles, Doubles]:
    """What each row is believed to gain on one of them, and the error of that belief."""
    gains, worlds = values - values[row], values.shape[1]
    spreads = np.sqrt(gains.var(1) + (_SURPRISE * _typical(values)) ** 2 / worlds)
    prior = _LOGIT_PRICE * spreads * (gaps[row] - gaps)
    weight = worlds + _PRIOR_WORLDS
    return (gains.sum(1) + _PRIOR_WORLDS * prior) / weight, spreads / math.sqrt(weight)


def _typical(results: Doubles) -> float:
    return float(np.sqrt(np.square(results).mean())) or 1.0


def _expected_excess(means: Doubles, errors: Doubles) -> Doubles:
    """The mean of max(x, 0) for a normal x: what knowing the truth about a rival would gain."""
    z = means / errors / math.sqrt(2)
    excess: Doubles = errors * np.exp(-z * z) / math.sqrt(2 * math.pi) + means * _erfc(-z) / 2
    return excess
