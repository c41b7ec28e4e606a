"""Each agent gets its own neighbours, however it imports them."""

import copy
import importlib
import pickle
import subprocess
import sys
from pathlib import Path

import pytest

from koikoi_agents import duel, load
from koikoi_agents.adapters.python.user_code import class_from_file
from koikoi_agents.identity import hashes_of
from koikoi_env import KoiKoiError, Rules

SHARED = {
    "helper.py": "from config import WHO",
    "pack/__init__.py": "",
    "pack/deep.py": "from .inner import WHO",
    "bare/deep.py": "import config\nWHO = config.WHO",
}
# What stands at the top of the file, and an expression for `act` after any statements.
WAYS = {
    "at the top": ("import config", "config.WHO"),
    "inside act": ("", "import config; config.WHO"),
    "with a star": ("from config import *", "WHO"),
    "through another": ("", "import helper; helper.WHO"),
    "a package": ("import pack.deep", "pack.deep.WHO"),
    "under another name": ("", "import pack.deep as deep; deep.WHO"),
    "no __init__": ("", "from bare import deep; deep.WHO"),
    "relative": ("from . import config", "config.WHO"),
    "importlib": ("import importlib", "importlib.import_module('config').WHO"),
    "__import__": ("", "__import__('config').WHO"),
    "a pickle": ("import pickle", r"pickle.loads(b'cconfig\nWHO\n.')"),
    "a pickle of a package": ("import pickle", r"pickle.loads(b'cpack.inner\nWHO\n.')"),
    "its own folder on sys.path": (
        "import os, sys; sys.path.insert(0, os.path.dirname(__file__))",
        "import config; config.WHO",
    ),
    "another folder on sys.path": (
        "import os, sys; sys.path.append(os.path.dirname(__file__) + '/src')",
        "import far; far.WHO",
    ),
}


def two_agents(write, top, body):
    *statements, answer = body.split("; ")
    act = "; ".join([*statements, f"return {answer}"])
    for who in ("new", "old"):
        files = SHARED | dict.fromkeys(
            ["config.py", "pack/inner.py", "src/far.py"], f"WHO = {who!r}"
        )
        files["agent.py"] = f"{top}\nclass A:\n    def act(self, view):\n        {act}\n"
        write({f"{who}/{name}": text for name, text in files.items()})
    return load("new/agent.py:A"), load("old/agent.py:A")


@pytest.mark.parametrize("way", WAYS)
def test_two_agents_each_get_their_own(write, way):
    new, old = two_agents(write, *WAYS[way])
    assert [agent.act(None) for agent in (old, new, old, new)] == ["old", "new"] * 2
    if way not in ("importlib", "__import__") and "pickle" not in way:  # They name it in play.
        assert hashes_of(new.files(Rules.load())) != hashes_of(old.files(Rules.load()))


@pytest.mark.parametrize("way", ["inside act", "importlib"])
def test_the_callers_module_of_the_same_name_is_not_the_agents(write, way):
    write({"mine/config.py": "WHO = 'caller'"})
    sys.path.insert(0, "mine")
    importlib.invalidate_caches()
    config = importlib.import_module("config")
    assert [agent.act(None) for agent in two_agents(write, *WAYS[way])] == ["new", "old"]
    assert sys.modules["config"] is config


def test_a_caller_that_imports_the_very_file_has_a_copy_of_its_own(write):
    source = "import notes\nclass A:\n    def act(self, view): notes.SEEN.append(view)"
    write({"a/agent.py": source, "a/notes.py": "SEEN = []"})
    sys.path.insert(0, str(Path("a").resolve()))
    notes = importlib.import_module("notes")
    load("a/agent.py:A").act("one")
    assert (notes.SEEN, sys.modules["notes"]) == ([], notes)


def test_a_stray_file_hides_no_library(write):
    source = (
        "import random, numpy\nclass A:\n    def act(self, view): return random.Random, numpy.pi"
    )
    write({"a/agent.py": source, "a/random.py": "1 / 0", "a/numpy.py": "1 / 0"})
    agent = load("a/agent.py:A")
    assert agent.act(None)[1] == pytest.approx(3.1416, abs=1e-4)
    assert list(hashes_of(agent.files(Rules.load()))) == ["agent.py"]


def test_an_edit_reaches_new_agents_and_not_those_already_loaded(write):
    before, _ = two_agents(write, *WAYS["at the top"])
    write({"new/config.py": "WHO = 'now'"})
    assert (load("new/agent.py:A").act(None), before.act(None)) == ("now", "new")


def test_a_fresh_process_unpickles_each_with_its_own(write):
    agents = two_agents(write, *WAYS["through another"])
    for agent in agents:
        agent.act(None)
    script = (
        "import pickle, sys, pathlib; first, stale = pickle.load(sys.stdin.buffer)\n"
        "print(*[agent.act(None) for agent in pickle.loads(first)])\n"
        "pickle.loads(stale)"
    )
    write({"third/agent.py": Path("old/agent.py").read_text(), "third/helper.py": "WHO = 1"})
    stale = pickle.dumps(load("third/agent.py:A"))
    write({"third/helper.py": "WHO = 2"})
    given = pickle.dumps((pickle.dumps(agents), stale))
    done = subprocess.run([sys.executable, "-c", script], input=given, capture_output=True)
    assert done.stdout.split() == [b"new", b"old"]
    assert b"helper.py has changed since" in done.stderr


def test_a_duel_in_a_worker_tells_two_versions_apart(write):
    act = "    def act(self, view):\n        {}\n        return view.legal_actions()[END]\n"
    source = "class A:\n" + act.format("from config import END")
    write({"new/agent.py": source, "new/config.py": "END = 0"})
    write({"old/agent.py": source, "old/config.py": "END = -1"})
    write({"both.py": f"class A:\n{act.format('END = 0')}class B:\n{act.format('END = -1')}"})
    expected = duel("both.py:A", "both.py:B", deals=20, workers=1).points
    found = duel("new/agent.py:A", "old/agent.py:A", deals=20, workers=1, time_limit=60)
    assert found.points == expected != 0


def test_an_agents_own_processes_find_its_neighbours(write):
    source = """
import multiprocessing, helper
class A:
    def act(self, view):
        with multiprocessing.get_context("spawn").Pool(1) as pool:
            return pool.apply_async(helper.who).get(120)
"""
    write({"a/agent.py": source, "a/helper.py": "def who(): return 'a'"})
    assert load("a/agent.py:A").act(None) == "a"


@pytest.mark.parametrize("others", range(5))
def test_a_submodule_imported_in_play_stays_its_agents_own(write, others):
    source = "import pack\nclass A:\n    @staticmethod\n    def act(name):\n"
    source += "        return __import__(f'pack.{name}', fromlist=['WHO']).WHO"
    for who in "ab":
        write({f"{who}/agent.py": source, f"{who}/pack/__init__.py": ""})
        write({f"{who}/pack/m{number}.py": f"WHO = {who!r}" for number in range(6)})
    first, second = load("a/agent.py:A"), load("b/agent.py:A")
    assert [first.act(f"m{number}") for number in range(others)] == ["a"] * others
    assert [each.act(f"m{n}") for n in range(5, -1, -1) for each in (second, first)] == [
        "b",
        "a",
    ] * 6


def test_two_files_in_one_folder_do_not_share_a_neighbour_that_they_change(write):
    source = (
        "import config\nconfig.DEPTH = {}\nclass A:\n    def act(self, view): return config.DEPTH"
    )
    write({"a.py": source.format(1), "b.py": source.format(2), "config.py": ""})
    assert [agent.act(None) for agent in (load("a.py:A"), load("b.py:A"))] == [1, 2]


@pytest.mark.parametrize("where", ["{}\nclass A:", "class A:\n    def __init__(self): {}"])
def test_a_folder_that_is_added_late_may_clash_too(write, where):
    adding = "import sys; sys.path.insert(0, __file__[:-3]); global far; import far"
    for who in "abc":
        source = where.format(adding) + "\n    def act(self, view): return far.WHO"
        write({f"{who}/{who}_agent.py": source, f"{who}/{who}_agent/far.py": f"WHO = {who!r}"})
    agents = [load(f"{who}/{who}_agent.py:A") for who in "abcabc"]
    assert "".join(agent.act(None) for agent in agents) == "abcabc"


def test_a_function_for_from_policy_gets_its_own_and_is_pickled_with_them(write, views):
    source = """
from koikoi_agents import from_policy
def choose(observation, mask):
    import config
    return config.WHO
def make(): return from_policy(choose)
"""
    for who in (1, 2):
        write({f"v{who}/agent.py": source, f"v{who}/config.py": f"WHO = {who}"})
    agents = [load(f"v{who}/agent.py:make") for who in (1, 2)]
    assert [each.act(views[0]) for each in agents + pickle.loads(pickle.dumps(agents))] == [
        1,
        2,
    ] * 2


def test_a_copy_has_attributes_of_its_own(write):
    for agent in two_agents(write, *WAYS["inside act"]):
        agent.notes = []
        deep = copy.deepcopy(agent)
        deep.notes.append("one")
        assert (agent.notes, deep.act(None)) == ([], agent.act(None))


def test_a_file_that_fails_leaves_nothing_behind(write):
    write({"a/agent.py": "import config\n1 / 0", "a/config.py": ""})
    path = sys.path.copy()
    with pytest.raises(KoiKoiError, match="ZeroDivisionError"):
        load("a/agent.py:A")
    assert (sys.path, {"agent", "config"} & set(sys.modules)) == (path, set())


def test_a_missing_name_is_reported_as_the_user_wrote_it(write):
    write({"agent.py": "from config import NOTHING", "config.py": ""})
    with pytest.raises(KoiKoiError, match="cannot import name 'NOTHING' from 'config'"):
        load("agent.py:A")


def test_any_class_comes_with_its_files(write):
    write(
        {"net.py": "from layers import WIDTH\nclass Net: width = WIDTH", "layers.py": "WIDTH = 3"}
    )
    kind, files = class_from_file(Path("net.py"), "Net")
    assert (kind.width, [file.name for file in files]) == (3, ["net.py", "layers.py"])
    with pytest.raises(KoiKoiError, match=r"unknown class 'Nets'.*Net"):
        class_from_file(Path("net.py"), "Nets")


def test_an_undeclared_encoding_is_not_guessed_at():
    source = "# 花札\nclass A:\n    def act(self, view): return '花見'"
    Path("agent.py").write_text(source, "shift_jis")
    with pytest.raises(KoiKoiError, match=r"agent\.py.* line .*save it as UTF-8"):
        load("agent.py:A")


def test_a_file_may_declare_its_encoding():
    source = "# coding: shift_jis\nclass A:\n    def act(self, view): return '花見'"
    Path("agent.py").write_text(source, "shift_jis")
    assert load("agent.py:A").act(None) == "花見"


MAKERS = """
from functools import partial
from types import SimpleNamespace
from koikoi_agents import load

def choose(*_, **__):
    import config
    return config.WHO

def library(): return SimpleNamespace(act=choose, size=3)
def wrapped(): return load(SimpleNamespace(predict=lambda *_, **__: ([choose()], None)))

class Assigned:
    def __init__(self): self.act = partial(choose)
"""


@pytest.mark.parametrize("maker", ["library", "wrapped", "Assigned"])
def test_an_agent_whose_act_is_no_method_of_the_file_gets_its_own(write, views, maker):
    view = next(view for view in views if len(view.legal_actions()) > 2)
    moves = view.legal_actions()[:2]
    for name, move in zip("ab", moves, strict=True):
        write({f"{name}/agent.py": MAKERS, f"{name}/config.py": f"WHO = {move}"})
    agents = [load(f"{name}/agent.py:{maker}") for name in "ab"]
    assert list(hashes_of(agents[1].files(Rules.load()))) == ["agent.py", "config.py"]
    agents += pickle.loads(pickle.dumps(agents))
    assert [agent.act(view) for agent in agents] == [*moves, *moves]


@pytest.mark.parametrize("maker", ["passed_on", "Holder"])
def test_an_agent_that_another_loads_keeps_its_own(write, maker):
    two_agents(write, *WAYS["inside act"])
    source = """
from koikoi_agents import load
def passed_on(): return load("new/agent.py:A")
class Holder:
    def __init__(self): self.inner = passed_on()
    def act(self, view): return self.inner.act(view)
"""
    write({"outer/agent.py": source, "outer/config.py": "WHO = 'outer'"})
    agent = load(f"outer/agent.py:{maker}")
    assert agent.act(None) == pickle.loads(pickle.dumps(agent)).act(None) == "new"


def test_play_does_not_change_which_files_an_agent_is(write):
    agents = two_agents(write, "", "__import__('config').WHO")
    before = hashes_of(agents[1].files(Rules.load()))
    agents[1].act(None)
    assert hashes_of(load("old/agent.py:A").files(Rules.load())) == before
