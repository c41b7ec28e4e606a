"""PPO on `BatchEnv`, learning from both seats, with a critic that sees both hands."""

import time
from typing import Any

import numpy as np
import torch
from torch import Tensor

from koikoi_agents.network.features import secret_features
from koikoi_env import OBSERVATION_LAYOUT
from koikoi_env.arrays import Floats, Ints
from koikoi_env.config.seeds import spawn_seeds
from koikoi_env.kernels import NUM_CARDS
from koikoi_training.config import ITSELF, SelfPlayConfig
from koikoi_training.learner.network import ILLEGAL_LOGIT, Network
from koikoi_training.learner.opponent import Opponent
from koikoi_training.learner.processes import Processes
from koikoi_training.ppo.rollout import Experience, Rollouts

MAX_GRADIENT_NORM = 1.0
WEIGHT_DECAY = 0.05
BELIEF_WEIGHT = 0.1
BELIEF_SAMPLES = 256  # of each batch: the belief head is tiny, and needs no more


class SelfPlayTrainer:
    def __init__(self, config: SelfPlayConfig, network: Network, processes: Processes) -> None:
        self.network = network
        self._config, self._processes = config, processes
        opponent = None if config.opponent == ITSELF else Opponent(config.opponent)
        seed = int(spawn_seeds(config.seed, processes.size)[processes.rank])
        self._rollouts = Rollouts(config, seed, opponent)
        self._optimizers = _optimizers(network)
        self._autocast = torch.autocast(
            processes.device.type, torch.bfloat16, enabled=_uses_bfloat16(config, processes.device)
        )

    def iterate(self, iteration: int, remaining: float) -> dict[str, float]:
        """Play one stretch of games and learn from it. `remaining` falls from 1 to 0 over a run."""
        config = self._config
        rng = np.random.default_rng([config.seed, self._processes.rank, iteration])
        for optimizer in self._optimizers:
            optimizer.param_groups[0]["lr"] = config.learning_rate * remaining

        started = time.perf_counter()
        with self._autocast:
            experience = self._rollouts.collect(self.network, rng)
        collected = time.perf_counter()

        # Every process takes the same number of steps, however many of its rows are usable.
        batches = max(min(self._processes.gather(len(experience.usable))) // config.batch_size, 1)
        reports = []
        for _ in range(config.epochs):
            for rows in np.array_split(rng.permutation(experience.usable), batches):
                with self._autocast:
                    loss, report = self._loss(experience, rows, config.entropy * remaining)
                self._descend(loss)
                reports.append(report)

        means = {key: torch.stack([r[key] for r in reports]).mean().item() for key in reports[0]}
        return means | {
            "env_seconds": self._rollouts.env_seconds,
            "inference_seconds": collected - started - self._rollouts.env_seconds,
            "learning_seconds": time.perf_counter() - collected,
        }

    def _loss(
        self, experience: Experience, rows: Ints, entropy_weight: float
    ) -> tuple[Tensor, dict[str, Tensor]]:
        network, config, tensor = self.network, self._config, self.network.tensor
        observations, hands = experience.observations[rows], experience.opponent_hands[rows]
        logits, context = network(observations)

        log_chances = logits.log_softmax(1)
        taken = log_chances.gather(1, tensor(experience.actions[rows, None]))[:, 0]
        log_ratio = taken - tensor(experience.log_chances[rows])
        ratio, advantages = log_ratio.exp(), tensor(experience.advantages[rows])
        advantages = (advantages - advantages.mean()) / (advantages.std(correction=0) + 1e-8)
        clipped = ratio.clamp(1 - config.clip, 1 + config.clip)
        policy_loss = -torch.min(ratio * advantages, clipped * advantages).mean()
        entropy = -(logits.softmax(1) * log_chances).sum(1).mean()

        values = network.value(context, tensor(secret_features(observations, hands)))
        value_loss = (values.float() - tensor(experience.returns[rows])).square().mean()
        belief_loss = self._belief_loss(observations[:BELIEF_SAMPLES], hands[:BELIEF_SAMPLES])

        loss = policy_loss - entropy_weight * entropy + config.value_weight * value_loss
        report = {
            "policy_loss": policy_loss,
            "value_loss": value_loss,
            "belief_loss": belief_loss,
            "entropy": entropy,
            "kl": (ratio - 1 - log_ratio).mean(),
        }
        loss += BELIEF_WEIGHT * belief_loss
        return loss, {key: value.detach() for key, value in report.items()}

    def _belief_loss(self, observations: Floats, hands: Ints) -> Tensor:
        """The cross-entropy of the cards in the opponent's hand, among those unseen."""
        inputs = self.network.tensor(observations)
        held = self.network.tensor(hands[:, None] >> np.arange(NUM_CARDS) & 1)
        seen = inputs[:, OBSERVATION_LAYOUT["unseen"]] == 0
        logits: Tensor = self.network.belief(inputs).float().masked_fill(seen, ILLEGAL_LOGIT)
        return -(logits.log_softmax(1) * held).sum() / held.sum().clamp(min=1)

    def _descend(self, loss: Tensor) -> None:
        self.network.zero_grad()
        torch.autograd.backward(loss)
        self._processes.average_gradients(self.network.parameters())
        torch.nn.utils.clip_grad_norm_(self.network.parameters(), MAX_GRADIENT_NORM)
        for optimizer in self._optimizers:
            optimizer.step()

    def state_dict(self) -> dict[str, Any]:
        return {
            "optimizers": [optimizer.state_dict() for optimizer in self._optimizers],
            "games": self._processes.gather(torch.tensor(self._rollouts.snapshot())),
        }

    def load_state_dict(self, state: dict[str, Any]) -> None:
        for optimizer, saved in zip(self._optimizers, state["optimizers"], strict=True):
            optimizer.load_state_dict(saved)
        if self._processes.rank < len(state["games"]):  # A process new to the run deals afresh.
            self._rollouts.restore(state["games"][self._processes.rank].numpy())


def _optimizers(network: Network) -> list[torch.optim.Optimizer]:
    """Muon for the matrices, where it learns more from each game than Adam; Adam for the rest."""
    matrices: list[Tensor] = []
    others: list[Tensor] = []
    for weight in network.parameters():
        (matrices if weight.dim() == 2 and len(weight) > 1 else others).append(weight)
    return [
        torch.optim.Muon(matrices, weight_decay=WEIGHT_DECAY, adjust_lr_fn="match_rms_adamw"),
        torch.optim.Adam(others, fused=True),
    ]


def _uses_bfloat16(config: SelfPlayConfig, device: torch.device) -> bool:
    if config.precision != "auto":
        return config.precision == "bfloat16"
    if device.type == "cuda":
        return bool(torch.cuda.is_bf16_supported())
    return bool(torch.cpu.get_capabilities().get("avx512_bf16"))
