"""The reference rows that ship with a released suite. `benchmarks/reference.py` adds to them."""

import json
from pathlib import Path
from typing import Any

from koikoi_agents.arena.statistics.estimates import Estimate
from koikoi_agents.benchmarking.duels import Against
from koikoi_agents.benchmarking.entries import Entry
from koikoi_agents.benchmarking.suite import Suite
from koikoi_env import KoiKoiError
from koikoi_env.config.files import check_version, configs_folder

FORMAT_VERSION = 1

Row = dict[str, Any]  # an entry's JSON, with a `note`, an `observation` and its release


def reference_file(suite: Suite) -> Path:
    return configs_folder() / "benchmarks" / "reference" / f"{suite.name}.json"


def reference_rows(suite: Suite) -> list[Row]:
    path = reference_file(suite)
    stored = json.loads(path.read_bytes()) if path.is_file() else {}
    if stored.get("suite_sha256") != suite.sha256:
        raise KoiKoiError(f"{suite.name} has no reference rows: only released suites do")
    check_version(path, stored["version"], FORMAT_VERSION)
    rows: list[Row] = stored["rows"]
    return rows


def entry_of_row(row: Row) -> Entry:
    """As much of a reference row, or of a stored entry, as the tables show."""
    return Entry(
        name=row["name"],
        runs=row["runs"],
        warnings=[] if "note" in row else row["warnings"],
        failure=row.get("failure"),
        estimate=None if row["score"] is None else _estimate(row, "score"),
        against={
            spec: Against(_estimate(found, "points"), _estimate(found, "win_rate"), {})
            for spec, found in row["against"].items()
        },
        search=row["search"] and _estimate(row["search"], "points"),
        note=row.get("note"),
        observation=row.get("observation"),
    )


def _estimate(figures: dict[str, Any], key: str) -> Estimate:
    return Estimate(figures[key], *figures[f"{key}_ci95"])
