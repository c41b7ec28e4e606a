"""Measuring luck, as AIVAT does in poker, so that duels can subtract it.

The luck of a deal or a draw is the critic's value of what came, less its mean value of what might
have come. What came is one of those possibilities with equal chance, so the expected luck is
zero whatever the critic or the players. A good critic only makes it explain more of the score.
"""

import zlib
from functools import partial

import numpy as np

from koikoi_agents.network.champion import FirstChampion, champion_weights
from koikoi_agents.network.evaluate import expected_results
from koikoi_agents.network.weights import Weights
from koikoi_agents.probabilities import Doubles
from koikoi_env import Record, Rules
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
        self._known: dict[int, float] = {}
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
        before = np.column_stack([self.states[rows], actions])
        _play(self.states, self.rules.packed, rows, actions, outcomes, sizes)
        self.luck[rows] += self._measure_once(before, outcomes, sizes)
        self._deal(rows[self.states[rows, at.PHASE] == at.ROUND_OVER])

    def _deal(self, rows: Ints) -> None:
        outcomes, sizes = _buffers(len(rows), _DEALS)
        before = self.states[rows]
        _deal_listing_others(self.states, self.rules.packed, rows, outcomes, sizes)
        self.luck[rows] += self._measure_once(before, outcomes, sizes)

    def _measure_once(self, before: Ints, outcomes: Ints, sizes: Ints) -> list[float]:
        """The two games of a deal are the same, and so is their luck, until the agents differ."""
        keys = [hash(row.tobytes()) for row in before]
        new = {key: place for place, key in enumerate(keys) if key not in self._known}
        is_new = np.isin(np.arange(len(keys)), list(new.values()))
        outcomes = outcomes[: sizes.sum()][is_new.repeat(sizes)]
        luck = _luck(self._critic, self.rules, outcomes, sizes * is_new).tolist()
        self._known |= {key: luck[place] for key, place in new.items()}
        return [self._known[key] for key in keys]


def luck_critic(rules: Rules) -> Weights:
    """The first champion's, so that corrected scores stay comparable between releases."""
    return champion_weights(rules, folders=FirstChampion.folders)


def recorded_luck(record: Record) -> float:
    """Seat 0's luck in a finished match, as `LuckBatch` would have measured it."""
    rules, first, steps = record.rules, record.rounds[0].deal, list(record.steps())
    real = np.array([*(game.packed for game, _ in steps), record.replay().packed])
    # Each row comes to hold the game just before `real`'s, with any new round still to be dealt.
    states, moved = np.roll(real, 1, axis=0), np.arange(1, len(real))
    new_match(states[0], 0, first.dealer)
    # A record has no seed, and comparing every match with the same other deals would be a bias.
    states[:, at.SEED] = zlib.crc32(bytes(first.deck))
    actions = np.array([action for _, action in steps], np.int64)
    draws, drawn = _buffers(len(moved), len(rules.deck))
    _play(states, rules.packed, moved, actions, draws, drawn)
    dealing = np.flatnonzero(states[:, at.PHASE] == at.ROUND_OVER)
    deals, dealt = _buffers(len(dealing), _DEALS)
    _deal_listing_others(states, rules.packed, dealing, deals, dealt)
    deals[::_DEALS] = real[dealing]
    luck = partial(_luck, luck_critic(rules), rules)
    return float(luck(draws, drawn).sum() + luck(deals, dealt).sum())


def _luck(critic: Weights, rules: Rules, outcomes: Ints, sizes: Ints) -> Doubles:
    """`outcomes` holds `sizes[i]` states for each game in turn, the real one first."""
    luck, listed = np.zeros(len(sizes)), sizes > 0
    values = expected_results(critic, rules, outcomes[: sizes.sum()]).astype(float)
    starts = (sizes.cumsum() - sizes)[listed]
    luck[listed] = values[starts] - np.add.reduceat(values, starts) / sizes[listed]
    return luck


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
