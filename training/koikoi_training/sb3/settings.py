"""The settings of `koikoi train sb3`. configs/train/sb3.toml explains them."""

import dataclasses
import math

from koikoi_agents.network.model import weight_shapes
from koikoi_env.config.settings import setting
from koikoi_training.ppo.settings import ITSELF, PPOConfig


@dataclasses.dataclass(frozen=True, kw_only=True)
class SB3Config(PPOConfig):
    pool_size: int = setting(low=1, high=1000)
    snapshot_every: int = setting(low=1, high=1_000_000)

    def memory(self) -> tuple[int, str]:
        needed, sizes = super().memory()
        if ITSELF not in self.opponents:
            return needed, sizes
        shapes = weight_shapes(self.width, reads_yaku=True).values()
        return needed + self.pool_size * 4 * sum(map(math.prod, shapes)), f"pool_size, {sizes}"
