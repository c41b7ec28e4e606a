"""`view.to_dict()` as lines of JSON, written straight from packed views for speed."""

import json
from functools import lru_cache
from typing import Any

import numpy as np
from numpy.typing import NDArray

from koikoi_env import Rules
from koikoi_env.arrays import Ints
from koikoi_env.game.view import DICT_VERSION, ViewBatch
from koikoi_env.kernels import (
    MAX_TURNS,
    at,
    count,
    hand_size,
    kernel,
    legal_actions,
    logged_call,
    logged_card,
    lowest,
    stake,
    unseen_cards,
)

Bytes = NDArray[np.uint8]


def _bytes(text: str) -> Bytes:
    return np.array(list(text.encode()), np.uint8)


# In a form, these marks stand for the next value: a number, a card or null, a set, a word.
_NUMBER, _CARD, _SET, _WORD = b"#@$&"
_HEAD = _bytes(
    '{"version":#,"legal_actions":[$],"phase":"&","seat":#,"player":#,"dealer":#,"hand":[$],'
    '"field":[$],"piles":[[$],[$]],"pending":@,"unseen":[$],"hand_sizes":[#,#],"stock_size":#,'
    '"totals":[#,#],"calls":[#,#],"stakes":[#,#],"round":#,"month":#,"scores":[#,#],"turns":['
)
_TURN = _bytes(
    '{"seat":#,"played":@,"played_captures":[$],"drawn":@,"drawn_captures":[$],"called":&},'
)
_WORDS = _bytes("false  true   null   play   pick   decide ").reshape(6, -1)
_NULL, _PLAY, _PICK, _DECIDE = range(2, 6)
_SPACE, _COMMA, _MINUS, _ZERO, _NEWLINE = b" ,-0\n"
_LONGEST_LINE = 2048 + 128 * MAX_TURNS  # without the rules


def json_lines(views: ViewBatch) -> bytes:
    """A line for each view."""
    out = np.empty(len(views) * _LONGEST_LINE, np.uint8)
    end = _write_lines(views.packed, views.rules.packed, out)
    return out[:end].tobytes().replace(b"\n", _ending(views.rules))


@lru_cache(maxsize=16)
def _ending(rules: Rules) -> bytes:
    return f'],"rules":{json.dumps(rules.to_dict(), separators=(",", ":"))}}}\n'.encode()


@kernel
def _write_lines(views: Ints, rules: Ints, out: Bytes) -> int:
    end = 0
    for row in range(len(views)):
        end = _fill(out, end, _HEAD, _head_values(views[row], rules))
        for number in range(MAX_TURNS):
            word = views[row, at.TURN_LOG + number]
            played, by_played = logged_card(word, 0)
            drawn, by_drawn = logged_card(word, 1)
            if played != at.NO_CARD:  # A typed position may start with half a turn.
                seat, called = (views[row, at.DEALER] + number) % 2, 1 if logged_call(word) else 0
                by_played, by_drawn = by_played << (played & ~3), by_drawn << (max(drawn, 0) & ~3)
                end = _fill(out, end, _TURN, (seat, played, by_played, drawn, by_drawn, called))
        end = _without_comma(out, end)
        out[end] = _NEWLINE
        end += 1
    return end


@kernel
def _head_values(v: Ints, rules: Ints) -> Any:
    seat, unseen = v[at.SEAT], unseen_cards(v, rules, v[at.SEAT])
    sizes = hand_size(v, rules, 0), hand_size(v, rules, 1)
    phase = _PLAY if v[at.PHASE] == at.PLAYING else _DECIDE if v[at.PHASE] == at.DECIDING else _PICK
    return (
        DICT_VERSION, legal_actions(v), phase, seat, v[at.PLAYER], v[at.DEALER],
        v[at.HAND + seat], v[at.FIELD], v[at.PILE], v[at.PILE + 1], v[at.PENDING], unseen,
        sizes[0], sizes[1], count(unseen) - sizes[1 - seat], v[at.TOTAL], v[at.TOTAL + 1],
        v[at.CALLS], v[at.CALLS + 1], stake(v, rules, 0), stake(v, rules, 1),
        v[at.ROUND], v[at.MONTH], v[at.SCORE], v[at.SCORE + 1],
    )  # fmt: skip


@kernel
def _fill(out: Bytes, end: int, form: Bytes, values: Any) -> int:
    used = 0
    for mark in form:
        if mark not in (_NUMBER, _CARD, _SET, _WORD):
            out[end] = mark
            end += 1
            continue
        value = values[used]
        used += 1
        if mark == _SET:
            while value:
                end = _write_number(out, end, lowest(value))
                out[end] = _COMMA
                end, value = end + 1, value & (value - 1)
            end = _without_comma(out, end)
        elif mark == _WORD or (mark == _CARD and value == at.NO_CARD):
            for letter in _WORDS[value if mark == _WORD else _NULL]:
                out[end] = letter
                end += 1 if letter != _SPACE else 0
        else:
            end = _write_number(out, end, value)
    return end


@kernel
def _write_number(out: Bytes, end: int, number: int) -> int:
    if number < 0:
        out[end] = _MINUS
        end, number = end + 1, -number
    place = 1
    while place <= number // 10:
        place *= 10
    while place:
        out[end] = _ZERO + number // place % 10
        end, place = end + 1, place // 10
    return end


@kernel
def _without_comma(out: Bytes, end: int) -> int:
    return end - 1 if out[end - 1] == _COMMA else end
