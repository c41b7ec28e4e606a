"""`Moves`: decisions as they are noted during play, before anybody has been paid."""

from collections.abc import Sequence
from typing import NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from koikoi_env.arrays import Floats, Ints
from koikoi_env.kernels import NUM_CARDS, at, conceal, kernel

Decks = NDArray[np.uint8]


class Moves(NamedTuple):
    """A row for each decision. Its view and the columns after that make the whole game."""

    match: Ints
    action: Ints
    chance: Floats
    view: Ints
    other_hand: Ints
    deck: Decks
    seed: Ints

    @classmethod
    def empty(cls, size: int) -> Self:
        return cls(
            np.empty(size, np.int64),
            np.empty(size, np.int64),
            np.empty(size, np.float32),
            np.empty((size, at.VIEW_SIZE), np.int64),
            np.empty(size, np.int64),
            np.empty((size, NUM_CARDS), np.uint8),
            np.empty(size, np.int64),
        )

    @classmethod
    def due_in(cls, states: Ints, rows: Ints) -> Self:
        """The decisions that these games wait for. The first three columns are left to fill."""
        moves = cls.empty(len(rows))
        _note(states, rows, moves.view, moves.other_hand, moves.deck)
        moves.seed[:] = states[rows, at.SEED]
        return moves

    @classmethod
    def by_match(cls, pieces: Sequence[Self]) -> Self:
        """Pieces that stand in the order of play, joined so that each match's rows are together."""
        matches = np.concatenate([np.empty(0, np.int64), *(piece.match for piece in pieces)])
        places = np.empty_like(matches)
        places[np.argsort(matches, kind="stable")] = np.arange(len(matches))
        whole, start = cls.empty(len(matches)), 0
        for piece in pieces:
            own = places[start : start + len(piece.match)]
            for column in cls._fields:
                getattr(whole, column)[own] = getattr(piece, column)
            start += len(own)
        return whole

    def states(self, rows: slice | Ints) -> Ints:
        """The whole games at these rows."""
        views = self.view[rows]
        states = np.zeros((len(views), at.STATE_SIZE), np.int64)
        states[:, : at.VIEW_SIZE], states[:, at.DECK :] = views, self.deck[rows]
        states[np.arange(len(views)), at.HAND + 1 - views[:, at.SEAT]] = self.other_hand[rows]
        states[:, at.SEED] = self.seed[rows]
        return states


@kernel
def _note(states: Ints, rows: Ints, views: Ints, other_hands: Ints, decks: Decks) -> None:
    for i, row in enumerate(rows):
        state = states[row]
        conceal(state, state[at.PLAYER], views[i])
        other_hands[i] = state[at.HAND + 1 - state[at.PLAYER]]
        for place in range(NUM_CARDS):
            decks[i, place] = state[at.DECK + place]
