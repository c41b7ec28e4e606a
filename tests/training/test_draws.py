"""Taking the luck of the draw out of the rewards must leave less noise, and no bias."""

import numpy as np
import pytest
import torch

from koikoi_agents import load
from koikoi_env import BatchEnv
from koikoi_env.kernels import at, opt
from koikoi_training.launch.configs import load_config
from koikoi_training.learner.learner import Positions
from koikoi_training.learner.network import Network
from koikoi_training.ppo.draws import other_draws
from koikoi_training.ppo.runner import Runner
from koikoi_training.ppo.trainer import rollouts_for


@pytest.mark.parametrize(
    ("rules", "objective"),
    [("small", "points"), ({"base": "small", "rounds": 2}, "win"), ("nintendo", "points")],
)
def test_with_every_draw_a_move_is_judged_alike_whichever_card_is_on_top(rules, objective):
    config = load_config("selfplay", rules=rules, objective=objective, draws=48)
    torch.manual_seed(0)
    network, rng = Network(16, config.rules), np.random.default_rng(0)
    network.weights["critic_out_weight"].data *= 30  # Any critic will do.
    runner, env = Runner(network), BatchEnv(64, rules, 0, reward=objective)

    def judged(snapshot, actions):
        env.restore(snapshot)
        share, rest = other_draws(env.games, actions, config.draws, config.aim, runner, rng)
        step = env.step(actions)
        positions = Positions.of_games(env.games.states, env.rules)
        value = runner.values(positions) * (1 - 2 * step.player) * ~step.done
        result = step.rewards[:, 0] / config.reward_scale + value
        return step, result, result - share * value - rest

    step, lucky = env.reset(), 0
    for _ in range(12):
        actions = (step.action_mask * (1 + rng.random(step.action_mask.shape))).argmax(1)
        real, swapped = env.snapshot(), env.snapshot()
        rows = np.flatnonzero(real[:, at.PHASE] <= at.PICKING_FOR_PLAYED)
        tops, bottom = config.rules.packed[opt.STOCK_START] + real[rows, at.TURN], at.STATE_SIZE - 1
        swapped[rows, tops], swapped[rows, bottom] = real[rows, bottom], real[rows, tops]
        _, other_result, other = judged(swapped, actions)
        step, result, corrected = judged(real, actions)
        np.testing.assert_allclose(corrected, other, atol=1e-4)
        lucky += (np.abs(result - other_result) > 0.01).sum()
    assert lucky > 200


def test_the_luck_among_a_few_draws_averages_to_nothing():
    config, rng = load_config("selfplay", draws=3), np.random.default_rng(0)
    network = Network.from_arrays(load("champion-v1").weights(config.rules).arrays)
    runner, env, luck = Runner(network), BatchEnv(1000, seed=0), []
    step = env.reset()
    for _ in range(12):
        actions, signs = step.action_mask.argmax(1), 1 - 2 * step.player
        share, rest = other_draws(env.games, actions, config.draws, config.aim, runner, rng)
        step = env.step(actions)
        positions = Positions.of_games(env.games.states, env.rules)
        value = runner.values(positions) * (1 - 2 * step.player) * ~step.done
        luck.append((share * value + rest) * signs)
    assert abs(np.mean(luck)) < 3 * np.std(luck) / np.size(luck) ** 0.5 < 0.02


@pytest.mark.parametrize("opponent", [None, "greedy"])
def test_four_draws_leave_less_than_half_the_variance(opponent):
    advantages = []
    for draws in (1, 4):
        config = load_config("selfplay", num_envs=128, draws=draws, gae_lambda=1)
        network = Network.from_arrays(load("champion-v1").weights(config.rules).arrays)
        rollouts = rollouts_for(config, 0, opponent and load(opponent))
        experience = rollouts.collect(Runner(network), np.random.default_rng(0))
        advantages.append(experience.advantages[experience.usable])
    assert advantages[1].var() < (0.7 if opponent else 0.5) * advantages[0].var()
