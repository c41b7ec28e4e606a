"""Tying users' objects to their `Scope`, so that they are called and pickled inside it."""

import copy
import copyreg
import inspect
import pickle
from collections.abc import Callable, Iterable
from contextlib import AbstractContextManager, nullcontext
from functools import partial, wraps
from pathlib import Path
from typing import Any

import cloudpickle

from koikoi_agents.adapters.python.scopes import Scope, run_file
from koikoi_agents.policy import agent_name, is_ours
from koikoi_env import KoiKoiError

_SCOPE = "koikoi_scope"  # the attribute of a method that has been enclosed
_AGENT_METHODS = "act", "act_batch", "policy", "soft_policy", "value", "close"


def tied(agent: Any, scope: Scope) -> Any:
    """An agent that was made in the scope: itself if its class can be tied, or else a stand-in."""
    if scope.defines(kind := type(agent)):
        enclose_methods(kind, _AGENT_METHODS, scope)
        _pickle_in_scope(kind, scope)
    escapes = scope.is_enclosed and any(not hasattr(m, _SCOPE) for m in _methods(agent).values())
    return _StandIn(agent, scope) if escapes or is_ours(kind) else agent


def _methods(agent: Any) -> dict[str, Callable[..., Any]]:
    return {name: at for name in _AGENT_METHODS if callable(at := getattr(agent, name, None))}


class _StandIn:
    """Passes for an agent whose class is not the user's, though it may call their code."""

    def __init__(self, agent: Any, scope: Scope) -> None:
        own = vars(self)
        own.update(__wrapped__=agent, __name__=agent_name(agent))
        own.update(__reduce_ex__=lambda _: (_unpickle, _packed(agent, scope)))
        if scope.is_enclosed:
            own.update({name: _enclosed(method, scope) for name, method in _methods(agent).items()})

    def __getattribute__(self, name: str) -> Any:
        own = object.__getattribute__(self, "__dict__")
        if name in own or name == "__dict__":
            return object.__getattribute__(self, name)
        return getattr(own["__wrapped__"], name)  # `__class__` too, for `isinstance`

    def __setattr__(self, name: str, value: object) -> None:
        setattr(self.__wrapped__, name, value)


def scope_of(agent: Any) -> AbstractContextManager[None]:
    """To enter around many calls, each of which would otherwise swap the agent's modules."""
    return getattr(agent.act, _SCOPE, None) or nullcontext()


def enclose_methods(kind: type, names: Iterable[str], scope: Scope) -> None:
    for name in names if scope.is_enclosed and scope.defines(kind) else ():
        method = inspect.getattr_static(kind, name, None)
        function = getattr(method, "__func__", method)  # of a static method or a class method
        if inspect.isfunction(function) and not hasattr(function, _SCOPE):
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


def _pickle_in_scope(kind: Any, scope: Scope) -> None:
    """Its plain name may mean another class, or none, to whoever pickles or unpickles it."""
    copyreg.dispatch_table.setdefault(kind, partial(_reduce, scope))
    # `copy` consults `copyreg` too, and should go on as it did.
    for name in {"__copy__", "__deepcopy__"} - set(dir(kind)):
        setattr(kind, name, _copy)


def _copy(agent: Any, memo: Any = None) -> Any:
    return vars(copy)["_reconstruct"](agent, memo, *agent.__reduce_ex__(4))


def _reduce(scope: Scope, agent: Any) -> Any:
    if Scope.innermost is scope:
        return agent.__reduce_ex__(4)
    return _unpickle, _packed(agent, scope)


def _packed(thing: object, scope: Scope) -> tuple[Path, dict[Path, str], bytes]:
    with scope:
        return scope.file, dict(scope.sources), cloudpickle.dumps(thing)


def _unpickle(file: Path, sources: dict[Path, str], data: bytes) -> Any:
    def unpickle(scope: Scope) -> Any:
        for path, sha256 in sources.items():
            if scope.sources.get(path, sha256) != sha256:
                raise KoiKoiError(f"{path} has changed since the agent in {file} was loaded")
        return tied(pickle.loads(data), scope)

    return run_file(file, unpickle)
