"""The arena: duels and tournaments between agents. docs/arena.md gives the methods."""

from koikoi_agents.arena.duels import DuelResult, duel
from koikoi_agents.arena.failures import AgentFailedError
from koikoi_agents.arena.standings import TournamentResult
from koikoi_agents.arena.tournaments import tournament

__all__ = ["AgentFailedError", "DuelResult", "TournamentResult", "duel", "tournament"]
