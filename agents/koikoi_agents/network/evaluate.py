"""Running weights on NumPy: the policy on observations, and the critic on whole games."""

from collections.abc import Iterator

import numpy as np

from koikoi_agents.network.features import Described, opponent_hands
from koikoi_agents.network.model import Model, reads_yaku
from koikoi_agents.network.weights import Weights
from koikoi_env import OBSERVATION_LAYOUT, Rules
from koikoi_env.arrays import Floats, Ints
from koikoi_env.game.view import observe_batch
from koikoi_env.kernels import at

_ROWS_AT_ONCE = 256  # keeps the layers in the processor's cache


def policy_logits(weights: Weights, observations: Floats, rules: Rules | None = None) -> Floats:
    """A row of 50 logits for each observation; an illegal action has minus infinity.

    `rules` are those in force, by default the weights' own.
    """
    model = Model(weights.arrays)
    logits = np.full((len(observations), at.NUM_ACTIONS), -np.inf, np.float32)
    for rows in _slices(len(observations)):
        summary, moves, owners, actions = _described(weights, observations[rows], rules).features()
        logits[rows][owners, actions] = model.move_scores(model.context(summary), moves, owners)
    return logits


def expected_results(weights: Weights, rules: Rules, states: Ints) -> Floats:
    """How the critic, seeing both hands, expects each match to end for seat 0.

    In points, or from -1 to 1 for weights trained to win. Between rounds it is the standing.
    Weights trained to win single rounds know nothing of the score, and judge this round's result.
    """
    results: Floats = states[:, at.SCORE].astype(np.float32)
    live = np.flatnonzero(states[:, at.PHASE] < at.ROUND_OVER)
    if weights.objective == "win":
        won = results if weights.rules.rounds > 1 else states[:, at.PAID]
        results = np.sign(won).astype(np.float32)
        results[live] = 0
    model = Model(weights.arrays)
    for rows in _slices(len(live)):
        games = states[live[rows]]
        players = games[:, at.PLAYER].copy()
        inputs = _described(weights, observe_batch(games, rules, players)[0], rules)
        secrets = inputs.secrets(opponent_hands(games)) if weights.critic_sees_hands else None
        values = model.value(model.context(inputs.summary()), secrets)
        results[live[rows]] += values * weights.reward_scale * (1 - 2 * players)
    return results


def _described(weights: Weights, observations: Floats, rules: Rules | None) -> Described:
    table = (rules or weights.rules) if reads_yaku(weights.arrays) else None
    return Described(_as_trained(weights, observations), table, real=observations)


def _as_trained(weights: Weights, observations: Floats) -> Floats:
    """Show a network that knows only single rounds each round of a match as if it were one."""
    rules = weights.rules
    if rules.rounds > 1:
        return observations
    observations, field = observations.copy(), OBSERVATION_LAYOUT
    observations[:, field["rounds_left"]] = observations[:, field["lead"]] = 0
    if not rules.starting_points:
        observations[:, field["points_left"]] = 1
    if not weights.heeds_month:
        observations[:, field["month"]] = np.arange(1, 13) == rules.first_month
    return observations


def _slices(size: int) -> Iterator[slice]:
    return (slice(start, start + _ROWS_AT_ONCE) for start in range(0, size, _ROWS_AT_ONCE))
