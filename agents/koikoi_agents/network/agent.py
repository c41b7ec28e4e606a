"""Agents that play trained weights with NumPy alone."""

import warnings
from abc import abstractmethod

import numpy as np

from koikoi_agents.network.evaluate import best_actions, policy_logits
from koikoi_agents.network.search import look_ahead, searched_action
from koikoi_agents.network.weights import Weights
from koikoi_env import KoiKoiError, Rules, View
from koikoi_env.arrays import Floats, Ints
from koikoi_env.config.files import PathLike
from koikoi_env.config.settings import whole_number
from koikoi_env.game.actions import checked_action
from koikoi_env.game.agent import BatchAgent
from koikoi_env.game.view import ViewBatch
from koikoi_env.kernels import pack

MAX_WORLDS = 100_000


class NetworkAgent(BatchAgent):
    """Takes the move that its network scores highest, or looks ahead in `search` worlds."""

    def __init__(self, name: str, seed: int | None, search: int = 0) -> None:
        super().__init__(seed)
        self._search = search
        self.__name__ = name  # as results and warnings call it
        self._checked: set[Rules] = set()

    @staticmethod
    def from_path(path: PathLike, seed: int | None = 0) -> "NetworkAgent":
        """From a weights file or a run folder."""
        return TrainedAgent(Weights.load(path), str(path), seed)

    @abstractmethod
    def weights(self, rules: Rules) -> Weights:
        """The weights that play under these rules."""

    def weights_sha256(self, rules: Rules) -> str:
        return self.weights(rules).sha256

    def trained_for(self, rules: Rules) -> bool:
        return self.weights(rules).rules == rules

    def act_batch(self, views: ViewBatch, streams: Ints) -> Ints:
        weights = self._playing_weights(views.rules)
        logits = policy_logits(weights, views.observe()[0])
        actions = best_actions(logits)
        for i, view in enumerate(views if self._search else ()):
            actions[i] = searched_action(weights, view, logits[i], self._search, streams[i : i + 1])
        return actions

    def action_values(self, view: View, worlds: int = 256) -> dict[int, float]:
        """What each legal action is expected to bring from here on, judged from the view alone.

        In points, or from -1 to 1 for weights trained to win. The same view gives the same values.
        """
        actions = view.legal_actions()
        if not actions:
            raise KoiKoiError(f"seat {view.seat} has no move to make")
        values = self.sampled_values(view, actions, worlds)
        return dict(zip(actions, values.mean(1).tolist(), strict=True))

    def sampled_values(self, view: View, actions: list[int], worlds: int = 256) -> Floats:
        """What each of some legal actions (rows) brings in each of the same worlds (columns)."""
        legal = pack(view.legal_actions())
        return look_ahead(
            self._playing_weights(view.rules),
            view,
            np.array([checked_action(action, legal) for action in actions], np.int64),
            whole_number("worlds", worlds, 1, MAX_WORLDS),
            stream=np.zeros(1, np.int64),
        )

    def _playing_weights(self, rules: Rules) -> Weights:
        weights = self.weights(rules)
        if rules not in self._checked:
            self._checked.add(rules)
            if not self.trained_for(rules):
                warnings.warn(
                    f"{self.__name__} was trained for {weights.rules.name}, not {rules.name}, "
                    "and may play worse here",
                    stacklevel=1,
                )
        return weights


class TrainedAgent(NetworkAgent):
    """Plays one set of weights under any rules."""

    def __init__(self, weights: Weights, name: str = "the network", seed: int | None = 0) -> None:
        super().__init__(name, seed)
        self._weights = weights

    def weights(self, rules: Rules) -> Weights:
        return self._weights
