"""`KoiKoiVecEnv` beside Stable-Baselines3's `DummyVecEnv`, member by member."""

import gymnasium
import numpy as np
import pytest
from stable_baselines3.common.monitor import Monitor
from stable_baselines3.common.vec_env import DummyVecEnv

from koikoi_agents import load
from koikoi_env import KoiKoiError
from koikoi_training import KoiKoiVecEnv


def both(**settings):
    theirs = DummyVecEnv([lambda: Monitor(gymnasium.make("KoiKoi-v0", **settings))] * 3)
    return KoiKoiVecEnv(3, **settings), theirs


def agree(pair, ask):
    ours, theirs = (ask(env) for env in pair)
    np.testing.assert_equal(ours, dict(theirs) if isinstance(theirs, dict) else theirs)
    return ours


@pytest.mark.parametrize("options", [{"dealer": 0}, [{"dealer": 1}, {}, {"dealer": 0}]])
def test_seeds_and_options_apply_to_the_next_reset_alone(options):
    pair = both()
    for seed in range(4):
        agree(pair, lambda env, seed=seed: (env.seed(seed), env.set_options(options)))
        agree(pair, lambda env: env.reset())
        assert pair[0].get_attr("game", 2)[0].view(0).dealer == 0
        agree(pair, lambda env: env.reset())
    pair[0].set_options([{}])
    with pytest.raises(KoiKoiError, match="a dict or 3"):
        pair[0].reset()


def test_attributes_methods_and_images_are_each_games_own():
    pair, greedy = both(render_mode="rgb_array"), load("greedy")
    agree(pair, lambda env: (env.seed(1), dict(env.reset())))
    for indices in (None, 1, -1, [2, 0]):
        agree(pair, lambda env, indices=indices: env.get_attr("seat", indices))
        agree(pair, lambda env, indices=indices: env.env_method("action_masks", indices=indices))
    agree(pair, lambda env: env.get_attr("observation_space", 0) == [env.observation_space])
    agree(pair, lambda env: [env.has_attr(name) for name in ("rules", "state", "nothing")])
    agree(pair, lambda env: (env.set_attr("note", 5, 1), env.get_attr("note", 1)))
    agree(pair, lambda env: env.env_method("set_opponent", greedy, indices=[1]))
    assert agree(pair, lambda env: [a is greedy for a in env.get_attr("opponent")]) == [0, 1, 0]
    agree(pair, lambda env: env.env_is_wrapped(Monitor) + env.env_is_wrapped(gymnasium.Wrapper))
    assert agree(pair, lambda env: env.render()).ndim == 3
    with pytest.raises(KoiKoiError, match="among the 3 environments"):
        pair[0].get_attr("seat", 3)


@pytest.mark.parametrize("observation", ["perfect_recall", "moves"])
def test_masks_come_in_the_infos_if_asked(observation):
    pair = both(mask_in_info=True, observation=observation, opponent=["greedy", "random"])
    agree(pair, lambda env: [env.observation_space, env.action_space])
    agree(pair, lambda env: (env.seed(1), env.reset(), env.reset_infos))
    for _ in range(15):
        actions = pair[0].action_masks().argmax(1)
        agree(pair, lambda env, a=actions: [info["action_mask"] for info in env.step(a)[3]])
        agree(pair, lambda env: env.reset_infos)


def test_a_reset_cancels_a_step_that_was_begun():
    env = KoiKoiVecEnv(2, seed=0)
    env.reset()
    env.step_async(env.action_masks().argmax(1))
    env.reset()
    with pytest.raises(KoiKoiError, match="step_async"):
        env.step_wait()
