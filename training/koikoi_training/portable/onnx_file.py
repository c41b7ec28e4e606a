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
from koikoi_agents.adapters.onnx import METADATA_KEY, VERSION, OnnxAgent
from koikoi_agents.adapters.scores import ScoringAgent, trial_views
from koikoi_env import KoiKoiError, Rules, ViewBatch
from koikoi_env.config.files import PathLike, atomic_write, user_path
from koikoi_env.game.agent import checked_batch
from koikoi_env.game.rules import RulesLike
from koikoi_training.learner.network import Network
from koikoi_training.portable.module_agent import TorchAgent, evaluating, first_line
from koikoi_training.portable.sb3_module import Sb3Module

_TOLERANCE = 1e-3  # as a share of an output's size
_MASKED = 1e4


def save_onnx(
    module: Any,
    path: PathLike,
    sample: bool = False,
    *,
    rules: "RulesLike | None" = None,
    observation: str | None = None,
) -> None:
    """Write a torch module or a Stable-Baselines3 model as an ONNX agent, in one step.

    `sample` and `observation` are as in `from_module`. With `rules`, the agent warns when it plays
    under others. Nothing is written unless the file answers as the module does on real positions.
    """
    path, trained_for = user_path(path), None if rules is None else Rules.load(rules)
    if path.is_dir() or path.suffix.lower() != ".onnx":
        raise KoiKoiError(f"a model is saved to a file whose name ends in .onnx, not to {path}")
    views = trial_views(Rules.load("standard"), games=16, moves=40)
    if trained_for and len(own := trial_views(trained_for, games=16, moves=40)):
        views = own
    agent = _agent_of(module, sample, observation, views)
    for answer in filter(None, (agent.logits, agent.value)):
        answer(views)  # A module that gives NaN must not replace the last good file.
    about: dict[str, Any] = {"version": VERSION, "sample": agent.sample}
    if trained_for:
        about["rules"] = trained_for.to_dict()

    # Tracing takes a twentieth of a second, so a run can save often. `torch.export` takes several,
    # but handles more, and will remain when torch drops its tracer.
    faults = []
    for dynamo in (False, True):
        try:
            model = _exported(agent, views, about, dynamo)
            _compare(OnnxAgent(model, "the file"), agent, views)
        except Exception as error:  # Both exporters run the user's code.
            faults.append(error)
        else:
            return atomic_write(path, model)
    cause = str(faults[0]) if isinstance(faults[0], KoiKoiError) else first_line(faults[0])
    raise KoiKoiError(
        f"cannot save {agent.__name__} as ONNX, which holds only torch operations on the "
        f"observation, and no NumPy, chance or branching on its values: {cause}"
    ) from faults[0]


def _agent_of(source: Any, sample: bool, observation: str | None, views: ViewBatch) -> TorchAgent:
    is_sb3 = hasattr(source, "predict") and hasattr(source, "observation_space")
    statistics = getattr(source, "get_vec_normalize_env", lambda: None)()
    scale = float(statistics.unnormalize_reward(1.0)) if statistics else 1.0
    module = Sb3Module(getattr(source, "policy", source), scale) if is_sb3 else source
    if isinstance(module, nn.Module) and any(isinstance(m, Network) for m in module.modules()):
        raise KoiKoiError(
            "CardScoringPolicy and its network compute their inputs in NumPy, which ONNX cannot "
            "hold: use the weights.safetensors in the folder of `koikoi train sb3` or "
            "`koikoi train selfplay`, which also plays without torch"
        )
    if not is_sb3:
        return TorchAgent(module, sample, 0, observation)

    if statistics and statistics.norm_obs:
        raise KoiKoiError("the model reads observations through VecNormalize, which a file lacks")
    actions = checked_batch(load(source), views, np.zeros(len(views), np.int64))
    agent = TorchAgent(module, sample, 0, observation)
    agent.__name__ = type(source).__name__
    logits = agent.logits(views)
    if not np.allclose(logits[np.arange(len(views)), actions], logits.max(1), atol=_TOLERANCE):
        raise KoiKoiError(
            f"the policy of {agent.__name__} chooses its moves in a way of its own: "
            "pass a module that returns its logits"
        )
    return agent


class _Float32Outputs(nn.Module):
    def __init__(self, module: nn.Module) -> None:
        super().__init__()
        self.module = module

    def forward(self, observation: Tensor) -> tuple[Tensor, ...]:
        answer = self.module(observation)
        return tuple(part.float() for part in ([answer] if isinstance(answer, Tensor) else answer))


def _exported(agent: TorchAgent, views: ViewBatch, about: dict[str, Any], dynamo: bool) -> bytes:
    import onnx

    module = _Float32Outputs(agent.module)
    example = (agent.tensor(agent.inputs(views[:5])),)
    outputs = ["logits", "value"][: 1 + agent.has_values]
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
            torch.onnx.export(module, example, file, dynamo=False, dynamic_axes=axes, **options)
            model = onnx.load_model_from_string(file.getvalue())
    if not model.graph.input:
        raise KoiKoiError("the file would ignore the observation")
    model.metadata_props.add(key=METADATA_KEY, value=json.dumps(about))
    return bytes(model.SerializeToString())


def _compare(file: ScoringAgent, module: ScoringAgent, views: ViewBatch) -> None:
    answers = zip(file.outputs(views), file.outputs(views[:1]), module.outputs(views), strict=True)
    for together, alone, expected in answers:
        # A module may mask moves itself, with logits so low that they would swamp the rest.
        size = abs(expected[abs(expected) < _MASKED]).max(initial=0)
        found, expected = (
            np.concatenate([together, alone]),
            np.concatenate([expected, expected[:1]]),
        )
        if not np.allclose(found, expected, _TOLERANCE, _TOLERANCE * size):
            raise KoiKoiError("the file would answer differently from the module")
