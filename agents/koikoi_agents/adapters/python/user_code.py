"""Users' own agents, from `file.py:Class` or `module:Class`."""

import copyreg
import importlib
import inspect
import re
import sys
import traceback
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, nullcontext
from functools import partial
from pathlib import Path
from types import ModuleType
from typing import Any

from koikoi_agents.adapters.file_hashes import (
    add_file,
    code_files,
    named_files,
    telling_inputs_from_outputs,
    weights_named_in,
)
from koikoi_agents.adapters.python import user_files
from koikoi_agents.adapters.python.arguments import Constructor
from koikoi_agents.adapters.python.neighbours import SOURCE_LIMIT, Neighbourhood, Sources
from koikoi_agents.adapters.python.user_files import UserPackage
from koikoi_agents.identity import changed_between, note_files
from koikoi_agents.policy import has_policy
from koikoi_agents.spec_text import Option
from koikoi_env import KoiKoiError
from koikoi_env.config.files import read_bytes
from koikoi_env.errors import unknown


class UserClass:
    """A class, or a function that returns an agent, in a module that has been run."""

    def __init__(
        self, module: ModuleType, origin: str, name: str, package: UserPackage | None = None
    ) -> None:
        self._make = _member(module, origin, name)
        self._label, self._package = f"{origin}:{name}", package
        file = getattr(module, "__file__", None)
        self._file = Path(file) if file and Path(file).is_file() else None
        self.constructor = Constructor(self._make)

    @classmethod
    def in_file(cls, path: Path, name: str) -> "UserClass":
        package = _run(path)
        return cls(package.module, str(path), name, package)

    @classmethod
    def in_module(cls, module_name: str, name: str) -> "UserClass":
        if module_name.partition(".")[0] in sys.stdlib_module_names:  # as in os:system:command=
            raise KoiKoiError(
                f"{module_name} is in Python's standard library, which has no agents: "
                f"name a file of yours as {module_name}.py:{name}"
            )
        if str(Path.cwd()) not in sys.path:
            sys.path.append(str(Path.cwd()))  # Last, so that a stray random.py shadows nothing.
        with _one_line(f"cannot import {module_name}", module_name.rpartition(".")[2] + ".py"):
            module = importlib.import_module(module_name)
        return cls(module, module_name, name)

    def make(self, options: Sequence[Option], seed: int) -> Any:
        """An object with `act` or `policy`, whose files are noted for its fingerprint."""
        try:
            arguments = self.constructor.arguments(options, seed)
        except KoiKoiError as error:
            raise KoiKoiError(f"{self._label}: {error}") from None
        texts = {option.key: option.text for option in options}
        named = named_files(texts, self._file and self._file.parent)
        in_code = weights_named_in(self._sources())
        for name, hashed in in_code.items():
            add_file(named, name, hashed)
        with (
            telling_inputs_from_outputs(named),
            self._package.watching_sys_path() if self._package else nullcontext(),
            _one_line(f"cannot make {self._label}", str(self._file or "")),
        ):
            agent = self._make(**arguments)
        if not (callable(getattr(agent, "act", None)) or has_policy(agent)):
            raise KoiKoiError(f"{self._label} has no act(view) or policy(views) method")

        sources = self._sources(list(texts.values()))
        files = code_files(sources) if sources else {}
        for name, hashed in named.items():
            add_file(files, name, hashed)
            if self._package and hashed.path and (hashed.is_input or name in in_code):
                self._package.inputs[hashed.path] = hashed.sha256
        note_files(agent, files)
        _make_picklable(type(agent))
        return agent

    def _sources(self, texts: Sequence[str] = ()) -> Sources:
        if self._package:
            return self._package.code(texts)
        return _sources(self._file) if self._file else {}


def class_from_file(path: Path, name: str) -> Any:
    """Any class in a user's file, which is run as an agent's is."""
    module = _run(path).module
    if not hasattr(module, name):
        raise KoiKoiError(f"{path}: {unknown('class', name, _own_classes(module))}")
    _make_picklable(getattr(module, name))
    return getattr(module, name)


def source_files(kind: type) -> list[Path]:
    """The file that was run to define a class, and then the neighbours that it imports."""
    package = user_files.package_of(kind)
    return list(package.code() if package else _sources(Path(inspect.getfile(kind))))


def _sources(file: Path) -> Sources:
    return Neighbourhood.of(file.resolve()).sources(file.resolve())


def _run(path: Path) -> UserPackage:
    read_bytes(path, SOURCE_LIMIT)  # for its message, which has the path as typed
    with _one_line(f"cannot import {path}", str(path.resolve())):
        return user_files.run_file(path)


def _member(module: ModuleType, origin: str, name: str) -> Any:
    if hasattr(module, name):
        return getattr(module, name)
    agents = [
        name
        for name, kind in _own_classes(module).items()
        if any(callable(getattr(kind, method, None)) for method in ("act", "policy"))
    ]
    if not agents:
        raise KoiKoiError(f"{origin} has no class {name or 'with an act(view) method'}")
    if not name:
        raise KoiKoiError(f"name the agent's class, as in {origin}:{agents[0]}")
    raise KoiKoiError(f"{origin}: {unknown('class', name, agents)}")


def _own_classes(module: ModuleType) -> dict[str, type]:
    return {
        name: value
        for name, value in vars(module).items()
        if inspect.isclass(value) and value.__module__ == module.__name__
    }


@contextmanager
def _one_line(failure: str, file: str) -> Iterator[None]:
    """Turn whatever a user's code raises into one line, with its place in their `file`."""
    try:
        yield
    except (Exception, SystemExit) as error:
        frames = traceback.extract_tb(error.__traceback__)
        lines = [frame.lineno for frame in frames if file and frame.filename.endswith(file)]
        place = f" (line {lines[-1]})" if lines else ""
        cause = " ".join(f"{type(error).__name__}: {error}".split())
        cause = re.sub(rf"{user_files.PREFIX}\w+\.", "", cause)
        raise KoiKoiError(f"{failure}: {cause}{place}") from error


def _make_picklable(kind: Any) -> None:
    if inspect.isclass(kind) and (package := user_files.package_of(kind)):
        copyreg.pickle(kind, partial(_reduce, _Source(package)))


class _Source:
    """Runs a user's file as it is unpickled, since no other process can import it by name."""

    def __init__(self, package: UserPackage) -> None:
        self.package = package

    def __reduce__(self) -> tuple[Any, ...]:
        return _rerun, (self.package.file, self.package.name, _hashes(self.package))


def _hashes(package: UserPackage) -> dict[str, str]:
    return {name: hashed.sha256 for name, hashed in code_files(package.sources).items()}


def _rerun(file: Path, name: str, hashes: dict[str, str]) -> None:
    with _one_line(f"cannot import {file}", str(file)):
        package = user_files.run_as(file, name)
    now = _hashes(package)
    if change := changed_between({name: hashes[name] for name in hashes if name in now}, now):
        raise KoiKoiError(f"{change} since the agent in {file} was loaded")


def _reduce(source: _Source, agent: Any) -> tuple[Any, ...]:
    """The agent's usual pickle, with its source in front."""
    rebuild, arguments, *state = agent.__reduce_ex__(4)
    return _rebuild, (source, rebuild, arguments), *state


def _rebuild(_source: object, rebuild: Callable[..., Any], arguments: tuple[Any, ...]) -> Any:
    return rebuild(*arguments)
