"""Users' agents, good and bad. The bad ones go wrong whenever they could play the moon."""

import errno
import os
import random
import signal
import subprocess
import sys
import time
import warnings
from pathlib import Path

import numpy as np

from koikoi_env import BatchAgent, IllegalMoveError

MOON = 28
SLEEPER = [sys.executable, "-S", "-c", "import time; time.sleep(300)"]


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
        draws = [random, np.random, self.own]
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
        if self.fault == "library":
            np.linalg.inv(np.zeros((2, 2)))
        if self.fault == "cancel":
            raise GeneratorExit
        if self.fault == "exit":
            raise SystemExit
        if self.fault == "crash":
            os._exit(7)
        if self.fault == "hang":
            time.sleep(1000)
        return {"illegal": 49, "nothing": None}[self.fault]


class FaultyBatch(BatchAgent):
    def __init__(self, fault):
        super().__init__()
        self.inner = Faulty(fault)

    def act_batch(self, views, streams):
        if self.inner.fault == "refuse" and any(MOON in view.legal_actions() for view in views):
            raise IllegalMoveError("cannot read my own answer")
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
    """While the file `gate` exists, its 10th instance in a seat starts programs and spins."""

    made = 0

    def __init__(self):
        Gated.made += 1
        if Gated.made == 1 and Path("gate").exists():  # in the caller's process too
            subprocess.Popen(SLEEPER, start_new_session=True)

    def act(self, view):
        if Gated.made >= 10 and Path("gate").exists():
            for apart in (False, True):
                subprocess.Popen(SLEEPER, start_new_session=apart)
            Path("gate").write_text("waiting")
            sum(range(10**10))  # No other thread of this process can run meanwhile.
        return super().act(view)


class Killed(First):
    """Its worker is killed, as if from outside, while the folder `deaths` has a file to take."""

    def act(self, view):
        for ticket in Path("deaths").iterdir():
            ticket.unlink()
            os.kill(os.getpid(), signal.SIGKILL)
        return super().act(view)


class Needy(First):
    """Lacks memory or disk while the file `shortage` exists."""

    def __init__(self, what):
        self.error = {"memory": MemoryError(), "disk": OSError(errno.ENOSPC, "No space")}[what]

    def act(self, view):
        if Path("shortage").exists():
            raise self.error
        return super().act(view)


class Tidy(Faulty):
    """Notes in the file `life` when it is made and closed."""

    def __init__(self, fault=None):
        self.fault = fault
        self.note("+")

    def note(self, sign):
        with Path("life").open("a") as file:
            file.write(sign)

    def act(self, view):
        return First.act(self, view) if self.fault in (None, "close") else super().act(view)

    def close(self):
        self.note("-")
        if self.fault == "close":
            raise RuntimeError("stuck")


class Worried(First):
    def act(self, view):
        warnings.warn("my <i>weights</i>\nare stale", stacklevel=1)
        return super().act(view)


class Quitter(First):
    """Would rather forfeit than play on once the other seat has called koi-koi."""

    def act(self, view):
        return None if view.calls[1 - view.seat] else super().act(view)
