"""Users' own agents, from `file.py:Class` or `module:Class`."""

import importlib
import inspect
import sys
import traceback
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from types import ModuleType
from typing import Any

from koikoi_agents.adapters.python.arguments import Constructor
from koikoi_agents.adapters.python.enclosing import enclose_methods, tied
from koikoi_agents.adapters.python.neighbours import SOURCE_LIMIT, Neighbourhood
from koikoi_agents.adapters.python.scopes import Scope, run_file
from koikoi_agents.identity import Files, code_files, joined, named_files, note_files
from koikoi_agents.policy import has_policy, layers
from koikoi_agents.spec_text import Option
from koikoi_env import KoiKoiError
from koikoi_env.config.files import read_bytes
from koikoi_env.errors import unknown

Made = tuple[Any, list[Option]]  # an object with `act` or `policy`, and the options left to wrap it


def from_file(path: Path, name: str, options: Sequence[Option], seed: int) -> Made:
    file = _readable(path)
    named = _named_by(options, file)

    def make(scope: Scope) -> tuple[Made, Scope]:
        agent, left = _make(scope.module, str(path), name, options, seed)
        return (tied(agent, scope), left), scope

    with _one_line(f"cannot import {path}", str(file)):
        made, scope = run_file(file, make)
    scope.inputs |= {hashed.path: hashed.sha256 for hashed in named.values() if hashed.path}
    note_files(next(layers(made[0])), joined(code_files(scope.sources), named))
    return made


def from_module(module_name: str, name: str, options: Sequence[Option], seed: int) -> Made:
    """By an ordinary import, which the whole process shares."""
    if module_name.partition(".")[0] in sys.stdlib_module_names:  # as in os:system:command=
        raise KoiKoiError(
            f"{module_name} is in Python's standard library, which has no agents: "
            f"name a file of yours as {module_name}.py:{name}"
        )
    if str(Path.cwd()) not in sys.path:
        sys.path.append(str(Path.cwd()))  # Last, so that a stray random.py shadows nothing.
    with _one_line(f"cannot import {module_name}", module_name.rpartition(".")[2] + ".py"):
        module = importlib.import_module(module_name)
    file = Path(getattr(module, "__file__", None) or "").resolve()
    files = joined(code_files(Neighbourhood.of(file).hashes(file)), _named_by(options, file))
    made = _make(module, module_name, name, options, seed)
    note_files(next(layers(made[0])), files)
    return made


def class_from_file(path: Path, name: str) -> Any:
    """A network's class in a user's file, which is run as an agent's is."""

    def find(scope: Scope) -> Any:
        if not hasattr(scope.module, name):
            raise _FinalError(f"{path}: {unknown('class', name, _own_classes(scope.module))}")
        if inspect.isclass(kind := getattr(scope.module, name)):
            enclose_methods(kind, ("__init__", "forward"), scope)
        return kind

    file = _readable(path)
    with _one_line(f"cannot import {path}", str(file)):
        return run_file(file, find)


def source_files(path: Path) -> list[Path]:
    """A file that `class_from_file` has run, and then the neighbours that it imports."""
    return run_file(path.resolve(), lambda scope: list(scope.sources))


def _readable(path: Path) -> Path:
    read_bytes(path, SOURCE_LIMIT)  # for its message, which has the path as typed
    return path.resolve()


def _named_by(options: Sequence[Option], file: Path) -> Files:
    return named_files([option.text for option in sorted(options)], beside=file.parent)


def _make(module: ModuleType, origin: str, name: str, options: Sequence[Option], seed: int) -> Made:
    make, label = _member(module, origin, name), f"{origin}:{name}"
    constructor = Constructor(make, label)
    own = [option for option in options if constructor.takes(option.key)]
    try:
        arguments = constructor.arguments(own, seed)
    except KoiKoiError as error:
        raise _FinalError(f"{label}: {error}") from None
    with _one_line(f"cannot make {label}", getattr(module, "__file__", None) or ""):
        agent = make(**arguments)
    if not (callable(getattr(agent, "act", None)) or has_policy(agent)):
        raise _FinalError(f"{label} has no act(view) or policy(views) method")
    return agent, [option for option in options if option not in own]


def _member(module: ModuleType, origin: str, name: str) -> Any:
    if hasattr(module, name):
        return getattr(module, name)
    agents = [
        name
        for name, kind in _own_classes(module).items()
        if any(callable(getattr(kind, method, None)) for method in ("act", "policy"))
    ]
    if not agents:
        raise _FinalError(f"{origin} has no class {name or 'with an act(view) method'}")
    if not name:
        raise _FinalError(f"name the agent's class, as in {origin}:{agents[0]}")
    raise _FinalError(f"{origin}: {unknown('class', name, agents)}")


def _own_classes(module: ModuleType) -> dict[str, type]:
    return {
        name: value
        for name, value in vars(module).items()
        if inspect.isclass(value) and value.__module__ == module.__name__
    }


class _FinalError(KoiKoiError):
    """It already says all that the user needs."""


@contextmanager
def _one_line(failure: str, file: str) -> Iterator[None]:
    """Turn whatever a user's code raises into one line, with its place in their `file`."""
    try:
        yield
    except _FinalError:
        raise
    except (Exception, SystemExit) as error:
        frames = traceback.extract_tb(error.__traceback__)
        lines = [frame.lineno for frame in frames if file and frame.filename.endswith(file)]
        place = f" (line {lines[-1]})" if lines else ""
        cause = " ".join(f"{type(error).__name__}: {error}".split())
        raise _FinalError(f"{failure}: {cause}{place}") from error
