"""Where the arena's chance comes from: seeds by deal, and the generators that agents hold."""

import random
import sys
from collections import ChainMap
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack, contextmanager
from enum import IntEnum
from types import CellType, FunctionType, MethodType, ModuleType
from typing import Any

import numpy as np

from koikoi_env import Agent
from koikoi_env.core.chance import derive
from koikoi_env.core.jit import Ints, kernel
from koikoi_env.seeds import spawn_seeds

Generator = random.Random | np.random.RandomState | np.random.Generator
# How far into an agent to look for generators. Longer containers are taken to be data.
_SEARCH_DEPTH, _SEARCH_WIDTH = 5, 16


class Purpose(IntEnum):
    """Seeds for different purposes are unrelated, so an agent's tell it nothing about the cards."""

    DEALS = 1
    STREAMS = 2
    INSTANCES = 3


def seeds_by_deal(seed: int, deals: range, *purpose: int) -> Ints:
    """A seed for each deal that depends on its number, and not on the chunk that it is in."""
    seeds = np.empty(len(deals), np.int64)
    _derive_all(spawn_seeds(seed, 1, *purpose).item(), deals.start, seeds)
    return seeds


@kernel
def _derive_all(root: int, first: int, seeds: Ints) -> None:
    for i in range(len(seeds)):
        seeds[i] = derive(root, first + i)


@contextmanager
def seeded_globals(seed: int) -> Iterator[None]:
    """Seed `random`, NumPy and any loaded PyTorch, and then give the caller its states back."""
    with ExitStack() as restore:
        _reseed((random, np.random), seed, restore)
        if torch := sys.modules.get("torch"):
            restore.callback(torch.set_rng_state, torch.get_rng_state())
            torch.default_generator.manual_seed(seed)
        yield


def seeded_make(make: Callable[[int], Agent], seed: int) -> Agent:
    """`make(seed)`, alike in every process even if it draws on the global generators."""
    had_torch = "torch" in sys.modules
    with seeded_globals(seed):
        agent = make(seed)
    # If making it was what imported PyTorch, that came too late to be seeded.
    return agent if had_torch or "torch" not in sys.modules else seeded_make(make, seed)


@contextmanager
def seeded_generators(agent: object, seed: int) -> Iterator[None]:
    """The same for the generators that an agent holds, or that its module does."""
    with ExitStack() as restore:
        _reseed(dict.fromkeys(_generators(agent, _SEARCH_DEPTH)), seed, restore)
        yield


def _reseed(generators: Iterable[Any], seed: int, restore: ExitStack) -> None:
    for number, generator in enumerate(generators):
        own_seed = derive(seed, number)
        if isinstance(generator, np.random.Generator):
            bits = generator.bit_generator
            restore.callback(setattr, bits, "state", bits.state)
            bits.state = type(bits)(own_seed).state
        elif hasattr(generator, "get_state"):
            restore.callback(generator.set_state, generator.get_state())
            generator.seed(own_seed % 2**32)
        else:
            restore.callback(generator.setstate, generator.getstate())
            generator.seed(own_seed)


def _generators(holder: Any, depth: int) -> Iterator[Generator]:
    if isinstance(holder, Generator):
        if not isinstance(holder, random.SystemRandom):
            yield holder
    elif depth and not isinstance(holder, ModuleType | type):
        for part in _parts(holder):
            yield from _generators(part, depth - 1)


def _parts(holder: Any) -> list[Any]:
    if isinstance(holder, MethodType):
        return [holder.__self__]
    if isinstance(holder, FunctionType):
        named = [holder.__globals__.get(name) for name in holder.__code__.co_names]
        enclosed = [cell.cell_contents for cell in holder.__closure__ or () if cell != CellType()]
        return [part for part in named if isinstance(part, Generator | FunctionType)] + enclosed
    if isinstance(holder, dict | list | tuple) and len(holder) <= _SEARCH_WIDTH:
        return list(holder.values() if isinstance(holder, dict) else holder)
    if not hasattr(holder, "__dict__"):
        return []
    # By name, since pickling a class may reorder its attributes.
    attributes = ChainMap(vars(holder), *(dict(vars(kind)) for kind in type(holder).__mro__[:-1]))
    return [attributes[name] for name in sorted(attributes)]
