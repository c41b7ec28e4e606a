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

import psutil
import pytest

from koikoi_agents import duel, load
from koikoi_agents.adapters.bot import process as bot_process
from koikoi_agents.adapters.bot.agent import BotPool
from koikoi_agents.adapters.bot.command import split_command, words
from koikoi_agents.adapters.bot.lines import json_lines
from koikoi_agents.hosting.faults import BotError, naming_faults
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
    assert list(map(json.loads, capfd.readouterr().err.splitlines())) == [
        view.to_dict() for view in views
    ]
    assert (len(pids()), running(), Path("bye").exists()) == (1, [], True)


def test_the_line_is_the_views_dict_under_any_rules():
    games = [Game(random_house_rules(random.Random(seed)), seed) for seed in range(20)]
    games += [Game("nintendo", 1), read_position(EXAMPLE.with_name("position.toml")).sample(0)]
    for game in (game for start in games for game in positions(start) if not game.over):
        view = game.view(game.player)
        line = json.dumps(view.to_dict(), separators=(",", ":")) + "\n"
        assert json_lines(ViewBatch.of([view, view])).decode() == 2 * line


@pytest.fixture
def always_quick(monkeypatch):
    monkeypatch.setattr(bot_process, "_PROBATION", 0)


def test_lines_sent_ahead_keep_their_answers(views, always_quick):
    many = views * 4  # more than a pipe holds
    agent = load(bot("print('pass' if move == 5 else first)"))
    expected = [view.legal_actions()[0] for view in many]
    answers = list(agent.answers(ViewBatch.of(many)))
    assert isinstance(answers.pop(5), IllegalMoveError)
    assert answers == expected[:5] + expected[6:]
    assert len(pids()) == 1
    next(agent.answers(ViewBatch.of(views)))  # The others must not be taken for later answers.
    assert agent.act(views[7]) == expected[7]


def test_a_bot_that_cannot_take_several_lines_at_once_is_told_so(views, always_quick):
    agent = load(bot(start="json.loads(os.read(0, 10**6))"))
    with pytest.raises(BotError, match="sent 3 lines at once"):
        list(agent.answers(ViewBatch.of(views[:3])))


def test_chatter_among_lines_sent_ahead_is_found(views, always_quick, monkeypatch):
    monkeypatch.setattr(bot_process, "_SECOND_LINE_SECONDS", 60)
    agent = load(bot("move == 3 and print('hm'); print(first)"))
    with pytest.raises(BotError, match="more than one line"):
        list(agent.answers(ViewBatch.of(views)))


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
    monkeypatch.setattr(bot_process, "_SECOND_LINE_SECONDS", 60)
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
def test_a_hung_bot_meets_its_limit_and_the_next_move_starts_afresh(
    options, pool_limit, monkeypatch
):
    monkeypatch.setattr(bot_process, "STARTING_SECONDS", 60)
    agent = load(bot("time.sleep(300 * move); print(first)", options=options))
    with BotPool(pool_limit).in_use():
        agent.act(VIEW)
        with pytest.raises(BotError, match=r"time limit of 0\.3 s"):
            agent.act(VIEW)
        assert running() == []
        assert (agent.act(VIEW), len(pids())) == (FIRST, 2)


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


def test_a_duel_keeps_one_process_and_gives_a_python_agents_result():
    Path("same.py").write_text("class A:\n    def act(self, view): return view.legal_actions()[0]")
    results = [duel(a, "random", deals=12, chunk=3, workers=1) for a in (bot(), "same.py:A")]
    assert results[0].points_ci95 == results[1].points_ci95
    assert (len(pids()), running()) == (1, [])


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
