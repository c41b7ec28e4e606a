"""What a bot is sent: `view.to_dict()` and a seed, as a line of JSON.

Calling `to_dict` for each view would take longer than a quick bot's move, so the same values are
read from the whole batch at once. A test holds the two together.
"""

from collections.abc import Iterator
from functools import cache, lru_cache
from typing import Any

import numpy as np
import orjson
from numpy.typing import NDArray

from koikoi_env import Game, Rules
from koikoi_env.arrays import Ints
from koikoi_env.game.view import ViewBatch
from koikoi_env.kernels import (
    MAX_TURNS,
    NUM_ACTIONS,
    NUM_CARDS,
    at,
    best_total,
    count,
    hand_size,
    kernel,
    legal_actions,
    logged_call,
    logged_card,
    lowest,
    payment,
    random_below,
    unpack,
    unseen_cards,
)

SEED_LIMIT = 2**31  # It fits an integer of any language.
_PHASES = {at.PLAYING: "play", at.DECIDING: "decide"}
_NUMBERS, _SETS = 20, 6  # in a view


def json_lines(views: ViewBatch, streams: Ints) -> tuple[Iterator[bytes], list[int]]:
    """A line for each view, and its legal actions as bits. Each seed is drawn from its stream."""
    size = len(views)
    table = np.empty((size, _NUMBERS + _SETS + 3), np.int64)
    items, codes = (np.empty(size * 2 * most, np.int64) for most in (NUM_ACTIONS, MAX_TURNS))
    num_items, num_codes = _read(views.packed, views.rules.packed, streams, table, items, codes)
    halves = _half_turns().take(codes[:num_codes]).tolist()
    lines = _lines(table.tolist(), items[:num_items].tolist(), halves, views.rules)
    return lines, table[:, 0].tolist()


def _lines(
    table: list[list[int]], items: list[int], halves: list[bytes], rules: Rules
) -> Iterator[bytes]:
    line = _form(rules).copy()  # Filling one in again is much quicker than making a dict.
    for (
        _, line["seed"], phase, line["seat"], line["player"], line["dealer"], pending,
        size_0, size_1, line["stock_size"], total_0, total_1, calls_0, calls_1, stake_0, stake_1,
        line["round"], line["month"], score_0, score_1,
        legal, hand, field, pile_0, pile_1, unseen, end, first_half, last_half,
    ) in table:  # fmt: skip
        line["legal_actions"] = items[legal:hand]
        line["phase"] = _PHASES.get(phase, "pick")
        line["hand"] = items[hand:field]
        line["field"] = items[field:pile_0]
        line["piles"] = items[pile_0:pile_1], items[pile_1:unseen]
        line["pending"] = None if pending < 0 else pending
        line["unseen"] = items[unseen:end]
        line["hand_sizes"] = size_0, size_1
        line["totals"] = total_0, total_1
        line["calls"] = calls_0, calls_1
        line["stakes"] = stake_0, stake_1
        line["scores"] = score_0, score_1
        line["turns"] = [orjson.Fragment(b",".join(halves[first_half:last_half]))]
        yield orjson.dumps(line, None, orjson.OPT_APPEND_NEWLINE)


@lru_cache(maxsize=16)
def _form(rules: Rules) -> dict[str, Any]:
    """Any view's dict gives the keys, and the values that never change."""
    form = Game(rules, seed=0).view(0).to_dict()
    return form | {"rules": orjson.Fragment(orjson.dumps(form["rules"])), "seed": 0}


@cache
def _half_turns() -> NDArray[np.object_]:
    """A turn is listed as its two halves, since those are few enough to write each just once."""
    return np.array([_half_turn(code) for code in range(NUM_CARDS + 1 << 6)], object)


def _half_turn(code: int) -> bytes:
    card, places, is_drawn, flag = (code >> 6) - 1, code >> 2 & 15, code & 2, code & 1
    captures = unpack(places << (max(card, 0) & ~3))
    if not is_drawn:
        half = {"seat": flag, "played": card, "played_captures": captures}
        return orjson.dumps(half).removesuffix(b"}")
    end = {"drawn": None if card < 0 else card, "drawn_captures": captures, "called": bool(flag)}
    return orjson.dumps(end).removeprefix(b"{")


@kernel
def _read(
    views: Ints, rules: Ints, streams: Ints, table: Ints, items: Ints, codes: Ints
) -> tuple[int, int]:
    """A row of `table` gets a view's numbers, then its bounds in `items` and in `codes`."""
    end = halves = 0
    for row in range(len(views)):
        v, out = views[row], table[row]
        seat, legal = v[at.SEAT], legal_actions(v)
        unseen, sizes = (
            unseen_cards(v, rules, seat),
            (hand_size(v, rules, 0), hand_size(v, rules, 1)),
        )
        totals, calls = (_total(v, rules, 0), _total(v, rules, 1)), (v[at.CALLS], v[at.CALLS + 1])
        numbers = (
            legal, random_below(streams, row, SEED_LIMIT), v[at.PHASE], seat, v[at.PLAYER],
            v[at.DEALER], v[at.PENDING], sizes[0], sizes[1], count(unseen) - sizes[1 - seat],
            totals[0], totals[1], calls[0], calls[1],
            payment(rules, totals[0], calls[0], calls[1]),
            payment(rules, totals[1], calls[1], calls[0]),
            v[at.ROUND], v[at.MONTH], v[at.SCORE], v[at.SCORE + 1],
        )  # fmt: skip
        for column in range(_NUMBERS):
            out[column] = numbers[column]
        sets = legal, v[at.HAND + seat], v[at.FIELD], v[at.PILE], v[at.PILE + 1], unseen
        for number in range(len(sets)):
            out[_NUMBERS + number], cards = end, sets[number]
            while cards:
                items[end] = lowest(cards)
                end, cards = end + 1, cards & (cards - 1)
        out[-3], out[-2] = end, halves
        for turn in range(MAX_TURNS):
            word = v[at.TURN_LOG + turn]
            if logged_card(word, 0)[0] != at.NO_CARD:  # A typed position may start in mid-turn.
                flags = (v[at.DEALER] + turn) % 2, 1 if logged_call(word) else 0
                for half in range(2):
                    card, places = logged_card(word, half)
                    codes[halves] = (card + 1) << 6 | places << 2 | half << 1 | flags[half]
                    halves += 1
        out[-1] = halves
    return end, halves


@kernel
def _total(view: Ints, rules: Ints, seat: int) -> int:
    """As `View.totals` has it."""
    if view[at.PHASE] != at.PICKING_FOR_DRAWN:
        return view[at.TOTAL + seat]  # type: ignore[no-any-return]
    return best_total(rules, view[at.PILE + seat], view[at.MONTH], view[at.CALLS + seat])[0]
