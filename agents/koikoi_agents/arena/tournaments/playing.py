"""Playing any list of pairings to its end, resumably. A round robin is one such list."""

import logging
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from koikoi_agents.arena.duels import progress_bar, raise_warnings
from koikoi_agents.arena.matches.chunks import Chunk
from koikoi_agents.arena.matches.failures import Failure
from koikoi_agents.arena.results.pairings import Pairing
from koikoi_agents.arena.tournaments.journal import Journal
from koikoi_agents.arena.tournaments.journal_lines import Pairings
from koikoi_agents.arena.workers.pool import Pool, checked_time_limit, open_pool
from koikoi_agents.hosting.services import OutageError
from koikoi_env import KoiKoiError
from koikoi_env.config.files import PathLike, user_path
from koikoi_env.display.text import counted

_ROUNDING = 0.005  # of a deal's luck, between processors


def play_pairings(
    pairings: Sequence[Pairing],
    settings: Mapping[str, Any],
    *,
    out: PathLike | None = None,
    workers: int | None = None,
    ray: str | None = None,
    time_limit: float | None = None,
    progress: bool = False,
) -> None:
    """Afterwards each pairing has its whole `result`, or a `failure`.

    Each may have a plan of its own, but no two have the same names. `settings` are as `Journal`
    takes them, and the folder `out` gets the journal.
    """
    by_names = {pairing.names: pairing for pairing in pairings}
    entrants = list({side.name: side for each in pairings for side in each.sides}.values())
    journal = None if out is None else Journal(user_path(out), settings, by_names)
    failures = filter(None, (pairing.failure for pairing in pairings))
    if journal and any(failure.killed_worker for failure in (*journal.retries, *failures)):
        time_limit = checked_time_limit(time_limit)  # This keeps play out of the caller's process.
    with open_pool(entrants, workers, time_limit, ray) as pool:
        if journal:
            _verify(by_names, pool, journal)
            journal.start()
        try:
            _play(by_names, pool, journal, progress)
        except OutageError as error:
            hint = "Run this again to resume." if journal else "Only a run with --out can resume."
            raise OutageError(f"{str(error).removesuffix('.')}. {hint}") from None


def _play(pairings: Pairings, pool: Pool, journal: Journal | None, progress: bool) -> None:
    total = sum(pairing.plan.deals for pairing in pairings.values())
    done = total - sum(pairing.left for pairing in pairings.values())
    unit = next(iter(pairings.values()), Pairing).unit
    if done:
        logging.getLogger("koikoi").info(f"Resuming, with {done:,} of {counted(total, unit)} done.")

    def wanted(chunk: Chunk) -> bool:
        return pairings[chunk.names].failure is None

    chunks = (
        pairing.chunk(first)
        for pairing in pairings.values()
        if pairing.left
        for first in range(pairing.played, pairing.plan.deals, pairing.plan.chunk)
    )
    raised: set[str] = set()
    with progress_bar(total, progress, done, unit) as bar:
        for chunk, outcome in pool.play(chunks, wanted):
            pairing = pairings[chunk.names]
            if journal:
                journal.note(pairing, outcome)
            left = pairing.left
            pairing.add(outcome)
            raise_warnings(pairing.result.agents_warnings, raised)
            bar.update(left - pairing.left)


def _verify(pairings: Pairings, pool: Pool, journal: Journal) -> None:
    """Where no hash shows that both agents are the same, they must play again as they did."""
    again = {
        names: Pairing(pairing.plan, pairing.sides)
        for names, pairing in pairings.items()
        if journal.other_release or not all(side.is_known_by_its_files for side in pairing.sides)
        if not any(side.concurrency for side in pairing.sides)  # A server need not repeat itself.
    }
    chunks = (
        pairing.chunk(first)
        for pairing in map(pairings.__getitem__, again)
        for first in [
            *range(0, min(pairing.played, pairing.replayed), pairing.plan.chunk),
            *[pairing.played] * bool(pairing.failure),
        ]
    )
    for chunk, outcome in pool.play(chunks):
        before, now = pairings[chunk.names], again[chunk.names]
        if chunk.deals.start == before.played:  # It failed here, and must do so again.
            is_same = isinstance(outcome, Failure)
        else:
            now.add(outcome)
            old, new = (each.pairs[: chunk.deals.stop] for each in (before, now))
            # Releases may measure luck differently, and each is unbiased.
            has_points = not (chunk.plan.correct_luck and journal.other_release)
            keys = ["wins", "draws"] + ["points"] * has_points
            is_same = not now.failure and all(
                np.allclose(old[key], new[key], atol=_ROUNDING) for key in keys
            )
        if not is_same:
            raise KoiKoiError(
                f"{' against '.join(chunk.names)} now goes differently than in "
                f"{journal.path.parent}, so an agent has changed or draws at random without its "
                "seed: put it back as it was, or choose a new folder"
            )
