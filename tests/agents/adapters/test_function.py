"""Agents from policy functions."""

import itertools

import numpy as np
import pytest

from koikoi_agents import from_policy
from koikoi_env import KoiKoiError
from koikoi_env.game.view import ViewBatch


@pytest.mark.parametrize("boxed", [int, np.int64, np.array, lambda action: np.array([action])])
def test_a_policy_gets_the_observation_and_mask(views, boxed):
    seen = []
    agent = from_policy(lambda observation, mask: seen.append(observation) or boxed(mask.argmax()))
    for view in views:
        action = agent.act(view)
        assert (type(action), action) == (int, view.legal_actions()[0])
        assert np.array_equal(seen[-1], view.observe()[0])


def test_a_function_that_is_sure_has_a_one_hot_policy(views):
    agent = from_policy(lambda observation, mask: mask.argmax())
    expected = np.eye(50)[[view.legal_actions()[0] for view in views]]
    assert np.array_equal(agent.policy(ViewBatch.of(views)), expected)
    assert not agent.has_value


def test_a_function_may_return_chances_and_come_with_a_value(views):
    agent = from_policy(lambda _, mask: mask / mask.sum(), value=lambda _, mask: mask.sum())
    batch = ViewBatch.of(views)
    counts = agent.value(batch)
    assert counts.tolist() == [len(view.legal_actions()) for view in views]
    assert np.allclose(agent.policy(batch), batch.action_masks() / counts[:, None])
    assert {agent.act(views[0]) for _ in range(200)} == set(views[0].legal_actions())
    with pytest.raises(KoiKoiError, match=r"from_policy.*not legal"):
        from_policy(lambda _, mask: np.full(50, 0.02)).act(views[0])


def test_a_function_that_draws_its_action_claims_no_policy(views):
    rng, calls = np.random.default_rng(0), itertools.count()
    assert not from_policy(lambda _, mask: rng.choice(np.flatnonzero(mask))).has_policy
    seldom = from_policy(lambda _, mask: np.flatnonzero(mask)[-(next(calls) == 32)])
    with pytest.warns(UserWarning, match="only a sample"):
        seldom.policy(ViewBatch.of(views))


def test_both_functions_may_have_perfect_recall(views):
    seen = []

    def note(observation, mask):
        seen.append(observation)
        return mask.argmax()

    agent, batch = from_policy(note, note, observation="perfect_recall"), ViewBatch.of(views[9:10])
    assert agent.has_policy
    seen.clear()
    agent.act(views[9]), agent.policy(batch), agent.value(batch)
    assert np.array_equal(seen, [views[9].information_tensor()] * 4)
    with pytest.raises(KoiKoiError, match="did you mean 'perfect_recall'"):
        from_policy(note, observation="perfect recal")
