"""The settings of `koikoi train imitation`. configs/train/imitation.toml explains them."""

import dataclasses

from koikoi_env.config.settings import setting
from koikoi_training.config import Progress
from koikoi_training.learner.settings import LearnerConfig


@dataclasses.dataclass(frozen=True, kw_only=True)
class ImitationConfig(LearnerConfig):
    network: str = setting()
    batch_size: int = setting(low=2, high=65_536)

    @property
    def imitates_first(self) -> bool:
        return False

    def done(self, progress: Progress) -> float:
        return max(progress.iterations / self.imitation_epochs, super().done(progress))
