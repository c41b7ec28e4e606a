"""`Chunk`: the job of playing some deals, each from both seats.

The two agents are sides 0 and 1. In the first leg side 0 has seat 0, and in the second seat 1.
"""

import dataclasses
from typing import Any

import numpy as np
from numpy.typing import NDArray

from koikoi_agents.arena.matches.deals import first_dealers
from koikoi_agents.arena.matches.failures import Failure
from koikoi_agents.arena.matches.jobs import Done, Job
from koikoi_agents.arena.matches.luck import LuckBatch, luck_critic
from koikoi_agents.arena.matches.move_log import NOBODY, MoveLog
from koikoi_agents.arena.matches.referee import Referee
from koikoi_agents.arena.matches.seats import Seats
from koikoi_agents.arena.statistics import style
from koikoi_agents.hosting.services import Usage
from koikoi_env.game.batch import GameBatch
from koikoi_env.kernels import at

# What is kept of a deal: side 0's mean points over its two matches, and its wins and draws.
PAIR = np.dtype([("points", "<f4"), ("wins", "i1"), ("draws", "i1")])
LUCK = np.dtype("<f4")
# For the breakdown: the match that side 0 dealt first in, and the rounds of both matches.
DETAIL = np.dtype(
    [
        ("points_as_dealer", "<f4"),
        ("luck_as_dealer", LUCK),  # if it is still in the points
        ("won_as_dealer", "i1"),
        ("rounds", "<i2"),
    ]
)


@dataclasses.dataclass(frozen=True)
class Played:
    pairs: NDArray[np.void]
    tallies: tuple[style.Tally, style.Tally]  # by side
    illegal_answers: tuple[int, int] = (0, 0)  # by side
    luck: NDArray[np.float32] | None = None  # side 0's in each deal, if it is still in the points
    actions: tuple[tuple[int, ...], ...] = ()  # by game
    details: NDArray[np.void] | None = None  # A journal may lack them.
    bad_answers: tuple[Failure, ...] = ()  # the first few of each side
    usage: tuple[Usage, ...] = ()  # by side, if either asks a server

    @classmethod
    def of(cls, referee: Referee, pairs: NDArray[np.void], **rest: Any) -> "Played":
        first, second = referee.illegal_answers
        rest["bad_answers"] = tuple(referee.bad_answers)
        rest["usage"] = referee.usage if any(referee.usage) else ()
        return cls(pairs, referee.tallies, (first, second), **rest)


Outcome = Done[Played] | Failure


@dataclasses.dataclass(frozen=True, kw_only=True)
class Chunk(Job[Played]):
    with_style: bool = False
    with_actions: bool = False

    def play(self, log: MoveLog, seats: Seats) -> Played:
        rules = self.plan.rules
        if self.plan.correct_luck:
            games: GameBatch = LuckBatch(rules, self.seeds, luck_critic(rules))
        else:
            games = GameBatch.dealt(rules, self.seeds)
        referee = Referee(self, games, log)
        referee.play(seats)

        own_seats = np.repeat([0, 1], len(self.deals))  # side 0's
        finished = referee.forfeited_by == NOBODY
        # Nothing that could have followed is worse than a forfeit, so it is never a way out.
        forfeits = np.where(referee.forfeited_by == 0, -1, 1) * self.plan.max_points
        scores = np.where(finished, games.scores_of(own_seats), forfeits).reshape(2, -1)
        pairs = np.empty(len(self.deals), PAIR)
        pairs["points"] = scores.mean(axis=0)
        pairs["wins"] = (scores > 0).sum(axis=0)
        pairs["draws"] = (scores == 0).sum(axis=0)

        as_dealer = first_dealers(self.seeds[: len(pairs)]), np.arange(len(pairs))  # leg and deal
        rounds = np.where(finished, games.states[:, at.ROUND], rules.rounds)
        details = np.zeros(len(pairs), DETAIL)
        details["points_as_dealer"] = scores[as_dealer]
        details["won_as_dealer"] = scores[as_dealer] > 0
        details["rounds"] = rounds.reshape(2, -1).sum(axis=0)

        luck = None
        if isinstance(games, LuckBatch):
            by_leg = (games.luck * (1 - 2 * own_seats)).reshape(2, -1)
            # Rounded, so that two matches that went alike cancel exactly.
            measured = by_leg.mean(axis=0).round(3)
            if luck_critic(rules).rules == rules:
                pairs["points"] -= measured
                details["points_as_dealer"] -= by_leg[as_dealer]
            else:  # How far to believe the critic here is for the duel to find out.
                luck = measured.astype(LUCK)
                details["luck_as_dealer"] = by_leg[as_dealer]

        if self.with_style:
            moves = log.actions[finished]
            style.count(rules, self.seeds[finished], moves, own_seats[finished], referee.tallies)
        actions = tuple(map(log.actions_of, range(len(own_seats)))) if self.with_actions else ()
        return Played.of(referee, pairs, luck=luck, actions=actions, details=details)
