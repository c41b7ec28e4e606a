"""Our side of each comparison: random legal play, counting decisions only.

It also runs on other checkouts, so it imports each name from where every release has it.
"""

import random
from functools import partial
from typing import Any

import gymnasium
import numpy as np
from numpy.typing import NDArray

import koikoi_agents
import koikoi_env
from benchmarks.timing import Stepping, Workload
from koikoi_env import BatchEnv, Game
from koikoi_env.core.batch import random_action, random_playouts  # type: ignore[attr-defined]
from koikoi_env.core.jit import kernel
from koikoi_env.core.state import NUM_ACTIONS


def aec_loop(env: Any, space_samples: bool = False) -> Workload:
    """PettingZoo's standard loop, for our environment and theirs alike."""
    rng = random.Random(0)
    env.reset(seed=0)

    def episode() -> int:
        decisions = 0
        env.reset()
        for agent in env.agent_iter():
            observation, _, terminated, truncated, _ = env.last()
            if terminated or truncated:
                env.step(None)
                continue
            mask = observation["action_mask"]
            if space_samples:
                env.step(env.action_space(agent).sample(mask))
            else:
                env.step(rng.choice(mask.nonzero()[0].tolist()))
            decisions += 1
        return decisions

    return episode


def aec_env(space_samples: bool = False) -> Workload:
    return aec_loop(koikoi_env.env(), space_samples)


def playouts(preset: str) -> Workload:
    game, streams = Game(preset, seed=0), np.zeros(1, np.int64)
    matches = 1 + 5000 // game.rules.rounds
    return lambda: random_playouts(game.packed, game.rules.packed, streams, matches)


def arena(deals: int, workers: int | None = None) -> Workload:
    """Counts rounds: a deal is played from both seats. Starting workers is part of the time."""

    def duel() -> int:
        koikoi_agents.duel("greedy", "random", deals=deals, seed=0, workers=workers)
        return 2 * deals

    return duel


class RandomPlayer:
    """Draws from masks in compiled code, as Pgx's does. Its time counts against the environment."""

    def __init__(self, games: int) -> None:
        self._stream = np.zeros(1, np.int64)
        self._actions = np.empty(games, np.int64)

    def act(self, masks: NDArray[np.int8]) -> NDArray[np.int64]:
        if short := NUM_ACTIONS - masks.shape[1]:  # the list of moves
            masks = np.pad(masks, ((0, 0), (0, short)))
        _draw(masks, self._stream, self._actions)
        return self._actions


@kernel
def _draw(masks: NDArray[np.int8], stream: NDArray[np.int64], actions: NDArray[np.int64]) -> None:
    for row in range(len(masks)):
        legal = 0
        for action in range(NUM_ACTIONS):
            legal |= masks[row, action] << action
        actions[row] = random_action(stream, 0, legal)


def batch_env(games: int, **settings: Any) -> Workload:
    env, player = BatchEnv(games, seed=0, **settings), RandomPlayer(games)
    masks = env.reset().action_mask

    def step() -> int:
        nonlocal masks
        masks = env.step(player.act(masks)).action_mask
        return games

    return step


def batch_steps(games: int, **settings: Any) -> Stepping:
    env, player = BatchEnv(games, seed=0, **settings), RandomPlayer(games)
    last = env.reset()

    def step(actions: NDArray[np.int64]) -> int:
        nonlocal last
        last = env.step(actions)
        return games

    return lambda: partial(step, player.act(last.action_mask))


def sampling(games: int) -> Stepping:
    views = koikoi_agents.collect("random", matches=games, seed=0).views[:games]
    return lambda: lambda: len(views.sample())


def game_batch_steps(games: int) -> Stepping:
    """`play`, and then the observations, as `BatchEnv.step` gives them."""
    player, start = RandomPlayer(games), koikoi_env.GameBatch.of(Game(seed=n) for n in range(games))
    batch = start[:]

    def step(actions: NDArray[np.int64], live: int) -> int:
        batch.play(actions)
        batch.views().observe()
        return live

    def choose() -> Workload:
        nonlocal batch
        batch = start[:] if batch.over.all() else batch
        actions = player.act(batch.views().observe()[1]).clip(0, NUM_ACTIONS - 1)
        return partial(step, actions, int((~batch.over).sum()))

    return choose


def experience(matches: int) -> Workload:
    return lambda: len(koikoi_agents.collect("random", matches=matches, seed=None))


def buffer_fill(games: int) -> Workload:
    """Only writes zeros over a batch's observations, on one core."""
    observations = BatchEnv(games).reset().observation.view(np.uint8)

    def fill() -> int:
        observations.fill(0)
        return games

    return fill


def gymnasium_vector(games: int, native: bool) -> Workload:
    """Same-step autoreset, so that every step is a decision of the learner's."""
    mode = {"autoreset_mode": gymnasium.vector.AutoresetMode.SAME_STEP}
    settings: dict[str, Any] = (
        mode if native else {"vectorization_mode": "sync", "vector_kwargs": mode}
    )
    env = gymnasium.make_vec("KoiKoi-v0", games, opponent=koikoi_agents.load("greedy"), **settings)
    return _stepping(env, env.reset(seed=0)[0])


def sb3_vector(games: int) -> Workload:
    from koikoi_training import KoiKoiVecEnv  # Imports torch.

    env = KoiKoiVecEnv(games, koikoi_agents.load("greedy"), seed=0)
    return _stepping(env, env.reset())


def _stepping(env: Any, observation: Any) -> Workload:
    player = RandomPlayer(env.num_envs)

    def step() -> int:
        nonlocal observation
        observation = env.step(player.act(observation["action_mask"]))[0]
        return int(env.num_envs)

    return step
