"""Who plays Koi-Koi: baselines, search and trained champions, and the tools that measure them."""

from koikoi_agents.analysis.advice import advise
from koikoi_agents.arena import duel, tournament
from koikoi_agents.benchmarking.running import benchmark
from koikoi_agents.exact.cfr import solve
from koikoi_agents.exploitability.exact import exact_exploitability
from koikoi_agents.exploitability.search import search_exploitability
from koikoi_agents.loading.policies import from_policy
from koikoi_agents.loading.specs import load
from koikoi_agents.search import SearchAgent

__all__ = [
    "SearchAgent",
    "advise",
    "benchmark",
    "duel",
    "exact_exploitability",
    "from_policy",
    "load",
    "search_exploitability",
    "solve",
    "tournament",
]
