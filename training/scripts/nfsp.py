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
from koikoi_env import OBSERVATION_LAYOUT as LAYOUT
from koikoi_env import KoiKoiError, ViewBatch
from koikoi_training import RunWriter, from_module

CARDS = slice(0, LAYOUT["pending"].stop)  # where each card is; later planes hold earlier plays
NUMBERS = slice(LAYOUT["phase"].start, LAYOUT["progress"].stop)  # most are small
POINTS = 4  # the size of a usual result
REPLAY, RESERVOIR = 32, 256  # the batches of games that each memory holds


class Network(nn.Module):
    """A score for each of the 50 actions: its value in points, or its logit.

    It judges what each card is worth to capture or to leave on the field. A move scores the worth
    of its card and of the field cards that it matches, which learns far sooner than a plain layer.
    """

    def __init__(self, width: int = 64) -> None:
        super().__init__()
        inputs = CARDS.stop + NUMBERS.stop - NUMBERS.start
        self.trunk = nn.Sequential(
            nn.Linear(inputs, width), nn.ReLU(), nn.Linear(width, width), nn.ReLU()
        )
        self.heads = nn.Linear(width, 48 + 48 + 2 + 1)
        self.same_month = nn.Buffer(torch.block_diag(*torch.ones(12, 4, 4)))

    def forward(self, observations: Tensor) -> Tensor:
        inputs = torch.cat([observations[:, CARDS], 4 * observations[:, NUMBERS]], 1)
        worth, discards, decisions, value = self.heads(self.trunk(inputs)).split([48, 48, 2, 1], 1)
        field = observations[:, LAYOUT["field"]]
        matches = field @ self.same_month
        captures = worth + (field * worth) @ self.same_month / matches.clamp(min=1)
        scores = torch.cat([torch.where(matches > 0, captures, discards), decisions], 1)
        return scores.add(POINTS * value)


class Sample(NamedTuple):
    views: ViewBatch
    next_views: ViewBatch  # of no meaning where the match does not go on
    actions: Tensor
    rewards: Tensor
    goes_on: Tensor


def legal_scores(network: Network, views: ViewBatch) -> Tensor:
    observations, masks = map(torch.from_numpy, views.observe())
    scores: Tensor = network(observations)
    return scores.masked_fill(masks == 0, -1e4)


def draw(memory: Sequence[Trajectories], size: int, random: np.random.Generator) -> Sample:
    """Decisions drawn evenly from a memory, with replacement."""
    lengths = np.array([len(data) for data in memory])
    views, next_views, columns = [], [], []
    for data, count in zip(memory, random.multinomial(size, lengths / lengths.sum()), strict=True):
        rows = random.integers(len(data), size=count)
        views.append(data.views[rows])
        next_views.append(data.views[data.next[rows]])
        columns.append((data.action[rows], data.reward[rows], data.next[rows] >= 0))
    tensors = (torch.from_numpy(np.concatenate(parts)) for parts in zip(*columns, strict=True))
    return Sample(ViewBatch.concatenate(views), ViewBatch.concatenate(next_views), *tensors)


def fit(network: Network, optimizer: Adam, sample: Sample, targets: Tensor | None = None) -> float:
    """One pass that learns the actions' `targets`, or without them imitates the actions."""
    losses = []
    for rows in torch.randperm(len(sample.views)).split(1024):
        scores, actions = legal_scores(network, sample.views[rows.numpy()]), sample.actions[rows]
        if targets is None:
            loss = nn.functional.cross_entropy(scores, actions)
        else:
            loss = nn.functional.mse_loss(scores.gather(1, actions[:, None])[:, 0], targets[rows])
        optimizer.zero_grad()
        loss.backward()
        optimizer.step()
        losses.append(loss.item())
    return float(np.mean(losses))


def train(policy: Network, options: argparse.Namespace, run: RunWriter) -> None:
    random = np.random.default_rng(options.seed)
    q_network = Network()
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
            if agent is best:  # Each batch so far has the same chance of being in the reservoir.
                responses += 1
                if len(reservoir) < RESERVOIR:
                    reservoir.append(data)
                elif (place := random.integers(responses)) < RESERVOIR:
                    reservoir[place] = data

        sample = draw(replay, options.samples, random)
        with torch.no_grad():  # Targets stay fixed for a pass, as with a target network.
            later = legal_scores(q_network, sample.next_views).amax(1)
        q_loss = fit(q_network, optimizer, sample, sample.rewards + sample.goes_on * later)
        policy_loss = fit(policy, optimizer, draw(reservoir, (options.samples + 1) // 2, random))
        run.log(steps, q_loss=q_loss, policy_loss=policy_loss)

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
    add("--minutes", type=float, default=5, help="the length of the run, evaluations included")
    add("--seed", type=int, default=0)
    add("--threads", type=int, default=1, help="torch's; more can stall on a busy machine")
    add("--evaluations", type=int, default=5, help="spread evenly over the run")
    add("--rounds", type=int, default=2048, help="played between passes of learning")
    add("--samples", type=int, default=8192, help="drawn from the replay memory for a pass")
    add("--learning-rate", type=float, default=1e-2, help="it falls to 0 over the run")
    add("--epsilon", type=float, default=0.005, help="the best response's chance of a random move")
    add("--anticipation", type=float, default=0.5, help="the share of matches that it plays")
    options = parser.parse_args()
    if not 0 <= options.seed < 2**64:
        parser.exit(2, f"{parser.prog}: --seed must be from 0 to 2**64 - 1\n")
    for name in "minutes", "threads", "evaluations", "samples", "learning_rate":
        if not getattr(options, name) > 0:
            parser.exit(2, f"{parser.prog}: --{name.replace('_', '-')} must be above 0\n")
    torch.set_num_threads(options.threads)
    torch.manual_seed(options.seed)
    policy = Network()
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
