"""The luck of the draw, which self-play takes out of its rewards.

A move is judged by the mean over the card that was drawn and a few that might have been. The real
card is any one of them with equal chance, so this leaves no bias, whatever the critic is worth.
"""

import numpy as np

from koikoi_env.arrays import Floats, Ints
from koikoi_env.game.batch import GameBatch
from koikoi_env.game.rewards import earned
from koikoi_env.kernels import at, deal_on, kernel, list_draws
from koikoi_training.learner.learner import Aim, Positions
from koikoi_training.ppo.runner import Runner


def other_draws(
    games: GameBatch,
    actions: Ints,
    draws: int,
    aim: Aim,
    runner: Runner,
    rng: np.random.Generator,
) -> tuple[Floats, Floats]:
    """Before `actions` are taken: their draws' luck for seat 0, as `share * value + rest`.

    `value` is the critic's, of the position that really follows, which the next decision finds.
    """
    size = len(actions)
    outcomes = np.empty((size * draws, at.STATE_SIZE), np.int64)
    sizes, starts = np.zeros(size, np.int64), rng.integers(2**31, size=size)
    _look_ahead(games.states, games.rules.packed, actions, draws, starts, outcomes, sizes)
    owners = np.repeat(np.arange(size), sizes)
    outcomes, is_real = outcomes[: len(owners)], np.diff(owners, prepend=-1) != 0

    scores, is_over = outcomes[:, at.SCORE], outcomes[:, at.PHASE] == at.MATCH_OVER
    results = earned(aim.objective == "win", scores, 0, is_over).astype(float)
    results /= aim.reward_scale
    if len(others := np.flatnonzero(~is_over & ~is_real)):
        values = runner.values(Positions.of_games(outcomes, games.rules, others))
        results[others] += values * (1 - 2 * outcomes[others, at.PLAYER])

    weights = is_real - 1 / sizes[owners]
    share, rest = (np.bincount(owners, weights * part, size) for part in (is_real, results))
    return share.astype(np.float32), rest.astype(np.float32)


@kernel
def _look_ahead(
    states: Ints, rules: Ints, actions: Ints, most: int, starts: Ints, outcomes: Ints, sizes: Ints
) -> None:
    """List `sizes[i]` outcomes for each game in turn, each dealt on to its next decision."""
    listed = 0
    for i in range(len(states)):
        own = outcomes[listed : listed + most]
        sizes[i] = list_draws(states[i], rules, actions[i], starts[i] + 1, own)
        listed += sizes[i]
    for number in range(listed):
        deal_on(outcomes[number], rules)
