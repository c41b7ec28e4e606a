import itertools
import json
import random
import subprocess
import sys
import threading
import tracemalloc
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

from koikoi_agents import duel, from_policy, load
from koikoi_agents.arena.matches.plan import Plan
from koikoi_app.cli import main
from koikoi_env import KoiKoiError, Rules
from koikoi_env.records import read_records


def test_the_figures_are_those_of_the_recorded_games(tmp_path):
    rules = Rules.load("nintendo", rounds=3)
    result = duel("greedy", "random", deals=40, rules=rules, workers=1, record=tmp_path / "games")
    records = list(read_records(tmp_path / "games"))
    scores = np.array([each.replay().scores[each.players.index("greedy")] for each in records])
    assert (result.deals, len(records)) == (40, 80)
    assert result.points == scores.mean()
    assert (result.win_rate, result.draw_rate) == ((scores > 0).mean(), (scores == 0).mean())

    first_deals = [record.rounds[0].deal for record in records]
    assert first_deals[::2] == first_deals[1::2]
    assert len(set(first_deals)) == 40
    assert [record.players[0] for record in records] == ["greedy", "random"] * 40
    with pytest.raises(KoiKoiError, match="already exists"):
        duel("greedy", "random", workers=1, record=tmp_path / "games")


@pytest.mark.parametrize(
    ("a", "b", "games", "said"),
    [
        ("greedy", "greedy", 30, "holds each once"),
        ("greedy", "greedy:stop=always", 60, "holds each twice"),
        ("random", "random", 60, None),
    ],
)
def test_no_match_is_recorded_twice_unnoticed(tmp_path, a, b, games, said):
    result = duel(a, b, deals=30, chunk=10, workers=1, record=tmp_path / "games")
    records = list(read_records(tmp_path / "games"))
    assert len(records) == games
    assert len({record.rounds[0].deal for record in records}) == 30
    about_records = [sentence for sentence in result.warnings if "record" in sentence]
    assert [said in sentence for sentence in about_records] == [True] * bool(said)


def test_matches_that_go_alike_by_chance_are_all_recorded(tmp_path):
    for seed in range(12):
        file = tmp_path / str(seed)
        duel("random", "random", rules="tiny", deals=8, seed=seed, workers=1, record=file)
        assert len(list(read_records(file))) == 16


def test_duels_in_threads_repeat_and_leave_stdout_alone(user, capsys):
    def play(seed):
        result = duel(user("Wayward"), "random", deals=6, chunk=3, seed=seed, workers=1)
        print("result", seed)
        return result.to_dict()

    stdout, interval = sys.stdout, sys.getswitchinterval()
    sys.setswitchinterval(1e-5)
    try:
        with ThreadPoolExecutor(4) as threads:
            together = list(threads.map(play, range(8)))
    finally:
        sys.setswitchinterval(interval)
    assert sys.stdout is stdout
    assert capsys.readouterr().out.count("result") == 8
    assert together == list(map(play, range(8)))


def test_a_duel_is_interrupted_in_mid_match():
    asked = itertools.count()
    rules = Rules.load(rounds=1000)
    with pytest.raises(InterruptedError):
        duel("greedy", "random", rules=rules, workers=1, interrupt=lambda: next(asked) == 50)
    assert next(asked) == 51


def test_greedy_beats_random_by_the_known_margin():
    result = duel("greedy", "random", deals=30_000, workers=1)
    assert result.points == pytest.approx(2.41, abs=0.1)
    assert result.winner == "greedy"


def test_luck_cancels_in_a_mirror_match_but_the_agents_chance_does_not():
    mirror = duel("greedy", "greedy", deals=50, workers=1)
    assert (mirror.points, mirror.points_ci95, mirror.winner) == (0, [0, 0], None)
    assert "not separated" in str(mirror)
    low, high = duel("random", "random", deals=50, workers=1).points_ci95
    assert high - low > 1


def test_the_seed_alone_decides_a_duel_of_built_in_agents():
    def figures(**options):
        return duel("random", "greedy:stop=4", deals=50, workers=1, **options).figures()

    assert figures(chunk=7) == figures(chunk=50) != figures(chunk=50, seed=1)


def test_workers_change_nothing_even_for_an_object_or_a_spec_with_its_own_chance(user):
    agents = load(user("Wayward")), user("Wayward")
    here, there = (duel(*agents, deals=24, chunk=3, workers=n) for n in (1, 2))
    assert here.to_dict() == there.to_dict()


def test_the_callers_random_state_is_left_alone(user):
    agent = load(user("Wayward"))
    random.seed(1)
    np.random.seed(1)
    duel(agent, "random", deals=2, workers=1)
    assert random.random() == random.Random(1).random()
    assert np.random.random() == np.random.RandomState(1).random()


def test_no_instance_sees_both_seats(user):
    spy = load(user("Spy"))
    assert duel(spy, user("Spy"), deals=4, chunk=4, workers=1).points == 0
    assert duel(spy, spy, deals=4, chunk=4, workers=1).points == 0


def test_a_script_needs_no_main_guard_and_may_pass_a_lambda(tmp_path):
    script = tmp_path / "script.py"
    script.write_text(
        "from koikoi_agents import duel, from_policy\n"
        "agent = from_policy(lambda observation, mask: mask.argmax())\n"
        "print(duel(agent, 'random', deals=8, chunk=8).points)\n"
    )
    printed = subprocess.run([sys.executable, script], capture_output=True, check=True).stdout
    agent = from_policy(lambda observation, mask: mask.argmax())
    assert float(printed) == duel(agent, "random", deals=8, workers=1).points


def test_an_agent_that_cannot_be_pickled_plays_here_or_is_told_why_not(user):
    agent = load(user("First"))
    agent.lock = threading.Lock()
    with pytest.warns(UserWarning, match="cannot be pickled"):
        result = duel(agent, "greedy", deals=5)
    assert result.points == duel(user("First"), "greedy", deals=5, workers=1).points
    with pytest.raises(KoiKoiError, match=r"First cannot be pickled.*workers=1"):
        duel(agent, "greedy", workers=2)


def test_early_stopping_ends_a_clear_duel_and_plays_out_an_even_one():
    clear = duel("greedy", "random", deals=1_000_000, stop_early=True, workers=1)
    assert (clear.winner, clear.deals) == ("greedy", 100)
    assert "stopped early" in str(clear)
    even = duel("random", "random", deals=1000, chunk=100, stop_early=True, workers=1)
    assert (even.winner, even.deals) == (None, 1000)


def test_few_deals_still_make_many_chunks_and_long_matches_small_ones():
    assert len(Plan(rules=Rules.load(), deals=20).chunks()) == 20
    assert Plan(rules=Rules.load(rounds=1000), deals=10**6).chunk == 2


def test_a_duel_keeps_nothing_for_each_deal():
    def peak(deals):
        tracemalloc.start()
        duel("greedy", "random", deals=deals, chunk=2000, workers=1)
        most = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        return most

    peak(1)
    assert peak(40_000) - peak(4000) < 2 * 36_000


def test_the_command_prints_only_json_on_stdout(user, capfd):
    words = ["--deals", "6", "--seed", "3", "--set", "rounds=2", "--workers", "1", "--json"]
    assert main(["duel", user("Wayward"), "greedy", *words]) == 0
    printed = json.loads(capfd.readouterr().out)
    stored = printed["settings"]
    again = duel(
        *(agent["spec"] for agent in stored["agents"]),
        **{key: stored[key] for key in ("deals", "seed", "rules", "chunk", "stop_early")},
        workers=1,
    )
    assert printed == again.to_dict()
    assert len(stored["agents"][0]["fingerprint"]) == 64


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        ("greedy random --deals 0", "deals must be"),
        ("greedy random --deals many", "deals must be"),
        ("greedy random --deals 1e12", "to 100,000,000"),
        ("greedy random --seed -1", "seed must be"),
        ("greedy random --workers 0", "workers must be"),
        ("greedy random --time-limit nan", "time_limit must be"),
        ("gredy random", "did you mean 'greedy'"),
    ],
)
def test_a_mistake_gets_one_line(words, cause, capsys):
    assert main(["duel", *words.split()]) == 2
    [line] = capsys.readouterr().err.splitlines()
    assert cause in line
