"""How an agent plays. Every statistic is a ratio of two sums over rounds: a row of `STATISTICS`."""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from koikoi_env import Rules
from koikoi_env.arrays import Ints
from koikoi_env.kernels import (
    BY_LOT,
    at,
    kernel,
    legal_actions,
    new_match,
    open_round,
    paid_yaku,
    play,
    prepare_round,
    stake,
)

SECONDS_PER_MOVE = "seconds_per_move"

# A finished round is the public part of its last state, then these.
_layout = at.Layout()
_layout.field(at.HAND)
_LAST_ACTION = _layout.field()
_YAKU_PAID = _layout.field()
_DECLINED = _layout.field(2)  # what stopping would have paid a seat in place of its first call


class Rounds:
    """Finished rounds from one side's seats. Each attribute has an entry for each round."""

    def __init__(self, ends: Ints, seats: Ints) -> None:
        rows = np.arange(len(ends))
        self.all = np.ones(len(ends), bool)
        self.points = ends[rows, at.PAID + seats]
        self.won = self.points > 0
        self.dealt = ends[:, at.DEALER] == seats
        self.calls = ends[rows, at.CALLS + seats]
        self.called = self.calls > 0
        self.declined = ends[rows, _DECLINED + seats]
        self.chose_to_stop = self.won & (ends[:, _LAST_ACTION] == at.STOP)
        self.yaku = ends[:, _YAKU_PAID] * self.won


class Statistic(NamedTuple):
    key: str
    label: str
    format: str
    ratio: Callable[[Rounds], tuple[NDArray[Any], NDArray[Any]]]


def _mean(values: NDArray[Any], among: NDArray[Any]) -> tuple[NDArray[Any], NDArray[Any]]:
    return values * among, among


# fmt: off
STATISTICS = (
    Statistic("rounds_won", "rounds won", ".1%", lambda r: _mean(r.won, r.all)),
    Statistic("points_when_won", "points a round won", ".2f", lambda r: _mean(r.points, r.won)),
    Statistic("koikoi_rate", "koi-koi calls, of its decisions", ".1%",
              lambda r: (r.calls, r.calls + r.chose_to_stop)),
    Statistic("won_after_call", "rounds won after calling", ".1%",
              lambda r: _mean(r.won, r.called)),
    Statistic("points_after_call", "points a round after calling", "+.2f",
              lambda r: _mean(r.points, r.called)),
    Statistic("gain_from_calling", "of which gained by not stopping", "+.2f",
              lambda r: _mean(r.points - r.declined, r.called)),
    Statistic("points_as_dealer", "points a round as dealer", "+.2f",
              lambda r: _mean(r.points, r.dealt)),
    Statistic("points_as_non_dealer", "points a round as non-dealer", "+.2f",
              lambda r: _mean(r.points, ~r.dealt)),
)
# fmt: on


def yaku_shares(rules: Rules) -> tuple[Statistic, ...]:
    """For each yaku in force, the share of an agent's winning rounds that it was paid in."""
    table = rules.yaku_table

    def share(row: int) -> Statistic:
        key, label = f"yaku_{table[row].key}", table[row].name.en
        return Statistic(key, label, ".1%", lambda r: _mean(r.yaku >> row & 1, r.won))

    return tuple(share(row) for row, yaku in enumerate(table) if yaku.points)


class Tally(dict[str, tuple[float, float]]):
    """The two sums of each statistic."""

    def add(self, key: str, above: float, below: float) -> None:
        old_above, old_below = self.get(key, (0, 0))
        self[key] = old_above + above, old_below + below

    def absorb(self, other: "Tally") -> None:
        for key, sums in other.items():
            self.add(key, *sums)

    def ratio(self, key: str) -> float | None:
        above, below = self.get(key, (0, 0))
        return above / below if below else None


def count(
    rules: Rules, seeds: Ints, actions: NDArray[np.int8], seats: Ints, tallies: tuple[Tally, Tally]
) -> None:
    """Add finished games to both sides' tallies. `seats` are side 0's."""
    ends = np.zeros((len(seeds), rules.rounds, _layout.size), np.int64)
    _replay(rules.packed, seeds, actions, np.zeros(at.STATE_SIZE, np.int64), ends)
    played = ends[:, :, at.ROUND] > 0  # A match ends early when a seat has no points left.
    seats = np.repeat(seats, played.sum(axis=1))
    for side, tally in enumerate(tallies):
        rounds = Rounds(ends[played], seats ^ side)
        for statistic in STATISTICS + yaku_shares(rules):
            above, below = statistic.ratio(rounds)
            tally.add(statistic.key, int(above.sum()), int(below.sum()))


@kernel
def _replay(rules: Ints, seeds: Ints, actions: NDArray[np.int8], state: Ints, ends: Ints) -> None:
    """Play the games again, since a batch deals on the moment that a round ends."""
    for game in range(len(seeds)):
        new_match(state, seeds[game], BY_LOT)
        taken = 0
        while state[at.PHASE] != at.MATCH_OVER:
            prepare_round(state, rules)
            open_round(state, rules)
            end = ends[game, state[at.ROUND] - 1]
            while legal_actions(state):
                end[_LAST_ACTION] = actions[game, taken]
                player = state[at.PLAYER]
                if end[_LAST_ACTION] == at.KOIKOI and not state[at.CALLS + player]:
                    end[_DECLINED + player] = stake(state, rules, player)
                play(state, rules, end[_LAST_ACTION])
                taken += 1
            for slot in range(at.HAND):
                end[slot] = state[slot]
            end[_YAKU_PAID] = paid_yaku(state, rules)
