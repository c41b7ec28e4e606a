"""Playing one chunk of deals, each from both seats. This is all that a worker does.

The two agents are sides 0 and 1. In the first leg side 0 has seat 0, and in the second seat 1.
"""

import dataclasses
import time
import traceback
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
from numba.core import event
from numpy.typing import NDArray

from koikoi_agents.arena.matches import seeding
from koikoi_agents.arena.matches.entrants import Entrant
from koikoi_agents.arena.matches.failures import Failure
from koikoi_agents.arena.matches.luck import LuckBatch
from koikoi_agents.arena.matches.move_log import NOBODY, MoveLog
from koikoi_agents.arena.matches.plan import Plan
from koikoi_agents.arena.matches.seeding import Purpose, seeds_by_deal
from koikoi_agents.arena.statistics import style
from koikoi_agents.loading.agent_errors import what_it_did
from koikoi_agents.network.champion import champion_weights
from koikoi_env import Agent
from koikoi_env.arrays import Ints
from koikoi_env.game.agent import BatchAgent, act_on_view
from koikoi_env.game.batch import GameBatch

# All that is kept of a deal: side 0's mean points over its two matches, and its wins and draws.
PAIR = np.dtype([("points", "<f4"), ("wins", "i1"), ("draws", "i1")])
_COMPILER = "numba:compiler_lock"


@dataclasses.dataclass(frozen=True)
class Chunk:
    plan: Plan
    sides: tuple[Entrant, Entrant]
    deals: range
    with_style: bool = False
    with_actions: bool = False
    singly: bool = False  # ask for one move at a time, to find the one that fails

    @cached_property
    def seeds(self) -> Ints:
        """The seed of each game: the first leg, then the second."""
        return np.tile(seeds_by_deal(self.plan.seed, self.deals, Purpose.DEALS), 2)

    @property
    def names(self) -> tuple[str, str]:
        return self.sides[0].name, self.sides[1].name

    def move_log(self, path: Path | None = None) -> MoveLog:
        return MoveLog(2 * len(self.deals), self.plan.rules.rounds, path)

    def failure(self, log: MoveLog, problem: str, trace: str = "") -> Failure:
        """Blame the side that the log is waiting for."""
        agent, opponent = self.names[log.side], self.names[1 - log.side]
        if not log.games:
            problem = f"failed to load: it {problem}"
            return Failure(agent, opponent, problem, self.plan.rules, traceback=trace)
        if log.games > 1:
            problem += f" (in a batch of {log.games} positions, of which this is the first)"
        position = self.seeds.item(log.row), log.actions_of(log.row)
        return Failure(agent, opponent, problem, self.plan.rules, *position, trace)


@dataclasses.dataclass(frozen=True)
class Played:
    pairs: NDArray[np.void]
    tallies: tuple[style.Tally, style.Tally]  # by side
    actions: tuple[tuple[int, ...], ...] = ()  # by game


Outcome = Played | Failure


def play_chunk(chunk: Chunk, log: MoveLog) -> Outcome:
    rules = chunk.plan.rules
    if chunk.plan.correct_luck:
        games: GameBatch = LuckBatch(rules, chunk.seeds, champion_weights(rules))
    else:
        games = GameBatch(rules, chunk.seeds)
    seats = np.repeat([0, 1], len(chunk.deals))  # side 0's
    referee = _Referee(chunk, games, log)
    try:
        referee.play()
    except (Exception, SystemExit) as error:
        if log.side == NOBODY:
            raise
        return chunk.failure(log, what_it_did(error), traceback.format_exc())

    scores = games.scores(seats).reshape(2, -1)
    pairs = np.empty(len(chunk.deals), PAIR)
    pairs["points"] = scores.mean(axis=0)
    if isinstance(games, LuckBatch):
        as_seat_0, as_seat_1 = games.luck.reshape(2, -1)
        # Rounded, so that two matches that went alike cancel exactly.
        pairs["points"] -= ((as_seat_0 - as_seat_1) / 2).round(3)
    pairs["wins"] = (scores > 0).sum(axis=0)
    pairs["draws"] = (scores == 0).sum(axis=0)

    if chunk.with_style:
        style.count(rules, chunk.seeds, log.actions, seats, referee.tallies)
    actions = tuple(map(log.actions_of, range(len(seats)))) if chunk.with_actions else ()
    return Played(pairs, referee.tallies, actions)


class _Referee:
    """Asks for moves until the games are over, noting whose code is running."""

    def __init__(self, chunk: Chunk, games: GameBatch, log: MoveLog) -> None:
        self.chunk, self.games, self.log = chunk, games, log
        self.tallies = style.Tally(), style.Tally()
        self._clock = _Clock(log)

    def play(self) -> None:
        with seeding.keeping_globals(), event.install_listener(_COMPILER, self._clock):
            for leg in (0, 1):
                with self._fresh_agents(leg) as agents:
                    self._play_leg(leg, agents)

    @contextmanager
    def _fresh_agents(self, leg: int) -> Iterator[list[Agent]]:
        """New instances for each leg, so that none has seen the other seat's cards."""
        plan, first = self.chunk.plan, self.chunk.deals.start
        seeds = seeding.instance_seeds(plan.seed, first, leg, 5)
        agents = []
        with ExitStack() as stack:
            for side, entrant in enumerate(self.chunk.sides):
                self.log.wait_for(side)
                agents.append(seeding.seeded_make(entrant.make, seeds[side]))
                entrant.check(agents[side], plan.rules)
                stack.enter_context(seeding.seeded_generators(agents[side], seeds[2 + side]))
            self.log.wait_for(NOBODY)
            seeding.seed_globals(seeds[4])
            yield agents

    def _play_leg(self, leg: int, agents: list[Agent]) -> None:
        seed, deals = self.chunk.plan.seed, self.chunk.deals
        in_leg = np.repeat([0, 1], len(deals)) == leg
        seats = [np.where(in_leg, side ^ leg, NOBODY) for side in (0, 1)]
        streams = [
            np.tile(seeds_by_deal(seed, deals, Purpose.STREAMS, leg, side), 2) for side in (0, 1)
        ]
        moved = True
        while moved:
            moved = False
            for side, agent in enumerate(agents):
                if len(rows := self.games.waiting(seats[side])):
                    self._move(side, agent, rows, streams[side])
                    moved = True

    def _move(self, side: int, agent: Agent, rows: Ints, streams: Ints) -> None:
        started = self._clock.now()
        if isinstance(agent, BatchAgent) and not self.chunk.singly:
            self.log.wait_for(side, rows[0], len(rows))
            answers = self.games.ask(agent, rows, streams)
        else:
            answers = self._ask_singly(side, agent, rows, streams)
        self.tallies[side].add(style.SECONDS_PER_MOVE, self._clock.now() - started, len(rows))
        actions = self.games.checked(rows, answers)
        self.log.wait_for(NOBODY)  # Measuring luck takes time, which is not the agent's.
        self.games.advance(rows, actions)
        self.log.note(rows, actions)

    def _ask_singly(self, side: int, agent: Agent, rows: Ints, streams: Ints) -> Ints:
        actions = np.empty(len(rows), np.int64)
        for i, (row, view) in enumerate(zip(rows.tolist(), self.games.views(rows), strict=True)):
            self.log.wait_for(side, row, 1)
            stream = streams[row : row + 1].copy()
            actions[i] = act_on_view(agent, view, stream)
            streams[row] = stream[0]
        return actions


class _Clock(event.Listener):  # type: ignore[misc]
    """Stands still while Numba compiles, which is neither thinking nor hanging."""

    def __init__(self, log: MoveLog) -> None:
        self._log = log
        self._lost = self._stopped_at = 0.0

    def now(self) -> float:
        return time.perf_counter() - self._lost

    def on_start(self, _event: Any) -> None:
        if not self._log.compiling:
            self._stopped_at = time.perf_counter()
        self._log.compiling += 1

    def on_end(self, _event: Any) -> None:
        self._log.compiling -= 1
        if not self._log.compiling:
            self._lost += time.perf_counter() - self._stopped_at
