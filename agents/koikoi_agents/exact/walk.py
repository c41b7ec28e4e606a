"""The kernels that visit every game of a round, playing each move by the core's own rules.

The dealer sits in seat 0. A sequence is a seat's last choice, which implies all its earlier ones.
Sequences 0 and 1 are those of the two seats before their first choice.
"""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from koikoi_agents.exact.keys import information_key, kinds_of
from koikoi_env.arrays import Ints
from koikoi_env.kernels import (
    at,
    conceal,
    copy_state,
    count,
    is_misdeal,
    kernel,
    legal_actions,
    lowest,
    open_round,
    opt,
    play,
)

Table = NDArray[Any]

# An information set at which a seat has a choice. Its sequences end where those of the next start.
SET = np.dtype(
    [
        ("key", "i8"),
        ("parent", "i4"),
        ("first", "i4"),
        ("deal", "i4"),
        ("seat", "i1"),
        ("depth", "i1"),
    ],
    align=True,
)
# Games that end after the same two sequences, with the dealer's points weighted by their chances.
ENDING = np.dtype([("sequences", "i4", 2), ("points", "f8")])
# How much of each table is filled, and the deals that were played, counted with their twins.
SETS, SEQUENCES, ENDINGS, DEALT = range(4)

_layout = at.Layout()
_layout.field(at.VIEW_SIZE)  # A frame of the stack starts with the table as it stands.
_STOCK = _layout.field()  # the cards not yet drawn, as a set
_WAYS = _layout.field()  # the chance of getting here is ways / orders
_ORDERS = _layout.field()
_SEQUENCE = _layout.field(2)
_CHOICES = _layout.field(2)  # how many each seat has made
_FIRST = _layout.field()  # the first sequence of the choice here, or -1 if there is no choice
_KINDS = _layout.field()
_UNTRIED = _layout.field()  # the kinds of action that are left, the present one first
_UNDRAWN = _layout.field()  # the same for the card that the turn draws
_DRAWN = _layout.field()
FRAME_SIZE = _layout.size


@kernel
def _lay_out(state: Ints, rules: Ints, cards: Ints, dealer: int) -> None:
    size = rules[opt.HAND_SIZE]
    deck = state[rules[opt.DECK_START] :]
    for place in range(len(cards)):
        swapped = dealer and place < 2 * size
        deck[(place + size) % (2 * size) if swapped else place] = cards[place]
    state[at.DEALER], state[at.SCORE], state[at.SCORE + 1] = dealer, 0, 0
    open_round(state, rules)


@kernel
def walk_deals(
    rules: Ints, alike: Ints, deals: Ints, ways: Ints, start: int, stop: int, state: Ints,
    stack: Ints, path: Table, index: Table, sets: Table, paths: Table, endings: Table, used: Ints,
) -> int:  # fmt: skip
    """Add the games of some deals to the tables. Returns the first deal that found no room."""
    for deal in range(start, stop):
        _lay_out(state, rules, deals[deal], 0)
        hand, other_hand, field = state[at.HAND], state[at.HAND + 1], state[at.FIELD]
        if is_misdeal(rules, hand, other_hand, field):
            continue
        frame = stack[0]
        frame[_STOCK] = rules[opt.DECK] & ~(hand | other_hand | field)
        frame[_WAYS], frame[_ORDERS], frame[_SEQUENCE], frame[_SEQUENCE + 1] = ways[deal], 1, 0, 1
        frame[_CHOICES] = frame[_CHOICES + 1] = 0
        first_ending = used[ENDINGS]
        if not _walk(rules, alike, deal, state, stack, path, index, sets, paths, endings, used):
            used[ENDINGS] = first_ending  # The information sets found so far stay true.
            return deal
        used[DEALT] += ways[deal]
    return stop


@kernel
def _walk(
    rules: Ints, alike: Ints, deal: int, state: Ints, stack: Ints, path: Table,
    index: Table, sets: Table, paths: Table, endings: Table, used: Ints,
) -> bool:  # fmt: skip
    """Depth first, from the game in `state`. `path` has each step's action and drawn card."""
    depth, first_ending = 0, used[ENDINGS]
    legal = legal_actions(state)
    while True:
        if used[SETS] + 1 >= len(sets) or used[ENDINGS] == len(endings):
            return False
        frame = stack[depth]
        if legal:
            copy_state(state, frame[: at.VIEW_SIZE])
            frame[_KINDS] = frame[_UNTRIED] = kinds_of(legal, alike)
            frame[_UNDRAWN], frame[_FIRST] = 0, -1
            if count(frame[_KINDS]) > 1:
                frame[_FIRST] = _find_set(
                    frame, alike, deal, path[: 2 * depth], index, sets, paths, used
                )
        else:
            if state[at.PAID]:
                _note_ending(frame, state[at.PAID], first_ending, endings, used)
            depth -= 1
            while depth >= 0 and not stack[depth, _UNTRIED]:
                depth -= 1
            if depth < 0:
                return True
            frame = stack[depth]
            copy_state(frame, state[: at.VIEW_SIZE])

        action = _next_branch(frame, stack[depth + 1], alike)
        drawn = stack[depth + 1, _DRAWN]
        path[2 * depth], path[2 * depth + 1] = action, drawn
        state[rules[opt.STOCK_START] + state[at.TURN]] = drawn
        legal = play(state, rules, action)
        depth += 1


@kernel
def _next_branch(frame: Ints, child: Ints, alike: Ints) -> int:
    """Return the next action to try, and set up the frame that it leads to.

    A turn's card is drawn as the turn starts. It stays face down until the rules turn it up.
    """
    for slot in range(_STOCK, _FIRST):
        child[slot] = frame[slot]
    kind = lowest(frame[_UNTRIED])
    if frame[_FIRST] >= 0:
        seat = frame[at.PLAYER]
        child[_SEQUENCE + seat] = frame[_FIRST] + count(frame[_KINDS] & (1 << kind) - 1)
        child[_CHOICES + seat] += 1

    child[_DRAWN] = frame[_DRAWN]
    if frame[at.PHASE] == at.PLAYING:
        undrawn = frame[_UNDRAWN] or frame[_STOCK]
        cards = undrawn & alike[lowest(undrawn)]
        frame[_UNDRAWN] = undrawn ^ cards
        child[_DRAWN] = lowest(cards)
        child[_STOCK] ^= cards & -cards
        child[_WAYS] *= count(cards)
        child[_ORDERS] *= count(frame[_STOCK])
    if not frame[_UNDRAWN]:
        frame[_UNTRIED] &= frame[_UNTRIED] - 1
    return lowest(legal_actions(frame) & alike[kind])


@kernel
def _slot_of(key: int, index: Table, sets: Table) -> int:
    """Where the hash table `index` has the number of this key's set, or else has room for it."""
    slot = key & len(index) - 1
    while index[slot] >= 0 and sets[index[slot]]["key"] != key:
        slot = slot + 1 & len(index) - 1
    return slot


@kernel
def fill_index(index: Table, sets: Table) -> None:
    for number in range(len(sets)):
        index[_slot_of(sets[number]["key"], index, sets)] = number


@kernel
def _find_set(
    frame: Ints, alike: Ints, deal: int, path: Table,
    index: Table, sets: Table, paths: Table, used: Ints,
) -> int:  # fmt: skip
    """The first sequence of the player's information set, which is added if it is new."""
    key = information_key(frame, alike)
    slot = _slot_of(key, index, sets)
    if index[slot] < 0:
        number, seat = used[SETS], frame[at.PLAYER]
        index[slot] = number
        new = sets[number]
        new["key"], new["deal"], new["seat"] = key, deal, seat
        new["parent"], new["depth"] = frame[_SEQUENCE + seat], frame[_CHOICES + seat]
        new["first"] = used[SEQUENCES]
        for step in range(len(path)):
            paths[number, step] = path[step]
        paths[number, len(path)] = -1
        used[SETS] += 1
        used[SEQUENCES] += count(frame[_KINDS])
    return int(sets[index[slot]]["first"])


@kernel
def _note_ending(frame: Ints, paid: int, first_ending: int, endings: Table, used: Ints) -> None:
    points = paid * (frame[_WAYS] / frame[_ORDERS])
    # Games that part only by chance mostly follow each other closely, and can share a row.
    for row in range(used[ENDINGS] - 1, max(used[ENDINGS] - 5, first_ending - 1), -1):
        sequences = endings[row]["sequences"]
        if sequences[0] == frame[_SEQUENCE] and sequences[1] == frame[_SEQUENCE + 1]:
            endings[row]["points"] += points
            return
    new = endings[used[ENDINGS]]
    new["sequences"][0], new["sequences"][1] = frame[_SEQUENCE], frame[_SEQUENCE + 1]
    new["points"] = points
    used[ENDINGS] += 1


@kernel
def replay_views(
    rules: Ints, deals: Ints, paths: Table, dealer: int, state: Ints, views: Ints
) -> None:
    """The player's view at the end of each path, with the dealer in either seat."""
    for row in range(len(views)):
        _lay_out(state, rules, deals[row], dealer)
        step = 0
        while paths[row, step] >= 0:
            state[rules[opt.STOCK_START] + state[at.TURN]] = paths[row, step + 1]
            play(state, rules, int(paths[row, step]))
            step += 2
        conceal(state, state[at.PLAYER], views[row])
