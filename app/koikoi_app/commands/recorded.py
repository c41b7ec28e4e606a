"""How `replay` and `review` read files of records, and what both show of one."""

import argparse
import sys
from collections.abc import Iterator
from itertools import islice
from pathlib import Path

from koikoi_agents.analysis.review import printable
from koikoi_env import Phase, Record, RecordError, read_records
from koikoi_env.config.settings import whole_number
from koikoi_env.records.playback import replayed_rounds
from koikoi_env.records.reader import record_files


class RecordFiles:
    """Those that a command names. What is bad is reported, and the rest is still read."""

    def __init__(self, command: str, args: argparse.Namespace) -> None:
        self._command, self._names = command, args.files
        self.chosen = None if args.game is None else whole_number("--game", args.game, 1)
        self.errors = 0

    def __iter__(self) -> Iterator[Path]:
        for name in self._names:
            try:
                yield from record_files(name)
            except RecordError as error:
                self._report(error)

    def games(self, path: Path, most: int | None = None) -> Iterator[tuple[int, Record]]:
        """A file's good games, numbered from 1. They must reach to the `chosen` one."""
        number, errors = 0, self.errors
        for number, record in enumerate(islice(read_records(path, on_error=self._report), most), 1):
            yield number, record
        if number < (self.chosen or 1) and self.errors == errors:
            missing = f"there is no game {self.chosen}, only {number:,}"
            self._report(RecordError(f"{path}: {missing if number else 'it holds no games'}"))

    def _report(self, error: RecordError) -> None:
        self.errors += 1
        sys.stdout.flush()
        print(f"koikoi {self._command}: error: {error}", file=sys.stderr)


def player_labels(record: Record) -> list[str]:
    return [f"{printable(name)} [{seat}]" for seat, name in enumerate(record.players)]


def heading(record: Record) -> str:
    return f"{' against '.join(player_labels(record))}. Rules: {record.rules.name}."


def score_line(record: Record, seat: int = 0) -> str:
    """A seat's net points: "Score for you [0]: +12 in all; by round +15, 0, -3"."""
    by_round = [
        _signed(round.points[seat]) if round.view(0).phase is Phase.OVER else "unfinished"
        for round, _ in replayed_rounds(record)
    ]
    total = _signed(record.scores[seat])
    return (
        f"Score for {player_labels(record)[seat]}: {total} in all; by round {', '.join(by_round)}"
    )


def _signed(points: int) -> str:
    return f"{points:+}" if points else "0"
