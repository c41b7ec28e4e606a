"""The card-scoring network as a torch module."""

from collections.abc import Mapping
from pathlib import Path

import numpy as np
import torch
from torch import Tensor, nn

from koikoi_agents.network.agent import TrainedAgent
from koikoi_agents.network.features import Described
from koikoi_agents.network.model import Model, weight_shapes
from koikoi_agents.network.weights import RUN_WEIGHTS
from koikoi_env import Agent, Rules
from koikoi_env.arrays import Floats
from koikoi_env.game.actions import NUM_ACTIONS
from koikoi_training.learner.learner import ILLEGAL_LOGIT, Aim, Learner, Positions


class Network(Learner, Model):
    """`Model` with trainable weights. Call it on observations for logits and their context.

    With `rules` it reads a yaku table: theirs, unless it is given positions under others.
    Without, it has only the inputs of the built-in yaku.
    """

    def __init__(self, width: int = 256, rules: Rules | None = None) -> None:
        super().__init__()
        self.rules = rules
        shapes = weight_shapes(width, rules is not None)
        self.weights = nn.ParameterDict(  # type: ignore[assignment]
            {name: _initial(name, shape) for name, shape in shapes.items()}
        )

    @property
    def width(self) -> int:
        return len(self.weights["trunk_1_bias"])

    @classmethod
    def from_arrays(cls, arrays: Mapping[str, Floats], rules: Rules | None = None) -> "Network":
        """With `rules`, arrays that lack the table's inputs get them, at a weight of zero."""
        network = cls(len(arrays["trunk_1_bias"]), rules)
        network.load_arrays(
            {name: _padded(array, network.weights[name].shape) for name, array in arrays.items()}
        )
        return network

    def load_arrays(self, arrays: Mapping[str, Floats]) -> None:
        self.load_tensors({name: torch.tensor(array) for name, array in arrays.items()})

    def arrays(self) -> dict[str, Floats]:
        return {name: weight.detach().cpu().numpy().copy() for name, weight in self.weights.items()}

    def tensors(self) -> dict[str, Tensor]:
        return {name: torch.from_numpy(array) for name, array in self.arrays().items()}

    def load_tensors(self, tensors: Mapping[str, Tensor]) -> None:
        self.load_state_dict({f"weights.{name}": tensors[name] for name in tensors})

    def agent(self, aim: Aim, name: str) -> Agent:
        return TrainedAgent(aim.weights(self.arrays()), name)

    def save(self, aim: Aim, folder: Path) -> None:
        aim.weights(self.arrays()).save(folder / RUN_WEIGHTS)

    def evaluate(self, positions: Positions) -> tuple[Tensor, Tensor]:
        views, observations, _, hands = positions
        described = Described(observations, self.rules and views.rules)
        logits, context = self._logits(described)
        secrets = None if hands is None else self.tensor(described.secrets(hands))
        return logits, self.value(context, secrets).float()

    def forward(self, observations: Floats) -> tuple[Tensor, Tensor]:
        return self._logits(Described(observations, self.rules))

    def _logits(self, described: Described) -> tuple[Tensor, Tensor]:
        # torch compiles a routine for each new shape, so keep the shapes few.
        inputs = described.features(row_multiple=128)
        summary, moves = self.tensor(inputs.summary), self.tensor(inputs.moves)
        owners, actions = self.tensor(inputs.owners), self.tensor(inputs.actions)
        if torch.is_autocast_enabled(moves.device.type):
            moves = moves.to(torch.get_autocast_dtype(moves.device.type))
        context = self.context(summary)
        scores = self.move_scores(context, moves, owners)[: len(actions)].float()
        logits = scores.new_full((len(summary) * NUM_ACTIONS,), ILLEGAL_LOGIT)
        logits = logits.scatter(0, owners[: len(actions)] * NUM_ACTIONS + actions, scores)
        return logits.view(-1, NUM_ACTIONS), context

    def _linear(self, layer: str, inputs: Tensor) -> Tensor:
        weight, bias = self.weights[f"{layer}_weight"], self.weights[f"{layer}_bias"]
        return nn.functional.linear(inputs, weight, bias)

    def _relu(self, inputs: Tensor) -> Tensor:
        return inputs.relu_()

    def _rows(self, table: Tensor, rows: Tensor) -> Tensor:
        return table.index_select(0, rows)


def _padded(array: Floats, shape: tuple[int, ...]) -> Floats:
    return np.pad(array, [(0, more) for more in np.subtract(shape, array.shape)])


def _initial(name: str, shape: tuple[int, ...]) -> nn.Parameter:
    if name.endswith("bias"):
        return nn.Parameter(torch.zeros(shape))
    # Small last layers start the policy near uniform and the value near zero.
    gain = 0.1 if name.startswith("score") or "_out_" in name else 1.0
    return nn.Parameter(torch.randn(shape) * gain / shape[1] ** 0.5)
