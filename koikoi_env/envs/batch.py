"""`BatchEnv`: many self-resetting games, both seats, as plain arrays."""

import os
from concurrent.futures import ThreadPoolExecutor
from functools import cache
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np

from koikoi_env.arrays import Flags, Floats, Ints, Masks
from koikoi_env.config.seeds import spawn_seeds
from koikoi_env.config.settings import choice, whole_number
from koikoi_env.core import observation
from koikoi_env.core import state as at
from koikoi_env.core.batch import step_episodes
from koikoi_env.envs.common import CopiedWhole, ResetNeededError
from koikoi_env.errors import KoiKoiError
from koikoi_env.game.actions import checked_actions
from koikoi_env.game.batch import GameBatch
from koikoi_env.game.rewards import REWARDS
from koikoi_env.game.rules import Rules, RulesLike

MAX_ENVS = 1_000_000
# Below this, waking a thread costs more than it saves.
_GAMES_PER_THREAD = 1024


class BatchStep(NamedTuple):
    """One row a game. Where `done` is set, the first three fields belong to the next match."""

    observation: Floats
    action_mask: Masks
    player: Ints
    rewards: Floats
    done: Flags


class BatchEnv(CopiedWhole):
    """`num_envs` games that each wait for their `player`, and restart by themselves.

    Results do not depend on `threads`, which by default suits the batch and the machine. With
    `copy=False` every step is written into the same arrays, which is faster for large batches.
    """

    def __init__(
        self,
        num_envs: int,
        rules: RulesLike = "standard",
        seed: int | None = None,
        *,
        reward: str = "points",
        threads: int | None = None,
        copy: bool = True,
        **rule_overrides: Any,
    ) -> None:
        self.num_envs = whole_number("num_envs", num_envs, 1, MAX_ENVS)
        self.rules = Rules.load(rules, **rule_overrides)
        self._for_wins = choice("reward", reward, REWARDS) == "win"
        if threads is None:
            threads = max(1, min(available_cores(), self.num_envs // _GAMES_PER_THREAD))
        threads = min(whole_number("threads", threads, 1, 1024), self.num_envs)
        edges = [self.num_envs * part // threads for part in range(threads + 1)]
        self._shares = [slice(*pair) for pair in pairwise(edges)]
        self._buffers = None if copy else self._allocate()
        self._seeds = np.random.default_rng(spawn_seeds(seed, 1))
        self._games: GameBatch | None = None

    @property
    def games(self) -> GameBatch:
        """The games themselves, hidden cards included: for critics, never for policies."""
        if self._games is None:
            raise ResetNeededError
        return self._games

    def reset(self, seed: int | None = None) -> BatchStep:
        """Start every game afresh: from `seed` if given, and otherwise with new deals."""
        if seed is not None:
            self._seeds = np.random.default_rng(spawn_seeds(seed, 1))
        self._games = GameBatch(self.rules, self._seeds.integers(2**63, size=self.num_envs))
        self._reported = np.zeros(self.num_envs, np.int64)
        self._offered = np.zeros(self.num_envs, np.int64)
        return self._run(self.games, None)

    def step(self, actions: Any) -> BatchStep:
        """Take one action in each game, or raise `IllegalMoveError` and move none."""
        return self._run(self.games, checked_actions(actions, self._offered))

    def snapshot(self) -> Ints:
        """The games in progress as one array, for checkpoints that must hold no pickles."""
        return np.column_stack([self.games.states, self._reported])

    def restore(self, snapshot: Ints) -> BatchStep:
        """Carry on from the snapshot of an environment of the same size and rules."""
        shape = self.num_envs, at.STATE_SIZE + 1
        if snapshot.shape != shape:
            raise KoiKoiError(f"the saved games have the shape {snapshot.shape}, not {shape}")
        self.reset()
        self.games.states[:], self._reported[:] = snapshot[:, :-1], snapshot[:, -1]
        return self._run(self.games, None)

    def _run(self, games: GameBatch, actions: Ints | None) -> BatchStep:
        step = self._buffers or self._allocate()

        def run_share(rows: slice) -> None:
            step_episodes(
                games.states[rows],
                self.rules.packed,
                None if actions is None else actions[rows],
                self._for_wins,
                self._reported[rows],
                self._offered[rows],
                step.observation[rows],
                step.action_mask[rows],
                step.player[rows],
                step.rewards[rows],
                step.done[rows],
            )

        first, *others = self._shares
        helpers = [_pool(os.getpid(), len(others)).submit(run_share, rows) for rows in others]
        run_share(first)
        for helper in helpers:
            helper.result()
        return step

    def _allocate(self) -> BatchStep:
        games = self.num_envs
        return BatchStep(
            np.empty((games, observation.SIZE), np.float32),
            np.empty((games, at.NUM_ACTIONS), np.int8),
            np.empty(games, np.int64),
            np.empty((games, 2), np.float32),
            np.empty(games, np.bool_),
        )


def available_cores() -> int:
    """The cores that this process may use."""
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


@cache
def _pool(_process: int, threads: int) -> ThreadPoolExecutor:
    """Shared, so that environments can be pickled; by process, as threads do not survive a fork."""
    return ThreadPoolExecutor(threads, "koikoi")
