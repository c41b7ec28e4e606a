import itertools
import json
import pickle
import threading
import traceback
from pathlib import Path

import pytest

from chat_server import completion, error, first_move, offered, serving
from koikoi_agents import benchmark, duel, load, tournament
from koikoi_agents.arena import AgentFailedError
from koikoi_agents.specs import runs_foreign_code
from koikoi_app.cli import main
from koikoi_app.table.match_maker import MatchMaker
from koikoi_env import Game, IllegalMoveError, KoiKoiError, Rules, chat_messages

pytest.importorskip("openai")
KEY = "sk-Secret0123456789"
VIEW = Game(seed=1, dealer=0).view(0)
SAMPLES = Path(__file__).parents[2] / "samples"
POSITIONS = SAMPLES / "benchmark-positions-v1.toml"
QUICK = {"rules": "small", "workers": 1}


class First:
    def act(self, view):
        return view.legal_actions()[0]


@pytest.fixture
def server(monkeypatch, tmp_path):
    monkeypatch.setenv("OPENAI_API_KEY", KEY)
    monkeypatch.chdir(tmp_path)
    with serving() as server:
        yield server


def failing_after(count, reply):
    calls = itertools.count()
    return lambda request: first_move(request) if next(calls) < count else reply


def test_it_plays_the_models_moves_and_asks_about_no_forced_one(server):
    result = duel(server.spec, "greedy", deals=4, **QUICK)
    assert result.points == duel(First(), "greedy", deals=4, **QUICK).points
    assert min(len(offered(request)) for request in server.requests) == 2
    asked = len(server.requests)
    assert result.to_dict()["usage"] == {
        server.spec: {"replies": asked, "prompt_tokens": 100 * asked}
        | {"completion_tokens": 7 * asked, "unreadable": 0, "unreadable_share": 0}
        | {"cut_off": 0, "cut_off_share": 0}
    }
    assert f"{7 * asked} completion tokens" in str(result)


def test_a_request_holds_the_options_that_are_given_and_no_others(server, monkeypatch):
    load(server.spec).act(VIEW)
    Path("advice.txt").write_text("Keep the {moon}.\n")
    monkeypatch.setenv("OTHER_KEY", "another")
    options = "temperature=0,max_tokens=50,prompt=advice.txt,key_env=OTHER_KEY"
    pickle.loads(pickle.dumps(load(f"{server.spec},{options}"))).act(VIEW)
    plain, full = server.requests
    assert plain == {"model": "org/talker:7b", "messages": chat_messages(VIEW)}
    assert (full["temperature"], full["max_tokens"]) == (0, 50)
    assert full["messages"][0]["content"] == f"{VIEW.rules.to_text()}\n\nKeep the {{moon}}."
    assert server.keys == {None, "Bearer another"}


@pytest.mark.parametrize("concurrency", [1, 8])
def test_so_many_requests_run_at_once_even_in_a_short_duel(server, concurrency):
    together, lock, now, seen = threading.Barrier(concurrency), threading.Lock(), [], []

    def reply(request):
        with lock:
            now.append(request)
            seen.append(len(now))
            is_early = len(seen) <= concurrency
        if is_early:
            together.wait(60)
        with lock:
            now.pop()
        return first_move(request)

    server.reply = reply
    spec = f"{server.spec},concurrency={concurrency},retries=0"
    duel(spec, "greedy", deals=5, **QUICK)  # ten games
    assert max(seen) == concurrency


def test_empty_and_cut_off_replies_are_counted_apart_and_asked_once(server):
    kinds = itertools.cycle(
        [
            first_move,
            lambda _: completion(None),
            lambda _: completion("1.1 or 8.1"),
            lambda request: completion(f"Final answer: {offered(request)[0]}", "length"),
        ]
    )
    server.reply = lambda request: next(kinds)(request)
    result = tournament([server.spec, "greedy"], deals=4, on_illegal="random", out="out", **QUICK)
    asked, usage = len(server.requests), result.usage[server.spec]
    assert (usage["replies"], usage["cut_off"]) == (asked, asked // 4)
    assert usage["unreadable"] == (asked + 2) // 4 + (asked + 1) // 4
    assert result.duels[0].illegal_a == usage["unreadable"] + usage["cut_off"]
    assert "% cut off" in Path("out/report.html").read_text()
    server.reply = lambda _: completion("<think>", "length")
    with pytest.raises(AgentFailedError, match="cut off at the token limit"):
        duel(server.spec, "greedy", deals=1, **QUICK)


def test_rate_limits_errors_and_dropped_connections_are_tried_again(server):
    replies = [error(429, "Rate limit reached"), error(500, "The server had an error"), None]
    server.reply = lambda request: replies.pop() if replies else first_move(request)
    agent = load(server.spec)
    assert agent.act(VIEW) == VIEW.legal_actions()[0]
    assert (len(server.requests), agent.usage["replies"]) == (4, 1)


@pytest.mark.parametrize(
    "fault",
    [
        error(429, "You exceeded your quota"),
        error(500, "The server had an error"),
        error(400, "The context is too long"),
        None,
        (200, {"choices": []}),
        (200, "<html>"),
        completion("", "error"),
        completion("", "insufficient_system_resource"),
        (200, {"error": {"code": 429}}),
    ],
)
def test_a_lasting_failure_stops_play_and_is_not_scored(server, fault):
    spec = f"{server.spec},retries=0,concurrency=1"
    options = {"deals": 4, "chunk": 2, "on_illegal": "random", **QUICK}
    duel(spec, "greedy", **options | {"deals": 2})
    first_chunk = len(server.requests)
    server.reply = failing_after(first_chunk + 1, fault)
    with pytest.raises(KoiKoiError, match=r"talker:7b at http\S+ (failed|sent no).* resume"):
        tournament([spec, "greedy"], out="out", **options)
    server.reply, server.requests = first_move, []
    result = tournament([spec, "greedy"], out="out", **options)
    assert len(server.requests) == result.usage[server.spec]["replies"] - first_chunk
    assert (result.failures, result.duels[0].illegal_a) == ([], 0)
    assert result.duels[0].points == duel(First(), "greedy", **options).points


def test_a_run_resumes_with_other_requests_at_once_but_not_another_temperature(server):
    options = {"deals": 33, "out": "out", **QUICK}
    duel(server.spec, "greedy", deals=32, **QUICK)
    server.reply = failing_after(len(server.requests), error(429, "Rate limit reached"))
    with pytest.raises(KoiKoiError, match="Rate limit"):
        tournament([f"{server.spec},concurrency=16,retries=0", "greedy"], **options)
    server.reply, server.requests = first_move, []
    gentle = f"{server.spec}, Concurrency=2,time-limit=9,transcript='a,b.jsonl'"
    assert tournament([gentle, "greedy"], **options).duels[0].deals == 33
    assert 0 < len(server.requests) < 20
    with pytest.raises(KoiKoiError, match="other settings"):
        tournament([f"{server.spec},temperature=1", "greedy"], **options)


def test_under_a_stop_rule_a_bad_reply_is_paid_for_once(server):
    calls = itertools.count()
    server.reply = lambda request: first_move(request) if next(calls) else completion("Pass")
    result = duel(f"{server.spec},stop=never", "greedy", deals=4, on_illegal="random", **QUICK)
    assert result.illegal_a == 1
    assert len({json.dumps(request) for request in server.requests}) == len(server.requests)
    assert all(48 not in offered(request) for request in server.requests)


@pytest.mark.parametrize("on_illegal", ["random", "forfeit"])
def test_legs_that_are_played_together_go_as_those_played_apart(server, on_illegal):
    class Picky(First):
        def act(self, view):
            return -1 if len(view.legal_actions()) == 7 else super().act(view)

    class OneSeat(First):
        def act(self, view):
            assert vars(self).setdefault("seat", view.seat) == view.seat
            return super().act(view)

    server.reply = lambda it: completion("Pass") if len(offered(it)) == 7 else first_move(it)
    options = {"deals": 2, "on_illegal": on_illegal, "workers": 1}
    for other in "random", OneSeat(), server.spec:
        together = duel(other, server.spec, **options)
        apart = duel(Picky() if other == server.spec else other, Picky(), **options)
        assert (together.points, together.illegal_b) == (apart.points, apart.illegal_b)
        assert together.illegal_b


def test_a_server_that_hangs_is_an_outage_and_not_past_the_arenas_limit(server, capfd):
    over = threading.Event()
    server.reply = lambda _: over.wait(60) and None
    spec = f"{server.spec},retries=0,time_limit=0.5"
    status = main(["benchmark", spec, "--suite", str(POSITIONS), "--time-limit", "0.05"])
    over.set()
    assert status == 2
    assert "timed out" in capfd.readouterr().err.splitlines()[-1]
    assert len(server.requests) <= 2  # One worker has asked about one chunk.


def test_a_benchmark_resumes_without_asking_again_and_keeps_its_counts(server, caplog):
    suite = {"suite": POSITIONS, "out": "out", "workers": 1}
    Path("advice.txt").write_text("Be bold.")
    spec = f"{server.spec},retries=0,concurrency=1,prompt=advice.txt"
    server.reply = failing_after(3, error(503, "Overloaded"))
    with pytest.raises(KoiKoiError, match="Overloaded"):
        benchmark(spec, **suite)
    server.reply, server.requests = first_move, []
    with caplog.at_level("INFO", "koikoi"):
        result = benchmark(f"{server.spec},prompt=advice.txt,concurrency=2", **suite)
    assert "with 2 of 4 positions done" in caplog.text
    assert len(server.requests) == 2
    assert result.to_dict()["entries"][0]["usage"]["prompt_tokens"] == 400
    assert "400 prompt and 28 completion tokens" in str(result)
    Path("advice.txt").write_text("Be careful.")
    with pytest.raises(KoiKoiError, match=r"advice\.txt has changed"):
        benchmark(spec, **suite)


def test_the_key_is_kept_out_of_everything_even_if_the_server_quotes_it(server):
    spec = f"{server.spec},transcript=talk.jsonl,key_env=OPENAI_API_KEY"
    server.reply = lambda _: completion(f"Your key is {KEY}")
    result = tournament([spec, "greedy"], deals=1, on_illegal="random", out="out", **QUICK)
    server.reply = lambda _: error(401, f"Incorrect API key provided: {KEY}")
    with pytest.raises(KoiKoiError, match="Incorrect API key") as caught:
        load(spec).act(VIEW)
    files = [path.read_text() for path in Path().rglob("*.*")]
    everything = "".join([str(result), *traceback.format_exception(caught.value), *files])
    assert "Your key is [key]" in everything
    assert "secret0" not in everything.lower()
    assert KEY.encode() not in pickle.dumps(load(spec))


def test_a_transcript_gains_a_line_for_each_reply(server):
    (sample,) = (SAMPLES / "chat-transcript-v1.jsonl").read_text().splitlines()
    load(f"{server.spec},transcript=talk.jsonl").act(VIEW)
    server.reply = lambda _: completion("Pass")
    with pytest.raises(IllegalMoveError):
        load(f"{server.spec},transcript=talk.jsonl").act(VIEW)
    good, bad = map(json.loads, Path("talk.jsonl").read_text().splitlines())
    assert good == json.loads(sample)  # This also holds the prompt to its released words.
    assert (bad["reply"], bad["action"]) == ("Pass", None)


def test_a_server_that_counts_no_tokens_gets_a_warning(server):
    server.reply = lambda request: (200, first_move(request)[1] | {"usage": None})
    with pytest.warns(UserWarning, match="does not count tokens"):
        result = duel(server.spec, "greedy", deals=1, **QUICK)
    assert "does not count tokens" in result.warnings[0]


@pytest.mark.parametrize(
    ("spec", "message"),
    [
        ("chat", "name a model and its server"),
        ("chat:model=m", "name a model and its server"),
        ("chat:model=m,url=127.0.0.1:1", "url must be"),
        (f"chat:model=m,url=http://me:{KEY}@127.0.0.1:1/v1", "no password"),
        (f"chat:model=m,url=http://127.0.0.1:1/v1?key={KEY}", "no query"),
        (f"chat:model=m,url=http://127.0.0.1:1/{KEY}/v1", "url holds the key"),
        (f"SPEC,key_env={KEY}", "variable that is set"),
        (f"SPEC,key={KEY}", "unknown key"),
        ("SPEC,temperature=hot", "temperature must be a number"),
        ("SPEC,extra_body={top_p:1}", "write extra_body as JSON"),
        ("SPEC,extra_body=[]", "write extra_body as JSON"),
        ('SPEC,extra_body={"messages":[]}', "cannot set messages"),
        ('SPEC,extra_body={"model":"other"}', "cannot set model"),
        ("SPEC,prompt=gone.txt", "gone.txt"),
        ("SPEC,transcript=agent.py", "must end in .jsonl"),
        ("SPEC,transcript=gone/talk.jsonl", "cannot write"),
    ],
)
def test_a_mistake_shows_before_any_request(server, spec, message):
    with pytest.raises(KoiKoiError, match=message) as caught:
        load(spec.replace("SPEC", server.spec))
    assert KEY not in str(caught.value)
    assert not server.requests


def test_a_stored_spec_needs_consent_and_the_page_cannot_name_one(server, tmp_path):
    assert runs_foreign_code(server.spec, tmp_path)
    assert runs_foreign_code(server.spec.replace("chat", " Chat"), tmp_path)
    with pytest.raises(KoiKoiError, match="unknown opponent"):
        MatchMaker("random", None, None).deal(server.spec, Rules.load())
    assert not server.requests
