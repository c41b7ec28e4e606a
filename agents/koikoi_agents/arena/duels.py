"""`duel`: one agent against another, each deal from both seats."""

import dataclasses
from collections.abc import Iterator
from contextlib import ExitStack
from typing import Any

import numpy as np
from numpy.typing import NDArray
from tqdm import tqdm

from koikoi_agents.arena import statistics
from koikoi_agents.arena.chunks import Chunk, Played
from koikoi_agents.arena.entrants import Entrant, enter
from koikoi_agents.arena.failures import AgentFailedError, Failure, replayed
from koikoi_agents.arena.plan import DEFAULT_DEALS, Plan
from koikoi_agents.arena.pools import open_pool
from koikoi_agents.arena.statistics import Estimate, Moments
from koikoi_env import Rules
from koikoi_env.files import PathLike
from koikoi_env.records import Record, RecordWriter
from koikoi_env.rules import RulesLike

FORMAT_VERSION = 1


class DuelResult:
    """What agent `a` scored against agent `b`. Points are a mean for each match."""

    def __init__(self, plan: Plan, sides: tuple[Entrant, Entrant], stop_early: bool = False):
        self.a, self.b = (side.name for side in sides)
        self._plan, self._sides, self._stop_early = plan, sides, stop_early
        self._points = self._wins = self._draws = Moments()

    def add(self, pairs: NDArray[np.void]) -> None:
        self._points += Moments.of(pairs["points"])
        self._wins += Moments.of(pairs["wins"] / 2)
        self._draws += Moments.of(pairs["draws"] / 2)

    @property
    def deals(self) -> int:
        """How many deals were played, each twice."""
        return self._points.count

    @property
    def points(self) -> float:
        """`a`'s mean points a match."""
        return self._points.mean

    @property
    def points_ci95(self) -> list[float]:
        """The ends of the 95% interval of `points`."""
        return self.points_estimate.ci95

    @property
    def win_rate(self) -> float:
        """The share of matches that `a` won, from 0 to 1. A draw is not a win."""
        return self._wins.mean

    @property
    def win_rate_ci95(self) -> list[float]:
        """The ends of the 95% interval of `win_rate`."""
        return self.win_estimate.ci95

    @property
    def draw_rate(self) -> float:
        return self._draws.mean

    @property
    def winner(self) -> str | None:
        """The agent that wins more points, or None if the two are not separated."""
        return {1: self.a, 0: None, -1: self.b}[self.points_estimate.sign]

    @property
    def points_estimate(self) -> Estimate:
        first, second = (dataclasses.replace(side, name="") for side in self._sides)
        if first == second and not self._points.squares:  # A mirror match is even by symmetry.
            return Estimate(0.0, 0.0, 0.0)
        return statistics.mean_estimate(self._points, self._critical(), self._plan.max_points)

    @property
    def win_estimate(self) -> Estimate:
        return statistics.rate_estimate(self._wins, self._critical())

    def _critical(self) -> float:
        if self._stop_early and self._plan.deals > statistics.FIRST_LOOK:
            return statistics.sequential_critical_value(self.deals)
        return statistics.critical_value(self.deals)

    def figures(self) -> dict[str, Any]:
        keys = "a b deals points points_ci95 win_rate win_rate_ci95 draw_rate winner"
        return {key: getattr(self, key) for key in keys.split()}

    def to_dict(self) -> dict[str, Any]:
        """The figures, and under "settings" all that is needed to repeat them."""
        agents = [side.to_dict() for side in self._sides]
        settings = self._plan.to_dict() | {"stop_early": self._stop_early, "agents": agents}
        return {"version": FORMAT_VERSION, **self.figures(), "settings": settings}

    def __str__(self) -> str:
        plan = self._plan
        stopped = f" (stopped early, of {plan.deals:,})" if self.deals < plan.deals else ""
        lost = max(1 - self.win_rate - self.draw_rate, 0)
        verdict = f"{self.winner} wins more points" if self.winner else "not separated"
        return (
            f"{self.a} against {self.b}: {self.deals:,} deals from both seats{stopped}, "
            f"{plan.rules.name}, seed {plan.seed}{plan.luck_note}\n"
            f"  points a match  {self.points_estimate:+.2f}\n"
            f"  matches won     {self.win_estimate:.1%}, "
            f"drawn {self.draw_rate:.1%}, lost {lost:.1%}\n"
            f"  verdict         {verdict} (95% intervals)"
        )

    def __repr__(self) -> str:
        return f"<DuelResult: {self.a} against {self.b}, {self.points_estimate:+.2f} points>"


def duel(
    a: Any,
    b: Any,
    *,
    deals: int = DEFAULT_DEALS,
    rules: RulesLike = "standard",
    seed: int = 0,
    stop_early: bool = False,
    correct_luck: bool = False,
    record: PathLike | None = None,
    workers: int | None = None,
    ray: str | None = None,
    time_limit: float | None = None,
    chunk: int = 0,
    progress: bool = False,
) -> DuelResult:
    """Play `deals` matches between two specs or agent objects, and each again with seats swapped.

    `stop_early` ends the duel once the agents are separated, `correct_luck` takes the luck of the
    cards out of the points, and `record` names a new file for the games.

    `workers` is by default one for each core, or each CPU of the cluster at `ray`; a move in a
    worker may take `time_limit` seconds, by default 60. With `workers=1` and no `time_limit`,
    play stays in this process. `chunk` is how many deals are played in one batch.

    Raises `AgentFailedError` if an agent raises, moves illegally, hangs or kills its worker.
    """
    plan = Plan(
        rules=Rules.load(rules), deals=deals, seed=seed, chunk=chunk, correct_luck=correct_luck
    )
    if stop_early and not chunk:
        plan = dataclasses.replace(plan, chunk=min(plan.chunk, statistics.FIRST_LOOK))
    first_side = enter(a, plan.rules)
    sides = first_side, enter(b, plan.rules).apart_from([first_side])
    result = DuelResult(plan, sides, bool(stop_early))
    chunks = (
        Chunk(plan, sides, plan.deals_from(first), with_actions=record is not None)
        for first in plan.chunks()
    )
    with ExitStack() as stack:
        writer = None if record is None else stack.enter_context(RecordWriter(record))
        pool = stack.enter_context(open_pool(sides, workers, time_limit, ray))
        bar = stack.enter_context(progress_bar(plan.deals, progress))
        for played, outcome in pool.play(chunks):
            if isinstance(outcome, Failure):
                raise AgentFailedError(outcome)
            result.add(outcome.pairs)
            if writer:
                for game in _records(played, outcome):
                    writer.write(game)
            bar.update(len(played.deals))
            if stop_early and result.deals >= statistics.FIRST_LOOK and result.winner:
                break
    return result


def _records(chunk: Chunk, played: Played) -> Iterator[Record]:
    """Each deal's two games in turn."""
    a, b = (side.name for side in chunk.sides)
    for deal in range(len(chunk.deals)):
        for row, players in ((deal, (a, b)), (deal + len(chunk.deals), (b, a))):
            game = replayed(chunk.plan.rules, chunk.seeds.item(row), played.actions[row])
            yield Record.of(game, players)


def progress_bar(deals: int, wanted: bool, done: int = 0) -> "tqdm[Any]":
    return tqdm(total=deals, initial=done, unit=" deals", leave=False, disable=not wanted)
