import pytest

AGENTS = """
import os
import time
import warnings


class Nth:
    def __init__(self, n=0):
        self.n = n

    def act(self, view):
        legal = view.legal_actions()
        return legal[self.n % len(legal)]


class Faulty(Nth):
    def __init__(self, fault):
        super().__init__()
        self.fault = fault

    def act(self, view):
        if self.fault == "hang":
            time.sleep(1000)
        if self.fault == "warn":
            warnings.warn("out of my depth")
            return super().act(view)
        raise RuntimeError("no idea")


class Gated(Nth):
    '''Counts its moves in a file, and is soon interrupted if the file `gate` exists.'''

    made = 0

    def __init__(self):
        super().__init__()
        Gated.made += os.path.exists("gate")

    def act(self, view):
        if Gated.made > 3 and os.path.exists("gate"):
            raise KeyboardInterrupt
        with open("moves", "a") as file:
            file.write(".")
        return super().act(view)
"""


@pytest.fixture
def mine(tmp_path, monkeypatch):
    """A working directory with a user's agents in mine.py."""
    monkeypatch.chdir(tmp_path)
    (tmp_path / "mine.py").write_text(AGENTS)
    return tmp_path / "mine.py"


@pytest.fixture
def quick():
    """The arguments for a suite of a few deals, played in this process."""
    opponents = [{"spec": "greedy", "deals": 40}, {"spec": "random", "deals": 20}]
    return {"suite": {"seed": 5, "chunk": 10, "opponents": opponents}, "workers": 1}


@pytest.fixture
def exact():
    return {"suite": {"score": "exploitability", "rules": "tiny"}, "workers": 1}
