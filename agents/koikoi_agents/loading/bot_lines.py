"""`view.to_dict()` as a line of JSON, written straight from the packed view for speed."""

import json
from functools import cache, lru_cache

from koikoi_env import Rules, View
from koikoi_env.game.view import DICT_VERSION
from koikoi_env.kernels import (
    at,
    hand_size,
    legal_actions,
    logged_call,
    logged_card,
    stake,
    unseen_cards,
)


def _subsets(numbers: range) -> list[str]:
    """Each subset as ",3,5", at the index that has its members' bits."""
    texts = [""]
    for number in numbers:
        texts += [f"{text},{number}" for text in texts]
    return texts


_TENS = [_subsets(range(first, first + 10)) for first in range(0, 50, 10)]


def legal_set(view: View) -> int:
    return legal_actions(view.packed) if view.seat == view.player else 0


def json_line(view: View) -> bytes:
    """For a view whose seat is to move."""
    packed, rules, v = view.packed, view.rules.packed, view.packed.tolist()
    seat, dealer = v[at.SEAT], v[at.DEALER]
    unseen = unseen_cards(packed, rules, seat)
    sizes = hand_size(packed, rules, 0), hand_size(packed, rules, 1)
    words = enumerate(v[at.TURN_LOG : at.HAND], dealer)
    turns = ",".join(filter(None, [_turn(word, number % 2) for number, word in words if word]))
    return (
        f'{{"version":{DICT_VERSION},"legal_actions":{_list(legal_actions(packed))},'
        f'"phase":"{view.phase}","seat":{seat},"player":{v[at.PLAYER]},"dealer":{dealer},'
        f'"hand":{_list(v[at.HAND + seat])},"field":{_list(v[at.FIELD])},'
        f'"piles":[{_list(v[at.PILE])},{_list(v[at.PILE + 1])}],"pending":{_card(v[at.PENDING])},'
        f'"unseen":{_list(unseen)},"hand_sizes":[{sizes[0]},{sizes[1]}],'
        f'"stock_size":{unseen.bit_count() - sizes[1 - seat]},'
        f'"totals":[{v[at.TOTAL]},{v[at.TOTAL + 1]}],"calls":[{v[at.CALLS]},{v[at.CALLS + 1]}],'
        f'"stakes":[{stake(packed, rules, 0)},{stake(packed, rules, 1)}],'
        f'"round":{v[at.ROUND]},"month":{v[at.MONTH]},"scores":[{v[at.SCORE]},{v[at.SCORE + 1]}],'
        f'"turns":[{turns}],"rules":{_rules(view.rules)}}}\n'
    ).encode()


def _list(members: int) -> str:
    a, b, c, d, e = _TENS
    text = a[members & 1023] + b[members >> 10 & 1023] + c[members >> 20 & 1023]
    return f"[{(text + d[members >> 30 & 1023] + e[members >> 40])[1:]}]"


def _card(card: int) -> str:
    return "null" if card == at.NO_CARD else str(card)


@lru_cache(maxsize=2**16)
def _turn(word: int, seat: int) -> str:
    played, drawn = logged_card(word, 0), logged_card(word, 1)
    if played[0] == at.NO_CARD:  # the half turn of a typed position
        return ""
    return (
        f'{{"seat":{seat},{_half_turn("played", *played)},{_half_turn("drawn", *drawn)},'
        f'"called":{"true" if logged_call(word) else "false"}}}'
    )


@cache
def _half_turn(name: str, card: int, captured: int) -> str:
    captures = _list(captured << (card & ~3)) if captured else "[]"
    return f'"{name}":{_card(card)},"{name}_captures":{captures}'


@lru_cache(maxsize=16)
def _rules(rules: Rules) -> str:
    return json.dumps(rules.to_dict(), separators=(",", ":"))
