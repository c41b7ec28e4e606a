"""Measuring luck, as AIVAT does in poker, so that duels can subtract it.

The luck of a deal or a draw is the critic's value of what came, less its mean value of what might
have come. What came is one of those possibilities with equal chance, so the expected luck is
zero whatever the critic or the players. A good critic only makes it explain more of the score.
"""

import numpy as np

from koikoi_agents.network.evaluate import expected_results
from koikoi_agents.network.weights import Weights
from koikoi_env import Rules
from koikoi_env.arrays import Ints
from koikoi_env.game.batch import GameBatch, blank_states
from koikoi_env.kernels import (
    BY_LOT,
    at,
    copy_state,
    deal_on,
    derive,
    kernel,
    list_draws,
    new_match,
    play,
)

_OTHER_DEALS = 24
_DEALS = 1 + _OTHER_DEALS


class LuckBatch(GameBatch):
    """Plays exactly as `GameBatch` does, and adds up seat 0's `luck` in each game, in points."""

    def __init__(self, rules: Rules, seeds: Ints, critic: Weights) -> None:
        self._critic = critic
        self.luck = np.zeros(len(seeds))
        super().__init__(rules, blank_states(len(seeds)))
        self.restart(np.arange(len(seeds)), seeds)

    def restart(self, rows: Ints, seeds: Ints) -> None:
        self.luck[rows] = 0
        _seat_players(self.states, rows, seeds)
        self._deal(rows)

    def advance(self, rows: Ints, actions: Ints) -> None:
        outcomes, sizes = _buffers(
            len(rows), len(self.rules.deck) - 2 * self.rules.hand_size - self.rules.field_size
        )
        _play(self.states, self.rules.packed, rows, actions, outcomes, sizes)
        self._add_luck(rows, outcomes, sizes)
        self._deal(rows[self.states[rows, at.PHASE] == at.ROUND_OVER])

    def _deal(self, rows: Ints) -> None:
        outcomes, sizes = _buffers(len(rows), _DEALS)
        _deal_listing_others(self.states, self.rules.packed, rows, outcomes, sizes)
        self._add_luck(rows, outcomes, sizes)

    def _add_luck(self, rows: Ints, outcomes: Ints, sizes: Ints) -> None:
        """`outcomes` holds `sizes[i]` states for each game in turn, the real one first."""
        rows, sizes = rows[sizes > 0], sizes[sizes > 0]
        values = expected_results(self._critic, self.rules, outcomes[: sizes.sum()]).astype(float)
        starts = sizes.cumsum() - sizes
        self.luck[rows] += values[starts] - np.add.reduceat(values, starts) / sizes


def _buffers(games: int, outcomes: int) -> tuple[Ints, Ints]:
    return np.empty((games * outcomes, at.STATE_SIZE), np.int64), np.zeros(games, np.int64)


@kernel
def _seat_players(states: Ints, rows: Ints, seeds: Ints) -> None:
    for i, row in enumerate(rows):
        new_match(states[row], seeds[i], BY_LOT)


@kernel
def _play(
    states: Ints, rules: Ints, rows: Ints, actions: Ints, outcomes: Ints, sizes: Ints
) -> None:
    """Take the actions, but deal no new round. `outcomes` has room for every card of each stock."""
    listed = 0
    for i, row in enumerate(rows):
        sizes[i] = list_draws(states[row], rules, actions[i], 0, outcomes[listed:])
        listed += sizes[i]
        play(states[row], rules, actions[i])


@kernel
def _deal_listing_others(
    states: Ints, rules: Ints, rows: Ints, outcomes: Ints, sizes: Ints
) -> None:
    for i, row in enumerate(rows):
        state, first = states[row], i * _DEALS
        sizes[i] = _DEALS
        for other in range(_DEALS):
            outcome = outcomes[first + other]
            copy_state(state, outcome)
            if other:
                # The same for both games of a seat-swapped pair, whose first deals then cancel.
                outcome[at.SEED] = derive(state[at.SEED], -1 - other)
            deal_on(outcome, rules)
        copy_state(outcomes[first], state)
