"""The frozen agent that a run learns against, which may be a user's code."""

import koikoi_agents
from koikoi_agents.hosting.faults import naming_faults
from koikoi_env.arrays import Ints
from koikoi_env.game.agent import BatchAgent, act_on_batch
from koikoi_env.game.view import ViewBatch


class Opponent(BatchAgent):
    """Plays as the agent that a spec names, and names it if it fails."""

    def __init__(self, spec: str) -> None:
        super().__init__()
        self._spec, self._agent = spec, koikoi_agents.load(spec)

    def act_batch(self, views: ViewBatch, streams: Ints) -> Ints:
        with naming_faults(f"the opponent {self._spec}"):
            return act_on_batch(self._agent, views, streams)

    def close(self) -> None:
        with naming_faults(f"the opponent {self._spec}"):
            self._agent.close()
