"""Users' own agents, from `file.py:Class` or `module:Class`."""

import functools
import importlib
import inspect
import re
import sys
import traceback
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from importlib.machinery import PathFinder
from pathlib import Path
from types import ModuleType
from typing import Any

from koikoi_agents.adapters.python.arguments import Constructor
from koikoi_agents.adapters.python.in_scope import InScope
from koikoi_agents.adapters.python.neighbours import SOURCE_LIMIT, Neighbourhood
from koikoi_agents.adapters.python.scopes import Scope
from koikoi_agents.hosting.faults import is_library
from koikoi_agents.identity import code_files, joined, named_files
from koikoi_agents.kind import Factory, Spec
from koikoi_agents.player import Player
from koikoi_agents.spec_text import by_normal_key
from koikoi_agents.user_player import can_play, player_of
from koikoi_agents.wrapping import wrapped
from koikoi_env import KoiKoiError
from koikoi_env.config.files import read_bytes, user_path
from koikoi_env.errors import prefixed, unknown

_CLASS = re.compile(r"(.+?)\s*[:：]\s*([^\W\d]\w*)")
_has_run: dict[Path, int] = {}  # the hash of each file when it last ran without a fault


def is_python(target: str) -> bool:
    return class_in(target)[0].lower().endswith(".py") or is_module(target)


def class_in(target: str) -> tuple[str, str]:
    """The file or module in a target, and the class, if one is named."""
    named = _CLASS.fullmatch(target)
    return (named[1], named[2]) if named else (target, "")


def is_module(target: str) -> bool:
    source, name = class_in(target)
    is_dotted = all(part.isidentifier() for part in source.split("."))
    return bool(name) and is_dotted and not source.lower().endswith(".py")


def load_python(spec: Spec) -> Factory:
    """Run the code once, afresh. Each player is then a call of its constructor."""
    source, name = class_in(spec.target)
    scope = _module_scope(source, name) if is_module(spec.target) else _run(user_path(source))
    file, label = scope.file, f"{source}:{name}"
    make = _member(scope.module, source, name)
    constructor = Constructor(make, label)
    own = [option for option in spec.options if constructor.takes(option.key)]
    wrappers = by_normal_key(spec.target, (each for each in spec.options if each not in own))

    def make_player(seed: int) -> Player:
        named = named_files([option.text for option in sorted(spec.options)], beside=file.parent)
        with prefixed(label):
            arguments = constructor.arguments(own, seed)
        with _one_line(f"cannot make {label}", str(file)), scope:
            if not can_play(agent := make(**arguments)):
                raise LoadError(f"{label} has no act(view) or policy(views) method")
            player = player_of(agent, seed, spec.target, files={})
        files = joined(code_files(scope.sources), named)
        return wrapped(InScope(player, scope, files), wrappers, seed, spec.target)

    return Factory(make_player)


def class_from_file(path: Path, name: str) -> tuple[Any, list[Path]]:
    """A network's class in a user's file, and that file with the neighbours that it imports."""
    scope = _run(path)
    if (kind := vars(scope.module).get(name)) is None:
        raise KoiKoiError(f"{path}: {unknown('class', name, _own_classes(scope.module))}")
    if inspect.isclass(kind) and scope.defines(kind):
        for method in vars(kind).keys() & {"__init__", "forward"}:
            setattr(kind, method, _called_in(scope, vars(kind)[method]))
    return kind, list(scope.sources)


def _called_in(scope: Scope, method: Callable[..., Any]) -> Callable[..., Any]:
    @functools.wraps(method)
    def call(*arguments: Any, **keywords: Any) -> Any:
        with scope:
            return method(*arguments, **keywords)

    return call


def _run(path: Path) -> Scope:
    source = hash(read_bytes(path, SOURCE_LIMIT))
    file = path.resolve()
    again = " again (it runs once for each seat, so guard a call that works only once)"
    with _one_line(f"cannot import {path}{again * (_has_run.get(file) == source)}", str(file)):
        scope = Scope(Neighbourhood.of(file), file)
    _has_run[file] = source
    return scope


def _module_scope(module: str, name: str) -> Scope:
    """A user's own module is run afresh, as a file is. An installed one is imported as usual."""
    top = module.partition(".")[0]
    if top in sys.stdlib_module_names:  # as in os:system:command=
        raise KoiKoiError(
            f"{module} is in Python's standard library, which has no agents: "
            f"name a file of yours as {module}.py:{name}"
        )
    importlib.invalidate_caches()
    homes = [home for home in (*sys.path, ".") if PathFinder.find_spec(top, [home])]
    own = tuple(Path(home).resolve() for home in homes[:1] if not is_library(home))
    with _one_line(f"cannot import {module}", module.rpartition(".")[2] + ".py"):
        return Scope(Neighbourhood(own, own), module)


def _member(module: ModuleType, origin: str, name: str) -> Any:
    if (member := getattr(module, name, None)) is not None:
        return member
    agents = [
        name for name, kind in _own_classes(module).items() if {"act", "policy"} & {*dir(kind)}
    ]
    if not agents:
        raise LoadError(f"{origin} has no class {name or 'with an act(view) method'}")
    if not name:
        raise LoadError(f"name the agent's class, as in {origin}:{agents[0]}")
    raise LoadError(f"{origin}: {unknown('class', name, agents)}")


def _own_classes(module: ModuleType) -> dict[str, type]:
    return {
        name: value
        for name, value in vars(module).items()
        if inspect.isclass(value) and value.__module__ == module.__name__
    }


class LoadError(KoiKoiError):
    """It already says all that the user needs."""


@contextmanager
def _one_line(failure: str, file: str) -> Iterator[None]:
    """Turn whatever a user's code raises into one line, with its place in their `file`."""
    try:
        yield
    except LoadError:
        raise
    except (Exception, SystemExit) as error:
        frames = traceback.extract_tb(error.__traceback__)
        lines = [frame.lineno for frame in frames if file and frame.filename.endswith(file)]
        place = f" (line {lines[-1]})" if lines else ""
        cause = " ".join(f"{type(error).__name__}: {error}".split())
        raise LoadError(f"{failure}: {cause}{place}") from error
