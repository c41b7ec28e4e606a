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

CHANNELS = 4  # by side, the points that hang on a card and the probability that a yaku does
_MOST_POINTS = 100
_IN_TENS = np.arange(_MOST_POINTS + 1) / 10  # quicker than dividing
_WITHIN_REACH = 0.8  # the probability of capturing a card whose month one holds
_GUARDED = 0.06  # and of one whose month the other side holds
_STEPS = 64


def _binomials() -> tuple[Floats, Floats]:
    """[step, n, k]: the probabilities of exactly k, and of k or more, of n cards.

    Each card has a probability of step / _STEPS.
    """
    each = np.linspace(0, 1, _STEPS + 1)[:, None]
    exactly = np.zeros((_STEPS + 1, NUM_CARDS + 1, NUM_CARDS + 1))
    exactly[:, 0, 0] = 1
    for n in range(NUM_CARDS):
        exactly[:, n + 1] = (1 - each) * exactly[:, n]
        exactly[:, n + 1, 1:] += each * exactly[:, n, :-1]
    exactly[exactly < 1e-6] = 0  # Denormal numbers would slow every product.
    at_least = exactly[..., ::-1].cumsum(-1)[..., ::-1]
    at_least[..., 0] = 0  # The sums of `_odds` have that case in their first term.
    return exactly.astype(np.float32), at_least.astype(np.float32)


_EXACTLY, _AT_LEAST = _binomials()


def workspace(*positions: int) -> Floats:
    """Room for what each card is worth, and for what one yaku adds to that."""
    return np.empty((*positions, (NUM_CARDS + 1) * CHANNELS), np.float32)


@kernel
def _paid(places: Ints, rules: Ints, side: int, total: int) -> float:
    paid = payment(rules, total, places[place.CALLS + side], places[place.CALLS + 1 - side])
    return float(_IN_TENS[np.uint64(min(max(paid, 0), _MOST_POINTS))])


@kernel
def _pays(places: Ints, rules: Ints, side: int, gained: int) -> float:
    """What a side could stop for after capturing these cards, or 0 if its total would not rise."""
    pile = places[place.PILE + side] | gained
    total = best_total(rules, pile, places[place.MONTH], places[place.CALLS + side])[0]
    return _paid(places, rules, side, total) if total > places[place.TOTAL + side] else 0.0


@kernel
def capture_pays(places: Ints, rules: Ints, side: int, gained: int, card: int, field: int) -> float:
    """What the best capture with this card would pay."""
    paid, matches = 0.0, field & month_of(card)
    is_pick = count(matches) == 2
    while matches:
        taken = matches & -matches if is_pick else matches
        paid = max(paid, _pays(places, rules, side, gained | 1 << card | taken))
        matches ^= taken
    return paid


@kernel
def _sift(places: Ints, rules: Ints) -> None:
    """Find the only cards that may pay each side with its pile as it is, even after a discard."""
    field = places[place.FIELD] | places[place.HAND] & ~months_of(places[place.FIELD])
    for side in range(2):
        pile = places[place.PILE + side]
        places[place.MAY_PAY + side] = may_score(rules, pile, field, places[place.MONTH])


@kernel
def _put_outs(
    out: Floats, cursor: int, places: Ints, rules: Ints,
    side: int, gained: int, cards: int, field: int,
) -> int:  # fmt: skip
    """How many of `cards` would make a capture that pays, and the most and sum that they pay."""
    outs, most, together = 0, 0.0, 0.0
    cards &= months_of(field) & (-1 if gained else places[place.MAY_PAY + side])
    while cards:
        paid = capture_pays(places, rules, side, gained, lowest(cards), field)
        outs, most, together = outs + (paid > 0), max(most, paid), together + paid
        cards &= cards - 1
    if outs:
        out[cursor], out[cursor + 1] = np.sqrt(outs) / 2, most
        out[cursor + 2] = np.sqrt(together) / 2
    return cursor + 3


@kernel
def _odds(
    wanted: int, near: int, near_step: int, far: int, far_step: int
) -> tuple[np.float32, np.float32, np.float32]:
    """The probability of capturing `wanted` or more from two kinds of card, near and far.

    Then, for a card of each kind, the probability that it decides: the others fall one short.
    The five sums share one loop, whose end a processor cannot predict.
    """
    u = np.uint64  # An unsigned index spares the check for a negative one.
    exactly, tails = _EXACTLY[u(near_step)], _AT_LEAST[u(near_step)]
    all_near, one_fewer = u(near), u(max(near - 1, 0))
    nears, other_nears = exactly[all_near], exactly[one_fewer]
    fars, other_fars = _AT_LEAST[u(far_step), u(far)], _AT_LEAST[u(far_step), u(max(far - 1, 0))]
    made = but_far = tails[all_near, u(wanted)]
    but_near = tails[one_fewer, u(wanted)]
    short_far, short_near = tails[all_near, u(wanted - 1)], tails[one_fewer, u(wanted - 1)]
    for taken in range(wanted):
        these, others, rest = nears[u(taken)], other_nears[u(taken)], wanted - taken
        made += these * fars[u(rest)]
        but_near += others * fars[u(rest)]
        but_far += these * other_fars[u(rest)]
        short_near += others * fars[u(rest - 1)]
        short_far += these * other_fars[u(rest - 1)]
    if wanted == 1:
        short_near = short_far = np.float32(1)
    return made, short_near - but_near, short_far - but_far


@kernel
def _put_prospects(
    out: Floats, cursor: int, places: Ints, rules: Ints, worth: Floats,
    side: int, near_cards: int, reach: float, draw: float,
) -> int:  # fmt: skip
    """The points that a side can hope for, and the probability of any. Adds to `worth`.

    It captures each of `near_cards` with the probability `reach`, and each other with `draw`.
    """
    near_step = int(min(reach, 1.0) * _STEPS + 0.5)
    far_step = int(min(draw, 1.0) * _STEPS + 0.5)
    in_play, month = _in_play(places), places[place.MONTH]
    hoped, none, adds = 0.0, 1.0, worth[NUM_CARDS * CHANNELS :]
    for yaku in range(rules[opt.ROWS]):
        cards = yaku_cards(rules, yaku, month) & in_play
        missing, points = next_step(rules, yaku, places[place.PILE + side], month)
        if not 0 < missing <= count(cards):
            continue
        paid = _paid(places, rules, side, places[place.TOTAL + side] + points)
        near, far = count(cards & near_cards), count(cards & ~near_cards)
        made, near_decides, far_decides = _odds(missing, near, near_step, far, far_step)
        hoped, none = hoped + float(made) * paid, none * (1 - float(made))
        # Looked up by kind, since a processor could not predict a branch on it.
        adds[0], adds[1] = far_decides * paid, far_decides
        adds[2], adds[3] = near_decides * paid, near_decides
        while cards:
            card = lowest(cards)
            channel, kind = card * CHANNELS + 2 * side, 2 * (near_cards >> card & 1)
            for part in range(2):
                worth[np.uint64(channel + part)] += adds[np.uint64(kind + part)]
            cards &= cards - 1
    return put(out, put(out, cursor, min(2 * hoped, 10.0)), 2 * (1 - none))


@kernel
def _in_play(places: Ints) -> int:
    held: int = places[place.HAND] | places[place.PENDING]
    return int(held | places[place.FIELD] | places[place.UNSEEN])


@kernel
def _put_worth(out: Floats, cursor: int, worth: Floats, cards: int) -> int:
    points = decides = their_points = decides_theirs = np.float32(0)
    while cards:
        u, first = np.uint64, lowest(cards) * CHANNELS
        points, decides = points + worth[u(first)], decides + worth[u(first + 1)]
        their_points += worth[u(first + 2)]
        decides_theirs += worth[u(first + 3)]
        cards &= cards - 1
    for total in (points, decides, their_points, decides_theirs):
        cursor = put(out, cursor, min(float(total), 10.0))
    return cursor


@kernel
def _draw_probability(places: Ints, side: int) -> float:
    return float(places[place.TURNS + side] / max(count(_in_play(places)), 1))


@kernel
def _reach_probability(places: Ints, side: int, near: int) -> float:
    return float(_WITHIN_REACH * min(2 * places[place.TURNS + side] / max(count(near), 1), 1.0))


@kernel
def summarise(places: Ints, rules: Ints, worth: Floats, out: Floats) -> None:
    """Also fills `worth` and MAY_PAY, for `describe_move`."""
    hand = places[place.HAND] | places[place.PENDING]
    field, unseen = places[place.FIELD], places[place.UNSEEN]
    held, lying = months_of(hand), months_of(field)
    near = (hand | field) & held
    worth[:] = 0
    reach, draw = _reach_probability(places, 0, near), _draw_probability(places, 0)
    cursor = _put_prospects(out, 0, places, rules, worth, 0, near, reach, draw)
    draw = 2 * _draw_probability(places, 1)  # An unknown hand is as good as more draws.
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
    _sift(places, rules)
    undeclined = unseen & ~months_of(places[place.DECLINED] | places[place.PASSED])
    for side, cards in ((0, hand), (0, unseen), (1, unseen), (1, undeclined)):
        cursor = _put_outs(out, cursor, places, rules, side, 0, cards, field)


@kernel
def describe_move(places: Ints, rules: Ints, worth: Floats, action: int, out: Floats) -> None:
    card, captured, left, kept = outcome(places, action)
    gained, month = card | captured if captured else 0, month_of(action)
    unseen = places[place.UNSEEN]
    cursor = 0
    for cards in (gained, left | kept, unseen & month):
        cursor = _put_worth(out, cursor, worth, cards)
    field = places[place.FIELD] & ~month | left
    paid = _pays(places, rules, 0, gained) if gained else 0.0
    cursor = put(out, put(out, cursor, paid > 0), paid)
    cursor = put(out, cursor, _pays(places, rules, 0, gained | left | kept | unseen & month))
    pile, hand = places[place.PILE] | gained, places[place.HAND] & ~card
    may_pay = may_score(rules, pile, field, places[place.MONTH]) if gained else -1
    for side, cards in ((0, hand & may_pay), (0, unseen & may_pay), (1, unseen & month)):
        cursor = _put_outs(out, cursor, places, rules, side, 0 if side else gained, cards, field)


@kernel
def describe_secret(places: Ints, rules: Ints, theirs: int, worth: Floats, out: Floats) -> None:
    ours, field = places[place.HAND] | places[place.PENDING], places[place.FIELD]
    stock = places[place.UNSEEN] & ~theirs
    held, shared, lying = months_of(theirs), months_of(ours), months_of(field)
    worth[:] = 0
    cursor = 0
    for side, near in enumerate(((ours | field) & shared, theirs | field & held & ~shared)):
        reach, draw = _reach_probability(places, side, near), _draw_probability(places, side)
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
    _sift(places, rules)
    for side, cards in ((1, theirs), (1, theirs & ~shared), (1, stock), (0, stock)):
        cursor = _put_outs(out, cursor, places, rules, side, 0, cards, field)
