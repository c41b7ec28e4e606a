"""Rows of the yaku table as files write them, and the built-in ones."""

import re
import tomllib
from collections.abc import Mapping
from typing import Any

from koikoi_env.cards.card_lists import card_list
from koikoi_env.cards.catalogue import CARDS, Names
from koikoi_env.config.files import configs_folder
from koikoi_env.config.settings import normal, switch, whole_number
from koikoi_env.errors import KoiKoiError, shown, unknown

MAX_POINTS = 1000
BUILT_IN_FILE = configs_folder() / "rules" / "yaku" / "built-in.toml"

CARD_FIELDS = ("cards", "requires", "more_from", "spoiled_by")
_SWITCHES = ("needs_another", "month_only")
_FIELDS = ("name", *CARD_FIELDS, "needed", "each_more", "replaces", *_SWITCHES)
_NAME = re.compile(r"(?=.*\S)[^\x00-\x1f\x7f-\x9f\ud800-\udfff]{1,60}")

Row = dict[str, Any]


def checked_row(key: str, row: object) -> Row:
    """The fields that a row names, in one fixed form and order."""
    if not re.fullmatch(r"\w{1,40}", key):
        raise KoiKoiError(f"a yaku's key is up to 40 letters, digits and _, not {shown(key)}")
    if not isinstance(row, Mapping):
        raise KoiKoiError(f"yaku.{key} must be a table such as [yaku.{key}], not {shown(row)}")
    for field in row:
        if field == "points":
            raise KoiKoiError(f"yaku.{key}.points belongs in the [points] table, as {key} = ...")
        if field not in _FIELDS:
            raise unknown(f"key of yaku.{key}", field, _FIELDS)
    return {
        field: _checked(f"yaku.{key}.{field}", field, row[field])
        for field in _FIELDS
        if field in row
    }


def _checked(key: str, field: str, value: object) -> object:
    if field in CARD_FIELDS:
        return card_list(key, value)
    if field in _SWITCHES:
        return switch(key, value)
    if field == "name":
        return _names(key, value)
    if field == "replaces":
        keys = re.findall(r"[^,\[\]\"']+", value) if isinstance(value, str) else value
        if not isinstance(keys, list | tuple) or not all(isinstance(each, str) for each in keys):
            raise KoiKoiError(f"{key} must be a list of the keys of yaku, not {shown(value)}")
        return tuple(sorted(set(filter(None, map(normal, keys)))))
    return whole_number(key, value, *((1, len(CARDS)) if field == "needed" else (0, MAX_POINTS)))


def _names(key: str, value: object) -> tuple[tuple[str, str], ...]:
    """The name in each language that is given. Plain text serves for all."""
    names: Mapping[str, Any] = (
        value if isinstance(value, Mapping) else dict.fromkeys(Names._fields, value)
    )
    for language, name in names.items():
        if language not in Names._fields:
            raise unknown(f"language of {key}", language, Names._fields)
        if not isinstance(name, str) or not _NAME.fullmatch(name):
            raise KoiKoiError(f"{key} must be a line of up to 60 characters, not {shown(name)}")
    return tuple(sorted(names.items()))


BUILT_IN: Mapping[str, Row] = {
    key: checked_row(key, row)
    for key, row in tomllib.loads(BUILT_IN_FILE.read_text("utf-8"))["yaku"].items()
}
