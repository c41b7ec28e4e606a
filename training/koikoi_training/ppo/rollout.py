"""Experience for self-play: playing a stretch of games, and working out who gained by each move."""

import time
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
import torch

from koikoi_env import Agent, BatchEnv
from koikoi_env.arrays import Flags, Floats, Ints
from koikoi_env.kernels import at
from koikoi_training.learner.learner import ILLEGAL_LOGIT, Aim, Positions
from koikoi_training.ppo.draws import other_draws
from koikoi_training.ppo.runner import Runner, log_softmax

BELIEF_SAMPLES = 256  # for each batch: the belief head is tiny, and needs no more


class Experience(NamedTuple):
    """A row for each decision of the learner. Returns and advantages are the moving seat's."""

    inputs: Any  # as the runner encoded them
    choices: Ints  # columns of the logits
    log_chances: Floats  # of every column
    advantages: Floats
    returns: Floats
    usable: Ints  # the rows to learn from
    sample: Positions  # a few, for the belief head


class Rollouts:
    """Each match has one of `opponents`: a frozen agent, or None for the network on both seats."""

    def __init__(
        self,
        aim: Aim,
        seed: int,
        opponents: Sequence[Agent | None],
        *,
        num_envs: int,
        horizon: int,
        batch_size: int,
        draws: int,
        gae_lambda: float,
    ) -> None:
        self._aim, self._opponents = aim, opponents
        self._is_itself = np.array([opponent is None for opponent in opponents])
        self._horizon, self._draws, self._gae_lambda = horizon, draws, gae_lambda
        self._sampled = min(-(-num_envs * BELIEF_SAMPLES // batch_size), num_envs)  # at each step
        self._env = BatchEnv(num_envs, aim.rules, seed, reward=aim.objective, threads=1)
        self._step = self._env.reset()
        shape = horizon + 1, num_envs
        self._choices = np.zeros(shape, np.int64)
        self._values, self._rewards, self._signs = np.zeros((3, *shape), "f4")
        self._log_chances: list[Floats] = []
        self._luck = np.zeros((2, horizon, num_envs), "f4")  # see `other_draws`
        self._done, self._learning = np.zeros((2, *shape), np.bool_)
        self._actions = np.zeros(num_envs, np.int64)
        self.env_seconds = 0.0

    def snapshot(self) -> Ints:
        return self._env.snapshot()

    def restore(self, snapshot: Ints) -> None:
        self._step = self._env.restore(snapshot)

    def collect(self, runner: Runner, rng: np.random.Generator) -> Experience:
        """Play on for `horizon` decisions in every game."""
        horizon = self._horizon
        self.env_seconds, self._log_chances = 0.0, []
        inputs, sample = [], []
        for t in range(horizon):
            games = rng.permutation(len(self._actions))
            inputs.append(self._decide(t, runner, rng))
            # The belief is about the opponent's hand, so it learns from the learner's seat alone.
            sample.append(self._positions(games[self._learning[t, games]][: self._sampled]))
            started = time.perf_counter()
            self._ask_opponent(t, rng)
            self.env_seconds += time.perf_counter() - started
            if self._draws > 1:
                self._luck[:, t] = other_draws(
                    self._env.games, self._actions, self._draws, self._aim, runner, rng
                )
            started = time.perf_counter()
            self._move(t)
            self.env_seconds += time.perf_counter() - started
        log_chances = np.concatenate(self._log_chances or [np.empty(0, "f4")])
        self._decide(horizon, runner, rng)  # only for the values where the stretch breaks off

        share, rest = self._luck
        following = np.where(self._done[:-1], 0, (self._values * self._signs)[1:])
        self._rewards[:-1] -= share * following + rest
        learnt = self._learning[:horizon]
        returns = lambda_returns(
            self._rewards, self._values, self._signs, self._learning, self._done, self._gae_lambda
        )[learnt]
        inputs = [part for part in inputs if part is not None]
        return Experience(
            inputs[0].joined(inputs) if inputs else None,
            self._choices[:horizon][learnt],
            log_chances,
            returns - self._values[:horizon][learnt],
            returns,
            np.flatnonzero(~np.isnan(returns)),
            Positions.joined(sample),
        )

    def _positions(self, rows: Ints) -> Positions:
        return Positions.of_games(self._env.games.states, self._env.rules, rows)

    @torch.no_grad()
    def _decide(self, t: int, runner: Runner, rng: np.random.Generator) -> Any:
        """Choose the learner's actions. Returns its inputs, or None if it is nowhere to move."""
        players = self._step.player
        self._signs[t] = 1 - 2 * players
        self._learning[t] = self._is_itself[self._drawn()] | (
            players == np.arange(len(players)) % 2
        )
        if self._draws > 1 and len(theirs := np.flatnonzero(~self._learning[t])):
            self._values[t, theirs] = runner.values(self._positions(theirs))
        if not self._learning[t].any():
            return None
        rows = np.flatnonzero(self._learning[t])
        inputs = runner.encode(self._positions(rows))
        logits, values = runner.evaluate(inputs)

        log_chances = log_softmax(logits).cpu().numpy()
        cumulative = np.exp(log_chances).cumsum(1)
        drawn = rng.random((len(rows), 1), np.float32) * cumulative[:, -1:]
        if not np.isfinite(drawn).all() or logits.amax(1).min() < ILLEGAL_LOGIT / 2:
            raise FloatingPointError("the policy's logits have run away")
        self._choices[t, rows] = choices = (cumulative > drawn).argmax(1)
        self._log_chances.append(log_chances)
        self._actions[rows], self._values[t, rows] = inputs.actions(choices), values.cpu().numpy()
        return inputs

    def _drawn(self) -> Ints:
        """Which opponent each match has. Its seed decides, so a resumed run draws the same."""
        return self._env.games.states[:, at.SEED] % len(self._opponents)

    def _ask_opponent(self, t: int, rng: np.random.Generator) -> None:
        for number, opponent in enumerate(self._opponents):
            if opponent is not None:
                games, theirs = self._env.games, ~self._learning[t] & (self._drawn() == number)
                self._actions[theirs] = self._step.action_mask[theirs].argmax(1)
                rows = np.flatnonzero(theirs & ~games.over)
                streams = rng.integers(2**63, size=len(theirs))
                self._actions[rows] = games.ask(opponent, rows, streams)

    def _move(self, t: int) -> None:
        self._step = self._env.step(self._actions)
        self._rewards[t] = self._step.rewards[:, 0] / self._aim.reward_scale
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
