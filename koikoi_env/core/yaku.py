"""Scoring: what a pile is worth by the yaku table, and what its owner is paid for it."""

from koikoi_env.arrays import Ints
from koikoi_env.core import options as opt
from koikoi_env.core.cardsets import SAKE_CUP, count, lowest, months_with
from koikoi_env.core.jit import kernel

_ROWS_AT_ONCE = 8  # A loop of fixed length is unrolled, and this one runs after every turn.


@kernel
def yaku_cards(rules: Ints, yaku: int, month: int) -> int:
    """The cards that count towards a yaku in a round of this month. One that is off has none."""
    cards: int = rules[opt.CARDS + (month - 1) * opt.COLUMN + yaku]
    return cards


@kernel
def _with_enough_cards(rules: Ints, cards: int, month: int) -> int:
    members, needed = rules[opt.CARDS + (month - 1) * opt.COLUMN :], rules[opt.NEEDED :]
    enough = 0
    for block in range((rules[opt.ROWS] + _ROWS_AT_ONCE - 1) // _ROWS_AT_ONCE):
        found = 0
        for place in range(_ROWS_AT_ONCE):
            yaku = (block * _ROWS_AT_ONCE + place) % opt.COLUMN
            found |= int(count(cards & members[yaku]) >= needed[yaku]) << place
        enough |= found << block * _ROWS_AT_ONCE
    return enough


@kernel
def scoring_yaku(rules: Ints, pile: int, stand_in: int, month: int) -> int:
    """The yaku that count for a pile, with the card (as a set) that a wild cup stands in for."""
    left = _with_enough_cards(rules, pile | stand_in, month)
    complete = struck_out = 0
    while left:
        yaku = lowest(left)
        lacking = rules[opt.REQUIRES + yaku] & ~(pile | stand_in)
        if not lacking | rules[opt.SPOILED_BY + yaku] & pile:
            complete |= 1 << yaku
            struck_out |= rules[opt.REPLACES + yaku]
        left &= left - 1
    made = complete & ~struck_out
    return made if made & ~rules[opt.NEEDS_ANOTHER] else 0


@kernel
def yaku_points(rules: Ints, yaku: int, made: int, cards: int, month: int, calls: int) -> int:
    """What one of the yaku in `made` is worth to a player who has called `calls` times."""
    points: int = rules[(opt.POINTS_AFTER_CALL if calls else opt.POINTS) + yaku]
    together = made & rules[opt.GROWS_WITH + yaku]
    if yaku != lowest(together):  # Sets that grow together count their further cards once.
        return points
    more = count(cards & (yaku_cards(rules, yaku, month) | rules[opt.MORE_FROM + yaku]))
    while together:
        more -= rules[opt.NEEDED + lowest(together)]
        together &= together - 1
    return int(points + rules[opt.EACH_MORE + yaku] * max(more, 0))


@kernel
def _total_with(rules: Ints, pile: int, stand_in: int, month: int, calls: int) -> int:
    left = made = scoring_yaku(rules, pile, stand_in, month)
    total = 0
    while left:
        total += yaku_points(rules, lowest(left), made, pile | stand_in, month, calls)
        left &= left - 1
    return total


@kernel
def best_total(rules: Ints, pile: int, month: int, calls: int) -> tuple[int, int]:
    """A pile's total, and the card (as a set) that a wild cup stands in for to reach it, if any."""
    is_wild = (rules[opt.SAKE_CUP] == opt.CUP_IS_WILD) & (pile & SAKE_CUP != 0)
    untried = rules[opt.DECK] & ~pile if is_wild else 0
    best = best_stand_in = stand_in = 0
    while True:
        total = _total_with(rules, pile, stand_in, month, calls)
        if total > best:
            best, best_stand_in = total, stand_in
        if not untried:
            return best, best_stand_in
        stand_in = untried & -untried
        untried ^= stand_in


@kernel
def may_score(rules: Ints, pile: int, field: int, month: int) -> int:
    """A quick sieve: no other card, with all that it matches in `field`, gives the pile a total."""
    members, needed = rules[opt.CARDS + (month - 1) * opt.COLUMN :], rules[opt.NEEDED :]
    stand_ins, cards = int(rules[opt.SAKE_CUP] == opt.CUP_IS_WILD), 0
    for block in range((rules[opt.ROWS] + _ROWS_AT_ONCE - 1) // _ROWS_AT_ONCE):
        for place in range(_ROWS_AT_ONCE):
            yaku = (block * _ROWS_AT_ONCE + place) % opt.COLUMN
            missing = needed[yaku] - stand_ins - count(pile & members[yaku])
            lying = field & members[yaku]
            cards |= months_with(lying, missing) | months_with(lying, missing - 1) & members[yaku]
    return cards


@kernel
def growth(rules: Ints, yaku: int) -> int:
    """What each further card of a yaku's own adds to it."""
    return 0 if rules[opt.MORE_FROM + yaku] else int(rules[opt.EACH_MORE + yaku])


@kernel
def next_step(rules: Ints, yaku: int, pile: int, month: int) -> tuple[int, int]:
    """Roughly, how many more cards make a yaku or make it grow, and the points that they bring.

    No cards if there is nothing more to gain. It ignores the other yaku: `best_total` is exact.
    """
    if pile & rules[opt.SPOILED_BY + yaku]:
        return 0, 0
    missing: int = rules[opt.NEEDED + yaku] - count(pile & yaku_cards(rules, yaku, month))
    points = growth(rules, yaku) if missing <= 0 else int(rules[opt.POINTS + yaku])
    if rules[opt.SAKE_CUP] == opt.CUP_IS_WILD and pile & SAKE_CUP:
        missing -= 1
    return max(missing, int(growth(rules, yaku) > 0)), points


@kernel
def with_calls(rules: Ints, total: int, own_calls: int, opponent_calls: int) -> int:
    """A total with the bonus for koi-koi calls."""
    bonus = rules[opt.KOIKOI_BONUS]
    if bonus == opt.CALLS_PLUS_ONE:
        return total * (own_calls + opponent_calls + 1)
    if bonus == opt.TIMES_CALLS:
        return total * max(own_calls + opponent_calls, 1)
    if bonus == opt.OWN_CALLS:
        return total + own_calls if own_calls <= 3 else total * (own_calls - 2)
    doubled = total * 2 if opponent_calls else total
    return doubled if bonus == opt.OPPONENT_DOUBLES else doubled * (own_calls + 1)


@kernel
def payment(rules: Ints, total: int, own_calls: int, opponent_calls: int) -> int:
    """What a player who stops with this total is paid."""
    paid = with_calls(rules, total, own_calls, opponent_calls)
    return paid * 2 if 0 < rules[opt.DOUBLE_FROM] <= total else paid
