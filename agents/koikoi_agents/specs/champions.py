"""Which numbered champion the name `champion` stood for, so that stored work can carry on."""

import re

from koikoi_agents.specs.kinds import built_in_name

# The release from which each was `champion`.
_SINCE = {f"champion-v{number}": (0, number) for number in (1, 2, 3, 4)}


def numbered(spec: str) -> list[str]:
    """A spec of `champion` with each numbered one in its place, oldest first. Others have none."""
    target = re.split("[:：,]", spec)[0]
    if built_in_name(target) != "champion":
        return []
    return [name + spec.removeprefix(target) for name in _SINCE]


def pinned(spec: str, release: str) -> str:
    """A spec that still loads what this one loaded in a release, such as "0.2.0"."""
    version = tuple(map(int, re.findall(r"\d+", release)))
    released = zip(numbered(spec), _SINCE.values(), strict=False)
    return [spec, *(name for name, since in released if since <= version)][-1]
