"""Pieces of text that results share."""

import unicodedata
from collections.abc import Callable, Iterable, Mapping, Sequence

from koikoi_agents.arena.matches.failures import Failure, first_few
from koikoi_agents.arena.matches.plan import Plan
from koikoi_agents.arena.statistics import breakdown
from koikoi_agents.arena.statistics.estimates import Estimate
from koikoi_env import Rules
from koikoi_env.display.text import counted


def duration(seconds: float | None) -> str:
    if seconds is None:
        return "-"
    for unit, size in (("us", 1e-6), ("ms", 1e-3)):
        if seconds < 999 * size:
            return f"{seconds / size:.3g} {unit}"
    return f"{seconds:.3g} s"


def illegal_answers_warning(name: str, count: int, plan: Plan) -> str:
    gave = f"{name} gave {counted(count, 'illegal or unreadable answer')}"
    if plan.on_illegal == "random":
        return f"{gave}, for which random moves were played."
    return (
        f"{gave}. Each forfeited a match at {counted(plan.max_points, 'point')}, which no real "
        "loss can exceed, so read the wins rather than the points."
    )


def deals_played(deals: int, plan: Plan, each: str = "") -> str:
    if plan.unpaired:
        return f"{2 * deals:,} unpaired matches{each}"
    return f"{counted(deals, 'deal')}{each} from both seats"


def points_unit(rules: Rules) -> str:
    return "points a match" if rules.rounds > 1 else "points a round"


def roles(rules: Rules) -> tuple[str, str]:
    if rules.rounds > 1:
        return "as first dealer", "as first non-dealer"
    return "as dealer", "as non-dealer"


def figure(estimate: Estimate, form: str, written: Callable[[Estimate, str], str] = format) -> str:
    """An exact one has no interval to show."""
    is_exact = estimate.low == estimate.high
    return format(estimate.value, form) if is_exact else written(estimate, form)


def breakdown_titles(rules: Rules) -> dict[str, str]:
    """By key, for the figures of a breakdown that are points."""
    titles = dict(zip(breakdown.POINTS_BY_DEALER, roles(rules), strict=True))
    if rules.rounds > 1:
        titles[breakdown.PER_ROUND] = "a round"
    return {key: f"points {title}" for key, title in titles.items()}


def breakdown_table(
    header: str, rows: Iterable[tuple[str, str, Mapping[str, Estimate]]], rules: Rules
) -> str:
    titles = breakdown_titles(rules)
    cells = [
        (a, b, *(figure(parts[key], "+.2f") for key in titles)) for a, b, parts in rows if parts
    ]
    return table("|".join([header, *titles.values()]), cells)


def notes(warnings: Iterable[str], bad_answers: Iterable[Failure]) -> str:
    lines = [f"warning: {warning}" for warning in warnings]
    return "\n".join(lines + [f"first bad answer: {each}" for each in first_few(bad_answers, 1)])


def table(header: str, rows: Sequence[Sequence[str]]) -> str:
    if not rows:
        return ""
    lines = [header.split("|"), *rows]
    widths = [max(map(_width, column)) for column in zip(*lines, strict=True)]
    return "\n".join("  ".join(map(_padded, line, widths)).rstrip() for line in lines)


def _padded(text: str, width: int) -> str:
    return text + " " * (width - _width(text))


def _width(text: str) -> int:
    """In a terminal, where a Chinese character takes two columns."""
    return len(text) + sum(unicodedata.east_asian_width(letter) in "WF" for letter in text)
