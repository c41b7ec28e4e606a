"""`RunWriter`: the one way in which a run is written, by `koikoi train` or by a user's own loop."""

import math
import time
from collections.abc import Iterable, Mapping, Sequence
from contextlib import ExitStack
from pathlib import Path
from typing import Any, Self

from torch import nn

from koikoi_agents.arena.results.duel import DuelResult
from koikoi_agents.run_sets import RUN_MODEL, RunStatus
from koikoi_agents.specs import is_spec, label_of
from koikoi_agents.user_player import can_play
from koikoi_env import KoiKoiError, Rules
from koikoi_env.config.files import PathLike, atomic_write
from koikoi_env.config.settings import switch, whole_number
from koikoi_env.errors import shown
from koikoi_env.game.rules import RulesLike
from koikoi_training.portable.module_agent import ModulePlayer, from_module, weights_sha256
from koikoi_training.portable.onnx_file import save_onnx
from koikoi_training.runs.board import Board
from koikoi_training.runs.evaluation import Evaluation, duel_seed, short_duel
from koikoi_training.runs.exploitability import ExactCurve
from koikoi_training.runs.folder import RunFolder
from koikoi_training.runs.learning_curve import (
    CURVE_FILE,
    EXPLOITABILITY,
    Metrics,
    is_evaluation,
    learning_curve,
)
from koikoi_training.runs.play_settings import EvaluatedModules, PlaySettings

_DUEL_KEYS = "deals", "points", "points_ci95", "win_rate", "win_rate_ci95"
_OUR_KEYS = "version", "against"


class RunWriter:
    """Writes a run's `folder` from your own training loop: metrics, learning curve and agent.

    Use it in a `with` block. The run is finished if the block ends without error. `config` is any
    mapping of settings, which is kept in `run.json` and shown in TensorBoard. With `keep_models`,
    `evaluate` also saves each model that it is given, under `models/`.

    >>> network = CardScoringNetwork(width=16)
    >>> with RunWriter("runs/mine", config={"width": 16}) as run:
    ...     run.log(1000, loss=0.5)
    ...     evaluation = run.evaluate(1000, network, against=["random"], deals=100)
    ...     run.save(network)
    >>> load("runs/mine").has_policy
    True
    """

    def __init__(
        self,
        folder: PathLike,
        rules: RulesLike = "standard",
        config: Mapping[str, Any] | None = None,
        *,
        keep_models: bool = False,
    ) -> None:
        if not isinstance(config, Mapping | None):
            raise KoiKoiError(f"config must be a mapping, such as vars(args), not {shown(config)}")
        self._folder, self._keeps_models = RunFolder(folder), switch("keep_models", keep_models)
        self._status = RunStatus(self._folder.path, False, Rules.load(rules), _plain(config or {}))
        self._exact = ExactCurve(self.rules)
        self._metrics: Metrics = []
        self._drawn: Metrics = []
        self._board: Board | None = None
        self._evaluated = EvaluatedModules()
        # If `save` was left to choose: the weights' hash, its choice and the observation given.
        self._saved_by_default: tuple[str, PlaySettings, str | None] | None = None
        self._started = time.perf_counter()
        self._check_folder()

    @property
    def folder(self) -> Path:
        return self._folder.path

    @property
    def rules(self) -> Rules:
        return self._status.rules

    @property
    def seconds(self) -> float:
        """The time since the `with` block began."""
        return time.perf_counter() - self._started

    def __enter__(self) -> Self:
        with ExitStack() as stack:
            stack.enter_context(self._folder.locked())
            self._check_folder()
            first_step = self._prepare()
            self._status.save()
            self._folder.replace_metrics(self._metrics)
            self._board = Board(self.folder, self._status.config, first_step)
            self._lock = stack.pop_all()
        self._started = time.perf_counter()
        return self

    def __exit__(self, error: type[BaseException] | None, *_: object) -> None:
        self._board = None
        with self._lock:
            if error is None:
                self._status.finished = True
                self._status.save()
                self._draw()

    def log(self, steps: int, **metrics: Any) -> None:
        """Add `metrics` to `metrics.jsonl` and TensorBoard. `steps` are the decisions so far."""
        for key in metrics.keys() & _OUR_KEYS:
            raise KoiKoiError(f"the run's own lines use the name {key}: log it under another")
        self._add(steps, "train", {key: _number(key, value) for key, value in metrics.items()})

    def evaluate(
        self,
        steps: int,
        agent: Any,
        against: Iterable[Any] = ("greedy",),
        *,
        deals: int = 1000,
        sample: bool = False,
    ) -> Evaluation:
        """Duel each agent in `against` on `deals` deals, and log the results at `steps` decisions.

        `agent` is a spec, an agent or a torch module. `sample` is as in `from_module`. If the deck
        is small, the exploitability is measured too.
        """
        self._check_open()
        steps = whole_number("steps", steps)
        seed, results = duel_seed(0, steps), {}
        if isinstance(agent, nn.Module) and not can_play(agent):
            agent = from_module(agent, sample)
        elif sample:
            raise KoiKoiError("sample is for a torch module; an agent plays as it was made to")
        if self._keeps_models and not (
            isinstance(agent, ModulePlayer) or hasattr(agent, "predict")
        ):
            raise KoiKoiError(
                "with keep_models, evaluate a torch module, its from_module or a Stable-Baselines3 "
                f"model, not {shown(agent)}"
            )
        is_one = is_spec(against) or not isinstance(against, Iterable)
        opponents: Iterable[Any] = [against] if is_one else against
        for opponent in opponents:
            name = label_of(opponent)
            if name in results:
                raise KoiKoiError(f"two opponents are named {name}: load one, and set its name")
            results[name] = short_duel(agent, opponent, self.rules, deals, seed)
        if self._keeps_models:
            save_onnx(agent, self._folder.kept_model(steps) / RUN_MODEL, rules=self.rules)
        if isinstance(agent, ModulePlayer):
            self._note_settings(agent)
        return self._record(steps, results, self._exact.measure(agent))

    def save(
        self, module: Any, sample: bool | None = None, *, observation: str | None = None
    ) -> None:
        """Replace `model.onnx` with `module`, as `save_onnx` does. The folder is then an agent.

        By default, `sample` follows the module's latest `evaluate`, even one made after this call.
        """
        self._check_open()
        path, by_default = self.folder / RUN_MODEL, None
        if isinstance(module, nn.Module) and not hasattr(module, "predict"):
            played = self._evaluated.settings_of(module)
            if sample is not None:
                played = PlaySettings(sample, 0, played.observation)
            else:
                by_default = weights_sha256(module), played, observation
            observation = observation or played.observation
            module = from_module(
                module, played.sample, epsilon=played.epsilon, observation=observation
            )
        save_onnx(module, path, sample or False, rules=self.rules, observation=observation)
        self._saved_by_default = by_default

    def _note_settings(self, player: ModulePlayer) -> None:
        """If these weights were saved by default, the file follows this evaluation."""
        module, played = player.agent.module, self._evaluated.add(player)
        if self._saved_by_default:
            weights, saved_as, observation = self._saved_by_default
            if played != saved_as and weights == weights_sha256(module):
                self.save(module, observation=observation)

    def _record(
        self, steps: int, results: dict[str, DuelResult], exploitability: float | None
    ) -> Evaluation:
        for name, result in results.items():
            values = {key: getattr(result, key) for key in _DUEL_KEYS}
            self._add(steps, f"against {name}", {"against": name} | values)
        if exploitability is not None:
            self._add(steps, "exact", {EXPLOITABILITY: exploitability, "merge_twins": True})
        return Evaluation(steps, self.seconds, results, exploitability)

    def _add(self, steps: int, section: str, values: dict[str, Any]) -> None:
        board, steps = self._check_open(), whole_number("steps", steps, high=2**63 - 1)
        scalars = {key: value for key, value in values.items() if _is_scalar(value)}
        not_json = {key: None for key, value in scalars.items() if not math.isfinite(value)}
        self._add_line({"steps": steps, "seconds": self.seconds} | values | not_json)
        board.add(steps, section, scalars)

    def _add_line(self, row: dict[str, Any]) -> None:
        self._folder.add_metrics(row)
        self._metrics.append(row)

    def _draw(self) -> None:
        if (evaluations := list(filter(is_evaluation, self._metrics))) != self._drawn:
            atomic_write(self.folder / CURVE_FILE, learning_curve(evaluations, self.rules))
            self._drawn = evaluations

    def _check_folder(self) -> None:
        self._folder.check_unused(self._keeps_models)

    def _prepare(self) -> int:
        """Called once the folder is locked. Returns the first step that is still to be logged."""
        return 0

    def _check_open(self) -> Board:
        if self._board is None:
            raise KoiKoiError("a run is written inside its block: with RunWriter(...) as run:")
        return self._board


def _is_scalar(value: object) -> bool:
    return isinstance(value, int | float) and not isinstance(value, bool)


def _number(key: str, value: Any) -> float:
    """A Python number, from one of those or of NumPy's or torch's."""
    is_single = hasattr(value, "item") and math.prod(value.shape) == 1
    number = value.item() if is_single else value
    if not isinstance(number, int | float):
        raise KoiKoiError(f"{key} must be one number, not {shown(value)}")
    return int(number) if isinstance(number, int) else float(number)


def _plain(value: Any) -> Any:
    """What JSON can hold. Anything else, such as a path or a class, is kept as its text."""
    if isinstance(value, Mapping):
        return {str(key): _plain(item) for key, item in value.items()}
    if hasattr(value, "tolist") and not isinstance(value, type):
        return _plain(value.tolist())
    if isinstance(value, Sequence) and not isinstance(value, str | bytes):
        return [_plain(item) for item in value]
    is_finite = isinstance(value, float) and math.isfinite(value)
    return value if is_finite or isinstance(value, int | None) else str(value)
