"""`PolicyCheck`: whether the moves that a player makes are drawn from the policy that it gives."""

from collections import defaultdict

import numpy as np

from koikoi_agents.probabilities import Doubles, one_hot
from koikoi_env.arrays import Ints
from koikoi_env.game.actions import NUM_ACTIONS

_STANDARD_ERRORS = 6


class PolicyCheck:
    """Compares statistics of the moves with what the policy expects of them.

    The statistics are how often each action is taken, the probability of the move taken, and how
    often a view gets the same move twice.
    """

    def __init__(self) -> None:
        self.ruled_out = 0  # moves that had a probability of zero
        self._excess: defaultdict[object, float] = defaultdict(float)
        self._variance: defaultdict[object, float] = defaultdict(float)

    @property
    def passes(self) -> bool:
        """A few moves may differ, since rounding can change with the size of a batch."""
        return all(
            abs(excess) <= _STANDARD_ERRORS * np.sqrt(max(self._variance[statistic], 1))
            for statistic, excess in self._excess.items()
        )

    def add(self, policy: Doubles, actions: Ints, again: Ints | None = None) -> None:
        """A move for each row of the policy, and perhaps a second one that was drawn afresh."""
        moves = one_hot(actions)
        self.ruled_out += int(moves[policy == 0].sum())
        self._add("probability", policy, moves, policy)
        for action in np.flatnonzero((policy + moves).any(0)).tolist():
            self._add(action, policy, moves, np.eye(NUM_ACTIONS)[action])
        if again is not None:
            self.add(policy, again)
            self._add("repeats", policy, one_hot(again), moves)

    def _add(self, statistic: object, policy: Doubles, moves: Doubles, values: Doubles) -> None:
        """`values` is what each action would add to the statistic."""
        expected = (policy * values).sum(1)
        self._excess[statistic] += (moves * values).sum() - expected.sum()
        self._variance[statistic] += (policy * values**2).sum() - (expected**2).sum()
