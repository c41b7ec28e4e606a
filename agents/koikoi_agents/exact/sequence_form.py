"""Strategies in a `GameTree`, and best responses to them.

A strategy is an array with a chance for each sequence: that of its last action, once its
information set is reached. One array holds both seats'. A set always comes after its parent.
"""

from typing import NamedTuple

import numpy as np

from koikoi_agents.exact.keys import kinds_of
from koikoi_agents.exact.tree import GameTree
from koikoi_agents.exact.walk import Table
from koikoi_agents.probabilities import Doubles
from koikoi_env.arrays import Ints
from koikoi_env.kernels import NUM_ACTIONS, count, kernel, legal_actions, lowest


class Responses(NamedTuple):
    """What a best response wins in a round from a strategy, and what the strategy's dealer wins."""

    as_dealer: float
    as_non_dealer: float
    dealer_value: float

    @property
    def exploitability(self) -> float:
        return (self.as_dealer + self.as_non_dealer) / 2


def best_responses(tree: GameTree, strategy: Table) -> Responses:
    reach, values = np.empty(tree.num_sequences), np.zeros(tree.num_sequences)
    for seat in (0, 1):
        find_reach(tree.sets, tree.starts, strategy, seat, reach)
    for seat in (0, 1):
        add_payments(tree.endings, reach, seat, values)
    dealer_value = _expected(tree.endings, reach)
    _take_best(tree.sets, tree.starts, values)
    return Responses(float(values[0]), float(values[1]), dealer_value)


@kernel
def find_reach(sets: Table, starts: Table, strategy: Table, seat: int, reach: Doubles) -> None:
    """The chance that a seat plays each of its sequences, if the cards and the other seat allow."""
    reach[seat] = 1
    for number in range(len(sets)):
        if sets[number]["seat"] == seat:
            before = reach[sets[number]["parent"]]
            for sequence in range(starts[number], starts[number + 1]):
                reach[sequence] = before * strategy[sequence]


@kernel
def add_payments(endings: Table, reach: Doubles, seat: int, values: Doubles) -> None:
    """Add what each of a seat's sequences is paid in the games that end with no further choice."""
    sign = 1 - 2 * seat
    for row in range(len(endings)):
        sequences = endings[row]["sequences"]
        values[sequences[seat]] += sign * endings[row]["points"] * reach[sequences[1 - seat]]


@kernel
def _expected(endings: Table, reach: Doubles) -> float:
    total = 0.0
    for row in range(len(endings)):
        sequences = endings[row]["sequences"]
        total += endings[row]["points"] * reach[sequences[0]] * reach[sequences[1]]
    return total


@kernel
def _take_best(sets: Table, starts: Table, values: Doubles) -> None:
    for number in range(len(sets) - 1, -1, -1):
        best = -np.inf
        for sequence in range(starts[number], starts[number + 1]):
            best = max(best, values[sequence])
        values[sets[number]["parent"]] += best


@kernel
def set_chances(views: Ints, alike: Ints, chances: Doubles, firsts: Table, out: Doubles) -> None:
    """Write rows of a policy into a strategy, from the sequence `firsts[row]` on."""
    for row in range(len(views)):
        legal = legal_actions(views[row])
        kinds = kinds_of(legal, alike)
        for place in range(count(kinds)):
            out[firsts[row] + place] = 0
        while legal:
            place = count(kinds & (1 << lowest(alike[lowest(legal)])) - 1)
            out[firsts[row] + place] += chances[row, lowest(legal)]
            legal &= legal - 1


@kernel
def get_chances(views: Ints, alike: Ints, strategy: Table, firsts: Ints, out: Doubles) -> None:
    """The reverse, with -1 for a view without a choice. Twins share their chance equally."""
    for row in range(len(views)):
        legal = legal_actions(views[row])
        kinds = kinds_of(legal, alike)
        for action in range(NUM_ACTIONS):
            out[row, action] = 0
            if legal >> action & 1:
                place = count(kinds & (1 << lowest(alike[action])) - 1)
                sequence = min(firsts[row] + place, len(strategy) - 1)  # whatever a file says
                chance = strategy[sequence] if firsts[row] >= 0 else 1.0
                out[row, action] = chance / count(legal & alike[action])
