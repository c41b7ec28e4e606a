"""`Referee`: asks two agents for their moves until a chunk's games are over."""

import itertools
from collections.abc import Sequence
from functools import partial
from typing import Any

import numpy as np

from koikoi_agents.adapters.python.enclosing import scope_of
from koikoi_agents.arena.matches.failures import MOST_BAD_ANSWERS, Failure
from koikoi_agents.arena.matches.jobs import Job, thinking_time
from koikoi_agents.arena.matches.move_log import NOBODY, MoveLog
from koikoi_agents.arena.matches.seeding import Purpose, seeds_by_deal
from koikoi_agents.arena.statistics import style
from koikoi_agents.hosting.answering import AnsweringAgent
from koikoi_agents.hosting.faults import what_it_did
from koikoi_agents.hosting.services import Usage, served
from koikoi_agents.policy import layers
from koikoi_env import Agent, BatchAgent, IllegalMoveError
from koikoi_env.arrays import Ints
from koikoi_env.game.actions import checked_action
from koikoi_env.game.agent import RandomAgent, act_on_view
from koikoi_env.game.batch import GameBatch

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

    def play(self) -> None:
        streams = [self._streams(Purpose.STREAMS, side) for side in (0, 1)]
        if self._lenient:
            self._stand_in_streams = self._streams(Purpose.STAND_INS)
        fresh_agents = partial(self._job.fresh_agents, self._log)
        if any(side.concurrency for side in self._job.sides):
            with fresh_agents(0) as first, fresh_agents(1) as second:
                self._play_legs_together((first, second), streams)
                self.count_usage(first)
            return
        for leg in (0, 1):
            with fresh_agents(leg) as agents:
                self._play_leg(leg, agents, streams)

    def count_usage(self, agents: list[Agent]) -> None:
        """Once the instances have made their last move."""
        for usage, agent in zip(self.usage, agents, strict=False):
            if asker := served(agent):
                usage.update(asker.usage)

    def _seat(self, agents: list[Agent], *legs: int) -> None:
        for side, agent in enumerate(agents):
            self._singly[side] |= self._lenient and _hides_its_answers(agent)
        self._seats[:] = NOBODY
        for side, leg in itertools.product((0, 1), legs):
            self._seats[side].reshape(2, -1)[leg] = side ^ leg

    def _play_leg(self, leg: int, agents: list[Agent], streams: list[Ints]) -> None:
        self._seat(agents, leg)
        moved = True
        while moved:
            moved = False
            for side, agent in enumerate(agents):
                if len(rows := self._games.waiting(self._seats[side])):
                    self._move(side, agent, rows, streams[side])
                    moved = True

    def _play_legs_together(self, by_leg: Sequence[list[Agent]], streams: list[Ints]) -> None:
        """A server is slow, so it is asked last, and about as many games at once as can be.

        It remembers nothing, so one instance may see both legs. Any other agent keeps to its own.
        """
        self._seat(by_leg[0], 0, 1)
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

    def ask(self, side: int, agent: Agent, rows: Ints, streams: Ints) -> Ints:
        """A side's action in each of these games, or -1 for an illegal one that the plan allows."""
        started = thinking_time()
        if isinstance(agent, AnsweringAgent):
            actions = self._ask_bot(side, agent, rows, streams)
        elif isinstance(agent, BatchAgent) and not self._singly[side]:
            actions = self._ask_together(side, agent, rows, streams)
        else:
            with scope_of(agent):
                actions = self._ask_singly(side, agent, rows, streams)
        self._log.wait_for_nobody()  # Measuring luck takes time, which is not the agent's.
        self.tallies[side].add(style.SECONDS_PER_MOVE, thinking_time() - started, len(rows))
        return actions

    def _move(self, side: int, agent: Agent, rows: Ints, streams: Ints) -> None:
        actions = self.ask(side, agent, rows, streams)
        if self._lenient and (illegal := actions == _ILLEGAL).any():
            if self._job.plan.on_illegal == "random":
                stand_in = RandomAgent()
                actions[illegal] = self._games.ask(stand_in, rows[illegal], self._stand_in_streams)
            else:
                self.forfeited_by[rows[illegal]], self._seats[:, rows[illegal]] = side, NOBODY
                rows, actions = rows[~illegal], actions[~illegal]
        if len(rows):
            self._games.advance(rows, actions)
            self._log.note(rows, actions)

    def _ask_together(self, side: int, agent: Agent, rows: Ints, streams: Ints) -> Ints:
        self._log.wait_for(side, len(rows), rows[0])
        answers, before = None, streams[rows]
        try:
            answers = self._games.ask(agent, rows, streams)
            return self._games.checked(rows, answers)
        except IllegalMoveError:
            if not self._lenient:
                raise
        if getattr(answers, "shape", None) != rows.shape:  # It is unclear which games are wrong.
            self._singly[side], streams[rows] = True, before
            return self._ask_singly(side, agent, rows, streams)
        actions, legal = np.full(len(rows), _ILLEGAL, np.int64), self._games.legal(rows).tolist()
        for i, answer in enumerate(np.asarray(answers).tolist()):
            try:
                actions[i] = checked_action(answer, legal[i])
            except IllegalMoveError as error:
                self._refuse(side, rows.item(i), error)
        return actions

    def _ask_bot(self, side: int, bot: AnsweringAgent, rows: Ints, streams: Ints) -> Ints:
        """It may be sent many lines at once, but each answer has its own time and position."""
        own_streams = streams[rows]
        answers, actions = bot.answers(self._games.views(rows), own_streams), []
        for row in rows.tolist():
            self._log.wait_for(side, 1, row)
            answer = next(answers)
            if not isinstance(answer, int):
                self._refuse(side, row, answer)
                answer = _ILLEGAL
            actions.append(answer)
        streams[rows] = own_streams
        return np.array(actions, np.int64)

    def _ask_singly(self, side: int, agent: Agent, rows: Ints, streams: Ints) -> Ints:
        views, actions = self._games.views(rows), np.full(len(rows), _ILLEGAL, np.int64)
        draws_on_streams, stream = isinstance(agent, BatchAgent), np.zeros(1, np.int64)
        for i, (row, view) in enumerate(zip(rows.tolist(), views, strict=True)):
            self._log.wait_for(side, 1, row)
            if draws_on_streams:
                stream[0] = streams[row]
            try:
                actions[i] = act_on_view(agent, view, stream)
            except IllegalMoveError as error:
                self._refuse(side, row, error)
            if draws_on_streams:
                streams[row] = stream[0]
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


def _hides_its_answers(agent: Agent) -> bool:
    """A wrapper stops at the first bad answer in a batch. Asking again would give a second try."""
    *wrappers, inner = layers(agent)
    answers_singly = isinstance(inner, AnsweringAgent) or not isinstance(inner, BatchAgent)
    return bool(wrappers) and answers_singly and hasattr(inner, "act")
