"""What the reader is shown: each choice of the other seat, beside the cards that it may hold.

A choice is described from the chooser's side, and its hand is the cards that it has since played.
That is all public, so views with a common past, as in a search, share the work.
"""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from koikoi_agents.search.seat_model import distinct_rows
from koikoi_env import ViewBatch
from koikoi_env.arrays import Ints
from koikoi_env.inputs import places as place
from koikoi_env.inputs.belief_inputs import members
from koikoi_env.inputs.choices import past_choices
from koikoi_env.inputs.features import Inputs
from koikoi_env.inputs.moves import LAYOUT
from koikoi_env.kernels import NUM_CARDS, at

Array = Any  # a NumPy array or a torch tensor


class History(NamedTuple):
    """Each choice has a summary, and a row of `moves` for the move made and for each card."""

    summary: Array
    moves: Array
    owners: Array  # the choice of each row
    chosen: Array  # each choice's row for the move made
    contrasts: Array  # for each row: twice its owner, plus 1 if it shares that move's month
    sources: Array  # card by card, the rows that describe it
    cards: Array  # the card of each source. Cards are numbered on, from one view to the next.
    months: Array  # the month of each card, numbered in the same way


def history_of(views: ViewBatch, cards: Ints, inputs_of: Callable[[Ints], Inputs]) -> History:
    """For a set of `cards` in each view. `inputs_of` reads packed views as the network does."""
    states, actions, askers = _public_choices(views, np.flatnonzero(cards))
    firsts, copies = distinct_rows(np.column_stack([states, actions]))
    inputs, actions = inputs_of(states[firsts]), actions[firsts]
    inputs.places[:, place.LEGAL] = 1 << actions
    np.bitwise_or.at(inputs.places[:, place.LEGAL], copies, cards[askers])
    summary, moves, owners, described, _ = inputs.features()
    summary[:, LAYOUT["hand_size"]] = np.arange(at.MAX_HAND) < inputs.places[:, [place.TURNS]]

    rows = np.empty((len(firsts), at.NUM_ACTIONS), np.int64)
    rows[owners, described] = np.arange(len(owners))
    view, card = members(cards).nonzero()
    counts = np.bincount(askers, minlength=len(views))[view]
    numbers = np.arange(len(card)).repeat(counts)
    # Each card of a view meets each of that view's choices in turn.
    shifts = askers.searchsorted(view, "right") - counts.cumsum()
    choices = np.arange(len(numbers)) + shifts[numbers]
    return History(
        summary,
        moves,
        owners,
        rows[np.arange(len(firsts)), actions],
        2 * owners + (described // 4 == actions[owners] // 4),
        rows[copies[choices], card[numbers]],
        numbers,
        np.unique((view * NUM_CARDS + card) // 4, return_inverse=True)[1],
    )


def _public_choices(views: ViewBatch, rows: Ints) -> tuple[Ints, Ints, Ints]:
    """The plays and calls in these rows' past: each one's packed view, its action, and its row.

    A row that has none, such as a typed position, is read as it stands, with STOP for an action.
    """
    packed = views.packed[rows]
    states, actions, owners = past_choices(packed, views.rules.packed)
    tells = np.flatnonzero(states[:, at.PENDING] == at.NO_CARD)
    bare = np.flatnonzero(np.bincount(owners[tells], minlength=len(rows)) == 0)
    now = packed[bare]
    now[:, at.PLAYER], now[:, at.PHASE] = 1 - now[:, at.SEAT], at.PLAYING
    now[:, at.PENDING], now[:, at.HAND : at.HAND + 2] = at.NO_CARD, 0
    owners = np.concatenate([owners[tells], bare])
    order = owners.argsort(kind="stable")
    actions = np.append(actions[tells], np.full(len(bare), at.STOP))
    return np.concatenate([states[tells], now])[order], actions[order], rows[owners[order]]
