"""A spec's options as the keyword arguments of a user's constructor."""

import inspect
import math
import re
import unicodedata
import warnings
from collections.abc import Callable, Iterable
from contextlib import suppress
from inspect import Parameter
from pathlib import Path
from typing import Any

from koikoi_agents.spec_text import WRAPPER_KEYS, Option
from koikoi_agents.user_player import signature
from koikoi_env import KoiKoiError
from koikoi_env.config.files import user_path
from koikoi_env.config.settings import normal, switch

# What can only be meant as a number: not 007, 20260101_1200, nan or full-width digits.
_PLAIN_NUMBER = re.compile(r"[+-]?(?:(?:0|[1-9][0-9]*)(?:\.[0-9]*)?|\.[0-9]+)(?:[eE][+-]?[0-9]+)?")
_KINDS = {"str", "Path", "PathLike", "bool", "int", "float", "None"}


class Constructor:
    """A class or a function that makes an agent, and the keywords that it takes."""

    def __init__(self, make: Callable[..., Any], label: str) -> None:
        own = _parameters(make)
        self._label, self._takes_seed = label, "seed" in own
        self._takes_any = any(each.kind is each.VAR_KEYWORD for each in own.values())
        self._parameters: dict[str, Parameter] = {}
        if self._takes_any and inspect.isclass(make):  # It may pass them on to its bases.
            for base in reversed(make.__mro__):
                self._parameters |= _parameters(base)
        self._parameters |= own

    def takes(self, key: str) -> bool:
        """Whether an option is for it, and not for a wrapper around its agent."""
        if (key := normal(key)) not in WRAPPER_KEYS or key == "stop":
            return key != "stop"
        is_named = self._keyword(key) in self._parameters
        if self._takes_any and not is_named:
            warnings.warn(
                f"{self._label} takes any keyword, so {key} goes to it and wraps nothing: "
                f"name {key} as a parameter if that is meant, or else drop the **keywords",
                stacklevel=1,
            )
        return is_named or self._takes_any

    def arguments(self, options: Iterable[Option], seed: int) -> dict[str, Any]:
        arguments: dict[str, Any] = {}
        for option in options:
            if (keyword := self._keyword(option.key)) in arguments:
                raise KoiKoiError(f"{keyword} is given twice")
            arguments[keyword] = _value(option, _kinds(self._parameters.get(keyword)))
        return {"seed": seed} | arguments if self._takes_seed else arguments

    def _keyword(self, key: str) -> str:
        """The key as typed, unless it is another spelling of one parameter's name."""
        typed = re.sub(r"[\s-]+", "_", key)
        alike = [name for name in self._parameters if normal(name) == normal(key)]
        if typed in alike or not alike:
            return typed
        return normal(key) if normal(key) in alike else alike[0]


def _parameters(make: Callable[..., Any]) -> dict[str, Parameter]:
    # A `Protocol` or a torch `Module` passes on a constructor that only seems to take anything.
    inherited = getattr(make.__init__, "__module__", "") if inspect.isclass(make) else ""
    if inherited in ("typing", "torch.nn.modules.module"):
        return {}
    try:
        return dict(signature(make).parameters)
    except (TypeError, ValueError):
        return {}


def _kinds(parameter: Parameter | None) -> set[str]:
    """The names of the types that a parameter expects, by its annotation or else its default."""
    if parameter is None:
        return set()
    # Read as text, since annotations may be text that names what is not imported.
    annotation = "" if parameter.annotation is parameter.empty else str(parameter.annotation)
    if re.search(r"Literal\[\s*['\"]", annotation):
        return {"str"}
    kinds = set(re.findall(r"\w+", annotation.replace("Optional", "None"))) & _KINDS
    defaults = (str, Path, bool, int, float)
    of_default = [kind.__name__ for kind in defaults if isinstance(parameter.default, kind)]
    return kinds or set(of_default[:1])


def _value(option: Option, kinds: set[str]) -> Any:
    text = option.text
    if "None" in kinds and text.casefold() == "none" and not option.quoted:
        return None
    kinds = kinds - {"None"}
    if kinds & {"str", "PathLike"}:
        return _guess(option) if kinds & {"bool", "int", "float"} else text
    if "Path" in kinds:
        return user_path(text)
    with suppress(KoiKoiError):
        if kinds == {"bool"}:
            return switch(option.key, text)
    with suppress(ValueError):
        if kinds & {"int", "float"}:
            number = _number(unicodedata.normalize("NFKC", text))
            if "int" not in kinds:
                return float(number)
            return int(number) if "float" not in kinds and number % 1 == 0 else number
    return _guess(option)


def _guess(option: Option) -> Any:
    if option.quoted:
        return option.text
    if _PLAIN_NUMBER.fullmatch(option.text) and math.isfinite(float(option.text)):
        return _number(option.text)
    return {"true": True, "false": False}.get(option.text.casefold(), option.text)


def _number(text: str) -> float:
    try:
        return int(text)
    except ValueError:
        return float(text)
