"""The logits of weights on NumPy: the policy's own, or as the advantage head improves them."""

from functools import cached_property, partial

import numpy as np

from koikoi_agents.network.evaluate import inputs_for, slices
from koikoi_agents.network.history import History, history_of
from koikoi_agents.network.model import LEAD_SCALES, TIE
from koikoi_agents.network.weights import Weights
from koikoi_env import ViewBatch
from koikoi_env.arrays import Flags, Floats, Ints
from koikoi_env.inputs import places as place
from koikoi_env.inputs.belief_inputs import describe_moves, held_probabilities
from koikoi_env.kernels import NUM_CARDS, at

# An improved logit is a weighted sum of the prior's logit and the advantage over `reward_scale`.
_PRIOR_WEIGHT, _ADVANTAGE_WEIGHT = 0.35, 42
# Reading seldom rescues a move whose logit is further behind the best than this.
_WIDEST_CARD_GAP, _WIDEST_DECISION_GAP = 6, 18
_TYPICAL_GAP = 16


class Prior:
    """What the trunk and the policy make of some views, before the other hand is read."""

    def __init__(self, weights: Weights, views: ViewBatch) -> None:
        self._weights, self._views = weights, views
        inputs = inputs_for(weights, views.rules, views.packed)
        self._places, self._features = inputs.places, inputs.features()
        summary, moves, self.owners, self.actions, _ = self._features
        self.context = weights.model.context(summary)
        self.logits: Floats = weights.model.move_scores(self.context, moves, self.owners)

    @cached_property
    def gaps(self) -> Floats:
        """How far each move's logit falls short of the best in its position."""
        firsts = self.owners.searchsorted(np.arange(len(self.context)))
        gaps: Floats = np.maximum.reduceat(self.logits, firsts)[self.owners] - self.logits
        return gaps

    @cached_property
    def contenders(self) -> Flags:
        """The moves that come near the best, where one of them is not just its twin.

        There are none until a seat has a yaku: reading is slow, and gains most at high stakes.
        """
        has_yaku = self._places[:, place.TOTAL] + self._places[:, place.TOTAL + 1] > 0
        widest = np.where(self.actions < at.STOP, _WIDEST_CARD_GAP, _WIDEST_DECISION_GAP)
        near = (self.gaps < widest) & has_yaku[self.owners]
        has_rival = np.bincount(self.owners, near & (self.gaps > TIE)) > 0
        return near & has_rival[self.owners]

    def informed_moves(self, held: Floats) -> Floats:
        """The advantage head's row for each contender, given what `read_hands` believes."""
        _, moves, owners, actions, worth = self._features
        rules, rows = self._views.rules.packed, self.contenders
        beliefs = describe_moves(self._places, rules, owners[rows], actions[rows], worth, held)
        return np.column_stack([moves[rows], beliefs, np.tanh(self.gaps[rows] / _TYPICAL_GAP)])

    def improved_logits(self) -> Floats:
        """Each move that is no contender stays as far behind the best as it was."""
        weights, places = self._weights, self._places
        if "advantage" not in weights.heads:
            return self.logits
        logits = -self.gaps
        if not (rows := self.contenders).any():
            return logits
        read, firsts, owners = np.unique(self.owners[rows], return_index=True, return_inverse=True)
        cards = np.zeros(len(places), np.int64)
        cards[read] = places[read, place.UNSEEN]
        held = read_hands(weights, self._views, cards, places[:, place.TURNS + 1])
        moves = self.informed_moves(held)
        advantages = weights.model.move_scores(self.context[read], moves, owners, "advantage_")
        improved = _ADVANTAGE_WEIGHT * advantages - _PRIOR_WEIGHT * self.gaps[rows]
        logits[rows] = improved - np.maximum.reduceat(improved, firsts)[owners]
        return logits


def policy_logits(weights: Weights, views: ViewBatch, reads: bool = True) -> Floats:
    """A row of 50 logits for each view; an illegal action has minus infinity.

    Those within `TIE` of the best are made equal to it, so rounding never parts twin cards.
    Unless it `reads`, a network plays by its prior alone.
    """
    logits = np.full((len(views), at.NUM_ACTIONS), -np.inf, np.float32)
    for rows in slices(len(views)):
        prior = Prior(weights, views[rows])
        scores = prior.improved_logits() if reads else prior.logits
        logits[rows][prior.owners, prior.actions] = scores
    best = logits.max(1, keepdims=True)
    return np.where(logits >= best - TIE, best, logits)


def read_hands(weights: Weights, views: ViewBatch, cards: Ints, sizes: Ints) -> Floats:
    """(N, 48): the probability that each of `cards` is in the other hand, which has `sizes`."""
    history, logits = reader_inputs(weights, views, cards), np.zeros((len(views), NUM_CARDS), "f4")
    logits[history.is_query] = weights.model.hand_logits(history)
    if (has_no_history := (cards != 0) & ~history.is_query.any(1)).any():
        logits[has_no_history] = weights.model.belief(views[has_no_history].observe()[0])
    return held_probabilities(logits, cards, sizes)


def reader_inputs(weights: Weights, views: ViewBatch, cards: Ints) -> History:
    """The history, with how far the policy would have preferred each card to the move made."""
    history = history_of(views, cards, partial(inputs_for, weights, views.rules))
    context = weights.model.context(history.summary)
    logits = weights.model.move_scores(context, history.moves, history.owners)
    leads = (logits - logits[history.chosen][history.owners])[:, None]
    return history._replace(moves=np.hstack([history.moves, 2 * np.tanh(leads / LEAD_SCALES)]))
