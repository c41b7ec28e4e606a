"""Weights files: safetensors, which holds no code, with what the weights were trained for."""

import hashlib
import json
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import safetensors
import safetensors.numpy

from koikoi_agents.identity import safetensors_metadata, table_sha256
from koikoi_agents.network.model import Model, heads_of, reads_yaku, weight_shapes
from koikoi_agents.run_sets import RUN_WEIGHTS
from koikoi_env import KoiKoiError, Rules
from koikoi_env.arrays import Floats
from koikoi_env.config.files import PathLike, atomic_write, check_version, read_bytes, user_path
from koikoi_env.config.settings import choice, number
from koikoi_env.errors import prefixed, refusing_damage
from koikoi_env.game.rewards import REWARDS
from koikoi_env.game.rules import stored_rules
from koikoi_env.kernels import obs

VERSION = 3  # of a network with a reader. Others are 2 if they read the yaku table, and else 1.
FILE_LIMIT = 256 * 2**20
_BETWEEN_ROUNDS = {"rounds", "deal_passes_after_draw", "deal_alternates"}
_FIRST_KEYS = {"version", "observation_version", "rules", "objective", "reward_scale", "sha256"}


@dataclass(frozen=True, eq=False)
class Weights:
    """A trained network. Its critic predicts returns divided by `reward_scale`.

    `critic_sees_hands` says whether the critic was last trained with the opponent's hand. It is
    None for an older file that leaves this in doubt, whose critic is then not used.
    Do not change `arrays` after their first use, since their hash and a copy are kept.
    """

    arrays: dict[str, Floats]
    rules: Rules
    objective: str
    reward_scale: float
    critic_sees_hands: bool | None = True

    @property
    def has_critic(self) -> bool:
        return self.critic_sees_hands is not None

    @cached_property
    def heads(self) -> set[str]:
        return heads_of(self.arrays)

    @cached_property
    def model(self) -> Model:
        """With matrices laid out by column, which is up to twice as quick for a few positions."""
        by_column = {name: np.asfortranarray(a) for name, a in self.arrays.items() if a.ndim == 2}
        return Model(self.arrays | by_column)

    @cached_property
    def heeds_month(self) -> bool:
        """Whether the round's month mattered under the rules that it was trained for."""
        return any(yaku.points and yaku.month_only for yaku in self.rules.yaku_table)

    def trained_for(self, rules: Rules) -> bool:
        """Playing single rounds for points is training for any number of them, in any order."""
        differences = {text.partition("=")[0] for text in rules.differences(self.rules)}
        if self.rules.rounds == 1 and self.objective == "points":
            differences -= _BETWEEN_ROUNDS
            if self.heeds_month and rules.rounds > 1:  # It has met one month only.
                return False
        if not self.heeds_month:
            differences.discard("first_month")
        return not differences

    @cached_property
    def sha256(self) -> str:
        """A hash of the arrays, which identifies the network and shows up damage to a file."""
        digest = hashlib.sha256()
        for name in sorted(self.arrays):
            digest.update(name.encode() + self.arrays[name].astype("<f4").tobytes())
        return digest.hexdigest()

    def save(self, path: PathLike) -> None:
        about = {
            "version": VERSION if "reader" in self.heads else 1 + reads_yaku(self.arrays),
            "observation_version": obs.VERSION,
            "rules": self.rules.to_dict(),
            "objective": self.objective,
            "reward_scale": self.reward_scale,
            "critic_sees_hands": self.critic_sees_hands,
            "sha256": self.sha256,
        }
        about["metadata_sha256"] = _metadata_sha256(about)
        # Under a single key, since safetensors writes several in no fixed order.
        atomic_write(path, safetensors.numpy.save(self.arrays, {"koikoi": json.dumps(about)}))

    @classmethod
    def load(cls, path: PathLike) -> "Weights":
        """Read a weights file, or the one in a run folder."""
        path = user_path(path)
        if path.is_dir():
            path /= RUN_WEIGHTS
        data = read_bytes(path, FILE_LIMIT)
        damaged = f"{path} is damaged, or is not a Koi-Koi weights file"
        with refusing_damage(damaged, safetensors.SafetensorError), prefixed(f"cannot use {path}"):
            return cls._parse(data)

    @classmethod
    def _parse(cls, data: bytes) -> "Weights":
        arrays = safetensors.numpy.load(data)
        about = safetensors_metadata(data, "koikoi")
        check_version("it", about["version"], VERSION)
        if about["observation_version"] != obs.VERSION:
            raise KoiKoiError(
                f"it was trained on observation version {about['observation_version']}, "
                f"and this release has version {obs.VERSION}"
            )
        is_sealed = about.keys() != _FIRST_KEYS
        weights = cls(
            arrays,
            stored_rules(about["rules"]),
            choice("objective", about["objective"], REWARDS),
            number("reward_scale", about["reward_scale"]),
            about["critic_sees_hands"] if is_sealed else _infer_critic(arrays),
        )
        shapes = {name: array.shape for name, array in arrays.items()}
        all_floats = all(array.dtype == np.float32 for array in arrays.values())
        heads = weights.heads | {"reader"} if about["version"] > 2 else ()
        expected = weight_shapes(len(arrays["trunk_1_bias"]), about["version"] > 1, heads)
        if not all_floats or shapes != expected:
            raise KoiKoiError("its arrays do not fit the card-scoring network")
        if weights.sha256 != about["sha256"]:
            raise KoiKoiError("it is damaged: its arrays do not match their checksum")
        if is_sealed and about.get("metadata_sha256") != _metadata_sha256(about):
            raise KoiKoiError("it is damaged or edited: its metadata do not match their checksum")
        if not all(np.isfinite(array).all() for array in arrays.values()):
            raise KoiKoiError("some of its weights are not finite")
        return weights


def _metadata_sha256(about: dict[str, Any]) -> str:
    return table_sha256({key: value for key, value in about.items() if key != "metadata_sha256"})


def _infer_critic(arrays: dict[str, Floats]) -> bool | None:
    """`critic_sees_hands` for a file that does not say.

    These two biases start at zero and get the same gradient whenever the hand is given. They part
    only in training without it, and which kind of training came last cannot then be told.
    """
    with_hand, always = arrays["critic_secret_bias"], arrays["critic_context_bias"]
    if not with_hand.any():
        return False
    return True if np.allclose(with_hand, always, rtol=0, atol=1e-6) else None
