"""Other projects' card games, under the same random legal play. Each is imported when used."""

import random
from functools import partial
from typing import Any

import pettingzoo

from benchmarks.timing import Stepping, Workload
from benchmarks.workloads import aec_loop

_STEPS_PER_WAIT = 8  # JAX runs ahead of Python, so waiting after every step would slow it.


def pettingzoo_leduc(space_samples: bool = False) -> Workload:
    return aec_loop(pettingzoo.make("aec", "classic/leduc_holdem-v4"), space_samples)


def open_spiel(name: str) -> Workload:
    import pyspiel

    game, rng = pyspiel.load_game(name), random.Random(0)

    def episode() -> int:
        state, decisions = game.new_initial_state(), 0
        while not state.is_terminal():
            if not state.is_chance_node():  # Both games deal every card with equal chance.
                state.observation_tensor()
                decisions += 1
            state.apply_action(rng.choice(state.legal_actions()))
        return decisions

    return episode


def pgx_batch(name: str, games: int) -> Workload:
    import jax
    import pgx
    from pgx.experimental import act_randomly, auto_reset

    env = pgx.make(name)
    step_all = jax.vmap(auto_reset(env.step, env.init))

    @jax.jit  # type: ignore[untyped-decorator]
    def step(state: Any, key: Any) -> Any:
        key, for_actions, for_deals = jax.random.split(key, 3)
        actions = act_randomly(for_actions, state.legal_action_mask)
        return step_all(state, actions, jax.random.split(for_deals, games)), key

    key = jax.random.PRNGKey(0)
    state = jax.jit(jax.vmap(env.init))(jax.random.split(key, games))

    def steps() -> int:
        nonlocal state, key
        for _ in range(_STEPS_PER_WAIT):
            state, key = step(state, key)
        state.observation.block_until_ready()
        return _STEPS_PER_WAIT * games

    return steps


def pgx_steps(name: str, games: int) -> Stepping:
    import jax
    import pgx
    from pgx.experimental import act_randomly, auto_reset

    env = pgx.make(name)
    step_all = jax.jit(jax.vmap(auto_reset(env.step, env.init)))
    key = jax.random.PRNGKey(0)
    state = jax.jit(jax.vmap(env.init))(jax.random.split(key, games))

    @jax.jit  # type: ignore[untyped-decorator]
    def draw(masks: Any, key: Any) -> Any:
        key, for_actions, for_deals = jax.random.split(key, 3)
        return key, act_randomly(for_actions, masks), jax.random.split(for_deals, games)

    def step(actions: Any, keys: Any) -> int:
        nonlocal state
        state = jax.block_until_ready(step_all(state, actions, keys))
        return games

    def stepping() -> Workload:
        nonlocal key
        key, *drawn = jax.block_until_ready(draw(state.legal_action_mask, key))
        return partial(step, *drawn)

    return stepping
