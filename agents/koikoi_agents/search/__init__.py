"""Look-ahead for any agent: try each move in sampled worlds, and let an evaluator judge them."""

from koikoi_agents.search.agent import SearchAgent
from koikoi_agents.search.evaluator import Evaluator

__all__ = ["Evaluator", "SearchAgent"]
