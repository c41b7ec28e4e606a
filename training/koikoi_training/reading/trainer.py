"""`koikoi train reading`: supervised learning of the reader and the advantage head, in self-play.

The trunk, the policy and the critic stay as they are, since the critic is the teacher.
"""

from collections import Counter
from typing import Any

import numpy as np
from torch import Tensor

from koikoi_agents.network.history import History
from koikoi_agents.network.policy import Prior, reader_inputs
from koikoi_agents.network.weights import Weights
from koikoi_env import GameBatch
from koikoi_env.arrays import Flags, Floats, Ints
from koikoi_env.inputs import places as place
from koikoi_env.inputs.belief_inputs import held_probabilities, members
from koikoi_env.inputs.features import opponent_hands
from koikoi_env.kernels import NUM_CARDS, at
from koikoi_training.learner.network import Network
from koikoi_training.learner.optimizers import Optimizers
from koikoi_training.learner.processes import Processes
from koikoi_training.learner.trainer import Iteration
from koikoi_training.reading.games import believed_worlds, move_values, moves_to_try, self_play
from koikoi_training.reading.settings import ReadingConfig

_WITHOUT_HISTORY = 0.03  # the share of positions that the reader sees as if they had been typed
_LATE_HAND = 4  # Reading gains most once hands are this small, so earlier turns are valued less.
_LEAST_VARIANCE = 0.003


class ReadingTrainer:
    def __init__(self, config: ReadingConfig, network: Network, processes: Processes) -> None:
        self.network, self._config, self._processes = network, config, processes
        for name, weight in network.weights.items():
            weight.requires_grad_(name.startswith(("reader", "advantage")))
        self._optimizers = Optimizers(network, processes)

    def iterate(self, iteration: int, remaining: float) -> Iteration:
        config = self._config
        rng = np.random.default_rng([config.seed, self._processes.rank, iteration])
        weights = config.aim.weights(self.network.arrays())
        matches = -(-config.rounds // config.rules.rounds)
        games = self_play(weights, rng.integers(2**63, size=matches))
        # A batch holds whole rounds, whose positions share most of the reader's work.
        batches = min(config.batches, *self._processes.gather(len(games)))
        means: Counter[str] = Counter()
        for rows in np.array_split(np.arange(len(games)), batches):
            loss, report = self._losses(weights, games[rows], rng)
            self._optimizers.step(loss, config.learning_rate * remaining)
            means.update({name: report[name] / batches for name in report})
        return Iteration(sum(self._processes.gather(len(games))), dict(means))

    def _losses(
        self, weights: Weights, games: GameBatch, rng: np.random.Generator
    ) -> tuple[Tensor, dict[str, float]]:
        network, views, hands = self.network, games.views(), opponent_hands(games.states)
        views.packed[rng.random(len(views)) < _WITHOUT_HISTORY, at.TURN_LOG] = 0
        unseen, sizes = network.inputs(views).places[:, place.UNSEEN], np.bitwise_count(hands)
        history = History(*map(network.tensor, reader_inputs(weights, views, unseen)))
        logits = network.model.hand_logits(history)
        plain, is_unseen = logits.detach().cpu().numpy(), members(unseen)
        held, truth = held_probabilities(plain, unseen, sizes)[is_unseen], members(hands)[is_unseen]
        # This has the gradient of the log loss, which is found outside torch.
        loss = logits @ network.tensor(held - truth) / len(games)
        report = {"reader_loss": -np.log(np.where(truth, held, 1 - held) + 1e-7).sum() / len(games)}

        rows = rng.random(len(games)) * sizes * sizes < _LATE_HAND**2
        if self._config.worlds and rows.any():
            held = _with_hints(plain[rows[is_unseen.nonzero()[0]]], unseen[rows], hands[rows], rng)
            worlds = believed_worlds(games[rows], unseen[rows], held, self._config.worlds, rng)
            prior = Prior(weights, views[rows])
            if (tried := moves_to_try(prior, rng)).any():
                values = move_values(weights, worlds, prior, tried)
                more, report["advantage_loss"] = self._advantage_loss(prior, held, tried, values)
                loss += more
        return loss, report

    def _advantage_loss(
        self, prior: Prior, held: Floats, tried: Flags, values: Floats
    ) -> tuple[Tensor, float]:
        """The loss to descend, and the mean over the positions of their squared errors."""
        positions, numbers = np.unique(prior.owners[tried], return_inverse=True)
        arrays = prior.context[positions], prior.informed_moves(held, tried), numbers, values
        context, moves, owners, wanted = map(self.network.tensor, arrays)
        model = self.network.model
        errors = model.move_scores(context, moves, owners, "advantage_") - wanted
        # Only the differences between moves choose one, so each position's mean error is left out.
        zeros = errors.new_zeros(len(positions))
        errors = errors - (zeros.index_add(0, owners, errors) / owners.bincount())[owners]
        squares = zeros.index_add(0, owners, errors.square())
        # Errors are far larger at high stakes, and would drown the rest if all counted alike.
        variances = model.log_variance(context).exp()
        fit = (squares.detach() + _LEAST_VARIANCE) / variances + variances.log()
        return (squares / variances.detach() ** 0.75 + fit / 10).mean(), squares.mean().item()

    def state_dict(self) -> dict[str, Any]:
        return {"optimizers": self._optimizers.states()}

    def load_state_dict(self, state: dict[str, Any]) -> None:
        self._optimizers.restore(state["optimizers"])

    def close(self) -> None:
        pass


def _with_hints(logits: Floats, unseen: Ints, hands: Ints, rng: np.random.Generator) -> Floats:
    """The reader's probabilities, with a random share of the cards revealed in half of the rows.

    What a card in the other hand changes is far easier to learn where it is known to be there.
    """
    shares = rng.uniform(-1, 1, (len(hands), 1))
    hidden = unseen & (rng.random((len(hands), NUM_CARDS)) > shares) @ (1 << np.arange(NUM_CARDS))
    kept = logits[members(hidden)[members(unseen)]]
    held = held_probabilities(kept, hidden, np.bitwise_count(hands & hidden))
    return held + members(hands & ~hidden)
