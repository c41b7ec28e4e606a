"""The inputs that count cards in fixed groups, those of the built-in yaku.

Weights depend on every value here.
"""

import numpy as np

from koikoi_env.arrays import Floats, Ints
from koikoi_env.inputs import places as place
from koikoi_env.inputs.places import outcome, put
from koikoi_env.kernels import (
    NUM_CARDS,
    at,
    count,
    kernel,
    month_of,
    months_of,
    obs,
    sets,
    spread_16_bits,
)

# Cards that play the same part, and how far to count them. The last group is the round's month.
_CURTAIN, _MOON = sets.FLOWER_VIEWING ^ sets.SAKE_CUP, sets.MOON_VIEWING ^ sets.SAKE_CUP
GROUPS, _DEPTHS = np.array([
    (sets.DRY_BRIGHTS, 4), (sets.RAIN_MAN, 1), (_CURTAIN, 1), (_MOON, 1), (sets.SAKE_CUP, 1),
    (sets.ANIMALS, 6), (sets.RIBBONS, 6), (sets.CHAFF, 11), (sets.RED_RIBBONS, 3),
    (sets.BLUE_RIBBONS, 3), (sets.BOAR_DEER_BUTTERFLY, 3), (sets.BIRDS, 3), (0, 4),
]).T.copy()  # fmt: skip
NUM_GROUPS = len(GROUPS)
_SCALES = np.float32(1.5) / np.sqrt(_DEPTHS + 1, dtype=np.float32)
MOST_IN_GROUPS = np.append(np.bitwise_count(GROUPS[:-1]) * _SCALES[:-1], 4 / 2)

# The counts for each set of one month's cards: [month, set, group].
_WITHIN_MONTHS = np.arange(16) << np.arange(0, NUM_CARDS, 4)[:, None]
_MONTH_COUNTS = np.bitwise_count(_WITHIN_MONTHS[..., None] & GROUPS) * _SCALES

SUMMARY_SIZE = 272
MOVE_SIZE = 96
SECRET_SIZE = 112


@kernel
def _put_steps(out: Floats, cursor: int, value: int, steps: int) -> int:
    """A count as a row of ones, in which "four or more" is a single input.

    It writes 16 places, which takes no branch. The inputs that follow overwrite the spare zeros.
    """
    spread_16_bits((1 << min(value, steps)) - 1, out, cursor)
    return cursor + steps


@kernel
def _put_groups(out: Floats, cursor: int, cards: int, month: int) -> int:
    counts = out[cursor:]
    for group in range(NUM_GROUPS - 1):
        counts[group] = np.float32(count(cards & GROUPS[group])) * _SCALES[group]
    counts[NUM_GROUPS - 1] = count(cards & month) / 2
    return cursor + NUM_GROUPS


@kernel
def _squashed(value: int) -> np.float32:
    return np.float32(obs.squash(value))


@kernel
def _points(points: int) -> float:
    """In tens, up to a hundred, and rounded as by way of the observation that weights learnt on."""
    squashed = _squashed(points)
    return min(max(float(squashed * obs.HALF_SCALE / (1.000001 - abs(squashed)) / 10), -10), 10)


@kernel
def summarise(places: Ints, out: Floats) -> None:
    hand, field, unseen = (
        places[place.HAND] | places[place.PENDING],
        places[place.FIELD],
        places[place.UNSEEN],
    )
    held, lying = months_of(hand), months_of(field)
    contested = months_of(unseen)
    declined = months_of(places[place.DECLINED])
    passed = months_of(places[place.PASSED])
    cursor = 0
    for cards in (
        (hand | field) & held & ~contested,
        hand & lying & contested,
        hand & ~lying & contested,
        field & held & contested,
        field & ~held & ~passed,
        field & ~held & passed,
        unseen & held,
        unseen & lying & ~passed,
        unseen & declined,
        unseen & passed & ~declined,
    ):
        cursor = _put_groups(out, cursor, cards, places[place.MONTH_CARDS])

    for side in range(2):
        pile = places[place.PILE + side]
        for group in range(NUM_GROUPS):
            members = GROUPS[group] or places[place.MONTH_CARDS]
            cursor = _put_steps(out, cursor, count(pile & members), _DEPTHS[group])
        cursor = _put_steps(out, cursor, places[place.CALLS + side], 4)
        cursor = put(out, cursor, places[place.TOTAL + side] > 0)
        cursor = put(out, cursor, _points(places[place.TOTAL + side]))
        cursor = put(out, cursor, _points(places[place.STAKE + side]))
        cursor = put(out, cursor, 1 - _squashed(places[place.POINTS_LEFT + side]))

    cursor = _put_steps(out, cursor, count(places[place.HAND]), at.MAX_HAND)
    for phase in range(at.ROUND_OVER):
        cursor = put(out, cursor, places[place.PHASE] == phase)
    cursor = put(out, cursor, places[place.IS_DEALER])
    cursor = put(out, cursor, count(hand & ~lying) / 4)
    cursor = put(out, cursor, count(hand & lying) / 4)

    rounds_left = _points(places[place.ROUNDS_LEFT]) * 10
    cursor = _put_steps(out, cursor, round(rounds_left), 11)
    lead, stake = _points(places[place.LEAD]), _points(places[place.STAKE])
    cursor = put(out, cursor, 2 * _squashed(places[place.LEAD]))
    # How safe the lead is now, and how safe it would be after stopping.
    cursor = put(out, cursor, np.tanh(lead / np.sqrt(rounds_left + 0.5)))
    cursor = put(out, cursor, np.tanh((lead + stake) / np.sqrt(rounds_left + 0.01)))
    put(out, cursor, np.tanh(5 * lead))


@kernel
def describe_move(places: Ints, action: int, out: Floats) -> None:
    if action >= NUM_CARDS:
        out[action - at.STOP] = 1
        return
    month = month_of(action)
    matches = places[place.FIELD] & month
    card, captured, left, kept = outcome(places, action)
    gained = card | captured if captured else 0
    unseen = places[place.UNSEEN] & month

    cursor = 2
    for cards in (card, gained, left, kept, unseen):
        counts = _MONTH_COUNTS[np.uint64(action >> 2), np.uint64(cards >> (action & ~3) & 15)]
        for group in range(NUM_GROUPS - 1):
            cursor = put(out, cursor, counts[group])
        cursor = put(out, cursor, count(cards & places[place.MONTH_CARDS]) / 2)
    for cards in (matches, kept, unseen, places[place.PASSED] & month):
        cursor = _put_steps(out, cursor, count(cards), 3)
    cursor = put(out, cursor, places[place.PENDING] != 0)
    for cards in (
        places[place.DECLINED],
        places[place.DISCARDED],
        places[place.PLAYED],
        places[place.PILE],
    ):
        cursor = put(out, cursor, cards & month != 0)
    cursor = put(out, cursor, captured & places[place.PASSED] != 0)
    cursor = put(out, cursor, places[place.PASSED] & month & ~sets.CHAFF != 0)
    put(out, cursor, places[place.PLAYED] & month & ~sets.CHAFF != 0)


@kernel
def describe_secret(places: Ints, theirs: int, out: Floats) -> None:
    ours, field = places[place.HAND] | places[place.PENDING], places[place.FIELD]
    stock = places[place.UNSEEN] & ~theirs
    held, shared, lying = months_of(theirs), months_of(ours), months_of(field)
    cursor = 0
    for cards in (
        theirs & lying & ~shared,
        theirs & ~lying & ~shared,
        theirs & shared,
        ours & held,
        field & held & shared,
        field & held & ~shared,
        stock & held,
        stock & lying,
    ):
        cursor = _put_groups(out, cursor, cards, places[place.MONTH_CARDS])
    out[cursor:SECRET_SIZE][: count(theirs & lying)] = 1  # `_put_steps` would write past the end.
