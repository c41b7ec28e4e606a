"""What the environments show: a seat's observation in the form asked for, and the whole state."""

from typing import Any

import numpy as np
from gymnasium import spaces

from koikoi_env.arrays import Floats, Ints
from koikoi_env.core import history, observation
from koikoi_env.core import state as at
from koikoi_env.core.cardsets import NUM_CARDS
from koikoi_env.game.rules import Rules
from koikoi_env.game.view import observe_batch

STATE_SIZE = 2 * observation.SIZE + NUM_CARDS


def with_history(states: Ints, observations: Floats) -> Floats:
    """The observations of these games, each followed by its round's order of play."""
    turns = np.empty((len(states), history.SIZE), np.float32)
    history.observe_histories(states, turns)
    return np.hstack([observations, turns])


def state_space() -> spaces.Space[Any]:
    return spaces.Box(-1, 1, (STATE_SIZE,), np.float32)


def whole_states(states: Ints, rules: Rules) -> Floats:
    """Both seats' observations, then for each card 1/k if it is the stock's kth, and else 0."""
    first, second = (observe_batch(states, rules, np.full(len(states), seat))[0] for seat in (0, 1))
    in_stock = first[:, observation.LAYOUT["unseen"]] - second[:, observation.LAYOUT["hand"]]
    # The undrawn cards are the last of the deck.
    places = np.arange(1 - NUM_CARDS, 1) + in_stock.sum(axis=1, keepdims=True)
    rows, slots = np.nonzero(places > 0)
    stock = np.zeros_like(in_stock)
    stock[rows, states[rows, at.DECK + slots]] = 1 / places[rows, slots]
    return np.hstack([first, second, stock])
