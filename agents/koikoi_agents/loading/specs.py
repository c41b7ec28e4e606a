"""Specs: agents named by text, as `target` or `target:key=value,key=value`."""

import dataclasses
import os
import pkgutil
import re
import unicodedata
from typing import Any

from koikoi_agents.loading import user_code
from koikoi_agents.loading.policies import ModelAgent, ZipOptions, from_zip
from koikoi_agents.loading.stopping import WithStopPolicy
from koikoi_env import Agent, KoiKoiError, Rules
from koikoi_env.config.files import user_path
from koikoi_env.config.settings import Settings, check_keys, normal, whole_number
from koikoi_env.errors import shown, unknown

SPEC_LIMIT = 4096

# Name: (module, agent class, options class), from the weakest up. Each is made as
# `Agent(options, seed)`, or as `Agent(seed)` if it has no options, and is imported only then.
BUILT_IN = {
    "random": ("koikoi_env.game.agent", "RandomAgent", None),
    "greedy": ("koikoi_agents.baselines.greedy", "GreedyAgent", None),
    "heuristic": ("koikoi_agents.baselines.heuristic", "HeuristicAgent", None),
    "montecarlo": ("koikoi_agents.baselines.montecarlo", "MonteCarloAgent", "MonteCarloOptions"),
    "ismcts": ("koikoi_agents.baselines.ismcts", "IsmctsAgent", "IsmctsOptions"),
    "champion": ("koikoi_agents.network.champion", "Champion", "ChampionOptions"),
}

_OPTIONS_START = re.compile(r"[:：,](?=[\w\s-]+[=＝])")
_CLASS = re.compile(r"(.+?)\s*[:：]\s*([^\W\d]\w*)")


def load(spec: Any, seed: int = 0) -> Agent:
    """The agent that a spec names; docs/agents.md lists the forms.

    An agent is returned as it is, and a Stable-Baselines3 model is wrapped.
    """
    if not isinstance(spec, str | os.PathLike):
        return _from_object(spec)
    seed = whole_number("seed", seed)
    target, options = _split(os.fspath(spec))
    stop = options.pop("stop", None)
    agent = _from_text(target, options, seed)
    return agent if stop is None else WithStopPolicy(agent, stop)


def fingerprint(agent: Agent, rules: Rules) -> str | None:
    """The SHA-256 of what an agent's spec leaves open: its weights, or a user's source file."""
    if isinstance(agent, WithStopPolicy):
        return fingerprint(agent.agent, rules)
    if hasattr(agent, "weights_sha256"):
        return str(agent.weights_sha256(rules))
    if isinstance(agent, ModelAgent):
        return agent.zip_sha256
    ours = type(agent).__module__.partition(".")[0] in ("koikoi_env", "koikoi_agents")
    return None if ours else user_code.source_sha256(agent)


def _from_object(thing: Any) -> Agent:
    if isinstance(thing, type):
        raise KoiKoiError(f"{thing.__name__} is a class: pass an instance, {thing.__name__}()")
    if callable(getattr(thing, "act", None)):
        agent: Agent = thing
        return agent
    if callable(getattr(thing, "predict", None)):
        return ModelAgent(thing)
    hint = "; wrap a policy(observation, mask) in from_policy" if callable(thing) else ""
    raise KoiKoiError(f"{shown(thing)} is not a spec, and has no act(view) or predict method{hint}")


def _split(spec: str) -> tuple[str, dict[str, str]]:
    """A spec's target, and its options under normal keys."""
    if len(spec) > SPEC_LIMIT or "\0" in spec:
        raise KoiKoiError(f"{shown(spec)} is not an agent spec")
    spec = spec.strip()
    starts = [found.start() for found in _OPTIONS_START.finditer(spec)]
    # A run's folder may itself be named like "lr=3,gamma=1", so a path that exists is kept whole.
    ends = [end for end in (len(spec), *reversed(starts)) if _exists(spec[:end])]
    end = (ends or starts or [len(spec)])[0]
    target = spec[:end].strip().removesuffix(":")

    options: dict[str, str] = {}
    for item in filter(str.strip, re.split("[,，]", spec[end + 1 :])):
        key, equals, value = unicodedata.normalize("NFKC", item).partition("=")
        if not equals:
            raise KoiKoiError(f"{target}: write options as key=value, not {shown(item.strip())}")
        if normal(key) in options:
            raise KoiKoiError(f"{target}: {normal(key)} is given twice")
        options[normal(key)] = value.strip().strip("\"'")
    return target, options


def _from_text(target: str, options: dict[str, str], seed: int) -> Agent:
    if name := _built_in_name(target):
        module, agent_class, options_class = BUILT_IN[name]
        make = pkgutil.resolve_name(f"{module}:{agent_class}")
        kind = pkgutil.resolve_name(f"{module}:{options_class}") if options_class else Settings
        parsed = _parse_options(name, kind, options)
        agent: Agent = make(parsed, seed) if options_class else make(seed)
        return agent

    path = user_path(target)
    if path.suffix.lower() == ".zip":
        return from_zip(path, _parse_options(target, ZipOptions, options))
    if path.suffix.lower() == ".safetensors" or (_exists(target) and path.is_dir()):
        _parse_options(target, Settings, options)
        from koikoi_agents.network.agent import NetworkAgent  # Only weights need it.

        return NetworkAgent.from_path(path, seed)

    named = _CLASS.fullmatch(target)
    source, class_name = named.groups() if named else (target, "")
    if source.lower().endswith(".py"):
        return user_code.from_file(user_path(source), class_name, options, seed)
    if name := _built_in_name(re.split("[:：]", target)[0]):
        raise KoiKoiError(f"{name}: write options as key=value, not {shown(target)}")
    if named and all(part.isidentifier() for part in source.split(".")):
        return user_code.from_module(source, class_name, options, seed)
    if _exists(target):
        raise KoiKoiError(f"{target} is not a run's folder, or a .safetensors, .zip or .py file")
    if path.suffix or len(path.parts) > 1:
        raise KoiKoiError(f"no agent at {shown(target)}: no such file or folder")
    raise unknown("agent", target, BUILT_IN)


def _built_in_name(target: str) -> str | None:
    names = {name.replace("_", ""): name for name in BUILT_IN}
    return names.get(normal(target).replace("_", ""))


def _parse_options(target: str, kind: type[Settings], options: dict[str, str]) -> Any:
    try:
        check_keys(options, [*(field.name for field in dataclasses.fields(kind)), "stop"])
        return kind.from_table(options)
    except KoiKoiError as error:
        raise KoiKoiError(f"{target}: {error}") from None


def _exists(text: str) -> bool:
    return bool(text) and os.path.exists(user_path(text))  # noqa: PTH110 (`Path` raises on a long name)
