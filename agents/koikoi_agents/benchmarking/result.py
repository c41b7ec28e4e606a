"""`BenchmarkResult`: the entries, in each form that they are shown and stored in."""

import copy
import dataclasses
import json
from typing import Any

from koikoi_agents.arena.matches.entrants import Entrant
from koikoi_agents.arena.matches.plan import release
from koikoi_agents.benchmarking import tables
from koikoi_agents.benchmarking.entries import Entry
from koikoi_agents.benchmarking.folder import Folder
from koikoi_agents.benchmarking.reference import Row, entry_of_row
from koikoi_agents.benchmarking.suite import Suite
from koikoi_env.config.files import atomic_write

FORMAT_VERSION = 1


class BenchmarkResult:
    """`entries` are in the order in which they were given, and `suite` is the suite's name.

    `reference` has the suite's reference rows as plain data, if they were asked for.
    """

    def __init__(
        self, suite: Suite, opponents: list[Entrant], entries: list[Entry], reference: list[Row]
    ) -> None:
        self.suite, self.entries, self.reference = suite.name, entries, reference
        self._suite, self._opponents = suite, opponents

    @property
    def warnings(self) -> list[str]:
        """Those of all the entries."""
        return list(dict.fromkeys(each for entry in self.entries for each in entry.warnings))

    def to_dict(self) -> dict[str, Any]:
        """Everything but the timings, which alone differ from run to run."""
        settings = self._suite.to_dict()
        for listed, opponent in zip(settings["opponents"], self._opponents, strict=True):
            listed["fingerprint"] = opponent.fingerprint
        return {
            "version": FORMAT_VERSION,
            "suite": self.suite,
            "suite_sha256": self._suite.sha256,
            "koikoi": release(),
            "entries": [entry.to_dict() for entry in self.entries],
            "reference": self.reference,
            "warnings": self.warnings,
            "settings": settings,
        }

    def to_markdown(self) -> str:
        return tables.as_markdown(self._suite, self._shown())

    def to_latex(self) -> str:
        return tables.as_latex(self._suite, self._shown())

    def __str__(self) -> str:
        return tables.as_text(self._suite, self._shown())

    def _shown(self) -> list[Entry]:
        if not self.reference:
            return self.entries
        return tables.best_first([*self.entries, *map(entry_of_row, self.reference)], self._suite)

    def __repr__(self) -> str:
        return f"<BenchmarkResult: {self.suite}, {', '.join(each.name for each in self.entries)}>"


def write_files(result: BenchmarkResult, folder: Folder) -> None:
    """The entries that the folder already has stay, unless the result has their names."""
    rows = {row["name"]: row for row in folder.earlier("results.json", "entries") or ()}
    seconds = folder.earlier("timings.json", "seconds_per_move") or {}
    entries = {
        name: dataclasses.replace(entry_of_row(row), seconds_per_move=seconds.get(name))
        for name, row in rows.items()
    }
    for entry in result.entries:
        entries[entry.name], rows[entry.name] = entry, entry.to_dict()
    whole = copy.copy(result)
    whole.entries = list(entries.values())
    seconds = {name: entry.seconds_per_move for name, entry in entries.items()}
    timings = {"version": FORMAT_VERSION, "seconds_per_move": seconds}
    for name, text in {
        "results.json": json.dumps(whole.to_dict() | {"entries": list(rows.values())}, indent=2),
        "results.md": whole.to_markdown(),
        "results.tex": whole.to_latex(),
        "timings.json": json.dumps(timings, indent=2),
    }.items():
        atomic_write(folder.path / name, f"{text}\n".encode(errors="backslashreplace"))
