import numpy as np
import pytest

from koikoi_agents import duel
from koikoi_agents.arena.statistics.luck_weight import LuckWeight
from koikoi_env import Rules


@pytest.mark.parametrize("truth", [-1, 0, 0.2, 1])
def test_the_weight_is_unbiased_and_does_no_harm(truth):
    rng = np.random.default_rng(0)
    # Skewed, so that a weight fitted to the deals that it corrects would be biased.
    luck = 5 * (rng.exponential(size=(2000, 60)) - 1)
    points = truth * luck + 0.1 * luck**2 * (truth == 0.2) + rng.normal(size=luck.shape)
    weights = np.array([LuckWeight().weights(*run) for run in zip(points, luck, strict=True)])
    means = (points - weights * luck).mean(axis=1)
    change = means - points.mean(axis=1)
    assert abs(change.mean()) <= 3 * change.std() / len(change) ** 0.5
    assert means.std() < (0.6 if truth == 1 else 1.02) * points.mean(axis=1).std()


def test_a_critic_that_misjudges_the_rules_does_not_widen_the_interval():
    rules = Rules.load(points=dict.fromkeys(Rules.load().points, 0) | {"ribbons": 1})
    options = {"rules": rules, "deals": 200, "workers": 1}
    plain = duel("greedy", "random", chunk=200, **options)
    corrected, in_pieces = (
        duel("greedy", "random", chunk=chunk, correct_luck=True, **options) for chunk in (200, 70)
    )
    assert np.ptp(corrected.points_ci95) < 1.05 * np.ptp(plain.points_ci95)
    assert in_pieces.points == pytest.approx(corrected.points, abs=1e-4)
