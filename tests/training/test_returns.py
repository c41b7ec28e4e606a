import numpy as np
import pytest
import torch

from koikoi_agents import load
from koikoi_training.launch.configs import load_config
from koikoi_training.learner.network import Network
from koikoi_training.ppo.rollout import lambda_returns
from koikoi_training.ppo.runner import Runner
from koikoi_training.ppo.trainer import rollouts_for


def returns(rewards, values, signs, done, gae_lambda, learning=None):
    learning = learning or [True] * len(values)
    columns = [np.array(column)[:, None] for column in (rewards, values, signs, learning, done)]
    columns[1] = columns[1].astype("f4")
    return lambda_returns(*columns, gae_lambda)[:, 0]


def test_returns_are_signed_by_who_moved_and_not_by_the_step():
    # Seat 0, then seat 1 three times, the last a stop for 5. A new match follows.
    got = returns([0, 0, 0, -5, 0], [9, 9, 9, 9, 9], [1, -1, -1, -1, 1], [0, 0, 0, 1, 0], 1.0)
    assert got.tolist() == [-5, 5, 5, 5]


def test_lambda_blends_the_next_players_value_with_what_followed():
    got = returns([0, 1, 0], [0, 2, 4], [1, -1, 1], [0, 0, 0], 0.25)
    assert got.tolist() == [0.25 * 5 + 0.75 * -2, -5]


def test_an_opponents_moves_pass_rewards_back_but_are_not_learnt_from():
    got = returns(
        [0, -3, 0, 0, 0], [1, 77, 2, 77, 77], [1, -1, 1, -1, -1], [0] * 5, 0.5,
        learning=[True, False, True, False, False],
    )  # fmt: skip
    np.testing.assert_array_equal(got, [-3 + 2, np.nan, np.nan, np.nan])


@pytest.mark.parametrize("draws", [1, 4])
def test_against_an_opponent_only_the_learners_own_legal_moves_are_kept(draws):
    config = load_config("selfplay", num_envs=1024, horizon=64, gae_lambda=1, draws=draws)
    torch.manual_seed(0)
    runner = Runner(Network(16))
    experience = rollouts_for(config, 0, load("greedy")).collect(runner, np.random.default_rng(0))
    assert 0.4 < len(experience.usable) / (1024 * 64) < 0.55
    # An untrained network plays at random, and so loses about 1.4 points from the average move on.
    assert -2 < experience.returns[experience.usable].mean() * config.reward_scale < -1
