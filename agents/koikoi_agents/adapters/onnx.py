"""ONNX files as agents. docs/your-algorithm.md gives the shape that a file must have."""

import hashlib
import json
import math
import os
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np

from koikoi_agents.identity import weights_file
from koikoi_agents.kind import Factory, Kind, Spec, file_named, saved_path, sharing
from koikoi_agents.logits import ObservingPlayer, trial_views
from koikoi_agents.run_sets import RUN_MODEL
from koikoi_agents.wrappers import Sampling
from koikoi_env import KoiKoiError, Rules
from koikoi_env.arrays import Floats, Masks
from koikoi_env.config.files import check_version, read_bytes
from koikoi_env.config.settings import number, switch
from koikoi_env.errors import prefixed, refusing_damage
from koikoi_env.game.observations import KINDS_BY_SIZE, ObservationKind
from koikoi_env.game.rules import stored_rules

# onnxruntime reads this as it is imported, by us or by a user's agent.
os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")

VERSION = 2  # of the JSON under METADATA_KEY, which a file need not have; 1 without `epsilon`
METADATA_KEY = "koikoi"
FILE_LIMIT = 1024**3


def model_at(target: str) -> tuple[bytes, str]:
    """The serialised model in a file or in a run's folder, and the name of its file."""
    path = saved_path(target)
    file = path / RUN_MODEL if path.is_dir() else path
    return _whole_model(file), str(file)


def _load(spec: Spec) -> Factory:
    player = OnnxPlayer(*model_at(spec.target))
    is_random = player.samples or player.epsilon
    return sharing(Sampling(player, player.samples, player.epsilon) if is_random else player)


KIND = Kind(file_named(".onnx", in_run=RUN_MODEL), _load)


class OnnxPlayer(ObservingPlayer):
    """A serialised model with all its weights. `samples` and `epsilon` are as it was saved."""

    def __init__(self, model: bytes, name: str) -> None:
        super().__init__(name=name)
        self._model, self._files = model, weights_file(name, hashlib.sha256(model).hexdigest())
        try:
            self._session = _session(model)
        except Exception as error:  # onnxruntime's errors have no base of their own.
            raise KoiKoiError(f"onnxruntime cannot load {name}: {_cause(error)}") from None
        self.observation = self._input_kind()
        offered = [output.name for output in self._session.get_outputs()]
        if "logits" not in offered:
            raise KoiKoiError(f"{name} must have an output named 'logits', and has {offered}")
        self.has_value = "value" in offered
        self.samples, self.epsilon, self._rules = self._read_metadata()
        trial = trial_views(self._rules or Rules.load("standard"), games=7, moves=1)
        for views in filter(len, (trial, trial[:1])):  # A graph may fix the batch size inside.
            self.logits(views)

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), (self._model, self.name)

    def trained_rules(self, rules: Rules) -> Rules | None:
        return self._rules

    def run(self, observations: Floats, masks: Masks, with_values: bool) -> list[Floats]:
        size, names = len(observations), ["logits", "value"][: 1 + self.has_value]
        try:
            answers = self._session.run(names, {"observation": observations})
            logits, *values = (np.asarray(answer, np.float32) for answer in answers)
        except Exception as error:
            raise KoiKoiError(
                f"{self.name} fails on a batch of size {size}: {_cause(error)}"
            ) from None
        allowed: dict[str, list[tuple[int, ...]]]
        allowed = {"logits": [masks.shape], "value": [(size,), (size, 1)]}
        for name, answer in zip(names, (logits, *values), strict=True):
            if answer.shape not in allowed[name]:
                raise KoiKoiError(
                    f"{self.name} gave '{name}' of shape {answer.shape} "
                    f"for a batch of size {size}, not {allowed[name][0]}"
                )
        return [logits, *(value.reshape(size) for value in values)]

    def _input_kind(self) -> ObservationKind:
        name, inputs = self.name, self._session.get_inputs()
        if (names := [given.name for given in inputs]) != ["observation"]:
            raise KoiKoiError(f"{name} must have one input, named 'observation', and has {names}")
        shape, kind = tuple(inputs[0].shape), inputs[0].type
        if len(shape) != 2 or shape[1] not in KINDS_BY_SIZE:
            known = (f"(N, {size}) for {each.name}" for size, each in KINDS_BY_SIZE.items())
            raise KoiKoiError(
                f"{name} takes an observation of shape {shape}, not {' or '.join(known)}"
            )
        if isinstance(shape[0], int):
            raise KoiKoiError(
                f"{name} has a fixed batch size of {shape[0]}: export it with a dynamic first "
                "axis, as koikoi_training.save_onnx does"
            )
        if kind != "tensor(float)":
            raise KoiKoiError(f"{name} takes its observation as {kind}, not as float32")
        return KINDS_BY_SIZE[shape[1]]

    def _read_metadata(self) -> tuple[bool, float, Rules | None]:
        text = self._session.get_modelmeta().custom_metadata_map.get(METADATA_KEY)
        if text is None:
            return False, 0, None
        damaged = f"{self.name} has damaged '{METADATA_KEY}' metadata"
        with refusing_damage(damaged), prefixed(f"cannot use {self.name}"):
            about = json.loads(text)
            check_version("it", about["version"], VERSION)
            rules = about.get("rules")
            epsilon = number("epsilon", about.get("epsilon", 0), 0, 1)
            return (
                switch("sample", about.get("sample", False)),
                epsilon,
                rules and stored_rules(rules),
            )


def _whole_model(file: Path) -> bytes:
    """The model with any weights from files beside it read in, so that one hash covers them."""
    data = read_bytes(file, FILE_LIMIT)
    try:
        import onnx
        import onnx.external_data_helper as external
        import onnxruntime  # noqa: F401
    except ImportError as error:
        raise KoiKoiError(f"{file} needs {error.name}: pip install 'koikoi[onnx]'") from None
    try:
        model = onnx.load_model_from_string(data)
    except Exception:  # protobuf's own error
        model = onnx.ModelProto()
    if not model.graph.output:
        raise KoiKoiError(f"{file} is damaged, or is not an ONNX model")
    tensors = list(tensors_in(model))
    if 4 * sum(math.prod(weights.dims) for weights in tensors) > FILE_LIMIT:
        raise KoiKoiError(f"{file} has more weights than the limit of {FILE_LIMIT // 4:,}")
    try:
        # It refuses a path that leaves the folder, where onnxruntime would look in the current one.
        for weights in filter(external.uses_external_data, tensors):
            external.load_external_data_for_tensor(weights, str(file.parent))
            weights.data_location = onnx.TensorProto.DEFAULT
            weights.ClearField("external_data")
        whole: bytes = model.SerializeToString()
    except Exception as error:
        raise KoiKoiError(f"cannot read the weights beside {file}: {_cause(error)}") from None
    return whole


def tensors_in(part: Any) -> Iterator[Any]:
    """All of them: onnx's own walk misses some, such as the sparse ones."""
    if part.DESCRIPTOR.name == "TensorProto":
        yield part
        return
    for field, value in part.ListFields():
        if field.message_type:
            for inner in [value] if hasattr(value, "ListFields") else value:
                yield from tensors_in(inner)


def _session(model: bytes) -> Any:
    import onnxruntime

    onnxruntime.disable_telemetry_events()
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1  # Our tools use several cores by running several processes.
    options.log_severity_level = 4  # Its errors are raised, and need not be printed too.
    return onnxruntime.InferenceSession(model, options, providers=["CPUExecutionProvider"])


def _cause(error: Exception) -> str:
    return " ".join(str(error).split())[-300:]
