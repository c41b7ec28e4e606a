"""The table of trainers. A new one is a row here, and its defaults in configs/train/NAME.toml."""

from collections.abc import Callable
from typing import Any, NamedTuple

from koikoi_training.imitation.settings import ImitationConfig
from koikoi_training.imitation.trainer import ImitationTrainer
from koikoi_training.learner.processes import Processes
from koikoi_training.learner.settings import LearnerConfig
from koikoi_training.learner.trainer import Trainer
from koikoi_training.ppo.settings import SelfPlayConfig
from koikoi_training.ppo.trainer import SelfPlayTrainer
from koikoi_training.reading.settings import ReadingConfig
from koikoi_training.reading.trainer import ReadingTrainer
from koikoi_training.sb3.settings import SB3Config
from koikoi_training.sb3.trainer import SB3Trainer


class TrainerKind(NamedTuple):
    """`make` takes the settings, the network to start from, and the processes."""

    settings: type[LearnerConfig]
    make: Callable[[Any, Any, Processes], Trainer]


TRAINERS = {
    "selfplay": TrainerKind(SelfPlayConfig, SelfPlayTrainer),
    "sb3": TrainerKind(SB3Config, SB3Trainer),
    "imitation": TrainerKind(ImitationConfig, ImitationTrainer),
    "reading": TrainerKind(ReadingConfig, ReadingTrainer),
}
