"""From a spec or an object to a `Player`."""

from koikoi_agents.specs.champions import numbered, pinned
from koikoi_agents.specs.kinds import BUILT_IN
from koikoi_agents.specs.loader import (
    factory_of,
    for_results,
    is_built_in,
    is_name,
    is_spec,
    label_of,
    load,
    loaded,
    runs_code,
    runs_foreign_code,
    spec_of,
)

__all__ = [
    "BUILT_IN",
    "factory_of",
    "for_results",
    "is_built_in",
    "is_name",
    "is_spec",
    "label_of",
    "load",
    "loaded",
    "numbered",
    "pinned",
    "runs_code",
    "runs_foreign_code",
    "spec_of",
]
