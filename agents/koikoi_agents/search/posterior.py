"""What the other hand can be, given that its owner made the moves that it made.

Every hand that can be dealt is equally likely to begin with, and the cards turned up say nothing
more about it. So a hand's weight is the chance that its owner, holding it, plays as it did.
"""

import itertools
import math
from collections.abc import Callable, Iterator
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from koikoi_agents.policy import Doubles
from koikoi_env import KOIKOI, View
from koikoi_env.arrays import Flags, Ints
from koikoi_env.game.view import ViewBatch, view_of
from koikoi_env.kernels import at, is_played_on, kernel, open_round, play

Likelihoods = Callable[[ViewBatch, int, Ints], Doubles]  # of an action, given streams

_BATCH = 256
_FEWEST_HANDS = 8  # Search trusts a handful too much, so it then heeds less of the evidence.


class Hands(NamedTuple):
    """Hands as sets of cards, each with a weight above 0."""

    cards: Ints
    weights: Doubles

    @property
    def effective_size(self) -> float:
        return float(1 / np.square(self.weights / self.weights.sum()).sum()) if self else 0.0

    def __bool__(self) -> bool:
        return len(self.cards) > 0

    def joined(self, other: "Hands") -> "Hands":
        return Hands(np.append(self.cards, other.cards), np.append(self.weights, other.weights))

    def draw(self, count: int, rng: np.random.Generator) -> Ints:
        """Hands by weight, at even steps from a random start, which adds least noise."""
        ends = self.weights.cumsum()
        steps = (rng.random() + np.arange(count)) / count * ends[-1]
        drawn: Ints = self.cards[ends.searchsorted(steps).clip(max=len(ends) - 1)]
        return drawn


_NO_HANDS = Hands(np.empty(0, np.int64), np.empty(0))


class _Evidence(NamedTuple):
    """A choice of the other seat's. Its view holds only the cards that it has played since."""

    view: Ints
    action: int


class Posterior:
    """Of the hand that `view` cannot see. The view must hold its round's history.

    `is_exact` is False if `likelihoods` are only right on average, as one sampled move each is.
    """

    def __init__(
        self,
        view: View,
        likelihoods: Likelihoods,
        most_tried: int,
        rng: np.random.Generator,
        is_exact: bool = True,
    ) -> None:
        self._view, self._likelihoods, self._rng = view, likelihoods, rng
        self._other = 1 - view.seat
        self._unseen, self._size = np.array(view.unseen, np.int64), view.hand_sizes[self._other]
        self._evidence = list(self._past_choices())
        self._most_tried = most_tried
        self._is_listable = is_exact and possible_hands(view) <= most_tried
        self._untried = self._hands_to_try()
        self._found = _NO_HANDS

    def likely_hands(self, wanted: int) -> Hands:
        """Go on trying hands until `wanted` fit. If hardly any does, take those that fit best."""
        while self._found.effective_size < wanted:
            if (cards := next(self._untried, None)) is None:
                break
            self._found = self._found.joined(self._weighed(cards))
        if len(self._found.cards) < (1 if self._is_listable else _FEWEST_HANDS):
            cards = np.append(self._found.cards, self._random(4 * _BATCH))
            self._found = self._weighed(cards, fewest=_FEWEST_HANDS)
        return self._found

    def hands_around(self, real_hand: int) -> Hands:
        """Hands whose weighted mean of anything is that of the posterior, without bias.

        The real hand is a draw from the posterior, and stays one if it is put among random hands
        and one of all is drawn by weight.
        """
        alone = Hands(np.array([real_hand]), np.ones(1))
        found = _NO_HANDS if self._is_listable else self._weighed(alone.cards)
        for cards in self._hands_to_try():
            found = found.joined(self._weighed(cards))
        return found or alone

    def worlds(self, hands: Ints) -> Ints:
        """A whole game for each hand, with the rest of the unseen cards shuffled into the stock."""
        states = np.zeros((len(hands), at.STATE_SIZE), np.int64)
        states[:, : at.VIEW_SIZE] = self._view.packed
        states[:, at.HAND + self._other] = hands
        states[:, at.SEED] = self._rng.integers(2**63, size=len(hands))
        held = hands[:, None] >> self._unseen & 1
        order = (self._rng.random(held.shape) - held).argsort(1)
        states[:, at.STATE_SIZE - len(self._unseen) :] = self._unseen[order]
        return states

    def _hands_to_try(self) -> Iterator[Ints]:
        """In batches: every hand in a random order if they are few, or else random ones."""
        if self._is_listable:
            hands = (1 << self._unseen)[_combinations(len(self._unseen), self._size)].sum(1)
            hands = self._rng.permutation(self._playable(hands))
            yield from np.split(hands, range(_BATCH, len(hands), _BATCH))
        else:
            for start in range(0, self._most_tried, _BATCH):
                yield self._random(min(_BATCH, self._most_tried - start))

    def _random(self, count: int) -> Ints:
        """At least one hand and at most `count`, each drawn as the deal would draw it."""
        while True:
            order = self._rng.random((count, len(self._unseen))).argsort(1)
            if len(hands := self._playable((1 << self._unseen[order[:, : self._size]]).sum(1))):
                return hands

    def _playable(self, hands: Ints) -> Ints:
        playable = np.empty(len(hands), np.bool_)
        played = self._view.packed[at.PLAYED + self._other]
        _find_playable(self._view.rules.packed, hands | played, playable)
        return hands[playable]

    def _weighed(self, cards: Ints, fewest: int = 0) -> Hands:
        """The hands that fit. Evidence that would leave fewer than `fewest` is passed over."""
        weights, shares = np.ones(len(cards)), np.zeros(len(self._evidence))
        for i, (view, action) in enumerate(self._evidence):
            packed = np.tile(view, (len(cards), 1))
            packed[:, at.HAND + self._other] |= cards
            streams = self._rng.integers(2**63, size=len(cards))
            chances = self._likelihoods(ViewBatch(self._view.rules, packed), action, streams)
            fit = np.flatnonzero(weights * chances)
            shares[i] = len(fit) / len(cards)
            if len(fit) >= fewest:
                cards, weights = cards[fit], (weights * chances)[fit]
            if not len(cards):
                return Hands(cards, weights)
        # The next batch meets first whatever ruled out most, and so needs fewer questions.
        self._evidence = [self._evidence[i] for i in shares.argsort(kind="stable")]
        return Hands(cards, weights)

    def _past_choices(self) -> Iterator[_Evidence]:
        """Play the round again from its deal, with any hand that the other seat may still hold."""
        view, turns, stand_in = self._view, self._view.turns, self._random(1).item()
        rules, state = view.rules, _as_dealt(view, stand_in)
        while (state[[at.TURN, at.PHASE]] != view.packed[[at.TURN, at.PHASE]]).any():
            turn, phase = turns[state[at.TURN]], state[at.PHASE]
            if phase == at.PLAYING:
                action = turn.played
            elif phase == at.DECIDING:
                action = KOIKOI
            else:
                for_played = phase == at.PICKING_FOR_PLAYED
                (action,) = turn.played_captures if for_played else turn.drawn_captures
            seen = view_of(state, rules, self._other)
            if len(seen.legal_actions()) > 1:
                seen.packed[at.HAND + self._other] &= ~stand_in
                yield _Evidence(seen.packed, action)
            play(state, rules.packed, action)


def possible_hands(view: View) -> int:
    return math.comb(len(view.unseen), view.hand_sizes[1 - view.seat])


def has_history(view: View) -> bool:
    """False for a round that began from a typed position."""
    return len(view.turns) == 2 * view.rules.hand_size - sum(view.hand_sizes)


def _as_dealt(view: View, other_hand: int) -> Ints:
    """The state in which the view's round began, if the other seat now holds `other_hand`."""
    turns = view.turns
    held = [card for card in view.unseen if other_hand >> card & 1]
    hands = [
        [*(view.hand if seat == view.seat else held), *(t.played for t in turns if t.seat == seat)]
        for seat in (0, 1)
    ]
    drawn = [turn.drawn for turn in turns if turn.drawn is not None]
    field = {*view.field, *view.piles[0], *view.piles[1]}.difference(*hands, drawn)
    deck = [*hands[0], *hands[1], *field, *drawn, *set(view.unseen).difference(held)]
    state = np.zeros(at.STATE_SIZE, np.int64)
    state[: at.VIEW_SIZE], state[-len(deck) :] = view.packed, deck
    open_round(state, view.rules.packed)
    return state


@lru_cache(maxsize=32)
def _combinations(cards: int, size: int) -> np.typing.NDArray[np.int8]:
    return np.array(list(itertools.combinations(range(cards), size)), np.int8)


@kernel
def _find_playable(rules: Ints, dealt_hands: Ints, playable: Flags) -> None:
    for i, hand in enumerate(dealt_hands):
        playable[i] = is_played_on(rules, hand)
