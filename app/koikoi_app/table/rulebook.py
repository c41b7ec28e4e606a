"""The rules as the page reads them, so that it needs to know none itself."""

import dataclasses
from functools import lru_cache
from typing import Any

from koikoi_env import Rules, Yaku
from koikoi_env.display.scoring import payment_factors, yaku_in_play
from koikoi_env.game.options import OPTIONS

Json = dict[str, Any]

_EXAMPLE_TOTAL = 5
_EXAMPLE_CALLS = (0, 0), (1, 0), (0, 1), (1, 1)


def declared_options() -> Json:
    """Each option's type, limits, choices and meanings."""
    return {
        key: {"type": getattr(field.type, "__name__", None), **field.metadata}
        | ({} if field.type is int else {"limits": ()})
        for key, field in OPTIONS.items()
    }


@lru_cache(maxsize=32)
def rulebook(rules: Rules) -> Json:
    """Every setting in a form that `Rules.load` takes back, the yaku table, and worked payments."""
    in_play, settings = yaku_in_play(rules), rules.to_dict()
    return {
        "name": rules.name,
        "rules": {key: getattr(rules, key) for key in (*OPTIONS, "deck")}
        | {key: settings.get(key, {}) for key in ("points", "yaku")},
        "yaku": [_row(yaku, rules) | {"in_play": yaku in in_play} for yaku in rules.yaku_table],
        "payments": _worked_payments(rules),
    }


def factors(rules: Rules, total: int, calls: int, opponent_calls: int) -> list[Json]:
    """The steps from a total to its payment, each with the numbers that explain it."""
    numbers = {"own": calls, "other": opponent_calls, "both": calls + opponent_calls}
    steps = payment_factors(rules, total, calls, opponent_calls)
    return [step._asdict() | numbers | {"from": rules.double_from} for step in steps]


def _row(yaku: Yaku, rules: Rules) -> Json:
    """A yaku's fields. It promises nothing for further cards that the deck does not have."""
    further = len({*yaku.cards, *yaku.more_from} & {*rules.deck}) > yaku.needed
    yaku = yaku if further else dataclasses.replace(yaku, each_more=0)
    return dataclasses.asdict(yaku) | {"name": yaku.name._asdict(), "description": yaku.description}


def _worked_payments(rules: Rules) -> list[Json]:
    """A plain total after each kind of call that can happen, and a total that doubles."""
    most_calls = (rules.call_limit or 2) if rules.hand_size > 1 else 0
    calls = [pair for pair in _EXAMPLE_CALLS if sum(pair) <= most_calls]
    cases = [(_EXAMPLE_TOTAL, pair) for pair in calls]
    if rules.double_from > _EXAMPLE_TOTAL:
        cases.append((rules.double_from, calls[0]))
    return [
        {
            "total": total,
            "calls": pair,
            "factors": factors(rules, total, *pair),
            "paid": rules.payment(total, *pair),
        }
        for total, pair in cases
    ]
