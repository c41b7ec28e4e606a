"""PPO's loss, and the choice of the decisions that are worth a backward pass."""

from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from koikoi_env import OBSERVATION_LAYOUT
from koikoi_env.arrays import Floats, Ints
from koikoi_training.learner.learner import ILLEGAL_LOGIT, Positions
from koikoi_training.learner.network import Network
from koikoi_training.ppo.rollout import Experience
from koikoi_training.ppo.runner import Runner, log_softmax

_MAX_KL = 5.0  # Healthy PPO moves the policy about a thousandth of this in an iteration.
_LEAST_CHANCE = 0.2  # The entropy bonus has a gradient however small the advantage.


class Batch(NamedTuple):
    rows: Ints
    advantages: Floats  # normalised
    shares: Floats  # what each row counts for in a mean over the whole batch


def thinned(
    experience: Experience, rows: Ints, skip_below: float, rng: np.random.Generator
) -> Batch:
    """Leave out, by chance, decisions that turned out as expected, and count the rest for more.

    Both the policy's gradient and the critic's grow with the advantage, so sampling in proportion
    to it adds the least noise, and the weights leave no bias.
    """
    errors = experience.advantages[rows]
    spread = errors.std() + 1e-8
    advantages = (errors - errors.mean()) / spread
    sizes = np.maximum(np.abs(advantages), np.abs(errors) / spread)
    chances = np.clip((sizes + 1e-8) / (skip_below + 1e-8), _LEAST_CHANCE, 1)
    chances[sizes.argmax()] = 1  # so that no batch is empty
    kept = rng.random(len(rows)) < chances
    return Batch(rows[kept], advantages[kept], 1 / (chances[kept] * len(rows)))


def ppo_losses(
    runner: Runner, experience: Experience, batch: Batch, clip: float
) -> dict[str, Tensor]:
    logits, values = runner.evaluate(experience.inputs.take(batch.rows))
    choices, old_log_chances, returns, advantages, shares = (
        torch.as_tensor(array, device=logits.device)
        for array in (
            experience.choices[batch.rows, None],
            experience.log_chances[batch.rows],
            experience.returns[batch.rows],
            batch.advantages,
            batch.shares,
        )
    )
    log_chances = log_softmax(logits)
    chances, log_ratios = log_chances.exp(), log_chances - old_log_chances
    log_ratio = log_ratios.gather(1, choices)[:, 0]
    ratio = log_ratio.exp()
    clipped = ratio.clamp(1 - clip, 1 + clip)
    by_row = {
        "policy_loss": -torch.min(ratio * advantages, clipped * advantages),
        "value_loss": (values - returns).square(),
        "entropy": -(chances * log_chances).sum(1),
        "kl": ratio - 1 - log_ratio,  # from the old policy to the new, which shows a collapse
        "reverse_kl": (chances * log_ratios).sum(1),
    }
    return {name: (terms * shares).sum() for name, terms in by_row.items()}


def check_policy_held(kls: list[float]) -> None:
    """`kls` say how far an iteration moved the policy, in each process."""
    if not all(kl < _MAX_KL for kl in kls):
        raise FloatingPointError("the policy collapsed")


def belief_loss(network: Network, positions: Positions) -> Tensor:
    """The cross-entropy of the cards in the opponent's hand, among those unseen."""
    assert positions.opponent_hands is not None
    inputs = network.tensor(positions.observations)
    seen = inputs[:, OBSERVATION_LAYOUT["unseen"]] == 0
    held = network.tensor(positions.opponent_hands[:, None] >> np.arange(seen.shape[1]) & 1)
    logits: Tensor = network.model.belief(inputs).float().masked_fill(seen, ILLEGAL_LOGIT)
    return -(logits.log_softmax(1) * held).sum() / held.sum().clamp(min=1)
