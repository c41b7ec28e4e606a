"""`save_onnx`: a module as a file that any of our tools can play, checked against the module."""

import io
import json
import logging
import warnings
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn

from koikoi_agents import load
from koikoi_agents.adapters.onnx import METADATA_KEY, VERSION, OnnxPlayer, tensors_in
from koikoi_agents.adapters.sb3.agent import PolicyNetwork
from koikoi_agents.logits import ObservingPlayer, trial_views
from koikoi_env import KoiKoiError, Rules, ViewBatch
from koikoi_env.arrays import Floats
from koikoi_env.config.files import PathLike, atomic_write, user_path
from koikoi_env.config.settings import switch
from koikoi_env.game.observations import MOVES
from koikoi_env.game.rules import RulesLike
from koikoi_training.learner.network import Network
from koikoi_training.portable.module_agent import (
    ModulePlayer,
    TorchPlayer,
    answers_of,
    evaluating,
    first_line,
    tensor_for,
)
from koikoi_training.portable.sb3_module import Sb3Module

# As shares of an output's size, for a module in float32 and for one that has 16-bit numbers.
_TOLERANCE, _COARSE_TOLERANCE = 1e-3, 3e-2
_SMALLEST_SIZE = 0.01
_LOST = "A file holds only torch operations, and no NumPy or branching on the observation's values"


def save_onnx(
    module: Any,
    path: PathLike,
    sample: bool = False,
    *,
    rules: "RulesLike | None" = None,
    observation: str | None = None,
) -> None:
    """Write a torch module or a Stable-Baselines3 model as an ONNX agent, in one step.

    `sample` and `observation` are as in `from_module`, whose agent may stand in for its module.
    With `rules`, the agent warns when it plays under others.
    Nothing is written unless the file answers as the module does on real positions.
    """
    path, trained_for = user_path(path), None if rules is None else Rules.load(rules)
    if path.is_dir() or path.suffix.lower() != ".onnx":
        raise KoiKoiError(f"a model is saved to a file whose name ends in .onnx, not to {path}")
    views = trial_views(Rules.load("standard"), games=16, moves=40)
    if trained_for and len(own := trial_views(trained_for, games=16, moves=40)):
        views = own
    about: dict[str, Any] = {"version": 1, "sample": switch("sample", sample)}
    if isinstance(module, ModulePlayer):
        player, about["sample"] = module.agent, module.sample or about["sample"]
        about |= {"version": VERSION, "epsilon": module.epsilon} if module.epsilon else {}
    else:
        player = _player_of(module, observation)
    _check_plays_by_the_view(player, views)
    if trained_for:
        about["rules"] = trained_for.to_dict()

    # Tracing takes a twentieth of a second, so a run can save often. `torch.export` takes several,
    # but handles more, and will remain when torch drops its tracer.
    faults = []
    for dynamo in (False, True):
        try:
            model = _exported(player, views, dynamo)
            tolerance = _COARSE_TOLERANCE if _widen_to_float32(model) else _TOLERANCE
            model.metadata_props.add(key=METADATA_KEY, value=json.dumps(about))
            file = OnnxPlayer(data := bytes(model.SerializeToString()), "the file")
            for batch in views, views[:1]:
                if not _alike(_answers(file, batch), _answers(player, batch), tolerance):
                    raise KoiKoiError(f"the file would answer differently from the module. {_LOST}")
        except Exception as error:  # Both exporters run the user's code.
            faults.append(error)
        else:
            return atomic_write(path, data)
    cause = str(faults[0]) if isinstance(faults[0], KoiKoiError) else first_line(faults[0])
    raise KoiKoiError(f"cannot save {player.name} as ONNX: {cause}") from faults[0]


def _player_of(source: Any, observation: str | None) -> TorchPlayer:
    if not (hasattr(source, "predict") and hasattr(source, "observation_space")):
        return TorchPlayer(source, observation)
    model = load(source)
    if not isinstance(model, PolicyNetwork):
        raise KoiKoiError(
            f"the policy of {model.name} chooses its moves in a way of its own: "
            "pass a module that returns its logits"
        )
    scores_cards = any(isinstance(part, Network) for part in model.network.modules())
    if scores_cards and model.observation is not MOVES:
        raise KoiKoiError(
            "on the standard observation, CardScoringPolicy computes its inputs in NumPy, which "
            'ONNX cannot hold: train it with observation="moves"'
        )
    statistics = model.statistics
    if statistics and statistics.norm_obs:
        raise KoiKoiError("the model reads observations through VecNormalize, which a file lacks")
    scale = float(statistics.unnormalize_reward(1.0)) if statistics else 1.0
    player = TorchPlayer(Sb3Module(model.network, scale), model.observation.name, model.name)
    views = trial_views(Rules.load(), games=4, moves=20)
    if not _alike(_answers(player, views)[:1], _answers(model, views)[:1], _TOLERANCE):
        raise KoiKoiError(
            f"the policy of {model.name} computes its logits in a way of its own: "
            "pass a module that returns them"
        )
    return player


def _check_plays_by_the_view(player: TorchPlayer, views: ViewBatch) -> None:
    """A file could hold such a module, but would not be the agent that was measured."""
    together = _answers(player, views)
    if not _alike(together, _answers(player, views), _TOLERANCE):
        raise KoiKoiError(f"cannot save {player.name}: it draws at random, even in eval mode")
    apart = zip(_answers(player, views[:1]), _answers(player, views[1:]), strict=True)
    if not _alike(together, list(map(np.concatenate, apart)), _COARSE_TOLERANCE):
        raise KoiKoiError(
            f"cannot save {player.name}: its answer for one position depends on the others in "
            "the batch, as after a mean over the first axis"
        )


def _answers(player: ObservingPlayer, views: ViewBatch) -> list[Any]:
    """All that counts in play: how far each legal move is from the best, and any values.

    It raises for NaN, so that such a module does not replace the last good file.
    """
    logits = player.logits(views)
    gaps = np.where(views.action_masks(), logits - logits.max(1, keepdims=True), 0)
    return [gaps, *([player.value(views)] if player.has_value else [])]


def _alike(found: list[Floats], expected: list[Floats], tolerance: float) -> bool:
    return all(
        np.allclose(ours, theirs, 0, tolerance * abs(theirs).max(initial=_SMALLEST_SIZE))
        for ours, theirs in zip(found, expected, strict=True)
    )


class _Float32Outputs(nn.Module):
    def __init__(self, module: nn.Module, count: int) -> None:
        super().__init__()
        self.module, self.count = module, count

    def forward(self, observation: Tensor) -> tuple[Tensor, ...]:
        return tuple(part.float() for part in answers_of(self.module, observation)[: self.count])


def _exported(player: TorchPlayer, views: ViewBatch, dynamo: bool) -> Any:
    import onnx

    example = (tensor_for(player.module, views[:5].observe(player.observation.name)[0]),)
    outputs = ["logits", "value"][: 1 + player.has_value]
    module = _Float32Outputs(player.module, len(outputs))
    options: dict[str, Any] = {"input_names": ["observation"], "output_names": outputs}
    with warnings.catch_warnings(action="ignore"), torch.no_grad(), evaluating(module):
        if dynamo:
            logging.getLogger("torch.onnx").setLevel(logging.ERROR)
            shapes = ({0: torch.export.Dim("N")},)
            program = torch.onnx.export(
                module, example, dynamo=True, dynamic_shapes=shapes, verbose=False, **options
            )
            model = program.model_proto  # type: ignore[union-attr]
        else:
            file: Any = io.BytesIO()
            axes = {name: {0: "N"} for name in ("observation", *outputs)}
            options["do_constant_folding"] = False  # The weights then keep their names.
            torch.onnx.export(module, example, file, dynamo=False, dynamic_axes=axes, **options)
            model = onnx.load_model_from_string(file.getvalue())
    if not model.graph.input:
        raise KoiKoiError(f"the file would ignore the observation. {_LOST}")
    return model


def _widen_to_float32(model: Any) -> bool:
    """onnxruntime lacks 16-bit operations on CPUs. Returns whether the model had such numbers."""
    from onnx import TensorProto, numpy_helper

    narrow = TensorProto.BFLOAT16, TensorProto.FLOAT16
    tensors = [tensor for tensor in tensors_in(model) if tensor.data_type in narrow]
    for tensor in tensors:
        widened = numpy_helper.to_array(tensor).astype(np.float32)
        tensor.CopyFrom(numpy_helper.from_array(widened, tensor.name))
    attributes = (each for node in model.graph.node for each in node.attribute)
    casts = [each for each in attributes if each.name == "to" and each.i in narrow]
    for cast in casts:
        cast.i = TensorProto.FLOAT
    model.graph.ClearField("value_info")  # It states the old types.
    return bool(tensors or casts)
