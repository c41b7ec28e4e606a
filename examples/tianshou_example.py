"""Masked DQN against a random player with Tianshou: `pip install tianshou`, then run this."""

import logging

import numpy as np
import torch
from tianshou.algorithm import DQN
from tianshou.algorithm.modelfree.dqn import DiscreteQLearningPolicy
from tianshou.algorithm.multiagent.marl import MultiAgentOffPolicyAlgorithm
from tianshou.algorithm.optim import AdamOptimizerFactory
from tianshou.algorithm.random import MARLRandomDiscreteMaskedOffPolicyAlgorithm
from tianshou.data import Collector, VectorReplayBuffer
from tianshou.env import DummyVectorEnv, PettingZooEnv
from tianshou.trainer import OffPolicyTrainerParams
from tianshou.utils.net.common import Net

import koikoi_env

ENVS = 32
STEPS = 4000  # enough to show the wiring; learning to play takes far more
LONGEST_ROUND = 64  # decisions: at most four in each of 16 turns


def make_env() -> PettingZooEnv:
    return PettingZooEnv(koikoi_env.env())


def main() -> None:
    logging.getLogger("tianshou").setLevel(logging.ERROR)  # It warns of two-seat returns.
    np.random.seed(0)
    torch.manual_seed(0)
    env = make_env()
    net = Net(
        state_shape=env.observation_space["observation"].shape,
        action_shape=env.action_space.n,
        hidden_sizes=[128],
    )
    learner = DQN(
        policy=DiscreteQLearningPolicy(model=net, action_space=env.action_space, eps_training=0.2),
        optim=AdamOptimizerFactory(lr=3e-4, weight_decay=1e-3),
        gamma=1.0,
        # Tianshou bootstraps from the next observation even when it is the opponent's, which
        # would count the opponent's prospects as ours. So look ahead to the end of the round.
        n_step_return_horizon=LONGEST_ROUND,
    )
    opponent = MARLRandomDiscreteMaskedOffPolicyAlgorithm(env.action_space)
    both = MultiAgentOffPolicyAlgorithm(algorithms=[learner, opponent], env=env)

    envs = DummyVectorEnv([make_env] * ENVS)
    envs.seed(0)
    collector = Collector(both, envs, VectorReplayBuffer(100_000, ENVS), exploration_noise=True)
    both.run_training(
        OffPolicyTrainerParams(
            training_collector=collector,
            max_epochs=1,
            epoch_num_steps=STEPS,
            collection_step_num_env_steps=None,
            collection_step_num_episodes=2 * ENVS,
            update_step_num_gradient_steps_per_sample=0.006,
            batch_size=512,
            show_progress=False,
        )
    )

    envs.seed(10**6)
    points = Collector(both, envs).collect(n_episode=200, reset_before_collect=True).returns[:, 0]
    margin = 1.96 * points.std() / len(points) ** 0.5
    print(f"Points a round against random: {points.mean():+.2f} ± {margin:.2f}")


if __name__ == "__main__":
    main()
