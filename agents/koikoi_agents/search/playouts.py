"""Playing on in sampled worlds. Whoever moves there is given its own view alone."""

from collections.abc import Callable

import numpy as np

from koikoi_env import Rules, View
from koikoi_env.arrays import Ints
from koikoi_env.game.batch import GameBatch
from koikoi_env.game.view import ViewBatch
from koikoi_env.kernels import at, deal_on, kernel, legal_actions, lowest, play

Mover = Callable[[ViewBatch, Ints], Ints]  # as `act_batch`, and its actions are legal

WHOLE_ROUND = at.MAX_TURNS
_NO_ACTION = -1
_PLAY_ON = np.array([_NO_ACTION])


class Playouts(GameBatch):
    """Each of some actions, taken in each of the same worlds, so that luck cancels between them.

    `actions` has a row for each, with one action for all the worlds or one for each world. By
    default, each world is simply played on.
    """

    def __init__(self, rules: Rules, worlds: Ints, actions: Ints = _PLAY_ON) -> None:
        super().__init__(rules, np.tile(worlds, (len(actions), 1)))
        self.shape = len(actions), len(worlds)
        self._due = actions.flatten() if actions.ndim == 2 else actions.repeat(len(worlds))
        self.streams = self.states[:, at.SEED].copy()

    @property
    def live(self) -> Ints:
        """The games in which somebody is to move."""
        return np.flatnonzero(self.states[:, at.PHASE] < at.ROUND_OVER)

    def play_on(self, mover: Mover, turns: int | Ints = WHOLE_ROUND) -> None:
        """Play until the round is over, or `turns` turns are, counting the one in progress."""
        rows = self.live
        actions, last_turns = self._due[rows], self.states[:, at.TURN] + turns
        self._due[:] = _NO_ACTION
        while left := _play_to_a_choice(self.states, self.rules.packed, rows, actions, last_turns):
            rows = rows[:left]
            streams = self.streams[rows]
            actions = mover(self.views_in(rows), streams)
            self.streams[rows] = streams

    def deal_next_rounds(self) -> None:
        if self.rules.rounds > 1:
            _deal_on(self.states, self.rules.packed)

    def finish_matches(self, mover: Mover) -> None:
        while len(self.live):
            self.play_on(mover)
            self.deal_next_rounds()

    def points(self, view: View) -> Ints:
        """What the view's seat has won since the view, by action and world."""
        points: Ints = self.states[:, at.SCORE + view.seat] - view.scores[view.seat]
        return points.reshape(self.shape)


@kernel
def _play_to_a_choice(
    states: Ints, rules: Ints, rows: Ints, actions: Ints, last_turns: Ints
) -> int:
    """Take an action and the forced ones after it. The games that go on move to `rows`' front."""
    left = 0
    for i, row in enumerate(rows):
        state, action = states[row], actions[i]
        while True:
            legal = legal_actions(state) if action == _NO_ACTION else play(state, rules, action)
            if not legal or state[at.TURN] >= last_turns[row]:
                break
            if legal & legal - 1:
                rows[left] = row
                left += 1
                break
            action = lowest(legal)
    return left


@kernel
def _deal_on(states: Ints, rules: Ints) -> None:
    for row in range(len(states)):
        deal_on(states[row], rules)
