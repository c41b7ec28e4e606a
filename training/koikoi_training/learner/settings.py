"""The settings of every trainer's network: what it is trained for, and where it starts."""

import dataclasses
import re
from collections.abc import Iterator
from typing import ClassVar

from koikoi_env import KoiKoiError
from koikoi_env.config.settings import setting
from koikoi_env.errors import shown
from koikoi_env.game.observations import KINDS
from koikoi_env.game.rewards import REWARDS
from koikoi_training.config import Config
from koikoi_training.learner.learner import Aim

_FILE_AND_CLASS = re.compile(r"(.+\.py)\s*:\s*([^\W\d]\w*)", re.IGNORECASE)


@dataclasses.dataclass(frozen=True, kw_only=True)
class LearnerConfig(Config):
    """A trainer that also takes a user's module declares the setting `network`."""

    critic_sees_hands: ClassVar[bool] = False

    objective: str = setting(choices=REWARDS)
    reward_scale: float = setting(low=0.001, high=100_000)
    init: str = setting()
    width: int = setting(low=16, high=2048)
    widen_to: int = setting(0, high=2048)
    observation: str = setting("auto", choices=("auto", *KINDS))
    imitate: tuple[str, ...]
    imitation_epochs: int = setting(low=1, high=1000)
    learning_rate: float = setting(low=1e-9, high=1000)
    value_weight: float = setting(high=1000)

    def __post_init__(self) -> None:
        self._keep_as_spec("init")
        super().__post_init__()
        self._keep_as_texts("imitate", str)
        if self.own_network:
            file_and_class(self.own_network)
        elif self.observation == "perfect_recall":
            raise KoiKoiError("only a network of your own can read perfect_recall: set network")

    @property
    def aim(self) -> Aim:
        return Aim(self.rules, self.objective, self.reward_scale, self.critic_sees_hands)

    @property
    def own_network(self) -> str:
        return getattr(self, "network", "")

    @property
    def imitates_first(self) -> bool:
        """Whether the network is taught by `imitate` before the run starts."""
        return bool(self.imitate)

    def specs(self) -> Iterator[tuple[str, str]]:
        for key, spec in (("network", self.own_network), ("init", self.init)):
            if spec:
                yield key, spec
        yield from super().specs()

    def memory(self) -> tuple[int, str]:
        """The fewest bytes that training can take, and the settings that lower them."""
        return 0, "width"


def file_and_class(network: str) -> tuple[str, str]:
    if not (found := _FILE_AND_CLASS.fullmatch(network.strip())):
        raise KoiKoiError(f'network must be written as "file.py:Class", not {shown(network)}')
    return found[1], found[2]
