"""Where the arena's chance comes from: seeds by deal, and the generators that agents hold."""

import random
import sys
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from enum import IntEnum
from functools import lru_cache, partial
from typing import Any, TypeVar

import numpy as np

from koikoi_agents.player import Player
from koikoi_agents.specs import loaded
from koikoi_env.arrays import Ints
from koikoi_env.config.seeds import spawn_seeds
from koikoi_env.kernels import derive, kernel

Made = TypeVar("Made")
_LONGEST_LIST = 16  # that is looked into for generators: a longer one is data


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
            _keep_torch(torch, restore)
        yield


def _keep_torch(torch: Any, restore: ExitStack) -> None:
    restore.callback(torch.set_rng_state, torch.get_rng_state())
    for gpus in _kinds_of_gpu(torch):
        if not hasattr(gpus, "is_initialized"):  # Apple's, of which there is one
            restore.callback(gpus.set_rng_state, gpus.get_rng_state())
        elif gpus.is_initialized():
            restore.callback(gpus.set_rng_state_all, gpus.get_rng_state_all())
        else:  # Asking for its state would start it, so it gets the caller's seed back.
            restore.callback(gpus.manual_seed_all, torch.initial_seed())


@lru_cache
def _kinds_of_gpu(torch: Any) -> list[Any]:
    """Those that this machine has. `torch.manual_seed` spends a millisecond on absent ones."""
    kinds: list[Any] = [getattr(torch, name, None) for name in ("cuda", "xpu", "mps")]
    return [gpus for gpus in kinds if hasattr(gpus, "device_count") and gpus.device_count()]


def seed_globals(seed: int) -> None:
    random.seed(seed)
    np.random.seed(seed ^ 1)  # Not the same seed, since both are Mersenne Twisters.
    if torch := sys.modules.get("torch"):
        torch.default_generator.manual_seed(seed ^ 2)
        for gpus in _kinds_of_gpu(torch):
            getattr(gpus, "manual_seed_all", gpus.manual_seed)(seed ^ 2)


def seeded(make: Callable[[], Made], seed: int) -> Made:
    """`make()`, alike in every process even if it draws on the global generators."""
    had_torch = "torch" in sys.modules
    seed_globals(seed)
    made = make()
    # If making it was what imported PyTorch, that came too late to be seeded.
    return made if had_torch or "torch" not in sys.modules else seeded(make, seed)


@contextmanager
def seeded_players(
    sources: Sequence[Any], seeds: Sequence[int], shared_seed: int
) -> Iterator[list[Player]]:
    """Specs or objects as players for a while, whose random draws follow the seeds."""
    with keeping_globals(), ExitStack() as stack:

        def make(source: Any, seed: int) -> Player:
            return stack.enter_context(loaded(source, seed))

        players = []
        for source, seed in zip(sources, seeds, strict=True):
            players.append(player := seeded(partial(make, source, seed), seed % 2**32))
            stack.enter_context(seeded_generators(player, seed % 2**32))
        seed_globals(shared_seed % 2**32)  # Only now, since loading may be what imports torch.
        yield players


@contextmanager
def seeded_generators(player: Player, seed: int) -> Iterator[None]:
    """Seed the generators that a player holds, and then put them back."""
    with ExitStack() as restore:
        for number, generator in enumerate(_generators(player)):
            own_seed = derive(seed, number) % 2**32
            if isinstance(generator, np.random.Generator):
                bits = generator.bit_generator
                restore.callback(setattr, bits, "state", bits.state)
                bits.state = type(bits)(own_seed).state
            elif isinstance(generator, np.random.RandomState):
                restore.callback(generator.set_state, generator.get_state(legacy=False))
                generator.seed(own_seed)
            elif isinstance(generator, random.Random):
                restore.callback(generator.setstate, generator.getstate())
                generator.seed(own_seed)
            else:
                restore.callback(generator.set_state, generator.get_state())
                generator.manual_seed(own_seed)
        yield


def _generators(player: Player) -> list[Any]:
    """Its `random_sources` that are generators, and their attributes, also in a list or a dict."""
    kinds = random.Random, np.random.RandomState, np.random.Generator
    of_torch = getattr(sys.modules.get("torch"), "Generator", ())
    found, seen = [], set()
    waiting = [(source, True) for source in reversed(player.random_sources())]
    while waiting:
        thing, is_source = waiting.pop()
        if id(thing) in seen or isinstance(thing, random.SystemRandom):
            continue
        if isinstance(thing, (kinds, of_torch)):
            found.append(thing)
        elif isinstance(thing, dict | list | tuple) and len(thing) <= _LONGEST_LIST:
            parts = list(thing.values() if isinstance(thing, dict) else thing)
            waiting += [(part, is_source) for part in reversed(parts)]
        elif is_source and hasattr(thing, "__dict__"):
            held = vars(type(thing)) | vars(thing)
            # In the order of their names, since pickling may reorder them.
            waiting += [(held[name], False) for name in sorted(held, reverse=True)]
        else:
            continue  # It may yet come up as a source.
        seen.add(id(thing))
    return found
