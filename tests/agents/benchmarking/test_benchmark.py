import json
import shutil
from pathlib import Path

import numpy as np
import pytest
from scipy import stats

from koikoi_agents import benchmark, duel, exact_exploitability, load, search_exploitability
from koikoi_agents.network.champion import FIRST_FOLDER
from koikoi_agents.run_sets import RunSet
from koikoi_env import KoiKoiError
from support import random_weights

pytestmark = pytest.mark.usefixtures("mine")


def only(result):
    (entry,) = result.entries
    return entry


def test_one_agents_figures_are_those_of_its_duels(quick):
    entry = only(benchmark("heuristic", **quick))
    for opponent, deals in (("greedy", 40), ("random", 20)):
        played = duel("heuristic", opponent, deals=deals, seed=5, chunk=10, workers=1)
        assert entry.against[opponent].points == pytest.approx(played.points_estimate)
        assert entry.against[opponent].win_rate == pytest.approx(played.win_estimate)
    assert entry.estimate == entry.against["greedy"].points
    assert entry.seconds_per_move > 0

    quick["suite"]["score"] = "wins"
    assert only(benchmark("heuristic", **quick)).estimate == entry.against["greedy"].win_rate


def test_the_opponent_scores_exactly_nothing_under_any_name(quick):
    shutil.copy(FIRST_FOLDER / "standard.points.safetensors", "copy.safetensors")
    quick["suite"]["opponents"] = [{"spec": "champion-v1", "deals": 10}]
    agents = ["champion-v1", "copy.safetensors", "champion-v1:stop=always"]
    itself, copy, other = benchmark(agents, **quick).entries
    assert itself.estimate == copy.estimate == (0, 0, 0)
    assert other.estimate.low < other.estimate.high
    assert itself.fingerprint == copy.fingerprint is not None


def test_exact_scores_are_exploitabilities_and_a_set_has_students_interval(exact):
    runs = ["random", "greedy", "heuristic"]
    alone, together = benchmark({"one": "random", "set": runs}, **exact).entries
    assert alone.score == pytest.approx(0.945238, abs=1e-6)
    assert alone.score_ci95 == [alone.score] * 2

    figures = [exact_exploitability(run, rules="tiny").points for run in runs]
    assert [run["score"] for run in together.runs] == pytest.approx(figures)
    low, high = stats.t.interval(0.95, 2, np.mean(figures), stats.sem(figures))
    assert together.estimate == pytest.approx((np.mean(figures), max(low, 0), high))


@pytest.mark.parametrize("kind", ["quick", "exact"])
def test_workers_change_nothing_and_a_failure_costs_no_other_result(kind, request):
    options = request.getfixturevalue(kind)
    agents = {
        "sound": ["mine.py:Nth", "greedy"],
        "broken": ["heuristic", "mine.py:Faulty:fault=raise"],
    }
    here = benchmark(agents, **options)
    sound, broken = here.entries
    assert sound.score == only(benchmark([agents["sound"]], **options)).score
    assert broken.score is None
    assert "raised RuntimeError" in broken.failure
    assert [run["score"] is None for run in broken.runs] == [False, True]

    del agents["broken"]  # Each run of a duel starts workers of its own, which takes seconds.
    agents["sound"] = agents["sound"] if kind == "exact" else "mine.py:Nth"
    in_workers = benchmark(agents, **options | {"workers": 2})
    assert in_workers.to_dict() == benchmark(agents, **options).to_dict()


def test_an_exact_suite_survives_agents_that_hang_or_have_no_exact_figure(exact):
    agents = ["mine.py:Faulty:fault=hang", "montecarlo:worlds=1"]
    *failed, sound = benchmark([*agents, "random"], time_limit=2, **exact).entries
    problems = ["ran past the time limit", "answered the same view in two"]
    assert all(words in entry.failure for words, entry in zip(problems, failed, strict=True))
    assert sound.score == pytest.approx(0.945238, abs=1e-6)


@pytest.mark.filterwarnings("ignore:.*out of my depth")
@pytest.mark.parametrize("kind", ["quick", "exact"])
def test_warnings_stay_with_their_entry_even_when_resumed(kind, request):
    options = request.getfixturevalue(kind) | {"out": "out"}
    for _ in range(2):
        result = benchmark(["greedy", "mine.py:Faulty:fault=warn"], **options)
        heard = ["out of my depth" in " ".join(entry.warnings) for entry in result.entries]
        assert heard == [False, True]
        assert all("out of my depth" in form for form in (str(result), result.to_latex()))


def test_an_interrupted_benchmark_resumes_to_the_same_result(quick, monkeypatch):
    monkeypatch.setattr("koikoi_agents.arena.results.pairings.Pairing.replayed", 1)
    whole = benchmark("mine.py:Gated", **quick).to_dict()
    all_moves = Path("moves").stat().st_size
    Path("gate").touch()
    with pytest.raises(KeyboardInterrupt):
        benchmark("mine.py:Gated", out="out", **quick)
    Path("gate").unlink()
    Path("moves").unlink()
    assert benchmark("mine.py:Gated", out="out", **quick).to_dict() == whole
    assert 0 < Path("moves").stat().st_size < all_moves
    assert json.loads(Path("out/results.json").read_text()) == whole


@pytest.mark.parametrize("kind", ["quick", "exact"])
def test_a_folder_gains_agents_and_refuses_one_that_has_changed(kind, request, mine):
    options = request.getfixturevalue(kind) | {"out": "out"}
    first = only(benchmark("mine.py:Gated", **options))
    assert benchmark(["greedy", "mine.py:Gated"], **options).entries[1].to_dict() == first.to_dict()

    mine.write_text(mine.read_text() + "# better now\n")
    before = sorted(Path("out").rglob("*"))
    with pytest.raises(KoiKoiError, match=r"is not the agent that .*mine\.py has changed"):
        benchmark(["random", "mine.py:Gated"], **options)
    assert sorted(Path("out").rglob("*")) == before


def test_a_folder_serves_one_suite_and_nothing_else(quick, exact):
    benchmark("greedy", out="out", **exact)
    with pytest.raises(KoiKoiError, match="holds a benchmark with other settings"):
        benchmark("greedy", out="out", **quick)
    with pytest.raises(KoiKoiError, match="holds no benchmark"):
        benchmark("greedy", out=".", **quick)
    with pytest.raises(KoiKoiError, match="workers must be"):
        benchmark("greedy", out="new", **quick | {"workers": 0})
    assert not Path("new").exists()

    (stored,) = Path("out").rglob("exploitability.json")
    stored.write_text(stored.read_text().replace('"points": ', '"points": -'))
    with pytest.raises(KoiKoiError, match=r"exploitability\.json is damaged"):
        benchmark("greedy", out="out", **exact)


def test_search_is_added_on_request_and_kept(quick, monkeypatch):
    quick["suite"] |= {"rules": "tiny", "search_deals": 2}
    assert only(benchmark("mine.py:Gated", out="out", **quick)).search is None
    found = search_exploitability("mine.py:Gated", rules="tiny", deals=2, seed=5, workers=1)
    for _ in range(2):
        result = benchmark("mine.py:Gated", search=True, out="out", **quick)
        assert only(result).search == pytest.approx((found.points, *found.points_ci95))
        assert set(found.warnings) <= set(result.warnings)
        assert "search gains" in result.to_markdown()
        monkeypatch.setattr("koikoi_agents.benchmarking.running.search_exploitability", None)


def save_run(folder, seed):
    Path(folder).mkdir(parents=True)
    random_weights(seed).save(Path(folder, "weights.safetensors"))


def test_a_set_of_runs_is_one_entry_and_each_run_takes_its_options(quick):
    for seed in (1, 2, 3):
        save_run(f"set/seed-{seed}", seed)
    RunSet(Path("set"), [1, 2], [1], {}).save()
    with pytest.raises(KoiKoiError, match="has not finished 1 of its 2 runs"):
        benchmark("set", **quick)

    RunSet(Path("set"), [1, 2], [1, 2], {}).save()
    specs = [f"{Path('set', f'seed-{seed}')}:stop=always" for seed in (1, 2)]
    together, *apart = benchmark(["set:stop=always", *specs], **quick).entries
    assert (together.name, [run["spec"] for run in together.runs]) == ("set:stop=always", specs)
    assert together.score == pytest.approx(np.mean([entry.score for entry in apart]))
    assert together.fingerprint not in (None, *(entry.fingerprint for entry in apart))


def test_any_folder_of_agents_is_a_set_and_says_what_is_doubtful(quick):
    save_run("greedy/first", 1)
    assert only(benchmark("greedy", **quick)).fingerprint is None  # The built-in name wins.
    assert "has one run" in only(benchmark("./greedy", **quick)).warnings[0]

    shutil.copy("greedy/first/weights.safetensors", "greedy/second.safetensors")
    Path("greedy/crashed").mkdir()
    Path("greedy/notes.txt").touch()
    entry = only(benchmark(Path("greedy"), **quick))
    assert len(entry.runs) == 2
    assert "crashed holds no agent" in entry.warnings[0]
    assert "are the same agent" in entry.warnings[1]


def test_an_agent_that_is_named_twice_is_measured_once(quick):
    alone, again = benchmark(["greedy", "greedy"], out="out", **quick).entries
    assert (alone.name, again.name) == ("greedy", "greedy (entry 2)")
    assert alone.estimate == again.estimate
    assert len(list(Path("out/agents").iterdir())) == 1


def test_objects_are_agents_and_runs_too(quick):
    objects = [load("greedy"), load("heuristic")]
    by_object, by_spec = benchmark({"a": objects, "b": ["greedy", "heuristic"]}, **quick).entries
    assert by_object.estimate == by_spec.estimate


@pytest.mark.parametrize(
    ("agents", "options", "words"),
    [
        ([], {}, "name an agent"),
        ([[]], {}, "has no runs"),
        ({"two\nlines": "greedy"}, {}, "a name is one line"),
        (".", {}, "holds no agent"),
        ("greedy", {"suite": "standard-v2"}, "did you mean 'standard-v1'"),
        ("greedy", {"suite": "small-v1", "search": True}, "no column for the search"),
        ("greedy", {"suite": {}}, "needs opponents"),
        ("greedy", {"suite": {"deals": 5}}, "unknown key 'deals'"),
        ("greedy", {"suite": {"opponents": ["greedy"]}}, "opponents must be as in"),
        ("greedy", {"suite": {"opponents": [{"spec": "greedy"}]}}, "deals must be"),
        ("greedy", {"suite": {"opponents": [{"deals": 5}]}}, "needs a spec"),
        ("greedy", {"suite": {"rules": {"rounds": 2}}}, "state every rule, or add base"),
    ],
)
def test_mistakes_are_named(agents, options, words):
    with pytest.raises(KoiKoiError, match=words):
        benchmark(agents, **options)


def test_an_exact_score_says_what_it_assumed_and_how_it_splits_by_dealer(exact, tmp_path):
    found = exact_exploitability("greedy", rules="tiny")
    for _ in range(2):  # The second time, it comes from the folder.
        result = benchmark("greedy", out=tmp_path / "kept", **exact)
        (entry,) = result.to_dict()["entries"]
        assert entry["assumptions"] == found.assumptions
        halves = [entry["best_response"][f"points_as_{key}"] for key in ("dealer", "non_dealer")]
        assert halves == [found.as_dealer, found.as_non_dealer]
        assert f"{found.as_non_dealer:+.2f}\n" in f"{result}\n"
