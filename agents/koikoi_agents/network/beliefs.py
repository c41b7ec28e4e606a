"""The worlds that a view leaves open, weighted by what the opponent's play says of its hand."""

import numpy as np

from koikoi_agents.network.model import Model
from koikoi_agents.network.weights import Weights
from koikoi_env import OBSERVATION_LAYOUT, View
from koikoi_env.arrays import Floats, Ints
from koikoi_env.kernels import (
    at,
    count,
    is_played_on,
    kernel,
    random_action,
    random_below,
    sample_world,
    unseen_cards,
)

_SWAPS = 64
_CHANCE_STEPS = 2**24


def likely_worlds(weights: Weights, view: View, worlds: int, stream: Ints) -> Ints:
    """States that agree with a view, with hands that suit how the opponent has played."""
    states = np.zeros((worlds, at.STATE_SIZE), np.int64)
    _sample_likely_worlds(view.packed, view.rules.packed, _hand_odds(weights, view), stream, states)
    return states


def _hand_odds(weights: Weights, view: View) -> Floats:
    """The odds, by the belief head, that each card is in the opponent's hand."""
    observation, _ = view.observe()
    logits = Model(weights.arrays).belief(observation[None])[0]
    shares = np.exp(logits.clip(-30, 30)) * observation[OBSERVATION_LAYOUT["unseen"]]
    total = shares.sum() or 1  # A small deck can run out of unseen cards.
    chances = (shares / total * view.hand_sizes[1 - view.seat]).clip(0.001, 0.95)
    odds: Floats = (chances / (1 - chances)).astype(np.float32)
    return odds


@kernel
def _sample_likely_worlds(view: Ints, rules: Ints, odds: Floats, stream: Ints, out: Ints) -> None:
    """Uniform worlds, tilted towards likely hands by Metropolis swaps between hand and stock."""
    opponent = 1 - view[at.SEAT]
    played = view[at.PLAYED + opponent]
    for i in range(len(out)):
        world = out[i]
        sample_world(view, rules, stream, 0, world)
        hand = world[at.HAND + opponent]
        stock_size = count(unseen_cards(view, rules, view[at.SEAT])) - count(hand)
        for _ in range(_SWAPS if hand else 0):
            place = at.STATE_SIZE - 1 - random_below(stream, 0, stock_size)
            leaving, entering = random_action(stream, 0, hand), world[place]
            swapped = hand ^ 1 << leaving ^ 1 << entering
            chance = random_below(stream, 0, _CHANCE_STEPS) / _CHANCE_STEPS
            if chance * odds[leaving] < odds[entering] and is_played_on(rules, swapped | played):
                hand, world[place] = swapped, leaving
        world[at.HAND + opponent] = hand
