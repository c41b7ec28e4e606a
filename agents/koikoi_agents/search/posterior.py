"""What the other hand can be, given that its owner made the moves that it made.

Every hand that can be dealt is equally likely to begin with, and the cards turned up say nothing
more about it. So a hand's weight is the probability that, holding it, its owner plays as it did.
"""

import math
from functools import cached_property
from typing import NamedTuple

import numpy as np

from koikoi_agents.probabilities import Doubles
from koikoi_agents.search.seat_model import Access, SeatModel
from koikoi_agents.search.worlds import Unseen
from koikoi_env import View
from koikoi_env.arrays import Ints
from koikoi_env.game.view import ViewBatch
from koikoi_env.inputs.choices import past_choices
from koikoi_env.kernels import at

_MOST_LISTED = 256  # Up to this many hands are enumerated: on `small`, or late in a full round.
_TRIES_A_HAND = 8  # the most proposals for each hand that is wanted
_FEWEST_HANDS = 8  # Search overfits to fewer, so sampling goes on until this many fit the moves.
_MOST_TRIES = 4096  # proposals. After that, a move that too few hands explain is ignored.
_TRIAL_HANDS = 32
_UNSHARED_WORLDS = 32  # So many worlds get a hand each, or a few hands would decide a race.
_PSEUDO_COUNT = 0.3  # added to the count of times that the move made is preferred to a card
_LOWEST_ODDS = 0.02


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
        """Indices of hands, drawn by weight with systematic resampling, which adds least noise."""
        ends = self.weights.cumsum()
        steps = (rng.random() + np.arange(count)) / count * ends[-1]
        places: Ints = ends.searchsorted(steps).clip(max=len(ends) - 1)
        return places


_NO_HANDS = Hands(np.empty(0, np.int64), np.empty(0))


class _Evidence(NamedTuple):
    """A past choice of the other seat. The view's hand has only the cards since played."""

    view: Ints
    action: int


class Posterior:
    """The distribution of the hand that `view` cannot see, if its owner plays as `model`."""

    def __init__(self, view: View, model: SeatModel, rng: np.random.Generator) -> None:
        self._view, self._model, self._rng = view, model, rng
        self._other, self._unseen = 1 - view.seat, Unseen(view, rng)
        self._evidence = self._past_choices() if has_history(view) else []
        are_few = self._unseen.possible_hands <= _MOST_LISTED
        self._is_listed = are_few and model.access is not Access.RANDOM_MOVES
        self._efficiency = 1 / max(len(self._evidence), 1)  # effective samples per proposal
        self._few_hands_fit = False

    def worlds(self, count: int, hands_a_world: float = 1) -> tuple[Ints, Ints]:
        """Whole games that agree with the view, and which sampled hand each of them has."""
        wanted = max(math.ceil(count * hands_a_world), min(count, _UNSHARED_WORLDS))
        hands = self.likely_hands(wanted)
        places = hands.draw(count, self._rng)
        families = np.arange(count) if self._is_listed else places
        return self._unseen.worlds(hands.cards[places]), families

    def likely_hands(self, wanted: int) -> Hands:
        """New weighted hands with an effective sample size near `wanted`, or else all hands."""
        if self._is_listed:
            return self._listed
        found, tried, most = _NO_HANDS, 0, wanted * _TRIES_A_HAND
        while not self._few_hands_fit:
            needed = math.ceil((wanted - found.effective_size) / self._efficiency)
            count = max(min(needed, most - tried), _TRIAL_HANDS, tried // 2)
            found, tried = found.joined(self._weighed(self._proposed(count))), tried + count
            self._efficiency = max(found.effective_size, 1) / tried
            if len(found.cards) < _FEWEST_HANDS:
                self._few_hands_fit = tried >= _MOST_TRIES
            elif found.effective_size >= wanted / 2 or tried >= most:
                return found
        return self._weighed(self._proposed(_MOST_TRIES // 4), _FEWEST_HANDS)

    def hands_around(self, real_hand: int, others: int) -> Hands:
        """Weighted hands, among them the real one, that give unbiased posterior means.

        The real hand is a draw from the posterior, and stays one if it is put among `others` that
        are proposed without regard to it, and one of all is drawn by weight.
        """
        if self._is_listed:
            return self._listed
        alone = self._with_weights(np.array([real_hand]))
        return self._weighed(alone.joined(self._proposed(others))) or alone

    @cached_property
    def _listed(self) -> Hands:
        cards = self._rng.permutation(self._unseen.all_hands())
        return self._weighed(Hands(cards, np.ones(len(cards))), fewest=1)

    @cached_property
    def _odds(self) -> Doubles:
        """A quick guess at each card's odds of being held, by which hands are proposed.

        A card is the less likely, the more often the model would have played it instead.
        """
        cards, hands = self._unseen.cards, self._unseen.hands(_TRIAL_HANDS)
        odds, held = np.ones(len(cards)), self._unseen.held(hands)
        plays = [each for each in self._evidence if each.view[at.PHASE] == at.PLAYING]
        for (_, action), policy in zip(plays, self._policies(plays, hands), strict=True):
            wins = policy[:, action] @ held + _PSEUDO_COUNT
            odds *= wins / (wins + policy[:, cards].sum(0))
        odds /= odds.max(initial=0)
        return odds.clip(_LOWEST_ODDS)

    def _proposed(self, count: int) -> Hands:
        return self._with_weights(self._unseen.hands(count, self._odds))

    def _with_weights(self, cards: Ints) -> Hands:
        """Importance weights undo the odds, so a poor proposal costs time and adds no bias."""
        return Hands(cards, np.exp(-self._unseen.held(cards) @ np.log(self._odds)))

    def _weighed(self, hands: Hands, fewest: int = 0) -> Hands:
        """Multiply in each move's likelihood, skipping any that leaves under `fewest` hands."""
        (cards, weights), shares = hands, np.zeros(len(self._evidence))
        for i, choice in enumerate(self._evidence):
            updated = weights * self._policies([choice], cards)[0, :, choice.action]
            fit = np.flatnonzero(updated)
            shares[i] = len(fit) / len(cards)
            if len(fit) >= fewest:
                cards, weights = cards[fit], updated[fit]
            if not len(cards):
                return _NO_HANDS
        # Put first the moves that ruled out most hands, so the next batch asks the model less.
        self._evidence = [self._evidence[i] for i in shares.argsort(kind="stable")]
        return Hands(cards, weights)

    def _policies(self, choices: list[_Evidence], hands: Ints) -> Doubles:
        """The model's probabilities, by choice, hand and action."""
        if not choices:
            return np.empty(0)
        packed = np.repeat([choice.view for choice in choices], len(hands), 0)
        packed[:, at.HAND + self._other] |= np.tile(hands, len(choices))
        streams = self._rng.integers(2**63, size=len(packed))
        policies = self._model.probabilities(ViewBatch(self._view.rules, packed), streams)
        return policies.reshape(len(choices), len(hands), -1)

    def _past_choices(self) -> list[_Evidence]:
        self._unseen.hands(1)  # The frozen suites' scores depend on this draw.
        views, actions, _ = past_choices(self._view.packed[None], self._view.rules.packed)
        since_played = np.bitwise_count(views[:, at.HAND + self._other])
        sizes = since_played + self._view.hand_sizes[self._other]
        was_free = (sizes > 1) | (views[:, at.PHASE] != at.PLAYING)
        return list(map(_Evidence, views[was_free], actions[was_free]))


def has_history(view: View) -> bool:
    """False in a round that began from a typed position."""
    return len(view.turns) == 2 * view.rules.hand_size - sum(view.hand_sizes)
