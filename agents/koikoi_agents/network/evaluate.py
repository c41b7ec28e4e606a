"""Running weights on NumPy: the policy and the reader on views, and the critic on whole games."""

from collections.abc import Iterator
from functools import cached_property, partial

import numpy as np

from koikoi_agents.network.history import History, history_of
from koikoi_agents.network.model import TIE, reads_yaku
from koikoi_agents.network.weights import Weights
from koikoi_env import Rules
from koikoi_env.arrays import Flags, Floats, Ints
from koikoi_env.game.view import ViewBatch
from koikoi_env.inputs import places as place
from koikoi_env.inputs.belief_inputs import describe_moves, held_probabilities
from koikoi_env.inputs.features import Inputs, opponent_hands
from koikoi_env.kernels import at, sets

_ROWS_AT_ONCE = 256  # keeps the layers in the processor's cache
# With an advantage head, a logit adds up the prior and the advantage, in the critic's units.
_PRIOR_WEIGHT, _ADVANTAGE_WEIGHT = 0.35, 42
_WIDEST_GAP = 24  # in logits


class Prior:
    """What the trunk and the policy make of some views, before the other hand is read."""

    def __init__(self, weights: Weights, views: ViewBatch) -> None:
        self._weights, self._views = weights, views
        inputs = _inputs(weights, views.rules, views.packed)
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
        """The moves that come near the best, where one of them is not just its twin."""
        near = self.gaps < _WIDEST_GAP
        has_rival = np.bincount(self.owners, near & (self.gaps > TIE)) > 0
        return near & has_rival[self.owners]

    def informed_moves(self, held: Floats, rows: Flags) -> Floats:
        """The advantage head's inputs, given each card's probability of being in the other hand."""
        _, moves, owners, actions, worth = self._features
        rules = self._views.rules.packed
        beliefs = describe_moves(self._places, rules, owners[rows], actions[rows], worth, held)
        return np.column_stack([moves[rows], beliefs, np.tanh(self.gaps[rows] / 16)])

    def improved_logits(self) -> Floats:
        """Each move that is no contender stays as far behind the best as it was."""
        weights, places = self._weights, self._places
        if "advantage" not in weights.heads or not (rows := self.contenders).any():
            return self.logits
        read, firsts, owners = np.unique(self.owners[rows], True, True)
        cards = np.zeros(len(places), np.int64)
        cards[read] = places[read, place.UNSEEN]
        logits = hand_logits(weights, self._views, cards)
        moves = self.informed_moves(
            held_probabilities(logits, cards, places[:, place.TURNS + 1]), rows
        )
        advantages = weights.model.move_scores(self.context[read], moves, owners, "advantage_")
        improved = _ADVANTAGE_WEIGHT * advantages - _PRIOR_WEIGHT * self.gaps[rows]
        logits = -self.gaps
        logits[rows] = improved - np.maximum.reduceat(improved, firsts)[owners]
        return logits


def policy_logits(weights: Weights, views: ViewBatch, reads: bool = True) -> Floats:
    """A row of 50 logits for each view; an illegal action has minus infinity.

    Those within `TIE` of the best are made equal to it, so that rounding decides no move.
    """
    logits = np.full((len(views), at.NUM_ACTIONS), -np.inf, np.float32)
    for rows in _slices(len(views)):
        prior = Prior(weights, views[rows])
        logits[rows][prior.owners, prior.actions] = (
            prior.improved_logits() if reads else prior.logits
        )
    best = logits.max(1, keepdims=True)
    return np.where(logits >= best - TIE, best, logits)


def hand_logits(weights: Weights, views: ViewBatch, cards: Ints) -> Floats:
    """The reader's logit for each member of each view's set of `cards`, in one row."""
    logits: Floats = weights.model.hand_logits(reader_inputs(weights, views, cards))
    return logits


def reader_inputs(weights: Weights, views: ViewBatch, cards: Ints) -> History:
    return history_of(views, cards, partial(_inputs, weights, views.rules))


def expected_results(weights: Weights, rules: Rules, states: Ints) -> Floats:
    """How the critic, seeing both hands, expects each match to end for seat 0.

    In points, or from -1 to 1 for weights trained to win. Between rounds it is the standing.
    Weights trained to win single rounds know nothing of the score, and judge this round's result.
    """
    results: Floats = states[:, at.SCORE].astype(np.float32)
    live = np.flatnonzero(states[:, at.PHASE] < at.ROUND_OVER)
    if weights.objective == "win":
        won = results if weights.rules.rounds > 1 else states[:, at.PAID]
        results = np.sign(won).astype(np.float32)
        results[live] = 0
    model = weights.model
    for rows in _slices(len(live)):
        games = states[live[rows]]
        inputs = _inputs(weights, rules, games)
        secrets = inputs.secrets(opponent_hands(games)) if weights.critic_sees_hands else None
        values = model.value(model.context(inputs.summary()), secrets)
        results[live[rows]] += values * weights.reward_scale * (1 - 2 * games[:, at.PLAYER])
    return results


def _inputs(weights: Weights, rules: Rules, states: Ints) -> Inputs:
    """A network that knows only single rounds is shown each round of a match as if it were one."""
    inputs = Inputs.of_games(states, rules, reads_yaku(weights.arrays))
    places, trained = inputs.places, weights.rules
    if trained.rounds == 1:
        places[:, place.ROUNDS_LEFT] = places[:, place.LEAD] = 0
        if not trained.starting_points:
            places[:, place.POINTS_LEFT : place.POINTS_LEFT + 2] = place.UNLIMITED
        if not weights.heeds_month:  # The yaku table is still read for the real month.
            places[:, place.MONTH_CARDS] = sets.whole_month(trained.first_month)
    return inputs


def _slices(size: int) -> Iterator[slice]:
    return (slice(start, start + _ROWS_AT_ONCE) for start in range(0, size, _ROWS_AT_ONCE))
