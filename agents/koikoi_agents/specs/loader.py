"""`load`: from `target` or `target:key=value,key=value` to an agent."""

import dataclasses
import os
import re
from pathlib import Path
from typing import Any, NamedTuple

from koikoi_agents.adapters.bot.command import PREFIX, split_command
from koikoi_agents.adapters.python.neighbours import Neighbourhood
from koikoi_agents.spec_text import WRAPPER_KEYS, Option, by_normal_key, checked_spec, exists, split
from koikoi_agents.specs import kinds
from koikoi_agents.specs.wrapping import wrapped
from koikoi_env import Agent, KoiKoiError
from koikoi_env.config.files import PathLike, user_path
from koikoi_env.config.settings import Settings, check_keys, whole_number
from koikoi_env.errors import shown, unknown


class _Recipe(NamedTuple):
    """A spec that has been understood. Nothing has run yet."""

    kind: kinds.Kind
    target: str
    options: Any
    wrappers: dict[str, str]


def load(spec: Any, seed: int = 0) -> Agent:
    """The agent that a spec names; docs/agents.md lists the forms.

    An agent is returned as it is, and a model or an object with only `policy` is wrapped.
    """
    if not isinstance(spec, str | os.PathLike):
        return wrapped(kinds.adapted(spec, seed), {}, seed)
    kind, target, options, wrappers = _recipe(spec_of(spec))
    seed = whole_number("seed", seed)
    return wrapped(kind.make(target, options, seed), wrappers, seed, target)


def spec_of(source: PathLike) -> str:
    """Text that loads what `source` loads. A `Path` is a path, even if it is called `greedy`."""
    text = checked_spec(os.fsdecode(source))
    if isinstance(source, str) or os.path.isabs(text):  # noqa: PTH117
        return text
    name = re.split("[:：,]", text)[0]
    is_name = PREFIX.match(text) or is_built_in(name) or kinds.CHAT.matches(name)
    return f"./{text}" if is_name or kinds.is_module(split(text)[0]) else text


def is_built_in(target: str) -> bool:
    return kinds.built_in_name(target) is not None


def runs_code(spec: PathLike) -> bool:
    """Whether loading a spec would run a program or a user's code. This itself runs nothing."""
    try:
        return _recipe(spec_of(spec)).kind.runs_code
    except KoiKoiError:  # Loading stops at the same mistake.
        return isinstance(spec, str) and bool(PREFIX.match(spec))


def runs_foreign_code(spec: str, folder: Path) -> bool:
    """Whether a spec that is stored in `folder` could run code of the choice of who made that.

    A user's own file or module outside the folder could not. This itself runs nothing.
    """
    if not runs_code(spec):
        return False
    if PREFIX.match(spec):
        return True
    target, options = split(spec)
    if kinds.CHAT.matches(target):
        return True
    source = kinds.class_in(target)[0]
    paths = [user_path(text) for text in (target, source, *(option.text for option in options))]
    if kinds.is_module(target):
        own = list(Neighbourhood((Path.cwd(),)).files_along(source))
        if options and not own:  # Any function of any library, with any arguments.
            return True
        paths += own
    inside = os.path.realpath(folder)
    found = (Path(os.path.realpath(path)) for path in paths if exists(str(path)))
    return any(path.is_relative_to(inside) for path in found)


def _recipe(spec: str) -> _Recipe:
    if prefix := PREFIX.match(spec):
        command, options = split_command(spec[prefix.end() :].strip(), _keys(kinds.BOT.options))
        target = f"cmd:{command}"
    else:
        target, options = split(spec)
        target = kinds.built_in_name(target) or target
    if (kind := kinds.kind_of(target)) is None:
        raise _no_agent(target)
    if kind.options is None:
        return _Recipe(kind, target, options, {})
    own, wrappers = _parsed(target, kind.options, options)
    if isinstance(own, kinds.Consent) and not (own.allow_pickle or own.allow_code):
        raise KoiKoiError(
            f"{target} holds {kind.danger}: if you trust it, write {target}:{kind.consent}=true"
        )
    return _Recipe(kind, target, own, wrappers)


def _parsed(name: str, kind: type[Settings], options: list[Option]) -> tuple[Any, dict[str, str]]:
    """The agent's own options, and those for its wrappers."""
    table = by_normal_key(name, options)
    keys = [field.name for field in dataclasses.fields(kind)]
    try:
        check_keys(table, _keys(kind))
        own = kind.from_table({key: table.pop(key) for key in keys if key in table})
    except KoiKoiError as error:
        raise KoiKoiError(f"{name}: {error}") from None
    return own, table


def _keys(kind: Any) -> list[str]:
    return [*(field.name for field in dataclasses.fields(kind)), *WRAPPER_KEYS]


def _no_agent(target: str) -> KoiKoiError:
    path = user_path(target)
    if name := kinds.built_in_name(re.split("[:：]", target)[0]):
        return KoiKoiError(f"{name}: write options as key=value, not {shown(target)}")
    if exists(target) and path.is_dir():
        return KoiKoiError(
            f"the folder {target} holds no weights: it is not one run, or has saved none yet"
        )
    if exists(target):
        return KoiKoiError(f"{target} is no solution, and no .safetensors, .onnx, .zip or .py file")
    if path.suffix or re.search(r"[/\\]", target):
        return KoiKoiError(f"no agent at {shown(target)}: no such file or folder")
    return unknown("agent", target, kinds.BUILT_IN)
