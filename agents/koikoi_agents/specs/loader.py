"""`load`: from an object, or from `target:key=value,key=value`, to a `Player`."""

import dataclasses
import os
import re
from collections.abc import Iterator
from contextlib import closing, contextmanager, nullcontext
from pathlib import Path
from typing import Any, NamedTuple

from koikoi_agents.adapters import bot, chat
from koikoi_agents.adapters.bot.command import PREFIX, split_command
from koikoi_agents.adapters.chat.agent import without_delivery
from koikoi_agents.adapters.python.neighbours import Neighbourhood
from koikoi_agents.adapters.python.user_code import class_in, is_module
from koikoi_agents.kind import Factory, Host, Kind, Spec
from koikoi_agents.player import Player
from koikoi_agents.spec_text import WRAPPER_KEYS, Option, by_normal_key, checked_spec, exists, split
from koikoi_agents.specs import kinds
from koikoi_agents.specs.objects import from_object
from koikoi_agents.user_player import name_of
from koikoi_agents.wrapping import wrapped
from koikoi_env import KoiKoiError
from koikoi_env.config.files import PathLike, user_path
from koikoi_env.config.settings import Settings, check_keys, whole_number
from koikoi_env.errors import prefixed, shown, unknown


class _Recipe(NamedTuple):
    """A spec that has been understood. Nothing has run yet."""

    kind: Kind
    target: str
    options: Any
    wrappers: dict[str, str]


def load(spec: Any, seed: int = 0) -> Player:
    """Make an agent from a spec, an agent object or a trained model, as in docs/agents.md.

    It has `act(view)`, `close()`, and where `has_policy` and `has_value` say so, `policy(views)`
    and `value(views)`. The attributes of a user's own agent can be read and set on it.

    >>> view = Game(seed=7, dealer=0).view(0)
    >>> load("champion").act(view) in view.legal_actions()
    True
    """
    seed = whole_number("seed", seed)
    return factory_of(spec_of(spec)).make(seed) if is_spec(spec) else from_object(spec, seed)


def factory_of(spec: str, host: Host | None = None) -> Factory:
    """Load a spec once, to make any number of players from."""
    kind, target, options, wrappers = _recipe(spec)
    make, close = kind.load(Spec(target, options, host))
    return Factory(lambda seed: wrapped(make(seed), wrappers, seed, target), close)


@contextmanager
def loaded(source: Any, seed: int = 0) -> Iterator[Player]:
    """`load` for a while. The player is closed afterwards, unless it is the caller's object."""
    with (closing if is_spec(source) else nullcontext)(load(source, seed)) as player:
        yield player


def is_spec(source: object) -> bool:
    return isinstance(source, str | os.PathLike)


def label_of(source: Any) -> str:
    """What results call an agent that was given as a spec or as an object."""
    return spec_of(source) if is_spec(source) else name_of(source)


def spec_of(source: PathLike) -> str:
    """Text that loads what `source` loads. A `Path` is a path, even if it is called `greedy`."""
    text = checked_spec(os.fsdecode(source))
    if isinstance(source, str) or os.path.isabs(text):  # noqa: PTH117
        return text
    is_taken = PREFIX.match(text) or is_name(re.split("[:：,]", text)[0])
    return f"./{text}" if is_taken or is_module(split(text)[0]) else text


def for_results(spec: str) -> str:
    """A spec less the options that change no move, which a resumed run may therefore change."""
    return without_delivery(spec)


def is_name(target: str) -> bool:
    """Whether a target is one of our words, even if a folder is called that too."""
    return is_built_in(target) or chat.KIND.matches(target)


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
    if chat.KIND.matches(target):
        return True
    source = class_in(target)[0]
    paths = [user_path(text) for text in (target, source, *(option.text for option in options))]
    if is_module(target):
        own = list(Neighbourhood((Path.cwd(),)).files_along(source))
        if options and not own:  # Any function of any library, with any arguments.
            return True
        paths += own
    inside = os.path.realpath(folder)
    found = (Path(os.path.realpath(path)) for path in paths if exists(str(path)))
    return any(path.is_relative_to(inside) for path in found)


def _recipe(spec: str) -> _Recipe:
    if prefix := PREFIX.match(spec):
        command, options = split_command(spec[prefix.end() :].strip(), _keys(bot.KIND.options))
        target = f"cmd:{command}"
    else:
        target, options = split(spec)
        target = kinds.built_in_name(target) or target
    if (kind := kinds.kind_of(target)) is None or (
        is_module(target) and is_built_in(class_in(target)[0])
    ):
        raise _no_agent(target)
    if kind.options is None:
        return _Recipe(kind, target, options, {})
    own, wrappers = _parsed(target, kind.options, options)
    if kind.consent and not dataclasses.asdict(own)[kind.consent]:
        raise KoiKoiError(
            f"{target} holds {kind.danger}: if you trust it, write {target}:{kind.consent}=true"
        )
    return _Recipe(kind, target, own, wrappers)


def _parsed(name: str, kind: type[Settings], options: list[Option]) -> tuple[Any, dict[str, str]]:
    """The agent's own options, and those for its wrappers."""
    table = by_normal_key(name, options)
    keys = [field.name for field in dataclasses.fields(kind)]
    with prefixed(name):
        check_keys(table, _keys(kind))
        own = kind.from_table({key: table.pop(key) for key in keys if key in table})
    return own, table


def _keys(kind: Any) -> list[str]:
    return [*(field.name for field in dataclasses.fields(kind)), *WRAPPER_KEYS]


def _no_agent(target: str) -> KoiKoiError:
    path = user_path(target)
    if name := kinds.built_in_name(re.split("[:：]", target)[0]):
        return KoiKoiError(f"{name}: write options as key=value, not {shown(target)}")
    if exists(target) and path.is_dir():
        return KoiKoiError(
            f"the folder {target} holds no weights of its own: name one run or model, or if "
            "this is a run, wait until it has saved some"
        )
    if exists(target):
        return KoiKoiError(f"{target} is no solution, and no .safetensors, .onnx, .zip or .py file")
    if path.suffix or re.search(r"[/\\]", target):
        return KoiKoiError(f"no agent at {shown(target)}: no such file or folder")
    return unknown("agent", target, kinds.BUILT_IN)
