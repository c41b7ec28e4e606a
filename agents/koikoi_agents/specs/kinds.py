"""What can be an agent: a built-in name, or whatever a file in `adapters/` claims."""

import importlib
import pkgutil
from functools import partial
from pathlib import Path

from koikoi_agents import adapters
from koikoi_agents.kind import Factory, Kind
from koikoi_env.config.settings import normal

# Name: (module, player class, options class), from the weakest up. Each is made as
# `Player(options, seed)`, or as `Player(seed)` if it has no options, and is imported only then.
BUILT_IN = {
    "random": ("baselines.uniform", "RandomAgent", None),
    "greedy": ("baselines.greedy", "GreedyAgent", None),
    "heuristic": ("baselines.heuristic", "HeuristicAgent", None),
    "montecarlo": ("baselines.montecarlo", "MonteCarloAgent", "MonteCarloOptions"),
    "ismcts": ("baselines.ismcts", "IsmctsAgent", "IsmctsOptions"),
    "champion-v1": ("network.champion", "FirstChampion", "ChampionOptions"),
    "champion-v2": ("network.champion", "SecondChampion", "ChampionOptions"),
    "champion-v3": ("network.champion", "ThirdChampion", "ChampionOptions"),
    "champion-v4": ("network.champion", "FourthChampion", "ChampionOptions"),
    "champion": ("network.champion", "Champion", "ChampionOptions"),
}

_KINDS: list[Kind] = sorted(
    (
        importlib.import_module(module.name).KIND
        for module in pkgutil.iter_modules(adapters.__path__, f"{adapters.__name__}.")
    ),
    key=lambda kind: not kind.is_certain,
)


def kind_of(target: str) -> Kind | None:
    if name := built_in_name(target):
        return _built_in(*BUILT_IN[name])
    return next((kind for kind in _KINDS if target and kind.matches(target)), None)


def is_saved_agent(path: Path) -> bool:
    """Whether a file or a folder is an agent as it stands, with no class to name."""
    kind = kind_of(str(path.absolute()))
    return kind is not None and kind.options is not None


def built_in_name(target: str) -> str | None:
    squashed = normal(target).replace("_", "")
    return next((name for name in BUILT_IN if normal(name).replace("_", "") == squashed), None)


def _built_in(module: str, player_class: str, options_class: str | None) -> Kind:
    make = pkgutil.resolve_name(f"koikoi_agents.{module}:{player_class}")
    if options_class is None:
        return Kind(bool, lambda _: Factory(make))
    options = pkgutil.resolve_name(f"koikoi_agents.{module}:{options_class}")
    return Kind(bool, lambda spec: Factory(partial(make, spec.options)), options)
