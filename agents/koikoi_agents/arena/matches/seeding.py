"""Where the arena's chance comes from: seeds by deal, and the generators that agents hold."""

import random
import sys
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from enum import IntEnum
from functools import lru_cache
from types import CellType, FunctionType, MethodType, ModuleType
from typing import Any

import numpy as np

from koikoi_env import Agent
from koikoi_env.arrays import Ints
from koikoi_env.config.seeds import spawn_seeds
from koikoi_env.kernels import derive, kernel

Generator = random.Random | np.random.RandomState | np.random.Generator
# How far into an agent to look for generators. Longer containers are taken to be data.
_SEARCH_DEPTH, _SEARCH_WIDTH = 5, 16
# Packages whose classes hold no generator, though their instances may.
_LIBRARIES = {*sys.stdlib_module_names, "koikoi_agents", "koikoi_env", "numpy", "torch"}


class Purpose(IntEnum):
    """Seeds for different purposes are unrelated, so an agent's tell it nothing about the cards."""

    DEALS = 1
    STREAMS = 2
    INSTANCES = 3
    STAND_INS = 4  # the random moves that replace illegal answers


def seeds_by_deal(seed: int, deals: range, *purpose: int) -> Ints:
    """A seed for each deal that depends on its number, and not on the chunk that it is in."""
    seeds = np.empty(len(deals), np.int64)
    _derive_all(_root(seed, *purpose), deals.start, seeds)
    return seeds


def instance_seeds(seed: int, first: int, leg: int, count: int) -> list[int]:
    """Seeds for one leg of the chunk from deal `first`, small enough for any library."""
    root = derive(_root(seed, Purpose.INSTANCES, leg), first)
    return [derive(root, number) % 2**32 for number in range(count)]


@lru_cache
def _root(seed: int, *purpose: int) -> int:
    return spawn_seeds(seed, 1, *purpose).item()


@kernel
def _derive_all(root: int, first: int, seeds: Ints) -> None:
    for i in range(len(seeds)):
        seeds[i] = derive(root, first + i)


@contextmanager
def keeping_globals() -> Iterator[None]:
    """Give the caller back the states of `random`, NumPy and PyTorch."""
    with ExitStack() as restore:
        restore.callback(random.setstate, random.getstate())
        restore.callback(np.random.set_state, np.random.get_state())
        if torch := sys.modules.get("torch"):
            restore.callback(torch.set_rng_state, torch.get_rng_state())
        yield


def seed_globals(seed: int) -> None:
    random.seed(seed)
    np.random.seed(seed ^ 1)  # Not the same seed, since both are Mersenne Twisters.
    if torch := sys.modules.get("torch"):
        torch.default_generator.manual_seed(seed ^ 2)


def seeded_make(make: Callable[[int], Agent], seed: int) -> Agent:
    """`make(seed)`, alike in every process even if it draws on the global generators."""
    had_torch = "torch" in sys.modules
    seed_globals(seed)
    agent = make(seed)
    # If making it was what imported PyTorch, that came too late to be seeded.
    return agent if had_torch or "torch" not in sys.modules else seeded_make(make, seed)


@contextmanager
def seeded_generators(agent: object, seed: int) -> Iterator[None]:
    """Seed the generators that an agent or its module holds, and then put them back."""
    with ExitStack() as restore:
        for number, generator in enumerate(dict.fromkeys(_generators(agent, _SEARCH_DEPTH))):
            own_seed = derive(seed, number) % 2**32
            if isinstance(generator, np.random.Generator):
                bits = generator.bit_generator
                restore.callback(setattr, bits, "state", bits.state)
                bits.state = type(bits)(own_seed).state
            elif isinstance(generator, np.random.RandomState):
                restore.callback(generator.set_state, generator.get_state(legacy=False))
                generator.seed(own_seed)
            else:
                restore.callback(generator.setstate, generator.getstate())
                generator.seed(own_seed)
        yield


def _generators(holder: Any, depth: int) -> Iterator[Generator]:
    if isinstance(holder, Generator):
        if not isinstance(holder, random.SystemRandom):
            yield holder
    elif depth and not isinstance(holder, (ModuleType, type)):
        for part in _parts(holder):
            yield from _generators(part, depth - 1)


def _parts(holder: Any) -> list[Any]:
    if isinstance(holder, MethodType):
        return [holder.__self__]
    if isinstance(holder, FunctionType):
        named = [holder.__globals__.get(name) for name in holder.__code__.co_names]
        enclosed = [cell.cell_contents for cell in holder.__closure__ or () if cell != CellType()]
        return [part for part in named if isinstance(part, Generator | FunctionType)] + enclosed
    if isinstance(holder, (dict, list, tuple)) and len(holder) <= _SEARCH_WIDTH:
        return list(holder.values() if isinstance(holder, dict) else holder)
    attributes: dict[str, Any] = {}
    for kind in reversed(type(holder).__mro__):
        if str(kind.__module__).partition(".")[0] not in _LIBRARIES:
            attributes |= vars(kind)
    attributes |= getattr(holder, "__dict__", {})
    return [attributes[name] for name in sorted(attributes)]  # Pickling may reorder them.
