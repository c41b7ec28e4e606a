"""`LogitsPlayer`: how every network plays, whether NumPy, torch or ONNX computes its logits."""

import warnings
from abc import abstractmethod

import numpy as np

from koikoi_agents.player import DeterministicPlayer
from koikoi_agents.probabilities import Doubles, softmax
from koikoi_env import GameBatch, KoiKoiError, Rules, ViewBatch
from koikoi_env.arrays import Floats, Ints, Masks
from koikoi_env.game.agent import RandomAgent, checked_views
from koikoi_env.game.observations import STANDARD, ObservationKind

_ROWS_AT_ONCE = 4096  # bounds the memory of a large batch


class LogitsPlayer(DeterministicPlayer):
    """Takes the legal action with the highest logit, and of equal ones the lowest id."""

    def __init__(self, seed: int | None = 0, name: str = "") -> None:
        super().__init__(seed, name)
        self._rules_met: set[Rules] = set()

    @abstractmethod
    def compute_logits(self, views: ViewBatch) -> Floats:
        """(N, 50), with minus infinity for an illegal action."""

    def logits(self, views: ViewBatch) -> Floats:
        self.warn_of_other_rules(checked_views(views).rules)
        logits = self.compute_logits(views)
        if not np.isfinite(best := logits.max(1)).all():
            flaw = (
                "logits that are NaN" if np.isnan(best).any() else "its best move an infinite logit"
            )
            raise KoiKoiError(f"{self.name} gave {flaw}")
        return logits

    def act_batch(self, views: ViewBatch, streams: Ints) -> Ints:
        actions: Ints = self.logits(views).argmax(1)
        return actions

    def soft_policy(self, views: ViewBatch) -> Doubles:
        return softmax(self.logits(views))

    def warn_of_other_rules(self, rules: Rules) -> None:
        if rules not in self._rules_met:
            self._rules_met.add(rules)
            if not self.is_trained_for(rules) and (trained := self.trained_rules(rules)):
                warnings.warn(
                    f"{self.name} was trained for {trained.name}, not {rules.name}, "
                    "and may play worse here",
                    stacklevel=1,
                )


class ObservingPlayer(LogitsPlayer):
    """For a network that reads one of the environments' kinds of observation."""

    observation: ObservationKind = STANDARD

    @abstractmethod
    def run(self, observations: Floats, masks: Masks, with_values: bool) -> list[Floats]:
        """The unmasked logits, shaped as `masks`, and then the values (N,) if it has them.

        It may leave the values out unless they are asked for.
        """

    def outputs(self, views: ViewBatch, with_values: bool = True) -> list[Floats]:
        """What `run` gives for these views."""
        starts = range(0, len(checked_views(views)) or 1, _ROWS_AT_ONCE)
        parts = (views[start : start + _ROWS_AT_ONCE] for start in starts)
        pieces = [self.run(*part.observe(self.observation.name), with_values) for part in parts]
        return [np.concatenate(each) for each in zip(*pieces, strict=True)]

    def compute_logits(self, views: ViewBatch) -> Floats:
        logits = self.outputs(views, with_values=False)[0]
        return self.observation.by_action(views.legal(), logits, -np.inf)

    def value(self, views: ViewBatch) -> Doubles:
        if not self.has_value:
            return super().value(views)
        if not np.isfinite(values := self.outputs(views)[1]).all():
            raise KoiKoiError(f"{self.name} gave a value that is NaN or infinite")
        return values.astype(np.float64)


def trial_views(rules: Rules, games: int, moves: int) -> ViewBatch:
    """Positions from the first `moves` of some random games, to try an agent on."""
    batch, streams, seen = GameBatch.dealt(rules, np.arange(games)), np.arange(games), []
    for _ in range(moves):
        rows = np.flatnonzero(~batch.over)
        seen.append(batch.views_in(rows).packed)
        batch.advance(rows, batch.ask(RandomAgent(), rows, streams))
    return ViewBatch(rules, np.concatenate(seen))
