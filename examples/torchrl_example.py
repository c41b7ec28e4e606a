"""Masked REINFORCE in self-play with TorchRL: `pip install torchrl`, then run this."""

import numpy as np
import torch
from tensordict import TensorDictBase
from tensordict.nn import TensorDictModule, TensorDictSequential
from torchrl.envs import ExplorationType, PettingZooWrapper, set_exploration_type
from torchrl.modules import MLP, MaskedCategorical, ProbabilisticActor

import koikoi_env

UPDATES = 10  # enough to show the wiring; learning to play takes far more
ROUNDS_PER_UPDATE = 16


def make_actor(net: torch.nn.Module, agent: str) -> ProbabilisticActor:
    """TorchRL gives each agent of a turn-based game a group of its own."""
    return ProbabilisticActor(
        TensorDictModule(net, [(agent, "observation", "observation")], [(agent, "logits")]),
        in_keys={"logits": (agent, "logits"), "mask": (agent, "action_mask")},
        out_keys=[(agent, "action")],
        distribution_class=MaskedCategorical,
    )


def seat_loss(actor: ProbabilisticActor, agent: str, played: TensorDictBase) -> torch.Tensor:
    """Credit the agent's own moves, and no others, with the agent's own points."""
    points = played["next", agent, "reward"].sum()
    log_probs = actor.get_dist(played).log_prob(played[agent, "action"])
    return -points * log_probs[played[agent, "mask"]].sum()


def points_against_random(net: torch.nn.Module, rounds: int) -> np.ndarray:
    env = koikoi_env.env()
    env.action_space("player_1").seed(0)
    points = np.zeros(rounds)
    for number in range(rounds):
        env.reset(seed=10**6 + number)
        while not env.game.over:
            seen = env.last()[0]
            if env.agent_selection == "player_0":
                logits = net(torch.from_numpy(seen["observation"])).detach().numpy()
                env.step(np.where(seen["action_mask"], logits, -np.inf).argmax())
            else:
                env.step(env.action_space("player_1").sample(seen["action_mask"]))
        points[number] = env.game.scores[0]
    return points


def main() -> None:
    torch.manual_seed(0)
    game = koikoi_env.env()
    env = PettingZooWrapper(game, use_mask=True, categorical_actions=True, seed=0)
    inputs = game.observation_space("player_0")["observation"].shape[0]
    net = MLP(inputs, game.action_space("player_0").n, num_cells=[128])
    actors = {agent: make_actor(net, agent) for agent in game.possible_agents}
    policy = TensorDictSequential(*actors.values())
    optimizer = torch.optim.Adam(net.parameters(), lr=3e-3)

    for _ in range(UPDATES):
        optimizer.zero_grad()
        for _ in range(ROUNDS_PER_UPDATE):
            with torch.no_grad(), set_exploration_type(ExplorationType.RANDOM):
                played = env.rollout(max_steps=100, policy=policy)
            for agent, actor in actors.items():
                seat_loss(actor, agent, played).backward()
        optimizer.step()

    points = points_against_random(net, 2000)
    margin = 1.96 * points.std() / len(points) ** 0.5
    print(f"Points a round against random: {points.mean():+.2f} ± {margin:.2f}")


if __name__ == "__main__":
    main()
