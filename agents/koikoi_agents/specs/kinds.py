"""What can be an agent. A new kind of spec is a file in `adapters/` and a row in `KINDS`."""

import dataclasses
import os
import pkgutil
import re
import sys
import warnings
from collections.abc import Callable
from functools import lru_cache
from pathlib import Path
from typing import Any, NamedTuple

from koikoi_agents.adapters import chat, onnx, sb3
from koikoi_agents.adapters.bot import agent as bot
from koikoi_agents.adapters.bot.command import PREFIX
from koikoi_agents.adapters.python import user_code
from koikoi_agents.exact.solution import Solution, is_solution
from koikoi_agents.policy import has_policy
from koikoi_agents.spec_text import Option, by_normal_key, exists
from koikoi_agents.specs.run_sets import is_unfinished
from koikoi_agents.specs.wrapping import wrapped
from koikoi_env import KoiKoiError
from koikoi_env.config.files import user_path
from koikoi_env.config.settings import Settings, normal, setting
from koikoi_env.errors import shown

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
    "champion-v3": ("koikoi_agents.network.champion", "ThirdChampion", "ChampionOptions"),
    "champion": ("koikoi_agents.network.champion", "Champion", "ChampionOptions"),
}

MODULE_WEIGHTS = "module.safetensors"  # in the folder of a run that trained a user's own network
_WEIGHTS = "weights.safetensors"
_CLASS = re.compile(r"(.+?)\s*[:：]\s*([^\W\d]\w*)")


@dataclasses.dataclass(frozen=True)
class Consent(Settings):
    """Either word allows a file to run the code that it holds."""

    allow_pickle: bool = setting(False)
    allow_code: bool = setting(False)


@dataclasses.dataclass(frozen=True)
class ModelOptions(Consent):
    vec_normalize: str = setting("")  # the file that `VecNormalize.save` wrote


class Kind(NamedTuple):
    """`make(target, options, seed)` gives an object with `act` or `policy`.

    The target is the spec without its options. Those come as an instance of `options`, less the
    ones that every spec takes; or, if that is None, all of them as they were typed.
    """

    matches: Callable[[str], bool]
    make: Callable[[str, Any, int], Any]
    options: type[Settings] | None = Settings
    runs_code: bool = False
    danger: str = ""  # what it holds that can run code, if it needs `Consent`
    consent: str = ""  # the option that a refusal suggests


def _file(suffix: str, in_run: str = "") -> Callable[[str], bool]:
    """Matches a file by the end of its name, and a run's folder by the file `in_run`."""

    def matches(target: str) -> bool:
        if os.path.isdir(path := user_path(target)):  # noqa: PTH112 (`Path` raises on a long name)
            return (path / in_run).is_file()
        return path.name.lower().endswith(suffix)

    return matches


def _saved(target: str) -> Path:
    """The path of a saved agent. If that is a run's, and the run has not finished, it warns."""
    path = user_path(target)
    folder = path.parent if path.name in (_WEIGHTS, MODULE_WEIGHTS, onnx.RUN_MODEL) else path
    try:
        if exists(target) and is_unfinished(folder):
            message = f"{target} is from an unfinished run, and is used as last saved."
            warnings.warn(message, stacklevel=1)
    except KoiKoiError as error:  # Other programs give their files such names too.
        warnings.warn(f"{target} may be from a run that has not finished: {error}.", stacklevel=1)
    return path


def _is_module_run(target: str) -> bool:
    path = user_path(target)
    return path.name == MODULE_WEIGHTS or os.path.isfile(path / MODULE_WEIGHTS)  # noqa: PTH113


def _module_run(target: str, _: Consent, seed: int) -> Any:
    try:  # By name, since only the training package may import torch.
        make = pkgutil.resolve_name("koikoi_training.own_network.agent:ModuleAgent")
    except (ImportError, AttributeError):
        raise KoiKoiError(f"{target} needs torch: pip install 'koikoi[train]'") from None
    path = _saved(target)
    return make(path if path.is_dir() else path.parent, seed)


def _weights(target: str, _: Settings, seed: int) -> Any:
    from koikoi_agents.network.agent import NetworkAgent  # Only weights need it.

    return NetworkAgent.from_path(_saved(target), seed)


def _python(target: str, options: list[Option], seed: int) -> Any:
    source, name = class_in(target)
    if is_module(target):
        agent, left = user_code.from_module(source, name, options, seed)
    else:
        agent, left = user_code.from_file(user_path(source), name, options, seed)
    return wrapped(agent, by_normal_key(target, left), seed, target)


def _is_python(target: str) -> bool:
    source = class_in(target)[0]
    return source.lower().endswith(".py") or (is_module(target) and not built_in_name(source))


BOT = Kind(
    lambda target: bool(PREFIX.match(target)),
    lambda target, options, seed: bot.Bot(PREFIX.sub("", target, 1), options, seed),
    bot.BotOptions,
    runs_code=True,
)
# It counts as a program, since it sends the user's key to an address of the spec's choice.
CHAT = Kind(
    lambda target: normal(target) == chat.NAME,
    lambda _, options, __: chat.ChatAgent(options),
    chat.ChatOptions,
    runs_code=True,
)
# After the names in `BUILT_IN`, the first match counts.
KINDS = [
    BOT,
    CHAT,
    Kind(
        lambda target: is_solution(user_path(target)),
        lambda target, _, seed: Solution.load(user_path(target), seed),
    ),
    Kind(
        _is_module_run,
        _module_run,
        Consent,
        runs_code=True,
        danger="a network's own code, which can do anything",
        consent="allow_code",
    ),
    Kind(_file(".safetensors", in_run=_WEIGHTS), _weights),
    Kind(
        _file(".onnx", in_run=onnx.RUN_MODEL),
        lambda target, _, seed: onnx.from_onnx(_saved(target), seed),
    ),
    Kind(
        _file(".zip"),
        lambda target, options, _: sb3.from_zip(user_path(target), options.vec_normalize),
        ModelOptions,
        runs_code=True,
        danger="pickles, which can run any code",
        consent="allow_pickle",
    ),
    Kind(_is_python, _python, options=None, runs_code=True),
]


def kind_of(target: str) -> Kind | None:
    if name := built_in_name(target):
        return _built_in(*BUILT_IN[name])
    return next((kind for kind in KINDS if target and kind.matches(target)), None)


def is_saved_agent(path: Path) -> bool:
    """Whether a file or a folder is an agent as it stands, with no class to name."""
    kind = kind_of(str(path.absolute()))
    return kind is not None and kind.options is not None


def _built_in(module: str, agent_class: str, options_class: str | None) -> Kind:
    make = pkgutil.resolve_name(f"{module}:{agent_class}")
    if options_class is None:
        return Kind(bool, lambda _, __, seed: make(seed))
    options = pkgutil.resolve_name(f"{module}:{options_class}")
    return Kind(bool, lambda _, given, seed: make(given, seed), options)


def built_in_name(target: str) -> str | None:
    return next((name for name in BUILT_IN if _squashed(name) == _squashed(target)), None)


@lru_cache(maxsize=256)  # The arena reads each spec again for every chunk.
def _squashed(name: str) -> str:
    return normal(name).replace("_", "")


def class_in(target: str) -> tuple[str, str]:
    """The file or module in a target, and the class, if one is named."""
    named = _CLASS.fullmatch(target)
    return (named[1], named[2]) if named else (target, "")


def is_module(target: str) -> bool:
    source, name = class_in(target)
    is_dotted = all(part.isidentifier() for part in source.split("."))
    return bool(name) and is_dotted and not source.lower().endswith(".py")


def adapted(thing: Any, seed: int) -> Any:
    """What is passed in Python in the place of a spec, as an object with `act` or `policy`."""
    if isinstance(thing, type):
        raise KoiKoiError(f"{thing.__name__} is a class: pass an instance, {thing.__name__}()")
    if "pyspiel" in sys.modules:  # Otherwise nothing is OpenSpiel's, and it stays unimported.
        from koikoi_agents.adapters.openspiel import from_openspiel, is_openspiel

        if is_openspiel(thing):
            return from_openspiel(thing, seed)
    if callable(getattr(thing, "act", None)):
        return thing
    if callable(getattr(thing, "predict", None)):
        return sb3.ModelAgent(thing)
    if has_policy(thing):
        return thing
    hint = "; wrap a policy(observation, mask) in from_policy" if callable(thing) else ""
    if hasattr(thing, "state_dict"):
        hint = "; wrap a torch module in koikoi_training.from_module"
    raise KoiKoiError(
        f"{shown(thing)} is not a spec, and has no act(view), policy(views) or predict method{hint}"
    )
