"""Who plays Koi-Koi: baselines, search and trained champions, and the tools that measure them."""

import importlib
from typing import TYPE_CHECKING

from koikoi_agents.arena import duel, tournament
from koikoi_agents.objects.function import from_policy
from koikoi_agents.specs import load

if TYPE_CHECKING:
    from koikoi_agents.analysis.advice import advise
    from koikoi_agents.analysis.review import review
    from koikoi_agents.benchmarking.running import benchmark
    from koikoi_agents.exact.cfr import solve
    from koikoi_agents.experience.collecting import collect
    from koikoi_agents.experience.rollouts import play_out, sample_worlds
    from koikoi_agents.experience.trajectories import Trajectories
    from koikoi_agents.exploitability.exact import exact_exploitability
    from koikoi_agents.exploitability.search import search_exploitability
    from koikoi_agents.search import SearchAgent
else:
    # Imported on first use, since each of the arena's workers imports this package as it starts.
    _MODULES = {
        "SearchAgent": "search",
        "Trajectories": "experience.trajectories",
        "advise": "analysis.advice",
        "benchmark": "benchmarking.running",
        "collect": "experience.collecting",
        "exact_exploitability": "exploitability.exact",
        "play_out": "experience.rollouts",
        "review": "analysis.review",
        "sample_worlds": "experience.rollouts",
        "search_exploitability": "exploitability.search",
        "solve": "exact.cfr",
    }

    def __getattr__(name: str) -> object:
        if name not in _MODULES:
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        return getattr(importlib.import_module(f"{__name__}.{_MODULES[name]}"), name)

    def __dir__() -> list[str]:
        return sorted({*globals(), *_MODULES})


__all__ = [
    "SearchAgent",
    "Trajectories",
    "advise",
    "benchmark",
    "collect",
    "duel",
    "exact_exploitability",
    "from_policy",
    "load",
    "play_out",
    "review",
    "sample_worlds",
    "search_exploitability",
    "solve",
    "tournament",
]
