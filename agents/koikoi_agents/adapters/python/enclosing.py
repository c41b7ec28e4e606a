"""Tying users' objects to their `Scope`, so that they are called and pickled inside it."""

import copy
import copyreg
import inspect
import pickle
from collections.abc import Callable, Iterable
from contextlib import AbstractContextManager, nullcontext
from functools import partial, wraps
from pathlib import Path
from typing import Any, TypeVar

import cloudpickle

from koikoi_agents.adapters.function import PolicyAgent
from koikoi_agents.adapters.python.scopes import Scope, run_file
from koikoi_agents.policy import layers
from koikoi_env import KoiKoiError

Thing = TypeVar("Thing")

_SCOPE = "koikoi_scope"  # the attribute of a method that has been enclosed
_AGENT_METHODS = "act", "act_batch", "policy", "soft_policy", "value", "close"


def tied(thing: Thing, scope: Scope) -> Thing:
    """Tie an agent that was made in the scope, and whatever our wrappers hold of it."""
    for layer in layers(thing):
        if isinstance(layer, PolicyAgent):
            layer.function = _Function(layer.function, scope)
            layer.value_function = layer.value_function and _Function(layer.value_function, scope)
        elif scope.defines(type(layer)):
            enclose_methods(type(layer), _AGENT_METHODS, scope)
            _pickle_in_scope(type(layer), scope)
    return thing


def scope_of(agent: Any) -> AbstractContextManager[None]:
    """To enter around many calls, each of which would otherwise swap the agent's modules."""
    return getattr(agent.act, _SCOPE, None) or nullcontext()


def enclose_methods(kind: type, names: Iterable[str], scope: Scope) -> None:
    for name in names if scope.is_enclosed and scope.defines(kind) else ():
        method = inspect.getattr_static(kind, name, None)
        function = getattr(method, "__func__", method)  # of a static method or a class method
        if inspect.isfunction(function) and getattr(function, _SCOPE, None) is not scope:
            call = _enclosed(function, scope)
            setattr(kind, name, call if method is function else type(method)(call))


def _enclosed(method: Callable[..., Any], scope: Scope) -> Callable[..., Any]:
    @wraps(method)
    def call(*arguments: Any, **keywords: Any) -> Any:
        if Scope.innermost is scope:
            return method(*arguments, **keywords)
        with scope:
            return method(*arguments, **keywords)

    vars(call)[_SCOPE] = scope
    return call


class _Function:
    def __init__(self, function: Callable[..., Any], scope: Scope) -> None:
        self._function, self._scope = function, scope
        self._call = _enclosed(function, scope) if scope.is_enclosed else function

    def __call__(self, *arguments: Any) -> Any:
        return self._call(*arguments)

    def __reduce__(self) -> tuple[Any, ...]:
        return _unpickle, (*_packed(self._function, self._scope), _Function)


def _pickle_in_scope(kind: Any, scope: Scope) -> None:
    """Its plain name may mean another class, or none, to whoever pickles or unpickles it."""
    copyreg.pickle(kind, partial(_reduce, scope))
    # `copy` consults `copyreg` too, and should go on as it did.
    for name in {"__copy__", "__deepcopy__"} - set(dir(kind)):
        setattr(kind, name, _copy)


def _copy(agent: Any, memo: Any = None) -> Any:
    return vars(copy)["_reconstruct"](agent, memo, *agent.__reduce_ex__(4))


def _reduce(scope: Scope, agent: Any) -> Any:
    if Scope.innermost is scope:
        return agent.__reduce_ex__(4)
    return _unpickle, (*_packed(agent, scope), tied)


def _packed(thing: object, scope: Scope) -> tuple[Path, dict[Path, str], bytes]:
    with scope:
        return scope.file, dict(scope.sources), cloudpickle.dumps(thing)


def _unpickle(
    file: Path, sources: dict[Path, str], data: bytes, tie: Callable[[Any, Scope], Any]
) -> Any:
    def unpickle(scope: Scope) -> Any:
        for path, sha256 in sources.items():
            if scope.sources.get(path, sha256) != sha256:
                raise KoiKoiError(f"{path} has changed since the agent in {file} was loaded")
        return tie(pickle.loads(data), scope)

    return run_file(file, unpickle)
