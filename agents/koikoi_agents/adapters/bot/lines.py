"""What a bot is sent: `view.to_dict()` and a seed, as a line of JSON.

Calling `to_dict` for each view would take longer than a quick bot's move, so the same values are
read from the whole batch at once. A test holds the two together.
"""

from functools import lru_cache

import numpy as np
import orjson

from koikoi_env import Rules
from koikoi_env.arrays import Ints
from koikoi_env.game.view import DICT_VERSION, Phase, Turn, ViewBatch
from koikoi_env.kernels import (
    MAX_TURNS,
    NUM_ACTIONS,
    at,
    count,
    hand_size,
    kernel,
    legal_actions,
    logged_card,
    lowest,
    random_below,
    read_turn,
    stake,
    unseen_cards,
)

SEED_LIMIT = 2**31  # It fits an integer of any language.
_PHASES = {at.PLAYING: Phase.PLAY.value, at.DECIDING: Phase.DECIDE.value}
_NUMBERS, _LISTS = 20, 7  # in a view
_MOST_ITEMS = 2 * NUM_ACTIONS + MAX_TURNS


def json_lines(views: ViewBatch, streams: Ints) -> tuple[list[bytes], list[int]]:
    """A line for each view, and its legal actions as bits. Each seed is drawn from its stream."""
    table = np.empty((len(views), _NUMBERS + _LISTS + 1), np.int64)
    listed = np.empty(len(views) * _MOST_ITEMS, np.int64)
    items = listed[: _read(views.packed, views.rules.packed, streams, table, listed)].tolist()
    rules, pick = _rules_json(views.rules), Phase.PICK.value
    lines = [
        orjson.dumps(
            {
                "version": DICT_VERSION,
                "legal_actions": items[legal:hand],
                "phase": _PHASES.get(phase, pick),
                "seat": seat,
                "player": player,
                "dealer": dealer,
                "hand": items[hand:field],
                "field": items[field:pile_0],
                "piles": (items[pile_0:pile_1], items[pile_1:unseen]),
                "pending": None if pending == at.NO_CARD else pending,
                "unseen": items[unseen:turns],
                "hand_sizes": (size_0, size_1),
                "stock_size": stock,
                "totals": (total_0, total_1),
                "calls": (calls_0, calls_1),
                "stakes": (stake_0, stake_1),
                "round": round_number,
                "month": month,
                "scores": (score_0, score_1),
                "turns": list(map(_turn_json, items[turns:end])),
                "rules": rules,
                "seed": seed,
            },
            option=orjson.OPT_APPEND_NEWLINE,
        )
        for (
            _, seed, phase, seat, player, dealer, pending, size_0, size_1, stock, total_0, total_1,
            calls_0, calls_1, stake_0, stake_1, round_number, month, score_0, score_1,
            legal, hand, field, pile_0, pile_1, unseen, turns, end,
        ) in table.tolist()
    ]  # fmt: skip
    return lines, table[:, 0].tolist()


@lru_cache(maxsize=16)
def _rules_json(rules: Rules) -> orjson.Fragment:
    return orjson.Fragment(orjson.dumps(rules.to_dict()))


@lru_cache(maxsize=2**16)
def _turn_json(word_and_seat: int) -> orjson.Fragment:
    word, seat = divmod(word_and_seat, 2)
    return orjson.Fragment(orjson.dumps(Turn(seat, *read_turn(word))._asdict()))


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
        numbers = (
            legal, random_below(streams, row, SEED_LIMIT), v[at.PHASE], seat, v[at.PLAYER],
            v[at.DEALER], v[at.PENDING], sizes[0], sizes[1], count(unseen) - sizes[1 - seat],
            v[at.TOTAL], v[at.TOTAL + 1], v[at.CALLS], v[at.CALLS + 1], stake(v, rules, 0),
            stake(v, rules, 1), v[at.ROUND], v[at.MONTH], v[at.SCORE], v[at.SCORE + 1],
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
