"""The order of play as a tensor. Beside the observation, it leaves out nothing that a seat saw."""

from koikoi_env.arrays import Floats, Ints
from koikoi_env.core import state as at
from koikoi_env.core.cardsets import NUM_CARDS
from koikoi_env.core.jit import kernel
from koikoi_env.core.turn_log import logged_call, logged_card

# A turn is the played card and the places in its month of what it captured, the same for the drawn
# card, and whether koi-koi was called.
_CARD_SIZE = NUM_CARDS + 4
TURN_SIZE = 2 * _CARD_SIZE + 1
SIZE = at.MAX_TURNS * TURN_SIZE


@kernel
def observe_history(state: Ints, out: Floats) -> None:
    """Write the round's turns into the first SIZE slots. Both seats have seen them all."""
    for slot in range(SIZE):
        out[slot] = 0
    for turn in range(at.MAX_TURNS):
        word = state[at.TURN_LOG + turn]
        for drawn in range(2):
            card, captured = logged_card(word, drawn)
            start = turn * TURN_SIZE + drawn * _CARD_SIZE
            if card != at.NO_CARD:
                out[start + card] = 1
                for place in range(4):
                    out[start + NUM_CARDS + place] = captured >> place & 1
        out[(turn + 1) * TURN_SIZE - 1] = logged_call(word)


@kernel
def observe_histories(states: Ints, out: Floats, start: int) -> None:
    for row in range(len(states)):
        observe_history(states[row], out[row, start:])
