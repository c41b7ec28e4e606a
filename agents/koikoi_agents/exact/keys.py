"""Information sets as 63-bit hashes, in which cards that are twins can be made to look alike.

`alike[action]` is the set of actions that it stands for. Stored solutions depend on these hashes.
"""

from collections.abc import Iterable

import numpy as np

from koikoi_env.arrays import Ints
from koikoi_env.kernels import (
    NUM_ACTIONS,
    at,
    count,
    derive,
    kernel,
    legal_actions,
    logged_call,
    logged_card,
    lowest,
    pack,
)

NO_CHOICE, NO_HISTORY = -1, -2


def alike_actions(twins: Iterable[tuple[int, ...]] = ()) -> Ints:
    alike: Ints = 1 << np.arange(NUM_ACTIONS, dtype=np.int64)
    for group in twins:
        alike[list(group)] = pack(group)
    return alike


@kernel
def kinds_of(actions: int, alike: Ints) -> int:
    """The actions that really differ, each as the lowest of its twins."""
    kinds = 0
    while actions:
        kinds |= 1 << lowest(alike[lowest(actions)])
        actions &= actions - 1
    return kinds


@kernel
def _canonical(cards: int, alike: Ints) -> int:
    """As many of each kind as `cards` has, but always the lowest of them."""
    canonical = 0
    while cards:
        canonical |= 1 << lowest(alike[lowest(cards)] & ~canonical)
        cards &= cards - 1
    return canonical


@kernel
def information_key(state: Ints, alike: Ints) -> int:
    """All that the player has seen in this round, whichever seat it sits in."""
    key = derive(_canonical(state[at.HAND + state[at.PLAYER]], alike), state[at.PHASE])
    key = derive(key, _canonical(state[at.FIELD], alike))
    for turn in range(state[at.TURN] + 1):
        word = state[at.TURN_LOG + turn]
        for drawn in range(2):
            card, captured = logged_card(word, drawn)
            if card != at.NO_CARD:
                taken = _canonical(captured << (card & ~3), alike)
                key = derive(key, taken << 7 | lowest(alike[card]) << 1 | int(logged_call(word)))
    return key


@kernel
def find_keys(views: Ints, alike: Ints, keys: Ints) -> None:
    """Each view's key, or else NO_CHOICE or NO_HISTORY."""
    for row in range(len(views)):
        view = views[row]
        if count(kinds_of(legal_actions(view), alike)) == 1:
            keys[row] = NO_CHOICE
        elif view[at.TURN] and logged_card(view[at.TURN_LOG], 0)[0] == at.NO_CARD:
            keys[row] = NO_HISTORY  # Its key could be that of the dealer's first turn.
        else:
            keys[row] = information_key(view, alike)
