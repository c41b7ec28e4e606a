"""The observation, version 0: planes of 48 cards, then scalars, all from the observer's side.

Trained weights depend on every value here. A change is a new version beside this one.
"""

import numpy as np

from koikoi_env.arrays import Floats, Ints, Masks
from koikoi_env.core import cardsets as sets
from koikoi_env.core import options as opt
from koikoi_env.core import state as at
from koikoi_env.core.cardsets import NUM_CARDS, count, whole_month
from koikoi_env.core.intrinsics import spread_16_bits, spread_48_bits
from koikoi_env.core.jit import kernel
from koikoi_env.core.turns import stake
from koikoi_env.core.worlds import hand_size, seat_actions, unseen_cards

VERSION = 0
HALF_SCALE = 20  # the number of points, or rounds, that `squash` maps to 0.5
MOST_CALLS = at.MAX_HAND - 1

# The groups of cards whose capture the `progress` fields follow. The round's month comes last.
GROUPS = np.array([
    sets.BRIGHTS, sets.ANIMALS, sets.RIBBONS, sets.CHAFF, sets.RED_RIBBONS, sets.BLUE_RIBBONS,
    sets.BOAR_DEER_BUTTERFLY, sets.FLOWER_VIEWING, sets.MOON_VIEWING, sets.BIRDS,
])  # fmt: skip

# Looking a value up takes fewer instructions than converting and dividing.
_SHARES = np.outer(
    np.array([1 / int(group).bit_count() for group in GROUPS], np.float32),
    np.arange(32, dtype=np.float32),
)
_CALLS = (np.arange(at.MAX_HAND) / MOST_CALLS).astype(np.float32)
_SMALL = np.arange(-128, 128)
_SQUASHED = (_SMALL / (abs(_SMALL) + HALF_SCALE)).astype(np.float32)

LAYOUT: dict[str, slice] = {}
_layout = at.Layout()


def _field(name: str, size: int = 1) -> int:
    start = _layout.field(size)
    LAYOUT[name] = slice(start, start + size)
    return start


HAND = _field("hand", NUM_CARDS)
FIELD = _field("field", NUM_CARDS)
PILE = _field("pile", NUM_CARDS)
OPPONENT_PILE = _field("opponent_pile", NUM_CARDS)
UNSEEN = _field("unseen", NUM_CARDS)
PENDING = _field("pending", NUM_CARDS)
OPPONENT_PLAYED = _field("opponent_played", NUM_CARDS)
OPPONENT_DISCARDED = _field("opponent_discarded", NUM_CARDS)
OPPONENT_PASSED = _field("opponent_passed", NUM_CARDS)
OPPONENT_DECLINED = _field("opponent_declined", NUM_CARDS)
PHASE = _field("phase", 4)
MONTH = _field("month", 12)
TO_MOVE = _field("to_move")
IS_DEALER = _field("is_dealer")
TURN = _field("turn")
ROUNDS_LEFT = _field("rounds_left")
LEAD = _field("lead")
# Each of the rest holds the observer's values, then the opponent's.
HAND_SIZES = _field("hand_sizes", 2)
CALLS = _field("calls", 2)
TOTALS = _field("totals", 2)
STAKES = _field("stakes", 2)
POINTS_LEFT = _field("points_left", 2)
PROGRESS = _field("progress", 2 * (len(GROUPS) + 1))
SIZE = _layout.size


@kernel
def squash(value: int) -> float:
    """Map any whole number into (-1, 1), keeping its order, so no rules can leave the space."""
    return value / (abs(value) + HALF_SCALE)


@kernel
def _squashed(value: int) -> np.float32:
    return _SQUASHED[value + 128] if -128 <= value < 128 else np.float32(squash(value))


@kernel
def observe(state: Ints, rules: Ints, seat: int, out: Floats, mask: Masks) -> None:
    """Write a seat's observation and action mask. `state` may be a whole game or just its view."""
    seat &= 1  # spares each index a test for negatives
    opponent = seat ^ 1
    pending = int(state[at.PENDING] != at.NO_CARD) << (state[at.PENDING] & 63)
    spread_48_bits(state[at.HAND + seat], out, HAND)
    spread_48_bits(state[at.FIELD], out, FIELD)
    spread_48_bits(state[at.PILE + seat], out, PILE)
    spread_48_bits(state[at.PILE + opponent], out, OPPONENT_PILE)
    spread_48_bits(unseen_cards(state, rules, seat), out, UNSEEN)
    spread_48_bits(pending, out, PENDING)
    spread_48_bits(state[at.PLAYED + opponent], out, OPPONENT_PLAYED)
    spread_48_bits(state[at.DISCARDED + opponent], out, OPPONENT_DISCARDED)
    spread_48_bits(state[at.PASSED + opponent], out, OPPONENT_PASSED)
    spread_48_bits(state[at.DECLINED + opponent], out, OPPONENT_DECLINED)

    spread_16_bits(
        (1 << state[at.PHASE]) & 0b1111 | 0b1000 << state[at.MONTH], out, PHASE
    )  # and MONTH
    legal = seat_actions(state, seat)
    out[TO_MOVE] = legal != 0
    out[IS_DEALER] = state[at.DEALER] == seat
    out[TURN] = np.float32(state[at.TURN]) / np.float32(at.MAX_TURNS)
    out[ROUNDS_LEFT] = _squashed(rules[opt.ROUNDS] - state[at.ROUND])
    out[LEAD] = _squashed(state[at.SCORE + seat])

    for side in range(2):
        owner = seat ^ side
        out[HAND_SIZES + side] = np.float32(hand_size(state, rules, owner)) / np.float32(
            at.MAX_HAND
        )
        out[CALLS + side] = _CALLS[state[at.CALLS + owner] & MOST_CALLS]
        out[TOTALS + side] = _squashed(state[at.TOTAL + owner])
        out[STAKES + side] = _squashed(stake(state, rules, owner))
        points_left = max(rules[opt.STARTING_POINTS] + state[at.SCORE + owner], 0)
        out[POINTS_LEFT + side] = (
            _squashed(points_left) if rules[opt.STARTING_POINTS] else np.float32(1)
        )
        pile = state[at.PILE + owner]
        progress = PROGRESS + side * (len(GROUPS) + 1)
        for group in range(len(GROUPS)):
            out[progress + group] = _SHARES[group, count(pile & GROUPS[group])]
        of_the_month = count(pile & whole_month(state[at.MONTH]))
        out[progress + len(GROUPS)] = np.float32(of_the_month) / np.float32(4)

    spread_48_bits(legal, mask, 0)
    mask[at.STOP] = mask[at.KOIKOI] = legal >> at.STOP & 1
