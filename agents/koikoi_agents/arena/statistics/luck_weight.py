"""How much of the measured luck to subtract, under rules that the critic was not trained for.

There it may misjudge positions, and subtracting all of its luck would add noise. Each deal gets
the weight that would have been best for the deals before it. That weight cannot depend on the
deal's own luck, whose mean is zero, so the mean of the points stays unbiased.
"""

from typing import Any

import numpy as np
from numpy.typing import NDArray

_CAUTION = 20  # deals; a weight from as many counts half
_MOST_WEIGHT = 1.5


class LuckWeight:
    def __init__(self) -> None:
        self._sums = np.zeros((5, 1))

    def weights(self, points: NDArray[Any], luck: NDArray[Any]) -> NDArray[np.float64]:
        """For the next deals. How the deals are cut into chunks changes nothing."""
        x, y = luck.astype(np.float64), points.astype(np.float64)
        sums = np.hstack([self._sums, [np.ones_like(x), x, y, x * x, x * y]]).cumsum(axis=1)
        self._sums = sums[:, -1:]
        count, sum_x, sum_y, sum_xx, sum_xy = sums[:, :-1]
        spread, together = count * sum_xx - sum_x**2, count * sum_xy - sum_x * sum_y
        slopes = np.divide(together, spread, out=np.zeros_like(x), where=spread > 1e-9)
        weights: NDArray[np.float64] = slopes.clip(0, _MOST_WEIGHT) * count / (count + _CAUTION)
        return weights
