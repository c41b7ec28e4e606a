"""Make the entries of a benchmark's result rows of its suite's reference table.

koikoi benchmark --runs dmc runs/dmc --out runs/scores
python -m benchmarks.reference runs/scores/results.json --observation moves --note "30 s of a core"
"""

import argparse
import json
import sys
from pathlib import Path
from typing import Any

from koikoi_agents.benchmarking.reference import (
    FORMAT_VERSION,
    Row,
    entry_of_row,
    reference_file,
    reference_rows,
)
from koikoi_agents.benchmarking.suite import DEFAULT_SUITE, load_suite
from koikoi_agents.benchmarking.tables import best_first, score_cell
from koikoi_env import KoiKoiError
from koikoi_env.config import toml_files
from koikoi_env.config.files import atomic_write
from koikoi_env.game.observations import KINDS

PAGE = Path(__file__).parents[1] / "docs" / "benchmark.md"
_START = "<!-- python -m benchmarks.reference writes this table -->\n"
_END = "<!-- end of the table -->"


def add_rows(result: dict[str, Any], note: str, observation: str | None = None) -> Path:
    """A row takes the place of one with its name."""
    is_released = result["suite"] in toml_files.shipped("benchmarks")
    if not is_released or (suite := load_suite(result["suite"])).sha256 != result["suite_sha256"]:
        raise KoiKoiError(f"{result['suite']} is not a released suite")
    path = reference_file(suite)
    rows = {row["name"]: row for row in (reference_rows(suite) if path.exists() else [])}
    for entry in result["entries"]:
        about = {"note": note, "observation": observation, "koikoi": result["koikoi"]}
        rows[entry["name"]] = about | _row(entry)
    table = {"version": FORMAT_VERSION, "suite": suite.name, "suite_sha256": suite.sha256}
    atomic_write(path, json.dumps(table | {"rows": list(rows.values())}, indent=1) + "\n")
    return path


def _row(entry: dict[str, Any]) -> Row:
    """Without what could name the paths of one machine."""
    if entry["failure"]:
        raise KoiKoiError(f"{entry['name']} has no score: {entry['failure']}")
    runs = [{key: run[key] for key in ("fingerprint", "score")} for run in entry["runs"]]
    left_out = "failure", "warnings", "bad_answers", "assumptions"
    return {key: entry[key] for key in entry if key not in left_out} | {"runs": runs}


def overview() -> str:
    """Every row's score on every suite, as the docs show it."""
    suites = [load_suite(name) for name in toml_files.shipped("benchmarks")]
    suites.sort(key=lambda suite: suite.name != DEFAULT_SUITE)
    cells: dict[tuple[str, str], dict[str, str]] = {}
    for suite in suites:
        for entry in best_first(map(entry_of_row, reference_rows(suite)), suite):
            label = f"`{entry.name}`", entry.observation or ""
            cells.setdefault(label, {})[suite.name] = score_cell(entry, suite)
    names = [suite.name for suite in suites]
    rows = [
        ["agent", "observation", *(f"`{name}`" for name in names)],
        ["---", "---", *["---:"] * len(names)],
    ]
    rows += [[*label, *(row.get(name, "") for name in names)] for label, row in cells.items()]
    return "".join(f"| {' | '.join(row)} |\n" for row in rows)


def write_overview() -> None:
    before, _, rest = PAGE.read_text("utf-8").partition(_START)
    atomic_write(PAGE, f"{before}{_START}\n{overview()}\n{rest[rest.index(_END) :]}")


def main() -> None:
    parser = argparse.ArgumentParser(
        prog="python -m benchmarks.reference",
        description=__doc__,
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    parser.add_argument("result", type=Path, help="what `koikoi benchmark --json` printed")
    parser.add_argument("--note", default="", help="what a reader must know, such as the budget")
    parser.add_argument("--observation", choices=KINDS, help="the one that a network reads")
    args = parser.parse_args()
    try:
        result = json.loads(args.result.read_bytes())
        print(add_rows(result, args.note, args.observation))
    except (OSError, ValueError) as error:
        parser.exit(2, f"{args.result}: {error}\n")
    write_overview()
    for warning in result["warnings"]:
        print(f"Not kept, so put it in the note if it matters: {warning}", file=sys.stderr)


if __name__ == "__main__":
    main()
