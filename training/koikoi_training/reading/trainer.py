"""`koikoi train reading`: supervised learning of the reader and the advantage head, in self-play.

The trunk, the policy and the critic stay as they are, since the critic is the teacher.
"""

from collections import defaultdict
from statistics import fmean
from typing import Any

import numpy as np
from torch import Tensor

from koikoi_agents.network.history import History
from koikoi_agents.network.policy import Prior, reader_inputs
from koikoi_agents.network.weights import Weights
from koikoi_env import GameBatch, KoiKoiError
from koikoi_env.arrays import Floats, Ints
from koikoi_env.inputs import places as place
from koikoi_env.inputs.belief_inputs import held_probabilities, members
from koikoi_env.inputs.features import opponent_hands
from koikoi_env.kernels import NUM_CARDS, at
from koikoi_training.learner.network import Network
from koikoi_training.learner.optimizers import Optimizers
from koikoi_training.learner.processes import Processes
from koikoi_training.learner.trainer import Iteration
from koikoi_training.reading.games import believed_worlds, move_values, self_play
from koikoi_training.reading.settings import ReadingConfig

_WITHOUT_YAKU = 0.2  # the share that is kept of the positions in which no seat has a yaku
_ADVANTAGE_LOSS_WEIGHT = 2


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
        matches = -(-config.num_rounds // config.rules.rounds)
        games = self_play(weights, rng.integers(2**63, size=matches))
        has_yaku = games.states[:, at.TOTAL : at.TOTAL + 2].any(1)
        has_past = games.states[:, at.TURN] > 0
        games = games[has_past & (has_yaku | (rng.random(len(games)) < _WITHOUT_YAKU))]
        reports = defaultdict(list)
        if not (batches := min(config.batches, *self._processes.gather(len(games)))):
            raise KoiKoiError(f"{config.num_rounds} rounds of these rules gave no hand to read")
        for rows in np.array_split(np.arange(len(games)), batches):
            loss, report = self._losses(weights, games[rows], rng)
            self._optimizers.step(loss, config.learning_rate * remaining)
            for name, value in report.items():
                reports[name].append(value)
        means = {name: fmean(values) for name, values in reports.items()}
        return Iteration(sum(self._processes.gather(len(games))), means)

    def _losses(
        self, weights: Weights, games: GameBatch, rng: np.random.Generator
    ) -> tuple[Tensor, dict[str, float]]:
        network, views, hands = self.network, games.views(), opponent_hands(games.states)
        unseen = network.inputs(views).places[:, place.UNSEEN]
        history = reader_inputs(weights, views, unseen)
        outputs = network.model.hand_logits(History(*map(network.tensor, history)))
        logits = np.zeros((len(games), NUM_CARDS), np.float32)
        logits[history.is_query] = outputs.detach().cpu().numpy()
        held = held_probabilities(logits, unseen, np.bitwise_count(hands))[history.is_query]
        truth = members(hands)[history.is_query]
        # A surrogate with the gradient of the log loss, since the probabilities are made in NumPy.
        loss = outputs @ network.tensor(held - truth) / len(games)
        report = {"reader_loss": -np.log(np.where(truth, held, 1 - held) + 1e-7).sum() / len(games)}
        if not self._config.rollouts:
            return loss, report

        prior = Prior(weights, views)
        if prior.contenders.any():
            held = _with_hints(logits, unseen, hands, rng)
            worlds = believed_worlds(games, unseen, held, self._config.rollouts, rng)
            error = self._error(prior, held, move_values(weights, worlds, prior))
            loss, report["advantage_loss"] = loss + _ADVANTAGE_LOSS_WEIGHT * error, error.item()
        return loss, report

    def _error(self, prior: Prior, held: Floats, values: Floats) -> Tensor:
        """The advantage head's squared error, as a mean over the positions."""
        positions, numbers = np.unique(prior.owners[prior.contenders], return_inverse=True)
        arrays = prior.context[positions], prior.informed_moves(held), numbers, values
        context, moves, owners, wanted = map(self.network.tensor, arrays)
        errors = self.network.model.move_scores(context, moves, owners, "advantage_") - wanted
        # Only the differences between moves choose one, so each position's mean error is left out.
        means = errors.new_zeros(len(positions)).index_add(0, owners, errors) / owners.bincount()
        error: Tensor = (errors - means[owners]).square().sum() / len(positions)
        return error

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
    held = held_probabilities(logits, hidden, np.bitwise_count(hands & hidden))
    return held + members(hands & ~hidden)
