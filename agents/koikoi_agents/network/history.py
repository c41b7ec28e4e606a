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
    """Each choice has a `summary`, and a row of `moves` for the move made and for each card.

    The reader gives one logit for each *query*: an unseen card of a view that has a history.
    """

    summary: Array
    moves: Array
    owners: Array  # the choice that each row belongs to
    chosen: Array  # each choice's row for the move made
    contrasts: Array  # for each row: twice its owner, plus 1 if its card is of that move's month
    sources: Array  # for each query in turn, its card's row in each of its view's choices
    queries: Array  # the query that each source belongs to
    months: Array  # a group for each query, which it shares with the rest of its view's month
    is_query: Array  # (N, 48)


def history_of(views: ViewBatch, cards: Ints, inputs_of: Callable[[Ints], Inputs]) -> History:
    """For a set of `cards` in each view. `inputs_of` reads packed views as the network does."""
    states, actions, readers = past_choices(views.packed[cards != 0], views.rules.packed)
    kept = states[:, at.PENDING] == at.NO_CARD  # A pick says little about the hand.
    states, actions, readers = states[kept], actions[kept], np.flatnonzero(cards)[readers[kept]]
    firsts, copies = distinct_rows(np.column_stack([states, actions]))
    inputs, actions = inputs_of(states[firsts]), actions[firsts]
    inputs.places[:, place.LEGAL] = 1 << actions
    np.bitwise_or.at(inputs.places[:, place.LEGAL], copies, cards[readers])
    summary, moves, owners, described, _ = inputs.features()
    summary[:, LAYOUT["hand_size"]] = np.arange(at.MAX_HAND) < inputs.places[:, [place.TURNS]]

    rows = np.empty((len(firsts), at.NUM_ACTIONS), np.int64)
    rows[owners, described] = np.arange(len(owners))
    counts = np.bincount(readers, minlength=len(views))
    is_query = members(cards * (counts > 0))
    view, card = is_query.nonzero()
    queries = np.arange(len(card)).repeat(counts[view])
    choices = np.arange(len(queries)) + (counts.cumsum()[view] - counts[view].cumsum())[queries]
    return History(
        summary,
        moves,
        owners,
        rows[np.arange(len(firsts)), actions],
        2 * owners + (described // 4 == actions[owners] // 4),
        rows[copies[choices], card[queries]],
        queries,
        np.unique((view * NUM_CARDS + card) // 4, return_inverse=True)[1],
        is_query,
    )
