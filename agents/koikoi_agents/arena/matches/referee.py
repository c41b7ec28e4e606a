"""`Referee`: asks two agents for their moves until a chunk's games are over."""

import itertools
from collections.abc import Sequence
from functools import partial
from typing import Any

import numpy as np

from koikoi_agents.arena.matches.failures import MOST_BAD_ANSWERS, Failure
from koikoi_agents.arena.matches.jobs import Job, thinking_time
from koikoi_agents.arena.matches.move_log import NOBODY, MoveLog
from koikoi_agents.arena.matches.seats import Seats
from koikoi_agents.arena.matches.seeding import Purpose, seeds_by_deal
from koikoi_agents.arena.statistics import style
from koikoi_agents.hosting.faults import what_it_did
from koikoi_agents.hosting.services import Usage
from koikoi_agents.player import Player
from koikoi_env import GameBatch, IllegalMoveError
from koikoi_env.arrays import Ints
from koikoi_env.game.agent import RandomAgent

_ILLEGAL = -1


class Referee:
    def __init__(self, job: Job[Any], games: GameBatch, log: MoveLog) -> None:
        self._job, self._games, self._log = job, games, log
        self._lenient = job.plan.on_illegal != "fail"
        self._singly = [job.singly] * 2
        self.tallies = style.Tally(), style.Tally()
        self.usage = Usage(), Usage()
        self.illegal_answers = [0, 0]
        self.bad_answers: list[Failure] = []
        self.forfeited_by = np.full(len(job.seeds), NOBODY)
        # The seat that each side has in each game that is being played.
        self._seats = np.full((2, len(job.seeds)), NOBODY)
        self._stand_in_streams = np.empty(0, np.int64)

    def play(self, seats: Seats) -> None:
        streams = [self._streams(Purpose.STREAMS, side) for side in (0, 1)]
        if self._lenient:
            self._stand_in_streams = self._streams(Purpose.STAND_INS)
        fresh_players = partial(self._job.fresh_players, self._log, seats)
        if any(side.concurrency for side in self._job.sides):
            with fresh_players(0) as first, fresh_players(1) as second:
                self._play_legs_together((first, second), streams)
                self.count_usage(first)
            return
        for leg in (0, 1):
            with fresh_players(leg) as players:
                self._play_leg(leg, players, streams)

    def count_usage(self, players: list[Player]) -> None:
        """Once the instances have made their last move."""
        for usage, player in zip(self.usage, players, strict=False):
            usage.update(player.usage)

    def _seat(self, *legs: int) -> None:
        self._seats[:] = NOBODY
        for side, leg in itertools.product((0, 1), legs):
            self._seats[side].reshape(2, -1)[leg] = side ^ leg

    def _play_leg(self, leg: int, players: list[Player], streams: list[Ints]) -> None:
        self._seat(leg)
        moved = True
        while moved:
            moved = False
            for side, player in enumerate(players):
                if len(rows := self._games.waiting(self._seats[side])):
                    self._move(side, player, rows, streams[side])
                    moved = True

    def _play_legs_together(self, by_leg: Sequence[list[Player]], streams: list[Ints]) -> None:
        """A server is slow, so it is asked last, and about as many games at once as can be.

        It remembers nothing, so one instance may see both legs. Any other agent keeps to its own.
        """
        self._seat(0, 1)
        is_local = [not side.concurrency for side in self._job.sides]
        while True:
            waiting = list(map(self._games.waiting, self._seats))
            if not (ready := [side for side in (0, 1) if len(waiting[side])]):
                return
            side = max(ready, key=lambda side: (is_local[side], len(waiting[side])))
            legs = waiting[side] // len(self._job.deals) * is_local[side]
            self._move(side, by_leg[legs[0]][side], waiting[side][legs == legs[0]], streams[side])

    def _streams(self, purpose: Purpose, *side: int) -> Ints:
        seed, deals = self._job.plan.seed, self._job.deals
        return np.concatenate([seeds_by_deal(seed, deals, purpose, leg, *side) for leg in (0, 1)])

    def ask(self, side: int, player: Player, rows: Ints, streams: Ints) -> Ints:
        """A side's action in each of these games, or -1 for an illegal one that the plan allows."""
        started = thinking_time()
        try:
            actions = self._answers(side, player, rows, streams)
        except IllegalMoveError:
            if not self._lenient or self._singly[side]:
                raise
            self._singly[side] = True  # It refused a whole batch, and did not say for which game.
            actions = self._answers(side, player, rows, streams)
        self._log.wait_for_nobody()  # Measuring luck takes time, which is not the agent's.
        self.tallies[side].add(style.SECONDS_PER_MOVE, thinking_time() - started, len(rows))
        return actions

    def _move(self, side: int, player: Player, rows: Ints, streams: Ints) -> None:
        actions = self.ask(side, player, rows, streams)
        if self._lenient and (illegal := actions == _ILLEGAL).any():
            if self._job.plan.on_illegal == "random":
                stand_in = RandomAgent()
                actions[illegal] = self._games.ask(stand_in, rows[illegal], self._stand_in_streams)
            else:
                self.forfeited_by[rows[illegal]], self._seats[:, rows[illegal]] = side, NOBODY
                rows, actions = rows[~illegal], actions[~illegal]
        if len(rows):
            self._games.play_in(rows, actions)
            self._log.note(rows, actions)

    def _answers(self, side: int, player: Player, rows: Ints, streams: Ints) -> Ints:
        actions, own_streams, done = np.empty(len(rows), np.int64), streams[rows], 0
        at_once = len(rows) if player.is_batched and not self._singly[side] else 1
        self._log.wait_for(side, at_once, rows.item(0))
        for answer in player.answers(self._games.views_in(rows), own_streams, self._singly[side]):
            if isinstance(answer, np.ndarray):
                actions[:] = answer
                continue
            if isinstance(answer, IllegalMoveError):
                self._refuse(side, rows.item(done), answer)
                answer = _ILLEGAL
            actions[done], done = answer, done + 1
            if done < len(rows):
                self._log.wait_for(side, 1, rows.item(done))
        streams[rows] = own_streams
        return actions

    def _refuse(self, side: int, row: int, error: IllegalMoveError) -> None:
        """Count an illegal answer, or raise it if the agent is to fail."""
        if not self._lenient:
            raise error
        self.illegal_answers[side] += 1
        if self.illegal_answers[side] <= MOST_BAD_ANSWERS:
            job = self._job
            names, rules = (job.names[side], job.names[1 - side]), job.plan.rules
            position = job.seeds.item(row), self._log.actions_of(row)
            self.bad_answers.append(Failure(*names, what_it_did(error), rules, *position))
