"""Masked PPO on the list of moves with TorchRL: `pip install torchrl`, then run this."""

import gymnasium
import torch
from tensordict.nn import TensorDictModule, TensorDictSequential
from torchrl.collectors import Collector
from torchrl.envs import GymWrapper
from torchrl.modules import MLP, MaskedCategorical, ProbabilisticActor, ValueOperator
from torchrl.objectives import ClipPPOLoss
from torchrl.objectives.value import GAE

from koikoi_agents import duel
from koikoi_training import from_module

ENVS = 512
UPDATES = 50
BATCH = 16 * ENVS  # decisions for each update
MINIBATCH = 1024


def main() -> None:
    torch.manual_seed(0)
    games = gymnasium.make_vec(
        "KoiKoi-v0", ENVS, opponent="greedy", observation="moves", autoreset_mode="disabled"
    )
    env = GymWrapper(games, categorical_action_encoding=True)
    env.set_seed(0)
    size = games.single_observation_space["observation"].shape[0]
    net = MLP(size, games.single_action_space.n, num_cells=[64, 64])
    actor = ProbabilisticActor(
        TensorDictSequential(
            TensorDictModule(net, "observation", "logits"),
            TensorDictModule(torch.Tensor.bool, "action_mask", "mask"),
        ),
        in_keys=["logits", "mask"],
        distribution_class=MaskedCategorical,
        return_log_prob=True,
    )
    critic = ValueOperator(MLP(size, 1, num_cells=[64, 64]))
    add_advantages = GAE(gamma=1.0, lmbda=0.8, value_network=critic, average_gae=True)
    ppo = ClipPPOLoss(actor, critic, entropy_coeff=0.02)
    optimizer = torch.optim.Adam(ppo.parameters(), lr=2e-3)

    collector = Collector(
        env,
        actor,
        frames_per_batch=BATCH,
        total_frames=UPDATES * BATCH,
        auto_register_policy_transforms=False,
    )
    for played in collector:
        with torch.no_grad():
            decisions = add_advantages(played).reshape(-1)
        for rows in torch.randperm(len(decisions)).split(MINIBATCH):
            losses = ppo(decisions[rows])
            optimizer.zero_grad()
            (losses["loss_objective"] + losses["loss_entropy"] + losses["loss_critic"]).backward()
            optimizer.step()

    print(duel(from_module(net, observation="moves"), "greedy", deals=2000, workers=1))


if __name__ == "__main__":
    main()
