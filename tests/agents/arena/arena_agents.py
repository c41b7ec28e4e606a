"""Users' agents, good and bad. The bad ones go wrong whenever they could play the moon."""

import os
import random
import signal
import time
from pathlib import Path

import numpy as np

from koikoi_env.game.agent import BatchAgent

MOON = 28
MODULE_GENERATOR = random.Random()


class First:
    def act(self, view):
        return view.legal_actions()[0]


class Wayward:
    """Draws on every source of chance that it can, seeds none, counts its moves and chatters."""

    def __init__(self):
        self.generators = {"numpy": np.random.default_rng(), "old": [np.random.RandomState()]}
        self.own = random.Random()
        self.moves = random.randrange(100)
        print("Wayward is ready")

    def act(self, view):
        self.moves += 1
        draws = [random, np.random, MODULE_GENERATOR, self.own]
        draws += [self.generators["numpy"], self.generators["old"][0]]
        legal = view.legal_actions()
        return legal[(self.moves + sum(int(100 * each.random()) for each in draws)) % len(legal)]


class Spy(First):
    """Raises if one instance is ever shown both seats."""

    seat = None

    def act(self, view):
        assert self.seat in (None, view.seat)
        self.seat = view.seat
        return super().act(view)


class Faulty(First):
    def __init__(self, fault):
        self.fault = fault

    def act(self, view):
        if MOON not in view.legal_actions():
            return super().act(view)
        if self.fault == "raise":
            raise RuntimeError("<b>no moon</b>")
        if self.fault == "exit":
            raise SystemExit
        if self.fault == "crash":
            os.kill(os.getpid(), signal.SIGKILL)
        if self.fault == "hang":
            time.sleep(1000)
        return {"illegal": 49, "nothing": None}[self.fault]


class FaultyBatch(BatchAgent):
    def __init__(self, fault):
        super().__init__()
        self.inner = Faulty(fault)

    def act_batch(self, views, streams):
        return np.array([self.inner.act(view) for view in views])


class OnlyAlone(BatchAgent):
    """Plays as `First` when asked for one move, and raises or dawdles when asked for more."""

    def __init__(self, fault):
        super().__init__()
        self.fault = fault

    def act_batch(self, views, streams):
        if len(views) > 1:
            assert self.fault == "slow"
            time.sleep(1000)
        return np.array([view.legal_actions()[0] for view in views])


class Gated(First):
    """While the file `gate` exists, its 20th instance writes its process id there and waits."""

    made = 0

    def __init__(self):
        Gated.made += 1

    def act(self, view):
        while Gated.made >= 20 and Path("gate").exists():
            if not Path("gate").read_text():
                Path("gate").write_text(str(os.getpid()))
            time.sleep(0.02)
        return super().act(view)
