"""The list of moves: the inputs as one flat observation, with their names and bounds.

Users' weights depend on every value here, and on its place.
"""

import numpy as np
from numpy.typing import ArrayLike

from koikoi_env.arrays import Floats, Ints, Masks
from koikoi_env.inputs import group_inputs as groups
from koikoi_env.inputs import places as place
from koikoi_env.inputs import yaku_inputs as yaku
from koikoi_env.inputs.features import describe_move, input_sizes, summarise
from koikoi_env.kernels import NUM_CARDS, at, kernel, lowest, seat_actions

MAX_MOVES = at.MAX_HAND  # A pick is between two cards, and a decision between two words.
SUMMARY_SIZE, ROW_SIZE, _ = input_sizes(reads_yaku=True)
SIZE = SUMMARY_SIZE + MAX_MOVES * ROW_SIZE

_Field = tuple[str, int, ArrayLike, ArrayLike]  # name, size, and lows and highs that repeat

_IN_GROUPS = groups.MOST_IN_GROUPS
_STANDING = 1, 10, 10, 1
_OUTS = np.sqrt(NUM_CARDS) / 2, 10, np.sqrt(10 * NUM_CARDS) / 2
# A worth sums differences of float32 probabilities, so rounding can take it below 0. Each is off
# by less than 3e-6, and counts for at most 10 in each of 48 cards and 60 yaku.
_ROUNDING = 0.1


def _laid_out(*fields: _Field) -> tuple[dict[str, slice], Floats, Floats]:
    names, sizes, lows, highs = zip(*fields, strict=True)
    stops = np.cumsum(sizes).tolist()
    layout = dict(zip(names, map(slice, [0, *stops], stops), strict=False))
    low, high = (np.hstack(list(map(np.resize, ends, sizes))) for ends in (lows, highs))
    return layout, low.astype(np.float32), high.astype(np.float32)


ROW_LAYOUT, _ROW_LOW, _ROW_HIGH = _laid_out(
    ("decision", 2, 0, 1),
    ("card", 13, 0, _IN_GROUPS),
    ("captured", 13, 0, _IN_GROUPS),
    ("left", 13, 0, _IN_GROUPS),
    ("kept", 13, 0, _IN_GROUPS),
    ("unseen", 13, 0, _IN_GROUPS),
    ("month_counts", 12, 0, 1),
    ("is_pick", 1, 0, 1),
    ("month_history", 7, 0, 1),
    ("unused", 9, 0, 1),  # Wrappers that rescale divide by the width of the bounds.
    ("worth", 12, -_ROUNDING, 10),
    ("pays", 3, 0, (1, 10, 10)),
    ("outs", 9, 0, _OUTS),
)
LAYOUT, LOW, HIGH = _laid_out(
    ("safe", 13, 0, _IN_GROUPS),
    ("hand", 26, 0, _IN_GROUPS),
    ("field", 39, 0, _IN_GROUPS),
    ("unseen", 52, 0, _IN_GROUPS),
    ("pile", 47, 0, 1),
    ("calls", 4, 0, 1),
    ("standing", 4, 0, _STANDING),
    ("opponent_pile", 47, 0, 1),
    ("opponent_calls", 4, 0, 1),
    ("opponent_standing", 4, 0, _STANDING),
    ("hand_size", 8, 0, 1),
    ("phase", 4, 0, 1),
    ("is_dealer", 1, 0, 1),
    ("matches", 2, 0, at.MAX_HAND / 4),
    ("rounds_left", 11, 0, 1),
    ("lead", 4, (-2, -1, -1, -1), (2, 1, 1, 1)),
    ("unused", 2, 0, 1),
    ("prospects", 4, 0, (10, 2 + _ROUNDING)),
    ("worth", 32, -_ROUNDING, 10),
    ("outs", 12, 0, _OUTS),
    ("moves", MAX_MOVES * ROW_SIZE, _ROW_LOW, _ROW_HIGH),
)


def observe(states: Ints, rules: Ints, seats: Ints, out: Floats, masks: Masks) -> None:
    """Write each seat's observation and mask, from whole games or from those seats' views."""
    _observe(states, rules, seats, np.empty(place.SIZE, np.int64), yaku.workspace(), out, masks)


@kernel
def _observe(
    states: Ints, rules: Ints, seats: Ints, places: Ints, worth: Floats, out: Floats, masks: Masks
) -> None:
    for i in range(len(states)):
        summary = out[i, :SUMMARY_SIZE]
        summary[:] = 0
        place.read_game(states[i], rules, seats[i], places)
        summarise(places, rules, worth, summary)
        legal = seat_actions(states[i], seats[i])
        for move in range(MAX_MOVES):
            masks[i, move] = legal != 0
            row = out[i, SUMMARY_SIZE + move * ROW_SIZE :][:ROW_SIZE]
            row[:] = 0  # Row by row, the wait for memory overlaps with the work.
            if legal:
                describe_move(places, rules, worth, lowest(legal), row)
                legal &= legal - 1


@kernel
def find_actions(legal: Ints, moves: Ints, actions: Ints) -> None:
    """The action at each place of a list. Past its end is STOP, which collects a result."""
    for i, move in enumerate(moves):
        left = legal[i]
        for skipped in range(MAX_MOVES - 1):
            left &= left - int(skipped < move)
        actions[i] = lowest(left or 1 << at.STOP)
