"""Checking saved games before kernels, which trust their indices, are let at them."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from koikoi_env.arrays import Ints
from koikoi_env.core import options as opt
from koikoi_env.core import state as at
from koikoi_env.core.cardsets import NUM_CARDS, pack
from koikoi_env.core.turn_log import logged_card
from koikoi_env.errors import KoiKoiError, shown
from koikoi_env.game.rules import Rules


def checked_snapshot(snapshot: Any, games: int, rules: Rules) -> tuple[Ints, Ints]:
    """The states in a snapshot of `BatchEnv`, and seat 0's points as paid out so far."""
    try:
        array = np.asarray(snapshot)
    except ValueError:  # ragged
        array = np.asarray(None)
    if array.dtype.kind not in "iu":
        raise KoiKoiError(f"the saved games must be an array of integers, not {shown(snapshot)}")
    shape = games, at.STATE_SIZE + 1
    if array.shape != shape:
        raise KoiKoiError(f"the saved games have the shape {array.shape}, not {shape}")
    states, reported = array[:, :-1].astype(np.int64), array[:, -1].astype(np.int64)
    for part, sound in _checks(states, reported, rules):
        if not sound.all():
            raise KoiKoiError(
                f"saved game {sound.argmin()} is damaged, or has other rules: see its {part}"
            )
    return states, reported


def _checks(states: Ints, reported: Ints, rules: Rules) -> Iterator[tuple[str, Any]]:
    """Each part of a game, and the games in which it is sound. Each relies on those before it."""

    def within(slot: int, low: int, high: int, slots: int = 1) -> Any:
        values = states[:, slot : slot + slots]
        return ((low <= values) & (values <= high)).all(axis=1)

    phase, turn, player, pending = states[:, [at.PHASE, at.TURN, at.PLAYER, at.PENDING]].T
    over = phase == at.MATCH_OVER
    picking = (phase == at.PICKING_FOR_PLAYED) | (phase == at.PICKING_FOR_DRAWN)
    most = 2**53  # A typed position may have any score.
    yield "round", within(at.ROUND, 1, rules.rounds) & within(at.MONTH, 1, 12)
    score = states[:, at.SCORE]
    yield "score", within(at.SCORE, -most, most, 2) & (score == -states[:, at.SCORE + 1])
    yield "score", (reported == score) | ((reported == 0) & (turn == 0))  # Lucky hands wait a step.
    yield "phase", within(at.PHASE, at.PLAYING, at.DECIDING) | (over & (turn == 0))
    yield "turn", within(at.TURN, 0, 2 * rules.hand_size - 1) & within(at.DEALER, 0, 1)
    yield "turn", player == states[:, at.DEALER] ^ turn & 1
    yield "calls", within(at.CALLS, 0, rules.hand_size - 1, 2) & (within(at.PAID, 0, 0, 2) | over)
    yield "yaku totals", within(at.TOTAL, 0, rules.max_payment, 2)
    yield "pick", np.where(picking, within(at.PENDING, 0, NUM_CARDS - 1), pending == at.NO_CARD)
    waiting = picking.astype(np.int64) << np.maximum(pending, 0)
    matches = np.bitwise_count(states[:, at.FIELD] & 0b1111 << (np.maximum(pending, 0) & ~3))
    yield "pick", ~picking | (matches == 2)

    deck = pack(rules.deck)
    dealt = states[:, rules.packed[opt.DECK_START] :]
    typed = dealt[:, 0] == at.NO_CARD  # A typed position has no deal, only the rest of a stock.
    yield "deck", within(at.DECK, at.NO_CARD, NUM_CARDS - 1, NUM_CARDS)
    yield "deck", typed | _are_the_deck(1 << dealt, deck)
    drawn = turn + ((phase == at.PICKING_FOR_DRAWN) | (phase == at.DECIDING))
    stock = 1 << states[:, rules.packed[opt.STOCK_START] :]
    stock[np.arange(stock.shape[1]) < drawn[:, None]] = 0
    places = states[:, [at.HAND, at.HAND + 1, at.FIELD, at.PILE, at.PILE + 1]]
    yield "cards", _are_the_deck(np.column_stack([places, waiting, stock]), deck)

    for seat in (0, 1):
        played = (turn + (seat == states[:, at.DEALER])) // 2
        played += (seat == player) & (phase != at.PLAYING) & ~over
        yield "hands", np.bitwise_count(states[:, at.HAND + seat]) == rules.hand_size - played
        yield "hands", np.bitwise_count(states[:, at.PLAYED + seat]) == played
        yield "hands", (phase != at.DECIDING) | (seat != player) | (played < rules.hand_size)
    yield "history", (states[:, at.PLAYED : at.TURN_LOG] & ~deck == 0).all(axis=1)
    log = states[:, at.TURN_LOG : at.HAND]
    words = [word for word in np.unique(log).tolist() if _names_cards(word, rules)]
    to_come = np.arange(log.shape[1]) >= (turn + (phase != at.PLAYING))[:, None]
    yield "history", np.where(to_come, log == 0, np.isin(log, words)).all(axis=1)


def _are_the_deck(sets: Ints, deck: int) -> Any:
    """Whether each row's sets hold every card of the deck once."""
    size = np.bitwise_count(sets).sum(axis=1)
    return (np.bitwise_or.reduce(sets, axis=1) == deck) & (size == deck.bit_count())


def _names_cards(word: int, rules: Rules) -> bool:
    return all(logged_card(word, drawn)[0] in (at.NO_CARD, *rules.deck) for drawn in (0, 1))
