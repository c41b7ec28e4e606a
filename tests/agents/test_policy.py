import numpy as np
import pytest

from koikoi_agents import load
from koikoi_agents.wrappers import Sampling
from koikoi_env import KoiKoiError, Rules
from koikoi_env.game.batch import GameBatch


@pytest.fixture(scope="module")
def views():
    return GameBatch.dealt(Rules.load(), np.full(2000, 7)).views_in(np.arange(2000))


class Rising:
    """Likes each legal action more than the one before."""

    def __init__(self, spoil=lambda chances: chances):
        self.spoil = spoil

    def policy(self, views):
        masks = views.observe()[1]
        weights = masks * masks.cumsum(1)
        return self.spoil(weights / weights.sum(1, keepdims=True))

    def value(self, views):
        return self.spoil(np.zeros(len(views)))


@pytest.mark.parametrize(
    ("spoil", "message"),
    [
        (lambda chances: chances[:, :48], r"shape \(2000, 48\), not \(2000, 50\)"),
        (lambda chances: None, "None, not an array of numbers"),
        (lambda chances: [[1], [1, 2]], "not an array of numbers"),
        (lambda chances: chances * np.nan, "nan, which is not a finite"),
        (lambda chances: chances * 2, "sum to 2, not to 1"),
        (lambda chances: -chances, "no probability is negative"),
        (lambda chances: chances * 0 + 0.02, "0.02 for action .* not legal"),
    ],
)
def test_a_bad_policy_is_refused_by_name(views, spoil, message):
    with pytest.raises(KoiKoiError, match=f"^Rising: policy.*{message}"):
        load(Rising(spoil)).policy(views)


def test_a_bad_value_is_refused_by_name(views):
    with pytest.raises(KoiKoiError, match=r"^Rising: value.*\(2000, 1\), not \(2000,\)"):
        load(Rising(lambda values: values[:, None])).value(views)


def test_rounding_is_mended(views):
    chances = load(Rising(lambda exact: exact.astype("f2") + np.float32(1e-9))).policy(views)
    assert ((chances > 0) == views.observe()[1]).all()
    np.testing.assert_allclose(chances.sum(1), 1, atol=1e-12)


def test_an_attribute_that_only_shares_the_name_does_not_count():
    class Holder:
        value, act = 3, id

        def policy(self, observation, mask): ...

    assert (load(Holder()).has_policy, load(Holder()).has_value) == (False, False)
    assert (load(Rising()).has_policy, load(Rising()).has_value) == (True, True)


def test_sampling_follows_the_chances_and_the_best_move_is_one_hot(views):
    expected = Rising().policy(views)[0]
    actions = load(Rising()).act_batch(views, np.arange(len(views)))
    assert (expected[actions] > 0).all()
    np.testing.assert_allclose(np.bincount(actions, minlength=50) / len(views), expected, atol=0.03)
    best = Sampling(load(Rising()), sample=False)
    assert set(best.act_batch(views, np.arange(len(views)))) == {expected.argmax()}
    assert (best.policy(views)[:, expected.argmax()] == 1).all()
