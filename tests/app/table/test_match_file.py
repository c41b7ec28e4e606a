"""A match outlives its server, and the file that holds it is only ever data."""

import json
import shutil
import subprocess
import sys
from contextlib import closing
from pathlib import Path
from urllib.request import ProxyHandler, Request, build_opener

import platformdirs
import pytest

from koikoi_app.table import record_folder, replies
from koikoi_app.table.match import Waiting
from koikoi_env import KoiKoiError, Rules
from koikoi_env.core import jit
from koikoi_env.records import read_records
from table_page import choice, is_over, match_where

Session = pytest.importorskip("koikoi_app.table.session", exc_type=ImportError).Session

SAMPLE = Path(__file__).parents[2] / "samples" / "table-v1.json"


def ask(session, name, **fields):
    return getattr(session, name)({"revision": session.state()["revision"]} | fields)


def step(session):
    if session.match.waiting is Waiting.PERSON:
        return ask(session, "move", action=choice(session.match.view))
    return ask(session, "advance")


def leave_a_match(maker, **rules):
    with closing(Session(maker)) as session:
        ask(session, "new", opponent=maker.opponents[0], rules=rules)
        return step(session) | {"frames": []}


def test_a_restart_after_every_step_changes_nothing(make_maker):
    rules = {"base": "medium", "rounds": 3, "yaku": {"two": {"cards": "chaff", "needed": 2}}}
    rules["points"] = {"two": 1}
    state = leave_a_match(make_maker(), **rules)
    while state["match"]["waiting"] != "nobody":
        with closing(Session(make_maker(None, seed=None))) as session:
            assert session.state() == state
            state = step(session) | {"frames": []}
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
    with closing(Session(make_maker())) as session:
        assert json.loads(json.dumps(session.state())) == state


def test_two_tables_in_one_folder_keep_a_match_each(make_maker):
    with closing(Session(make_maker())) as first, closing(Session(make_maker())) as second:
        ask(first, "new", opponent="greedy", rules={})
        ask(second, "new", opponent="random", rules={})
    with closing(Session(make_maker())) as first, closing(Session(make_maker())) as second:
        assert {first.match.name, second.match.name} == {"greedy", "random"}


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
        (make_maker("greedy", Rules.load("house")), ("greedy", "house")),
    ]:
        with closing(Session(maker)) as session:
            first = replies.catalogue(maker, session.last_setup)["first_choices"]
            assert (session.match, first["opponent"], first["rulebook"]["name"]) == (
                None,
                *expected,
            )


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
    assert "name that agent to carry it on" in caplog.text
    assert not ran.exists()
    with closing(Session(make_maker(f"{agent}:Mine"))) as session:
        assert session.state() == state


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        (None, "not valid JSON"),
        ({"format": "other"}, "it lacks"),
        ({"version": 2}, "newer format"),
        ({"rules": "rules.toml"}, "must be a table"),
        ({"actions": [48]}, "the legal actions are"),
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


def test_the_sample_opens_and_is_written_again(maker):
    (maker.folder.path / ".table").mkdir()
    path = Path(shutil.copy(SAMPLE, maker.folder.path / ".table" / "1.json"))
    with closing(Session(maker)) as session:
        view = session.match.view
    assert (view.round, view.scores, view.hand) == (2, (-3, 3), (18, 22, 30, 41, 42, 47))
    assert json.loads(path.read_text()) == json.loads(SAMPLE.read_text())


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
