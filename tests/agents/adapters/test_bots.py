"""`cmd:` agents: the protocol, bots that break it, and their processes."""

import copy
import json
import os
import random
import shutil
import signal
import subprocess
import sys
import time
from pathlib import Path

import numpy as np
import psutil
import pytest

from koikoi_agents import duel, load
from koikoi_agents.adapters.bot import agent as bot_agent
from koikoi_agents.adapters.bot import conversation
from koikoi_agents.adapters.bot import process as bot_process
from koikoi_agents.adapters.bot.command import split_command, words
from koikoi_agents.hosting.faults import BotError, naming_faults
from koikoi_agents.kind import Host
from koikoi_agents.specs import factory_of
from koikoi_env import CARDS, Game, IllegalMoveError, KoiKoiError, read_position
from koikoi_env.game.view import ViewBatch
from support import positions, random_house_rules

EXAMPLE = Path(__file__).parents[3] / "examples" / "bot.js"
PYTHON = f'"{sys.executable}" -S -u'
BOT = """
import json, os, sys, time
print(os.getpid(), file=open("pids", "a"), flush=True)
{start}
for move, line in enumerate(sys.stdin):
    view = json.loads(line)
    first = view["legal_actions"][0]
    {reply}
{end}
"""
FORK = """
import subprocess
for apart in False, True:
    sleep = [sys.executable, "-S", "-c", "import time; time.sleep(300)"]
    child = subprocess.Popen(sleep, start_new_session=apart and sys.platform == "linux")
    print(child.pid, file=open("pids", "a"), flush=True)
"""
VIEW = Game(seed=3, dealer=0).view(0)
FIRST = VIEW.legal_actions()[0]


def bot(reply="print(first)", start="", end="", options=""):
    Path("bot.py").write_text(BOT.format(start=start, reply=reply, end=end))
    return f"cmd:{PYTHON} bot.py{options}"


def answers_of(agent, views):
    return agent.answers(ViewBatch.of(views), np.arange(len(views)))


def pids():
    return list(map(int, Path("pids").read_text().split())) if Path("pids").exists() else []


def running():
    def is_running(pid):
        try:
            return psutil.Process(pid).status() != psutil.STATUS_ZOMBIE
        except psutil.NoSuchProcess:
            return False

    return list(filter(is_running, pids()))


def eventually(condition):
    deadline = time.monotonic() + 60
    while not condition() and time.monotonic() < deadline:
        time.sleep(0.02)
    return condition()


def test_a_bot_reads_the_view_and_its_stderr_is_shown(views, capfd):
    agent = load(bot("print(line, end='', file=sys.stderr); print(first)", end="open('bye', 'w')"))
    assert pids() == []
    assert [agent.act(view) for view in views] == [view.legal_actions()[0] for view in views]
    agent.close()
    lines = list(map(json.loads, capfd.readouterr().err.splitlines()))
    assert len({line.pop("seed") for line in lines}) == len(views)
    assert lines == [view.to_dict() for view in views]
    assert (len(pids()), running(), Path("bye").exists()) == (1, [], True)


def test_the_line_is_the_views_dict_under_any_rules():
    games = [Game(random_house_rules(random.Random(seed)), seed) for seed in range(20)]
    games += [Game("nintendo", 1), read_position(EXAMPLE.with_name("position.toml")).sample(0)]
    for game in (game for start in games for game in positions(start) if not game.over):
        view = game.view(game.player)
        for line in conversation.json_lines(ViewBatch.of([view, view]), np.arange(2)):
            seed = json.loads(line)["seed"]
            expected = json.dumps(view.to_dict() | {"seed": seed}, separators=(",", ":"))
            assert (line.decode(), seed in range(2**31)) == (expected + "\n", True)


@pytest.fixture
def always_quick(monkeypatch):
    monkeypatch.setattr(conversation, "_PROBATION", 0)


def test_lines_sent_ahead_keep_their_answers(views, always_quick):
    many = views * 4  # more than a pipe holds
    agent = load(bot("print('pass' if move == 5 else first)"))
    expected = [view.legal_actions()[0] for view in many]
    answers = list(answers_of(agent, many))
    assert isinstance(answers.pop(5), IllegalMoveError)
    assert answers == expected[:5] + expected[6:]
    assert len(pids()) == 1
    next(answers_of(agent, views))  # The others must not be taken for later answers.
    assert agent.act(views[7]) == expected[7]


def test_a_bot_that_cannot_take_several_lines_at_once_is_told_so(views, always_quick):
    agent = load(bot(start="json.loads(os.read(0, 10**6))"))
    with pytest.raises(BotError, match="sent 3 lines at once"):
        list(answers_of(agent, views[:3]))


def test_chatter_among_lines_sent_ahead_is_found(views, always_quick, monkeypatch):
    monkeypatch.setattr(conversation, "QUIET_SECONDS", 60)
    agent = load(bot("move == 3 and print('hm'); print(first)"))
    with pytest.raises(BotError, match="more than one line"):
        list(answers_of(agent, views))


def test_answers_may_be_names_or_json_and_a_bad_one_leaves_the_bot_usable():
    card = CARDS[FIRST]
    good = [f"\ufeff{FIRST}\r", f"\n {card.code}", f'"{card.name.en}"', f'{{"action": {FIRST}}}']
    bad = ["49", "99", "pass", "{", '{"move": 1}', "-1", "\ud800"]
    write = f"os.write(1, {good + bad + good!a}[move].encode('utf-8', 'surrogatepass') + b'\\n')"
    agent = load(bot(write))
    assert [agent.act(VIEW) for _ in good] == [FIRST] * len(good)
    for _ in bad:
        with pytest.raises(IllegalMoveError):
            agent.act(VIEW)
    assert (agent.act(VIEW), len(pids())) == (FIRST, 1)


@pytest.mark.parametrize(
    ("reply", "message"),
    [
        ("os.write(1, b'%d\\n%d\\n' % (first, first))", "more than one line"),
        ("print('thinking'); time.sleep(0.05); print(first)", r"'thinking', then.*stderr"),
        ("print('x' * 10**7)", "more than 65,536 bytes"),
        ("sys.exit(3)", r"ended \(exit status 3\)"),
    ],
)
def test_a_bot_that_breaks_the_protocol_is_named_and_ended(reply, message, monkeypatch):
    monkeypatch.setattr(conversation, "QUIET_SECONDS", 60)
    agent = load(bot(reply))
    with pytest.raises(KoiKoiError, match=f"^my bot .*{message}"), naming_faults("my bot"):
        agent.act(VIEW)
    assert running() == []


def test_a_second_answer_is_not_taken_for_the_next():
    again = "print(first); wait('go'); print(first); open('done', 'w')"
    wait = "def wait(name):\n    while not os.path.exists(name): time.sleep(0.01)"
    agent = load(bot(again, start=wait))
    agent.act(VIEW)
    Path("go").touch()
    assert eventually(Path("done").exists)
    with pytest.raises(BotError, match="more than one line"):
        agent.act(VIEW)


@pytest.mark.parametrize(
    ("options", "pool_limit"), [(":time_limit=0.3,stop=always", 1000), ("", 0.3)]
)
def test_a_hung_bot_meets_its_limit_and_the_next_move_starts_afresh(options, pool_limit):
    spec = bot("time.sleep(300 * move); print(first)", options=options)
    make, close = factory_of(spec, Host(pool_limit))
    agent = make(0)
    agent.act(VIEW)
    with pytest.raises(BotError, match=r"time limit of 0\.3 s"):
        agent.act(VIEW)
    assert running() == []
    assert (agent.act(VIEW), len(pids())) == (FIRST, 2)
    close()


@pytest.mark.parametrize("on_illegal", ["random", "forfeit"])
@pytest.mark.parametrize(
    ("start", "reply"),
    [
        ("print('ready')", "print(first)"),
        ("print('ready'); time.sleep(0.5)", "time.sleep(0.02); print(first)"),
        ("", "move == 9 and print('ready'); time.sleep(0.02); print(first)"),
    ],
)
def test_a_stray_line_is_named_and_nothing_is_scored(start, reply, on_illegal, monkeypatch):
    monkeypatch.setattr(conversation, "QUIET_SECONDS", 0)  # So the first wait misses it.
    with pytest.raises(KoiKoiError, match=r"more than one line for a move \('ready', then"):
        duel(bot(reply, start), "random", deals=8, workers=1, on_illegal=on_illegal)


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux tells what a bot has read")
def test_what_a_bot_writes_while_it_loads_is_no_answer(monkeypatch):
    monkeypatch.setattr(conversation, "QUIET_SECONDS", 0)
    loading = "for step in 1, 2, 3: print({}); time.sleep(1)"
    with pytest.raises(KoiKoiError, match="'step 1', then 'step 2'"):
        load(bot(start=loading.format("'step', step"))).act(VIEW)
    assert load(bot(start=loading.format(""))).act(VIEW) == FIRST


def test_a_stray_number_is_named(monkeypatch):
    monkeypatch.setattr(conversation, "QUIET_SECONDS", 0)
    spec = bot("move or print(49); time.sleep(0.2); print(first)")
    with pytest.raises(KoiKoiError, match=r"\('49', then"):
        duel(spec, "random", deals=8, workers=1, on_illegal="random")


def test_an_answer_that_is_late_is_not_played_though_it_is_legal():
    agent = load(bot("print(first)", start="print('ready'); time.sleep(2)"))
    with pytest.raises(KoiKoiError, match=r"'ready'.*stderr"):
        agent.act(VIEW)
    with pytest.raises(KoiKoiError, match=r"'ready'.*stderr"):
        agent.act(VIEW)


@pytest.mark.parametrize(
    ("line", "options"),
    [("''", ""), ("'let me think'", ""), ("view['unseen'][0]", ""), ("'pass'", ":stop=always")],
)
def test_any_one_line_is_the_moves_answer(line, options, monkeypatch):
    monkeypatch.setattr(conversation, "QUIET_SECONDS", 0.01)
    reply = f"print({line} if move % 7 == 3 else first); print(move, file=open('moves', 'a'))"
    result = duel(bot(reply, options=options), "random", deals=8, workers=1, on_illegal="random")
    bad = sum(int(move) % 7 == 3 for move in Path("moves").read_text().split())
    assert (result.illegal_a, len(pids())) == (bad, 2)


@pytest.mark.parametrize("reply", ["print(f'{first}\\n')", "print(); print(first)"])
def test_blank_lines_beside_answers_are_ignored(reply, views, monkeypatch):
    monkeypatch.setattr(conversation, "QUIET_SECONDS", 60)
    assert list(answers_of(load(bot(reply)), views)) == [v.legal_actions()[0] for v in views]


def test_a_bot_that_draws_from_its_seed_repeats_under_any_workers():
    spec = bot("print(view['legal_actions'][view['seed'] % len(view['legal_actions'])])")
    one, two, other = (
        duel(spec, "greedy", deals=12, chunk=chunk, workers=workers, seed=seed).points_ci95
        for chunk, workers, seed in [(12, 1, 0), (3, 2, 0), (12, 1, 1)]
    )
    assert one == two != other


def test_a_worker_gives_a_bot_the_users_environment_and_the_time_to_start(monkeypatch):
    monkeypatch.setenv("PYTHONPATH", "the-users")
    monkeypatch.delenv("MKL_NUM_THREADS", raising=False)
    monkeypatch.setattr(bot_agent, "_GRACE_SECONDS", 0)
    start = "json.dump(dict(os.environ), open('environment', 'w')); time.sleep(6.5)"
    duel(bot(start=start), "random", deals=2, workers=1, time_limit=1)
    found = json.loads(Path("environment").read_text())
    keys = "PYTHONPATH", "PYTHONHASHSEED", "MKL_NUM_THREADS"
    assert [found.get(key) for key in keys] == list(map(os.environ.get, keys))


def test_a_bot_that_never_starts_meets_its_start_limit():
    agent = load(bot(start="time.sleep(300)", options=":time_limit=0.1,start_limit=0.2"))
    with pytest.raises(BotError, match=r"start_limit of 0\.2 s"):
        agent.act(VIEW)


@pytest.mark.skipif(sys.platform == "win32", reason="no #! lines")
def test_a_script_with_windows_line_endings_is_not_called_missing(capfd):
    Path("bot.sh").write_bytes(b"#!/bin/sh\r\necho 1\r\n")
    Path("bot.sh").chmod(0o755)
    with pytest.raises(BotError):
        load("cmd:./bot.sh").act(VIEW)
    assert "Windows line ending" in capfd.readouterr().err


def test_closing_ends_a_stubborn_bot_and_its_children(monkeypatch):
    monkeypatch.setattr(bot_process, "_LEAVING_SECONDS", 0.05)
    stubborn = "import signal; signal.signal(signal.SIGTERM, signal.SIG_IGN)"
    agent = load(bot(start=FORK + stubborn, end="time.sleep(300)", options=":search=1,stop=3"))
    agent.agent.agent.act(VIEW)
    assert len(running()) == 3
    agent.close()
    assert running() == []


def test_a_forgotten_bot_ends_and_a_copy_has_a_process_of_its_own():
    agent = load(bot())
    agent.act(VIEW)
    twin = copy.deepcopy(agent)
    assert (twin.act(VIEW), len(running())) == (FIRST, 2)
    del agent, twin
    assert running() == []


@pytest.mark.skipif(sys.platform == "win32", reason="no SIGKILL")
def test_nothing_outlives_a_caller_that_is_killed():
    spec = bot("time.sleep(300)", start=FORK)
    script = "import sys, koikoi_agents as a, koikoi_env as e\n"
    script += "a.load(sys.argv[1]).act(e.Game(seed=3, dealer=0).view(0))"
    with subprocess.Popen([sys.executable, "-c", script, spec], start_new_session=True) as caller:
        started = eventually(lambda: len(running()) == 3)
        os.killpg(caller.pid, signal.SIGKILL)
    assert started
    assert eventually(lambda: not running())


def test_a_duel_keeps_a_process_for_each_seat_and_gives_a_python_agents_result():
    Path("same.py").write_text("class A:\n    def act(self, view): return view.legal_actions()[0]")
    results = [duel(a, "random", deals=12, chunk=3, workers=1) for a in (bot(), "same.py:A")]
    assert results[0].points_ci95 == results[1].points_ci95
    assert (len(pids()), running()) == (2, [])


def test_a_bot_whose_script_changes_during_play_fails():
    spec = bot("move or (open('bot.py', 'a').write('#'), time.sleep(0.3)); print(first)")
    with pytest.raises(KoiKoiError, match=r"bot\.py has changed"):
        duel(spec, "random", deals=2, workers=1)


@pytest.mark.skipif(not shutil.which("node"), reason="needs Node.js")
def test_the_example_plays_a_match():
    agent, game = load(f'cmd:node "{EXAMPLE}"'), Game("nintendo", seed=1)
    while not game.over:
        game.play(agent.act(game.view(game.player)))
    assert len(game.history) == 12


@pytest.mark.parametrize(
    ("text", "expected", "options"),
    [
        ("bot a,b=1 --at=host:80", ["bot", "a,b=1", "--at=host:80"], {}),
        ("bot --model=big:temperature=1", ["bot", "--model=big:temperature=1"], {}),
        ("bot 'my runs/a:b,c' #1 $HOME;", ["bot", "my runs/a:b,c", "#1", "$HOME;"], {}),
        ("bot 'x:stop=3'", ["bot", "x:stop=3"], {}),
        ("bot 'x:stop=3':Stop=4", ["bot", "x:stop=3"], {"Stop": "4"}),
        ("bot x:time-limit=2, stop=3", ["bot", "x"], {"time-limit": "2", "stop": "3"}),
    ],
)
def test_a_command_is_split_as_typed(text, expected, options):
    command, found = split_command(text, ["time_limit", "stop"])
    assert (words(command), {key: text for key, text, _ in found}) == (expected, options)


def test_windows_paths_keep_their_backslashes():
    command, _ = split_command(r'"C:\Program Files\bot.exe" D:\nets\a.bin:stop=3', ["stop"])
    assert words(command, windows=True) == [r"C:\Program Files\bot.exe", r"D:\nets\a.bin"]


@pytest.mark.parametrize(
    ("spec", "message"),
    [
        ("cmd:", "name a program"),
        ("cmd:no-such-program x", "no program 'no-such-program'"),
        ("cmd:bot.py", "as in 'cmd:python bot.py'"),
        ("cmd:bot 'open", "no closing quotation"),
        (f"cmd:{PYTHON} bot.py:timelimit=3", "did you mean 'time_limit'"),
        (f"cmd:{PYTHON} bot.py:time_limit=soon", "time_limit must be a number"),
    ],
)
def test_a_bad_command_gets_one_line(spec, message):
    bot()
    with pytest.raises(KoiKoiError, match=message):
        load(spec)
