"""`duel`: one agent against another, each deal from both seats."""

import dataclasses
from collections.abc import Iterator
from contextlib import ExitStack
from typing import Any

from tqdm import tqdm

from koikoi_agents.arena.matches.chunks import Chunk, Played
from koikoi_agents.arena.matches.entrants import enter
from koikoi_agents.arena.matches.failures import AgentFailedError, Failure, replayed
from koikoi_agents.arena.matches.plan import DEFAULT_DEALS, Plan
from koikoi_agents.arena.results.duel import DuelResult
from koikoi_agents.arena.statistics import estimates
from koikoi_agents.arena.workers.pools import open_pool
from koikoi_env import Rules
from koikoi_env.config.files import PathLike
from koikoi_env.game.rules import RulesLike
from koikoi_env.records import Record, RecordWriter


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
        plan = dataclasses.replace(plan, chunk=min(plan.chunk, estimates.FIRST_LOOK))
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
            if stop_early and result.deals >= estimates.FIRST_LOOK and result.winner:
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
