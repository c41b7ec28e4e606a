"""The tree of `ismcts`: a hash table with one row for each information set that search has met.

A seat's information set is its hand and the public history. Its legal actions are then the same in
every world, so a row keeps its statistics by an action's place among them.
"""

import math

import numpy as np

from koikoi_env.arrays import Ints
from koikoi_env.kernels import at, count, derive, kernel, lowest

EXPLORATION = 1.0  # in mean absolute payments, so that it suits any rules
ADVICE_PRIOR = 0.8  # the share of exploration that goes to the heuristic's action
SHRINKAGE = 4.0  # an action's mean starts from this many visits' worth of its node's mean

_FREE = -1  # Keys are never negative.

_layout = at.Layout()
KEY = _layout.field()
ADVICE = _layout.field()  # the heuristic's action
VISITS = _layout.field()
POINTS = _layout.field()  # summed over the visits, for the seat that moves here
SWING = _layout.field()  # the same, without their signs
ACTION_VISITS = _layout.field(at.MAX_HAND)
ACTION_POINTS = _layout.field(at.MAX_HAND)
_NODE_SIZE = _layout.size


def new_tree(most_nodes: int) -> Ints:
    """Room for the nodes and half as many again, in a power of two of rows."""
    return np.empty((1 << (most_nodes * 3 // 2).bit_length(), _NODE_SIZE), np.int64)


@kernel
def clear(tree: Ints) -> None:
    for row in range(len(tree)):
        tree[row, KEY] = _FREE


@kernel
def information_set(world: Ints, since_turn: int) -> int:
    """A hash of all that the player knows, among games that agree up to `since_turn`."""
    key = derive(world[at.HAND + world[at.PLAYER]], world[at.PHASE])
    for turn in range(since_turn, world[at.TURN] + 1):
        key = derive(key, world[at.TURN_LOG + turn])
    return key


@kernel
def locate(tree: Ints, key: int) -> int:
    """The row that has this key, or the free row where it belongs."""
    row = key & len(tree) - 1
    while tree[row, KEY] != key and tree[row, KEY] != _FREE:
        row = row + 1 & len(tree) - 1
    return row


@kernel
def open_node(node: Ints, key: int, advice: int) -> None:
    for slot in range(_NODE_SIZE):
        node[slot] = 0
    node[KEY], node[ADVICE] = key, advice


@kernel
def select(node: Ints, legal: int) -> int:
    """PUCT: the action with the best sum of its mean points and a bonus for being little tried."""
    mean = node[POINTS] / node[VISITS]
    bonus = EXPLORATION * (node[SWING] + 1) / math.sqrt(node[VISITS])
    other_prior = (1 - ADVICE_PRIOR) / (count(legal) - 1)
    best, best_score = lowest(legal), -np.inf
    for place in range(count(legal)):
        action, visits = lowest(legal), node[ACTION_VISITS + place]
        prior = ADVICE_PRIOR if action == node[ADVICE] else other_prior
        score = (node[ACTION_POINTS + place] + SHRINKAGE * mean) / (visits + SHRINKAGE)
        score += bonus * prior / (1 + visits)
        if score > best_score:
            best, best_score = action, score
        legal &= legal - 1
    return best


@kernel
def place_of(action: int, legal: int) -> int:
    return count(legal & (1 << action) - 1)


@kernel
def back_up(node: Ints, place: int, points: int) -> None:
    node[VISITS] += 1
    node[POINTS] += points
    node[SWING] += abs(points)
    node[ACTION_VISITS + place] += 1
    node[ACTION_POINTS + place] += points
