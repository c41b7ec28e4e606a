"""What the heads learn from: positions of self-play, and what each move in them is worth."""

from functools import partial

import numpy as np

from koikoi_agents.network.evaluate import Prior, expected_results, policy_logits
from koikoi_agents.network.weights import Weights
from koikoi_agents.search.playouts import Playouts
from koikoi_env import GameBatch, ViewBatch
from koikoi_env.arrays import Floats, Ints
from koikoi_env.kernels import at

_GAP_SCALE = 16  # A move that the prior puts this far behind the best is tried 1/e as often.
_LATE_HAND = 3  # Reading gains most once hands are this small, so earlier turns are tried less.


def self_play(weights: Weights, seeds: Ints) -> GameBatch:
    """Every position with a choice, match by match.

    Every other match is played by the prior alone, so that the reader suits more than one policy.
    """
    games, found = GameBatch.dealt(weights.rules, seeds), []
    while len(rows := np.flatnonzero(~games.over)):
        legal = games.legal(rows)
        choosing = rows[legal & legal - 1 > 0]
        found.append((choosing, games.states[choosing]))
        for reads in (False, True):
            own = rows[rows % 2 == reads]
            games.advance(own, policy_logits(weights, games.views_in(own), reads).argmax(1))
    matches, states = map(np.concatenate, zip(*found, strict=True))
    return GameBatch(weights.rules, states[matches.argsort(kind="stable")])


def move_values(weights: Weights, games: GameBatch, draws: int, rng: np.random.Generator) -> Floats:
    """(N, 50): the critic's value when the turn is over, and NaN for a move that was not tried.

    The other hand is the real one, which in self-play is a draw from its posterior. All moves of a
    position meet the same draws, so that much of their luck cancels.
    """
    values = np.full((len(games), at.NUM_ACTIONS), np.nan, np.float32)
    if not draws:
        return values
    sizes = np.bitwise_count(games.states[np.arange(len(games)), at.HAND + games.player])
    rows = np.flatnonzero(rng.random(len(games)) * sizes**2.0 < _LATE_HAND**2)
    prior = Prior(weights, games.views_in(rows))
    tried = rng.random(len(prior.owners)) < np.exp(-prior.gaps / _GAP_SCALE)
    tried &= np.bincount(prior.owners, tried)[prior.owners] > 1
    owners, actions = rows[prior.owners[tried]], prior.actions[tried]

    worlds = np.concatenate(
        [games.reshuffled(seed).states[owners] for seed in rng.integers(2**63, size=draws)]
    )
    playouts = Playouts(games.rules, worlds, np.tile(actions, (1, draws)))
    playouts.play_on(partial(_prior_moves, weights), turns=1)
    playouts.deal_next_rounds()
    results = expected_results(weights, games.rules, playouts.states).reshape(draws, -1).mean(0)
    values[owners, actions] = results * (1 - 2 * games.player[owners]) / weights.reward_scale
    return values


def _prior_moves(weights: Weights, views: ViewBatch, streams: Ints) -> Ints:
    actions: Ints = policy_logits(weights, views, reads=False).argmax(1)
    return actions
