"""`Plan`: the settings that decide a result. How many workers play, and where, is not one."""

import dataclasses
import importlib.metadata
import math
from functools import cache
from typing import Any

from koikoi_env import Rules
from koikoi_env.config.settings import Settings, setting

DEFAULT_DEALS = 1000
MAX_DEALS = 100_000_000
ON_ILLEGAL = "fail", "forfeit", "random"

# Enough chunks to share a slow pairing among many workers, each small enough to stay in cache.
CHUNKS = 64
MOST_ROUNDS_A_CHUNK = 2048


@dataclasses.dataclass(frozen=True, kw_only=True)
class Plan(Settings):
    rules: Rules
    deals: int = setting(DEFAULT_DEALS, low=1, high=MAX_DEALS)
    seed: int = setting(0)
    chunk: int = setting(0, high=MOST_ROUNDS_A_CHUNK)  # deals played together; 0 chooses
    correct_luck: bool = setting(False)
    on_illegal: str = setting("fail", choices=ON_ILLEGAL)
    unpaired: bool = setting(False)  # the second match of each deal has other cards

    def __post_init__(self) -> None:
        super().__post_init__()
        size = self.chunk or math.ceil(self.deals / CHUNKS)
        object.__setattr__(self, "chunk", min(size, MOST_ROUNDS_A_CHUNK // self.rules.rounds))

    def chunks(self) -> range:
        """The number of each chunk's first deal."""
        return range(0, self.deals, self.chunk)

    def deals_from(self, first: int) -> range:
        return range(first, min(first + self.chunk, self.deals))

    @property
    def max_points(self) -> int:
        """A bound on what one match can pay, which is what a forfeit costs."""
        return max(self.rules.max_payment * self.rules.rounds, 1)

    @property
    def luck_note(self) -> str:
        """Words to add where a result is described."""
        return ", points corrected for luck" if self.correct_luck else ""

    def to_dict(self) -> dict[str, Any]:
        return {
            "koikoi": release(),
            "rules": self.rules.to_dict(),
            "deals": self.deals,
            "seed": self.seed,
            "chunk": self.chunk,
            "correct_luck": self.correct_luck,
            "on_illegal": self.on_illegal,
            "unpaired": self.unpaired,
        }


@cache
def release() -> str:
    return importlib.metadata.version("koikoi")
