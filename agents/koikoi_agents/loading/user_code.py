"""Users' own agents, from `file.py:Class` or `module:Class`."""

import copyreg
import hashlib
import importlib
import inspect
import sys
import traceback
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager, suppress
from functools import partial
from pathlib import Path
from types import ModuleType
from typing import Any

from koikoi_env import Agent, KoiKoiError
from koikoi_env.config.files import read_bytes, read_text
from koikoi_env.errors import unknown

SOURCE_LIMIT = 16 * 1024 * 1024

_file_hashes: dict[str, str] = {}  # by module name: the file as it was when it was run


def from_file(path: Path, name: str, options: Mapping[str, Any], seed: int) -> Agent:
    return _build(_run_file(path), str(path), name, options, seed)


def from_module(module_name: str, name: str, options: Mapping[str, Any], seed: int) -> Agent:
    _allow_imports_from(Path.cwd())
    with _one_line(f"cannot import {module_name}", module_name.rpartition(".")[2] + ".py"):
        module = importlib.import_module(module_name)
    return _build(module, module_name, name, options, seed)


def source_sha256(agent: object) -> str | None:
    """The hash of the file that defines an agent's class, if there is such a file."""
    if type(agent).__module__ in _file_hashes:
        return _file_hashes[type(agent).__module__]
    try:
        return _file_sha256(Path(inspect.getfile(type(agent))))
    except (TypeError, OSError, KoiKoiError):
        return None


def _build(
    module: ModuleType, origin: str, name: str, options: Mapping[str, Any], seed: int
) -> Agent:
    if not hasattr(module, name):
        agents = list(_agent_classes(module))
        if not agents:
            raise KoiKoiError(f"{origin} has no class {name or 'with an act(view) method'}")
        if not name:
            raise KoiKoiError(f"name the agent's class, as in {origin}:{agents[0]}")
        raise KoiKoiError(f"{origin}: {unknown('class', name, agents)}")

    make = getattr(module, name)
    arguments = {key: _typed(value) for key, value in options.items()}
    with suppress(TypeError, ValueError):  # It has no signature.
        if "seed" in inspect.signature(make).parameters:
            arguments.setdefault("seed", seed)
    with _one_line(f"cannot make {origin}:{name}", getattr(module, "__file__", None) or ""):
        agent: Agent = make(**arguments)
    if not _acts(agent):
        raise KoiKoiError(f"{origin}:{name} has no act(view) method")
    return agent


def _agent_classes(module: ModuleType) -> dict[str, type]:
    return {
        name: value
        for name, value in vars(module).items()
        if inspect.isclass(value) and value.__module__ == module.__name__ and _acts(value)
    }


def _acts(agent: object) -> bool:
    return callable(getattr(agent, "act", None))


def _typed(text: Any) -> Any:
    """An option's value as a user's constructor expects it: a number, a switch, or text."""
    for parse in (int, float):
        with suppress(TypeError, ValueError):
            return parse(text)
    return {"true": True, "false": False}.get(str(text).casefold(), text)


def _run_file(path: Path) -> ModuleType:
    """Run a file as a module, once for each text that it has had."""
    digest, full_path = _file_sha256(path), path.resolve()
    name = "koikoi_user_" + hashlib.sha256(bytes(full_path) + digest.encode()).hexdigest()[:16]
    if name not in _file_hashes:
        source = read_text(path, SOURCE_LIMIT)
        _allow_imports_from(full_path.parent)
        module = sys.modules[name] = ModuleType(name)
        module.__file__ = str(full_path)
        with _one_line(f"cannot import {path}", module.__file__):
            exec(compile(source, full_path, "exec", dont_inherit=True), vars(module))
        for agent_class in _agent_classes(module).values():
            copyreg.pickle(agent_class, partial(_reduce, _Source(full_path, name)))
        _file_hashes[name] = digest
    return sys.modules[name]


def _file_sha256(path: Path) -> str:
    return hashlib.sha256(read_bytes(path, SOURCE_LIMIT)).hexdigest()


def _allow_imports_from(folder: Path) -> None:
    if str(folder) not in sys.path:
        sys.path.append(str(folder))  # Last, so that a stray random.py there shadows nothing.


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
        raise KoiKoiError(f"{failure}: {cause}{place}") from error


class _Source:
    """Runs a user's file as it is unpickled, since no other process can import it by name."""

    def __init__(self, path: Path, module_name: str) -> None:
        self.path, self.module_name = path, module_name

    def __reduce__(self) -> tuple[Any, ...]:
        return _rerun, (self.path, self.module_name)


def _rerun(path: Path, module_name: str) -> None:
    if module_name not in _file_hashes and _run_file(path).__name__ != module_name:
        raise KoiKoiError(f"{path} has changed since its agent was loaded")


def _reduce(source: _Source, agent: Any) -> tuple[Any, ...]:
    """The agent's usual pickle, with its source in front."""
    rebuild, arguments, *state = agent.__reduce_ex__(4)
    return _rebuild, (source, rebuild, arguments), *state


def _rebuild(_source: object, rebuild: Callable[..., Any], arguments: tuple[Any, ...]) -> Any:
    return rebuild(*arguments)
