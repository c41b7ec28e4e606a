"""Rough odds on each yaku, from the player's side of the table, under the rules in force.

The model: each card still in play ends in a seat's pile by a toss of its own, so the number of a
yaku's cards that a seat will capture is binomial. The constants were fitted by play.
"""

import numpy as np

from koikoi_env.arrays import Floats, Ints
from koikoi_env.kernels import (
    NUM_CARDS,
    at,
    count,
    growth,
    hand_size,
    kernel,
    lowest,
    months_of,
    next_step,
    opt,
    sets,
    yaku_cards,
)

# A card's chance of ending in a seat's pile, with a whole hand left to play.
OWN_READY = 0.95  # the player can capture it now
OWN_HELD = 0.9  # it is in the player's hand, and waits for a match
OWN_OTHER = 0.17
OPPONENT_GUARDED = 0.057  # it is one of those first two kinds
OPPONENT_OTHER = 0.35
LAST_TURN_SHARE = 0.2  # how much of those chances remains with one card in hand

TEMPO = 2.0  # points that any yaku is worth beyond its own, since it lets its owner stop
GROWTH = 3.0  # the worth of a card beyond those that a growing yaku needs
BLOCKING = 1.1  # a point denied to the opponent, in points of one's own
WILD_CUP = 4.0  # what standing in for any card adds to the cup's worth

_STEPS = 32


def _binomial_tails() -> Floats:
    """[step, n, k]: the chance of k or more of n cards, each with a chance of step / _STEPS."""
    chance = np.linspace(0, 1, _STEPS + 1)[:, None]
    tails = np.zeros((_STEPS + 1, NUM_CARDS + 1, NUM_CARDS + 1))
    tails[:, :, 0] = 1
    for n in range(NUM_CARDS):
        tails[:, n + 1, 1:] = chance * tails[:, n, :-1] + (1 - chance) * tails[:, n, 1:]
    return tails.astype(np.float32)


_AT_LEAST = _binomial_tails()


@kernel
def value_cards(view: Ints, rules: Ints, wanted: int, worth: Floats) -> None:
    """Set `worth[card]`, for the `wanted` cards, to the points that hang on who captures it."""
    for card in range(NUM_CARDS):
        worth[card] = 0
    if rules[opt.SAKE_CUP] == opt.CUP_IS_WILD:
        worth[lowest(sets.SAKE_CUP)] = WILD_CUP
    for yaku in range(rules[opt.ROWS]):
        cards = _cards_in_play(view, rules, yaku)
        if not cards & wanted:
            continue
        at_stake = 0.0
        for seat in range(2):
            weight = 1.0 if seat == view[at.PLAYER] else BLOCKING
            at_stake += weight * _worth_of_one_more(view, rules, seat, yaku, cards)
        cards &= wanted
        while cards:
            worth[lowest(cards)] += at_stake
            cards &= cards - 1


@kernel
def _worth_of_one_more(view: Ints, rules: Ints, seat: int, yaku: int, cards: int) -> float:
    """A card is worth the yaku's points times the chance that it makes the difference."""
    missing, points = next_step(rules, yaku, view[at.PILE + seat], view[at.MONTH])
    if not 0 < missing <= count(cards):
        return 0.0
    step, others = _capture_step(view, rules, seat, cards), count(cards) - 1
    with_it: float = _AT_LEAST[step, others, missing - 1]
    without_it: float = _AT_LEAST[step, others, missing]
    decisive = (points + TEMPO) * (with_it - without_it)
    return float(decisive + GROWTH * growth(rules, yaku) * without_it)


@kernel
def next_rise(view: Ints, rules: Ints, seat: int) -> tuple[float, float]:
    """The chance that a seat's total rises again in this round, and by how much if it does."""
    no_rise, expected = 1.0, 0.0
    for yaku in range(rules[opt.ROWS]):
        cards = _cards_in_play(view, rules, yaku)
        missing, points = next_step(rules, yaku, view[at.PILE + seat], view[at.MONTH])
        if 0 < missing <= count(cards):
            chance = _AT_LEAST[_capture_step(view, rules, seat, cards), count(cards), missing]
            no_rise *= 1 - chance
            expected += chance * points
    return 1 - no_rise, expected / max(1 - no_rise, 1e-6)


@kernel
def _cards_in_play(view: Ints, rules: Ints, yaku: int) -> int:
    """A yaku's cards that are in neither pile. A yaku that is off has none."""
    in_play: int = rules[opt.DECK] & ~(view[at.PILE] | view[at.PILE + 1])
    return yaku_cards(rules, yaku, view[at.MONTH]) & in_play


@kernel
def _capture_step(view: Ints, rules: Ints, seat: int, cards: int) -> int:
    """The mean chance that a seat captures one of `cards`, as a step of `_AT_LEAST`."""
    hand, field = view[at.HAND + view[at.PLAYER]], view[at.FIELD]
    ready = count(cards & (hand | field) & months_of(hand) & months_of(field))
    held = count(cards & hand & ~months_of(field))
    other = count(cards) - ready - held
    if seat == view[at.PLAYER]:
        captures = OWN_READY * ready + OWN_HELD * held + OWN_OTHER * other
    else:
        captures = OPPONENT_GUARDED * (ready + held) + OPPONENT_OTHER * other
    later_turns = max(hand_size(view, rules, seat) - 1, 0) / max(rules[opt.HAND_SIZE] - 1, 1)
    share = LAST_TURN_SHARE + (1 - LAST_TURN_SHARE) * later_turns
    return min(int(_STEPS * share * captures / count(cards) + 0.5), _STEPS)
