"""Neural fictitious self-play (Heinrich and Silver, 2016).

One network learns a best response by Q-learning. Another imitates all the best responses so far,
and that average is the agent. Copy this file and change it: docs/your-algorithm.md.

    python training/scripts/nfsp.py --rules small --minutes 1 --seed 1 --out runs/nfsp
"""

import argparse
import itertools
import sys
from collections import deque
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor, nn
from torch.optim import Adam

from koikoi_agents import Trajectories, collect
from koikoi_env import KoiKoiError, ViewBatch
from koikoi_training import CardScoringNetwork, RunWriter, from_module

WIDTH = 64
REPLAY, RESERVOIR = 32, 256  # the batches of games that each memory holds


class MoveScores(CardScoringNetwork):
    """A score for each move: its value in points, or its logit."""

    def forward(self, observations: Tensor) -> Tensor:  # type: ignore[override]
        logits, values = super().forward(observations)
        return logits + values[:, None]


def make_network(observation: str) -> nn.Module:
    if observation == "moves":
        return MoveScores(WIDTH)
    layers = nn.Linear(533, WIDTH), nn.ReLU(), nn.Linear(WIDTH, WIDTH), nn.ReLU()
    return nn.Sequential(*layers, nn.Linear(WIDTH, 50))


class Sample(NamedTuple):
    observation: str
    views: ViewBatch
    next_views: ViewBatch  # of no meaning where the match does not go on
    actions: Tensor
    rewards: Tensor
    goes_on: Tensor


def legal_scores(network: nn.Module, views: ViewBatch, observation: str) -> Tensor:
    observations, masks = map(torch.from_numpy, views.observe(observation))
    scores: Tensor = network(observations)
    return scores.masked_fill(masks == 0, -1e4)


def draw(
    memory: Sequence[Trajectories], size: int, observation: str, random: np.random.Generator
) -> Sample:
    """Decisions drawn evenly from a memory, with replacement."""
    lengths = np.array([len(data) for data in memory])
    views, next_views, columns = [], [], []
    for data, count in zip(memory, random.multinomial(size, lengths / lengths.sum()), strict=True):
        rows = random.integers(len(data), size=count)
        views.append(data.views[rows])
        next_views.append(data.views[data.next[rows]])
        actions = data.move if observation == "moves" else data.action
        columns.append((actions[rows], data.reward[rows], data.next[rows] >= 0))
    tensors = (torch.from_numpy(np.concatenate(parts)) for parts in zip(*columns, strict=True))
    now, later = map(ViewBatch.concatenate, (views, next_views))
    return Sample(observation, now, later, *tensors)


def fit(
    network: nn.Module, optimizer: Adam, sample: Sample, targets: Tensor | None = None
) -> float:
    """One pass that learns the actions' `targets`, or without them imitates the actions."""
    losses = []
    for rows in torch.randperm(len(sample.views)).split(1024):
        scores = legal_scores(network, sample.views[rows.numpy()], sample.observation)
        actions = sample.actions[rows]
        if targets is None:
            loss = nn.functional.cross_entropy(scores, actions)
        else:
            loss = nn.functional.mse_loss(scores.gather(1, actions[:, None])[:, 0], targets[rows])
        optimizer.zero_grad()
        loss.backward()
        optimizer.step()
        losses.append(loss.item())
    return float(np.mean(losses))


def train(policy: nn.Module, options: argparse.Namespace, run: RunWriter) -> None:
    random = np.random.default_rng(options.seed)
    q_network = make_network(options.observation)
    optimizer = Adam([*q_network.parameters(), *policy.parameters()], fused=True)
    best = from_module(q_network, epsilon=options.epsilon)
    average = from_module(policy, sample=True)
    players = (best, options.anticipation), (average, 1 - options.anticipation)
    replay: deque[Trajectories] = deque(maxlen=REPLAY)
    reservoir: list[Trajectories] = []

    steps, responses, evaluated, progress = 0, 0, 0, 0.0
    while progress < 1:
        optimizer.param_groups[0]["lr"] = options.learning_rate * (1 - progress)
        # For a whole match, each seat plays either its best response or the average.
        for (agent, share), (other, other_share) in itertools.product(players, players):
            matches = max(round(options.rounds / run.rules.rounds * share * other_share), 1)
            data = collect(agent, other, run.rules, matches, seed=int(random.integers(2**63)))
            steps += len(data)
            replay.append(data)
            if agent is best:  # Each batch so far is as likely to be in the reservoir.
                responses += 1
                if len(reservoir) < RESERVOIR:
                    reservoir.append(data)
                elif (place := random.integers(responses)) < RESERVOIR:
                    reservoir[place] = data

        sample = draw(replay, options.samples, options.observation, random)
        with torch.no_grad():  # Targets stay fixed for a pass, as with a target network.
            later = legal_scores(q_network, sample.next_views, sample.observation).amax(1)
        q_loss = fit(q_network, optimizer, sample, sample.rewards + sample.goes_on * later)
        sample = draw(reservoir, (options.samples + 1) // 2, options.observation, random)
        run.log(steps, q_loss=q_loss, policy_loss=fit(policy, optimizer, sample))

        progress = run.seconds / (60 * options.minutes)
        if progress * options.evaluations >= evaluated + 1:
            evaluated = int(progress * options.evaluations)
            run.save(policy, sample=True)
            print(run.evaluate(steps, average, against=["greedy"]), file=sys.stderr)


def main() -> None:
    parser = argparse.ArgumentParser(description="Learn Koi-Koi by neural fictitious self-play.")
    add = parser.add_argument
    add("--out", required=True, help="the run's folder, which becomes an agent")
    add("--rules", default="standard", help="a preset or a rules file")
    add("--observation", choices=["moves", "standard"], default="moves", help="sets the network")
    add("--minutes", type=float, default=5, help="the length of the run, evaluations included")
    add("--seed", type=int, default=0)
    add("--threads", type=int, default=1, help="torch's; more can stall on a busy machine")
    add("--evaluations", type=int, default=5, help="spread evenly over the run")
    add("--rounds", type=int, default=512, help="played between passes of learning")
    add("--samples", type=int, default=4096, help="drawn from the replay memory for a pass")
    add("--learning-rate", type=float, default=5e-3, help="it falls to 0 over the run")
    add("--epsilon", type=float, default=0.005, help="the best response's share of random moves")
    add("--anticipation", type=float, default=0.5, help="the share of matches that it plays")
    options = parser.parse_args()
    if not 0 <= options.seed < 2**64:
        parser.exit(2, f"{parser.prog}: --seed must be from 0 to 2**64 - 1\n")
    for name in "minutes", "threads", "evaluations", "samples", "learning_rate":
        if not getattr(options, name) > 0:
            parser.exit(2, f"{parser.prog}: --{name.replace('_', '-')} must be above 0\n")
    torch.set_num_threads(options.threads)
    torch.manual_seed(options.seed)
    policy = make_network(options.observation)
    try:
        with RunWriter(options.out, options.rules, config=vars(options)) as run:
            try:
                train(policy, options, run)
            except KeyboardInterrupt:
                run.save(policy, sample=True)
                parser.exit(130, f"{parser.prog}: interrupted, and saved in {run.folder}\n")
    except (KoiKoiError, OSError) as error:
        parser.exit(2, f"{parser.prog}: {error}\n")


if __name__ == "__main__":
    main()
