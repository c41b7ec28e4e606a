"""The settings of PPO, and those that self-play adds. configs/train/selfplay.toml explains them."""

import dataclasses
from collections.abc import Collection, Iterator
from typing import Any

from koikoi_agents.specs import spec_of
from koikoi_env import KoiKoiError
from koikoi_env.config.settings import normal, setting
from koikoi_training.learner.settings import LearnerConfig

ITSELF = "self"
MAX_ROLLOUT = 2**21  # decisions held in memory at once, at about 2 KB each
_LEAST_BYTES_A_DECISION = 1500  # while an iteration keeps it
_LEAST_BYTES_A_UNIT = 16  # of the trunk's width, for each row of a batch
_PLAIN_PPO = {"entropy_kept": 0, "kl_weight": 0, "draws": 1}


@dataclasses.dataclass(frozen=True, kw_only=True)
class PPOConfig(LearnerConfig):
    opponent: str | tuple[str, ...]  # a tuple only of several
    num_envs: int = setting(low=2, high=MAX_ROLLOUT)
    horizon: int = setting(low=2, high=4096)
    batch_size: int = setting(low=2, high=MAX_ROLLOUT)
    epochs: int = setting(low=1, high=100)
    entropy: float = setting(high=10)
    gae_lambda: float = setting(high=1)
    clip: float = setting(low=0.001, high=10)

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.opponent in ([], ()):
            raise KoiKoiError("opponent must name at least one agent")
        self._keep_as_texts("opponent", spec_of)
        specs = tuple(ITSELF if normal(spec) == ITSELF else spec for spec in self.opponent)
        object.__setattr__(self, "opponent", specs if len(specs) > 1 else "".join(specs))
        if not self.batch_size <= self.rollout_size <= MAX_ROLLOUT:
            raise KoiKoiError(
                f"num_envs times horizon must be from batch_size ({self.batch_size:,}) "
                f"to {MAX_ROLLOUT:,}, not {self.rollout_size:,}"
            )

    @property
    def opponents(self) -> tuple[str, ...]:
        return (self.opponent,) if isinstance(self.opponent, str) else self.opponent

    @property
    def rollout_size(self) -> int:
        """The decisions of one iteration, in each process."""
        return self.num_envs * self.horizon

    def specs(self) -> Iterator[tuple[str, str]]:
        yield from (("opponent", spec) for spec in self.opponents if spec)
        yield from super().specs()

    def memory(self) -> tuple[int, str]:
        needed = self.rollout_size * _LEAST_BYTES_A_DECISION
        needed += self.batch_size * self.width * _LEAST_BYTES_A_UNIT
        return needed, "num_envs, horizon, batch_size or width"

    def notes(self, processes: int, stored_keys: Collection[str]) -> Iterator[str]:
        if self.steps % (each := self.rollout_size * processes):
            yield (
                f"steps is rounded up from {self.steps:,} to {-(-self.steps // each) * each:,}, "
                f"since an iteration is {each:,} decisions."
            )


@dataclasses.dataclass(frozen=True, kw_only=True)
class SelfPlayConfig(PPOConfig):
    critic_sees_hands = True

    network: str = setting()
    entropy_kept: float = setting(high=1)
    kl_weight: float = setting(high=1000)
    draws: int = setting(low=1, high=48)
    skip_below: float = setting(high=10)
    precision: str = setting(choices=("auto", "float32", "bfloat16"))

    @classmethod
    def as_written(cls, table: dict[str, Any]) -> dict[str, Any]:
        """A whole config from before these settings existed means plain PPO."""
        first = (f.name for f in dataclasses.fields(PPOConfig) if f.default is dataclasses.MISSING)
        is_whole = table.keys() >= set(first)  # Settings that came later have a default.
        return _PLAIN_PPO | table if is_whole else table

    def notes(self, processes: int, stored_keys: Collection[str]) -> Iterator[str]:
        if "skip_below" not in stored_keys:
            yield (
                "This run was started by the first release. It carries on with today's learner, "
                "so it will not end with the weights that that release would give."
            )
        yield from super().notes(processes, stored_keys)
