"""What the heads learn from: positions of self-play, and what each move in them is worth."""

from functools import partial

import numpy as np

from koikoi_agents.network.evaluate import expected_results
from koikoi_agents.network.policy import Prior, policy_logits
from koikoi_agents.network.weights import Weights
from koikoi_agents.search.playouts import Playouts
from koikoi_env import GameBatch, ViewBatch
from koikoi_env.arrays import Floats, Ints
from koikoi_env.inputs.belief_inputs import members
from koikoi_env.kernels import at

_ROLLOUT_TURNS = 3  # after a card. With fewer, the head learns the critic's errors as gains.


def self_play(weights: Weights, seeds: Ints) -> GameBatch:
    """Every position with a choice, match by match, so that a batch shares the reader's work.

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


def move_values(weights: Weights, worlds: GameBatch, prior: Prior) -> Floats:
    """For each contender, the critic's mean value after a short rollout by the prior.

    All moves of a position meet the same worlds, so that much of their luck cancels.
    """
    tried = prior.contenders
    rows = np.arange(len(worlds)).reshape(len(prior.context), -1)[prior.owners[tried]]
    actions = prior.actions[tried].repeat(rows.shape[1])
    games = Playouts(worlds.rules, worlds.states[rows.ravel()], actions[None])
    games.play_on(partial(_prior_moves, weights), np.where(actions < at.STOP, _ROLLOUT_TURNS, 1))
    games.deal_next_rounds()
    results = expected_results(weights, worlds.rules, games.states).reshape(rows.shape)
    values: Floats = (results * (1 - 2 * worlds.player[rows])).mean(1, np.float32)
    return values / weights.reward_scale


def believed_worlds(
    games: GameBatch, unseen: Ints, held: Floats, count: int, rng: np.random.Generator
) -> GameBatch:
    """`count` games for each, whose other hand has each card with its probability in `held`.

    Hands are drawn by systematic sampling, so that a few of them cover the probabilities evenly.
    """
    order = rng.random(held.shape).argsort(1)
    ends = np.take_along_axis(held, order, 1).cumsum(1, dtype=float)
    offsets = (rng.random((len(held), 1, 1)) + np.arange(count)[:, None]) / count
    # A row's sum is its hand's size only to 1e-4, so the offsets keep clear of whole numbers.
    is_held = np.diff(np.floor(ends[:, None] + offsets.clip(0.001, 0.999)), prepend=0) > 0
    hands = (is_held << order[:, None]).sum(2).ravel()

    worlds = games[np.arange(len(games)).repeat(count)]
    worlds.states[np.arange(len(worlds)), at.HAND + 1 - worlds.player] = hands
    # Sorting puts the stock's cards at the deck's end, which is all that play reads.
    worlds.states[:, at.DECK :] = members(unseen.repeat(count) & ~hands).argsort(1)
    return worlds.reshuffled(int(rng.integers(2**63)))


def _prior_moves(weights: Weights, views: ViewBatch, streams: Ints) -> Ints:
    actions: Ints = policy_logits(weights, views, reads=False).argmax(1)
    return actions
