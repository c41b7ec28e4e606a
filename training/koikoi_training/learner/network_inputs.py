"""The card-scoring network's inputs, as tensors that self-play keeps for an iteration."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from koikoi_env.arrays import Ints
from koikoi_env.inputs.features import Inputs
from koikoi_env.inputs.moves import MAX_MOVES

NO_ACTION = -1


class NetworkInputs(NamedTuple):
    """A column of the logits is a legal move: the first, the second, and so on."""

    summary: Tensor
    secrets: Tensor  # of the opponent's hand, with no columns if that is unknown
    legal: Ints  # each position's actions, padded with `NO_ACTION`
    first_moves: Ints  # the row of `moves` at which each position's start
    moves: Tensor

    @classmethod
    def of(
        cls,
        inputs: Inputs,
        hands: Ints | None,
        device: torch.device,
        dtype: torch.dtype = torch.float32,
        with_moves: bool = True,
    ) -> "NetworkInputs":
        if with_moves:
            summary, moves, owners, actions, _ = inputs.features()
        else:
            summary, moves = inputs.summary(), np.empty(0, np.float32)
            owners = actions = np.empty(0, np.int64)
        first_moves = np.searchsorted(owners, np.arange(len(summary)))
        legal = np.full((len(summary), MAX_MOVES), NO_ACTION)
        legal[owners, np.arange(len(owners)) - first_moves[owners]] = actions
        secrets = summary[:, :0] if hands is None else inputs.secrets(hands)
        tensors = [
            torch.from_numpy(each).to(device).to(dtype) for each in (summary, secrets, moves)
        ]
        return cls(tensors[0], tensors[1], legal, first_moves, tensors[2])

    @classmethod
    def joined(cls, parts: Sequence["NetworkInputs"]) -> "NetworkInputs":
        if len(parts) == 1:
            return parts[0]
        summaries, secrets, legal, first_moves, moves = zip(*parts, strict=True)
        offsets = np.cumsum([0, *map(len, moves[:-1])])
        return cls(
            torch.cat(summaries),
            torch.cat(secrets),
            np.concatenate(legal),
            np.concatenate(first_moves) + np.repeat(offsets, list(map(len, legal))),
            torch.cat(moves),
        )

    def take(self, rows: Ints) -> "NetworkInputs":
        index = torch.as_tensor(rows, device=self.summary.device)
        summary, secrets = self.summary.index_select(0, index), self.secrets.index_select(0, index)
        return NetworkInputs(summary, secrets, self.legal[rows], self.first_moves[rows], self.moves)

    def actions(self, columns: Ints) -> Ints:
        return self.legal[np.arange(len(columns)), columns]

    def columns(self, actions: Ints) -> Ints:
        columns: Ints = (self.legal == actions[:, None]).argmax(1)
        return columns
