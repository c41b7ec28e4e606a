"""Pieces of text that results share."""

import unicodedata
from collections.abc import Iterable, Sequence

from koikoi_agents.arena.matches.plan import Plan


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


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


def warning_lines(warnings: Iterable[str]) -> str:
    return "\n".join(f"warning: {warning}" for warning in warnings)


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
