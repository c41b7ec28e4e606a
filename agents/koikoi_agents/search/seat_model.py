"""`SeatModel`: an agent, used to predict how a seat would move in sampled worlds."""

from collections.abc import Callable
from contextlib import AbstractContextManager, nullcontext
from enum import StrEnum

import numpy as np

from koikoi_agents.player import Player
from koikoi_agents.probabilities import Doubles, one_hot, sampled_actions
from koikoi_env.arrays import Ints
from koikoi_env.game.view import View, ViewBatch
from koikoi_env.kernels import derive, kernel

# Views in one call, few enough for the call to fit the time limit of one move.
_POLICIES_AT_ONCE, _MOVES_AT_ONCE = 4096, 64
_TEMPERATURE = 3  # With 2, the hands of an unlike opponent are guessed worse than at random.
_EPSILON = 0.05  # the share of a real opponent's moves that are taken to be random


class Access(StrEnum):
    """How an agent's play can be known."""

    POLICY = "policy"
    FIXED_MOVES = "fixed_moves"  # by `act`, which was seen to repeat its answers
    RANDOM_MOVES = "random_moves"  # by `act`, whose every answer is a fresh sample


class SeatModel:
    """For a seat that is known to play as `player` does. `asking()` is entered around its code."""

    def __init__(
        self,
        player: Player,
        access: Access,
        asking: Callable[[], AbstractContextManager[None]] = nullcontext,
    ) -> None:
        self.player, self.access, self.asking = player, access, asking

    def policy(self, views: ViewBatch) -> Doubles:
        return self._ask(self.player.policy, views)

    def actions(self, views: ViewBatch, streams: Ints) -> Ints:
        """A move in each view, as it would play."""
        if self.access is Access.RANDOM_MOVES:
            return self._moves(views, streams)
        if self.access is Access.POLICY:
            return sampled_actions(self.policy(views), streams)
        firsts, copies = distinct_rows(views.packed)
        return self._moves(views[firsts], streams[firsts])[copies]

    def probabilities(self, views: ViewBatch, streams: Ints) -> Doubles:
        """The probability of each move. From `act` it is one-hot, which is an unbiased estimate."""
        if self.access is Access.POLICY:
            return self.policy(views)
        return one_hot(self.actions(views, streams))

    def prior(self, view: View, own_move: int) -> Doubles:
        """The race's prior: `soft_policy`, or `own_move` alone if that gives it no probability."""
        if self.access is Access.POLICY:
            prior: Doubles = self._ask(self.player.soft_policy, ViewBatch.of([view]))[0]
            if prior[own_move]:
                return prior
        return one_hot(np.array([own_move])).ravel()

    def _ask(self, method: Callable[[ViewBatch], Doubles], views: ViewBatch) -> Doubles:
        firsts, copies = distinct_rows(views.packed)
        parts = []
        for start in range(0, len(firsts), _POLICIES_AT_ONCE):
            part = views[firsts[start : start + _POLICIES_AT_ONCE]]
            with self.asking():
                parts.append(method(part))
        return np.concatenate(parts)[copies]

    def _moves(self, views: ViewBatch, streams: Ints) -> Ints:
        moves = np.empty(len(views), np.int64)
        for start in range(0, len(views), _MOVES_AT_ONCE):
            rows = slice(start, start + _MOVES_AT_ONCE)
            with self.asking():
                moves[rows] = self.player.act_batch(views[rows], streams[rows])
        return moves


class SoftenedModel(SeatModel):
    """For a seat that plays only somewhat as `player` does, so that no move rules a hand out."""

    def probabilities(self, views: ViewBatch, streams: Ints) -> Doubles:
        if self.access is Access.POLICY:
            softened = self._ask(self.player.soft_policy, views) ** (1 / _TEMPERATURE)
        else:
            softened = super().probabilities(views, streams)
        legal = views.action_masks()
        mixed: Doubles = softened * ((1 - _EPSILON) / softened.sum(1, keepdims=True))
        mixed += legal * (_EPSILON / legal.sum(1, keepdims=True))
        return mixed


def distinct_rows(rows: Ints) -> tuple[Ints, Ints]:
    """The index of each distinct row, and for every row the index of its equal among those."""
    hashes = np.empty(len(rows), np.int64)
    _hash_rows(rows, hashes)
    _, firsts, copies = np.unique(hashes, return_index=True, return_inverse=True)
    return firsts, copies


@kernel
def _hash_rows(rows: Ints, hashes: Ints) -> None:
    hashes[:] = 0
    for slot in range(rows.shape[1]):  # Row by row, each step would wait for the one before.
        for row in range(len(rows)):
            hashes[row] = derive(hashes[row], rows[row, slot])
