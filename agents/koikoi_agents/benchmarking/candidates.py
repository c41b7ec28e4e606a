"""Who is measured: each candidate is one agent, or a set of runs that counts as one."""

import dataclasses
import re
from collections.abc import Mapping
from pathlib import Path
from typing import Any, NamedTuple

from koikoi_agents import run_sets, spec_text, specs
from koikoi_agents.arena.matches.entrants import Entrant, enter
from koikoi_agents.arena.tournaments.lineup import check_name
from koikoi_agents.specs.folders import agents_in
from koikoi_env import KoiKoiError, Rules

MAX_RUNS = 10_000  # in all


@dataclasses.dataclass(frozen=True)
class NamedSet:
    """Runs under a name, for a list in which other agents have none."""

    name: str
    runs: list[Any]


class Candidate(NamedTuple):
    name: str
    runs: list[Entrant]
    warnings: list[str]


def candidates_of(agents: Any, rules: Rules) -> list[Candidate]:
    """Every agent is loaded once, so that a mistake in any shows before the work starts."""
    found: dict[str, Candidate] = {}
    entered: list[Entrant] = []
    for name, given in _named(agents):
        warnings: list[str] = []
        is_list = isinstance(given, list | tuple)
        sources = [run for each in (given if is_list else [given]) for run in _runs(each, warnings)]
        if not sources:
            raise KoiKoiError(f"{name or 'a list among the agents'} has no runs")
        if len(entered) + len(sources) > MAX_RUNS:
            raise KoiKoiError(f"a benchmark takes at most {MAX_RUNS:,} agents and runs in all")
        runs = [_enter(source, name, rules, entered) for source in sources]
        is_folder = not is_list and sources[0] is not given
        name = name or (specs.spec_of(given) if is_folder else _name_of(runs))
        if name in found:
            name = f"{name} (entry {len(found) + 1})"
        if is_list or is_folder:
            warnings += _doubts(name, runs)
        found[name] = Candidate(name, runs, warnings)
    return list(found.values())


def plays_as(one: Entrant, other: Entrant) -> bool:
    """Whether they are the same files with the same options, as two copies of a run are."""
    if one.spec is None or other.spec is None or one.fingerprint is None:
        return one.is_twin_of(other)
    same_files = one.fingerprint == other.fingerprint
    return same_files and _beyond_files(one.spec) == _beyond_files(other.spec)


def _beyond_files(spec: str) -> object:
    """What a spec says that its hash does not: options, and which class or which arguments."""
    target, options = spec_text.split(spec)
    return spec if specs.runs_code(spec) and not spec_text.exists(target) else options


def _enter(source: Any, name: str | None, rules: Rules, entered: list[Entrant]) -> Entrant:
    """A spec that several entries name is one entrant, and is measured once."""
    if specs.is_spec(source):
        name, spec = None, specs.spec_of(source)
        for earlier in (each for each in entered if each.spec == spec):
            return earlier
    entered.append(enter(source, rules, name).apart_from(entered))
    return entered[-1]


def _name_of(runs: list[Entrant]) -> str:
    return runs[0].name + f" and {len(runs) - 1} more" * (len(runs) > 1)


def _named(agents: Any) -> list[tuple[str | None, Any]]:
    named: list[tuple[str | None, Any]]
    if isinstance(agents, Mapping):
        named = list(agents.items())
    else:
        listed = agents if isinstance(agents, list | tuple) else [agents]
        named = [
            (each.name, each.runs) if isinstance(each, NamedSet) else (None, each)
            for each in listed
        ]
    names = [name for name, _ in named if name is not None]
    for name in names:
        check_name(name)
        if names.count(name) > 1:
            raise KoiKoiError(f"two sets of runs are named {name}")
    return named


def _runs(given: Any, warnings: list[str]) -> list[Any]:
    """The runs in a folder of them, or else `given`."""
    if (found := agents_in(given)) is None:
        return [given]
    if all(re.fullmatch(r"step-\d{10}", path.name) for path in found.specs):
        raise KoiKoiError(
            f"{given} holds the stages of one training, whose mean is no score: name them one by "
            "one, or compare them with koikoi tournament"
        )
    for path in filter(_is_unfinished, [*found.specs, *found.other_folders]):
        raise KoiKoiError(
            f"{path} is an unfinished run, so {path.parent} has no fair mean: "
            "let it finish, or move it out of the folder"
        )
    warnings += [
        f"{path} holds no agent, so it is left out of the runs." for path in found.other_folders
    ]
    return list(found.specs.values())


def _is_unfinished(folder: Path) -> bool:
    try:
        return run_sets.is_unfinished(folder)
    except KoiKoiError:  # Loading it warns that this is not known.
        return False


def _doubts(name: str, runs: list[Entrant]) -> list[str]:
    """About a set, whose interval takes its runs for independent trainings."""
    if len(runs) == 1:
        return [f"{name} has one run, so its interval says nothing of other seeds."]
    by_files: dict[str | None, list[Entrant]] = {}
    for entrant in runs:
        earlier = by_files.setdefault(entrant.fingerprint, [])
        for twin in (other for other in earlier if plays_as(entrant, other)):
            return [
                f"{twin.name} and {entrant.name} are the same agent, "
                f"so the interval of {name} is too narrow."
            ]
        earlier.append(entrant)
    return []
