"""The card-scoring network, defined once for NumPy and for torch.

A trunk reads the position's summary. One small network, shared by all cards, then scores each legal
move in the light of that context, and a critic, which may be told the opponent's hand, predicts
the return. A small belief head guesses that hand from the present position alone.

Two more heads are optional. The `reader` infers the hand from the round's history, and takes the
belief head's place wherever there is one. The `advantage` head scores each move again, knowing what
the reader believes.
"""

from collections.abc import Collection, Mapping

import numpy as np

from koikoi_agents.network.history import Array, History
from koikoi_env.arrays import Floats, Ints
from koikoi_env.inputs import belief_inputs
from koikoi_env.inputs.features import input_sizes
from koikoi_env.kernels import NUM_CARDS, kernel, obs

_PLANES = obs.PHASE // NUM_CARDS
_BELIEF_WIDTH, _READER_WIDTH, _EVIDENCE_WIDTH = 24, 32, 16
LEAD_SCALES = np.array([2, 8, 24], np.float32)  # at which the reader is shown a lead in logits
SCORE_SCALE = 0.125
TIE = 1e-4  # Twin cards have equal inputs, and logits that differ by rounding alone.


def weight_shapes(
    width: int, reads_yaku: bool, heads: Collection[str] = ()
) -> dict[str, tuple[int, ...]]:
    """The name and shape of every weight in a network whose trunk is `width` wide."""
    inputs, critic = input_sizes(reads_yaku), width // 2

    def scorer(prefix: str, size: int, hidden: int) -> dict[str, tuple[int, int]]:
        return {
            f"{prefix}move_context": (hidden, width),
            f"{prefix}move_1": (hidden, size),
            f"{prefix}move_2": (hidden, hidden),
            f"{prefix}score_plain": (size, width),
            f"{prefix}score_deep": (hidden, width),
        }

    layers = {
        "trunk_1": (width, inputs.summary),
        "trunk_2": (width, width),
        **scorer("", inputs.move, width * 3 // 8),
        "critic_context": (critic, width),
        "critic_secret": (critic, inputs.secret),
        "critic_2": (critic, critic),
        "critic_out": (1, critic),
    }
    if "advantage" in heads:
        layers |= scorer("advantage_", inputs.move + belief_inputs.MOVE_SIZE + 1, width // 3)
    if "reader" in heads:
        reader, evidence = _READER_WIDTH, _EVIDENCE_WIDTH
        layers |= {
            "reader_trunk": (2 * reader, inputs.summary),
            "reader_context": (reader, 2 * reader),
            "reader_gate": (reader, 2 * reader),
            "reader_1": (reader, inputs.move + len(LEAD_SCALES)),
            "reader_chosen": (2 * evidence, reader),
            "reader_other": (evidence, reader),
            "reader_card": (2 * evidence, evidence),
            "reader_month": (2 * evidence, evidence),
            "reader_out": (1, 2 * evidence),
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


def heads_of(weights: Mapping[str, Array]) -> set[str]:
    return {name.partition("_")[0] for name in weights} & {"reader", "advantage"}


def reads_yaku(weights: Mapping[str, Array]) -> bool:
    """Whether a network has the inputs from the yaku table. Those of the first release do not."""
    return bool(weights["trunk_1_weight"].shape[-1] > input_sizes(False).summary)


class Model:
    """The network on NumPy arrays. `TorchModel` overrides the primitives at the end."""

    weights: Mapping[str, Array]

    def __init__(self, weights: Mapping[str, Array]) -> None:
        self.weights = weights

    def context(self, summary: Array) -> Array:
        hidden = self._relu(self._linear("trunk_1", summary))
        return hidden + self._relu(self._linear("trunk_2", hidden))

    def move_scores(self, context: Array, moves: Array, owners: Array, prefix: str = "") -> Array:
        """A logit for each move, or with the prefix "advantage_" that head's score.

        The context sets the weights of the last layer, since what a card is worth is a product:
        the yaku that it serves, times how much each matters now.
        """

        def from_context(layer: str) -> Array:
            return self._rows(self._linear(prefix + layer, context), owners)

        hidden = self._relu(self._linear(prefix + "move_1", moves) + from_context("move_context"))
        hidden = self._relu(self._linear(prefix + "move_2", hidden))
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

    def hand_logits(self, history: History) -> Array:
        """Each query's log-odds of being in the opponent's hand, up to a constant for each view.

        At each past choice, a card is compared with the move that was made: one that would have
        been better to play was hardly there. This evidence adds up by card and by month.
        """
        linear, relu, rows = self._linear, self._relu, self._rows
        context = relu(linear("reader_trunk", history.summary))
        hidden = linear("reader_1", history.moves)
        hidden += rows(linear("reader_context", context), history.owners)
        hidden = relu(hidden) * rows(1 + linear("reader_gate", context), history.owners)
        chosen = linear("reader_chosen", rows(hidden, history.chosen)).reshape(-1, _EVIDENCE_WIDTH)
        evidence = relu(linear("reader_other", hidden) + rows(chosen, history.contrasts))
        by_card = self._sums(rows(evidence, history.sources), history.queries)
        by_month = linear("reader_month", self._sums(by_card, history.months))
        hidden = relu(linear("reader_card", by_card) + rows(by_month, history.months))
        return linear("reader_out", hidden)[:, 0]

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

    def _sums(self, rows: Array, groups: Array) -> Array:
        """Of the rows in each group."""
        sums = np.zeros((groups.max(initial=-1) + 1, rows.shape[1]), np.float32)
        _add_rows(rows, groups, sums)
        return sums


@kernel
def _add_rows(rows: Floats, groups: Ints, sums: Floats) -> None:
    for row, group in enumerate(groups):
        for column in range(rows.shape[1]):
            sums[group, column] += rows[row, column]
