"""`solve`: discounted counterfactual regret minimisation (Brown and Sandholm 2019)."""

import logging
import time

import numpy as np

from koikoi_agents.exact.sequence_form import add_payments, best_responses, find_reach
from koikoi_agents.exact.solution import Solution
from koikoi_agents.exact.tree import GameTree
from koikoi_agents.exact.walk import Table
from koikoi_agents.probabilities import Doubles
from koikoi_env import Rules
from koikoi_env.config.files import PathLike, check_writable
from koikoi_env.config.settings import number as checked_number
from koikoi_env.game.rules import RulesLike
from koikoi_env.kernels import kernel

DEFAULT_EXPLOITABILITY = 0.001
_LEAST_EXPLOITABILITY = 1e-6  # Chances are stored in single precision.
# Sets that a seat's own play avoids are averaged too, so that it still advises well after a slip.
_LEAST_REACH = 1e-6
_SECONDS_A_REPORT = 2


def solve(
    rules: RulesLike,
    out: PathLike | None = None,
    *,
    exploitability: float = DEFAULT_EXPLOITABILITY,
    progress: bool = False,
) -> Solution:
    """An agent from which no best response wins more than `exploitability` points a round.

    It is found by discounted CFR, so the `rules` must be of one round with a small deck. `out`
    names a new file to save it in, which is then a spec.

    >>> solve("tiny", exploitability=0.01).exploitability <= 0.01
    True
    """
    wanted = checked_number("exploitability", exploitability, _LEAST_EXPLOITABILITY)
    rules = Rules.load(rules)
    if out is not None:
        check_writable(out)
    tree = GameTree(rules, merge_twins=True, progress=progress)
    solver, reported = _Solver(tree), -np.inf
    while True:
        solver.iterate()
        strategy = solver.average()
        found = best_responses(tree, strategy)
        if found.exploitability <= wanted:
            break
        if time.monotonic() - reported > _SECONDS_A_REPORT:
            reported = time.monotonic()
            logging.getLogger("koikoi").info(
                "Iteration %d: exploitability %.6f", solver.iterations, found.exploitability
            )
    solution = Solution.of(tree, strategy, found, solver.iterations)
    if out is not None:
        solution.save(out)
    return solution


class _Solver:
    def __init__(self, tree: GameTree) -> None:
        self._tree, self.iterations = tree, 0
        self._regrets, self._sums, self._reach, self._values = np.zeros((4, tree.num_sequences))
        self._current = self.average()
        for seat in (0, 1):
            find_reach(tree.sets, tree.starts, self._current, seat, self._reach)

    def iterate(self) -> None:
        """Update the seats in turn, with the paper's discounts: alpha 1.5, beta 0 and gamma 2."""
        tree, t = self._tree, self.iterations + 1
        self._values[:] = 0
        for seat in (0, 1):
            add_payments(tree.endings, self._reach, seat, self._values)
            kept = t**1.5 / (t**1.5 + 1)
            _match_regrets(
                tree.sets, tree.starts, seat, kept, self._values, self._regrets, self._current
            )
            find_reach(tree.sets, tree.starts, self._current, seat, self._reach)
        _accumulate(tree.sets, tree.starts, float(t * t), self._reach, self._current, self._sums)
        self.iterations = t

    def average(self) -> Table:
        strategy = np.ones(self._tree.num_sequences, np.float32)
        _normalise(self._tree.starts, self._sums, strategy)
        return strategy


@kernel
def _match_regrets(
    sets: Table, starts: Table, seat: int, kept: float,
    values: Doubles, regrets: Doubles, strategy: Table,
) -> None:  # fmt: skip
    for number in range(len(sets) - 1, -1, -1):
        if sets[number]["seat"] != seat:
            continue
        start, stop = starts[number], starts[number + 1]
        value = 0.0
        for sequence in range(start, stop):
            value += strategy[sequence] * values[sequence]
        values[sets[number]["parent"]] += value
        for sequence in range(start, stop):
            regret = regrets[sequence] + values[sequence] - value
            regrets[sequence] = regret * (kept if regret > 0 else 0.5)
        _in_proportion(regrets, start, stop, strategy)


@kernel
def _accumulate(
    sets: Table, starts: Table, weight: float, reach: Doubles, strategy: Table, sums: Doubles
) -> None:
    for number in range(len(sets)):
        share = weight * max(reach[sets[number]["parent"]], _LEAST_REACH)
        for sequence in range(starts[number], starts[number + 1]):
            sums[sequence] += share * strategy[sequence]


@kernel
def _normalise(starts: Table, weights: Doubles, strategy: Table) -> None:
    for number in range(len(starts) - 1):
        _in_proportion(weights, starts[number], starts[number + 1], strategy)


@kernel
def _in_proportion(weights: Doubles, start: int, stop: int, strategy: Table) -> None:
    """Chances in proportion to the positive weights, or equal ones if there are none."""
    total = 0.0
    for sequence in range(start, stop):
        total += max(weights[sequence], 0.0)
    for sequence in range(start, stop):
        strategy[sequence] = max(weights[sequence], 0.0) / total if total else 1 / (stop - start)
