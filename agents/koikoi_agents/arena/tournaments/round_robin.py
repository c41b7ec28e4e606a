"""`tournament`: a round robin in which every pairing plays the same deals."""

import itertools
import logging
import os
from collections.abc import Iterable, Mapping
from typing import Any

from koikoi_agents.arena.duels import progress_bar
from koikoi_agents.arena.matches.chunks import Chunk, Played
from koikoi_agents.arena.matches.plan import Plan
from koikoi_agents.arena.reports.tournament_files import write_report
from koikoi_agents.arena.results.pairings import Pairing
from koikoi_agents.arena.results.standings import TournamentResult
from koikoi_agents.arena.tournaments.journal import Journal
from koikoi_agents.arena.tournaments.lineup import enter_all, lineup_of, read_file
from koikoi_agents.arena.workers.pool import Pool
from koikoi_agents.arena.workers.pools import checked_time_limit, open_pool
from koikoi_env import Rules
from koikoi_env.config.files import PathLike, user_path
from koikoi_env.game.rules import RulesLike

Pairings = dict[tuple[str, str], Pairing]


def tournament(
    agents: Iterable[Any] | Mapping[str, Any] | PathLike,
    *,
    deals: int | None = None,
    rules: "RulesLike | None" = None,
    seed: int | None = None,
    correct_luck: bool | None = None,
    out: PathLike | None = None,
    workers: int | None = None,
    ray: str | None = None,
    time_limit: float | None = None,
    chunk: int | None = None,
    progress: bool = False,
) -> TournamentResult:
    """Play every agent against every other, and rate them.

    `agents` is a list of specs and agent objects, a dict of them by name, or a tournament file,
    whose settings the other arguments override. Those mean what they do in `duel`. The folder
    `out` gets the report, and a journal from which the same call resumes.

    An agent that fails is not rated, and is listed in the result's `failures`.
    """
    options: dict[str, Any] = (
        read_file(agents) if isinstance(agents, str | os.PathLike) else {"agents": agents}
    )
    given = {"deals": deals, "rules": rules, "seed": seed, "time_limit": time_limit, "chunk": chunk}
    given["correct_luck"] = correct_luck
    options |= {key: value for key, value in given.items() if value is not None}
    lineup, time_limit = lineup_of(options.pop("agents")), options.pop("time_limit", None)
    plan = Plan(rules=Rules.load(options.pop("rules", "standard")), **options)
    entrants = enter_all(lineup, plan.rules)
    settings = plan.to_dict() | {
        "time_limit": checked_time_limit(time_limit),
        "agents": [entrant.to_dict() for entrant in entrants],
    }
    pairings = {
        (a.name, b.name): Pairing(plan, (a, b)) for a, b in itertools.combinations(entrants, 2)
    }

    with open_pool(entrants, workers, time_limit, ray) as pool:
        journal = None if out is None else Journal(user_path(out), settings)
        if journal:
            journal.restore(pairings)
            _check_objects(pairings, pool, journal)
        _play(pairings, pool, journal, progress)

    result = TournamentResult(plan, settings, list(pairings.values()))
    if journal:
        write_report(result, journal.path.parent)
    return result


def _play(pairings: Pairings, pool: Pool, journal: Journal | None, progress: bool) -> None:
    total = sum(pairing.plan.deals for pairing in pairings.values())
    done = total - sum(pairing.left for pairing in pairings.values())
    if done:
        logging.getLogger("koikoi").info(f"Resuming, with {done:,} of {total:,} deals done.")

    def wanted(chunk: Chunk) -> bool:
        return pairings[chunk.names].failure is None

    chunks = (
        pairing.chunk(first)
        for pairing in pairings.values()
        for first in range(pairing.played, pairing.plan.deals, pairing.plan.chunk)
    )
    with progress_bar(total, progress, done) as bar:
        for chunk, outcome in pool.play(chunks, wanted):
            pairing = pairings[chunk.names]
            if journal:
                journal.note(pairing, outcome)
            left = pairing.left
            pairing.add(outcome)
            bar.update(left - pairing.left)


def _check_objects(pairings: Pairings, pool: Pool, journal: Journal) -> None:
    """No file says what an agent object is, so on resuming it must play its first chunk alike."""
    chunks = (
        pairing.chunk(0)
        for pairing in pairings.values()
        if pairing.played and any(side.spec is None for side in pairing.sides)
    )
    for chunk, outcome in pool.play(chunks):
        before = pairings[chunk.names].pairs[: len(chunk.deals)]
        if not isinstance(outcome, Played) or (outcome.pairs != before).any():
            raise journal.refusal(f"{' against '.join(chunk.names)} now goes differently")
