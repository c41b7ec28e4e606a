"""What a bot is sent: `view.to_dict()` and a seed, as a line of JSON.

Calling `to_dict` for each view would take longer than a quick bot's move, so the same values are
read from the whole batch at once. A test holds the two together.
"""

from collections.abc import Iterator
from functools import lru_cache
from typing import Any

import numpy as np
import orjson

from koikoi_env import Game, Rules
from koikoi_env.arrays import Ints
from koikoi_env.game.view import Turn, ViewBatch
from koikoi_env.kernels import (
    MAX_TURNS,
    NUM_ACTIONS,
    at,
    best_total,
    count,
    hand_size,
    kernel,
    legal_actions,
    logged_card,
    lowest,
    payment,
    random_below,
    read_turn,
    unseen_cards,
)

SEED_LIMIT = 2**31  # It fits an integer of any language.
_PHASES = {at.PLAYING: "play", at.DECIDING: "decide"}
_NUMBERS, _LISTS = 20, 7  # in a view
_MOST_ITEMS = 2 * NUM_ACTIONS + MAX_TURNS


def json_lines(views: ViewBatch, streams: Ints) -> tuple[Iterator[bytes], list[int]]:
    """A line for each view, and its legal actions as bits. Each seed is drawn from its stream."""
    table = np.empty((len(views), _NUMBERS + _LISTS + 1), np.int64)
    items = np.empty(len(views) * _MOST_ITEMS, np.int64)
    end = _read(views.packed, views.rules.packed, streams, table, items)
    return _lines(table.tolist(), items[:end].tolist(), views.rules), table[:, 0].tolist()


def _lines(table: list[list[int]], items: list[int], rules: Rules) -> Iterator[bytes]:
    line = _form(rules).copy()  # Filling one in again is much quicker than making a dict.
    for (
        _, line["seed"], phase, line["seat"], line["player"], line["dealer"], pending,
        size_0, size_1, line["stock_size"], total_0, total_1, calls_0, calls_1, stake_0, stake_1,
        line["round"], line["month"], score_0, score_1,
        legal, hand, field, pile_0, pile_1, unseen, turns, end,
    ) in table:  # fmt: skip
        line["legal_actions"] = items[legal:hand]
        line["phase"] = _PHASES.get(phase, "pick")
        line["hand"] = items[hand:field]
        line["field"] = items[field:pile_0]
        line["piles"] = items[pile_0:pile_1], items[pile_1:unseen]
        line["pending"] = None if pending < 0 else pending
        line["unseen"] = items[unseen:turns]
        line["hand_sizes"] = size_0, size_1
        line["totals"] = total_0, total_1
        line["calls"] = calls_0, calls_1
        line["stakes"] = stake_0, stake_1
        line["scores"] = score_0, score_1
        line["turns"] = [*map(_turn_json, items[turns:end])]
        yield orjson.dumps(line, None, orjson.OPT_APPEND_NEWLINE)


@lru_cache(maxsize=16)
def _form(rules: Rules) -> dict[str, Any]:
    """Any view's dict gives the keys, and the values that never change."""
    form = Game(rules, seed=0).view(0).to_dict()
    return form | {"rules": _written(form["rules"]), "seed": 0}


@lru_cache(maxsize=2**16)
def _turn_json(word_and_seat: int) -> orjson.Fragment:
    word, seat = divmod(word_and_seat, 2)
    return _written(dict(zip(Turn._fields, (seat, *read_turn(word)), strict=True)))


def _written(value: object) -> orjson.Fragment:
    return orjson.Fragment(orjson.dumps(value).decode())  # Its bytes hold spare kilobytes.


@kernel
def _read(views: Ints, rules: Ints, streams: Ints, table: Ints, items: Ints) -> int:
    """A row of `table` gets a view's numbers, then where each of its lists starts in `items`."""
    end = 0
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
        out[-2] = end
        for turn in range(MAX_TURNS):
            word = v[at.TURN_LOG + turn]
            if logged_card(word, 0)[0] != at.NO_CARD:  # A typed position may start in mid-turn.
                items[end] = 2 * word + (v[at.DEALER] + turn) % 2
                end += 1
        out[-1] = end
    return end


@kernel
def _total(view: Ints, rules: Ints, seat: int) -> int:
    """As `View.totals` has it."""
    if view[at.PHASE] != at.PICKING_FOR_DRAWN:
        return view[at.TOTAL + seat]  # type: ignore[no-any-return]
    return best_total(rules, view[at.PILE + seat], view[at.MONTH], view[at.CALLS + seat])[0]
