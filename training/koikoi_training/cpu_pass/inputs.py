"""The network's inputs, worked out once and kept sparse: five in six of them are zero."""

from collections.abc import Sequence, Sized
from typing import NamedTuple

import numpy as np

from koikoi_env.arrays import Floats, Ints
from koikoi_env.inputs.features import Features, Inputs
from koikoi_training.cpu_pass import kernels

MOST_MOVES = 8  # a full hand
NO_ACTION = -1


class Sparse(NamedTuple):
    """Row `i` has the entries from `spans[i, 0]` up to `spans[i, 1]` of the other two arrays."""

    spans: Ints
    columns: kernels.Columns
    values: Floats

    @classmethod
    def of(cls, dense: Floats) -> "Sparse":
        spans, columns, values = cls._empty(len(dense), dense.size + 1)
        filled = kernels.compress(dense, spans, columns, values)
        return cls(spans, columns[:filled].copy(), values[:filled].copy())

    @classmethod
    def _empty(cls, rows: int, entries: int) -> "Sparse":
        spans = np.zeros((rows, 2), np.int64)
        return cls(spans, np.empty(entries, np.uint16), np.empty(entries, np.float32))

    @classmethod
    def joined(cls, parts: Sequence["Sparse"]) -> "Sparse":
        spans, columns, values = zip(*parts, strict=True)
        return cls(one_after_another(spans, columns), *map(np.concatenate, (columns, values)))

    def take(self, rows: Ints | slice) -> "Sparse":
        return self._replace(spans=self.spans[rows])

    def transposed(self, width: int) -> "Sparse":
        flipped = self._empty(width, np.diff(self.spans).sum())
        kernels.transpose(*self, *flipped)
        return flipped


class SparseInputs(NamedTuple):
    """As `Positions`, but a column of the logits is a legal move: the first, the second, ..."""

    summary: Sparse
    secrets: Sparse
    legal: Ints  # each position's actions, padded with `NO_ACTION`
    first_moves: Ints  # the row of `moves` at which each position's start
    moves: Sparse

    @classmethod
    def of(cls, inputs: Inputs, hands: Ints) -> "SparseInputs":
        found = inputs.features()
        summary, secrets, moves = map(
            Sparse.of, (found.summary, inputs.secrets(hands), found.moves)
        )
        return cls(summary, secrets, *legal_moves(found), moves)

    @classmethod
    def joined(cls, parts: Sequence["SparseInputs"]) -> "SparseInputs":
        summaries, secrets, legal, first_moves, moves = zip(*parts, strict=True)
        return cls(
            Sparse.joined(summaries),
            Sparse.joined(secrets),
            np.concatenate(legal),
            one_after_another(first_moves, [part.spans for part in moves]),
            Sparse.joined(moves),
        )

    def take(self, rows: Ints | slice) -> "SparseInputs":
        summary, secrets = self.summary.take(rows), self.secrets.take(rows)
        return SparseInputs(summary, secrets, self.legal[rows], self.first_moves[rows], self.moves)

    def actions(self, columns: Ints) -> Ints:
        return self.legal[np.arange(len(columns)), columns]


def legal_moves(features: Features) -> tuple[Ints, Ints]:
    """`legal` and `first_moves`, as `SparseInputs` has them."""
    summary, _, owners, actions = features
    first_moves = np.searchsorted(owners, np.arange(len(summary)))
    legal = np.full((len(summary), MOST_MOVES), NO_ACTION)
    legal[owners, np.arange(len(owners)) - first_moves[owners]] = actions
    return legal, first_moves


def one_after_another(indices: Sequence[Ints], tables: Sequence[Sized]) -> Ints:
    """Indices into each table, as indices into all the tables joined."""
    offsets = np.cumsum([0, *map(len, tables[:-1])])
    return np.concatenate([part + offset for part, offset in zip(indices, offsets, strict=True)])
