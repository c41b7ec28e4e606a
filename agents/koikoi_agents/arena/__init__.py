"""The arena: duels and tournaments between agents. docs/arena.md gives the methods."""

from koikoi_agents.arena.duels import DuelResult, duel
from koikoi_agents.arena.failures import AgentFailedError, Failure
from koikoi_agents.arena.standings import Standing, TournamentResult
from koikoi_agents.arena.statistics import Estimate
from koikoi_agents.arena.tournaments import tournament

__all__ = [
    "AgentFailedError",
    "DuelResult",
    "Estimate",
    "Failure",
    "Standing",
    "TournamentResult",
    "duel",
    "tournament",
]
