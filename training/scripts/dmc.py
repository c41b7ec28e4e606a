"""Deep Monte Carlo, the method of DouZero (Zha et al., ICML 2021).

The agent plays itself, mostly taking the move of the highest value, and each move's value is
regressed on the points that followed it. Copy this file and change it: docs/your-algorithm.md.

    python training/scripts/dmc.py --rules small --minutes 1 --seed 1 --out runs/dmc
"""

import argparse
import sys

import numpy as np
import torch
from torch import Tensor, nn

from koikoi_agents import Trajectories, collect
from koikoi_env import KoiKoiError
from koikoi_training import CardScoringNetwork, RunWriter, from_module

WIDTH = 64


class MoveScores(CardScoringNetwork):
    """The value of each move in points: the position's, plus the move's own score."""

    def forward(self, observations: Tensor) -> Tensor:  # type: ignore[override]
        logits, values = super().forward(observations)
        return logits + values[:, None]


def make_network(observation: str) -> nn.Module:
    if observation == "moves":
        return MoveScores(WIDTH)
    layers = nn.Linear(533, WIDTH), nn.ReLU(), nn.Linear(WIDTH, WIDTH), nn.ReLU()
    return nn.Sequential(*layers, nn.Linear(WIDTH, 50))


def learn(
    network: nn.Module,
    optimizer: torch.optim.Optimizer,
    data: Trajectories,
    options: argparse.Namespace,
) -> float:
    """One pass over the decisions, in a random order. Returns the mean squared error."""
    actions = torch.from_numpy(data.move if options.observation == "moves" else data.action)
    returns = torch.from_numpy(data.returns)
    losses = []
    for rows in torch.randperm(len(data)).tensor_split(1 + len(data) // options.batch_size):
        observations, _ = data.views[rows.numpy()].observe(options.observation)
        values = network(torch.from_numpy(observations)).gather(1, actions[rows, None])[:, 0]
        loss = nn.functional.mse_loss(values, returns[rows])
        optimizer.zero_grad()
        loss.backward()
        nn.utils.clip_grad_norm_(network.parameters(), 40)
        optimizer.step()
        losses.append(loss.item())
    return float(np.mean(losses))


def train(network: nn.Module, options: argparse.Namespace, run: RunWriter) -> None:
    random = np.random.default_rng(options.seed)
    optimizer = torch.optim.Adam(network.parameters(), fused=True)
    actor = from_module(network, epsilon=options.epsilon)
    matches = max(options.rounds // run.rules.rounds, 1)

    steps, evaluated, progress = 0, 0, 0.0
    while progress < 1:
        optimizer.param_groups[0]["lr"] = options.learning_rate * (1 - progress)
        data = collect(actor, "self", run.rules, matches, seed=int(random.integers(2**63)))
        steps += len(data)
        run.log(steps, loss=learn(network, optimizer, data, options))

        progress = run.seconds / (60 * options.minutes)
        if progress * options.evaluations >= evaluated + 1:
            evaluated = int(progress * options.evaluations)
            run.save(network)
            print(run.evaluate(steps, network, against=["greedy"]), file=sys.stderr)


def main() -> None:
    parser = argparse.ArgumentParser(description="Learn Koi-Koi by Deep Monte Carlo.")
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
    add("--learning-rate", type=float, default=3e-3, help="it falls to 0 over the run")
    add("--epsilon", type=float, default=0.05, help="the probability of a random move")
    options = parser.parse_args()
    if not 0 <= options.seed < 2**64:
        parser.exit(2, f"{parser.prog}: --seed must be from 0 to 2**64 - 1\n")
    for name in "minutes", "threads", "evaluations", "batch_size", "learning_rate":
        if not getattr(options, name) > 0:
            parser.exit(2, f"{parser.prog}: --{name.replace('_', '-')} must be above 0\n")
    torch.set_num_threads(options.threads)
    torch.manual_seed(options.seed)
    network = make_network(options.observation)
    try:
        with RunWriter(options.out, options.rules, config=vars(options)) as run:
            try:
                train(network, options, run)
            except KeyboardInterrupt:
                run.save(network)
                parser.exit(130, f"{parser.prog}: interrupted, and saved in {run.folder}\n")
    except (KoiKoiError, OSError) as error:
        parser.exit(2, f"{parser.prog}: {error}\n")


if __name__ == "__main__":
    main()
