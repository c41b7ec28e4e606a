"""The learning-curve picture."""

import io
from typing import Any

import numpy as np
from matplotlib.figure import Figure
from matplotlib.ticker import EngFormatter

from koikoi_agents.network.weights import Weights


def learning_curve(evaluations: list[dict[str, Any]], weights: Weights) -> bytes:
    """A PNG of points and wins against each opponent, as training went on."""
    figure = Figure(figsize=(10, 4), layout="constrained")
    points_axes, wins_axes = figure.subplots(1, 2)
    for opponent in dict.fromkeys(row["against"] for row in evaluations):
        rows = [row for row in evaluations if row["against"] == opponent]
        steps = [row["steps"] for row in rows]
        label = f"against {opponent}".replace("$", r"\$")
        for axes, key, scale in ((points_axes, "points", 1), (wins_axes, "win_rate", 100)):
            axes.plot(steps, [row[key] * scale for row in rows], marker=".", label=label)
            low, high = np.array([row[f"{key}_ci95"] for row in rows], float).T * scale
            axes.fill_between(steps, low, high, alpha=0.2)

    points_axes.axhline(0, color="grey", linewidth=0.8)
    points_axes.set_ylabel("points a match")
    wins_axes.set_ylabel("matches won (%)")
    for axes in (points_axes, wins_axes):
        axes.set_xlabel("decisions trained on")
        axes.xaxis.set_major_formatter(EngFormatter())
        axes.grid(alpha=0.3)
        axes.spines[["top", "right"]].set_visible(False)
    points_axes.legend(frameon=False)
    figure.suptitle(f"Rules: {weights.rules.name}. Bands are 95% intervals.", wrap=True)
    picture = io.BytesIO()
    figure.savefig(picture, format="png", dpi=100)
    return picture.getvalue()
