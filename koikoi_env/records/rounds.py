"""Records as columns, one row a round, for analysis."""

from collections.abc import Iterable, Iterator
from typing import Any

import numpy as np

from koikoi_env.arrays import NDArray
from koikoi_env.display.scoring import ending, paid_yaku
from koikoi_env.records.reader import ErrorHandler, Source, read_sources
from koikoi_env.records.record import Record

NOBODY = -1
_TEXTS = ("player_0", "player_1", "ending", "yaku")
_COLUMNS = (
    "game", "player_0", "player_1", "round", "month", "dealer", "winner", "ending", "yaku", "total",
    "calls", "winner_calls", "length", "payment",
)  # fmt: skip


def read_rounds(
    paths: Source | Iterable[Source], *, on_error: ErrorHandler | None = None
) -> dict[str, NDArray[Any]]:
    """The finished rounds in `paths` (files, folders or records), as columns for a data frame.

    Each column has a row for each round: docs/records.md lists them.
    """
    columns: dict[str, list[object]] = {name: [] for name in _COLUMNS}
    for number, record in enumerate(read_sources(paths, on_error), 1):
        for row in _rows(number, record):
            for name, column in columns.items():
                column.append(row[name])
    return {
        name: np.array(column, object if name in _TEXTS else np.int64)
        for name, column in columns.items()
    }


def _rows(number: int, record: Record) -> Iterator[dict[str, object]]:
    # Replaying an unfinished match deals on, perhaps a lucky hand that nobody ever held.
    for round in record.replay().history[: len(record.rounds)]:
        view, payment = round.view(0), max(round.points)
        winner = round.points.index(payment) if payment else NOBODY
        yaku = paid_yaku(view, winner) if payment else {}
        yield {
            "game": number,
            "player_0": record.players[0],
            "player_1": record.players[1],
            "round": view.round,
            "month": view.month,
            "dealer": view.dealer,
            "winner": winner,
            "ending": ending(view),
            "yaku": "|".join(yaku),
            "total": sum(yaku.values()),
            "calls": sum(view.calls),
            "winner_calls": view.calls[winner] if payment else 0,
            "length": len(view.turns),
            "payment": payment,
        }
