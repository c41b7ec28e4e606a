import json
import shlex
import sys
from pathlib import Path

import numpy as np
import pytest

from koikoi_agents import duel, tournament
from koikoi_agents.arena import AgentFailedError
from koikoi_app.cli import main
from koikoi_env import Rules
from koikoi_env.records import read_records

MOON = 28
QUICK = {"deals": 20, "chunk": 10, "workers": 1}
BOT = """
import json, sys, time
with open("starts", "a") as file:
    file.write("+")
for line in sys.stdin:
    legal = json.loads(line)["legal_actions"]
    if 28 in legal and sys.argv[1] == "hang":
        time.sleep(300)
    print("pardon?" if 28 in legal else legal[0], flush=True)
"""


@pytest.fixture
def bot(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("bot.py").write_text(BOT)
    return f"cmd:{shlex.quote(sys.executable)} -S bot.py"


def numbers(result):
    return result.points, result.win_rate, result.illegal_a, result.illegal_b


def positions(result):
    return [(answer.seed, answer.actions) for answer in result.bad_answers]


def test_a_random_move_stands_in_and_is_counted(user, tmp_path):
    agent = user("Faulty:fault=illegal")
    result = duel("greedy", agent, on_illegal="random", record=tmp_path / "games", **QUICK)
    stood_in = [
        action == game.legal_actions()[0]
        for record in read_records(tmp_path / "games")
        for game, action in record.steps()
        if record.players[game.player] == agent and MOON in game.legal_actions()
    ]
    assert (result.illegal_a, result.illegal_b) == (0, len(stood_in))
    assert 0 < np.mean(stood_in) < 1
    assert f"{agent} gave {len(stood_in)} illegal" in str(result)
    other_chunks = duel("greedy", agent, on_illegal="random", **QUICK | {"chunk": 7})
    assert numbers(other_chunks) == numbers(result)


def test_the_first_bad_answers_of_each_agent_are_kept_with_their_positions(user, tmp_path):
    agents = {"wrong": user("Faulty:fault=illegal"), "mute": user("FaultyBatch:fault=nothing")}
    options = {"on_illegal": "random", "out": tmp_path, **QUICK}
    result = tournament(agents | {"greedy": "greedy"}, **options)
    for kept in (result.bad_answers, result.duels[0].bad_answers):
        assert sorted(answer.agent for answer in kept) == ["mute"] * 5 + ["wrong"] * 5
    for first in result.bad_answers[::5]:
        assert str(first) in str(result)
        assert str(first) in str(result.duels[0])
    for answer in result.bad_answers:
        assert {"wrong": "action 49", "mute": "action None"}[answer.agent] in answer.problem
        assert MOON in answer.game().legal_actions()
        assert answer.to_dict() in result.to_dict()["bad_answers"]
        assert answer.to_dict() in result.duels[0].to_dict()["bad_answers"]
        assert f"seed={answer.seed}" in (tmp_path / "report.html").read_text()
    assert tournament(agents | {"greedy": "greedy"}, **options).bad_answers == result.bad_answers


@pytest.mark.parametrize("on_illegal", ["random", "forfeit"])
@pytest.mark.parametrize("fault", ["illegal", "nothing", "refuse"])
def test_a_batch_is_judged_game_by_game(user, on_illegal, fault):
    batch, single = (
        duel(user(spec), "random", on_illegal=on_illegal, **QUICK)
        for spec in (f"FaultyBatch:fault={fault}", "Faulty:fault=illegal")
    )
    assert numbers(batch) == numbers(single)
    assert batch.illegal_a > 0
    assert positions(batch) == positions(single)


def test_a_forfeit_is_never_better_than_playing_on(user, tmp_path):
    rules = Rules.load(rounds=2, points={"chaff": 500})
    options = {"rules": rules, "on_illegal": "forfeit", "deals": 1, "workers": 1}
    forfeits = 0
    for seed in range(12):
        quits, stays = (
            duel(user(name), "greedy:stop=never", seed=seed, **options)
            for name in ("Quitter", "First")
        )
        assert quits.points < stays.points if quits.illegal_a else quits.points == stays.points
        assert quits.win_rate <= 1 - quits.illegal_a / 2
        forfeits += quits.illegal_a
    assert forfeits > 5


@pytest.mark.parametrize("correct_luck", [False, True])
def test_a_tournament_counts_forfeits_and_keeps_them(user, tmp_path, correct_luck):
    agents = {"greedy": "greedy", "sloppy": user("Faulty:fault=nothing"), "random": "random"}
    options = {"on_illegal": "forfeit", "correct_luck": correct_luck, "out": tmp_path, **QUICK}
    result = tournament(agents, **options)
    last = result.standings[-1]
    assert (last.name, result.failures) == ("sloppy", [])
    assert last.illegal_answers == result.duels[0].illegal_b + result.duels[2].illegal_a > 0
    assert f"sloppy gave {last.illegal_answers} illegal" in (tmp_path / "report.html").read_text()
    assert tournament(agents, **options).to_dict() == result.to_dict()


def test_an_exception_is_still_a_failure(user):
    with pytest.raises(AgentFailedError, match="raised RuntimeError"):
        duel(user("Faulty:fault=raise"), "random", on_illegal="random", **QUICK)


def test_a_process_for_each_seat_plays_a_whole_duel_as_the_bots_class_does(user, bot, capsys):
    in_python = duel(user("Faulty:fault=nothing"), "random", on_illegal="random", **QUICK)
    here = duel(f"{bot} chat", "random", on_illegal="random", **QUICK)
    assert numbers(here) == numbers(in_python)
    assert positions(here) == positions(in_python)
    assert "'pardon?'" in here.bad_answers[0].problem
    assert Path("starts").read_text() == "++"

    words = "--deals 20 --chunk 10 --workers 1 --on-illegal random --json"
    assert main(["duel", f"{bot} chat", "random", *words.split()]) == 0
    assert json.loads(capsys.readouterr().out) == here.to_dict()
    assert Path("starts").read_text() == "++++"


def test_a_hung_bot_fails_whatever_illegal_answers_mean(bot):
    with pytest.raises(AgentFailedError, match=r"time limit of 0\.5 s") as caught:
        duel(f"{bot} hang", "random", on_illegal="forfeit", time_limit=0.5, **QUICK)
    assert MOON in caught.value.failure.game().legal_actions()
