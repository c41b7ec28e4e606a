"""The libraries' own checkers, and a stock trainer with no glue."""

import gymnasium
import pettingzoo
import pytest
from gymnasium.utils.env_checker import check_env
from pettingzoo.test import api_test, render_test, seed_test

import koikoi_env
from koikoi_env import Rules

pytestmark = [
    # The checkers sample without the mask, and PettingZoo's allows dicts only to its own games.
    pytest.mark.filterwarnings("ignore:A match was forfeited"),
    pytest.mark.filterwarnings("ignore:Observation is not a NumPy array"),
    pytest.mark.filterwarnings("ignore:Observation space for each agent probably"),
    pytest.mark.filterwarnings("ignore:Action mask numpy array is all zeros"),
]


@pytest.mark.parametrize("reward", ["points", "win"])
@pytest.mark.parametrize("preset", Rules.presets())
def test_pettingzoo_api(preset, reward):
    api_test(koikoi_env.env(preset, reward), num_cycles=100)


@pytest.mark.parametrize("preset", ["standard", "house", "tiny"])
def test_the_list_of_moves_passes_both_checkers(preset):
    api_test(koikoi_env.env(preset, observation="moves"), num_cycles=100)
    check_env(gymnasium.make("KoiKoi-v0", rules=preset, observation="moves"))


def test_pettingzoo_seeding():
    seed_test(lambda: koikoi_env.env(rounds=3))


def test_pettingzoo_rendering():
    render_test(koikoi_env.env)


def test_pettingzoo_registry():
    env = pettingzoo.make("aec", "KoiKoi-v0", rounds=3)
    assert type(env) is koikoi_env.raw_env
    assert env.rules.rounds == 3


@pytest.mark.parametrize("settings", [{}, {"rounds": 3, "reward": "win", "seat": 1}])
def test_gymnasium_checker(settings):
    check_env(gymnasium.make("KoiKoi-v0", **settings))


def test_stable_baselines_checker():
    checker = pytest.importorskip("stable_baselines3.common.env_checker")
    checker.check_env(gymnasium.make("KoiKoi-v0"))


@pytest.mark.filterwarnings("error:A match was forfeited")
def test_stock_maskable_ppo_learns():
    sb3_contrib = pytest.importorskip("sb3_contrib")
    sb3 = pytest.importorskip("stable_baselines3.common.env_util")
    env = sb3.make_vec_env("KoiKoi-v0", 32, env_kwargs={"rules": "small"})
    model = sb3_contrib.MaskablePPO(
        "MultiInputPolicy", env, n_steps=16, batch_size=128, n_epochs=4, learning_rate=2e-3, seed=0
    )
    unseen = gymnasium.make_vec("KoiKoi-v0", 10_000, rules="small")

    def mean_points():
        observation, _ = unseen.reset(seed=10**6)
        points, playing = 0.0, True
        while playing is True or playing.any():
            actions, _ = model.predict(
                observation, action_masks=unseen.action_masks(), deterministic=True
            )
            observation, rewards, ended, _, _ = unseen.step(actions)
            points, playing = points + rewards * playing, playing & ~ended
        return points.mean(), 1.96 * points.std() / len(points) ** 0.5

    model.learn(8192)
    mean, margin = mean_points()
    # Random play scores 0 against this opponent, by symmetry, and an untrained network up to 0.1.
    assert mean - margin > 0.1
