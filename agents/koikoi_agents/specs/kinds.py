"""The kinds of file and of object that can be agents. A new kind is a new row in a table here."""

import dataclasses
import os
import pkgutil
import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any, NamedTuple

from koikoi_agents.adapters.sb3 import ModelAgent, from_zip
from koikoi_agents.exact.solution import Solution, is_solution
from koikoi_agents.policy import has_policy
from koikoi_env import KoiKoiError
from koikoi_env.config.settings import Settings, setting
from koikoi_env.errors import shown

MODULE_WEIGHTS = "module.safetensors"  # in the folder of a run that trained a user's own network


@dataclasses.dataclass(frozen=True)
class Consent(Settings):
    """Either word allows a file to run the code that it holds."""

    allow_pickle: bool = setting(False)
    allow_code: bool = setting(False)


class FileKind(NamedTuple):
    """`load(path, seed)` gives an object with `act` or `policy`."""

    matches: Callable[[Path], bool]
    load: Callable[[Path, int], Any]
    danger: str = ""  # what it holds that can run code
    consent: str = ""  # the option that a refusal suggests


class ObjectKind(NamedTuple):
    """`adapt(thing, seed)` gives an object with `act` or `policy`."""

    matches: Callable[[Any], bool]
    adapt: Callable[[Any, int], Any]


def _is_module_run(path: Path) -> bool:
    return path.name == MODULE_WEIGHTS or os.path.isfile(path / MODULE_WEIGHTS)  # noqa: PTH113 (`Path` raises on a long name)


def _module_run(path: Path, seed: int) -> Any:
    try:  # By name, since only the training package may import torch.
        make = pkgutil.resolve_name("koikoi_training.own_network.agent:ModuleAgent")
    except (ImportError, AttributeError):
        raise KoiKoiError(f"{path} needs torch: pip install 'koikoi[train]'") from None
    return make(path if path.is_dir() else path.parent, seed)


def _is_weights(path: Path) -> bool:
    return path.suffix.lower() == ".safetensors" or os.path.isdir(path)  # noqa: PTH112


def _weights(path: Path, seed: int) -> Any:
    from koikoi_agents.network.agent import NetworkAgent  # Only weights need it.

    return NetworkAgent.from_path(path, seed)


def _is_zip(path: Path) -> bool:
    return path.suffix.lower() == ".zip" and not os.path.isdir(path)  # noqa: PTH112


def _is_openspiel(thing: Any) -> bool:
    if "pyspiel" not in sys.modules:  # Then nothing is OpenSpiel's, and it stays unimported.
        return False
    from koikoi_agents.adapters.openspiel import is_openspiel

    return is_openspiel(thing)


def _openspiel(thing: Any, seed: int) -> Any:
    from koikoi_agents.adapters.openspiel import from_openspiel

    return from_openspiel(thing, seed)


def _has(method: str) -> Callable[[Any], bool]:
    return lambda thing: callable(getattr(thing, method, None))


# In each table the first match counts.
FILE_KINDS = [
    FileKind(is_solution, Solution.load),
    FileKind(
        _is_module_run, _module_run, "a network's own code, which can do anything", "allow_code"
    ),
    FileKind(
        _is_zip, lambda path, _: from_zip(path), "pickles, which can run any code", "allow_pickle"
    ),
    FileKind(_is_weights, _weights),
]
OBJECT_KINDS = [
    ObjectKind(_is_openspiel, _openspiel),
    ObjectKind(_has("act"), lambda agent, _: agent),
    ObjectKind(_has("predict"), lambda model, _: ModelAgent(model)),
    ObjectKind(has_policy, lambda agent, _: agent),
]


def file_kind(path: Path) -> FileKind | None:
    return next((kind for kind in FILE_KINDS if kind.matches(path)), None)


def adapted(thing: Any, seed: int) -> Any:
    if isinstance(thing, type):
        raise KoiKoiError(f"{thing.__name__} is a class: pass an instance, {thing.__name__}()")
    for kind in OBJECT_KINDS:
        if kind.matches(thing):
            return kind.adapt(thing, seed)
    hint = "; wrap a policy(observation, mask) in from_policy" if callable(thing) else ""
    raise KoiKoiError(
        f"{shown(thing)} is not a spec, and has no act(view), policy(views) or predict method{hint}"
    )
