"""`koikoi train sb3`: MaskablePPO against a fixed agent, or against a pool of its own snapshots."""

from collections import deque
from typing import Any

import numpy as np
import torch
from sb3_contrib import MaskablePPO
from stable_baselines3.common.logger import Logger

from koikoi_agents.network.policy import policy_logits
from koikoi_agents.network.weights import Weights
from koikoi_env import BatchAgent, ViewBatch
from koikoi_env.arrays import Ints
from koikoi_training.learner.network import Network
from koikoi_training.learner.opponent import Opponent
from koikoi_training.learner.processes import Processes
from koikoi_training.learner.trainer import Iteration
from koikoi_training.ppo.loss import check_policy_held
from koikoi_training.ppo.settings import ITSELF
from koikoi_training.sb3.policy import CardScoringPolicy
from koikoi_training.sb3.settings import SB3Config
from koikoi_training.sb3.vec_env import KoiKoiVecEnv


class Snapshots(BatchAgent):
    """An opponent of the learner's latest `size` snapshots. One plays all games of a rollout."""

    def __init__(self, size: int, first: Weights) -> None:
        super().__init__()
        self.kept = deque([first], maxlen=size)
        self.choose(np.random.default_rng(0))

    def choose(self, rng: np.random.Generator) -> None:
        self._playing, self._rng = self.kept[rng.integers(len(self.kept))], rng

    def act_batch(self, views: ViewBatch, streams: Ints) -> Ints:
        logits = policy_logits(self._playing, views)
        # Sampled as the learner's own moves are, so that it meets some variety.
        actions: Ints = (logits + self._rng.gumbel(size=logits.shape)).argmax(1)
        return actions


class SB3Trainer:
    def __init__(self, config: SB3Config, start: Network, processes: Processes) -> None:
        processes.expect_one(config.trainer)
        self._config = config
        self._snapshots = Snapshots(config.pool_size, config.aim.weights(start.arrays()))
        self._frozen = {spec: Opponent(spec) for spec in set(config.opponents) - {ITSELF}}
        opponents = [self._frozen.get(spec, self._snapshots) for spec in config.opponents]
        # A stopped run of release 0.1.0 lacks some of the inputs in the list of moves.
        observation = "moves" if start.rules else "standard"
        self._model = MaskablePPO(
            CardScoringPolicy,
            KoiKoiVecEnv(
                config.num_envs,
                opponents,
                config.rules,
                reward=config.objective,
                observation=observation,
            ),
            n_steps=config.horizon,
            batch_size=config.batch_size,
            n_epochs=config.epochs,
            gamma=1.0,
            gae_lambda=config.gae_lambda,
            clip_range=config.clip,
            vf_coef=config.value_weight / config.reward_scale**2,
            policy_kwargs={
                "width": start.width,
                "reward_scale": config.reward_scale,
                "rules": start.rules and start.rules.to_dict(),
            },
            seed=config.seed % 2**32,
            device=processes.device,
        )
        self._model.set_logger(Logger(None, []))
        assert isinstance(self._model.policy, CardScoringPolicy)
        self.network = self._model.policy.network
        self.network.load_arrays(start.arrays())

    def iterate(self, iteration: int, remaining: float) -> Iteration:
        """Collect one rollout and learn from it."""
        config, model = self._config, self._model
        if ITSELF in config.opponents:
            if iteration and iteration % config.snapshot_every == 0:
                self._snapshots.kept.append(config.aim.weights(self.network.arrays()))
            self._snapshots.choose(np.random.default_rng([config.seed, iteration]))
        model.lr_schedule = lambda _: config.learning_rate * remaining
        model.ent_coef = config.entropy * remaining
        try:
            # One rollout never reaches that interval, so SB3 leaves its log for us to read.
            model.learn(config.rollout_size, reset_num_timesteps=False, log_interval=2)
        except ValueError as error:
            if "logits" in str(error):  # how torch's distributions report a NaN
                raise FloatingPointError("the policy is no longer finite") from error
            raise

        logged = model.logger.name_to_value
        metrics = {
            "policy_loss": float(logged["train/policy_gradient_loss"]),
            "value_loss": float(logged["train/value_loss"]) / config.reward_scale**2,
            "entropy": -float(logged["train/entropy_loss"]),
            "kl": float(logged["train/approx_kl"]),
        }
        check_policy_held([metrics["kl"]])
        return Iteration(config.rollout_size, metrics)

    def state_dict(self) -> dict[str, Any]:
        return {
            "optimizer": self._model.policy.optimizer.state_dict(),
            "pool": [
                {name: torch.tensor(array) for name, array in snapshot.arrays.items()}
                for snapshot in self._snapshots.kept
            ],
            "steps": self._model.num_timesteps,
        }

    def load_state_dict(self, state: dict[str, Any]) -> None:
        self._model.policy.optimizer.load_state_dict(state["optimizer"])
        self._model.num_timesteps = state["steps"]
        # The games in progress are not kept, so deal new ones rather than the run's first again.
        self._model.set_random_seed((self._config.seed + state["steps"]) % 2**32)
        self._snapshots.kept.clear()
        for tensors in state["pool"]:
            arrays = {name: tensor.numpy() for name, tensor in tensors.items()}
            self._snapshots.kept.append(self._config.aim.weights(arrays))

    def close(self) -> None:
        for opponent in self._frozen.values():
            opponent.close()
