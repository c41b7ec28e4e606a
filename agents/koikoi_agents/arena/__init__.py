"""The arena: duels and tournaments between agents. docs/arena.md gives the methods."""

from koikoi_agents.arena.duels import duel
from koikoi_agents.arena.matches.failures import AgentFailedError, Failure
from koikoi_agents.arena.results.duel import DuelResult
from koikoi_agents.arena.results.standings import Standing, TournamentResult
from koikoi_agents.arena.statistics.estimates import Estimate
from koikoi_agents.arena.tournaments.round_robin import tournament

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
