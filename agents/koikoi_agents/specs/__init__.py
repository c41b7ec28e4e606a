"""Text to an agent, through the one table of kinds in `kinds.py`."""

from koikoi_agents.specs.champions import pinned
from koikoi_agents.specs.kinds import BUILT_IN
from koikoi_agents.specs.loader import (
    is_built_in,
    load,
    runs_code,
    runs_foreign_code,
    spec_of,
)

__all__ = ["BUILT_IN", "is_built_in", "load", "pinned", "runs_code", "runs_foreign_code", "spec_of"]
