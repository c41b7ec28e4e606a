"""`greedy`: takes the most face value it can, and always stops. A fixed yardstick."""

import numpy as np

from koikoi_env import CARDS
from koikoi_env.agent import BatchAgent
from koikoi_env.core import state as at
from koikoi_env.core.cardsets import count, lowest, month_of
from koikoi_env.core.jit import Ints, kernel
from koikoi_env.core.turns import legal_actions
from koikoi_env.view import ViewBatch

FACE_VALUE = np.array([card.face_value for card in CARDS])


class GreedyAgent(BatchAgent):
    def act_batch(self, views: ViewBatch, streams: Ints) -> Ints:
        actions = np.empty(len(views), np.int64)
        _greedy_actions(views.packed, actions)
        return actions


@kernel
def greedy_action(view: Ints) -> int:
    if view[at.PHASE] == at.DECIDING:
        return at.STOP
    legal = legal_actions(view)
    best, best_worth = lowest(legal), -1000
    while legal:
        card = lowest(legal)
        playing = view[at.PHASE] == at.PLAYING
        worth = _worth_of_playing(card, view[at.FIELD]) if playing else FACE_VALUE[card]
        if worth > best_worth:
            best, best_worth = card, worth
        legal &= legal - 1
    return best


@kernel
def _worth_of_playing(card: int, field: int) -> int:
    matches = field & month_of(card)
    worth: int = FACE_VALUE[card]
    if not matches:
        return -worth
    if count(matches) == 2:
        matches &= -matches  # Within a month, face values never rise with the id.
    while matches:
        worth += FACE_VALUE[lowest(matches)]
        matches &= matches - 1
    return worth


@kernel
def _greedy_actions(views: Ints, actions: Ints) -> None:
    for i in range(len(views)):
        actions[i] = greedy_action(views[i])
