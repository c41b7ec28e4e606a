"""Magnetic mirror descent (Sokota et al., ICLR 2023).

A policy gradient in self-play, with two pulls: towards the policy that played, and towards a
magnet, here the uniform policy. Copy this file and change it: docs/your-algorithm.md.

    python training/scripts/mmd.py --rules small --minutes 1 --seed 1 --out runs/mmd
"""

import argparse
import sys

import numpy as np
import torch
from torch import Tensor, nn

from koikoi_agents import Trajectories, collect
from koikoi_env import KoiKoiError, ViewBatch
from koikoi_training import CardScoringNetwork, RunWriter, from_module

WIDTH = 64


class PlainNetwork(nn.Module):
    """From the standard observation to logits for the 50 actions, and the value in points."""

    def __init__(self, width: int) -> None:
        super().__init__()
        layers = nn.Linear(533, width), nn.ReLU(), nn.Linear(width, width), nn.ReLU()
        self.layers = nn.Sequential(*layers, nn.Linear(width, 50 + 1))

    def forward(self, observations: Tensor) -> tuple[Tensor, Tensor]:
        outputs = self.layers(observations)
        return outputs[:, :50], outputs[:, 50]


def judge(network: nn.Module, views: ViewBatch, observation: str) -> tuple[Tensor, Tensor]:
    """The policy's log-probabilities, and the values."""
    observations, masks = map(torch.from_numpy, views.observe(observation))
    logits, values = network(observations)
    return logits.masked_fill(masks == 0, -1e4).log_softmax(1), values


def learn(
    network: nn.Module,
    optimizer: torch.optim.Optimizer,
    data: Trajectories,
    temperature: float,
    options: argparse.Namespace,
) -> dict[str, float]:
    """One pass over the decisions, in a random order. Returns the mean of each term of the loss."""
    with torch.no_grad():
        old_log_policy, old_values = judge(network, data.views, options.observation)
    advantages = torch.from_numpy(data.advantages(old_values, options.lam))
    targets = old_values + advantages
    scale = advantages.std() + 1e-6  # so that one temperature suits rules with any stakes
    actions = torch.from_numpy(data.move if options.observation == "moves" else data.action)

    terms = []
    for rows in torch.randperm(len(data)).tensor_split(1 + len(data) // options.batch_size):
        log_policy, values = judge(network, data.views[rows.numpy()], options.observation)
        policy = log_policy.softmax(1)
        log_ratios = log_policy - old_log_policy[rows]
        ratios = log_ratios.gather(1, actions[rows, None])[:, 0].exp()
        ratios = ratios.clamp(max=2)  # so that no rare move swamps its batch
        gain = (ratios * advantages[rows] / scale).mean()
        entropy = -(policy * log_policy).sum(1).mean()  # more of it is nearer the magnet
        kl = (policy * log_ratios).sum(1).mean()
        value_loss = ((values - targets[rows]) / scale).square().mean()
        loss = -gain - temperature * entropy + options.kl_weight * kl + value_loss / 4
        optimizer.zero_grad()
        loss.backward()
        nn.utils.clip_grad_norm_(network.parameters(), 1)
        optimizer.step()
        terms.append([entropy.item(), kl.item(), value_loss.item()])
    return dict(zip(("entropy", "kl", "value_loss"), np.mean(terms, 0).tolist(), strict=True))


def train(network: nn.Module, options: argparse.Namespace, run: RunWriter) -> None:
    random = np.random.default_rng(options.seed)
    optimizer = torch.optim.Adam(network.parameters(), fused=True)
    agent = from_module(network, sample=True)
    matches = max(options.rounds // run.rules.rounds, 1)

    steps, evaluated, progress = 0, 0, 0.0
    while progress < 1:
        optimizer.param_groups[0]["lr"] = options.learning_rate * (1 - progress)
        temperature = float(np.interp(progress, [0, 1], options.temperature))
        data = collect(agent, "self", run.rules, matches, seed=int(random.integers(2**63)))
        steps += len(data)
        run.log(steps, **learn(network, optimizer, data, temperature, options))

        progress = run.seconds / (60 * options.minutes)
        if progress * options.evaluations >= evaluated + 1:
            evaluated = int(progress * options.evaluations)
            run.save(network, sample=True)
            print(run.evaluate(steps, agent, against=["greedy"]), file=sys.stderr)


def main() -> None:
    parser = argparse.ArgumentParser(description="Learn Koi-Koi by magnetic mirror descent.")
    add = parser.add_argument
    add("--out", required=True, help="the run's folder, which becomes an agent")
    add("--rules", default="standard", help="a preset or a rules file")
    add("--observation", choices=["moves", "standard"], default="moves", help="sets the network")
    add("--minutes", type=float, default=5, help="the length of the run, evaluations included")
    add("--seed", type=int, default=0)
    add("--threads", type=int, default=1, help="torch's; more can stall on a busy machine")
    add("--evaluations", type=int, default=5, help="spread evenly over the run")
    add("--rounds", type=int, default=256, help="played between passes of learning")
    add("--batch-size", type=int, default=512)
    add("--learning-rate", type=float, default=5e-3, help="it falls to 0 over the run")
    add("--temperature", type=float, nargs=2, default=[0.08, 0.02], help="the magnet's, from, to")
    add("--kl-weight", type=float, default=0.3, help="the pull towards the policy that played")
    add("--lam", type=float, default=0.5, help="lambda, of the advantage estimates")
    options = parser.parse_args()
    if not 0 <= options.seed < 2**64:
        parser.exit(2, f"{parser.prog}: --seed must be from 0 to 2**64 - 1\n")
    for name in "minutes", "threads", "evaluations", "batch_size", "learning_rate":
        if not getattr(options, name) > 0:
            parser.exit(2, f"{parser.prog}: --{name.replace('_', '-')} must be above 0\n")
    torch.set_num_threads(options.threads)
    torch.manual_seed(options.seed)
    network = (CardScoringNetwork if options.observation == "moves" else PlainNetwork)(WIDTH)
    try:
        with RunWriter(options.out, options.rules, config=vars(options)) as run:
            try:
                train(network, options, run)
            except KeyboardInterrupt:
                run.save(network, sample=True)
                parser.exit(130, f"{parser.prog}: interrupted, and saved in {run.folder}\n")
    except (KoiKoiError, OSError) as error:
        parser.exit(2, f"{parser.prog}: {error}\n")


if __name__ == "__main__":
    main()
