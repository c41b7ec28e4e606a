"""A match outlives its server, and the file that holds it is only ever data."""

import itertools
import json
import shutil
import subprocess
import sys
import threading
from contextlib import ExitStack, closing
from pathlib import Path
from urllib.request import ProxyHandler, Request, build_opener

import platformdirs
import pytest

from koikoi_app.table import record_folder
from koikoi_app.table.match import Waiting
from koikoi_env import KoiKoiError, Rules
from koikoi_env.core import jit
from koikoi_env.records import read_records
from table_page import choice, is_over, match_where

Session = pytest.importorskip("koikoi_app.table.session", exc_type=ImportError).Session

SAMPLES = Path(__file__).parents[2] / "samples"
SAMPLE = SAMPLES / "table-v2.json"


def ask(session, name, **fields):
    return getattr(session, name)({"revision": session.state()["revision"]} | fields)


def step(session):
    if session.match.waiting is Waiting.PERSON:
        return ask(session, "move", action=choice(session.match.view))
    return ask(session, "advance")


def table_of(state):
    """A state, less what only a restart adds to it."""
    extras = "passed_over", "next_choices"
    match = {key: value for key, value in state["match"].items() if key not in extras}
    return state | {"match": match, "frames": []}


def leave_a_match(maker, **rules):
    with closing(Session(maker)) as session:
        ask(session, "new", opponent=maker.opponents[0], rules=rules)
        return table_of(step(session))


def test_a_restart_after_every_step_changes_nothing(make_maker):
    rules = {"base": "medium", "rounds": 3, "yaku": {"two": {"cards": "chaff", "needed": 2}}}
    rules["points"] = {"two": 1}
    state = leave_a_match(make_maker(), **rules)
    while state["match"]["waiting"] != "nobody":
        with closing(Session(make_maker(None, seed=None))) as session:
            assert table_of(session.state()) == state
            state = table_of(step(session))
    with closing(Session(make_maker(None, seed=None))) as session:
        assert table_of(session.state()) == state  # The result, and where its record is.
    unbroken = match_where(make_maker(), Rules.load(rules), is_over)
    assert list(read_records(make_maker().folder.path)) == [unbroken.record]


def test_a_killed_server_has_lost_nothing(make_maker):
    words = "play", "greedy", "--port", "0", "--no-browser", "--out", make_maker().folder.path
    command = [sys.executable, "-m", "koikoi_app", *words]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as server:
        try:
            url, direct = server.stdout.readline().split()[4], build_opener(ProxyHandler({}))
            revision = json.load(direct.open(f"{url}api/state"))["revision"]
            body = json.dumps({"revision": revision, "opponent": "greedy", "rules": {}}).encode()
            request = Request(f"{url}api/new", body, {"Content-Type": "application/json"})
            state = json.load(direct.open(request))
            with closing(Session(make_maker())) as beside:
                assert beside.match is None  # The running table has it locked.
        finally:
            server.kill()
    with closing(Session(make_maker(seed=None))) as session:
        assert json.loads(json.dumps(table_of(session.state()))) == state


@pytest.mark.parametrize(
    "tables",
    [
        [("greedy", 8048, False), ("greedy", 8049, False)],
        [("greedy", 8048, False), ("greedy", 0, True)],
        [("greedy", 0, True), ("random", 0, True)],
        [("greedy", 0, False), ("random", 0, False)],
    ],
)
def test_tables_in_one_folder_find_their_own_matches_in_any_order(make_maker, tables):
    new_ports = itertools.count(40_000)

    def start(stack, number):
        opponent, port, any_port = tables[number]
        session = Session(make_maker(opponent), port or next(new_ports), any_port)
        return stack.enter_context(closing(session))

    with ExitStack() as stack:
        sessions = [start(stack, number) for number in (0, 1)]
        for session in sessions:
            ask(session, "new", opponent="greedy", rules={})
    for order in (1, 0), (0, 1), (0, 1), (1, 0):
        with ExitStack() as stack:
            for number in order:
                assert start(stack, number).revision == sessions[number].revision


def test_an_empty_table_is_never_preferred_to_a_match(make_maker):
    maker = make_maker()
    with closing(Session(maker, 40_000, True)) as first, closing(Session(maker, 40_000)) as second:
        revision = ask(first, "new", opponent="greedy", rules={})["revision"]
    empty = {"format": "koikoi-table", "version": 2, **second.owner._asdict()}  # as 0.3.0 left it
    (maker.folder.path / ".table" / "2.json").write_text(json.dumps(empty))
    with closing(Session(maker, 40_000)) as session:
        assert session.revision == revision


def test_tables_that_start_at_the_same_moment_find_their_own_matches(make_maker, monkeypatch):
    makers = make_maker("greedy"), make_maker("random")
    with closing(Session(makers[0])) as first, closing(Session(makers[1])) as second:
        revisions = [
            ask(s, "new", opponent="greedy", rules={})["revision"] for s in (first, second)
        ]
    started = []
    starting = threading.Thread(target=lambda: started.append(Session(makers[1])))

    def offers_while_the_other_starts(_):
        if not starting.ident:
            starting.start()
            starting.join(0.5)
        return True

    monkeypatch.setattr(makers[0], "offers", offers_while_the_other_starts)
    with closing(Session(makers[0])) as first:
        starting.join()
        with closing(started[0]) as second:
            assert [first.revision, second.revision] == revisions


def test_a_lone_table_keeps_its_match_on_another_port(make_maker):
    state = leave_a_match(make_maker())
    with closing(Session(make_maker("random"), 9000)) as session:
        assert table_of(session.state()) == state


@pytest.mark.parametrize(
    ("command", "passed_over", "offered"),
    [
        (("greedy", None, 0), [], ("random", "tournament")),
        ((None, None, None), [], ("random", "tournament")),
        (("random", Rules.load("tournament"), 0), [], ("random", "tournament")),
        (("heuristic", None, 0), ["opponent"], ("heuristic", "tournament")),
        (("greedy", Rules.load("house"), 1), ["rules", "seed"], ("random", "house")),
    ],
)
def test_what_is_newly_named_is_told_and_offered(make_maker, command, passed_over, offered):
    with closing(Session(make_maker("greedy"))) as session:
        ask(session, "new", opponent="random", rules={"base": "tournament"})
    for _ in range(2):
        with closing(Session(make_maker(*command))) as session:
            match = session.state()["match"]
        opponent, rulebook = match["next_choices"].values()
        assert (match["passed_over"], opponent, rulebook["name"]) == (passed_over, *offered)


def test_a_seeded_series_goes_on_after_a_restart(make_maker):
    leave_a_match(make_maker())
    maker = make_maker()
    expected = [maker.deal("greedy", Rules.load()).setup for _ in range(2)][1]
    with closing(Session(make_maker())) as session:
        ask(session, "new", opponent="greedy", rules={})
        assert session.match.setup == expected


def test_choices_are_remembered_unless_the_command_line_names_others(make_maker):
    with closing(Session(make_maker())) as session:
        ask(session, "new", opponent="random", rules={"base": "tiny"})
        while not is_over(session.match):
            step(session)
    for maker, expected in [
        (make_maker(None), ("random", "tiny")),
        (make_maker("random", Rules.load("house")), ("random", "house")),
    ]:
        with closing(Session(maker)) as session:
            first = session.state()["match"]["next_choices"]
            assert (first["opponent"], first["rulebook"]["name"]) == expected
            assert ask(session, "new", opponent="greedy", rules={})["match"]["record"] is None
            assert session.match.setup.number == 0  # A seed's series begins again.
            while not is_over(session.match):
                step(session)


def test_only_the_command_line_starts_code(make_maker, tmp_path, caplog):
    agent, ran = tmp_path / "agent.py", tmp_path / "ran"
    agent.write_text(
        f"open({str(ran)!r}, 'w').close()\n"
        "class Mine:\n    def act(self, view): return view.legal_actions()[0]\n"
    )
    state = leave_a_match(make_maker(f"{agent}:Mine"))
    ran.unlink()
    caplog.set_level("INFO", "koikoi")
    assert leave_a_match(make_maker())["match"]["opponent"] == "greedy"
    assert "is unfinished: the command that began it" in caplog.text
    assert not ran.exists()
    with closing(Session(make_maker(f"{agent}:Mine"))) as session:
        assert table_of(session.state()) == state
        while not is_over(session.match):
            step(session)
    with closing(Session(make_maker())), closing(Session(make_maker())) as session:
        assert session.state()["match"]["result"]
        assert type(session.match.opponent).__name__ != "Mine"


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        (None, "not valid JSON"),
        ({"format": "other"}, "it lacks"),
        ({"version": 3}, "newer format"),
        ({"rules": "rules.toml"}, "must be a table"),
        ({"actions": [48]}, "the legal actions are"),
        ({"named": 3}, "named must be"),
        ({"round": 9}, "round must be"),
    ],
)
def test_a_file_that_cannot_be_used_is_named_and_left_alone(maker, caplog, change, cause):
    path = maker.folder.path / ".table" / "1.json"
    text = json.dumps(json.loads(SAMPLE.read_text()) | change) if change else "{"
    path.parent.mkdir()
    path.write_text(text)
    leave_a_match(maker)
    assert cause in caplog.text
    assert path.read_text() == text


@pytest.mark.parametrize("name", ["table-v1.json", "table-v2.json"])
def test_the_samples_open_and_are_written_again(maker, name):
    (maker.folder.path / ".table").mkdir()
    path = Path(shutil.copy(SAMPLES / name, maker.folder.path / ".table" / "1.json"))
    with closing(Session(maker, 8048)) as session:
        view = session.match.view
    assert (view.round, view.scores, view.hand) == (2, (-3, 3), (18, 22, 30, 41, 42, 47))
    assert json.loads(path.read_text()) == json.loads(SAMPLE.read_text()) | (
        {"named": {}} if "v1" in name else {}
    )


def test_a_finished_match_of_version_1_shows_its_result_and_is_not_saved_twice(maker):
    match = match_where(maker, Rules.load(rounds=3), is_over)
    actions = [action for round in match.rounds for action in round.actions]
    end = {"game_seed": match.setup.game_seed, "actions": actions, "round": 3, "saved": True}
    path = maker.folder.path / ".table" / "1.json"
    path.parent.mkdir()
    path.write_text(json.dumps(json.loads((SAMPLES / "table-v1.json").read_text()) | end))
    with closing(Session(maker)) as session:
        assert session.state()["match"]["paid"] == [round.points for round in match.rounds]
    assert not list(maker.folder.path.glob("*.jsonl"))


def test_a_full_disk_leaves_no_broken_record_and_a_restart_saves_it(maker, monkeypatch):
    def full(*_):
        raise OSError(28, "No space left on device")

    with closing(Session(maker)) as session, monkeypatch.context() as patch:
        patch.setattr(record_folder, "atomic_write", full)
        state = ask(session, "new", opponent="greedy", rules={"base": "tiny"})
        with pytest.raises(KoiKoiError, match="not over"):
            ask(session, "record")
        while not is_over(session.match):
            state = step(session)
    assert "No space left" in state["match"]["save_problem"]
    assert not list(maker.folder.path.glob("*.jsonl"))
    with closing(Session(maker)) as restarted:
        ask(restarted, "save")
    assert list(read_records(maker.folder.path)) == [session.match.record]


def test_on_windows_matches_stay_where_they_were_and_outside_the_cache(monkeypatch, tmp_path):
    monkeypatch.delenv("NUMBA_CACHE_DIR", raising=False)
    monkeypatch.setattr("platformdirs.windows.get_win_folder", lambda name: str(tmp_path / name))
    monkeypatch.setattr(platformdirs, "PlatformDirs", platformdirs.windows.Windows)
    records = record_folder.default_path()
    assert records == tmp_path / "CSIDL_LOCAL_APPDATA" / "koikoi" / "koikoi" / "records"
    assert jit.cache_folder().is_relative_to(tmp_path)
    assert not records.is_relative_to(jit.cache_folder())
