"""The public history of a round, packed one turn to a word of the state.

A word holds the played card's entry, the drawn card's entry, and whether koi-koi was called. An
entry is the card's id plus one (0: not yet), then the cards of its month that it captured.
"""

from koikoi_env.arrays import Ints
from koikoi_env.core.cardsets import unpack
from koikoi_env.core.jit import kernel
from koikoi_env.core.state import TURN, TURN_LOG

_CARD_BITS = 6
_ENTRY_BITS = _CARD_BITS + 4
_CALLED = 1 << 2 * _ENTRY_BITS


@kernel
def log_card(state: Ints, card: int, captured: int, drawn: bool) -> None:
    """Note a card and its captures. Noting it again, after a pick, adds the capture."""
    entry = card + 1 | captured >> (card & ~3) << _CARD_BITS
    state[TURN_LOG + state[TURN]] |= entry << _ENTRY_BITS * drawn


@kernel
def log_call(state: Ints) -> None:
    state[TURN_LOG + state[TURN]] |= _CALLED


def read_card(word: int, drawn: bool) -> tuple[int | None, tuple[int, ...]]:
    entry = (word >> _ENTRY_BITS * drawn) % (1 << _ENTRY_BITS)
    captured, card_plus_one = divmod(entry, 1 << _CARD_BITS)
    if not card_plus_one:
        return None, ()
    card = card_plus_one - 1
    return card, unpack(captured << (card & ~3))


def read_call(word: int) -> bool:
    return bool(word & _CALLED)
