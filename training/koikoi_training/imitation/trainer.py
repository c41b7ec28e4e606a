"""`koikoi train imitation`: recorded games alone. An iteration is one pass over them."""

from typing import Any

import numpy as np
import torch

from koikoi_env import KoiKoiError
from koikoi_env.records.reader import read_sources
from koikoi_training.imitation.lessons import Lessons
from koikoi_training.imitation.settings import ImitationConfig
from koikoi_training.learner.learner import Learner
from koikoi_training.learner.processes import Processes
from koikoi_training.learner.trainer import Iteration


class ImitationTrainer:
    def __init__(self, config: ImitationConfig, network: Learner, processes: Processes) -> None:
        processes.expect_one(config.trainer)
        if not config.imitate:
            raise KoiKoiError("name the records to imitate, as in --set imitate=games.jsonl")
        if not any(record.finished for record in read_sources(config.imitate, None)):
            raise KoiKoiError(f"no finished game to imitate in {', '.join(config.imitate)}")
        self.network, self._seed = network, config.seed
        self._lessons = Lessons(
            network,
            config.imitate,
            config.aim,
            config.value_weight,
            config.learning_rate,
            config.batch_size,
        )

    def iterate(self, iteration: int, remaining: float) -> Iteration:
        rng = np.random.default_rng([self._seed, iteration])
        torch.manual_seed(int(rng.integers(2**63)))  # for a network with dropout, say
        return self._lessons.epoch(rng)

    def state_dict(self) -> dict[str, Any]:
        return {"optimizer": self._lessons.optimizer.state_dict()}

    def load_state_dict(self, state: dict[str, Any]) -> None:
        self._lessons.optimizer.load_state_dict(state["optimizer"])

    def close(self) -> None:
        pass
