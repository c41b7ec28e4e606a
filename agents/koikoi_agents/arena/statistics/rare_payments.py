"""Telling when a sample is too small for the payments that the rules allow.

An interval knows only the payments that the sample has met. If one more match with the richest
yaku would outweigh the spread of all the deals together, the interval cannot be trusted.
"""

import math
from functools import lru_cache

from koikoi_agents.arena.statistics.estimates import Moments
from koikoi_env import Rules


def too_few_deals(sample: Moments, rules: Rules) -> bool:
    """A sample with no spread needs no warning: its interval allows for any payment."""
    return 0 < sample.error * math.sqrt(sample.count * (sample.count - 1)) < _richest(rules)[0]


def warning(rules: Rules, deals: int, what: str = "the interval of the points") -> str:
    payment, key = _richest(rules)
    return (
        f"A round can pay {payment:,} points or more for {key}, and {deals:,} deals are too few to "
        f"show how often, so {what} may be too narrow: play more deals."
    )


@lru_cache(maxsize=64)
def _richest(rules: Rules) -> tuple[int, str]:
    """The most that one yaku pays after one call, and which yaku that is."""
    deck, wild, payments = set(rules.deck), rules.sake_cup == "wild", [(0, "")]
    for yaku in rules.yaku_table:
        if not yaku.cards:  # It is paid as it stands.
            payments.append((yaku.points, yaku.key))
        elif yaku.points and len(deck.intersection(yaku.cards)) + wild >= yaku.needed:
            more = max(len(deck.intersection(yaku.cards + yaku.more_from)) - yaku.needed, 0)
            total = max(yaku.points, yaku.points_after_call) + yaku.each_more * more
            payment = max(rules.payment(total, 1, 0), rules.payment(total, 0, 1))
            payments.append((payment, yaku.key))
    return max(payments, key=lambda each: each[0])
