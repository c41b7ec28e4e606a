"""The arena: duels and tournaments between agents. docs/arena.md gives the methods."""

from koikoi_agents.arena.duels import DuelResult, duel
from koikoi_agents.arena.failures import AgentFailedError

__all__ = ["AgentFailedError", "DuelResult", "duel"]
