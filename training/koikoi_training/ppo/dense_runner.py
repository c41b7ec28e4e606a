"""The card-scoring network through torch, for GPUs and for processors with bfloat16."""

from collections.abc import Callable, Sequence
from typing import NamedTuple, TypeVar

import numpy as np
import torch
from torch import Tensor

from koikoi_env.arrays import Floats, Ints
from koikoi_env.inputs.features import Inputs
from koikoi_training.cpu_pass.inputs import NO_ACTION, legal_moves, one_after_another
from koikoi_training.cpu_pass.threads import Threads
from koikoi_training.learner.learner import ILLEGAL_LOGIT, Positions
from koikoi_training.learner.network import Network

_Result = TypeVar("_Result")
_ROWS_AT_ONCE = 1024  # that a thread describes, so that they stay in the cache
_ROW_MULTIPLE = 128  # torch compiles a routine for each new shape, so keep the shapes few


class DenseInputs(NamedTuple):
    """As `SparseInputs`, but in tensors on the network's device."""

    summary: Tensor
    secrets: Tensor
    legal: Ints
    first_moves: Ints
    moves: Tensor

    @classmethod
    def joined(cls, parts: Sequence["DenseInputs"]) -> "DenseInputs":
        summaries, secrets, legal, first_moves, moves = zip(*parts, strict=True)
        return cls(
            torch.cat(summaries),
            torch.cat(secrets),
            np.concatenate(legal),
            one_after_another(first_moves, moves),
            torch.cat(moves),
        )

    def take(self, rows: Ints) -> "DenseInputs":
        index = torch.as_tensor(rows, device=self.summary.device)
        summary, secrets = self.summary.index_select(0, index), self.secrets.index_select(0, index)
        return DenseInputs(summary, secrets, self.legal[rows], self.first_moves[rows], self.moves)

    def actions(self, columns: Ints) -> Ints:
        return self.legal[np.arange(len(columns)), columns]


class DenseRunner:
    """Gives what `network.evaluate` does, with a column for each legal move."""

    def __init__(self, network: Network, threads: Threads, dtype: torch.dtype) -> None:
        self._network, self._threads, self._dtype = network, threads, dtype
        self._device = next(network.parameters()).device
        self._autocast = torch.autocast(self._device.type, torch.bfloat16, dtype == torch.bfloat16)

    def encode(self, positions: Positions) -> DenseInputs:
        def encode(inputs: Inputs, hands: Ints) -> DenseInputs:
            found = inputs.features()
            summary, secrets, moves = map(
                self._tensor, (found.summary, inputs.secrets(hands), found.moves)
            )
            return DenseInputs(summary, secrets, *legal_moves(found), moves)

        return DenseInputs.joined(self._in_pieces(encode, positions))

    def evaluate(self, inputs: DenseInputs) -> tuple[Tensor, Tensor]:
        network, (owners, slots) = self._network, np.nonzero(inputs.legal != NO_ACTION)
        places = owners * inputs.legal.shape[1] + slots
        indices = np.stack([inputs.first_moves[owners] + slots, owners, places])
        rows, padded_owners, padded_places = network.tensor(_padded(indices.T).T)
        with self._autocast:
            context = network.context(inputs.summary)
            scores = network.move_scores(context, inputs.moves.index_select(0, rows), padded_owners)
            values = network.value(context, inputs.secrets)
        logits = scores.new_full((inputs.legal.size,), ILLEGAL_LOGIT, dtype=torch.float32)
        logits = logits.scatter(0, padded_places[: len(places)], scores[: len(places)].float())
        return logits.view(inputs.legal.shape), values.float()

    @torch.no_grad()
    def values(self, positions: Positions) -> Floats:
        def encode(inputs: Inputs, hands: Ints) -> tuple[Tensor, Tensor]:
            return self._tensor(inputs.summary()), self._tensor(inputs.secrets(hands))

        size = len(positions.views)
        pieces = self._in_pieces(encode, positions.take(_padded(np.arange(size))))
        summary, secrets = map(torch.cat, zip(*pieces, strict=True))
        with self._autocast:
            values: Tensor = self._network.value(self._network.context(summary), secrets)
        return values[:size].float().cpu().numpy()

    def _in_pieces(
        self, encode: Callable[[Inputs, Ints], _Result], positions: Positions
    ) -> list[_Result]:
        size = len(positions.views)
        each = min(-(-size // self._threads.count), _ROWS_AT_ONCE)
        pieces = [slice(start, start + each) for start in range(0, size, each)]
        return self._threads.map(lambda rows: encode(*self._network.read(positions, rows)), pieces)

    def _tensor(self, array: Floats) -> Tensor:
        return torch.from_numpy(array).to(self._device).to(self._dtype)


def _padded(indices: Ints) -> Ints:
    """With rows of zeros, up to a whole multiple."""
    padding = np.zeros((-len(indices) % _ROW_MULTIPLE, *indices.shape[1:]), np.int64)
    return np.concatenate([indices, padding])
