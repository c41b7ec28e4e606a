"""Fitting a policy to recorded actions, and a critic to recorded returns."""

import logging
from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import groupby, islice
from operator import attrgetter

import numpy as np
import torch

from koikoi_agents import Trajectories
from koikoi_env import KoiKoiError, ViewBatch
from koikoi_env.arrays import Floats, Ints
from koikoi_env.records.decisions import played_out
from koikoi_env.records.reader import read_sources
from koikoi_training.learner.learner import Aim, Learner, Positions
from koikoi_training.learner.trainer import Iteration

_SHUFFLED_ROUNDS = 4096  # at a time; records stream through, so there may be any number


class Lessons:
    def __init__(
        self,
        network: Learner,
        records: Sequence[str],
        aim: Aim,
        value_weight: float,
        learning_rate: float = 1e-3,
        batch_size: int = 256,
    ) -> None:
        self._network, self._records, self._aim = network, records, aim
        self._value_weight, self._batch_size = value_weight, batch_size
        self.optimizer = torch.optim.Adam(network.parameters(), learning_rate)

    def teach(self, epochs: int, rng: np.random.Generator) -> None:
        for epoch in range(1, epochs + 1):
            moves, metrics = self.epoch(rng)
            logging.getLogger("koikoi").info(
                "Imitation, epoch %d: agrees with %.1f%% of %d moves",
                epoch, 100 * metrics["agreement"], moves,
            )  # fmt: skip

    def epoch(self, rng: np.random.Generator) -> Iteration:
        """One pass over the records."""
        self._network.train()
        sums: Counter[str] = Counter()
        moves = 0
        for views, actions, returns in self._windows():
            batches = -(-len(actions) // self._batch_size)
            for rows in np.array_split(rng.permutation(len(actions)), batches):
                means = self._learn(Positions(views[rows]), actions[rows], returns[rows])
                sums.update({name: mean * len(rows) for name, mean in means.items()})
                moves += len(rows)
        if not moves:
            raise KoiKoiError(f"no finished game to imitate in {', '.join(self._records)}")
        return Iteration(moves, {name: total / moves for name, total in sums.items()})

    def _learn(self, positions: Positions, actions: Ints, returns: Floats) -> dict[str, float]:
        network = self._network
        inputs = network.encode(positions)
        logits, values = network.evaluate(inputs)
        taken = network.tensor(inputs.columns(actions))
        policy_loss = torch.nn.functional.cross_entropy(logits, taken)
        value_loss = (values - network.tensor(returns) / self._aim.reward_scale).square().mean()
        self.optimizer.zero_grad()
        network.backward_from(policy_loss + self._value_weight * value_loss)
        self.optimizer.step()
        return {
            "policy_loss": policy_loss.item(),
            "value_loss": value_loss.item(),
            "agreement": (logits.argmax(1) == taken).float().mean().item(),
        }

    def _windows(self) -> Iterator[tuple[ViewBatch, Ints, Floats]]:
        """The recorded decisions. Their views hold the rules that they were made under."""
        finished = played_out(read_sources(self._records, None))
        for rules, records in groupby(finished, attrgetter("rules")):
            while window := list(islice(records, max(_SHUFFLED_ROUNDS // rules.rounds, 1))):
                data = Trajectories.from_records(window, self._aim.objective)
                yield data.views, data.action, data.returns
