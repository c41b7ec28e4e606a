"""A folder of runs or model files, as the agents that it holds."""

from pathlib import Path
from typing import Any, NamedTuple

from koikoi_agents import run_sets, spec_text
from koikoi_agents.specs.kinds import is_saved_agent
from koikoi_agents.specs.loader import is_name, is_spec, spec_of
from koikoi_env import KoiKoiError
from koikoi_env.config.files import user_path


class Contents(NamedTuple):
    specs: dict[Path, str]  # each with the options that followed the folder's name
    other_folders: list[Path]


def agents_in(given: Any) -> Contents | None:
    """None unless `given` names a folder that is not an agent itself."""
    if not is_spec(given):
        return None
    spec = spec_of(given).strip()
    target = spec_text.split(spec)[0]
    folder, others = user_path(target), []
    if is_name(target) or not spec_text.exists(target):
        return None
    if run_sets.is_run_set(folder):
        paths = run_sets.RunSet.read(folder).finished_runs()
    elif not folder.is_dir() or is_saved_agent(folder):
        return None
    else:
        inside = sorted(path for path in folder.iterdir() if not path.name.startswith((".", "__")))
        if not (paths := list(filter(is_saved_agent, inside))):
            raise KoiKoiError(f"{target} is a folder that holds no agent, and no finished runs")
        others = [path for path in inside if path.is_dir() and path not in paths]
    return Contents({path: spec_of(path) + spec.removeprefix(target) for path in paths}, others)
