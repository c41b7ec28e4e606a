"""Settings files: finding them, reading TOML as people type it, and writing it."""

import os
import re
import tomllib
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any

import tomli_w

from koikoi_env.config.encodings import NOT_UNICODE
from koikoi_env.config.files import PathLike, check_version, configs_folder, read_text, user_path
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
# The parser's time grows with the square of a dotted key's length.
_MOST_DOTS_IN_A_KEY = 200
_STRING_OR_COMMENT = re.compile(
    r'''"""(?:[^"\\]|\\[\s\S]|"(?!""))*+"{0,5}|"(?:[^"\\\n]|\\.)*+"?|#.*|'''
    r"""'''(?:[^']|'(?!''))*+'{0,5}|'[^'\n]*+'?"""
)
_ERROR_PLACE = re.compile(r"\(at line (\d+), column (\d+)\)")
_UNQUOTED = re.compile(r"""[^\s,#\[\]{}"'][^,#\[\]{}"']*""")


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
    text = read_text(path, FILE_LIMIT)
    try:
        table = normal_keys(_parse_toml(text))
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
        text = tomli_w.dumps(_plain(table))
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


def _parse_toml(text: str) -> dict[str, Any]:
    with suppress(tomllib.TOMLDecodeError):
        return _parse_strictly(text)
    mended = _BARE_VALUE.sub(r'\1"\2"', text.translate(_PLAIN_MARKS))
    try:
        return _parse_strictly(mended + "\n")  # So that an error in the last line gets its number.
    except tomllib.TOMLDecodeError as error:
        raise KoiKoiError(_with_remedy(str(error), mended)) from None


def _parse_strictly(text: str) -> dict[str, Any]:
    bare = _STRING_OR_COMMENT.sub(lambda found: "\n" * found[0].count("\n"), text)
    for number, line in enumerate(bare.split("\n"), 1):
        if "." in line and max(part.count(".") for part in line.split(",")) > _MOST_DOTS_IN_A_KEY:
            raise KoiKoiError(f"line {number} is nested too deeply")
    return tomllib.loads(text, parse_float=TypedFloat)


def _with_remedy(problem: str, text: str) -> str:
    """The parser's complaint, or what to do about it where the cause is a usual one."""
    if not (place := _ERROR_PLACE.search(problem)):
        return problem
    number, column = int(place[1]), int(place[2])
    line = text.split("\n")[number - 1]
    if "\\" in line and problem.startswith(("Unescaped", "Invalid hex", "Escaped")):
        return f"line {number}: put a path with \\ in single quotes, or write it with /"
    if "\x1b" in line:  # ISO-2022-JP, which is all ASCII
        return f"line {number}: {NOT_UNICODE}"
    # The parser stops inside a value that starts as a number or a switch does, such as 2024.toml.
    start = max(line.rfind(mark, 0, column - 1) for mark in "=[,") + 1
    in_value = problem.startswith(("Invalid value", "Expected newline", "Unclosed"))
    value = _UNQUOTED.match(line[start:].strip())
    if in_value and value and (start or problem.startswith("Invalid value")):
        typed = value[0].strip()[:80]
        if re.search(r"[^\W\d_]|[/\\]", typed):
            quoted = f"'{typed}'" if "\\" in typed else f'"{typed}"'
            return f"line {number}: text needs quotes around it: write {quoted}"
    return f"{problem}: {shown(line.strip())}"
