"""`BatchEnv`: many self-resetting games, both seats, as plain arrays."""

import os
from collections.abc import Mapping
from concurrent.futures import ThreadPoolExecutor
from functools import cache
from itertools import pairwise
from typing import Any, NamedTuple, NoReturn

import numpy as np

from koikoi_env.arrays import Flags, Floats, Ints, Masks
from koikoi_env.config.seeds import spawn_seeds
from koikoi_env.config.settings import choice, whole_number
from koikoi_env.core import state as at
from koikoi_env.core.batch import step_episodes, step_episodes_streamed
from koikoi_env.envs.common import CopiedWhole, ResetNeededError
from koikoi_env.envs.observing import state_space, whole_states
from koikoi_env.envs.recycling import Recycler
from koikoi_env.envs.snapshots import checked_snapshot
from koikoi_env.envs.start import Start
from koikoi_env.errors import KoiKoiError
from koikoi_env.game.batch import GameBatch
from koikoi_env.game.observations import observation_kind
from koikoi_env.game.rewards import REWARDS
from koikoi_env.game.rules import Rules, RulesLike
from koikoi_env.game.view import ViewBatch

MAX_ENVS = 1_000_000
# Below this, waking a thread costs more than it saves.
_GAMES_PER_THREAD = 1024
_CACHED_BYTES = 20 * 2**20  # of observations that a processor's caches can be expected to hold
_STAGED_ROWS = 8  # fit in the first-level cache
_NO_ACTIONS = np.empty(0, np.int64)


class BatchStep(NamedTuple):
    """What `BatchEnv` returns, with a row for each of its N games.

    `observation` (N, size) and `action_mask` (N, actions) are those of the seat to move, which is
    `player` (N,). `rewards` (N, 2) is what the last action paid, by seat. Where `done` (N,) is
    set, that action ended the match, and the first three fields belong to the next match.
    """

    observation: Floats
    action_mask: Masks
    player: Ints
    rewards: Floats
    done: Flags


class _ShownGames(GameBatch):
    """A `BatchEnv`'s own games, which its users cannot move. `games[:]` is a copy to play on."""

    def advance(self, *_: Any, **__: Any) -> NoReturn:
        raise KoiKoiError("step and reset the BatchEnv itself, or play on a copy: env.games[:]")

    restart = play = advance


class BatchEnv(CopiedWhole):
    """`num_envs` games for self-play, in which you move both seats. A match that ends restarts.

    Results do not depend on `threads`, which by default suits the batch and the machine. A step's
    arrays are the caller's to keep, unless `copy=False` has every step written into the same ones.

    >>> games = BatchEnv(4, seed=0)
    >>> step = games.reset()
    >>> step = games.step(step.action_mask.argmax(axis=1))
    >>> step.observation.shape, step.action_mask.shape, step.rewards.shape
    ((4, 533), (4, 50), (4, 2))
    """

    def __init__(
        self,
        num_envs: int,
        rules: RulesLike = "standard",
        seed: int | None = None,
        *,
        reward: str = "points",
        observation: str = "standard",
        threads: int | None = None,
        copy: bool = True,
        **rule_overrides: Any,
    ) -> None:
        self._num_envs = whole_number("num_envs", num_envs, 1, MAX_ENVS)
        self.rules = Rules.load(rules, **rule_overrides)
        self._for_wins = choice("reward", reward, REWARDS) == "win"
        self.state_space = state_space()  # of one game
        self._kind = observation_kind(observation)
        self._size = self._kind.size
        if threads is None:
            threads = max(1, min(available_cores(), self.num_envs // _GAMES_PER_THREAD))
        threads = min(whole_number("threads", threads, 1, 1024), self.num_envs)
        edges = [self.num_envs * part // threads for part in range(threads + 1)]
        self._shares = [slice(*pair) for pair in pairwise(edges)]
        held = (2 if copy else 1) * 4 * self.num_envs * self._size
        self._streams, self._recycles = held > _CACHED_BYTES, held > _CACHED_BYTES // 2
        self._recycler = Recycler(self.num_envs, self._size)
        self._buffers = None if copy else self._allocate()
        self._seeds = np.random.default_rng(spawn_seeds(seed, 1))
        self._games: GameBatch | None = None

    @property
    def num_envs(self) -> int:
        return self._num_envs

    @property
    def games(self) -> GameBatch:
        """The games themselves, hidden cards included: for critics, never for policies."""
        if self._games is None:
            raise ResetNeededError
        return self._games

    def reset(self, seed: int | None = None, options: Mapping[str, Any] | None = None) -> BatchStep:
        """Start every game afresh: from `seed` if given, and otherwise with new deals.

        `options` may give the `dealer`, one of `deals`, or a `game`. They fix the current round of
        the first matches, whose later rounds are dealt anew in each row.
        """
        start = Start(self.rules, options)
        if len(start.deals) > 1:
            raise KoiKoiError(f"BatchEnv takes one deal, not {len(start.deals)}")
        source = self._seeds if seed is None else np.random.default_rng(spawn_seeds(seed, 1))
        seeds = source.integers(2**63, size=self.num_envs)
        games = GameBatch.dealt(self.rules, seeds)
        if not start.is_plain:
            games.states[:] = [start.game(own).packed for own in seeds.tolist()]
            games.states[:, at.SEED] = seeds
        self._seeds, self._games = source, _ShownGames(self.rules, games.states)
        self._reported = np.full(self.num_envs, start.score, np.int64)
        self._offered = np.zeros(self.num_envs, np.int64)
        return self._run(games, _NO_ACTIONS)

    def step(self, actions: Any) -> BatchStep:
        """Take the `actions` (N,), one in each game, or raise `IllegalMoveError` and move none."""
        games, kind, legal = self.games, self._kind, self._offered
        return self._run(games, kind.to_actions(legal, kind.checked_columns(legal, actions)))

    def views(self) -> ViewBatch:
        """What the seat to move sees in each game, as a `BatchAgent` takes it."""
        return self.games.views()

    def state(self) -> Floats:
        """(N, 1114): both seats' observations and the stock's order, for critics only."""
        return whole_states(self.games.states, self.games.rules)

    def snapshot(self) -> Ints:
        """The games as one array with N rows, for checkpoints that must hold no pickles."""
        return np.column_stack([self.games.states, self._reported])

    def restore(self, snapshot: Ints) -> BatchStep:
        """Carry on from the snapshot of an environment of the same size and rules."""
        saved = checked_snapshot(snapshot, self.num_envs, self.rules)
        self.reset()
        self.games.states[:], self._reported[:] = saved
        return self._run(self.games, _NO_ACTIONS)

    def _run(self, games: GameBatch, actions: Ints) -> BatchStep:
        step = self._buffers or self._allocate()
        arrays = games.states, actions, self._reported, self._offered, *step
        if len(self._shares) == 1:
            self._run_share(*arrays)
            return step
        first, *others = ([array[rows] for array in arrays] for rows in self._shares)
        helpers = [_pool(os.getpid(), len(others)).submit(self._run_share, *own) for own in others]
        self._run_share(*first)
        for helper in helpers:
            helper.result()
        return step

    def _run_share(self, *arrays: Any) -> None:
        states, actions, reported, offered, out, masks, players, rewards, done = arrays
        kind, rules = self._kind, self.games.rules
        game = states, rules.packed, actions, self._for_wins, reported, offered
        if not kind.in_core:
            step_episodes(*game, None, masks, players, rewards, done)
            kind.write(states, rules, players, out, masks)
            kind.offer_stop(out, masks, offered == 1 << at.STOP)
        elif self._streams:
            stage = np.empty((_STAGED_ROWS, self._size), np.float32)
            step_episodes_streamed(*game, out, masks, players, rewards, done, stage)
        else:
            step_episodes(*game, out, masks, players, rewards, done)

    def _allocate(self) -> BatchStep:
        games = self.num_envs
        return BatchStep(
            self._recycler.empty() if self._recycles else np.empty((games, self._size), np.float32),
            np.empty((games, self._kind.num_actions), np.int8),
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
