import pickle

import pytest

from koikoi_agents import duel, tournament
from koikoi_agents.arena import AgentFailedError
from koikoi_env import KoiKoiError, Rules
from koikoi_env.records import read_records

MOON = 28


def failure_of(agent, **options):
    with pytest.raises(AgentFailedError) as caught:
        duel("random", agent, deals=20, chunk=10, **options)
    assert str(pickle.loads(pickle.dumps(caught.value))) == str(caught.value.failure)
    return caught.value.failure


@pytest.mark.parametrize("kind", ["Faulty", "FaultyBatch"])
@pytest.mark.parametrize(
    ("fault", "problem"),
    [
        ("raise", "raised RuntimeError (arena_agents.py, line"),
        ("library", "raised LinAlgError (arena_agents.py, line"),
        ("exit", "raised SystemExit"),
        ("cancel", "raised GeneratorExit"),
        ("illegal", "moved illegally: action 49 (koi-koi) is not legal now"),
        ("nothing", "moved illegally: action None"),
    ],
)
def test_a_failure_names_the_agent_and_the_position(user, kind, fault, problem):
    agent = user(f"{kind}:fault={fault}")
    failure = failure_of(agent, rules=Rules.load("nintendo"), workers=1)
    assert (failure.agent, failure.opponent) == (agent, "random")
    assert failure.problem.startswith(problem)
    assert MOON in failure.game().legal_actions()


@pytest.mark.parametrize(
    ("agent", "problem"),
    [
        ("Faulty:fault=hang", "ran past the time limit of 1 s"),
        ("FaultyBatch:fault=crash", "killed its worker (exit status 7)"),
    ],
)
def test_a_hang_or_a_crash_is_traced_to_the_same_position_as_an_exception(user, agent, problem):
    failure = failure_of(user(agent), workers=1, time_limit=1)
    raised = failure_of(user("Faulty:fault=raise"), workers=1)
    assert failure.problem.startswith(problem)
    assert (failure.seed, failure.actions) == (raised.seed, raised.actions)


def test_a_failure_that_needs_a_batch_is_still_a_failure(user):
    assert "in a batch of" in failure_of(user("OnlyAlone:fault=raise"), workers=1).problem


def test_the_time_limit_is_for_a_move_and_not_for_a_batch(user):
    slow = duel(user("OnlyAlone:fault=slow"), "random", deals=8, chunk=8, workers=1, time_limit=1)
    assert slow.points == duel(user("First"), "random", deals=8, workers=1).points


def test_an_agent_whose_file_changes_during_play_fails(tmp_path):
    (tmp_path / "restless.py").write_text(
        "class Agent:\n"
        "    def act(self, view):\n"
        "        with open(__file__, 'a') as file:\n"
        "            file.write('#')\n"
        "        return view.legal_actions()[0]\n"
    )
    failure = failure_of(f"{tmp_path / 'restless.py'}:Agent", workers=1)
    assert "not those that play started with" in failure.problem
    assert "restless.py" in failure.problem.partition("started with")[2]
    with pytest.raises(KoiKoiError, match="before it was given a position"):
        failure.game()


def test_the_other_pairings_finish_as_if_the_failing_agent_had_not_entered(user, tmp_path):
    agents = {"greedy": "greedy", "bad": user("Faulty:fault=crash"), "random": "random"}
    options = {"deals": 30, "chunk": 10, "workers": 1}
    result = tournament(agents, out=tmp_path, time_limit=60, **options)
    without = tournament(["greedy", "random"], **options)
    for key in ("standings", "pairings"):
        assert result.to_dict()[key] == without.to_dict()[key]
    assert [(each.agent, each.opponent) for each in result.failures] == [
        ("bad", "greedy"),
        ("bad", "random"),
    ]
    for text in (str(result), (tmp_path / "report.html").read_text()):
        assert "bad, against random, killed its worker" in text

    for record in (records := list(read_records(tmp_path / "failures.jsonl"))):
        game = record.replay()
        assert record.players[game.player] == "bad"
        assert MOON in game.legal_actions()
    assert len(records) == 2
    assert tournament(agents, out=tmp_path, **options).failures == result.failures
