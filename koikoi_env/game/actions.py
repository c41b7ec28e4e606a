"""Actions at the boundary: naming them, and checking them before an unchecked kernel runs."""

import operator
from collections.abc import Callable
from typing import Any

import numpy as np

from koikoi_env.arrays import Ints
from koikoi_env.cards import CARDS
from koikoi_env.core.batch import first_illegal
from koikoi_env.core.cardsets import unpack
from koikoi_env.core.state import KOIKOI, STOP
from koikoi_env.core.state import NUM_ACTIONS as NUM_ACTIONS
from koikoi_env.errors import IllegalMoveError, shown

_BOOLS = {bool, np.bool_}


def action_name(action: int) -> str:
    return {STOP: "stop", KOIKOI: "koi-koi"}.get(action) or str(CARDS[action])


def as_action(action: Any, limit: int = NUM_ACTIONS) -> int | None:
    """The action as an int, or None if it is not a whole number from 0 to `limit` - 1."""
    try:
        index = operator.index(action)
    except TypeError:
        return None
    return index if 0 <= index < limit and type(action) not in _BOOLS else None


def checked_action(action: Any, legal: int) -> int:
    """The action as an int, if it is in the set `legal`."""
    if type(action) is int and 0 <= action < NUM_ACTIONS and legal >> action & 1:
        return action
    index = as_action(action)
    if index is None or not legal >> index & 1:
        raise IllegalMoveError(refusal(action, legal))
    return index


def checked_actions(
    actions: Any,
    legal: Ints,
    rows: Ints | None = None,
    explain: Callable[[Any, int], str] | None = None,
) -> Ints:
    """One action for each set in `legal`, as int64.

    In an error, `rows` numbers the games, and `explain(action, place)` says what is wrong.
    """
    try:
        array = np.asarray(actions)
    except ValueError:  # ragged
        array = np.asarray(actions, dtype=object)
    if array.shape != legal.shape:
        raise IllegalMoveError(
            f"expected {len(legal)} actions, one for each game, not an array of shape {array.shape}"
        )
    # NumPy turns a True among integers into 1, which names a card.
    hides_bool = isinstance(actions, list | tuple) and not _BOOLS.isdisjoint(map(type, actions))
    if array.dtype.kind in "iu" and not hides_bool:
        indices = array.astype(np.int64)
    else:
        array = np.asarray(actions, dtype=object)
        indices = np.array([-1 if as_action(item) is None else item for item in array], np.int64)
    place = first_illegal(legal, indices)
    if place >= 0:
        game = place if rows is None else rows[place]
        action = array.item(place)
        why = explain(action, place) if explain else refusal(action, legal.item(place))
        raise IllegalMoveError(f"game {game}: {why}")
    return indices


def refusal(action: Any, legal: int) -> str:
    """Why an action is refused, and what is legal instead."""
    if not legal:
        return f"action {shown(action)} comes after the end of the match; no action is legal"
    index = as_action(action)
    if index is None:
        problem = f"action {shown(action)} is not an integer from 0 to {NUM_ACTIONS - 1}"
    else:
        problem = f"action {index} ({action_name(index)}) is not legal now"
    return f"{problem}; {legal_in_words(legal)}"


def legal_in_words(legal: int) -> str:
    choices = unpack(legal)
    return f"the legal actions are {list(choices)} ({', '.join(map(action_name, choices))})"
