"""The card-scoring network, defined once for NumPy and for torch.

A trunk reads the position's summary. One small network, shared by all cards, then scores each legal
move in the light of that context. Two more heads serve training and search: a critic that may be
told the opponent's hand, and a belief about what that hand holds.
"""

from collections.abc import Mapping
from typing import Any

import numpy as np

from koikoi_env.inputs.features import input_sizes
from koikoi_env.kernels import NUM_CARDS, obs

Array = Any  # a NumPy array or a torch tensor

_PLANES = obs.PHASE // NUM_CARDS
_BELIEF_WIDTH = 24
SCORE_SCALE = 0.125
TIE = 1e-4  # Twin cards have equal inputs, and logits that differ by rounding alone.


def weight_shapes(width: int, reads_yaku: bool) -> dict[str, tuple[int, ...]]:
    """The name and shape of every weight in a network whose trunk is `width` wide."""
    move, critic = width * 3 // 8, width // 2
    inputs = input_sizes(reads_yaku)
    layers = {
        "trunk_1": (width, inputs.summary),
        "trunk_2": (width, width),
        "move_context": (move, width),
        "move_1": (move, inputs.move),
        "move_2": (move, move),
        "score_plain": (inputs.move, width),
        "score_deep": (move, width),
        "critic_context": (critic, width),
        "critic_secret": (critic, inputs.secret),
        "critic_2": (critic, critic),
        "critic_out": (1, critic),
    }
    shapes: dict[str, tuple[int, ...]] = {}
    for name, shape in layers.items():
        shapes |= {f"{name}_weight": shape, f"{name}_bias": shape[:1]}
    for name, size, outputs in (
        ("belief_1", 4 * _PLANES, _BELIEF_WIDTH),
        ("belief_out", _BELIEF_WIDTH, 4),
    ):
        shapes |= {f"{name}_weight": (12, size, outputs), f"{name}_bias": (12, 1, outputs)}
    return shapes


def reads_yaku(weights: Mapping[str, Array]) -> bool:
    """Whether a network has the inputs from the yaku table. Those of the first release do not."""
    return bool(weights["trunk_1_weight"].shape[-1] > input_sizes(False).summary)


class Model:
    """The network on NumPy arrays. `TorchModel` overrides the four primitives at the end."""

    weights: Mapping[str, Array]

    def __init__(self, weights: Mapping[str, Array]) -> None:
        self.weights = weights

    def context(self, summary: Array) -> Array:
        hidden = self._relu(self._linear("trunk_1", summary))
        return hidden + self._relu(self._linear("trunk_2", hidden))

    def move_scores(self, context: Array, moves: Array, owners: Array) -> Array:
        """A logit for each move.

        The context sets the weights of the last layer, since what a card is worth is a product:
        the yaku that it serves, times how much each matters now.
        """

        def from_context(layer: str) -> Array:
            return self._rows(self._linear(layer, context), owners)

        hidden = self._relu(self._linear("move_1", moves) + from_context("move_context"))
        hidden = self._relu(self._linear("move_2", hidden))
        plain = self._dots(moves, from_context("score_plain"))
        return (plain + self._dots(hidden, from_context("score_deep"))) * SCORE_SCALE

    def value(self, context: Array, secrets: Array | None = None) -> Array:
        """The scaled return that the player can expect."""
        hidden = self._linear("critic_context", context)
        if secrets is not None:
            hidden = hidden + self._linear("critic_secret", secrets)
        hidden = self._relu(self._linear("critic_2", self._relu(hidden)))
        return self._linear("critic_out", hidden)[..., 0]

    def belief(self, observations: Array) -> Array:
        """Each card's log-probability of being in the opponent's hand, up to a constant.

        Each month is judged from its own cards in every plane.
        """
        size, weights = len(observations), self.weights
        planes = observations[:, : obs.PHASE].reshape(size, _PLANES, 12, 4)
        months = planes.swapaxes(1, 2).swapaxes(0, 1).reshape(12, size, 4 * _PLANES)
        hidden = self._relu(months @ weights["belief_1_weight"] + weights["belief_1_bias"])
        logits = hidden @ weights["belief_out_weight"] + weights["belief_out_bias"]
        return logits.swapaxes(0, 1).reshape(size, NUM_CARDS)

    def _linear(self, layer: str, inputs: Array) -> Array:
        outputs = inputs @ self.weights[f"{layer}_weight"].T
        outputs += self.weights[f"{layer}_bias"]
        return outputs

    def _relu(self, inputs: Array) -> Array:
        return inputs.clip(0, np.inf, out=inputs)  # thrice as quick as `maximum`

    def _rows(self, table: Array, rows: Array) -> Array:
        return table.take(rows, 0)

    def _dots(self, first: Array, second: Array) -> Array:
        return np.vecdot(first, second)
