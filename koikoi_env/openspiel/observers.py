"""What a player is told about a state, as OpenSpiel's strings and tensors."""

from functools import lru_cache
from typing import Any

import numpy as np
import pyspiel

from koikoi_env.core import observation
from koikoi_env.core import state as at
from koikoi_env.core.cardsets import NUM_CARDS, unpack
from koikoi_env.display.text import render_text
from koikoi_env.game.observations import PERFECT_RECALL
from koikoi_env.game.rules import Rules
from koikoi_env.game.view import View
from koikoi_env.openspiel.nodes import DEAL, Node

_Private = pyspiel.PrivateInfoType


class Observer:
    """For any `IIGObservationType`. Cards are seen only once the whole round is dealt.

    The tensor has a block for each seat whose hand is shown. With perfect recall, a block has a
    row for each round of the match: this one first, then the one before, and zeros for the rest.
    """

    def __init__(self, rules: Rules, kind: Any) -> None:
        self._public, self._recall = kind.public_info, kind.perfect_recall
        self._shows_hands = kind.private_info != _Private.NONE
        self._shows_both = kind.private_info == _Private.ALL_PLAYERS
        if self._public:
            size = PERFECT_RECALL.size if self._recall else observation.SIZE
        else:
            size = NUM_CARDS
        shape = 1 + self._shows_both, rules.rounds if self._recall else 1, size
        self._rows = np.zeros(shape, np.float32)
        self.tensor = self._rows.reshape(-1)
        self.dict = {"info_state" if self._recall else "observation": self.tensor}

    def set_from(self, state: Any, player: int) -> None:
        self.tensor.fill(0)
        for rows, seat in zip(self._rows, self._seats(state, player), strict=True):
            for row, node in zip(rows, reversed(self._rounds(state.node)), strict=False):
                if node.waits_for == DEAL:
                    continue
                if not self._public:
                    row[self._hand(node, seat)] = 1
                elif self._recall:
                    row[:] = self._view(node, seat).information_tensor()
                else:
                    row[:] = self._view(node, seat).observe()[0]

    def string_from(self, state: Any, player: int) -> str:
        seats, rounds = self._seats(state, player), self._rounds(state.node)
        return "\n".join([self._string(node, seat) for seat in seats for node in rounds])

    def _string(self, node: Node, seat: int) -> str:
        if node.waits_for == DEAL:
            return f"seat {seat}; dealing"
        if not self._public:
            return f"seat {seat}; hand {self._hand(node, seat)}"
        view = self._view(node, seat)
        return _key(view.rules, view.packed.tobytes()) if self._recall else render_text(view)

    def _seats(self, state: Any, player: int) -> tuple[int, ...]:
        """What is public is told from seat 0's side, so that it is the same for both."""
        if self._shows_both:
            return 0, 1
        return (state.seat_of(player) if self._shows_hands else 0,)

    def _rounds(self, node: Node) -> tuple[Node, ...]:
        return (*node.earlier, node) if self._recall else (node,)

    def _view(self, node: Node, seat: int) -> View:
        view = node.view(seat)
        if not self._shows_hands:
            view.packed[at.HAND + seat] = 0
        return view

    def _hand(self, node: Node, seat: int) -> list[int]:
        """With recall, as it was dealt."""
        cards = node.dealt[seat] if self._recall else node.packed.item(at.HAND + seat)
        return list(unpack(cards)) if self._shows_hands else []


@lru_cache(2**13)
def _key(rules: Rules, view: bytes) -> str:
    """Tabular algorithms ask for the same few keys over and over."""
    return View(rules, np.frombuffer(view, np.int64).copy()).information_state()
