"""The settings of `koikoi train reading`. configs/train/reading.toml explains them."""

import dataclasses
from collections.abc import Iterator
from typing import ClassVar

from koikoi_env.config.settings import setting
from koikoi_training.learner.settings import LearnerConfig

_BYTES_A_ROLLOUT = 10_000  # for the positions of one round


@dataclasses.dataclass(frozen=True, kw_only=True)
class ReadingConfig(LearnerConfig):
    critic_sees_hands = True
    # The rest of the network is that of `init`, so these are not settings here.
    width: ClassVar[int] = 0  # type: ignore[misc]
    widen_to: ClassVar[int] = 0  # type: ignore[misc]
    observation: ClassVar[str] = "auto"  # type: ignore[misc]
    imitate: ClassVar[tuple[str, ...]] = ()  # type: ignore[misc]
    imitation_epochs: ClassVar[int] = 0  # type: ignore[misc]
    value_weight: ClassVar[float] = 0  # type: ignore[misc]

    heads_from: str = setting()
    num_rounds: int = setting(low=16, high=65_536)
    batches: int = setting(low=1, high=4096)
    rollouts: int = setting(high=256)

    def __post_init__(self) -> None:
        self._keep_as_spec("heads_from")
        super().__post_init__()

    def memory(self) -> tuple[int, str]:
        needed = self.num_rounds * (1 + self.rollouts) * _BYTES_A_ROLLOUT // self.batches
        return needed, "num_rounds or rollouts"

    def specs(self) -> Iterator[tuple[str, str]]:
        if self.heads_from:
            yield "heads_from", self.heads_from
        yield from super().specs()
