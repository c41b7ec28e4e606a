"""`greedy`: takes the most face value it can, and always stops. A fixed yardstick."""

import numpy as np

from koikoi_agents.player import DeterministicPlayer
from koikoi_env import CARDS, ViewBatch
from koikoi_env.arrays import Ints
from koikoi_env.kernels import NUM_CARDS, at, kernel, legal_actions, lowest, unpack


class GreedyAgent(DeterministicPlayer):
    """Plays, or picks, the card worth most. The lowest id breaks ties."""

    def act_batch(self, views: ViewBatch, streams: Ints) -> Ints:
        actions = np.empty(len(views), np.int64)
        _greedy_actions(views.packed, actions)
        return actions


def _worth_of_playing(card: int, matches: int) -> int:
    """`matches` has four bits: which cards of this card's month are on the field."""
    own = CARDS[card].face_value
    values = [CARDS[match].face_value for match in unpack(matches << (card & ~3))]
    if not values:
        return -own
    return own + (max(values) if len(values) == 2 else sum(values))


# Worth in the high bits and the id, reversed, in the low six: `max` then needs no branch.
_RANK = np.array([
    [_worth_of_playing(card, matches) << 6 | 63 - card for matches in range(16)]
    for card in range(NUM_CARDS)
])  # fmt: skip
_BELOW_EVERY_RANK = int(_RANK.min()) - 1


@kernel
def greedy_action(view: Ints) -> int:
    legal = legal_actions(view)
    if view[at.PHASE] != at.PLAYING:
        return lowest(legal)  # Stop, or the better pick: in a month, face values never rise.
    best = _BELOW_EVERY_RANK
    while legal:
        card = lowest(legal)
        best = max(best, _RANK[card, view[at.FIELD] >> (card & ~3) & 0b1111])
        legal &= legal - 1
    return 63 - (best & 63)


@kernel
def _greedy_actions(views: Ints, actions: Ints) -> None:
    for i in range(len(views)):
        actions[i] = greedy_action(views[i])
