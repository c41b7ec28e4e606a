"""Experience for self-play: playing a stretch of games, and working out who gained by each move."""

import time
from typing import NamedTuple

import numpy as np
import torch

from koikoi_agents.network.features import opponent_hands, secret_features
from koikoi_env import Agent, BatchEnv
from koikoi_env.arrays import Flags, Floats, Ints
from koikoi_env.kernels import obs
from koikoi_training.config import Config
from koikoi_training.learner.network import Network


class Experience(NamedTuple):
    """One row a decision. Returns and advantages are those of the seat that moved."""

    observations: Floats
    opponent_hands: Ints
    actions: Ints
    log_chances: Floats
    advantages: Floats
    returns: Floats
    usable: Ints  # the rows to learn from


class Rollouts:
    """The network plays both seats, or one seat of each game if it has a frozen `opponent`."""

    def __init__(self, config: Config, seed: int, opponent: Agent | None) -> None:
        self._config, self._opponent = config, opponent
        self._env = BatchEnv(
            config.num_envs, config.rules, seed, reward=config.objective, threads=1
        )
        self._step = self._env.reset()
        shape = config.horizon + 1, config.num_envs
        self._observations = np.empty((*shape, obs.SIZE), np.float32)
        self._hands, self._actions = np.zeros((2, *shape), np.int64)
        self._log_chances, self._values, self._rewards, self._signs = np.zeros((4, *shape), "f4")
        self._done, self._learning = np.zeros((2, *shape), np.bool_)
        self.env_seconds = 0.0

    def snapshot(self) -> Ints:
        return self._env.snapshot()

    def restore(self, snapshot: Ints) -> None:
        self._step = self._env.restore(snapshot)

    def collect(self, network: Network, rng: np.random.Generator) -> Experience:
        """Play on for `horizon` decisions in every game."""
        horizon = self._config.horizon
        self.env_seconds = 0.0
        for t in range(horizon):
            self._decide(t, network, rng)
            started = time.perf_counter()
            self._move(t, rng)
            self.env_seconds += time.perf_counter() - started
        self._decide(horizon, network, rng)  # only for the values at which the stretch breaks off

        returns = lambda_returns(
            self._rewards, self._values, self._signs, self._learning, self._done,
            self._config.gae_lambda,
        )  # fmt: skip
        return Experience(
            self._observations[:horizon].reshape(-1, obs.SIZE),
            self._hands[:horizon].ravel(),
            self._actions[:horizon].ravel(),
            self._log_chances[:horizon].ravel(),
            (returns - self._values[:horizon]).ravel(),
            returns.ravel(),
            np.flatnonzero(~np.isnan(returns)),
        )

    @torch.no_grad()
    def _decide(self, t: int, network: Network, rng: np.random.Generator) -> None:
        step = self._step
        self._observations[t] = step.observation
        self._hands[t] = opponent_hands(self._env.games.states)
        self._signs[t] = 1 - 2 * step.player
        self._learning[t] = self._opponent is None or step.player == np.arange(len(step.player)) % 2
        rows = slice(None) if self._opponent is None else np.flatnonzero(self._learning[t])
        observations = step.observation[rows]

        logits, context = network(observations)
        secrets = network.tensor(secret_features(observations, self._hands[t, rows]))
        self._values[t, rows] = network.value(context, secrets).float().cpu().numpy()
        chances = logits.softmax(1).cpu().numpy()
        cumulative = chances.cumsum(1)
        drawn = rng.random((len(chances), 1), np.float32) * cumulative[:, -1:]
        if not np.isfinite(drawn).all():
            raise FloatingPointError("the policy is no longer finite")
        actions = (cumulative > drawn).argmax(1)
        self._actions[t, rows] = actions
        self._log_chances[t, rows] = np.log(chances[np.arange(len(actions)), actions])

    def _move(self, t: int, rng: np.random.Generator) -> None:
        if self._opponent is not None:
            games, theirs = self._env.games, ~self._learning[t]
            self._actions[t, theirs] = self._step.action_mask[theirs].argmax(1)
            rows = np.flatnonzero(theirs & ~games.over)
            streams = rng.integers(2**63, size=len(theirs))
            self._actions[t, rows] = games.ask(self._opponent, rows, streams)
        self._step = self._env.step(self._actions[t])
        self._rewards[t] = self._step.rewards[:, 0] / self._config.reward_scale
        self._done[t] = self._step.done


def lambda_returns(
    rewards: Floats, values: Floats, signs: Floats, learning: Flags, done: Flags, gae_lambda: float
) -> Floats:
    """The undiscounted TD(lambda) return of each decision, for the seat that made it.

    Arrays are (time, game), with one step more than is returned. `rewards` are seat 0's, `values`
    the player's, and `signs` +1 where seat 0 moves and -1 where seat 1 does: a seat often moves
    several times running, so the step's parity will not do. The result is NaN for an opponent's
    move, and where the stretch breaks off before the learner's next.
    """
    returns = np.empty_like(values[:-1])
    ahead = np.where(learning[-1], values[-1] * signs[-1], np.nan)
    for t in reversed(range(len(returns))):
        ahead = rewards[t] + np.where(done[t], 0, ahead)
        returns[t] = np.where(learning[t], ahead * signs[t], np.nan)
        value = values[t] * signs[t]
        blended = np.where(np.isnan(ahead), value, gae_lambda * ahead + (1 - gae_lambda) * value)
        ahead = np.where(learning[t], blended, ahead)
    return returns
