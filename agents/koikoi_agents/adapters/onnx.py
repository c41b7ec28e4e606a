"""ONNX files as agents. docs/your-algorithm.md gives the shape that a file must have."""

import hashlib
import json
import math
import os
import warnings
from collections.abc import Iterator
from functools import lru_cache
from pathlib import Path
from typing import Any

import numpy as np

from koikoi_agents.adapters.scores import ScoringAgent, trial_views
from koikoi_env import KoiKoiError, Rules, ViewBatch
from koikoi_env.arrays import Floats
from koikoi_env.config.files import check_version, read_bytes
from koikoi_env.config.settings import switch
from koikoi_env.game.actions import NUM_ACTIONS
from koikoi_env.game.rules import stored_rules
from koikoi_env.game.view import INFORMATION_SIZE
from koikoi_env.kernels import obs

# onnxruntime reads this as it is imported, by us or by a user's agent.
os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")

VERSION = 1  # of the JSON under METADATA_KEY, which a file need not have
METADATA_KEY = "koikoi"
RUN_MODEL = "model.onnx"  # the name inside a run folder
FILE_LIMIT = 1024**3


def from_onnx(path: Path, seed: int) -> "OnnxAgent":
    file = path / RUN_MODEL if path.is_dir() else path
    return OnnxAgent(_whole_model(file), str(file), seed)


class OnnxAgent(ScoringAgent):
    """Plays a serialised model that holds all its weights."""

    def __init__(self, model: bytes, name: str, seed: int | None = 0) -> None:
        super().__init__(name, sample=False, epsilon=0, seed=seed)
        self._model = model
        try:
            self._session = _session(model)
        except Exception as error:  # onnxruntime's errors have no base of their own.
            raise KoiKoiError(f"onnxruntime cannot load {name}: {_cause(error)}") from None
        self.recalls = self._input_size() == INFORMATION_SIZE
        offered = [output.name for output in self._session.get_outputs()]
        if "logits" not in offered:
            raise KoiKoiError(f"{name} must have an output named 'logits', and has {offered}")
        self.has_values = "value" in offered
        self.sample, self._rules = self._read_metadata()
        self._met = {self._rules}
        trial = trial_views(self._rules or Rules.load("standard"), games=7, moves=1)
        for views in filter(len, (trial, trial[:1])):  # A graph may fix the batch size inside.
            self.logits(views)

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), (self._model, self.__name__), {"_stream": self._stream}

    def weights_sha256(self, rules: Rules) -> str:
        return hashlib.sha256(self._model).hexdigest()

    def value_spans_rounds(self, rules: Rules) -> bool:
        return self._rules is None or self._rules.rounds > 1

    def outputs(self, views: ViewBatch) -> list[Floats]:
        outputs = super().outputs(views)
        if self._rules and views.rules not in self._met:
            self._met.add(views.rules)
            warnings.warn(
                f"{self.__name__} was trained for {self._rules.name}, not {views.rules.name}, "
                "and may play worse here",
                stacklevel=1,
            )
        return outputs

    def run(self, observations: Floats) -> list[Floats]:
        size, names = len(observations), ["logits", "value"][: 1 + self.has_values]
        try:
            answers = self._session.run(names, {"observation": observations})
            logits, *values = (np.asarray(answer, np.float32) for answer in answers)
        except Exception as error:
            raise KoiKoiError(
                f"{self.__name__} fails on a batch of size {size}: {_cause(error)}"
            ) from None
        allowed: dict[str, list[tuple[int, ...]]]
        allowed = {"logits": [(size, NUM_ACTIONS)], "value": [(size,), (size, 1)]}
        for name, answer in zip(names, (logits, *values), strict=True):
            if answer.shape not in allowed[name]:
                raise KoiKoiError(
                    f"{self.__name__} gave '{name}' of shape {answer.shape} "
                    f"for a batch of size {size}, not {allowed[name][0]}"
                )
        return [logits, *(value.reshape(size) for value in values)]

    def _input_size(self) -> int:
        name, inputs = self.__name__, self._session.get_inputs()
        if (names := [given.name for given in inputs]) != ["observation"]:
            raise KoiKoiError(f"{name} must have one input, named 'observation', and has {names}")
        shape, kind = tuple(inputs[0].shape), inputs[0].type
        if shape[1:] not in ((obs.SIZE,), (INFORMATION_SIZE,)):
            raise KoiKoiError(
                f"{name} takes an observation of shape {shape}, not (N, {obs.SIZE}), "
                f"or (N, {INFORMATION_SIZE}) with perfect recall"
            )
        if isinstance(shape[0], int):
            raise KoiKoiError(
                f"{name} has a fixed batch size of {shape[0]}: export it with a dynamic first "
                "axis, as koikoi_training.save_onnx does"
            )
        if kind != "tensor(float)":
            raise KoiKoiError(f"{name} takes its observation as {kind}, not as float32")
        return int(shape[1])

    def _read_metadata(self) -> tuple[bool, Rules | None]:
        text = self._session.get_modelmeta().custom_metadata_map.get(METADATA_KEY)
        if text is None:
            return False, None
        try:
            about = json.loads(text)
            check_version("it", about["version"], VERSION)
            rules = about.get("rules")
            return switch("sample", about.get("sample", False)), rules and stored_rules(rules)
        except KoiKoiError as error:
            raise KoiKoiError(f"cannot use {self.__name__}: {error}") from None
        except (ValueError, LookupError, TypeError, RecursionError):
            raise KoiKoiError(f"{self.__name__} has damaged '{METADATA_KEY}' metadata") from None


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
    tensors = list(_tensors(model))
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


def _tensors(part: Any) -> Iterator[Any]:
    """All of them: onnx's own walk misses some, such as the sparse ones."""
    if part.DESCRIPTOR.name == "TensorProto":
        yield part
        return
    for field, value in part.ListFields():
        if field.message_type:
            for inner in [value] if hasattr(value, "ListFields") else value:
                yield from _tensors(inner)


@lru_cache(maxsize=4)  # The arena makes its agents afresh for each chunk of games.
def _session(model: bytes) -> Any:
    import onnxruntime

    onnxruntime.disable_telemetry_events()
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1  # Our tools use several cores by running several processes.
    options.log_severity_level = 4  # Its errors are raised, and need not be printed too.
    return onnxruntime.InferenceSession(model, options, providers=["CPUExecutionProvider"])


def _cause(error: Exception) -> str:
    return " ".join(str(error).split())[-300:]
