"""Specs: agents named by text, as `target` or `target:key=value,key=value`."""

import dataclasses
import os
import pkgutil
import re
from collections.abc import Callable
from pathlib import Path
from typing import Any

from koikoi_agents.adapters.bot import command as bot_commands
from koikoi_agents.adapters.bot.agent import Bot, BotOptions
from koikoi_agents.adapters.python.neighbours import Neighbourhood
from koikoi_agents.adapters.python.user_code import UserClass
from koikoi_agents.spec_text import Option, by_normal_key, checked_spec, exists, split
from koikoi_agents.specs import kinds
from koikoi_agents.specs.wrapping import WRAPPER_KEYS, wrapped
from koikoi_env import Agent, KoiKoiError
from koikoi_env.config.files import PathLike, user_path
from koikoi_env.config.settings import Settings, check_keys, normal, whole_number
from koikoi_env.errors import shown, unknown

# Name: (module, agent class, options class), from the weakest up. Each is made as
# `Agent(options, seed)`, or as `Agent(seed)` if it has no options, and is imported only then.
BUILT_IN = {
    "random": ("koikoi_env.game.agent", "RandomAgent", None),
    "greedy": ("koikoi_agents.baselines.greedy", "GreedyAgent", None),
    "heuristic": ("koikoi_agents.baselines.heuristic", "HeuristicAgent", None),
    "montecarlo": ("koikoi_agents.baselines.montecarlo", "MonteCarloAgent", "MonteCarloOptions"),
    "ismcts": ("koikoi_agents.baselines.ismcts", "IsmctsAgent", "IsmctsOptions"),
    "champion-v1": ("koikoi_agents.network.champion", "FirstChampion", "ChampionOptions"),
    "champion-v2": ("koikoi_agents.network.champion", "SecondChampion", "ChampionOptions"),
    "champion": ("koikoi_agents.network.champion", "Champion", "ChampionOptions"),
}

_CLASS = re.compile(r"(.+?)\s*[:：]\s*([^\W\d]\w*)")


@dataclasses.dataclass(frozen=True)
class _Recipe:
    """A spec that has been understood. Nothing has run until `make(seed)` is called."""

    make: Callable[[int], Agent]
    runs_code: bool = False


def load(spec: Any, seed: int = 0) -> Agent:
    """The agent that a spec names; docs/agents.md lists the forms.

    An agent is returned as it is, and a model or an object with only `policy` is wrapped.
    """
    if not isinstance(spec, str | os.PathLike):
        return wrapped(kinds.adapted(spec, seed), {}, seed)
    return _recipe(spec_of(spec)).make(whole_number("seed", seed))


def spec_of(source: PathLike) -> str:
    """Text that loads what `source` loads. A `Path` is a path, even if it is called `greedy`."""
    text = checked_spec(os.fsdecode(source))
    if isinstance(source, str) or os.path.isabs(text):  # noqa: PTH117
        return text
    if bot_commands.PREFIX.match(text) or is_built_in(re.split("[:：,]", text)[0]):
        return f"./{text}"
    return f"./{text}" if _is_module(*_class_in(split(text)[0])) else text


def runs_code(spec: PathLike) -> bool:
    """Whether loading a spec would run a program or a user's code. This itself runs nothing."""
    try:
        return _recipe(spec_of(spec)).runs_code
    except KoiKoiError:  # Loading stops at the same mistake.
        return isinstance(spec, str) and bool(bot_commands.PREFIX.match(spec))


def runs_foreign_code(spec: str, folder: Path) -> bool:
    """Whether a spec that is stored in `folder` could run code of the choice of who made that.

    A user's own file or module outside the folder could not. This itself runs nothing.
    """
    if not runs_code(spec):
        return False
    if bot_commands.PREFIX.match(spec):
        return True
    target, options = split(spec)
    source, class_name = _class_in(target)
    paths = [user_path(text) for text in (target, source, *(option.text for option in options))]
    if _is_module(source, class_name):
        own = list(Neighbourhood([Path.cwd()]).modules_along(source))
        if options and not own:  # Any function of any library, with any arguments.
            return True
        paths += own
    inside = os.path.realpath(folder)
    found = (Path(os.path.realpath(path)) for path in paths if exists(str(path)))
    return any(path.is_relative_to(inside) for path in found)


def is_built_in(target: str) -> bool:
    return _built_in_name(target) is not None


def _recipe(spec: str) -> _Recipe:
    if prefix := bot_commands.PREFIX.match(spec):
        return _bot(spec[prefix.end() :].strip())
    target, options = split(spec)
    if name := _built_in_name(target):
        return _built_in(name, options)
    path = user_path(target)
    if target and (kind := kinds.file_kind(path)):
        return _file(target, kind, options)

    source, class_name = _class_in(target)
    if source.lower().endswith(".py"):
        return _users(lambda: UserClass.in_file(user_path(source), class_name), target, options)
    if name := _built_in_name(re.split("[:：]", target)[0]):
        raise KoiKoiError(f"{name}: write options as key=value, not {shown(target)}")
    if _is_module(source, class_name):
        return _users(lambda: UserClass.in_module(source, class_name), target, options)
    if exists(target):
        raise KoiKoiError(
            f"{target} is not a run's folder, a solution, or a .safetensors, .zip or .py file"
        )
    if path.suffix or re.search(r"[/\\]", target):
        raise KoiKoiError(f"no agent at {shown(target)}: no such file or folder")
    raise unknown("agent", target, BUILT_IN)


def _built_in(name: str, options: list[Option]) -> _Recipe:
    module, agent_class, options_class = BUILT_IN[name]
    make = pkgutil.resolve_name(f"{module}:{agent_class}")
    if options_class is None:
        return _ours(name, Settings, options, lambda _, seed: make(seed))
    return _ours(name, pkgutil.resolve_name(f"{module}:{options_class}"), options, make)


def _file(target: str, kind: kinds.FileKind, options: list[Option]) -> _Recipe:
    if not kind.danger:
        return _ours(target, Settings, options, lambda _, seed: kind.load(user_path(target), seed))
    consent, _ = _parsed(target, kinds.Consent, options)
    if not (consent.allow_pickle or consent.allow_code):
        raise KoiKoiError(
            f"{target} holds {kind.danger}: if you trust it, write {target}:{kind.consent}=true"
        )
    recipe = _ours(
        target, kinds.Consent, options, lambda _, seed: kind.load(user_path(target), seed)
    )
    return _Recipe(recipe.make, runs_code=True)


def _bot(text: str) -> _Recipe:
    command, options = bot_commands.split_command(text, _keys(BotOptions))
    recipe = _ours(f"cmd:{command}", BotOptions, options, lambda own, _: Bot(command, own))
    return _Recipe(recipe.make, runs_code=True)


def _ours(
    name: str, kind: type[Settings], options: list[Option], make: Callable[[Any, int], Any]
) -> _Recipe:
    own, wrappers = _parsed(name, kind, options)
    return _Recipe(lambda seed: wrapped(make(own, seed), wrappers, seed, name))


def _users(find: Callable[[], UserClass], name: str, options: list[Option]) -> _Recipe:
    def make(seed: int) -> Agent:
        user_class = find()

        def is_wrapper(option: Option) -> bool:
            key = normal(option.key)
            return key == "stop" or (key in WRAPPER_KEYS and not user_class.constructor.takes(key))

        wrappers = by_normal_key(name, filter(is_wrapper, options))
        agent = user_class.make([option for option in options if not is_wrapper(option)], seed)
        return wrapped(agent, wrappers, seed, name)

    return _Recipe(make, runs_code=True)


def _parsed(name: str, kind: type[Settings], options: list[Option]) -> tuple[Any, dict[str, str]]:
    """The agent's own options, and those for its wrappers."""
    table = by_normal_key(name, options)
    own = {
        field.name: table.pop(field.name)
        for field in dataclasses.fields(kind)
        if field.name in table
    }
    try:
        check_keys(table, _keys(kind))
        return kind.from_table(own), table
    except KoiKoiError as error:
        raise KoiKoiError(f"{name}: {error}") from None


def _keys(kind: type[Settings]) -> list[str]:
    return [*(field.name for field in dataclasses.fields(kind)), *WRAPPER_KEYS]


def _built_in_name(target: str) -> str | None:
    names = {normal(name).replace("_", ""): name for name in BUILT_IN}
    return names.get(normal(target).replace("_", ""))


def _class_in(target: str) -> tuple[str, str]:
    """The file or module in a target, and the class, if one is named."""
    named = _CLASS.fullmatch(target)
    return (named[1], named[2]) if named else (target, "")


def _is_module(source: str, class_name: str) -> bool:
    is_dotted = all(part.isidentifier() for part in source.split("."))
    return bool(class_name) and is_dotted and not source.lower().endswith(".py")
