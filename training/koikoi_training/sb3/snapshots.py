"""An opponent made of the learner's own snapshots."""

from collections import deque

import numpy as np

from koikoi_agents.network.evaluate import policy_logits
from koikoi_agents.network.weights import Weights
from koikoi_env.arrays import Ints
from koikoi_env.game.agent import BatchAgent
from koikoi_env.game.view import ViewBatch


class Snapshots(BatchAgent):
    """Holds the latest `size` snapshots. One of them plays all the games of a rollout."""

    def __init__(self, size: int, first: Weights) -> None:
        super().__init__()
        self.kept = deque([first], maxlen=size)
        self.choose(np.random.default_rng(0))

    def choose(self, rng: np.random.Generator) -> None:
        self._playing, self._rng = self.kept[rng.integers(len(self.kept))], rng

    def act_batch(self, views: ViewBatch, streams: Ints) -> Ints:
        logits = policy_logits(self._playing, views)
        # Sampled as the learner's own moves are, so that it meets some variety.
        actions: Ints = (logits + self._rng.gumbel(size=logits.shape)).argmax(1)
        return actions
