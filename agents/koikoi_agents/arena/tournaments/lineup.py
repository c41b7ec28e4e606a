"""Who plays in a tournament, from a list, a table of names, or a tournament file."""

import dataclasses
import os
import re
from collections.abc import Iterable, Mapping
from typing import Any

from koikoi_agents.arena.matches.entrants import Entrant, enter
from koikoi_agents.arena.matches.plan import Plan
from koikoi_agents.arena.workers.pool import checked_time_limit
from koikoi_agents.specs.folders import agents_in
from koikoi_agents.specs.kinds import is_saved_agent
from koikoi_env import KoiKoiError, Rules
from koikoi_env.config import settings, toml_files
from koikoi_env.config.files import PathLike, user_path
from koikoi_env.errors import prefixed, shown

MAX_AGENTS = 64
NAME_LIMIT = 200
_NAME = re.compile(rf"(?=.*\S)[^\x00-\x1f\x7f-\x9f]{{1,{NAME_LIMIT}}}")
_FILE_KEYS = "agents", "time_limit", *(field.name for field in dataclasses.fields(Plan))

Lineup = list[tuple[str | None, Any]]  # a name, if one was given, and a spec or an object


def lineup_of(agents: Iterable[Any] | Mapping[str, Any]) -> Lineup:
    if not isinstance(agents, Iterable):
        raise KoiKoiError(f"agents must be a list, a dict or a file, not {shown(agents)}")
    entries = agents.items() if isinstance(agents, Mapping) else map(_entry, agents)
    lineup = [each for name, source in entries for each in _unfolded(name, source)]
    if not 2 <= len(lineup) <= MAX_AGENTS:
        raise KoiKoiError(f"a tournament takes 2 to {MAX_AGENTS} agents, not {len(lineup)}")
    for name, _ in lineup:
        if name is not None:
            check_name(name)
    return lineup


def _unfolded(name: str | None, source: Any) -> Lineup:
    """Each model in a folder of them plays for itself."""
    if (found := agents_in(source)) is None:
        return [(name, source)]
    return [(name and f"{name}/{path.name}", spec) for path, spec in found.specs.items()]


def check_name(name: object) -> None:
    if not (isinstance(name, str) and _NAME.fullmatch(name)):
        raise KoiKoiError(
            f"a name is one line of at most {NAME_LIMIT} characters, not {shown(name)}"
        )


def _entry(item: Any) -> tuple[str | None, Any]:
    if not isinstance(item, Mapping):
        return None, item
    table = settings.normal_keys(item)
    settings.check_keys(table, ("name", "spec"))
    if "spec" not in table:
        raise KoiKoiError(f"the agent {shown(item)} has no spec")
    return table.get("name"), table["spec"]


def enter_all(lineup: Lineup, rules: Rules) -> list[Entrant]:
    """Entrants with distinct names: a second `random` is `random #2`."""
    entrants: list[Entrant] = []
    for name, source in lineup:
        entrants.append(enter(source, rules, name).apart_from(entrants))
    return entrants


def options_of(agents: Any) -> dict[str, Any]:
    """The arguments of `tournament` that its first one gives, which may be or hold a file."""
    if isinstance(agents, str | os.PathLike):
        is_folder = not is_tournament_file(agents) and agents_in(agents)
        return {"agents": [agents]} if is_folder else read_file(agents)
    if isinstance(agents, Mapping) or not isinstance(agents, Iterable):
        return {"agents": agents}
    agents = list(agents)
    if agents and is_tournament_file(agents[0]):
        options = read_file(agents[0], joining=agents[1:])
    else:
        options = {"agents": agents}
    for misplaced in filter(is_tournament_file, agents[1:]):
        raise KoiKoiError(f"{misplaced} is a tournament file: name one only, before the agents")
    return options


def is_tournament_file(item: Any) -> bool:
    if not isinstance(item, str | os.PathLike):
        return False
    path = user_path(item)
    if isinstance(item, str) and settings.normal(item) in toml_files.shipped("tournaments"):
        return not is_saved_agent(path)  # A run may have that name too.
    return path.suffix.lower() == ".toml" and os.path.isfile(path)  # noqa: PTH113


def read_file(source: PathLike, joining: Iterable[Any] = ()) -> dict[str, Any]:
    """A shipped or a user's tournament file, checked, as the arguments of `tournament`."""
    path = toml_files.find_config("tournaments", source, "tournament")
    table = toml_files.read_toml(path)
    with prefixed(path):
        settings.check_keys(table, _FILE_KEYS)
        if not isinstance(table.get("agents"), list):
            raise KoiKoiError('agents must be a list, as in agents = ["random", "greedy"]')
        table["agents"] += joining
        lineup_of(table["agents"])
        checked_time_limit(table.get("time_limit"))
        table["rules"] = Rules.load(table.get("rules", "standard"))
        Plan(**{key: table[key] for key in table.keys() - {"agents", "time_limit"}})
    return table
