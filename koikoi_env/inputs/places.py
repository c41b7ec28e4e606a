"""A position as its player sees it, in a row of whole numbers that every input comes from.

It is read from a game or a view, or from an observation where a library hands over nothing else.
"""

import numpy as np

from koikoi_env.arrays import Floats, Ints
from koikoi_env.kernels import (
    NUM_CARDS,
    at,
    count,
    hand_size,
    kernel,
    month_of,
    months_of,
    obs,
    opt,
    seat_actions,
    stake,
    unseen_cards,
    whole_month,
)

_layout = at.Layout()
_field = _layout.field

# Sets of cards, in the order of the observation's planes. A pair is the player's, then the other's.
HAND, FIELD, PILE, UNSEEN, PENDING = _field(), _field(), _field(2), _field(), _field()
PLAYED, DISCARDED, PASSED, DECLINED = _field(), _field(), _field(), _field()  # by the opponent
_PLANES = _layout.size
MONTH_CARDS, LEGAL = _field(), _field()

MONTH, PHASE, IS_DEALER, ROUNDS_LEFT, LEAD = _field(), _field(), _field(), _field(), _field()
TURNS, CALLS, TOTAL, STAKE, POINTS_LEFT = _field(2), _field(2), _field(2), _field(2), _field(2)
MAY_PAY = _field(2)  # left to `yaku_inputs`, which fills it once for all of a position's moves
SIZE = _layout.size

UNLIMITED = 2**40  # the points left, under rules in which nobody can run out
_COLLECT = 1 << at.STOP  # the action that collects the result of a finished match


@kernel
def read_game(state: Ints, rules: Ints, seat: int, places: Ints) -> None:
    """From a whole game, or from the seat's view. The other hand is not read.

    Off turn, the phase and the pending card are the opponent's, so they are left out.
    """
    seat &= 1
    moving = state[at.PLAYER] == seat
    places[HAND], places[FIELD] = state[at.HAND + seat], state[at.FIELD]
    places[UNSEEN] = unseen_cards(state, rules, seat)
    places[PENDING] = int(moving & (state[at.PENDING] != at.NO_CARD)) << (state[at.PENDING] & 63)
    places[PLAYED] = state[at.PLAYED + 1 - seat]
    places[DISCARDED] = state[at.DISCARDED + 1 - seat]
    places[PASSED] = state[at.PASSED + 1 - seat]
    places[DECLINED] = state[at.DECLINED + 1 - seat]
    places[LEGAL] = seat_actions(state, seat) or _COLLECT
    places[MONTH], places[PHASE] = state[at.MONTH], state[at.PHASE] if moving else at.MATCH_OVER
    places[IS_DEALER] = state[at.DEALER] == seat
    places[ROUNDS_LEFT] = rules[opt.ROUNDS] - state[at.ROUND]
    places[LEAD] = state[at.SCORE + seat]
    for side in range(2):
        owner = seat ^ side
        places[PILE + side] = state[at.PILE + owner]
        places[TURNS + side] = hand_size(state, rules, owner)
        places[CALLS + side] = state[at.CALLS + owner]
        places[TOTAL + side] = state[at.TOTAL + owner]
        places[STAKE + side] = stake(state, rules, owner)
        left = max(rules[opt.STARTING_POINTS] + state[at.SCORE + owner], 0)
        places[POINTS_LEFT + side] = left if rules[opt.STARTING_POINTS] else UNLIMITED
    _finish(places)


@kernel
def read_observation(observation: Floats, places: Ints) -> None:
    """Any numbers at all give a row that is safe to describe."""
    for plane in range(_PLANES):
        cards = 0
        for card, value in enumerate(observation[plane * NUM_CARDS : (plane + 1) * NUM_CARDS]):
            cards |= (value > 0) << card
        places[plane] = cards
    places[MONTH] = 1 + np.argmax(observation[obs.MONTH : obs.MONTH + 12])
    places[PHASE] = at.MATCH_OVER
    for phase in range(at.ROUND_OVER):
        if observation[obs.PHASE + phase] > 0:
            places[PHASE] = phase
    places[IS_DEALER] = observation[obs.IS_DEALER] > 0
    places[ROUNDS_LEFT] = max(_unsquashed(observation[obs.ROUNDS_LEFT]), 0)
    places[LEAD] = _unsquashed(observation[obs.LEAD])
    for side in range(2):
        places[TURNS + side] = _counted(observation[obs.HAND_SIZES + side], at.MAX_HAND)
        places[CALLS + side] = _counted(observation[obs.CALLS + side], obs.MOST_CALLS)
        places[TOTAL + side] = _unsquashed(observation[obs.TOTALS + side])
        places[STAKE + side] = _unsquashed(observation[obs.STAKES + side])
        places[POINTS_LEFT + side] = _unsquashed(observation[obs.POINTS_LEFT + side])

    if not observation[obs.TO_MOVE]:
        places[LEGAL] = _COLLECT
    elif places[PHASE] == at.DECIDING:
        places[LEGAL] = 1 << at.STOP | 1 << at.KOIKOI
    elif places[PENDING]:
        places[LEGAL] = places[FIELD] & months_of(places[PENDING])
    else:
        places[LEGAL] = places[HAND]
    _finish(places)


@kernel
def _counted(share: float, most: int) -> int:
    return min(max(round(share * most), 0), most)


@kernel
def _unsquashed(squashed: float) -> int:
    room = 1.0 - abs(squashed)
    return round(obs.HALF_SCALE * squashed / max(room, obs.HALF_SCALE / UNLIMITED))


@kernel
def _finish(places: Ints) -> None:
    places[MONTH_CARDS] = whole_month(places[MONTH])
    places[TURNS] += places[PENDING] != 0


@kernel
def outcome(places: Ints, action: int) -> tuple[int, int, int, int]:
    """The card that a move plays, those that it captures, and its month's on the field and in hand.

    A card that matches two is taken to capture the first.
    """
    month = month_of(action)
    matches = places[FIELD] & month
    card = places[PENDING] or 1 << action
    if places[PENDING]:
        captured = 1 << action
    else:
        captured = matches & -matches if count(matches) == 2 else matches
    left = matches & ~captured if captured else card
    return card, captured, left, places[HAND] & month & ~card


@kernel
def put(out: Floats, cursor: int, value: float | np.float32) -> int:
    """As every `put` kernel does, write from `out[cursor]` on, and return the next free place."""
    out[cursor] = value
    return cursor + 1
