"""Masked DQN on the list of moves with Tianshou: `pip install tianshou`, then run this."""

import gymnasium
import numpy as np
import torch
from tianshou.algorithm import DQN
from tianshou.algorithm.modelfree.dqn import DiscreteQLearningPolicy
from tianshou.algorithm.optim import AdamOptimizerFactory
from tianshou.data import Collector, VectorReplayBuffer
from tianshou.env import DummyVectorEnv
from tianshou.trainer import OffPolicyTrainerParams
from torch import nn

from koikoi_agents import duel, from_policy
from koikoi_env import MOVES_LAYOUT

ENVS = 64
STEPS = 120_000
MOVES = MOVES_LAYOUT["moves"]


class MoveValues(nn.Module):
    """A move's value is the position's, plus what one small network makes of the move's row."""

    def __init__(self, width: int = 64) -> None:
        super().__init__()
        self.summary = nn.Sequential(nn.Linear(MOVES.start, width), nn.ReLU())
        self.row = nn.Linear((MOVES.stop - MOVES.start) // 8, width)
        self.value, self.advantage = nn.Linear(width, 1), nn.Linear(width, 1)

    def forward(self, observations, state=None, info=None):
        observations = torch.as_tensor(observations)
        context = self.summary(observations[:, : MOVES.start])
        rows = self.row(observations[:, MOVES].unflatten(1, (8, -1))) + context[:, None]
        return self.value(context) + self.advantage(rows.relu())[..., 0], state


def make_env() -> gymnasium.Env:
    """Tianshou looks for the keys "obs" and "mask"."""
    return gymnasium.wrappers.TransformObservation(
        gymnasium.make("KoiKoi-v0", opponent="greedy", observation="moves"),
        lambda seen: {"obs": seen["observation"], "mask": seen["action_mask"] == 1},
        observation_space=None,
    )


def main() -> None:
    np.random.seed(0)
    torch.manual_seed(0)
    envs, net = DummyVectorEnv([make_env] * ENVS), MoveValues()
    envs.seed(0)
    policy = DiscreteQLearningPolicy(model=net, action_space=envs.action_space[0], eps_training=0.2)
    dqn = DQN(
        policy=policy,
        optim=AdamOptimizerFactory(lr=1e-3),
        gamma=1.0,
        n_step_return_horizon=2,
        target_update_freq=100,
    )
    # Tianshou checks the whole buffer after each collection, so it is small and they are long.
    buffer = VectorReplayBuffer(20_000, ENVS, ignore_obs_next=True)
    dqn.run_training(
        OffPolicyTrainerParams(
            training_collector=Collector(dqn, envs, buffer, exploration_noise=True),
            max_epochs=1,
            epoch_num_steps=STEPS,
            collection_step_num_env_steps=64 * ENVS,
            update_step_num_gradient_steps_per_sample=1 / 64,
            batch_size=256,
        )
    )

    def best_move(observation: np.ndarray, mask: np.ndarray) -> int:
        values, _ = net(observation[None])
        return int(values[0, : mask.sum()].argmax())

    print(duel(from_policy(best_move, observation="moves"), "greedy", deals=2000, workers=1))


if __name__ == "__main__":
    main()
