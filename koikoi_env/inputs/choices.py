"""The choices that the other seat has made in a round, found by playing the round again."""

from typing import NamedTuple

import numpy as np

from koikoi_env.arrays import Ints
from koikoi_env.kernels import at, conceal, copy_state, kernel, logged_card, lowest, opt, play

_HIDDEN = 1 << at.NUM_ACTIONS  # stands for the cards still held, without which nobody may call


class Choices(NamedTuple):
    """A row for each choice, in order. A round that began from a typed position has none."""

    views: Ints  # the chooser's, with only those cards in its hand that it has since played
    actions: Ints
    owners: Ints  # the view in whose past it lies


def past_choices(views: Ints, rules: Ints) -> Choices:
    # The other seat has every second turn, with at most four choices in each.
    most = 2 * int(views[:, at.TURN].sum() + 2 * len(views))
    found = Choices(np.empty((most, at.VIEW_SIZE), np.int64), *np.empty((2, most), np.int64))
    listed = _replay(views, rules, np.empty(at.STATE_SIZE, np.int64), *found)
    return Choices(*(column[:listed] for column in found))


@kernel
def _replay(views: Ints, rules: Ints, state: Ints, seen: Ints, actions: Ints, owners: Ints) -> int:
    listed = 0
    for owner in range(len(views)):
        view, other = views[owner], 1 - views[owner, at.SEAT]
        if view[at.PHASE] >= at.ROUND_OVER or logged_card(view[at.TURN_LOG], 0)[0] == at.NO_CARD:
            continue
        _deal_again(view, rules, state)
        while (state[at.TURN], state[at.PHASE]) < (view[at.TURN], view[at.PHASE]):
            action = _logged_action(view[at.TURN_LOG + state[at.TURN]], state[at.PHASE])
            if state[at.PLAYER] == other:
                conceal(state, other, seen[listed])
                seen[listed, at.HAND + other] ^= _HIDDEN
                actions[listed], owners[listed] = action, owner
                listed += 1
            if not play(state, rules, action):
                break
    return listed


@kernel
def _deal_again(view: Ints, rules: Ints, state: Ints) -> None:
    """The round as it began, with only those hidden cards that have since come to light."""
    state[:] = 0
    copy_state(view, state[: at.PHASE])
    state[at.PLAYER], state[at.PENDING] = view[at.DEALER], at.NO_CARD
    field = view[at.FIELD] | view[at.PILE] | view[at.PILE + 1]
    for seat in range(2):
        state[at.HAND + seat] = view[at.HAND + seat] | view[at.PLAYED + seat] | _HIDDEN
        field &= ~view[at.PLAYED + seat]
    for turn in range(view[at.TURN] + 1):
        drawn = logged_card(view[at.TURN_LOG + turn], 1)[0]
        if drawn != at.NO_CARD:
            state[rules[opt.STOCK_START] + turn] = drawn
            field &= ~(1 << drawn)
    state[at.FIELD] = field


@kernel
def _logged_action(word: int, phase: int) -> int:
    if phase == at.DECIDING:
        return at.KOIKOI
    card, captured = logged_card(word, int(phase == at.PICKING_FOR_DRAWN))
    return card if phase == at.PLAYING else (card & ~3) + lowest(captured)
