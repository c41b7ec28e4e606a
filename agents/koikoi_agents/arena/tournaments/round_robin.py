"""`tournament`: a round robin in which every pairing plays the same deals, unless unpaired."""

import dataclasses
import itertools
import math
from collections.abc import Iterable, Mapping
from typing import Any

from koikoi_agents.arena.matches.deals import plans_by_pairing
from koikoi_agents.arena.matches.entrants import Entrant, with_room_for_requests
from koikoi_agents.arena.matches.plan import CHUNKS, MOST_ROUNDS_A_CHUNK, Plan
from koikoi_agents.arena.reports.tournament_files import write_report
from koikoi_agents.arena.results.pairings import Pairing
from koikoi_agents.arena.results.standings import TournamentResult
from koikoi_agents.arena.tournaments.journal import begun_in
from koikoi_agents.arena.tournaments.lineup import enter_all, lineup_of, options_of
from koikoi_agents.arena.tournaments.playing import play_pairings
from koikoi_agents.arena.workers.pool import checked_time_limit
from koikoi_env import Rules
from koikoi_env.config.files import PathLike, user_path
from koikoi_env.game.rules import RulesLike


def tournament(
    agents: Iterable[Any] | Mapping[str, Any] | PathLike,
    *,
    deals: int | None = None,
    rules: "RulesLike | None" = None,
    seed: int | None = None,
    correct_luck: bool | None = None,
    on_illegal: str | None = None,
    unpaired: bool | None = None,
    out: PathLike | None = None,
    workers: int | None = None,
    ray: str | None = None,
    time_limit: float | None = None,
    chunk: int | None = None,
    progress: bool = False,
) -> TournamentResult:
    """Play every agent against every other, and rate them.

    `agents` is a list of specs and agent objects, a dict of them by name, or a tournament file,
    which more agents may follow in a list. A folder of models or runs stands for each of them.
    The folder `out` gets the report, and a journal from which the same call resumes. The other
    arguments are as in `duel`, and override the file's settings; `deals` is for each pairing.

    An agent that fails is not rated, and is listed in the result's `failures`.

    >>> result = tournament(["random", "greedy", "heuristic"], deals=500, workers=1)
    >>> [standing.name for standing in result.standings]
    ['heuristic', 'greedy', 'random']
    """
    options = options_of(agents)
    given = {"deals": deals, "rules": rules, "seed": seed, "time_limit": time_limit, "chunk": chunk}
    given |= {"correct_luck": correct_luck, "on_illegal": on_illegal, "unpaired": unpaired}
    options |= {key: value for key, value in given.items() if value is not None}
    lineup, time_limit = lineup_of(options.pop("agents")), options.pop("time_limit", None)
    plan = Plan(rules=Rules.load(options.pop("rules", "standard")), **options)
    begun = begun_in(out)
    entrants = [
        entrant.as_begun(begun.fingerprints.get(entrant.name), plan.rules)
        for entrant in enter_all(lineup, plan.rules)
    ]
    if not options.get("chunk"):
        plan = dataclasses.replace(plan, chunk=begun.chunk or _chunk_for(plan, entrants))
    settings = plan.to_dict() | {
        "time_limit": checked_time_limit(time_limit),
        "agents": [entrant.to_dict() for entrant in entrants],
    }
    sides = list(itertools.combinations(entrants, 2))
    pairings = list(map(Pairing, plans_by_pairing(plan, len(sides)), sides))
    play_pairings(
        pairings,
        settings,
        out=out,
        workers=workers,
        ray=ray,
        time_limit=time_limit,
        progress=progress,
    )
    result = TournamentResult(plan, settings, pairings)
    if out is not None:
        write_report(result, user_path(out))
    return result


def _chunk_for(plan: Plan, entrants: list[Entrant]) -> int:
    """Each agent's games make as many chunks as a duel's, over all of its pairings."""
    if any(entrant.concurrency for entrant in entrants):  # An outage loses a chunk's requests.
        return with_room_for_requests(plan, entrants).chunk
    in_a_pairing = math.ceil(CHUNKS / (len(entrants) - 1))
    return min(math.ceil(plan.deals / in_a_pairing), MOST_ROUNDS_A_CHUNK)
