"""The network's inputs, worked out from an observation.

Cards are described by the yaku that they serve and never by their ids, so that what is learnt about
one month carries over to the others. Every network has the inputs of `group_inputs`. One that reads
the yaku table is given the `rules`, and has those of `yaku_inputs` after them.
"""

from typing import NamedTuple

import numpy as np

from koikoi_agents.network import group_inputs as groups
from koikoi_agents.network import yaku_inputs as yaku
from koikoi_agents.network.places import LEGAL, PLACES, read_places
from koikoi_env import Rules
from koikoi_env.arrays import Floats, Ints
from koikoi_env.kernels import NUM_CARDS, at, count, kernel, lowest

_NO_RULES = np.empty(0, np.int64)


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
    actions: Ints  # the action of each move. Rows of `moves` beyond these are padding.


class Described:
    """Observations, read once for whichever inputs are wanted.

    If they were altered to suit the network, the yaku table is read for the `real` ones.
    """

    def __init__(
        self, observations: Floats, rules: Rules | None, real: Floats | None = None
    ) -> None:
        self._observations = observations = _packed(observations)
        self._rules = _NO_RULES if rules is None else rules.packed.copy()
        self._sizes = input_sizes(rules is not None)
        self._places = np.empty((len(observations), PLACES + yaku.FACTS), np.int64)
        real = observations if real is None else _packed(real)
        self._legal = _read_all(observations, real, self._rules, self._places)

    def summary(self) -> Floats:
        return self._describe(0, 0).summary

    def features(self, row_multiple: int = 1) -> Features:
        """`moves` is padded to a multiple of `row_multiple` rows."""
        return self._describe(self._legal, -self._legal % row_multiple)

    def secrets(self, opponent_hands: Ints) -> Floats:
        """What the critic is told beyond the observation: the opponent's hand."""
        secrets = np.zeros((len(self._places), self._sizes.secret), np.float32)
        _describe_secrets(self._places, self._rules, opponent_hands, yaku.workspace(), secrets)
        return secrets

    def _describe(self, moves: int, padding: int) -> Features:
        found = Features(
            np.zeros((len(self._places), self._sizes.summary), np.float32),
            np.zeros((moves + padding, self._sizes.move), np.float32),
            np.zeros(moves + padding, np.int64),
            np.empty(moves, np.int64),
        )
        _describe_all(self._observations, self._places, self._rules, yaku.workspace(), *found)
        return found


def _packed(observations: Floats) -> Floats:
    return np.require(observations, np.float32, ["C", "W"])


def opponent_hands(states: Ints) -> Ints:
    """In each whole game, the hand that the player cannot see."""
    hands: Ints = states[np.arange(len(states)), at.HAND + 1 - states[:, at.PLAYER]]
    return hands


@kernel
def _read_all(observations: Floats, real: Floats, rules: Ints, places: Ints) -> int:
    moves = 0
    for i in range(len(observations)):
        read_places(observations[i], places[i])
        if len(rules):
            yaku.read_facts(real[i], rules, places[i])
        moves += count(places[i, LEGAL])
    return moves


@kernel
def _describe_all(
    observations: Floats, places: Ints, rules: Ints, worth: Floats,
    summaries: Floats, moves: Floats, owners: Ints, actions: Ints,
) -> None:  # fmt: skip
    row = 0
    for i in range(len(places)):
        groups.summarise(observations[i], places[i], summaries[i])
        if len(rules):
            yaku.summarise(places[i], rules, worth, summaries[i][groups.SUMMARY_SIZE :])
        legal = places[i, LEGAL] if len(actions) else 0
        while legal:
            action = lowest(legal)
            owners[row], actions[row] = i, action
            groups.describe_move(places[i], action, moves[row])
            if len(rules) and action < NUM_CARDS:
                yaku.describe_move(places[i], rules, worth, action, moves[row][groups.MOVE_SIZE :])
            legal &= legal - 1
            row += 1


@kernel
def _describe_secrets(places: Ints, rules: Ints, hands: Ints, worth: Floats, out: Floats) -> None:
    for i in range(len(places)):
        groups.describe_secret(places[i], hands[i], out[i])
        if len(rules):
            yaku.describe_secret(places[i], rules, hands[i], worth, out[i][groups.SECRET_SIZE :])
