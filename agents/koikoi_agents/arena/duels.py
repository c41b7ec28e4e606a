"""`duel`: one agent against another, each deal from both seats."""

import dataclasses
import warnings
from collections.abc import Callable, Iterable
from contextlib import ExitStack, closing
from typing import Any

from tqdm import tqdm

from koikoi_agents.arena.matches.chunks import Chunk
from koikoi_agents.arena.matches.entrants import enter, with_room_for_requests
from koikoi_agents.arena.matches.failures import AgentFailedError, Failure
from koikoi_agents.arena.matches.move_log import never
from koikoi_agents.arena.matches.plan import DEFAULT_DEALS, Plan
from koikoi_agents.arena.results.duel import DuelResult
from koikoi_agents.arena.results.recording import Recording
from koikoi_agents.arena.statistics import estimates
from koikoi_agents.arena.workers.pool import open_pool
from koikoi_env import RecordWriter, Rules
from koikoi_env.config.files import PathLike
from koikoi_env.game.rules import RulesLike


def duel(
    a: Any,
    b: Any,
    *,
    deals: int = DEFAULT_DEALS,
    rules: RulesLike = "standard",
    seed: int = 0,
    stop_early: bool = False,
    correct_luck: bool = False,
    on_illegal: str = "fail",
    unpaired: bool = False,
    record: PathLike | None = None,
    workers: int | None = None,
    ray: str | None = None,
    time_limit: float | None = None,
    chunk: int = 0,
    progress: bool = False,
    interrupt: Callable[[], bool] | None = None,
) -> DuelResult:
    """Play `deals` matches between the agents `a` and `b`, and each again with the seats swapped.

    `stop_early` ends the duel once a 95% confidence sequence, which stays valid however often it is
    checked, excludes zero. `correct_luck` subtracts an estimate of the luck of the cards. `record`
    names a new file for the games. `on_illegal` says what an illegal or unreadable answer means:
    "fail", "forfeit" the match, or a "random" move. `unpaired` deals new cards for the swapped
    seats, for agents that might remember the old.

    `workers` is by default one for each core, or each CPU of the cluster at `ray`; a move in a
    worker may take `time_limit` seconds, by default 60. With `workers=1` and no `time_limit`,
    play stays in this process. `chunk` is how many deals are played in one batch; 0 chooses it.

    Raises `AgentFailedError` if an agent raises, moves illegally, hangs or kills its worker,
    and `InterruptedError` once `interrupt()`, which is asked between moves, is true.

    >>> duel("greedy", "random", deals=1000, workers=1)
    <DuelResult: greedy against random, +2.43 [+2.21, +2.65] points>
    """
    plan = Plan(
        rules=Rules.load(rules),
        deals=deals,
        seed=seed,
        chunk=chunk,
        correct_luck=correct_luck,
        on_illegal=on_illegal,
        unpaired=unpaired,
    )
    if stop_early and not chunk:
        plan = dataclasses.replace(plan, chunk=min(plan.chunk, estimates.FIRST_LOOK))
    first_side = enter(a, plan.rules)
    sides = first_side, enter(b, plan.rules).apart_from([first_side])
    plan = plan if chunk else with_room_for_requests(plan, sides)
    result = DuelResult(plan, sides, bool(stop_early))
    chunks = (
        Chunk(plan, sides, plan.deals_from(first), with_actions=record is not None)
        for first in plan.chunks()
    )
    raised: set[str] = set()
    with ExitStack() as stack:
        recording = None
        if record is not None:
            writer = stack.enter_context(RecordWriter(record))
            recording = stack.enter_context(closing(Recording(writer)))
        pool = stack.enter_context(open_pool(sides, workers, time_limit, ray, interrupt or never))
        bar = stack.enter_context(progress_bar(plan.deals, progress))
        for played, outcome in pool.play(chunks):
            if isinstance(outcome, Failure):
                raise AgentFailedError(outcome)
            result.take(outcome)
            raise_warnings(result.agents_warnings, raised)
            if recording:
                recording.add(played, outcome.result)
            bar.update(len(played.deals))
            if stop_early and result.is_settled:
                break
    if recording:
        result.other_warnings += recording.warnings
    return result


def raise_warnings(sentences: Iterable[str], raised: set[str]) -> None:
    """Pass the agents' new warnings on at once, since a long run may not be worth finishing."""
    for sentence in sentences:
        if sentence not in raised:
            raised.add(sentence)
            warnings.warn(sentence, stacklevel=1)


def progress_bar(deals: int, wanted: bool, done: int = 0, unit: str = "deal") -> "tqdm[Any]":
    return tqdm(total=deals, initial=done, unit=f" {unit}s", leave=False, disable=not wanted)
