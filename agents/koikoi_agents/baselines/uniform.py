"""`random`: takes any legal action with equal probability."""

from koikoi_agents.player import Player
from koikoi_agents.probabilities import Doubles, uniform
from koikoi_env import ViewBatch
from koikoi_env.game import agent


class RandomAgent(agent.RandomAgent, Player):
    has_policy = True

    def policy(self, views: ViewBatch) -> Doubles:
        return uniform(agent.checked_views(views))
