"""`ScoringAgent`: how any network from observations to 50 scores plays, whatever computes it."""

from abc import abstractmethod
from collections.abc import Callable

import numpy as np

from koikoi_agents.policy import Doubles, one_hot, sampled_actions, softmax
from koikoi_env import BatchAgent, KoiKoiError, Rules, ViewBatch
from koikoi_env.arrays import Floats, Ints
from koikoi_env.game.agent import RandomAgent, checked_views
from koikoi_env.game.batch import GameBatch

_ROWS_AT_ONCE = 4096  # bounds the memory of a large batch


class ScoringAgent(BatchAgent):
    """Takes the legal move with the best score, or with `sample` draws from their softmax.

    With the chance `epsilon` it takes any legal move instead.
    """

    recalls = False  # whether the network reads the observation with perfect recall
    has_values = False

    def __init__(self, name: str, sample: bool, epsilon: float, seed: int | None) -> None:
        super().__init__(seed)
        self.__name__, self.sample, self.epsilon = name, sample, epsilon

    @abstractmethod
    def run(self, observations: Floats) -> list[Floats]:
        """The unmasked scores (N, 50), followed by the values (N,) if the network has them."""

    def outputs(self, views: ViewBatch) -> list[Floats]:
        """What `run` gives for these views."""
        starts = range(0, len(checked_views(views)) or 1, _ROWS_AT_ONCE)
        pieces = [self.run(self.inputs(views[start : start + _ROWS_AT_ONCE])) for start in starts]
        return [np.concatenate(parts) for parts in zip(*pieces, strict=True)]

    def inputs(self, views: ViewBatch) -> Floats:
        return views.information_tensors() if self.recalls else views.observe()[0]

    def logits(self, views: ViewBatch) -> Floats:
        """A row of 50 for each view, with minus infinity for an illegal action."""
        scores = self.outputs(views)[0]
        logits = np.where(views.action_masks(), scores, -np.inf)
        if np.isnan(scores).any():
            raise KoiKoiError(f"{self.__name__} gave logits that are NaN")
        if not np.isfinite(logits.max(1)).all():
            raise KoiKoiError(f"{self.__name__} gave its best legal move an infinite logit")
        return logits

    def act_batch(self, views: ViewBatch, streams: Ints) -> Ints:
        if self.sample or self.epsilon:
            return sampled_actions(self.policy(views), streams)
        actions: Ints = self.logits(views).argmax(1)
        return actions

    def policy(self, views: ViewBatch) -> Doubles:
        chances = self.soft_policy(views) if self.sample else one_hot(self.logits(views).argmax(1))
        if self.epsilon:
            chances += self.epsilon * (RandomAgent().policy(views) - chances)
        return chances

    def soft_policy(self, views: ViewBatch) -> Doubles:
        return softmax(self.logits(views))

    @property
    def value(self) -> Callable[[ViewBatch], Floats] | None:
        return self._values if self.has_values else None

    def _values(self, views: ViewBatch) -> Floats:
        values = self.outputs(views)[1]
        if not np.isfinite(values).all():
            raise KoiKoiError(f"{self.__name__} gave a value that is NaN or infinite")
        return values


def trial_views(rules: Rules, games: int, moves: int) -> ViewBatch:
    """Positions from the first `moves` of some random games, to try a network on."""
    batch, streams, seen = GameBatch(rules, np.arange(games)), np.arange(games), []
    for _ in range(moves):
        rows = np.flatnonzero(~batch.over)
        seen.append(batch.views(rows).packed)
        batch.advance(rows, batch.ask(RandomAgent(), rows, streams))
    return ViewBatch(rules, np.concatenate(seen))
