"""`Unseen`: deals the cards that a view hides, into hands for the other seat and whole games."""

import itertools
import math
from functools import lru_cache

import numpy as np

from koikoi_agents.probabilities import Doubles
from koikoi_env import View
from koikoi_env.arrays import Flags, Ints
from koikoi_env.kernels import at, is_played_on, kernel


class Unseen:
    """The `cards` that a view cannot see. No hand made of them is lucky, or one to deal again."""

    def __init__(self, view: View, rng: np.random.Generator) -> None:
        self._view, self._rng, self._other = view, rng, 1 - view.seat
        self.cards, self._hand_size = np.array(view.unseen, np.int64), view.hand_sizes[self._other]

    @property
    def possible_hands(self) -> int:
        return math.comb(len(self.cards), self._hand_size)

    def all_hands(self) -> Ints:
        places = _combinations(len(self.cards), self._hand_size)
        return self._playable((1 << self.cards)[places].sum(1))

    def hands(self, count: int, odds: Doubles | None = None) -> Ints:
        """From one to `count` hands, each as likely as the product of its cards' odds."""
        odds = np.ones(len(self.cards)) if odds is None else odds
        sums = np.empty((len(odds) + 1, self._hand_size + 1))
        while True:
            hands = np.zeros(count, np.int64)
            _deal_by_odds(self.cards, odds, self._rng.random((count, len(odds))), sums, hands)
            if len(hands := self._playable(hands)):
                return hands

    def held(self, hands: Ints) -> Ints:
        """A row for each hand, with 1 for each of `cards` that it holds."""
        return hands[:, None] >> self.cards & 1

    def worlds(self, hands: Ints) -> Ints:
        """A whole game for each hand, with the rest of the cards shuffled into the stock.

        One shuffle serves several worlds, cut at each place in turn, so that every card comes up
        at each draw about equally often.
        """
        size = len(self.cards)
        states = np.zeros((len(hands), at.STATE_SIZE), np.int64)
        states[:, : at.VIEW_SIZE] = self._view.packed
        states[:, at.HAND + self._other] = hands
        states[:, at.SEED] = self._rng.integers(2**63, size=len(hands))
        if size:  # A small deck can run out of unseen cards.
            shuffles, cuts = np.divmod(np.arange(len(hands)), size)
            places = self._rng.random((shuffles[-1] + 1, size)).argsort(1)[shuffles]
            order = ((places + cuts[:, None]) % size - size * self.held(hands)).argsort(1)
            states[:, -size:] = self.cards[order]
        return states

    def _playable(self, hands: Ints) -> Ints:
        playable = np.empty(len(hands), np.bool_)
        played = self._view.packed[at.PLAYED + self._other]
        _find_playable(self._view.rules.packed, hands | played, playable)
        return hands[playable]


@lru_cache(maxsize=32)
def _combinations(cards: int, size: int) -> np.typing.NDArray[np.int8]:
    return np.array(list(itertools.combinations(range(cards), size)), np.int8)


@kernel
def _find_playable(rules: Ints, dealt_hands: Ints, playable: Flags) -> None:
    for i, hand in enumerate(dealt_hands):
        playable[i] = is_played_on(rules, hand)


@kernel
def _deal_by_odds(cards: Ints, odds: Doubles, draws: Doubles, sums: Doubles, hands: Ints) -> None:
    """`sums[n, k]` becomes the total odds of all the sets of k among the first n cards."""
    sums[0, :] = 0
    sums[:, 0] = 1
    for n in range(len(cards)):
        for k in range(1, sums.shape[1]):
            sums[n + 1, k] = sums[n, k] + odds[n] * sums[n, k - 1]
    for row in range(len(hands)):
        k = sums.shape[1] - 1
        for n in range(len(cards) - 1, -1, -1):
            if k and draws[row, n] * sums[n + 1, k] >= sums[n, k]:
                hands[row] |= 1 << cards[n]
                k -= 1
