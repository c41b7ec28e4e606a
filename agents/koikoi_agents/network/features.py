"""The network's inputs, worked out from an observation.

Cards are described by the yaku that they serve and never by their ids, so that what is learnt about
one month carries over to the others. Weights depend on every value here.
"""

from typing import NamedTuple

import numpy as np

from koikoi_env.arrays import Floats, Ints
from koikoi_env.kernels import (
    NUM_CARDS,
    at,
    count,
    kernel,
    lowest,
    month_of,
    months_of,
    obs,
    sets,
    whole_month,
)

# Cards that play the same part, and how far to count them. The last group is the round's month.
_CURTAIN, _MOON = sets.FLOWER_VIEWING ^ sets.SAKE_CUP, sets.MOON_VIEWING ^ sets.SAKE_CUP
GROUPS, _DEPTHS = np.array([
    (sets.DRY_BRIGHTS, 4), (sets.RAIN_MAN, 1), (_CURTAIN, 1), (_MOON, 1), (sets.SAKE_CUP, 1),
    (sets.ANIMALS, 6), (sets.RIBBONS, 6), (sets.CHAFF, 11), (sets.RED_RIBBONS, 3),
    (sets.BLUE_RIBBONS, 3), (sets.BOAR_DEER_BUTTERFLY, 3), (sets.BIRDS, 3), (0, 4),
]).T.copy()  # fmt: skip
NUM_GROUPS = len(GROUPS)
_SCALES = np.float32(1.5) / np.sqrt(_DEPTHS + 1, dtype=np.float32)

SUMMARY_SIZE = 272
MOVE_SIZE = 96
SECRET_SIZE = 112


class Features(NamedTuple):
    """A summary of each position, and a row for each of its legal moves."""

    summary: Floats
    moves: Floats
    owners: Ints  # the position that each move belongs to
    actions: Ints  # the action of each move. Rows of `moves` beyond these are padding.


def features(observations: Floats, row_multiple: int = 1) -> Features:
    """`moves` is padded to a multiple of `row_multiple` rows."""
    summary, places, legal = _summaries(observations)
    rows = -(-legal // row_multiple) * row_multiple
    moves = np.zeros((rows, MOVE_SIZE), np.float32)
    owners, actions = np.zeros(rows, np.int64), np.empty(legal, np.int64)
    _describe_all_moves(places, moves, owners, actions)
    return Features(summary, moves, owners, actions)


def summary_features(observations: Floats) -> Floats:
    return _summaries(observations)[0]


def _summaries(observations: Floats) -> tuple[Floats, Ints, int]:
    observations = np.require(observations, np.float32, ["C", "W"])
    summary = np.zeros((len(observations), SUMMARY_SIZE), np.float32)
    places = np.empty((len(observations), _PLACES), np.int64)
    return summary, places, _summarise_all(observations, places, summary)


def secret_features(observations: Floats, opponent_hands: Ints) -> Floats:
    """What the critic is told beyond the observation: the opponent's hand."""
    secrets = np.zeros((len(observations), SECRET_SIZE), np.float32)
    _describe_all_secrets(observations, opponent_hands, np.empty(_PLACES, np.int64), secrets)
    return secrets


def opponent_hands(states: Ints) -> Ints:
    """In each whole game, the hand that the player cannot see."""
    hands: Ints = states[np.arange(len(states)), at.HAND + 1 - states[:, at.PLAYER]]
    return hands


# An observation's planes as card sets again, in their order, then two more sets.
_PLACES = 12
(
    _HAND, _FIELD, _PILE, _OPPONENT_PILE, _UNSEEN, _PENDING,
    _PLAYED, _DISCARDED, _PASSED, _DECLINED, _MONTH, _LEGAL,
) = range(_PLACES)  # fmt: skip


@kernel
def _read_places(observation: Floats, places: Ints) -> None:
    for plane in range(_MONTH):
        cards = 0
        for card, value in enumerate(observation[plane * NUM_CARDS : (plane + 1) * NUM_CARDS]):
            cards |= (value > 0) << card
        places[plane] = cards
    places[_MONTH] = 0
    for month in range(12):
        places[_MONTH] |= whole_month(month + 1) * (observation[obs.MONTH + month] > 0)

    if not observation[obs.TO_MOVE]:
        places[_LEGAL] = 1 << at.STOP  # The action that collects the result of a finished match.
    elif observation[obs.PHASE + at.DECIDING]:
        places[_LEGAL] = 1 << at.STOP | 1 << at.KOIKOI
    elif places[_PENDING]:
        places[_LEGAL] = places[_FIELD] & months_of(places[_PENDING])
    else:
        places[_LEGAL] = places[_HAND]


# Each `_put` kernel writes from `out[cursor]` on, and returns the next free place.


@kernel
def _put(out: Floats, cursor: int, value: float) -> int:
    out[cursor] = value
    return cursor + 1


@kernel
def _put_steps(out: Floats, cursor: int, value: int, steps: int) -> int:
    """A count as a row of ones, in which "four or more" is a single input."""
    out[cursor : cursor + min(value, steps)] = 1
    return cursor + steps


@kernel
def _put_groups(out: Floats, cursor: int, cards: int, month: int) -> int:
    counts = out[cursor:]
    for group in range(NUM_GROUPS - 1):
        counts[group] = np.float32(count(cards & GROUPS[group])) * _SCALES[group]
    counts[NUM_GROUPS - 1] = count(cards & month) / 2
    return cursor + NUM_GROUPS


@kernel
def _points(squashed: float) -> float:
    """Undo `observation.squash`, into tens of points. Beyond a hundred, all are alike."""
    return min(max(squashed * obs.HALF_SCALE / (1.000001 - abs(squashed)) / 10, -10), 10)


@kernel
def _summarise(observation: Floats, places: Ints, out: Floats) -> None:
    hand, field, unseen = places[_HAND] | places[_PENDING], places[_FIELD], places[_UNSEEN]
    held, lying = months_of(hand), months_of(field)
    contested = months_of(unseen)
    declined = months_of(places[_DECLINED])
    passed = months_of(places[_PASSED])
    cursor = 0
    for cards in (
        (hand | field) & held & ~contested,
        hand & lying & contested,
        hand & ~lying & contested,
        field & held & contested,
        field & ~held & ~passed,
        field & ~held & passed,
        unseen & held,
        unseen & lying & ~passed,
        unseen & declined,
        unseen & passed & ~declined,
    ):
        cursor = _put_groups(out, cursor, cards, places[_MONTH])

    for side in range(2):
        pile = places[_PILE + side]
        for group in range(NUM_GROUPS):
            members = GROUPS[group] or places[_MONTH]
            cursor = _put_steps(out, cursor, count(pile & members), _DEPTHS[group])
        cursor = _put_steps(out, cursor, round(observation[obs.CALLS + side] * obs.MOST_CALLS), 4)
        cursor = _put(out, cursor, observation[obs.TOTALS + side] > 0)
        cursor = _put(out, cursor, _points(observation[obs.TOTALS + side]))
        cursor = _put(out, cursor, _points(observation[obs.STAKES + side]))
        cursor = _put(out, cursor, 1 - observation[obs.POINTS_LEFT + side])

    cursor = _put_steps(out, cursor, count(places[_HAND]), at.MAX_HAND)
    for phase in range(at.ROUND_OVER):
        cursor = _put(out, cursor, observation[obs.PHASE + phase])
    cursor = _put(out, cursor, observation[obs.IS_DEALER])
    cursor = _put(out, cursor, count(hand & ~lying) / 4)
    cursor = _put(out, cursor, count(hand & lying) / 4)

    rounds_left = _points(observation[obs.ROUNDS_LEFT]) * 10
    cursor = _put_steps(out, cursor, round(rounds_left), 11)
    lead, stake = _points(observation[obs.LEAD]), _points(observation[obs.STAKES])
    cursor = _put(out, cursor, 2 * observation[obs.LEAD])
    # How safe the lead is now, and how safe it would be after stopping.
    cursor = _put(out, cursor, np.tanh(lead / np.sqrt(rounds_left + 0.5)))
    cursor = _put(out, cursor, np.tanh((lead + stake) / np.sqrt(rounds_left + 0.01)))
    _put(out, cursor, np.tanh(5 * lead))


@kernel
def _describe_move(places: Ints, action: int, out: Floats) -> None:
    if action >= NUM_CARDS:
        out[action - at.STOP] = 1
        return
    month = month_of(action)
    matches = places[_FIELD] & month
    card = places[_PENDING] or 1 << action
    if places[_PENDING]:
        captured = 1 << action
    else:
        captured = matches & -matches if count(matches) == 2 else matches
    gained = card | captured if captured else 0
    left, kept = (matches | card) & ~gained, places[_HAND] & month & ~card
    unseen = places[_UNSEEN] & month

    cursor = 2
    for cards in (card, gained, left, kept, unseen):
        cursor = _put_groups(out, cursor, cards, places[_MONTH])
    for cards in (matches, kept, unseen, places[_PASSED] & month):
        cursor = _put_steps(out, cursor, count(cards), 3)
    cursor = _put(out, cursor, places[_PENDING] != 0)
    for cards in (places[_DECLINED], places[_DISCARDED], places[_PLAYED], places[_PILE]):
        cursor = _put(out, cursor, cards & month != 0)
    cursor = _put(out, cursor, captured & places[_PASSED] != 0)
    cursor = _put(out, cursor, places[_PASSED] & month & ~sets.CHAFF != 0)
    _put(out, cursor, places[_PLAYED] & month & ~sets.CHAFF != 0)


@kernel
def _describe_secret(places: Ints, theirs: int, out: Floats) -> None:
    ours, field = places[_HAND] | places[_PENDING], places[_FIELD]
    stock = places[_UNSEEN] & ~theirs
    held, shared, lying = months_of(theirs), months_of(ours), months_of(field)
    cursor = 0
    for cards in (
        theirs & lying & ~shared,
        theirs & ~lying & ~shared,
        theirs & shared,
        ours & held,
        field & held & shared,
        field & held & ~shared,
        stock & held,
        stock & lying,
    ):
        cursor = _put_groups(out, cursor, cards, places[_MONTH])
    _put_steps(out, cursor, count(theirs & lying), at.MAX_HAND)


@kernel
def _summarise_all(observations: Floats, places: Ints, summaries: Floats) -> int:
    moves = 0
    for i in range(len(observations)):
        _read_places(observations[i], places[i])
        _summarise(observations[i], places[i], summaries[i])
        moves += count(places[i, _LEGAL])
    return moves


@kernel
def _describe_all_moves(places: Ints, moves: Floats, owners: Ints, actions: Ints) -> None:
    row = 0
    for i in range(len(places)):
        legal = places[i, _LEGAL]
        while legal:
            owners[row], actions[row] = i, lowest(legal)
            _describe_move(places[i], lowest(legal), moves[row])
            legal &= legal - 1
            row += 1


@kernel
def _describe_all_secrets(observations: Floats, hands: Ints, places: Ints, out: Floats) -> None:
    for i in range(len(observations)):
        _read_places(observations[i], places)
        _describe_secret(places, hands[i], out[i])
