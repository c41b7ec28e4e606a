"""The settings of `koikoi train imitation`. configs/train/imitation.toml explains them."""

import dataclasses

from koikoi_env.config.settings import setting
from koikoi_training.learner.settings import LearnerConfig
from koikoi_training.schedule import Schedule


@dataclasses.dataclass(frozen=True, kw_only=True)
class ImitationConfig(LearnerConfig):
    network: str = setting()
    batch_size: int = setting(low=2, high=65_536)

    @property
    def imitates_first(self) -> bool:
        return False

    @property
    def schedule(self) -> Schedule:
        return super().schedule._replace(most_iterations=self.imitation_epochs)
