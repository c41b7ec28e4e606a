"""The inputs that are read from the yaku table, and so mean the same under any rules.

Some come from the scoring itself: what a move's `outcome` would pay, and how many cards would bring
a capture that pays. The others weigh each card by rough odds on the yaku that it serves. Side 0 is
the player and side 1 the opponent, and points are in tens. Weights depend on every value here.
"""

import numpy as np

from koikoi_env.arrays import Floats, Ints
from koikoi_env.inputs import places as place
from koikoi_env.inputs.places import outcome, put
from koikoi_env.kernels import (
    NUM_CARDS,
    best_total,
    count,
    kernel,
    lowest,
    may_score,
    month_of,
    months_of,
    next_step,
    opt,
    payment,
    yaku_cards,
)

SUMMARY_SIZE = 48
MOVE_SIZE = 24
SECRET_SIZE = 48

_CHANNELS = 4  # by side, the points that hang on a card and the chance that a yaku does
_MOST_POINTS = 100
_WITHIN_REACH = 0.8  # the chance of capturing a card whose month one holds
_GUARDED = 0.06  # and of one whose month the other side holds
_STEPS = 64


def _binomials() -> Floats:
    """[step, n, k]: the chance of exactly k of n cards, each with a chance of step / _STEPS."""
    chance = np.linspace(0, 1, _STEPS + 1)[:, None]
    exactly = np.zeros((_STEPS + 1, NUM_CARDS + 1, NUM_CARDS + 1))
    exactly[:, 0, 0] = 1
    for n in range(NUM_CARDS):
        exactly[:, n + 1] = (1 - chance) * exactly[:, n]
        exactly[:, n + 1, 1:] += chance * exactly[:, n, :-1]
    return np.where(exactly < 1e-6, 0, exactly)  # Denormal numbers would slow every product.


_EXACTLY = _binomials().astype(np.float32)
_AT_LEAST = _binomials()[..., ::-1].cumsum(-1)[..., ::-1].astype(np.float32)


def workspace() -> Floats:
    """Room for what each card is worth."""
    return np.empty(NUM_CARDS * _CHANNELS, np.float32)


@kernel
def _paid(places: Ints, rules: Ints, side: int, total: int) -> float:
    paid = payment(rules, total, places[place.CALLS + side], places[place.CALLS + 1 - side])
    return min(paid, _MOST_POINTS) / 10


@kernel
def _pays(places: Ints, rules: Ints, side: int, gained: int) -> float:
    """What a side could stop for after capturing these cards, or 0 if its total would not rise."""
    pile = places[place.PILE + side] | gained
    total = best_total(rules, pile, places[place.MONTH], places[place.CALLS + side])[0]
    return _paid(places, rules, side, total) if total > places[place.TOTAL + side] else 0.0


@kernel
def _put_outs(
    out: Floats, cursor: int, places: Ints, rules: Ints,
    side: int, gained: int, cards: int, field: int,
) -> int:  # fmt: skip
    """How many of `cards` would make a capture that pays, and the most and sum that they pay."""
    outs, most, together = 0, 0.0, 0.0
    cards &= months_of(field)
    cards &= may_score(rules, places[place.PILE + side] | gained, field, places[place.MONTH])
    while cards:
        card = cards & -cards
        matches = field & month_of(lowest(cards))
        if count(matches) == 2:
            first = matches & -matches
            paid = max(
                _pays(places, rules, side, gained | card | first),
                _pays(places, rules, side, gained | card | matches ^ first),
            )
        else:
            paid = _pays(places, rules, side, gained | card | matches)
        outs, most, together = outs + (paid > 0), max(most, paid), together + paid
        cards ^= card
    cursor = put(out, cursor, np.sqrt(outs) / 2)
    cursor = put(out, cursor, most)
    return put(out, cursor, np.sqrt(together) / 2)


@kernel
def _at_least(wanted: int, near: int, near_step: int, far: int, far_step: int) -> np.float32:
    """The chance of capturing `wanted` or more from two kinds of card, each with its own odds."""
    nears = _EXACTLY[np.uint64(near_step), np.uint64(near)]
    fars = _AT_LEAST[np.uint64(far_step), np.uint64(far)]
    chance = _AT_LEAST[np.uint64(near_step), np.uint64(near), np.uint64(wanted)]
    for taken in range(np.uint64(wanted)):  # An unsigned index spares the check for a negative one.
        chance += nears[taken] * fars[np.uint64(wanted) - taken]
    return np.float32(chance if wanted else 1)


@kernel
def _decides(missing: int, near: int, near_step: int, far: int, far_step: int) -> np.float32:
    """The chance that so many other cards fall just one short, so that one more card decides."""
    others = max(near, 0), near_step, max(far, 0), far_step
    return _at_least(missing - 1, *others) - _at_least(missing, *others)


@kernel
def _put_prospects(
    out: Floats, cursor: int, places: Ints, rules: Ints, worth: Floats,
    side: int, near_cards: int, near_chance: float, far_chance: float,
) -> int:  # fmt: skip
    """The points that a side can hope for, and its chance of any. Adds its channels to `worth`."""
    near_step = int(min(near_chance, 1.0) * _STEPS + 0.5)
    far_step = int(min(far_chance, 1.0) * _STEPS + 0.5)
    in_play, month = _in_play(places), places[place.MONTH]
    hoped, none = 0.0, 1.0
    for yaku in range(rules[opt.ROWS]):
        cards = yaku_cards(rules, yaku, month) & in_play
        missing, points = next_step(rules, yaku, places[place.PILE + side], month)
        if not 0 < missing <= count(cards):
            continue
        paid = _paid(places, rules, side, places[place.TOTAL + side] + points)
        near, far = count(cards & near_cards), count(cards & ~near_cards)
        chance = _at_least(missing, near, near_step, far, far_step)
        hoped, none = hoped + float(chance) * paid, none * (1 - float(chance))
        near_decides = _decides(missing, near - 1, near_step, far, far_step)
        far_decides = _decides(missing, near, near_step, far - 1, far_step)
        while cards:
            decisive = near_decides if cards & -cards & near_cards else far_decides
            channel = np.uint64(lowest(cards) * _CHANNELS + 2 * side)
            worth[channel] += np.float32(decisive * paid)
            worth[channel + np.uint64(1)] += decisive
            cards &= cards - 1
    return put(out, put(out, cursor, min(2 * hoped, 10.0)), 2 * (1 - none))


@kernel
def _in_play(places: Ints) -> int:
    held: int = places[place.HAND] | places[place.PENDING]
    return int(held | places[place.FIELD] | places[place.UNSEEN])


@kernel
def _put_worth(out: Floats, cursor: int, worth: Floats, cards: int) -> int:
    points = chance = their_points = their_chance = np.float32(0)
    while cards:
        card = worth[np.uint64(lowest(cards) * _CHANNELS) :]
        points, chance = points + card[0], chance + card[1]
        their_points, their_chance = their_points + card[2], their_chance + card[3]
        cards &= cards - 1
    for total in (points, chance, their_points, their_chance):
        cursor = put(out, cursor, min(float(total), 10.0))
    return cursor


@kernel
def _draw_chance(places: Ints, side: int) -> float:
    return float(places[place.TURNS + side] / max(count(_in_play(places)), 1))


@kernel
def _reach_chance(places: Ints, side: int, near: int) -> float:
    return float(_WITHIN_REACH * min(2 * places[place.TURNS + side] / max(count(near), 1), 1.0))


@kernel
def summarise(places: Ints, rules: Ints, worth: Floats, out: Floats) -> None:
    """Also fills `worth`, for `describe_move`."""
    hand = places[place.HAND] | places[place.PENDING]
    field, unseen = places[place.FIELD], places[place.UNSEEN]
    held, lying = months_of(hand), months_of(field)
    near = (hand | field) & held
    worth[:] = 0
    reach, draw = _reach_chance(places, 0, near), _draw_chance(places, 0)
    cursor = _put_prospects(out, 0, places, rules, worth, 0, near, reach, draw)
    draw = 2 * _draw_chance(places, 1)  # An unknown hand is as good as more draws.
    cursor = _put_prospects(out, cursor, places, rules, worth, 1, near, _GUARDED, draw)
    for cards in (
        hand & lying,
        hand & ~lying,
        field & held,
        field & ~held & ~months_of(places[place.PASSED]),
        field & ~held & months_of(places[place.PASSED]),
        unseen & held,
        unseen & lying,
        unseen & ~held & ~lying,
    ):
        cursor = _put_worth(out, cursor, worth, cards)
    cursor = _put_outs(out, cursor, places, rules, 0, 0, hand, field)
    cursor = _put_outs(out, cursor, places, rules, 0, 0, unseen, field)
    cursor = _put_outs(out, cursor, places, rules, 1, 0, unseen, field)
    undeclined = unseen & ~months_of(places[place.DECLINED] | places[place.PASSED])
    _put_outs(out, cursor, places, rules, 1, 0, undeclined, field)


@kernel
def describe_move(places: Ints, rules: Ints, worth: Floats, action: int, out: Floats) -> None:
    card, captured, left, kept = outcome(places, action)
    gained, month = card | captured if captured else 0, month_of(action)
    unseen = places[place.UNSEEN]
    cursor = 0
    for cards in (gained, left | kept, unseen & month):
        cursor = _put_worth(out, cursor, worth, cards)
    field = places[place.FIELD] & ~month | left
    paid = _pays(places, rules, 0, gained)
    cursor = put(out, put(out, cursor, paid > 0), paid)
    cursor = put(out, cursor, _pays(places, rules, 0, gained | left | kept | unseen & month))
    cursor = _put_outs(out, cursor, places, rules, 0, gained, places[place.HAND] & ~card, field)
    cursor = _put_outs(out, cursor, places, rules, 0, gained, unseen, field)
    _put_outs(out, cursor, places, rules, 1, 0, unseen & month, field)


@kernel
def describe_secret(places: Ints, rules: Ints, theirs: int, worth: Floats, out: Floats) -> None:
    ours, field = places[place.HAND] | places[place.PENDING], places[place.FIELD]
    stock = places[place.UNSEEN] & ~theirs
    held, shared, lying = months_of(theirs), months_of(ours), months_of(field)
    worth[:] = 0
    cursor = 0
    for side, near in enumerate(((ours | field) & shared, theirs | field & held & ~shared)):
        reach, draw = _reach_chance(places, side, near), _draw_chance(places, side)
        cursor = _put_prospects(out, cursor, places, rules, worth, side, near, reach, draw)
    for cards in (
        (theirs | field) & held & lying & ~shared,
        theirs & ~lying & ~shared,
        theirs & shared,
        ours & held,
        field & held & shared,
        (ours | field) & shared & lying & ~held,
        field & ~held & ~shared,
        stock & held,
    ):
        cursor = _put_worth(out, cursor, worth, cards)
    cursor = _put_outs(out, cursor, places, rules, 1, 0, theirs, field)
    cursor = _put_outs(out, cursor, places, rules, 1, 0, theirs & ~shared, field)
    cursor = _put_outs(out, cursor, places, rules, 1, 0, stock, field)
    _put_outs(out, cursor, places, rules, 0, 0, stock, field)
