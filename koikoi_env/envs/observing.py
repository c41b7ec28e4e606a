"""The whole state of a game, which the environments offer to critics."""

from typing import Any

import numpy as np
from gymnasium import spaces

from koikoi_env.arrays import Floats, Ints
from koikoi_env.core import observation
from koikoi_env.core import state as at
from koikoi_env.core.cardsets import NUM_CARDS
from koikoi_env.game.observations import STANDARD
from koikoi_env.game.rules import Rules

STATE_SIZE = 2 * observation.SIZE + NUM_CARDS


def state_space() -> spaces.Space[Any]:
    return spaces.Box(-1, 1, (STATE_SIZE,), np.float32)


def whole_states(states: Ints, rules: Rules) -> Floats:
    """Both seats' observations, then for each card 1/k if it is the stock's kth, and else 0."""
    seats = np.full(len(states), 0), np.full(len(states), 1)
    first, second = (STANDARD.observe(states, rules, own)[0] for own in seats)
    in_stock = first[:, observation.LAYOUT["unseen"]] - second[:, observation.LAYOUT["hand"]]
    # The undrawn cards are the last of the deck.
    places = np.arange(1 - NUM_CARDS, 1) + in_stock.sum(axis=1, keepdims=True)
    rows, slots = np.nonzero(places > 0)
    stock = np.zeros_like(in_stock)
    stock[rows, states[rows, at.DECK + slots]] = 1 / places[rows, slots]
    return np.hstack([first, second, stock])
