"""`Model`'s policy and critic on NumPy, with their gradients. A test holds them to autograd's.

Three things make this faster than torch. The inputs are mostly zeros, so the layers that read them
are sparse. The layers that read the context are one product, and no move gets a copy of its
position's row. And positions come a few at a time, so that every array stays in the cache.
"""

from collections.abc import Mapping

import numpy as np

from koikoi_agents.network.model import SCORE_SCALE
from koikoi_env.arrays import Floats, Ints
from koikoi_training.cpu_pass import kernels
from koikoi_training.cpu_pass.inputs import NO_ACTION, Sparse, SparseInputs

_HEADS = "move_context", "score_plain", "score_deep", "critic_context"
_SPARSE = "trunk_1", "move_1", "critic_secret"
_ADDED_TO = {"move_1": "move_context", "critic_secret": "critic_context"}
_OTHERS = [
    *(f"{layer}_bias" for layer in _SPARSE),
    *(
        f"{layer}_{part}"
        for layer in ("trunk_2", "move_2", "critic_2", "critic_out")
        for part in ("weight", "bias")
    ),
]


class Layers:
    """A network's weights as `Pass` reads them: the heads joined, the sparse layers transposed."""

    def __init__(self, weights: Mapping[str, Floats]) -> None:
        ends = np.cumsum([len(weights[f"{head}_bias"]) for head in _HEADS]).tolist()
        self.spans = dict(zip(_HEADS, map(slice, [0, *ends], ends), strict=False))
        self.arrays = arrays = {name: weights[name] for name in _OTHERS}
        for part in ("weight", "bias"):
            arrays[f"heads_{part}"] = np.concatenate([weights[f"{head}_{part}"] for head in _HEADS])
        for layer in _SPARSE:
            arrays[f"{layer}_weight"] = table = _aligned(*weights[f"{layer}_weight"].T.shape)
            table[:] = weights[f"{layer}_weight"].T
        for layer, head in _ADDED_TO.items():
            arrays["heads_bias"][self.spans[head]] += weights[f"{layer}_bias"]

    def zeros(self) -> dict[str, Floats]:
        return {name: np.zeros_like(array) for name, array in self.arrays.items()}

    def as_stored(self, gradients: dict[str, Floats]) -> dict[str, Floats]:
        """Gradients of `arrays`, as those of the network's own weights."""
        stored = {name: gradients[name] for name in _OTHERS}
        for head, span in self.spans.items():
            for part in ("weight", "bias"):
                stored[f"{head}_{part}"] = gradients[f"heads_{part}"][span]
        for layer in _SPARSE:
            stored[f"{layer}_weight"] = gradients[f"{layer}_weight"].T.copy()
        return stored


class Pass:
    """A few positions on their way through the network, and what the way back needs of them."""

    def __init__(self, layers: Layers, inputs: SparseInputs) -> None:
        self._weights = layers.arrays
        self._column = {head: span.start for head, span in layers.spans.items()}
        self._owners, self._slots = (part.copy() for part in np.nonzero(inputs.legal != NO_ACTION))
        self._summary, self._secrets = inputs.summary, inputs.secrets
        self._moves = inputs.moves.take(inputs.first_moves[self._owners] + self._slots)
        self._positions = np.arange(len(inputs.legal))

    def forward(self, logits: Floats, values: Floats) -> None:
        """Write the legal moves' logits, and the values."""
        weights, column, owners = self._weights, self._column, self._owners
        self._trunk_1 = self._sparse(
            "trunk_1", self._summary, weights["trunk_1_bias"][None], 0, 0 * self._positions
        )
        self._trunk_2 = self._dense("trunk_2", self._trunk_1)
        self._context = self._trunk_1 + self._trunk_2
        self._heads = heads = self._context @ weights["heads_weight"].T
        heads += weights["heads_bias"]

        self._move_1 = self._sparse("move_1", self._moves, heads, column["move_context"], owners)
        self._move_2 = self._dense("move_2", self._move_1)
        scores, products = np.empty(len(owners), np.float32), np.empty_like(self._move_2)
        kernels.score_moves(
            *self._moves, self._move_2, heads, column["score_plain"], column["score_deep"], owners,
            scores, products,
        )  # fmt: skip
        scores += products @ np.ones(products.shape[1], np.float32)
        logits[owners, self._slots] = scores * SCORE_SCALE

        self._critic_1 = self._sparse(
            "critic_secret", self._secrets, heads, column["critic_context"], self._positions
        )
        self._critic_2 = self._dense("critic_2", self._critic_1)
        values[:] = self._critic_2 @ weights["critic_out_weight"][0] + weights["critic_out_bias"]

    def backward(self, d_logits: Floats, d_values: Floats, gradients: dict[str, Floats]) -> None:
        """Add these positions' share to `gradients`."""
        weights, column, owners = self._weights, self._column, self._owners
        d_heads = np.zeros_like(self._heads)

        def through_dense(layer: str, d_outputs: Floats, outputs: Floats, inputs: Floats) -> Floats:
            kernels.rectify_backward(d_outputs, outputs, gradients[f"{layer}_bias"])
            gradients[f"{layer}_weight"] += d_outputs.T @ inputs
            return np.matmul(d_outputs, weights[f"{layer}_weight"], out=_aligned(*inputs.shape))

        def through_sparse(layer: str, d_outputs: Floats, outputs: Floats, inputs: Sparse) -> None:
            kernels.rectify_backward(d_outputs, outputs, gradients[f"{layer}_bias"])
            gradient = gradients[f"{layer}_weight"]
            kernels.add_product(*inputs.transposed(len(gradient)), d_outputs, gradient)

        gradients["critic_out_weight"] += d_values @ self._critic_2
        gradients["critic_out_bias"] += d_values.sum()
        d_critic = d_values[:, None] * weights["critic_out_weight"]
        d_critic = through_dense("critic_2", d_critic, self._critic_2, self._critic_1)
        through_sparse("critic_secret", d_critic, self._critic_1, self._secrets)
        kernels.add_to_owners(d_critic, self._positions, d_heads, column["critic_context"])

        d_moves = np.empty_like(self._move_2)
        kernels.score_moves_backward(
            *self._moves, self._move_2, self._heads, column["score_plain"], column["score_deep"],
            owners, d_logits[owners, self._slots] * SCORE_SCALE, d_moves, d_heads,
        )  # fmt: skip
        d_moves = through_dense("move_2", d_moves, self._move_2, self._move_1)
        through_sparse("move_1", d_moves, self._move_1, self._moves)
        kernels.add_to_owners(d_moves, owners, d_heads, column["move_context"])

        gradients["heads_weight"] += d_heads.T @ self._context
        gradients["heads_bias"] += np.ones(len(d_heads), np.float32) @ d_heads
        d_trunk = np.matmul(d_heads, weights["heads_weight"], out=_aligned(*self._context.shape))
        d_trunk += through_dense("trunk_2", d_trunk.copy(), self._trunk_2, self._trunk_1)
        through_sparse("trunk_1", d_trunk, self._trunk_1, self._summary)

    def _dense(self, layer: str, inputs: Floats) -> Floats:
        outputs = inputs @ self._weights[f"{layer}_weight"].T
        kernels.rectify(outputs, self._weights[f"{layer}_bias"])
        return outputs

    def _sparse(
        self, layer: str, inputs: Sparse, heads: Floats, column: int, owners: Ints
    ) -> Floats:
        table = self._weights[f"{layer}_weight"]
        outputs = np.empty((len(owners), table.shape[1]), np.float32)
        kernels.sparse_layer(*inputs, table, heads, column, owners, outputs)
        return outputs


def _aligned(rows: int, columns: int) -> Floats:
    """An empty matrix that starts a cache line. Sparse products read such a one twice as fast."""
    room = np.empty(rows * columns + 16, np.float32)
    start = -room.ctypes.data // 4 % 16
    return room[start : start + rows * columns].reshape(rows, columns)
