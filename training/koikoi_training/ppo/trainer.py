"""Regularised PPO on `BatchEnv`, learning from both seats, with a critic that sees both hands."""

import time
from typing import Any

import numpy as np
import torch
from torch import Tensor

from koikoi_env import Agent
from koikoi_env.arrays import Ints
from koikoi_env.config.seeds import spawn_seeds
from koikoi_env.envs.batch import available_cores
from koikoi_training.learner.hardware import uses_bfloat16
from koikoi_training.learner.learner import Learner
from koikoi_training.learner.network import Network
from koikoi_training.learner.opponent import Opponent
from koikoi_training.learner.optimizers import Optimizers
from koikoi_training.learner.processes import Processes
from koikoi_training.learner.trainer import Iteration
from koikoi_training.ppo.loss import belief_loss, check_policy_held, ppo_losses, thinned
from koikoi_training.ppo.rollout import BELIEF_SAMPLES, Experience, Rollouts
from koikoi_training.ppo.runner import Runner
from koikoi_training.ppo.settings import ITSELF, SelfPlayConfig

BELIEF_WEIGHT = 0.1


class SelfPlayTrainer:
    def __init__(self, config: SelfPlayConfig, network: Learner, processes: Processes) -> None:
        self.network = network
        self._config, self._processes = config, processes
        halved = uses_bfloat16(config.precision, processes.device)
        dtype = torch.bfloat16 if halved else torch.float32
        self._runner = Runner(network, config.threads or available_cores(), dtype)
        self._optimizers = Optimizers(network, processes, dtype)
        self._opponents = [None if spec == ITSELF else Opponent(spec) for spec in config.opponents]
        seed = int(spawn_seeds(config.seed, processes.size)[processes.rank])
        self._rollouts = rollouts_for(config, seed, *self._opponents)

    def iterate(self, iteration: int, remaining: float) -> Iteration:
        """Play one stretch of games and learn from it."""
        config = self._config
        rng = np.random.default_rng([config.seed, self._processes.rank, iteration])
        torch.manual_seed(int(rng.integers(2**63)))  # for a network with dropout, say

        started = time.perf_counter()
        self.network.eval()
        experience = self._rollouts.collect(self._runner, rng)
        collected = time.perf_counter()
        self.network.train()
        reports = [
            self._learn(experience, rows, remaining, rng)
            for rows in self._batches(experience.usable, rng)
        ]

        names = reports[0] if reports else ()
        means = {key: torch.stack([r[key] for r in reports]).mean().item() for key in names}
        check_policy_held(self._processes.gather(means.get("kl", 0)))
        metrics = means | {
            "env_seconds": self._rollouts.env_seconds,
            "inference_seconds": collected - started - self._rollouts.env_seconds,
            "learning_seconds": time.perf_counter() - collected,
        }
        return Iteration(config.rollout_size * self._processes.size, metrics)

    def _batches(self, usable: Ints, rng: np.random.Generator) -> list[Ints]:
        # Every process takes the same number of steps, however many of its rows are usable.
        fewest = min(self._processes.gather(len(usable)))
        count = max(fewest // self._config.batch_size, 1)
        epochs = range(self._config.epochs if fewest else 0)
        return [rows for _ in epochs for rows in np.array_split(rng.permutation(usable), count)]

    def _learn(
        self, experience: Experience, rows: Ints, remaining: float, rng: np.random.Generator
    ) -> dict[str, Tensor]:
        config, network = self._config, self.network
        batch = thinned(experience, rows, config.skip_below, rng)
        report = ppo_losses(self._runner, experience, batch, config.clip)
        entropy_weight = config.entropy * (remaining + (1 - remaining) * config.entropy_kept)
        loss = report["policy_loss"] - entropy_weight * report["entropy"]
        loss += config.value_weight * report["value_loss"]
        loss += config.kl_weight * report.pop("reverse_kl")
        if isinstance(network, Network):
            sample = rng.permutation(len(experience.sample.views))[:BELIEF_SAMPLES]
            report["belief_loss"] = belief_loss(network, experience.sample.take(sample))
            loss += BELIEF_WEIGHT * report["belief_loss"]
        self._optimizers.step(loss, config.learning_rate * remaining)
        return {key: value.detach() for key, value in report.items()}

    def state_dict(self) -> dict[str, Any]:
        return {
            "optimizers": self._optimizers.states(),
            "games": self._processes.gather(torch.tensor(self._rollouts.snapshot())),
        }

    def load_state_dict(self, state: dict[str, Any]) -> None:
        self._optimizers.restore(state["optimizers"])
        if self._processes.rank < len(state["games"]):  # A process new to the run deals afresh.
            self._rollouts.restore(state["games"][self._processes.rank].numpy())

    def close(self) -> None:
        self._runner.close()
        for opponent in filter(None, self._opponents):
            opponent.close()


def rollouts_for(config: SelfPlayConfig, seed: int, *opponents: Agent | None) -> Rollouts:
    return Rollouts(
        config.aim,
        seed,
        opponents,
        num_envs=config.num_envs,
        horizon=config.horizon,
        batch_size=config.batch_size,
        draws=config.draws,
        gae_lambda=config.gae_lambda,
    )
