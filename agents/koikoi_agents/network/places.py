"""An observation read back into card sets, which the kernels that describe a position share."""

from koikoi_env.arrays import Floats, Ints
from koikoi_env.kernels import NUM_CARDS, at, count, kernel, month_of, months_of, obs, whole_month

# The observation's planes, in their order, then two more sets.
PLACES = 12
(
    HAND, FIELD, PILE, OPPONENT_PILE, UNSEEN, PENDING,
    PLAYED, DISCARDED, PASSED, DECLINED, MONTH, LEGAL,
) = range(PLACES)  # fmt: skip


@kernel
def read_places(observation: Floats, places: Ints) -> None:
    for plane in range(MONTH):
        cards = 0
        for card, value in enumerate(observation[plane * NUM_CARDS : (plane + 1) * NUM_CARDS]):
            cards |= (value > 0) << card
        places[plane] = cards
    places[MONTH] = 0
    for month in range(12):
        places[MONTH] |= whole_month(month + 1) * (observation[obs.MONTH + month] > 0)

    if not observation[obs.TO_MOVE]:
        places[LEGAL] = 1 << at.STOP  # The action that collects the result of a finished match.
    elif observation[obs.PHASE + at.DECIDING]:
        places[LEGAL] = 1 << at.STOP | 1 << at.KOIKOI
    elif places[PENDING]:
        places[LEGAL] = places[FIELD] & months_of(places[PENDING])
    else:
        places[LEGAL] = places[HAND]


@kernel
def outcome(places: Ints, action: int) -> tuple[int, int, int, int]:
    """The card that a move plays, those that it captures, and its month's on the field and in hand.

    A card that matches two is taken to capture the first.
    """
    month = month_of(action)
    matches = places[FIELD] & month
    card = places[PENDING] or 1 << action
    if places[PENDING]:
        captured = 1 << action
    else:
        captured = matches & -matches if count(matches) == 2 else matches
    left = matches & ~captured if captured else card
    return card, captured, left, places[HAND] & month & ~card


@kernel
def put(out: Floats, cursor: int, value: float) -> int:
    """As every `put` kernel does, write from `out[cursor]` on, and return the next free place."""
    out[cursor] = value
    return cursor + 1
