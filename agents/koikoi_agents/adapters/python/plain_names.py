"""Neighbours asked for by their plain names, as a pickle of `model.Net` asks for `model`.

Such a name has one entry in `sys.modules` for all agents. That entry is a stand-in, which passes
each look-up on to the module of the agent whose code is running.
"""

import importlib
import sys
from collections.abc import Sequence
from importlib.abc import Loader, MetaPathFinder
from importlib.machinery import ModuleSpec
from importlib.util import find_spec
from types import FrameType, ModuleType
from typing import Any, Protocol

OWNER = "__koikoi_package__"  # among the globals of each of a user's modules


class Package(Protocol):
    name: str

    def owns(self, name: str) -> bool: ...


class _StandIn(ModuleType):
    def __getattr__(self, attribute: str) -> Any:
        if attribute == "__file__" and _caller(self.__name__) is None:
            raise AttributeError(attribute)  # Tools that walk `sys.modules` should pass it by.
        return getattr(self._module(), attribute)

    def __setattr__(self, attribute: str, value: Any) -> None:
        if attribute.startswith("__"):
            super().__setattr__(attribute, value)
        elif not isinstance(value, _StandIn):
            setattr(self._module(), attribute, value)

    def _module(self) -> ModuleType:
        package = _caller(self.__name__) or vars(self)["__spec__"].loader_state
        return importlib.import_module(f"{package.name}.{self.__name__}")


class _LastResort(MetaPathFinder, Loader):
    """Lets the program itself import a loaded agent's neighbours, if nothing else has the name."""

    def __init__(self) -> None:
        self.packages: list[Package] = []

    def find_spec(
        self, name: str, path: Sequence[str] | None, target: ModuleType | None = None
    ) -> ModuleSpec | None:
        owners = (package for package in reversed(self.packages) if package.owns(name))
        return None if path else _spec(name, next(owners, None))

    def create_module(self, spec: ModuleSpec) -> ModuleType:
        return _StandIn(spec.name)

    def exec_module(self, module: ModuleType) -> None:
        assert isinstance(module, _StandIn)
        module._module()


_LAST_RESORT = _LastResort()


def offer(package: Package) -> None:
    _LAST_RESORT.packages.append(package)
    if _LAST_RESORT not in sys.meta_path:
        sys.meta_path.append(_LAST_RESORT)


def spec_for_caller(name: str) -> ModuleSpec | None:
    """A stand-in for this name, if it is the neighbour of an agent whose code is running."""
    if "." not in name:
        return _spec(name, _caller(name))
    parent = sys.modules.get(name.rpartition(".")[0])
    if not isinstance(parent, _StandIn):
        return None
    return _spec(name, _caller(name) or vars(parent)["__spec__"].loader_state)


def _spec(name: str, package: Package | None) -> ModuleSpec | None:
    if package is None or find_spec(f"{package.name}.{name}") is None:
        return None
    return ModuleSpec(name, _LAST_RESORT, loader_state=package)


def _caller(name: str) -> Package | None:
    frame: FrameType | None = sys._getframe()
    while frame and OWNER not in frame.f_globals:
        frame = frame.f_back
    package: Package | None = frame.f_globals[OWNER] if frame else None
    return package if package and package.owns(name) else None
