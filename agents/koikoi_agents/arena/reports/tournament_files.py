"""A tournament's files: JSON, CSV and one page that needs nothing else."""

import codecs
import csv
import io
import json
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

from koikoi_agents.arena.results.standings import FORMAT_VERSION, TournamentResult
from koikoi_agents.arena.results.wording import breakdown_titles, duration, points_unit
from koikoi_agents.arena.statistics import style
from koikoi_agents.arena.statistics.estimates import Estimate
from koikoi_env.config.files import atomic_write
from koikoi_env.display.rules import rules_changes
from koikoi_env.records import Record


def write_report(result: TournamentResult, folder: Path) -> None:
    data = result.to_dict()
    leaderboard = [row.to_dict() for row in result.standings]
    for columns, row in zip(leaderboard, result.standings, strict=True):
        columns["style"] = row.style | {style.SECONDS_PER_MOVE: row.seconds_per_move}
    files = {
        "results.json": json.dumps(data, indent=2) + "\n",
        "leaderboard.csv": _csv(leaderboard, "illegal_answers"),
        "pairings.csv": _csv(data["pairings"], "illegal_a"),
        "failures.jsonl": _positions(result),
        "report.html": _page(result),
    }
    for name, text in files.items():
        _put(folder / name, text.encode(errors="replace"))
        if name.endswith(".csv"):
            # Spreadsheets need a byte-order mark to read UTF-8, and programs trip over one.
            marked = codecs.BOM_UTF8 + text.encode(errors="replace") if text else b""
            _put(folder / name.replace(".csv", "-spreadsheet.csv"), marked)


def _put(path: Path, data: bytes) -> None:
    if data:
        atomic_write(path, data)
    else:  # An earlier report's would be stale.
        path.unlink(missing_ok=True)


def _positions(result: TournamentResult) -> str:
    lines = []
    for failure in result.failures:
        if failure.seed is not None:
            game, names = failure.game(), (failure.agent, failure.opponent)
            lines.append(Record.of(game, names[::-1] if game.player else names).to_json() + "\n")
    return "".join(lines)


def _csv(rows: Iterable[Mapping[str, Any]], first_later_column: str) -> str:
    """Later columns stand after "version", so that the earlier keep their places."""
    table = [{**_columns(row), "version": FORMAT_VERSION} for row in rows]
    if not table:
        return ""
    *columns, version = table[0]
    columns.insert(columns.index(first_later_column), version)
    text = io.StringIO()
    writer = csv.DictWriter(text, columns, quoting=csv.QUOTE_NONNUMERIC)
    writer.writeheader()
    writer.writerows(table)
    return text.getvalue()


def _columns(row: Mapping[str, Any]) -> dict[str, Any]:
    columns: dict[str, Any] = {}
    for key, value in row.items():
        if key.endswith("_ci95"):
            columns[f"{key}_low"], columns[f"{key}_high"] = value or (None, None)
        elif isinstance(value, Mapping):
            columns |= value
        else:
            columns[key] = _inert(" | ".join(value) if isinstance(value, list) else value)
    return columns


def _inert(cell: Any) -> Any:
    """Text that a spreadsheet would run as a formula, marked as text."""
    is_formula = isinstance(cell, str) and cell.lstrip().startswith(tuple("=+-@＝＋－＠"))
    return f"'{cell}" if is_formula else cell


def _page(result: TournamentResult) -> str:
    import jinja2  # slow to import

    cells = {}  # of the heat map: points and win rate, from the side of the row
    for duel in result.duels:
        value, low, high = points = duel.points_estimate
        cells[duel.a, duel.b] = points, duel.win_rate
        cells[duel.b, duel.a] = Estimate(0 - value, 0 - high, 0 - low), duel.loss_rate
    rated = [row.name for row in result.standings]
    everyone = [agent["name"] for agent in result.settings["agents"]]
    preset, changes = rules_changes(result.rules)

    environment = jinja2.Environment(
        loader=jinja2.FileSystemLoader(Path(__file__).parent),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters["as"] = lambda value, spec: "-" if value is None else format(value, spec)
    environment.filters["duration"] = duration
    return environment.get_template("report.html.jinja").render(
        result=result,
        preset=preset,
        changes=changes,
        version=FORMAT_VERSION,
        names=list(dict.fromkeys(rated + everyone)),
        cells=cells,
        hottest=max((abs(points.value) for points, _ in cells.values()), default=0) or 1,
        reach=max((abs(end) for row in result.standings for end in row.rating), default=0) or 1,
        points_unit=points_unit(result.rules),
        breakdown_titles=breakdown_titles(result.rules),
        statistics=style.STATISTICS,
        yaku_shares=style.yaku_shares(result.rules),
        settings=json.dumps(result.settings, indent=2, ensure_ascii=False),
    )
