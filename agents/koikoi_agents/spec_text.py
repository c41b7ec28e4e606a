"""The text of a spec, `target` or `target:key=value,key=value`, taken apart but not changed."""

import os
import re
import unicodedata
from collections.abc import Iterable
from typing import NamedTuple

from koikoi_env import KoiKoiError
from koikoi_env.config.files import user_path
from koikoi_env.config.settings import normal
from koikoi_env.errors import shown

SPEC_LIMIT = 4096
WRAPPER_KEYS = ("sample", "search", "stop")  # the options that every spec takes
KEY = r"[\w\s\-－]+[=＝]"

_OPTIONS_START = re.compile(rf"[:：,](?={KEY})")
_OPTION = re.compile(
    rf"""(?P<key>[^=＝,，]*)[=＝]\s*
    (?: "(?P<double>[^"]*)" | '(?P<single>[^']*)' | (?P<bare>[^,]*?) )
    \s*(?: , | ，(?={KEY}|\s*\Z) | \Z)""",
    re.VERBOSE,
)


class Option(NamedTuple):
    key: str
    text: str
    quoted: bool = False


def checked_spec(spec: str) -> str:
    if len(spec) > SPEC_LIMIT or "\0" in spec:
        raise KoiKoiError(f"{shown(spec)} is not an agent spec")
    return spec


def split(spec: str) -> tuple[str, list[Option]]:
    """A spec's target and options."""
    if spec != spec.strip() and spec.strip() and exists(spec):
        return spec, []
    spec = spec.strip()
    starts = [found.start() for found in _OPTIONS_START.finditer(spec)]
    # A run's folder may itself be named like "lr=3,gamma=1", so a path that exists is kept whole.
    ends = [end for end in (len(spec), *reversed(starts)) if exists(spec[:end])]
    end = (ends or _after_folders(spec, starts) or starts or [len(spec)])[0]
    target = spec[:end].strip().removesuffix(":")
    return target, parse_options(target, spec[end + 1 :])


def _after_folders(spec: str, starts: list[int]) -> list[int]:
    """The starts that are not inside the name of a folder, as in `lr=3,gamma=1/agent.py:Class`."""
    slashes = [found.start() for found in re.finditer(r"[/\\]", spec)]
    last = max((slash for slash in slashes if exists(spec[:slash])), default=-1)
    return [start for start in starts if start > last]


def parse_options(target: str, text: str) -> list[Option]:
    options = []
    while text := re.sub(r"^[\s,，]+", "", text):
        if not (found := _OPTION.match(text)):
            item = re.split("[,，]", text)[0].strip()
            raise KoiKoiError(f"{target}: write options as key=value, not {shown(item)}")
        key = unicodedata.normalize("NFKC", found["key"]).strip()
        value = found["double"] or found["single"] or found["bare"] or ""
        options.append(Option(key, value, quoted=found["bare"] is None))
        text = text[found.end() :]
    return options


def by_normal_key(target: str, options: Iterable[Option]) -> dict[str, str]:
    """Options of our own, in whose keys letter case and hyphens do not matter."""
    table: dict[str, str] = {}
    for key, text, _ in options:
        if normal(key) in table:
            raise KoiKoiError(f"{target}: {normal(key)} is given twice")
        table[normal(key)] = text
    return table


def exists(text: str) -> bool:
    return bool(text) and os.path.exists(user_path(text))  # noqa: PTH110 (`Path` raises on a long name)
