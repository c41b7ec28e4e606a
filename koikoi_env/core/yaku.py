"""Scoring: what a pile is worth, and what its owner is paid for it."""

import numpy as np

from koikoi_env.arrays import Ints
from koikoi_env.core import cardsets as sets
from koikoi_env.core import options as opt
from koikoi_env.core.cardsets import count, lowest, whole_month
from koikoi_env.core.jit import kernel
from koikoi_env.core.yaku_table import YAKU, row_of

NUM_YAKU = len(YAKU)
CARDS = np.array([yaku.cards for yaku in YAKU])
NEEDED = np.array([yaku.needed for yaku in YAKU])
GROWS = np.array([yaku.grows for yaku in YAKU])


def _yaku_set(*keys: str) -> int:
    """Yaku are held in sets as cards are: bit n stands for row n of the table."""
    return sets.pack(map(row_of, keys))


BRIGHT_YAKU = _yaku_set("five_brights", "four_brights", "rainy_four_brights", "three_brights")
RAINY_FOUR_BRIGHTS = _yaku_set("rainy_four_brights")
VIEWINGS = _yaku_set("flower_viewing", "moon_viewing")
DRINKING_PARTY = _yaku_set("drinking_party")
ANIMAL_SET, ANY_ANIMALS = _yaku_set("boar_deer_butterfly"), _yaku_set("animals")
RIBBON_SETS, ANY_RIBBONS = _yaku_set("red_ribbons", "blue_ribbons"), _yaku_set("ribbons")
THREE_BRIGHTS, CHAFF, MONTH_CARDS = map(row_of, ("three_brights", "chaff", "month_cards"))


@kernel
def yaku_cards(rules: Ints, yaku: int, month: int) -> int:
    """The cards that count towards a yaku under these rules."""
    if yaku == THREE_BRIGHTS and not rules[opt.RAIN_MAN_IN_THREE_BRIGHTS]:
        return sets.DRY_BRIGHTS
    if yaku == CHAFF and rules[opt.SAKE_CUP] == opt.CUP_IS_CHAFF:
        return sets.CHAFF | sets.SAKE_CUP
    if yaku == MONTH_CARDS:
        return whole_month(month)
    cards: int = CARDS[yaku]
    return cards


@kernel
def scoring_yaku(rules: Ints, pile: int, stand_in: int, month: int) -> int:
    """The yaku that count for a pile, with the card (as a set) that a wild cup stands in for."""
    cards = pile | stand_in
    made = 0
    for yaku in range(NUM_YAKU):
        complete = count(cards & yaku_cards(rules, yaku, month)) >= NEEDED[yaku]
        made |= (complete & (rules[opt.POINTS + yaku] > 0)) << yaku
    if not made:
        return 0

    if not cards & sets.RAIN_MAN:
        made &= ~RAINY_FOUR_BRIGHTS
    if made & BRIGHT_YAKU:
        made = made & ~BRIGHT_YAKU | 1 << _most_valuable(rules, made & BRIGHT_YAKU)
    if rules[opt.RAIN_VOIDS_VIEWING] and pile & sets.RAIN_MAN:
        made &= ~(VIEWINGS | DRINKING_PARTY)
    if made & DRINKING_PARTY:
        made &= ~VIEWINGS
    if rules[opt.ANIMAL_SET_GROWS] and made & ANIMAL_SET:
        made &= ~ANY_ANIMALS
    if rules[opt.RIBBON_SETS_GROW] and made & RIBBON_SETS:
        made &= ~ANY_RIBBONS
    return made


@kernel
def _most_valuable(rules: Ints, among: int) -> int:
    best = lowest(among)
    while among:
        if rules[opt.POINTS + lowest(among)] > rules[opt.POINTS + best]:
            best = lowest(among)
        among &= among - 1
    return best


@kernel
def yaku_points(rules: Ints, yaku: int, made: int, cards: int, month: int, calls: int) -> int:
    """What one of the yaku in `made` is worth to a player who has called `calls` times."""
    this = 1 << yaku
    points: int = rules[opt.POINTS + yaku]
    if GROWS[yaku]:
        points += count(cards & yaku_cards(rules, yaku, month)) - NEEDED[yaku]
    elif this & VIEWINGS and calls and rules[opt.VIEWING_AFTER_CALL]:
        points = rules[opt.VIEWING_AFTER_CALL]
    elif this & ANIMAL_SET and rules[opt.ANIMAL_SET_GROWS]:
        points += count(cards & sets.ANIMALS) - 3
    elif rules[opt.RIBBON_SETS_GROW] and yaku == lowest(made & RIBBON_SETS):
        # With both sets, the further ribbons count once.
        points += count(cards & sets.RIBBONS) - 3 * count(made & RIBBON_SETS)
    return points


@kernel
def _total_with(rules: Ints, pile: int, stand_in: int, month: int, calls: int) -> int:
    left = made = scoring_yaku(rules, pile, stand_in, month)
    total = 0
    while left:
        total += yaku_points(rules, lowest(left), made, pile | stand_in, month, calls)
        left &= left - 1
    return total


@kernel
def best_stand_in(rules: Ints, pile: int, month: int, calls: int) -> int:
    """The card (as a set) that a wild cup stands in for; empty if none would add anything."""
    if rules[opt.SAKE_CUP] != opt.CUP_IS_WILD or not pile & sets.SAKE_CUP:
        return 0
    best, best_total = 0, _total_with(rules, pile, 0, month, calls)
    outside = sets.ALL_CARDS & ~pile
    while outside:
        total = _total_with(rules, pile, outside & -outside, month, calls)
        if total > best_total:
            best, best_total = outside & -outside, total
        outside &= outside - 1
    return best


@kernel
def yaku_total(rules: Ints, pile: int, month: int, calls: int) -> int:
    return _total_with(rules, pile, best_stand_in(rules, pile, month, calls), month, calls)


@kernel
def payment(rules: Ints, total: int, own_calls: int, opponent_calls: int) -> int:
    """What a player who stops with this total is paid."""
    bonus = rules[opt.KOIKOI_BONUS]
    if bonus == opt.CALLS_PLUS_ONE:
        paid = total * (own_calls + opponent_calls + 1)
    elif bonus == opt.TIMES_CALLS:
        paid = total * max(own_calls + opponent_calls, 1)
    elif bonus == opt.OPPONENT_DOUBLES:
        paid = total * 2 if opponent_calls else total
    else:
        paid = total + own_calls if own_calls <= 3 else total * (own_calls - 2)
    return paid * 2 if 0 < rules[opt.DOUBLE_FROM] <= total else paid
