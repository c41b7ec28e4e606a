"""Settings files: finding them, reading TOML as people type it, and writing it."""

import json
import os
import re
import tomllib
from collections.abc import Iterator, Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any

import tomli_w

from koikoi_env.config.files import (
    BAD_BYTE,
    NOT_UNICODE,
    PathLike,
    check_version,
    configs_folder,
    read_marked_text,
    user_path,
)
from koikoi_env.config.settings import THOUSANDS, TypedFloat, normal, normal_keys, whole_number
from koikoi_env.errors import KoiKoiError, shown, unknown

FILE_VERSION = 1
FILE_LIMIT = 4 * 2**20  # bytes: room for a list of some 50,000 files

# Values that people type and TOML refuses: `True`, `house`, `03`, `1,000`.
_BARE_VALUE = re.compile(
    rf"^( *[\w.\"-]+ *= *)([A-Za-z][\w-]*(?: [\w-]+)*|0\d+|{THOUSANDS.pattern})(?= *(#.*)?$)",
    re.MULTILINE,
)
_PLAIN_MARKS = str.maketrans("“”‘’＝＃\t\u00a0\u3000", "\"\"''=#   ")
_ENDLESS_KEY = re.compile(r"(?:\.[\w-]+){200}")  # The parser takes the square of its length.
_ESCAPE = re.compile(r"\\.")
_CONTROLS = {r"\b": "\b", r"\t": "\t", r"\n": "\n", r"\f": "\f", r"\r": "\r"}
_PATH_REMEDY = "put a path with a backslash in single quotes, or write it with /"


def shipped(kind: str) -> dict[str, Path]:
    """The files in `configs/<kind>/`, by name."""
    return {path.stem: path for path in sorted((configs_folder() / kind).glob("*.toml"))}


def find_config(kind: str, source: PathLike, what: str) -> Path:
    """The shipped config of this name, or else the file at this path."""
    files = shipped(kind)
    for name, path in files.items():
        if isinstance(source, str) and normal(source) == normal(name):
            return path
    path = user_path(source)
    if path.suffix or len(path.parts) > 1 or path.is_file():
        return path
    raise unknown(what, str(source), files)


def read_toml(path: PathLike) -> dict[str, Any]:
    """A settings file as a table with normal keys, less its optional `version`."""
    # Each bad byte takes its line's number through the parser, which drops those in comments.
    lines = enumerate(read_marked_text(path, FILE_LIMIT).split("\n"), 1)
    text = "\n".join(line.replace(BAD_BYTE, f"{BAD_BYTE}{number} ") for number, line in lines)
    try:
        table = _parsed(text)
        _check_unicode("".join(_texts(table)))
        table = normal_keys(table)
        _check_backslashes(table, text)
        version = whole_number("version", table.pop("version", FILE_VERSION), 1)
    except ValueError as error:
        raise KoiKoiError(f"{path}: {error}") from None
    except RecursionError:
        raise KoiKoiError(f"{path} is nested too deeply") from None
    check_version(path, version, FILE_VERSION)
    return table


def toml_text(table: Mapping[str, Any]) -> str:
    """A table as TOML, less its None values. What `read_toml` would refuse is refused here."""
    try:
        text = _ESCAPE.sub(_by_number, tomli_w.dumps(_plain(table)))
        size = len(text.encode())
    except UnicodeEncodeError as error:
        name = error.object[: error.end].rpartition('"')[2]
        raise KoiKoiError(f"{shown(name)} cannot be saved: it is not valid Unicode") from None
    if size > FILE_LIMIT:
        raise KoiKoiError(f"the settings are larger than the limit of {FILE_LIMIT:,} bytes")
    normal_keys(table)
    return text


def _plain(value: Any) -> Any:
    if isinstance(value, Mapping):
        return {key: _plain(item) for key, item in value.items() if item is not None}
    if isinstance(value, list | tuple):
        return [_plain(item) for item in value]
    return os.fspath(value) if isinstance(value, os.PathLike) else value


def _by_number(escape: re.Match[str]) -> str:
    """A control character that is meant is written by number, as no path is by accident."""
    return rf"\u{ord(_CONTROLS[escape[0]]):04x}" if escape[0] in _CONTROLS else escape[0]


def _parsed(text: str) -> dict[str, Any]:
    """TOML as it stands, or else with plain quotes and spaces, and with its bare values quoted."""
    if _ENDLESS_KEY.search(text):
        raise RecursionError
    with suppress(tomllib.TOMLDecodeError):
        return tomllib.loads(text, parse_float=TypedFloat)
    mended = _BARE_VALUE.sub(r'\1"\2"', text.translate(_PLAIN_MARKS))
    try:  # With a last newline, every error has a line's number.
        return tomllib.loads(mended + "\n", parse_float=TypedFloat)
    except tomllib.TOMLDecodeError as error:
        place = re.search(r"at line (\d+)", str(error))
        line = text.split("\n")[int(place[1]) - 1].strip() if place else ""
        _check_unicode(line)
        remedy = _PATH_REMEDY if "\\" in line else 'write key = value, with text in "quotes"'
        raise KoiKoiError(f"{error}: {line and shown(line) + '; '}{remedy}") from None


def _check_unicode(text: str) -> None:
    if bad := re.search(rf"{BAD_BYTE}(\d+)", text):
        raise KoiKoiError(f"line {bad[1]}: {NOT_UNICODE}")


def _check_backslashes(table: dict[str, Any], text: str) -> None:
    r"""In double quotes, TOML reads the \f of "runs\first" as a form feed."""
    for value in _texts(table):
        escape = next((typed for typed, read in _CONTROLS.items() if read in value), None)
        if escape and (typed := json.dumps(value, ensure_ascii=False)[1:-1]) in text:
            raise KoiKoiError(
                f'in "{typed[:200]}", the backslash makes {escape} a control character: '
                + _PATH_REMEDY
            )


def _texts(value: object) -> Iterator[str]:
    if isinstance(value, str):
        yield value
    elif isinstance(value, dict | list):
        for item in [*value, *value.values()] if isinstance(value, dict) else value:
            yield from _texts(item)
