"""`CardScoringNetwork`: the champions' network as a plain torch module over the list of moves."""

import warnings
from collections.abc import Mapping
from typing import Any, Self

import torch
from torch import Tensor, nn

import koikoi_agents
from koikoi_agents.adapters import onnx
from koikoi_agents.network.agent import NetworkAgent
from koikoi_agents.network.model import TIE, Model, weight_shapes
from koikoi_agents.network.weights import Weights
from koikoi_env import KoiKoiError, Rules
from koikoi_env.arrays import Floats
from koikoi_env.config.files import PathLike
from koikoi_env.config.settings import whole_number
from koikoi_env.inputs.moves import MAX_MOVES, ROW_LAYOUT, ROW_SIZE, SIZE, SUMMARY_SIZE

TYPICAL_POINTS = 6.0  # of a round's result
_PADDING_LOGIT = -1e4  # finite in half precision too


class CardScoringNetwork(nn.Module):
    """From `observation="moves"`, (N, 1280), to logits (N, 8) and values (N,) in points.

    `width` is the size of its hidden layers. An index past the end of the list has the logit
    -10,000. In eval mode, logits within 0.0001 of the best are made equal to it, so that rounding
    never chooses between twin cards.

    >>> from koikoi_env import Game
    >>> observation, mask = Game(seed=0).view(0).observe("moves")
    >>> logits, values = CardScoringNetwork()(torch.from_numpy(observation[None]))
    >>> logits.shape, values.shape
    (torch.Size([1, 8]), torch.Size([1]))
    """

    _value_scale = TYPICAL_POINTS

    def __init__(self, width: int = 128) -> None:
        super().__init__()
        shapes = self._shapes(whole_number("width", width, 4))
        self.weights = nn.ParameterDict({name: _initial(name, shapes[name]) for name in shapes})

    @classmethod
    def load(cls, spec: PathLike) -> Self:
        """With the weights of `spec`: a champion, a run, or an ONNX file saved from this class.

        A critic that was told the other hand, or trained to win, is left behind: the values are
        then 0 until you train them. The module reads the observation as it is, so in a longer
        match it does not play as a champion of single rounds does. It has no reader either, so
        `champion-v4` warns, and gives the policy of `champion-v3`.
        """
        arrays: Mapping[str, Floats]
        if onnx.KIND.matches(str(spec)):
            arrays = _exported_weights(spec)
            factor = float("critic_out_weight" in arrays)
        else:
            weights = trained_weights(spec, Rules.load(), "spec")
            if "advantage" in weights.heads:
                warnings.warn(f"{spec} is loaded without its reader, and plays worse", stacklevel=2)
            fits = weights.critic_sees_hands is False and weights.objective == "points"
            arrays = {
                name: each for name, each in weights.arrays.items() if fits or "critic" not in name
            }
            factor = fits * weights.reward_scale / cls._value_scale
        network = cls(len(arrays["trunk_1_bias"]))
        network._grow_from(arrays)
        for part in ("weight", "bias"):
            network.weights[f"critic_out_{part}"].data *= factor
        return network

    def forward(self, observations: Tensor) -> tuple[Tensor, Tensor]:
        if not torch.jit.is_tracing() and observations.shape[-1:] != (SIZE,):  # type: ignore[attr-defined, no-untyped-call]
            raise KoiKoiError(
                f'CardScoringNetwork reads observation="moves", of shape (N, {SIZE}), '
                f"not {tuple(observations.shape)}"
            )
        model, rows = TorchModel(self.weights), move_rows(observations)
        context = model.context(observations[..., :SUMMARY_SIZE])
        logits = model.move_scores(context, rows, None).where(is_listed(rows), _PADDING_LOGIT)
        if not self.training:
            plain = logits.detach()
            best = plain.amax(-1, keepdim=True)
            logits = best.where(plain >= best - TIE, plain) + (logits - plain)  # Gradients stay.
        return logits, self._value_scale * model.value(context)

    def _shapes(self, width: int) -> dict[str, tuple[int, ...]]:
        shapes = weight_shapes(width, reads_yaku=True)
        return {n: shapes[n] for n in shapes if not n.startswith(("critic_secret", "belief"))}

    @torch.no_grad()
    def _grow_from(self, arrays: Mapping[str, Floats]) -> None:
        """Play as the arrays do. Inputs and units that they lack are read at a weight of zero."""
        for name in ("score_plain_weight", "score_deep_weight"):  # Their rows read units.
            self.weights[name].zero_()
        for name, array in arrays.items():
            if name in self.weights:
                self.weights[name][: len(array)] = 0
                self.weights[name][tuple(map(slice, array.shape))] = torch.tensor(array)


class TorchModel(Model):
    """The layers on tensors. Without owners, the moves are (N, 8, size): a list for each."""

    def __init__(self, weights: Any) -> None:  # A `ParameterDict` is not typed as a mapping.
        super().__init__(weights)

    def _linear(self, layer: str, inputs: Tensor) -> Tensor:
        weight, bias = self.weights[f"{layer}_weight"], self.weights[f"{layer}_bias"]
        return nn.functional.linear(inputs, weight, bias)

    def _relu(self, inputs: Tensor) -> Tensor:
        return inputs.relu_()

    def _rows(self, table: Tensor, rows: Tensor | None) -> Tensor:
        return table.unsqueeze(-2) if rows is None else table.index_select(0, rows)

    def _dots(self, first: Tensor, second: Tensor) -> Tensor:
        return (first * second).sum(-1)

    def _sums(self, rows: Tensor, groups: Tensor) -> Tensor:
        return rows.new_zeros(len(groups.bincount()), rows.shape[1]).index_add_(0, groups, rows)


def move_rows(observations: Tensor) -> Tensor:
    rows = observations[..., SUMMARY_SIZE:]
    return rows.reshape(*rows.shape[:-1], MAX_MOVES, ROW_SIZE)


def is_listed(rows: Tensor) -> Tensor:
    """Which rows hold a move: each names a decision or a card."""
    return rows[..., : ROW_LAYOUT["card"].stop].abs().sum(-1) > 0


def trained_weights(spec: PathLike, rules: Rules, setting: str) -> Weights:
    agent = koikoi_agents.load(spec)
    if not isinstance(agent, NetworkAgent):
        agent.close()
        raise KoiKoiError(
            f"{setting}: {spec} is not a champion, nor the card-scoring weights of koikoi train"
        )
    return agent.weights(rules)


def _exported_weights(spec: PathLike) -> dict[str, Floats]:
    from onnx import load_from_string, numpy_helper

    graph = load_from_string(onnx.model_at(str(spec))[0]).graph
    stored = {each.name: numpy_helper.to_array(each) for each in graph.initializer}
    for node in graph.node:  # Weights that are equal are stored once.
        if node.op_type == "Identity" and node.input[0] in stored:
            stored[node.output[0]] = stored[node.input[0]]
    arrays = {name.removeprefix("module.weights."): array for name, array in stored.items()}
    shapes = weight_shapes(len(arrays.get("trunk_1_bias", ())), reads_yaku=True)
    policy = (name for name in shapes if not name.startswith(("critic", "belief")))
    if any(name not in arrays or arrays[name].shape != shapes[name] for name in policy):
        raise KoiKoiError(f"{spec} was not saved from a CardScoringNetwork")
    return arrays


def _initial(name: str, shape: tuple[int, ...]) -> nn.Parameter:
    if name.endswith("bias"):
        return nn.Parameter(torch.zeros(shape))
    # Small last layers start the policy near uniform and the value near zero.
    gain = 0.1 if "score" in name or "_out_" in name else 1.0
    return nn.Parameter(torch.randn(shape) * gain / shape[1] ** 0.5)
