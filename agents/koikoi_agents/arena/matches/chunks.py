"""`Chunk`: the job of playing some deals, each from both seats.

The two agents are sides 0 and 1. In the first leg side 0 has seat 0, and in the second seat 1.
"""

import dataclasses

import numpy as np
from numpy.typing import NDArray

from koikoi_agents.arena.matches.failures import Failure
from koikoi_agents.arena.matches.jobs import Done, Job
from koikoi_agents.arena.matches.luck import LuckBatch
from koikoi_agents.arena.matches.move_log import NOBODY, MoveLog
from koikoi_agents.arena.matches.referee import Referee
from koikoi_agents.arena.statistics import style
from koikoi_agents.network.champion import FirstChampion, champion_weights
from koikoi_agents.network.weights import Weights
from koikoi_env import Rules
from koikoi_env.game.batch import GameBatch

# All that is kept of a deal: side 0's mean points over its two matches, and its wins and draws.
PAIR = np.dtype([("points", "<f4"), ("wins", "i1"), ("draws", "i1")])
LUCK = np.dtype("<f4")


@dataclasses.dataclass(frozen=True)
class Played:
    pairs: NDArray[np.void]
    tallies: tuple[style.Tally, style.Tally]  # by side
    illegal_answers: tuple[int, int] = (0, 0)  # by side
    luck: NDArray[np.float32] | None = None  # side 0's in each deal, if it is still in the points
    actions: tuple[tuple[int, ...], ...] = ()  # by game


Outcome = Done[Played] | Failure


@dataclasses.dataclass(frozen=True, kw_only=True)
class Chunk(Job[Played]):
    with_style: bool = False
    with_actions: bool = False

    def play(self, log: MoveLog) -> Played:
        rules = self.plan.rules
        if self.plan.correct_luck:
            games: GameBatch = LuckBatch(rules, self.seeds, _critic(rules))
        else:
            games = GameBatch(rules, self.seeds)
        referee = Referee(self, games, log)
        referee.play()

        seats = np.repeat([0, 1], len(self.deals))  # side 0's
        finished = referee.forfeited_by == NOBODY
        # Nothing that could have followed is worse than a forfeit, so it is never a way out.
        forfeits = np.where(referee.forfeited_by == 0, -1, 1) * self.plan.max_points
        scores = np.where(finished, games.scores(seats), forfeits).reshape(2, -1)
        pairs = np.empty(len(self.deals), PAIR)
        pairs["points"] = scores.mean(axis=0)
        pairs["wins"] = (scores > 0).sum(axis=0)
        pairs["draws"] = (scores == 0).sum(axis=0)

        luck = None
        if isinstance(games, LuckBatch):
            as_seat_0, as_seat_1 = games.luck.reshape(2, -1)
            # Rounded, so that two matches that went alike cancel exactly.
            measured = ((as_seat_0 - as_seat_1) / 2).round(3)
            if _critic(rules).rules == rules:
                pairs["points"] -= measured
            else:  # How far to believe the critic here is for the duel to find out.
                luck = measured.astype(LUCK)

        if self.with_style:
            moves = log.actions[finished]
            style.count(rules, self.seeds[finished], moves, seats[finished], referee.tallies)
        actions = tuple(map(log.actions_of, range(len(seats)))) if self.with_actions else ()
        first, second = referee.illegal_answers
        return Played(pairs, referee.tallies, (first, second), luck, actions)


def _critic(rules: Rules) -> Weights:
    """The first champion's, so that corrected scores stay comparable between releases."""
    return champion_weights(rules, folders=FirstChampion.folders)
