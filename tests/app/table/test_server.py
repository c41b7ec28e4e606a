import json
import logging
import shutil
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import pytest

from koikoi_app.cli import main
from koikoi_env import CARDS, Rules
from koikoi_env.records import read_records
from table_page import is_over, match_where, play_until


@pytest.fixture
def client(serve, maker):
    """A table at the person's first move."""
    client = serve(maker)
    _, state = client.post("new", opponent="greedy", rules={})
    while state["match"]["waiting"] == "opponent":
        _, state = client.post("advance")
    return client


def first_action(client):
    return client.state()["match"]["actions"][0]


def finish(client):
    while (match := client.state()["match"])["waiting"] != "nobody":
        mine = match["waiting"] == "person"
        status, _ = (
            client.post("move", action=match["actions"][0]) if mine else client.post("advance")
        )
        assert status == 200
    return match


def test_foreign_hosts_and_origins_are_refused(client):
    before = client.state()
    move = json.dumps({"revision": before["revision"], "action": first_action(client)})
    for headers in [
        {"Host": "example.test"},
        {"Host": f"localhost.example.test:{client.port}"},
        {"Host": "192.0.2.1"},
        {"Host": "[::1"},
        {"Host": ""},
        {"Origin": "http://example.test"},
        {"Origin": f"http://127.0.0.1:{client.port + 1}"},
        {"Origin": "null"},
    ]:
        for request in ("GET", "/", None), ("GET", "/api/state", None), ("POST", "/api/move", move):
            status, reply, _ = client.request(*request, headers)
            assert status == 403, headers
            assert "this table" in json.loads(reply)["error"]
    assert client.state() == before


def test_loopback_names_work_on_any_forwarded_port(client):
    for name in "localhost:9000", "[::1]:8048", "127.0.0.1":
        status, _, headers = client.request(
            "GET", "/", None, {"Host": name, "Origin": f"http://{name}"}
        )
        assert status == 200
        assert "default-src 'self'" in headers["Content-Security-Policy"]


def test_a_table_on_every_address_takes_addresses_but_not_names(serve, maker):
    client = serve(maker, "0.0.0.0")
    assert client.request("GET", "/", None, {"Host": "192.0.2.1:8048"})[0] == 200
    assert client.request("GET", "/", None, {"Host": "example.test"})[0] == 403


def test_malformed_and_oversized_requests_leave_the_match_intact(client):
    before = client.state()
    for body, headers, status, cause in [
        (b"{", {}, 400, "not valid JSON"),
        (b"", {}, 400, "not valid JSON"),
        (b"\xff\xfe\xfd", {}, 400, "not valid JSON"),
        (b"[" * 16_000, {}, 400, "not valid JSON"),
        (b"[]", {}, 400, "JSON object"),
        (b"{}", {}, 400, "revision"),
        (b"{}", {"Content-Type": "text/plain"}, 415, "application/json"),
        (b" " * 17_000, {}, 413, "16,384 bytes"),
        (iter([b" " * 9_000] * 2), {}, 413, "16,384 bytes"),
    ]:
        answer, reply, _ = client.request("POST", "/api/move", body, headers)
        assert (answer, cause in json.loads(reply)["error"]) == (status, True), cause
    for action in None, True, "3", 1.5, -1, 50, 10**30, [1], "\ud800", 48:
        status, reply = client.post("move", action=action)
        assert status == 400
        assert "the legal actions are" in reply["error"]
    assert client.post("advance") == (400, {"error": "it is your turn"})
    assert client.request("GET", "/api/move")[0] == 405
    assert client.state() == before


def test_the_page_can_name_neither_files_nor_code(client, tmp_path):
    rules, agent, ran = tmp_path / "rules.toml", tmp_path / "agent.py", tmp_path / "ran"
    rules.write_text("rounds = 2")
    agent.write_text(f"open({str(ran)!r}, 'w')")
    before = client.state()
    for fields, cause in [
        ({"opponent": f"{agent}:Agent"}, "unknown opponent"),
        ({"opponent": f"cmd:{sys.executable} {agent}"}, "unknown opponent"),
        ({"opponent": f"chat:model=m,url={client.url}"}, "unknown opponent"),
        ({"opponent": str(tmp_path / "model.onnx")}, "unknown opponent"),
        ({"opponent": "montecarlo:worlds=1"}, "unknown opponent"),
        ({"opponent": ["greedy"]}, "unknown opponent"),
        ({"rules": str(rules)}, "must be an object"),
        ({"rules": {"base": str(rules)}}, "unknown base preset"),
        ({"rules": {"rounds": 0}}, "rounds must be"),
        ({"rules": {"points": 3}}, "points must be"),
    ]:
        status, reply = client.post("new", **{"opponent": "greedy", "rules": {}} | fields)
        assert (status, cause in reply["error"]) == (400, True), reply
        if "rules" in fields:
            assert client.post("rules", **fields) == (status, reply)
    assert client.post("hint", agent=f"{agent}:Agent")[1]["adviser"] == "champion"
    assert client.post("record") == (400, {"error": "the match is not over"})
    paths = "/scripts/../../server.py", "/text/%2e%2e/%2e%2e/server.py", "/.table/1.json"
    for path in *paths, "/cards/48.png", "/cards/0.png?language=xx":
        assert client.request("GET", path)[0] == 404
    assert not ran.exists()
    assert client.state() == before


def test_a_double_click_moves_once_and_a_stale_tab_not_at_all(client):
    click = {"revision": client.state()["revision"], "action": first_action(client)}
    with ThreadPoolExecutor(2) as pool:
        replies = list(pool.map(lambda _: client.post("move", **click), range(2)))
    assert sorted(status for status, _ in replies) == [200, 409]
    after = client.state()
    assert len(after["match"]["table"]["hand"]) == 7
    for name in "move", "advance", "hint", "new", "save", "record":
        status, reply = client.post(name, **click, opponent="greedy", rules={})
        assert (status, "moved on" in reply["error"]) == (409, True)
    assert client.state() == after


def test_a_tab_is_told_the_steps_that_it_missed(client):
    before = client.state()["revision"]
    _, state = client.post("move", action=first_action(client))
    events = [frame["event"] for frame in state["frames"]]
    while state["match"]["waiting"] != "opponent":
        _, state = client.post("move", action=first_action(client))
        events += [frame["event"] for frame in state["frames"]]
    events += [frame["event"] for frame in client.post("advance")[1]["frames"]]
    _, missed = client.post("since", revision=before)
    assert [frame["event"] for frame in missed["frames"]] == events
    assert client.get("pulse")["revision"] == missed["revision"]
    for unknown in "gone", None, [1]:
        assert client.post("since", revision=unknown) == (200, client.state())


def test_nothing_is_told_or_taken_on_the_opponents_turn(client):
    while client.state()["match"]["waiting"] == "person":
        client.post("move", action=first_action(client))
    match = client.session.match
    theirs = match.game.legal_actions()[0]
    assert client.state()["match"]["actions"] == []
    assert client.post("move", action=theirs) == (400, {"error": "it is not your turn"})
    assert client.post("hint") == (400, {"error": "it is not your turn"})

    before = client.state()
    match.opponent.act = lambda view: 49  # Refusing this would list the opponent's hand.
    problem = "the opponent failed to move: the terminal says why"
    assert client.post("advance") == (500, {"error": problem})
    assert client.state() == before


def test_finished_matches_are_saved_and_never_overwritten(client, maker, monkeypatch):
    monkeypatch.setattr("time.strftime", lambda *_: "noon")
    first = finish(client)
    assert client.post("advance") == (400, {"error": "the match is over"})
    client.post("new", opponent="random", rules={"rounds": 2})
    second = finish(client)
    assert sorted(path.name for path in maker.folder.path.glob("n*")) == [
        "noon-2.jsonl",
        "noon.jsonl",
    ]
    for match in first, second:
        (record,) = read_records(match["record"])
        assert record.finished
        assert record.players == ("you", match["opponent"])
        assert list(record.scores) == match["table"]["scores"]


def test_a_record_that_cannot_be_saved_is_reported(client, maker):
    shutil.rmtree(maker.folder.path)
    maker.folder.path.write_text("in the way")
    match = finish(client)
    assert "cannot write" in match["save_problem"]
    assert "cannot write" in match["keep_problem"]


@pytest.mark.parametrize("adviser", [None, "greedy"])
def test_a_hint_advises_the_move_with_the_best_number(serve, make_maker, adviser):
    client = serve(make_maker(seed=135, adviser=adviser))
    _, state = client.post("new", opponent="greedy", rules={"rounds": 3})
    while not state["match"]["result"]:
        if state["match"]["waiting"] == "opponent":
            _, state = client.post("advance")
            continue
        status, hint = client.post("hint")
        values = {int(action): value for action, value in hint["values"].items()}
        assert (status, hint["trained"], hint["adviser"]) == (200, True, adviser or "champion")
        assert sorted(values) == state["match"]["actions"]
        assert values[hint["action"]] == max(values.values())
        _, state = client.post("move", action=hint["action"])


def test_a_move_made_while_the_adviser_loads_does_not_fail_the_hint(maker, monkeypatch):
    match = match_where(maker, Rules.load("tiny"), lambda match: match.waiting == "person")
    actions = match.view.legal_actions()

    def load_slowly(_):
        play_until(match, is_over)
        return match.opponent

    monkeypatch.setattr("koikoi_app.table.match_maker.load", load_slowly)
    assert sorted(maker.hint(match).values) == list(actions)


def test_a_dropped_opponent_is_closed(client):
    closed = []
    client.session.match.opponent.close = lambda: closed.append("first")
    client.post("new", opponent="random", rules={})
    client.session.match.opponent.close = lambda: closed.append("second")
    client.stop()
    assert closed == ["first", "second"]


def test_the_largest_yaku_table_can_be_dealt_from_the_page(serve, make_maker):
    row = {"name": "役" * 60, "cards": list(range(len(CARDS))), "needed": 9}
    keys = [f"own_{number}" for number in range(40)]
    rules = Rules.load(yaku=dict.fromkeys(keys, row), points=dict.fromkeys(keys, 1))
    client = serve(make_maker(rules=rules))
    offered = client.get("catalogue")["rulebooks"]["given"]["rules"]
    assert client.post("new", opponent="greedy", rules=offered)[0] == 200
    assert client.session.match.game.rules == rules


def test_a_busy_port_is_one_clear_line(client, tmp_path, capsys):
    before = client.state()
    assert main(["play", "greedy", "--port", str(client.port), "--out", str(tmp_path)]) == 2
    assert f"port {client.port} is busy" in capsys.readouterr().err
    assert client.state() == before


def test_the_command_listens_on_loopback(tmp_path, monkeypatch, capsys):
    uvicorn, addresses = pytest.importorskip("uvicorn"), []
    monkeypatch.setattr(uvicorn.Server, "run", lambda _, s: addresses.append(s[0].getsockname()))
    assert main(["play", "greedy", "--port", "0", "--no-browser", "--out", str(tmp_path)]) == 0
    [(address, port)] = addresses
    assert address == "127.0.0.1"
    assert f"http://127.0.0.1:{port}/" in capsys.readouterr().out


def test_the_table_leaves_the_logs_of_its_process_open(tmp_path, monkeypatch):
    monkeypatch.setattr(pytest.importorskip("uvicorn").Server, "run", lambda *_: None)
    with closing(logging.FileHandler(tmp_path / "agent.log", "w")) as log:
        assert main(["play", "greedy", "--port", "0", "--no-browser", "--out", str(tmp_path)]) == 0
        log.handle(logging.makeLogRecord({"msg": "still here"}))
    assert (tmp_path / "agent.log").read_text() == "still here\n"
