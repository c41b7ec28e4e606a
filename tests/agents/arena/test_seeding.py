"""The generators that the arena seeds, and puts back."""

import random
from types import SimpleNamespace

import numpy as np
import pytest

from koikoi_agents import load
from koikoi_agents.arena.matches import seeding
from koikoi_agents.arena.matches.seeding import keeping_globals, seed_globals, seeded_generators
from koikoi_agents.wrapping import wrapped


def test_an_agents_own_generators_are_seeded_behind_a_wrapper_and_put_back():
    torch = pytest.importorskip("torch")

    def draws():
        own = SimpleNamespace(act=id, a=random.Random(), b=[np.random.default_rng()])
        own.c = torch.Generator().manual_seed(random.getrandbits(32))
        before = own.a.getstate(), own.c.initial_seed()
        with seeded_generators(wrapped(load(own), {"stop": "3"}, 0, ""), 5):
            found = own.a.random(), own.b[0].random(), torch.rand(1, generator=own.c).item()
        assert (own.a.getstate(), own.c.initial_seed()) == before
        return found

    assert draws() == draws()


def test_gpus_are_told_the_seed_and_then_the_callers(monkeypatch):
    torch, seeds = pytest.importorskip("torch"), []
    monkeypatch.setattr(seeding, "_kinds_of_gpu", lambda _: [torch.cuda])
    monkeypatch.setattr(torch.cuda, "manual_seed_all", seeds.append)
    monkeypatch.setattr(torch.cuda, "is_initialized", lambda: False)
    callers = torch.initial_seed()
    with keeping_globals():
        seed_globals(5)
        assert seeds == [torch.initial_seed()]
    assert seeds[1:] == [callers] == [torch.initial_seed()]


def test_a_real_gpu_draws_alike_and_gets_its_state_back():
    torch = pytest.importorskip("torch")
    if not torch.cuda.is_available():
        pytest.skip("needs a GPU")
    draws = []
    for _ in range(3):
        started = torch.cuda.is_initialized()
        before = torch.cuda.get_rng_state() if started else None
        with keeping_globals():
            seed_globals(5)
            draws.append(torch.rand(4, device="cuda").tolist())
        assert not started or torch.equal(torch.cuda.get_rng_state(), before)
        assert torch.rand(4, device="cuda").tolist() != draws[0]
    assert draws == [draws[0]] * 3
