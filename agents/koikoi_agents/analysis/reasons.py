"""Why a move is judged as it is: how the rounds that were imagined after it end."""

from collections import Counter
from typing import NamedTuple

import numpy as np

from koikoi_agents.analysis.verdicts import Verdict
from koikoi_agents.player import Player
from koikoi_agents.probabilities import Doubles
from koikoi_agents.search.agent import look_ahead_of
from koikoi_agents.search.critic import Critic
from koikoi_agents.search.look_ahead import LookAhead
from koikoi_agents.search.playouts import Playouts
from koikoi_env import View
from koikoi_env.arrays import Ints
from koikoi_env.kernels import at, unpack, whole_month


class Prospects(NamedTuple):
    """A seat's probability of being paid, its mean payment then, and each yaku's probability."""

    paid: float
    payment: float
    yaku: dict[str, float]


class Reason(NamedTuple):
    """`prospects` are the mover's and the opponent's, after the move made and after the judge's.

    `months` has the probability that the opponent holds a card of each month.
    """

    values: dict[int, float]
    prospects: dict[int, list[Prospects]]
    months: dict[int, float]


class _Endings(Critic):
    """Has each round played to its end, and keeps the `states` by action and world."""

    def results(self, games: Playouts, view: View) -> Doubles:
        self.states = games.states.reshape(*games.shape, -1)
        return super().results(games, view)


def reasons(judge: Player, verdicts: list[Verdict], worlds: int) -> list[Reason]:
    """From the mover's view alone, in the worlds that gave each verdict."""
    return [_reason(judge, verdict, worlds) for verdict in verdicts]


def _reason(judge: Player, verdict: Verdict, worlds: int) -> Reason:
    view, actions = verdict.view, list(dict.fromkeys([verdict.action, verdict.preferred]))
    search, endings, other = (
        look_ahead_of(judge, view.rules),
        _Endings(None, view.rules),
        1 - view.seat,
    )
    LookAhead(search.own, search.other, endings).samples(view, actions, worlds)
    prospects = {
        action: [_prospects(view, states, seat) for seat in (view.seat, other)]
        for action, states in zip(actions, endings.states, strict=True)
    }
    dealt = endings.states[0, :, at.HAND + other] | endings.states[0, :, at.PLAYED + other]
    hands = dealt & ~view.packed[at.PLAYED + other]
    months = {month: float(np.mean(hands & whole_month(month) != 0)) for month in range(1, 13)}
    return Reason(search.action_values(view, worlds), prospects, months)


def _prospects(view: View, states: Ints, seat: int) -> Prospects:
    made: Counter[str] = Counter()
    for state in states[states[:, at.TOTAL + seat] > 0]:
        pile, calls = unpack(state.item(at.PILE + seat)), state.item(at.CALLS + seat)
        made.update(view.rules.score(pile, view.month, calls).yaku.keys())
    payments = states[:, at.PAID + seat].clip(0)
    wins, yaku = np.count_nonzero(payments), {key: n / len(states) for key, n in made.items()}
    return Prospects(wins / len(states), float(payments.sum() / max(wins, 1)), yaku)
