"""Settings files: finding them, and reading TOML as people type it."""

import re
import tomllib
from pathlib import Path
from typing import Any

from koikoi_env.config.files import PathLike, check_version, configs_folder, read_text, user_path
from koikoi_env.config.settings import THOUSANDS, normal, normal_keys, whole_number
from koikoi_env.errors import KoiKoiError, unknown

FILE_VERSION = 1
FILE_LIMIT = 64 * 1024

# Values that people type and TOML refuses: `True`, `house`, `03`, `1,000`.
_BARE_VALUE = re.compile(
    rf"^( *[\w.\"-]+ *= *)([A-Za-z][\w-]*(?: [\w-]+)*|0\d+|{THOUSANDS.pattern})(?= *(#.*)?$)",
    re.MULTILINE,
)
_PLAIN_MARKS = str.maketrans("“”‘’＝＃\t\u00a0\u3000", "\"\"''=#   ")
# The parser's time grows with the square of a dotted key's length.
_MOST_DOTS_IN_A_LINE = 200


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


def _parse_toml(text: str) -> dict[str, Any]:
    for line_number, line in enumerate(text.split("\n"), 1):
        if line.count(".") > _MOST_DOTS_IN_A_LINE:
            raise KoiKoiError(f"line {line_number} is nested too deeply")
    try:
        return tomllib.loads(text)
    except tomllib.TOMLDecodeError:
        mended = _BARE_VALUE.sub(r'\1"\2"', text.translate(_PLAIN_MARKS))
        return tomllib.loads(mended + "\n")  # So that an error in the last line gets its number.
