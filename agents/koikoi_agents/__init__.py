"""Who plays Koi-Koi: baselines, search and trained champions, and the arena that measures them."""

from koikoi_agents.arena import duel, tournament
from koikoi_agents.loading.policies import from_policy
from koikoi_agents.loading.specs import load

__all__ = ["duel", "from_policy", "load", "tournament"]
