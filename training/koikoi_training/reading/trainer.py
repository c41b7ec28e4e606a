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
_WITHOUT_STAKES = 0.2  # the share that is kept of the positions in which no seat has a yaku
_ADVANTAGE_WEIGHT = 2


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
        has_stakes = games.states[:, at.TOTAL : at.TOTAL + 2].any(1)
        games = games[has_stakes | (rng.random(len(games)) < _WITHOUT_STAKES)]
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

        if (
            self._config.worlds
            and (tried := moves_to_try(prior := Prior(weights, views), rng)).any()
        ):
            held = _with_hints(plain, unseen, hands, rng)
            worlds = believed_worlds(games, unseen, held, self._config.worlds, rng)
            error = self._error(prior, held, tried, move_values(weights, worlds, prior, tried))
            loss, report["advantage_loss"] = loss + _ADVANTAGE_WEIGHT * error, error.item()
        return loss, report

    def _error(self, prior: Prior, held: Floats, tried: Flags, values: Floats) -> Tensor:
        """The advantage head's squared error, as a mean over the positions."""
        positions, numbers = np.unique(prior.owners[tried], return_inverse=True)
        arrays = prior.context[positions], prior.informed_moves(held, tried), numbers, values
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
    kept = logits[members(hidden)[members(unseen)]]
    held = held_probabilities(kept, hidden, np.bitwise_count(hands & hidden))
    return held + members(hands & ~hidden)
