"""Pictures of learning curves: one run's, and several sets' side by side."""

import io
import textwrap
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import EngFormatter

from koikoi_agents.arena.results.wording import points_unit
from koikoi_env import Rules

Metrics = list[dict[str, Any]]
CURVE_FILE = "learning_curve.png"
EXPLOITABILITY = "exploitability"
_DECISIONS = "decisions trained on"
_EXPLOITABILITY_LABEL = "exploitability, twins merged"


class Series(NamedTuple):
    """Runs that are drawn in one colour."""

    name: str
    rules: Rules
    runs: list[Metrics]
    unfinished: int

    def label(self, drawn: int) -> str:
        if drawn == len(self.runs) == 1:
            return _text(self.name) + " (unfinished)" * self.unfinished
        unfinished = f", {self.unfinished} unfinished" if self.unfinished else ""
        return f"{_text(self.name)} ({drawn} run{'s' * (drawn > 1)}{unfinished})"

    def measures(self) -> list[str | None]:
        """The opponents that it was measured against, and None for its exploitability."""
        rows = (row for run in self.runs for row in run if is_evaluation(row))
        return list(dict.fromkeys(row.get("against") for row in rows))


def is_evaluation(row: dict[str, Any]) -> bool:
    return "against" in row or EXPLOITABILITY in row


def learning_curve(evaluations: Metrics, rules: Rules) -> bytes:
    """A PNG of points and wins against each opponent, and of exploitability if it is known."""
    exact = [row for row in evaluations if EXPLOITABILITY in row]
    opponents = dict.fromkeys(row["against"] for row in evaluations if "against" in row)
    panels = 2 * bool(opponents) + bool(exact)
    figure = Figure(figsize=(5 * panels, 4), layout="constrained")
    (all_axes,) = figure.subplots(1, panels, squeeze=False)
    for opponent in opponents:
        rows = [row for row in evaluations if row.get("against") == opponent]
        steps, label = [row["steps"] for row in rows], _text(f"against {opponent}")
        for axes, key, scale in ((all_axes[0], "points", 1), (all_axes[1], "win_rate", 100)):
            axes.plot(steps, [row[key] * scale for row in rows], marker=".", label=label)
            low, high = np.array([row[f"{key}_ci95"] for row in rows], float).T * scale
            axes.fill_between(steps, low, high, alpha=0.2)
    if opponents:
        all_axes[0].axhline(0, color="grey", linewidth=0.8)
        all_axes[0].legend(frameon=False)
        _label(all_axes[0], _DECISIONS, points_unit(rules))
        _label(all_axes[1], _DECISIONS, "matches won (%)")
    if exact:
        points = [(row["steps"], row[EXPLOITABILITY]) for row in exact]
        all_axes[-1].plot(*zip(*points, strict=True), marker=".", color="black")
        all_axes[-1].set_ylim(bottom=0)
        _label(all_axes[-1], _DECISIONS, _EXPLOITABILITY_LABEL)
    bands = " Bands are 95% intervals." if opponents else ""
    return _png(figure, f"Rules: {_text(rules.name)}.{bands}")


def compared_curves(all_series: Sequence[Series]) -> bytes:
    """A PNG with a row for each measure. Scores under different rules never share a panel."""
    rows = dict.fromkeys((each.rules, key) for each in all_series for key in each.measures())
    figure = Figure(figsize=(10, 0.6 + 3.2 * len(rows)), layout="constrained")
    grid = figure.subplots(len(rows), 2, sharey="row", squeeze=False)
    for (rules, opponent), (by_steps, by_time) in zip(rows, grid, strict=True):
        key = EXPLOITABILITY if opponent is None else "points"
        for number, series in enumerate(all_series):
            if series.rules != rules or opponent not in series.measures():
                continue
            runs = [
                [row for row in run if key in row and row.get("against") == opponent]
                for run in series.runs
            ]
            runs = [run for run in runs if run]
            label = series.label(len(runs))
            style = {"color": f"C{number}", "linestyle": ("-", "--", ":")[number // 10 % 3]}
            _draw_runs(by_steps, runs, "steps", key, style)
            _draw_runs(by_time, runs, "seconds", key, style | {"label": f" {label}"})
        measure = _EXPLOITABILITY_LABEL if opponent is None else points_unit(rules)
        _label(by_steps, _DECISIONS, measure)
        _label(by_time, "seconds", "")
        against = "" if opponent is None else f"Against {opponent}. "
        by_steps.set_title(_text(f"{against}Rules: {rules.name}"), loc="left", fontsize=10)
        by_time.legend(frameon=False)
        if opponent is None:
            by_steps.set_ylim(bottom=0)
    return _png(figure, "Thin lines are single runs, and thick lines their means.")


def _draw_runs(axes: Axes, runs: list[Metrics], x: str, y: str, style: dict[str, Any]) -> None:
    curves = [np.array([(row[x], row[y]) for row in run], float).T for run in runs]
    for curve in curves:
        axes.plot(*curve, color=style["color"], linewidth=0.7, alpha=0.5, marker=".", markersize=3)
    # Only where every run has a value, or the mean would jump as runs drop out.
    places = np.unique(np.concatenate([curve[0] for curve in curves]))
    first, last = max(curve[0, 0] for curve in curves), min(curve[0, -1] for curve in curves)
    places = places[(first <= places) & (places <= last)]
    mean = np.mean([np.interp(places, *curve) for curve in curves], axis=0)
    axes.plot(places, mean, linewidth=2.2, **style)


def _label(axes: Axes, x: str, y: str) -> None:
    axes.set(xlabel=x, ylabel=y)
    if x == _DECISIONS:
        axes.xaxis.set_major_formatter(EngFormatter())
    axes.grid(alpha=0.3)
    axes.spines[["top", "right"]].set_visible(False)


def _text(text: str) -> str:
    """A user's words, kept short and out of matplotlib's mathematics."""
    return textwrap.fill(text, 60, max_lines=2, placeholder="…").replace("$", r"\$")


def _png(figure: Figure, title: str) -> bytes:
    figure.suptitle(title, wrap=True)
    picture = io.BytesIO()
    figure.savefig(picture, format="png", dpi=100)
    return picture.getvalue()
