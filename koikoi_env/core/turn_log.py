"""The public history of a round, packed one turn to a word of the state.

A word holds the played card's entry, the drawn card's entry, and whether koi-koi was called. An
entry is the card's id plus one (0: not yet), then the cards of its month that it captured.
"""

from functools import cache
from typing import Any

from koikoi_env.arrays import Ints
from koikoi_env.core.cardsets import unpack
from koikoi_env.core.jit import kernel
from koikoi_env.core.state import NO_CARD, TURN, TURN_LOG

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


@kernel
def logged_card(word: int, drawn: int) -> tuple[int, int]:
    """The card, or NO_CARD, and its captures as four bits: their places in its month."""
    entry = (word >> _ENTRY_BITS * drawn) % (1 << _ENTRY_BITS)
    return entry % (1 << _CARD_BITS) - 1, entry >> _CARD_BITS


@kernel
def logged_call(word: int) -> bool:
    return word & _CALLED != 0


@cache
def _read_entry(entry: int) -> tuple[int | None, tuple[int, ...]]:
    card, captured = logged_card(entry, 0)
    return (None, ()) if card == NO_CARD else (card, unpack(captured << (card & ~3)))


def read_turn(word: int) -> tuple[Any, ...]:
    """The played card and its captures, the drawn card and its captures, and the call."""
    drawn, played = divmod(word % _CALLED, 1 << _ENTRY_BITS)
    return *_read_entry(played), *_read_entry(drawn), word >= _CALLED
