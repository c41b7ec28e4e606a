"""`benchmark`: measure every run that a folder does not already hold, and make the entries."""

import logging
from collections.abc import Sequence
from typing import Any, TypedDict

from koikoi_agents.arena.matches.entrants import Entrant
from koikoi_agents.arena.matches.failures import AgentFailedError
from koikoi_agents.arena.results.pairings import Pairing
from koikoi_agents.arena.tournaments.journal import Journal
from koikoi_agents.arena.tournaments.playing import play_pairings
from koikoi_agents.arena.workers.pool import checked_time_limit, checked_workers, open_pool
from koikoi_agents.benchmarking.candidates import candidates_of
from koikoi_agents.benchmarking.duels import enter_opponents, pairings_of
from koikoi_agents.benchmarking.entries import Measured, entry_of
from koikoi_agents.benchmarking.exact_jobs import measure_exactly
from koikoi_agents.benchmarking.folder import Folder, Gain
from koikoi_agents.benchmarking.reference import reference_rows
from koikoi_agents.benchmarking.result import BenchmarkResult, write_files
from koikoi_agents.benchmarking.suite import (
    DEFAULT_SUITE,
    EXPLOITABILITY,
    Suite,
    SuiteLike,
    load_suite,
)
from koikoi_agents.exploitability.search import search_exploitability
from koikoi_env import KoiKoiError
from koikoi_env.config.files import PathLike


class _Workers(TypedDict):
    workers: int | None
    ray: str | None
    time_limit: float | None


def benchmark(
    agents: Any = (),
    *,
    suite: SuiteLike = DEFAULT_SUITE,
    search: bool = False,
    reference: bool = False,
    out: PathLike | None = None,
    workers: int | None = None,
    ray: str | None = None,
    time_limit: float | None = None,
    progress: bool = False,
) -> BenchmarkResult:
    """Score agents on a frozen `suite`, such as "standard-v1" or "short-v1", or a file or dict.

    `agents` is a spec or an agent object, a list of them, or a dict of them by name. A folder of
    runs, or a list in an agent's place, is one entry, with an interval over its runs too.
    `search` adds the `search_exploitability` of each, and `reference` shows the entries among the
    suite's published results. The folder `out` gets the tables, in which the entries of earlier
    calls stay, and all that a later call needs to resume. The rest is as in `duel`.

    An agent that fails has no score, and its entry's `failure` says why.

    >>> [entry] = benchmark("random", suite="small-v1", workers=1).entries
    >>> round(entry.score, 4)  # This suite's score is the exploitability, in points a round.
    1.0182
    """
    chosen = load_suite(suite)
    if search and not chosen.search_deals:
        raise KoiKoiError(f"{chosen.name} has no column for the search exploiter")
    rows = reference_rows(chosen) if reference else []
    folder = None if out is None else Folder(out, chosen)
    candidates = candidates_of(agents, chosen.rules)
    if not (candidates or rows):
        raise KoiKoiError("name an agent to measure, or ask for the reference rows")
    runs = {
        run.name: folder.as_begun(run) if folder else run
        for candidate in candidates
        for run in candidate.runs
    }
    where = _Workers(workers=workers, ray=ray, time_limit=time_limit)
    work = _Work(chosen, folder, where, progress)
    measured = work.measure(list(runs.values()), search)
    entries = [
        entry_of(name, [measured[run.name] for run in its_runs], warnings, chosen)
        for name, its_runs, warnings in candidates
    ]
    result = BenchmarkResult(chosen, work.opponents, entries, rows)
    if folder:
        write_files(result, folder)
    return result


class _Work:
    def __init__(self, suite: Suite, folder: Folder | None, workers: _Workers, progress: bool):
        self._suite, self._folder, self._workers, self._progress = suite, folder, workers, progress
        self.opponents = [
            folder.as_begun(each) if folder else each for each in enter_opponents(suite)
        ]

    def measure(self, entrants: Sequence[Entrant], search: bool) -> dict[str, Measured]:
        """By each run's name. Whatever can be refused is refused before anything is written."""
        measured = {entrant.name: self._take_up(entrant, search) for entrant in entrants}
        checked_workers(entrants, **self._workers)
        if self._folder:
            self._folder.start()
        if self._suite.score == EXPLOITABILITY:
            self._respond_exactly([each for each in measured.values() if not each.gain])
            return measured
        for number, (name, run) in enumerate(measured.items(), 1):
            if self._progress and len(measured) > 1:
                logging.getLogger("koikoi").info(f"{name} ({number} of {len(measured)})")
            self._play(run)
            if search and not (run.failure or run.gain):
                self._search(run)
        return measured

    def _take_up(self, entrant: Entrant, search: bool) -> Measured:
        if self._folder is None:
            return Measured(entrant)
        if pairings := pairings_of(entrant, self._suite, self.opponents):
            by_names = {pairing.names: pairing for pairing in pairings}
            Journal(self._folder.of(entrant), self._journal_settings(pairings), by_names)
        is_exact = self._suite.score == EXPLOITABILITY
        gain = self._folder.kept(entrant) if search or is_exact else None
        # With no games to play again, only measuring shows that a user's code is the same.
        return Measured(
            entrant, gain=None if is_exact and not entrant.is_known_by_its_files else gain
        )

    def _journal_settings(self, pairings: Sequence[Pairing]) -> dict[str, Any]:
        sides = [pairings[0].sides[0], *(side for each in pairings for side in each.sides[1:])]
        return pairings[0].plan.to_dict() | {
            "time_limit": checked_time_limit(self._workers["time_limit"]),
            "agents": [side.to_dict() for side in sides],
        }

    def _play(self, run: Measured) -> None:
        run.pairings = pairings_of(run.entrant, self._suite, self.opponents)
        play_pairings(
            run.pairings,
            self._journal_settings(run.pairings),
            out=self._folder.of(run.entrant) if self._folder else None,
            progress=self._progress,
            **self._workers,
        )
        run.failure = next((str(each.failure) for each in run.pairings if each.failure), None)

    def _search(self, run: Measured) -> None:
        suite, name = self._suite, run.entrant.name
        try:
            found = search_exploitability(
                run.entrant,
                rules=suite.rules,
                deals=suite.search_deals,
                seed=suite.seed,
                progress=self._progress,
                **self._workers,
            )
        except AgentFailedError as error:
            run.warnings.append(f"Search has no figure for {name}: it {error.failure.problem}.")
        else:
            low, high = found.points_ci95
            self._keep(run, Gain(found.points, low, high, found.warnings))

    def _respond_exactly(self, runs: Sequence[Measured]) -> None:
        by_name = {run.entrant.name: run for run in runs}
        entrants = [run.entrant for run in runs]
        with open_pool(entrants, **self._workers) as pool:
            for entrant, found in measure_exactly(entrants, self._suite, pool, self._progress):
                if isinstance(found, str):
                    by_name[entrant.name].failure = found
                else:
                    self._keep(by_name[entrant.name], found)

    def _keep(self, run: Measured, found: Gain) -> None:
        run.gain = found
        if self._folder:
            self._folder.keep(run.entrant, found)
