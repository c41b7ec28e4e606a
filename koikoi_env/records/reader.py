"""Streaming checked records out of files, one game in memory at a time."""

import io
import json
import os
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path
from typing import Any

from koikoi_env.config.files import BAD_BYTE, NOT_UNICODE, PathLike, decoded, user_path
from koikoi_env.errors import KoiKoiError, shown
from koikoi_env.records.errors import RecordError, placed
from koikoi_env.records.koikoi_ai import from_koikoi_ai, is_koikoi_ai
from koikoi_env.records.native import from_native
from koikoi_env.records.record import Record

SIZE_LIMIT = 2_000_000  # Characters in one game's JSON. A match of 1,000 rounds takes an eighth.
SUFFIXES = (".json", ".jsonl")

Source = PathLike | Record
ErrorHandler = Callable[[RecordError], object]


def read_records(path: PathLike, *, on_error: ErrorHandler | None = None) -> Iterator[Record]:
    """The games in a file or a folder, in our format or KoiKoi-AI's, each replayed and checked.

    A bad game raises `RecordError` once the games before it have been delivered. With `on_error`,
    the error goes to that function instead and reading carries on.

    >>> Game(seed=7).save("games.jsonl", players=["Ann", "Bo"])
    >>> [record.players for record in read_records("games.jsonl")]
    [('Ann', 'Bo')]
    """
    for file in record_files(path):
        for outcome in _outcomes(file):
            if isinstance(outcome, Record):
                yield outcome
            elif on_error is None:
                raise outcome
            else:
                on_error(outcome)


def read_sources(
    sources: Source | Iterable[Source], on_error: ErrorHandler | None
) -> Iterator[Record]:
    """The games in one or several files, folders or `Record`s."""
    several = isinstance(sources, Iterable) and not isinstance(sources, str | bytes | os.PathLike)
    listed: Any = sources if several else [sources]
    for source in listed:
        if isinstance(source, Record):
            yield source
        else:
            yield from read_records(source, on_error=on_error)


def record_files(path: PathLike) -> list[Path]:
    """The file itself, or a folder's record files by name. Subfolders are not searched."""
    path = user_path(path)
    if not path.is_dir():
        return [path]
    files = sorted(
        file
        for file in path.iterdir()
        if file.suffix.lower() in SUFFIXES and file.is_file() and not file.name.startswith(".")
    )
    if not files:
        raise placed(f"the folder has no {' or '.join(SUFFIXES)} files", path=str(path))
    return files


def _outcomes(path: Path) -> Iterator[Record | RecordError]:
    try:
        with path.open("rb") as raw, decoded(raw) as file:
            for line, text in _documents(file):
                try:
                    yield _checked_record(text, line)
                except KoiKoiError as error:
                    yield placed(error, path=str(path), line=line)
    except OSError as error:
        yield placed(f"cannot read the file: {error.strerror}", path=str(path))
    except RecordError as error:
        yield placed(error, path=str(path))


def _documents(file: io.TextIOWrapper) -> Iterator[tuple[int, str]]:
    """Each game's JSON with its first line's number. An error here ends the file."""
    lines = _lines(file)
    indented = None
    for number, text in lines:
        if not text.strip():
            continue
        if indented is None:
            if not text.lstrip().startswith("{"):
                problem = f"not a file of game records: it starts with {shown(text.strip()[:20])}"
                raise placed(f"{problem}, not with a JSON object", line=number)
            indented = text.strip() == "{"
        yield number, _indented_document(number, text, lines) if indented else text


def _lines(file: io.TextIOWrapper) -> Iterator[tuple[int, str]]:
    for number, text in enumerate(iter(lambda: file.readline(SIZE_LIMIT + 1), ""), 1):
        _check_size(len(text), number)
        yield number, text.lstrip("\ufeff")  # Joining files leaves byte-order marks inside.


def _indented_document(number: int, opening: str, lines: Iterator[tuple[int, str]]) -> str:
    """A pretty-printed object, which ends where a line starts with its closing brace."""
    parts, size = [opening], len(opening)
    for _, text in lines:
        parts.append(text)
        size += len(text)
        _check_size(size, number)
        if text.startswith("}"):
            break
    return "".join(parts)


def _check_size(size: int, line: int) -> None:
    if size > SIZE_LIMIT:
        raise placed(f"longer than the limit of {SIZE_LIMIT:,} characters a game", line=line)


def _checked_record(text: str, line: int) -> Record:
    try:
        data = _parse(text, line)
        if not isinstance(data, dict):
            raise RecordError(f"a record must be a JSON object, not {shown(data)}")
        record = from_koikoi_ai(data) if is_koikoi_ai(data) else from_native(data)
    except RecursionError:
        raise RecordError("the JSON is nested too deeply to be a record") from None
    record.replay()
    return record


def _parse(text: str, line: int) -> object:
    text = text.rstrip()
    before, _, after = text.partition(BAD_BYTE)
    if after:  # One at the very end is a character that was cut in two.
        raise placed(NOT_UNICODE, line=line + before.count("\n"))
    try:
        return json.loads(text, object_pairs_hook=_without_repeats)
    except json.JSONDecodeError as error:
        if error.pos >= len(text) or error.msg.startswith("Unterminated") or text[-1] != "}":
            raise placed("the record is truncated", **_where_cut(text)) from None
        problem = f"invalid JSON at column {error.colno}: {error.msg}"
        raise placed(problem, line=line + error.lineno - 1) from None
    except RecordError:
        raise
    except ValueError:  # Python refuses integers of thousands of digits.
        raise RecordError("a number is too long") from None


def _where_cut(text: str) -> dict[str, int]:
    """The round, and the move if it got that far, at which a record's JSON breaks off."""
    round = text.count('"dealer":') + text.count('"Dealer":')
    _, found, actions = text.rpartition('"dealer":')[2].partition('"actions"')
    move = actions.partition("]")[0].count(",") + 1 if found else 0
    return {name: number for name, number in (("round", round), ("move", move)) if number}


def _without_repeats(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    data = dict(pairs)
    if len(data) < len(pairs):
        [(key, _)] = Counter(key for key, _ in pairs).most_common(1)
        raise RecordError(f"{shown(key)} is given twice")
    return data
