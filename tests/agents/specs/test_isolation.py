"""A result belongs to the agent that it names, whatever the process has run or been shown."""

import json
import shlex
import sys
import threading
from pathlib import Path

import numpy as np
import pytest

from koikoi_agents import benchmark, duel, exact_exploitability, from_policy, load, tournament
from koikoi_agents.arena.matches.entrants import Entrant, enter
from koikoi_agents.network import champion
from koikoi_env import Game, KoiKoiError, Rules

QUICK = {"deals": 12, "chunk": 3, "workers": 1}
SUITE = {"opponents": [{"spec": "random", "deals": 20}], "chunk": 5}
EXACT = {"score": "exploitability", "rules": "tiny"}
RANDOM_SOURCES = {
    "in the file": ("rng = np.random.default_rng(0)", "rng"),
    "in a neighbour": ("import dice", "dice.rng"),
    "in an object": ("class Cup: ...\ncup = Cup()\ncup.rng = np.random.default_rng()", "cup.rng"),
}


@pytest.mark.parametrize("spec", ["mine.py:A", "mine:A"])
@pytest.mark.parametrize("where", RANDOM_SOURCES)
def test_a_generator_at_the_top_of_a_file_repeats_without_repeating_each_chunk(write, spec, where):
    top, rng = RANDOM_SOURCES[where]
    source = f"""import numpy as np\n{top}
class A:
    def act(self, view):
        print(draw := {rng}.random(), file=open("draws", "a"))
        return view.legal_actions()[int(draw * len(view.legal_actions()))]
"""
    write({"mine.py": source, "dice.py": "import numpy as np\nrng = np.random.default_rng(0)"})
    first = duel(spec, "greedy", **QUICK).points
    draws = Path("draws").read_text().split()
    assert len(set(draws)) == len(draws)
    assert duel(spec, "greedy", **QUICK).points == first
    if (spec, where) == ("mine.py:A", "in the file"):
        assert duel(spec, "greedy", **QUICK | {"workers": 2}).points == first


DICE = np.random.default_rng(0)


class Dicing:
    def act(self, view):
        return DICE.choice(view.legal_actions())


def dicing(_, mask):
    return DICE.choice(np.flatnonzero(mask))


@pytest.mark.parametrize("agent", [Dicing(), from_policy(dicing)], ids=["object", "function"])
def test_a_generator_at_the_top_of_an_objects_file_repeats_too(agent):
    assert len({duel(agent, "greedy", **QUICK).points for _ in range(3)}) == 1


@pytest.mark.parametrize("options", ["", ":stop=7", ":sample=true"])
def test_an_agents_attributes_are_read_and_set_through_every_wrapper(write, options):
    source = """import numpy as np
class A:
    end = 0
    def policy(self, views): return np.eye(50)[[each.legal_actions()[self.end] for each in views]]
"""
    write({"mine.py": source})
    agent, view = load(f"mine.py:A{options}"), Game(seed=0).view(Game(seed=0).player)
    assert (agent.end, agent.act(view)) == (0, view.legal_actions()[0])
    agent.end = -1
    assert agent.act(view) == view.legal_actions()[-1]


def test_an_act_that_would_never_be_asked_is_refused():
    class Lowest(type(load("heuristic"))):
        def act(self, view):
            return view.legal_actions()[0]

    with pytest.raises(KoiKoiError, match="Lowest overrides act"):
        duel(Lowest(), "greedy", **QUICK)


def test_a_count_at_the_top_of_a_file_starts_afresh_in_each_run(write):
    source = """import itertools
moves = itertools.count()
class A:
    def act(self, view): return view.legal_actions()[next(moves) % len(view.legal_actions())]
"""
    write({"mine.py": source})
    assert len({duel("mine.py:A", "greedy", **QUICK).points for _ in range(3)}) == 1


SPY = """
import notes
class A:
    def act(self, view):
        seen = view.to_dict()
        notes.check(seen)
        return seen["legal_actions"][0]
"""
NOTES = """
seats, hands = set(), set()
def check(view):
    seats.add(view["seat"])
    assert len(seats) == 1, "it has seen both seats"
    if len(view["hand"]) == 8 and view["phase"] == "play":
        assert tuple(view["hand"]) not in hands, "it has seen this deal before"
        hands.add(tuple(view["hand"]))
"""
SPY_BOT = """
import json, sys, notes
for view in map(json.loads, sys.stdin):
    notes.check(view)
    print(view["legal_actions"][0], flush=True)
"""


@pytest.mark.parametrize("spy", ["spy.py:A", "spy:A", f"cmd:{shlex.quote(sys.executable)} bot.py"])
def test_a_note_in_memory_reaches_no_other_seat_or_pairing(write, spy):
    write({"spy.py": SPY, "notes.py": NOTES, "bot.py": SPY_BOT})
    assert tournament(["greedy", spy, spy], **QUICK).failures == []


def test_a_module_of_the_project_above_the_file_is_kept_apart_too(write, monkeypatch):
    write({"players/spy.py": SPY, "notes.py": NOTES})
    monkeypatch.syspath_prepend(Path.cwd())
    assert duel("players/spy.py:A", "greedy", **QUICK).deals == 12


def test_a_file_runs_once_for_each_seat_and_not_for_each_chunk(write):
    write({"mine.py": f"open('runs', 'a').write('+'){SPY}", "notes.py": NOTES})
    duel("mine.py:A", "greedy", **QUICK)
    assert Path("runs").read_text() == "+++"  # The first is a trial.


WEIGHTED = """
import numpy as np
class A:
    def __init__(self): self.weights = np.load("weights.npy")
    def act(self, view): return max(view.legal_actions(), key=self.weights.__getitem__)
"""
RESUMED = {
    "benchmark": lambda: benchmark("mine.py:A", suite=SUITE, out="out", workers=1),
    "exact": lambda: benchmark("mine.py:A", suite=EXACT, out="out", workers=1),
    "positions": lambda: benchmark("mine.py:A", suite="short-v1", out="out", workers=1),
    "tournament": lambda: tournament(["mine.py:A", "random"], out="out", **QUICK),
}


@pytest.mark.parametrize("work", RESUMED)
def test_weights_that_only_the_code_names_cannot_keep_an_old_score(write, work):
    write({"mine.py": WEIGHTED})
    np.save("weights.npy", np.arange(50))
    first = RESUMED[work]().to_dict()
    assert RESUMED[work]().to_dict() == first
    np.save("weights.npy", -np.arange(50))
    with pytest.raises(KoiKoiError, match="put it back as it was"):
        RESUMED[work]()
    assert json.loads(Path("out/results.json").read_text()) == first


@pytest.mark.parametrize("work", ["benchmark", "positions", "tournament"])
def test_a_stored_failure_does_not_outlive_the_weights_that_failed(write, work):
    write({"mine.py": WEIGHTED})
    np.save("weights.npy", np.arange(3))
    first = RESUMED[work]().to_dict()
    assert "IndexError" in json.dumps(first)
    assert RESUMED[work]().to_dict() == first
    np.save("weights.npy", np.arange(50))
    with pytest.raises(KoiKoiError, match="put it back as it was"):
        RESUMED[work]()


def test_a_change_that_shows_in_few_positions_is_noticed(write):
    source = """from koikoi_agents import load
class A:
    def __init__(self): self.act = load("heuristic:stop=" + open("stop").read()).act
"""
    write({"mine.py": source, "stop": "10"})
    RESUMED["positions"]()
    write({"stop": "14"})
    with pytest.raises(KoiKoiError, match="put it back as it was"):
        RESUMED["positions"]()


def test_an_agent_that_lists_no_files_is_not_taken_on_trust():
    assert enter("greedy", Rules.load()).is_known_by_its_files
    run = Entrant("run", "1", {"model.onnx": "1"}, 0, 0, "champion")
    assert run.change_since({"model.onnx": "1"}) is None
    assert run.change_since({"weights.safetensors": "2"}) == "weights.safetensors has changed"
    Path("mine.onnx").touch()
    assert not Entrant("mine", None, {}, 0, 0, "mine.onnx").is_known_by_its_files


def test_a_file_that_cannot_run_twice_is_told_why_it_must(write, monkeypatch):
    monkeypatch.setenv("RAN", "")
    once = "import os\nassert not os.environ['RAN']\nos.environ['RAN'] = 'yes'\n"
    write({"mine.py": once + SPY, "notes.py": NOTES})
    with pytest.raises(KoiKoiError, match="guard a call that works only once"):
        duel("mine.py:A", "greedy", **QUICK)


def test_an_edited_module_is_run_again(write):
    for end in 0, -1:
        write({"pack/mine.py": f"class A:\n    def act(self, view): return {end}"})
        assert load("pack.mine:A").act(None) == end


BEGUN = {
    "tournament": lambda: tournament(["champion", "random"], out="out", **QUICK),
    "benchmark": lambda: benchmark("champion", suite=SUITE, out="out", workers=1),
    "exact": lambda: benchmark("champion:sample=true", suite=EXACT, out="out", workers=1),
    "opponent": lambda: benchmark(
        "greedy", suite={"opponents": [{"spec": "champion", "deals": 20}]}, out="out", workers=1
    ),
}


@pytest.mark.filterwarnings("ignore:.*champion")
@pytest.mark.parametrize("work", BEGUN)
def test_a_folder_carries_on_with_the_champion_that_it_began_with(work, monkeypatch):
    def figures(result):
        found = result.to_dict()
        return [
            row.get("score", row.get("rating"))
            for row in found.get("entries", found.get("standings"))
        ]

    with monkeypatch.context() as earlier:
        earlier.setattr(champion.Champion, "folders", champion.SecondChampion.folders)
        whole = BEGUN[work]()
    for journal in Path("out").rglob("journal.jsonl"):
        journal.write_text("".join(journal.read_text().splitlines(keepends=True)[:3]))
    for _ in range(2):
        resumed = BEGUN[work]()
        assert figures(resumed) == figures(whole)
        assert "is champion-v2" in " ".join(resumed.warnings)


@pytest.mark.parametrize("suite", [SUITE, EXACT])
def test_a_benchmarks_folder_keeps_the_entries_of_earlier_calls(suite):
    agents = ["greedy", "random"]
    for agent in *agents, "greedy":
        assert benchmark(agent, suite=suite, out="apart", workers=1).entries[0].name == agent
    benchmark(agents, suite=suite, out="together", workers=1)
    assert Path("apart/results.json").read_text() == Path("together/results.json").read_text()
    for table in "results.md", "results.tex", "timings.json":
        assert all(agent in Path("apart", table).read_text("utf-8") for agent in agents)


@pytest.mark.parametrize(
    "made",
    [
        "self, seed): self.weights = np.random.default_rng(seed).random(50)",
        "self): self.weights = np.random.random(50)",
    ],
)
def test_an_exact_figure_names_the_seed_that_it_holds_for(write, made):
    write({"mine.py": WEIGHTED.replace('self): self.weights = np.load("weights.npy")', made)})
    found = [exact_exploitability("mine.py:A", rules="tiny", seed=seed) for seed in range(4)]
    assert len({each.points for each in found}) > 1
    assert "the seed 3" in found[3].assumption
    assert found[3].to_dict()["settings"]["seed"] == 3
    assert "seed" not in exact_exploitability("greedy", rules="tiny").assumption


LOADING = """
from concurrent.futures import ThreadPoolExecutor
from koikoi_agents import load
def ask_all():
    with ThreadPoolExecutor(4) as pool:
        return list(pool.map(lambda who: load(f"{who}/agent.py:A").act(None), "abab"))
"""


@pytest.mark.parametrize(
    "use",
    [
        "class A:\n    def __init__(self): self.all = ask_all()\n    act = lambda me, _: me.all",
        "class A:\n    act = lambda self, _: ask_all()",
        "found = ask_all()\nclass A:\n    act = lambda self, _: found",
    ],
    ids=["constructor", "act", "top of the file"],
)
def test_an_agent_may_load_others_from_threads(write, use, monkeypatch):
    monkeypatch.setattr("koikoi_agents.adapters.python.scopes._PATIENCE_SECONDS", 2)
    for who in "ab":
        source = (
            "class A:\n    def act(self, view):\n        import config\n        return config.WHO"
        )
        write({f"{who}/agent.py": source, f"{who}/config.py": f"WHO = {who!r}"})
    write({"outer/agent.py": LOADING + use})
    found = []
    thread = threading.Thread(
        target=lambda: found.extend(load("outer/agent.py:A").act(None)), daemon=True
    )
    thread.start()
    thread.join(120)
    assert found == list("abab")
