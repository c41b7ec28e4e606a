"""The network's inputs, for many positions at once.

Cards are described by the yaku that they serve and never by their ids, so that what is learnt about
one month carries over to the others. Every network has the inputs of `group_inputs`. One that reads
the yaku table is given the `rules`, and has those of `yaku_inputs` after them.
"""

from typing import NamedTuple, Protocol, Self

import numpy as np

from koikoi_env.arrays import Floats, Ints
from koikoi_env.inputs import group_inputs as groups
from koikoi_env.inputs import places as place
from koikoi_env.inputs import yaku_inputs as yaku
from koikoi_env.kernels import NUM_CARDS, at, kernel, lowest

_NO_TABLE = np.empty(0, np.int64)
_NO_TABLE.flags.writeable = False  # like `Rules.packed`, so that one compiled kernel serves both


class Rules(Protocol):
    """All that is read of `koikoi_env.Rules`, which is built on this folder."""

    @property
    def packed(self) -> Ints: ...


class Sizes(NamedTuple):
    summary: int
    move: int
    secret: int


def input_sizes(reads_yaku: bool) -> Sizes:
    return Sizes(
        groups.SUMMARY_SIZE + reads_yaku * yaku.SUMMARY_SIZE,
        groups.MOVE_SIZE + reads_yaku * yaku.MOVE_SIZE,
        groups.SECRET_SIZE + reads_yaku * yaku.SECRET_SIZE,
    )


class Features(NamedTuple):
    """A summary of each position, and a row for each of its legal moves."""

    summary: Floats
    moves: Floats
    owners: Ints  # the position that each move belongs to
    actions: Ints  # the action of each move
    worth: Floats  # of each card in each position, by the yaku table


class Inputs:
    """Positions, read once for whichever inputs are wanted. `table` is what rules to read."""

    def __init__(self, places: Ints, table: Rules | None) -> None:
        self.places = places
        self._table = _NO_TABLE if table is None else table.packed
        self._sizes = input_sizes(table is not None)

    @classmethod
    def of_games(cls, states: Ints, rules: Rules, reads_yaku: bool) -> Self:
        """From whole games, or from the packed views of the seats to move."""
        places = np.empty((len(states), place.SIZE), np.int64)
        _read_games(states, rules.packed, places)
        return cls(places, rules if reads_yaku else None)

    @classmethod
    def of_observations(cls, observations: Floats, table: Rules | None) -> Self:
        places = np.empty((len(observations), place.SIZE), np.int64)
        _read_observations(np.require(observations, np.float32, ["C", "W"]), places)
        return cls(places, table)

    def summary(self) -> Floats:
        return self._describe(0).summary

    def features(self) -> Features:
        return self._describe(int(np.bitwise_count(self.places[:, place.LEGAL]).sum()))

    def secrets(self, opponent_hands: Ints) -> Floats:
        """What the critic is told beyond what the player sees: the opponent's hand."""
        secrets = np.zeros((len(self.places), self._sizes.secret), np.float32)
        _describe_secrets(self.places, self._table, opponent_hands, yaku.workspace(), secrets)
        return secrets

    def _describe(self, moves: int) -> Features:
        found = Features(
            np.zeros((len(self.places), self._sizes.summary), np.float32),
            np.zeros((moves, self._sizes.move), np.float32),
            np.empty(moves, np.int64),
            np.empty(moves, np.int64),
            yaku.workspace(len(self.places)),
        )
        _describe_all(self.places, self._table, *found)
        return found


def opponent_hands(states: Ints) -> Ints:
    """In each whole game, the hand that the player cannot see."""
    hands: Ints = states[np.arange(len(states)), at.HAND + 1 - states[:, at.PLAYER]]
    return hands


@kernel
def _read_games(states: Ints, rules: Ints, places: Ints) -> None:
    for i in range(len(states)):
        place.read_game(states[i], rules, states[i, at.PLAYER], places[i])


@kernel
def _read_observations(observations: Floats, places: Ints) -> None:
    for i in range(len(observations)):
        place.read_observation(observations[i], places[i])


@kernel
def summarise(places: Ints, rules: Ints, worth: Floats, out: Floats) -> None:
    """Write a summary over zeros, and fill `worth` for `describe_move`."""
    groups.summarise(places, out)
    if len(rules):
        yaku.summarise(places, rules, worth, out[groups.SUMMARY_SIZE :])


@kernel
def describe_move(places: Ints, rules: Ints, worth: Floats, action: int, out: Floats) -> None:
    groups.describe_move(places, action, out)
    if len(rules) and action < NUM_CARDS:
        yaku.describe_move(places, rules, worth, action, out[groups.MOVE_SIZE :])


@kernel
def _describe_all(
    places: Ints, rules: Ints,
    summaries: Floats, moves: Floats, owners: Ints, actions: Ints, worth: Floats,
) -> None:  # fmt: skip
    row = 0
    for i in range(len(places)):
        summarise(places[i], rules, worth[i], summaries[i])
        legal = places[i, place.LEGAL] if len(actions) else 0
        while legal:
            action = lowest(legal)
            owners[row], actions[row] = i, action
            # The reader asks about unseen cards too, and each is described as if it were held.
            supposed = places[i, place.UNSEEN] & 1 << action
            places[i, place.UNSEEN] ^= supposed
            describe_move(places[i], rules, worth[i], action, moves[row])
            places[i, place.UNSEEN] ^= supposed
            legal &= legal - 1
            row += 1


@kernel
def _describe_secrets(places: Ints, rules: Ints, hands: Ints, worth: Floats, out: Floats) -> None:
    for i in range(len(places)):
        groups.describe_secret(places[i], hands[i], out[i])
        if len(rules):
            yaku.describe_secret(places[i], rules, hands[i], worth, out[i][groups.SECRET_SIZE :])
