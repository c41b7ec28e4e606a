"""The card-scoring network as a torch module."""

from collections.abc import Mapping
from pathlib import Path

import numpy as np
import torch
from torch import Tensor, nn

from koikoi_agents.network.agent import TrainedAgent
from koikoi_agents.network.model import Model, weight_shapes
from koikoi_agents.run_sets import RUN_WEIGHTS
from koikoi_env import Agent, Rules, ViewBatch
from koikoi_env.arrays import Floats
from koikoi_env.game.actions import NUM_ACTIONS
from koikoi_env.inputs.features import Inputs
from koikoi_training.learner.learner import ILLEGAL_LOGIT, Aim, Learner, Positions, padded
from koikoi_training.learner.network_inputs import MOST_MOVES, NO_ACTION, NetworkInputs


class Network(Learner, Model):
    """`Model` with trainable weights.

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
    def from_arrays(
        cls, arrays: Mapping[str, Floats], rules: Rules | None = None, least_width: int = 0
    ) -> "Network":
        """Plays as the arrays do. Inputs and units that they lack are read at a weight of zero."""
        network = cls(max(len(arrays["trunk_1_bias"]), least_width), rules)
        grown = network.arrays()
        grown["score_plain_weight"][:] = grown["score_deep_weight"][:] = 0  # Their rows read units.
        for name, array in arrays.items():
            grown[name][: len(array)] = 0
            grown[name][tuple(map(slice, array.shape))] = array
        network.load_arrays(grown)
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

    def inputs(self, views: ViewBatch) -> Inputs:
        return Inputs.of_games(views.packed, views.rules, self.rules is not None)

    def encode(
        self, positions: Positions, dtype: torch.dtype = torch.float32, with_moves: bool = True
    ) -> NetworkInputs:
        views, hands = positions
        return NetworkInputs.of(self.inputs(views), hands, self.device, dtype, with_moves)

    def evaluate(self, inputs: NetworkInputs) -> tuple[Tensor, Tensor]:
        context = self.context(inputs.summary)
        return self._logits(context, inputs), self._values(context, inputs)

    def values(self, inputs: NetworkInputs) -> Tensor:
        return self._values(self.context(inputs.summary), inputs)

    def forward(self, observations: Floats) -> tuple[Tensor, Tensor]:
        """As `evaluate`, from observations, and with a logit for each action."""
        read = Inputs.of_observations(observations, self.rules)
        inputs = NetworkInputs.of(read, None, self.device)
        logits, values = self.evaluate(inputs)
        by_action = logits.new_full((len(logits), NUM_ACTIONS + 1), ILLEGAL_LOGIT)
        places = self.tensor(np.where(inputs.legal == NO_ACTION, NUM_ACTIONS, inputs.legal))
        return by_action.scatter(1, places, logits)[:, :NUM_ACTIONS], values

    def _logits(self, context: Tensor, inputs: NetworkInputs) -> Tensor:
        owners, columns = np.nonzero(inputs.legal != NO_ACTION)
        indices = [inputs.first_moves[owners] + columns, owners, owners * MOST_MOVES + columns]
        rows, of_rows, places = self.tensor(padded(np.column_stack(indices), inputs.moves.dtype).T)
        scores = self.move_scores(context, inputs.moves.index_select(0, rows), of_rows)
        logits = context.new_full((inputs.legal.size,), ILLEGAL_LOGIT, dtype=torch.float32)
        logits = logits.scatter(0, places[: len(owners)], scores[: len(owners)].float())
        return logits.view(-1, MOST_MOVES)

    def _values(self, context: Tensor, inputs: NetworkInputs) -> Tensor:
        values: Tensor = self.value(context, inputs.secrets if inputs.secrets.shape[1] else None)
        return values.float()

    def _linear(self, layer: str, inputs: Tensor) -> Tensor:
        weight, bias = self.weights[f"{layer}_weight"], self.weights[f"{layer}_bias"]
        return nn.functional.linear(inputs, weight, bias)

    def _relu(self, inputs: Tensor) -> Tensor:
        return inputs.relu_()

    def _rows(self, table: Tensor, rows: Tensor) -> Tensor:
        return table.index_select(0, rows)

    def _dots(self, first: Tensor, second: Tensor) -> Tensor:
        return (first * second).sum(-1)


def _initial(name: str, shape: tuple[int, ...]) -> nn.Parameter:
    if name.endswith("bias"):
        return nn.Parameter(torch.zeros(shape))
    # Small last layers start the policy near uniform and the value near zero.
    gain = 0.1 if name.startswith("score") or "_out_" in name else 1.0
    return nn.Parameter(torch.randn(shape) * gain / shape[1] ** 0.5)
