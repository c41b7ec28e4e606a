"""Improve a saved agent by rollouts: one step of policy iteration (Tesauro and Galperin, 1996).

In the agent's games against itself, every legal move is played out to the end by that agent, and a
network is fitted to the results. Run it again on its own output for another step. Copy this file
and change it: docs/your-algorithm.md.

    python training/scripts/rollouts.py runs/first --minutes 5 --seed 1 --out runs/second
"""

import argparse
import copy
import sys
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn

from koikoi_agents import collect, load, play_out
from koikoi_env import GameBatch, KoiKoiError
from koikoi_training import CardScoringNetwork, RunWriter


def move_values(games: GameBatch, agent: Any, seed: int) -> Tensor:
    """(N, 8): the points that each move in the list brings the seat to move, and 0 past its end.

    The other hand is the real one, which in self-play is a draw from its posterior. All moves of a
    position meet the same stock, so that much of their luck cancels.
    """
    rows, actions = games.views().action_masks().nonzero()
    tried = games[rows]
    tried.play(actions)
    values = np.zeros((len(games), 8), np.float32)
    places = np.arange(len(rows)) - rows.searchsorted(rows)
    values[rows, places] = play_out(tried, agent, seed)[np.arange(len(rows)), games.player[rows]]
    return torch.from_numpy(values)


def squared_error(errors: Tensor, masks: Tensor) -> Tensor:
    """Less each position's mean error, since only the differences between moves choose one."""
    mean = (errors * masks).sum(1, keepdim=True) / masks.sum(1, keepdim=True)
    return (errors - mean)[masks].square().mean()


def train(network: nn.Module, agent: Any, options: argparse.Namespace, run: RunWriter) -> None:
    random, start = np.random.default_rng(options.seed), copy.deepcopy(network)
    optimizer = torch.optim.Adam(network.parameters(), fused=True)
    steps, evaluated, progress = 0, 0, 0.0
    while progress < 1:
        optimizer.param_groups[0]["lr"] = options.learning_rate * (1 - progress)
        seed, matches = int(random.integers(2**63)), max(options.rounds // run.rules.rounds, 1)
        data = collect(agent, "self", run.rules, matches, seed)
        games = data.games[data.views.action_masks().sum(1) > 1]
        values = move_values(games, agent, seed)
        observations, masks = map(torch.from_numpy, games.views().observe("moves"))
        with torch.no_grad():  # A move keeps its old logit, and gains by what it is worth.
            targets = start(observations)[0] + values / options.temperature
        for rows in torch.randperm(len(games)).tensor_split(1 + len(games) // options.batch_size):
            loss = squared_error(network(observations[rows])[0] - targets[rows], masks[rows] > 0)
            optimizer.zero_grad()
            loss.backward()
            optimizer.step()
        steps += len(games)
        run.log(steps, loss=loss)

        progress = run.seconds / (60 * options.minutes)
        if progress * options.evaluations >= evaluated + 1:
            evaluated = int(progress * options.evaluations)
            run.save(network)
            print(run.evaluate(steps, network, against=[options.agent]), file=sys.stderr)


def starting_network(spec: str) -> CardScoringNetwork:
    """The agent's own weights if it is this network, as a champion is, or else new ones."""
    try:
        return CardScoringNetwork.load(spec)
    except KoiKoiError:
        return CardScoringNetwork()


def main() -> None:
    parser = argparse.ArgumentParser(description="Improve a Koi-Koi agent by rollouts.")
    add = parser.add_argument
    add("agent", help="the spec of the agent to improve")
    add("--out", required=True, help="the run's folder, which becomes an agent")
    add("--rules", default="standard", help="a preset or a rules file")
    add("--minutes", type=float, default=5, help="the length of the run, evaluations included")
    add("--seed", type=int, default=0)
    add("--threads", type=int, default=1, help="torch's; more can stall on a busy machine")
    add("--evaluations", type=int, default=5, help="spread evenly over the run")
    add("--rounds", type=int, default=256, help="played between passes of learning")
    add("--batch-size", type=int, default=256)
    add("--learning-rate", type=float, default=1e-3, help="it falls to 0 over the run")
    add("--temperature", type=float, default=0.3, help="the points that one logit is worth")
    options = parser.parse_args()
    if not 0 <= options.seed < 2**64:
        parser.exit(2, f"{parser.prog}: --seed must be from 0 to 2**64 - 1\n")
    for name in "minutes", "threads", "evaluations", "batch_size", "learning_rate", "temperature":
        if not getattr(options, name) > 0:
            parser.exit(2, f"{parser.prog}: --{name.replace('_', '-')} must be above 0\n")
    torch.set_num_threads(options.threads)
    torch.manual_seed(options.seed)
    try:
        agent, network = load(options.agent), starting_network(options.agent)
        with RunWriter(options.out, options.rules, config=vars(options)) as run:
            try:
                train(network, agent, options, run)
            except KeyboardInterrupt:
                run.save(network)
                parser.exit(130, f"{parser.prog}: interrupted, and saved in {run.folder}\n")
    except (KoiKoiError, OSError) as error:
        parser.exit(2, f"{parser.prog}: {error}\n")


if __name__ == "__main__":
    main()
