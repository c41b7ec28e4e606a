"""The inputs that weigh cards by the probability that the opponent holds them.

Each describes the table after one move, and before its draw. Weights depend on every value here.
"""

import numpy as np

from koikoi_env.arrays import Flags, Floats, Ints
from koikoi_env.inputs import places as place
from koikoi_env.inputs.places import outcome, put
from koikoi_env.inputs.yaku_inputs import CHANNELS, capture_pays
from koikoi_env.kernels import NUM_CARDS, at, count, kernel, lowest, may_score, month_of, months_of

MOVE_SIZE = 72

# Each card's probability of being held, of being among the next three drawn, of belonging to a
# month that the opponent holds, and of belonging to one that it does not.
_HELD, _DRAWN, _CONTESTED, _SAFE = range(4)


def members(cards: Ints) -> Flags:
    """(N, 48): which cards each set has."""
    return (cards[:, None] & 1 << np.arange(NUM_CARDS)).astype(bool)


def held_probabilities(logits: Floats, cards: Ints, sizes: Ints) -> Floats:
    """(N, 48), and 0 outside `cards`. Logits are shifted until a row sums to its hand's size."""
    logits = np.where(members(cards), logits, np.float32(-1e30))
    odds, held = np.exp((logits - logits.max(1, keepdims=True)).clip(-30)), np.zeros_like(logits)
    _fit_sizes(odds, cards, sizes.astype(np.int64), held)
    return held


def describe_moves(
    places: Ints, rules: Ints, owners: Ints, actions: Ints, worth: Floats, held: Floats
) -> Floats:
    """A row for each action. `owners`, `actions` and `worth` are as in `Features`."""
    rows = np.zeros((len(actions), MOVE_SIZE), np.float32)
    weights = np.empty((4, NUM_CARDS), np.float32)
    _describe_all(places, rules, owners, actions, worth, held, weights, rows)
    return rows


@kernel
def _fit_sizes(odds: Floats, cards: Ints, sizes: Ints, held: Floats) -> None:
    """By Newton's method from a scale of 0, which cannot overshoot, as the sum is concave."""
    for i in range(len(odds)):
        scale = 0.0
        for _ in range(64):
            missing, slope, left = float(sizes[i]), 0.0, cards[i]
            while left:
                card = lowest(left)
                not_held = 1 / (1 + scale * odds[i, card])
                held[i, card] = 1 - not_held
                missing, slope = missing - (1 - not_held), slope + odds[i, card] * not_held**2
                left &= left - 1
            if missing < 1e-5 or not slope:
                break
            scale += missing / slope


@kernel
def _describe_all(
    places: Ints, rules: Ints, owners: Ints, actions: Ints, worth: Floats,
    held: Floats, weights: Floats, out: Floats,
) -> None:  # fmt: skip
    for row, i in enumerate(owners):
        if row == 0 or i != owners[row - 1]:
            _weigh(places[i], held[i], weights)
        if actions[row] != at.STOP:  # What that pays is certain.
            _describe_move(places[i], rules, worth[i], weights, actions[row], out[row])


@kernel
def _weigh(places: Ints, held: Floats, weights: Floats) -> None:
    stock = max(count(places[place.UNSEEN]) - places[place.TURNS + 1], 1)
    for first in range(0, NUM_CARDS, 4):
        safe = 1.0
        for card in range(first, first + 4):
            safe *= 1 - held[card]
        for card in range(first, first + 4):
            weights[_HELD, card] = held[card]
            weights[_DRAWN, card] = (1 - held[card]) * min(3 / stock, 1)
            weights[_CONTESTED, card], weights[_SAFE, card] = 1 - safe, safe


@kernel
def _describe_move(
    places: Ints, rules: Ints, worth: Floats, weights: Floats, action: int, out: Floats
) -> None:
    hand, field, unseen = places[place.HAND], places[place.FIELD], places[place.UNSEEN]
    month = gained = left = kept = 0
    if action < NUM_CARDS:
        card, captured, left, kept = outcome(places, action)
        month, gained = month_of(action), card | captured if captured else 0
        hand, field = hand & ~card, field & ~month | left
    ours, lying = months_of(hand), months_of(field)
    cursor = 0
    for kind, cards in (
        (_HELD, unseen & month),
        (_HELD, unseen & lying),
        (_HELD, unseen & ours),
        (_HELD, unseen & ~lying & ~ours),
        (_DRAWN, unseen & lying),
        (_CONTESTED, gained),
        (_CONTESTED, left),
        (_CONTESTED, kept),
        (_CONTESTED, field & ours),
        (_CONTESTED, field & ~ours),
        (_CONTESTED, hand & lying),
        (_CONTESTED, hand & ~lying),
    ):
        cursor = _put_worth(out, cursor, worth, weights[kind], cards)

    may_pay = may_score(rules, places[place.PILE] | gained, field, places[place.MONTH])
    threats = unseen & places[place.MAY_PAY + 1]
    for kind, side, cards in (
        (_HELD, 1, threats),
        (_DRAWN, 1, threats),
        (_DRAWN, 0, unseen & may_pay),
        (_SAFE, 0, hand & may_pay),
    ):
        none, most, together, outs = 1.0, 0.0, 0.0, cards & lying
        while outs:
            weight = weights[kind, lowest(outs)]
            paid = capture_pays(places, rules, side, 0 if side else gained, lowest(outs), field)
            none, most = none * (1 - weight * int(paid > 0)), max(most, weight * paid)
            together += weight * paid
            outs &= outs - 1
        cursor = put(out, put(out, put(out, cursor, 1 - none), most), min(together, 10.0))


@kernel
def _put_worth(out: Floats, cursor: int, worth: Floats, weights: Floats, cards: int) -> int:
    """The weighted sums of what these cards are worth, and of their number."""
    sums = out[cursor:]
    while cards:
        card = lowest(cards)
        for channel in range(CHANNELS):
            sums[channel] += weights[card] * min(worth[card * CHANNELS + channel], np.float32(3))
        sums[CHANNELS] += weights[card] / 2
        cards &= cards - 1
    return cursor + CHANNELS + 1
