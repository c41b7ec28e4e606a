"""Running weights on NumPy: the inputs that they expect, and the critic on whole games."""

from collections.abc import Iterator

import numpy as np

from koikoi_agents.network.model import reads_yaku
from koikoi_agents.network.weights import Weights
from koikoi_env import Rules
from koikoi_env.arrays import Floats, Ints
from koikoi_env.inputs import places as place
from koikoi_env.inputs.features import Inputs, opponent_hands
from koikoi_env.kernels import at, sets

_ROWS_AT_ONCE = 256  # keeps the layers in the processor's cache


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
    model = weights.model
    for rows in slices(len(live)):
        games = states[live[rows]]
        inputs = inputs_for(weights, rules, games)
        secrets = inputs.secrets(opponent_hands(games)) if weights.critic_sees_hands else None
        values = model.value(model.context(inputs.summary()), secrets)
        results[live[rows]] += values * weights.reward_scale * (1 - 2 * games[:, at.PLAYER])
    return results


def inputs_for(weights: Weights, rules: Rules, states: Ints) -> Inputs:
    """A network that knows only single rounds is shown each round of a match as if it were one."""
    inputs = Inputs.of_games(states, rules, reads_yaku(weights.arrays))
    places, trained = inputs.places, weights.rules
    if trained.rounds == 1:
        places[:, place.ROUNDS_LEFT] = places[:, place.LEAD] = 0
        if not trained.starting_points:
            places[:, place.POINTS_LEFT : place.POINTS_LEFT + 2] = place.UNLIMITED
        if not weights.heeds_month:  # The yaku table is still read for the real month.
            places[:, place.MONTH_CARDS] = sets.whole_month(trained.first_month)
    return inputs


def slices(size: int) -> Iterator[slice]:
    return (slice(start, start + _ROWS_AT_ONCE) for start in range(0, size, _ROWS_AT_ONCE))
