"""`CardScoringNetwork` as our trainers run it."""

from collections.abc import Collection, Mapping
from pathlib import Path

import numpy as np
import torch
from torch import Tensor

from koikoi_agents.network.agent import TrainedAgent
from koikoi_agents.network.model import weight_shapes
from koikoi_agents.run_sets import RUN_WEIGHTS
from koikoi_env import Agent, Rules, ViewBatch
from koikoi_env.arrays import Floats
from koikoi_env.game.actions import NUM_ACTIONS
from koikoi_env.inputs.features import Inputs
from koikoi_env.inputs.moves import MAX_MOVES
from koikoi_training.learner.card_scoring import CardScoringNetwork, TorchModel
from koikoi_training.learner.learner import ILLEGAL_LOGIT, Aim, Learner, Positions, padded
from koikoi_training.learner.network_inputs import NO_ACTION, NetworkInputs


class Network(CardScoringNetwork, Learner):
    """Adds the belief head, any other `heads` and the critic's input of the other hand.

    With `rules` it reads a yaku table: theirs, unless it is given positions under others.
    Without, it has only the inputs of the built-in yaku.
    """

    def __init__(
        self,
        width: int = 256,
        rules: Rules | None = None,
        value_scale: float = 1,
        heads: Collection[str] = (),
    ) -> None:
        self.rules, self._value_scale, self._heads = rules, value_scale, heads
        super().__init__(width)

    def _shapes(self, width: int) -> dict[str, tuple[int, ...]]:
        return weight_shapes(width, self.rules is not None, self._heads)

    @property
    def model(self) -> TorchModel:
        return TorchModel(self.weights)

    @property
    def width(self) -> int:
        return len(self.weights["trunk_1_bias"])

    @classmethod
    def from_arrays(
        cls,
        arrays: Mapping[str, Floats],
        rules: Rules | None = None,
        least_width: int = 0,
        heads: Collection[str] = (),
    ) -> "Network":
        """Plays as the arrays do. Inputs and units that they lack are read at a weight of zero."""
        network = cls(max(len(arrays["trunk_1_bias"]), least_width), rules, heads=heads)
        network._grow_from(arrays)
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
        context = self.model.context(inputs.summary)
        return self._logits(context, inputs), self._values(context, inputs)

    def values(self, inputs: NetworkInputs) -> Tensor:
        return self._values(self.model.context(inputs.summary), inputs)

    def by_action(self, observations: Floats) -> tuple[Tensor, Tensor]:
        """As `forward`, from standard observations, and with a logit for each action."""
        read = Inputs.of_observations(observations, self.rules)
        inputs = NetworkInputs.of(read, None, self.device)
        logits, values = self.evaluate(inputs)
        by_action = logits.new_full((len(logits), NUM_ACTIONS + 1), ILLEGAL_LOGIT)
        places = self.tensor(np.where(inputs.legal == NO_ACTION, NUM_ACTIONS, inputs.legal))
        return by_action.scatter(1, places, logits)[:, :NUM_ACTIONS], self._value_scale * values

    def _logits(self, context: Tensor, inputs: NetworkInputs) -> Tensor:
        owners, columns = np.nonzero(inputs.legal != NO_ACTION)
        indices = [inputs.first_moves[owners] + columns, owners, owners * MAX_MOVES + columns]
        rows, of_rows, places = self.tensor(padded(np.column_stack(indices), inputs.moves.dtype).T)
        scores = self.model.move_scores(context, inputs.moves.index_select(0, rows), of_rows)
        logits = context.new_full((inputs.legal.size,), ILLEGAL_LOGIT, dtype=torch.float32)
        logits = logits.scatter(0, places[: len(owners)], scores[: len(owners)].float())
        return logits.view(-1, MAX_MOVES)

    def _values(self, context: Tensor, inputs: NetworkInputs) -> Tensor:
        secrets = inputs.secrets if inputs.secrets.shape[1] else None
        values: Tensor = self.model.value(context, secrets)
        return values.float()
