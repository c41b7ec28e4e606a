"""`koikoi train` and `koikoi exploit` as people use them, and misuse them."""

import datetime
import re
import signal
import sys
from pathlib import Path
from types import SimpleNamespace

import pytest

import koikoi_agents
import tiny_runs
from koikoi_agents.run_sets import RunSet
from koikoi_app.commands.train import lines_and_rules
from koikoi_env import Rules
from koikoi_env.config.files import atomic_write
from koikoi_training import exploit
from koikoi_training.launch.configs import load_config
from koikoi_training.runs.folder import RunFolder
from koikoi_training.trainers import TRAINERS
from tiny_runs import after_iteration, printed_command

SIZES = "num_envs=32 horizon=8 batch_size=128 width=16 evaluations=1 evaluation_deals=2 threads=1"
TINY = "--steps 512 --set evaluate_against=random " + " ".join(
    f"--set {size}" for size in SIZES.split()
)
AGENTS = """\
class Raises:
    def act(self, view): return 1 / 0
class Exits:
    def act(self, view): raise SystemExit(0)
class Illegal:
    def act(self, view): return 99
"""


@pytest.mark.parametrize(
    ("command", "result"),
    [
        ("train selfplay", "Trained on 512 decisions"),
        ("train sb3 --out 'my run'", "Try: koikoi duel 'my run' heuristic"),
        ("exploit greedy --deals 3 --rules house", "greedy can be exploited by at least"),
    ],
)
def test_the_command_printed_after_ctrl_c_finishes_the_run(koikoi, monkeypatch, command, result):
    after_iteration(monkeypatch, 1, lambda: signal.raise_signal(signal.SIGINT))
    status, _, err = koikoi(f"{command} {TINY}")
    assert status == 130
    status, out, _ = koikoi(printed_command(err))
    assert status == 0
    assert result in out


def test_ctrl_c_while_an_exploiter_is_measured_names_its_folder(koikoi, monkeypatch):
    real = koikoi_agents.duel

    def duel(*agents, correct_luck=False, **options):
        if correct_luck:
            raise KeyboardInterrupt
        return real(*agents, **options)

    monkeypatch.setattr(koikoi_agents, "duel", duel)
    status, _, err = koikoi(f"exploit greedy --deals 3 --out run {TINY}")
    assert (status, printed_command(err)) == (130, "exploit --deals 3 --resume run")


def test_a_log_file_gets_plain_lines_and_a_terminal_a_bar(koikoi, monkeypatch):
    err = koikoi(f"train selfplay --out run {TINY}")[2]
    assert "Training in run\n" in err
    result = r"; last measured [+-]\d+\.\d\d against random\n"
    assert re.search(rf" 50%, 256 decisions{result}100%, 512 decisions{result}\Z", err)
    assert "\r" not in err
    monkeypatch.setattr(sys.stderr, "isatty", lambda: True)
    assert "\r100%|" in koikoi(f"train selfplay --out other {TINY}")[2]


def test_runs_that_start_in_the_same_second_get_a_folder_each(koikoi, monkeypatch):
    noon = SimpleNamespace(now=lambda: datetime.datetime(2030, 1, 2, 12))
    monkeypatch.setattr("koikoi_training.runs.folder.datetime", noon)
    assert [koikoi(f"train sb3 {TINY}")[0] for _ in range(2)] == [0, 0]
    names = sorted(path.parent.name for path in Path("runs").glob("*/checkpoint.pt"))
    assert names == ["sb3-20300102-120000", "sb3-20300102-120000-2"]


def test_a_run_that_is_training_cannot_be_resumed_beside_itself(koikoi, monkeypatch):
    second = []
    after_iteration(monkeypatch, 1, lambda: second.extend(koikoi("train --resume run")))
    assert koikoi(f"train selfplay --out run {TINY}")[0] == 0
    assert second[0] == 2
    assert "run is in use by a run that is still training" in second[2]


def test_two_runs_cannot_start_in_one_folder(koikoi):
    with RunFolder("run").locked():
        status, _, err = koikoi(f"train selfplay --out run {TINY}")
    assert status == 2
    assert "still training" in err
    assert not Path("run/config.toml").exists()


def test_resuming_says_what_to_do_about_other_settings(koikoi):
    koikoi(f"train selfplay --out run {TINY}")
    assert "a new run with that folder as init" in koikoi("train --resume run --minutes 9")[2]
    assert "folder of an exploiter" in koikoi("exploit --resume run")[2]
    status, _, err = koikoi("train --resume run/ --out run")
    assert (status, "loads the code" in err, "first release" in err) == (0, False, False)


@pytest.mark.parametrize("trainer", ["selfplay", "sb3"])
@pytest.mark.parametrize(
    ("agent", "cause"),
    [
        ("Raises", "raised ZeroDivisionError (mine.py, line 2): division by zero"),
        ("Exits", "raised SystemExit (mine.py, line 4)"),
        ("Illegal", "moved illegally: action 99"),
    ],
)
def test_an_opponent_that_fails_is_named(koikoi, trainer, agent, cause):
    Path("mine.py").write_text(AGENTS)
    status, _, err = koikoi(f"train {trainer} --set opponent=mine.py:{agent} {TINY}")
    assert status == 2
    assert f"the opponent mine.py:{agent} {cause}" in err.splitlines()[-1]


@pytest.mark.parametrize(
    ("command", "cause"),
    [
        ("train sb3 --set config=sb3", "unknown key 'config'"),
        ("train sb3 --set rules=house --rules nintendo", "rules is given twice"),
        ("train sb3 --set minutes=1 --minutes 2", "minutes is given twice"),
        ("train sb3 --set width=16 --set width=17", "width is given twice"),
        ("train sb3 --set learning_rat=1", "did you mean 'learning_rate'"),
        ("train sb3 --set birds=2", "did you mean 'points.birds'"),
        ("train sb3 --set hand_sise=2", "did you mean 'hand_size'"),
        ("train sb3 --set kl=2 --rules house", "unknown key 'kl'; choose from batch_size"),
        ("train sb3 --set round=2", "did you mean 'rounds'"),
        ("train imitation --out run", "name the records to imitate"),
        ("train imitation --set imitate=file --out run", "file"),
        ("train imitation --set horizon=4", "unknown key 'horizon'"),
        ("train sb3 --steps 0", "--steps must be a whole number from 1 up"),
        ("train --resume ~no-such-user/run", "no run to resume in ~no-such-user"),
        (f"train sb3 --out file/run {TINY}", "file/run: Not a directory"),
        ("train selfplay --seeds 0", "the number of seeds must be a whole number from 1"),
        ("train selfplay --seeds 1,2,1", "different numbers"),
        ("train selfplay --seeds 1,x", "seed must be a whole number"),
        ("train selfplay --seeds 1,2 --seed 5", "either a seed and a number"),
        (f"train selfplay --seeds 2 --out set --init gredy {TINY}", "gredy"),
        ("train selfplay --set network=net.py", 'written as "file.py:Class"'),
        ("train sb3 --set network=net.py:Net", "unknown key 'network'"),
        ("exploit", "name an agent to exploit"),
        ("exploit greedy --set progress=no", "unknown key 'progress'"),
        ("exploit greedy --set opponent=random", "opponent cannot be set"),
        ("exploit greedy --method train --deals 1e15", "deals must be a whole number from 2 to"),
    ],
)
def test_a_mistake_gets_one_line_and_no_run(koikoi, command, cause):
    Path("file").touch()
    status, out, err = koikoi(command)
    assert (status, out) == (2, "")
    assert cause in err.splitlines()[-1]
    assert [path for path in Path().rglob("[!.]*") if path.is_file()] == [Path("file")]


def test_a_folder_named_like_an_agent_is_measured_and_offered_as_the_run(koikoi):
    assert "Try: koikoi duel ./random heuristic" in koikoi(f"train sb3 --out random {TINY}")[1]
    found = exploit("greedy", "./greedy", deals=100, progress=False, **tiny_runs.TINY)
    assert found.result.points > 1  # Greedy against itself makes exactly 0.
    assert "This is a loose lower bound" in str(found)
    assert load_config("exploit", opponent=Path("greedy")).opponent == "./greedy"


def test_set_changes_a_flag_a_line_of_the_config_or_a_rule(koikoi):
    line = TINY.replace("--steps ", "--set steps=")
    more = "--set out=run --set Learning-Rate=0.002 --set rounds=2 --set rules.points.birds=3"
    assert koikoi(f"train sb3 {line} {more} --set rules=house")[0] == 0
    config = load_config("run/config.toml")
    assert (config.steps, config.width, config.learning_rate) == (512, 16, 0.002)
    assert config.rules == Rules.load("house", rounds=2, points={"birds": 3})


@pytest.mark.parametrize("trainer", TRAINERS)
def test_set_knows_every_line_of_a_config(trainer):
    keys = list(load_config(trainer).to_dict())
    assert lines_and_rules([f"{key}=1" for key in keys]) == (dict.fromkeys(keys, "1"), {})
    assert not set(keys) & set(Rules.load().to_dict())  # or --set could no longer reach that rule


def test_rounding_up_the_steps_is_announced(koikoi):
    status, out, err = koikoi(f"train selfplay {TINY.replace('512', '300')}")
    assert (status, "Trained on 512" in out) == (0, True)
    assert "steps is rounded up from 300 to 512" in err
    assert "rounded" not in koikoi(f"train selfplay {TINY}")[2]


def test_a_kill_during_the_first_write_leaves_a_folder_that_starts_again(koikoi):
    Path("run").mkdir()
    Path("run/.lock").touch()
    Path("run/.config.toml.0123abcd.tmp").write_text("version = 1\ntrai")
    assert koikoi(f"train selfplay --out run {TINY}")[0] == 0
    assert not list(Path("run").glob(".*.tmp"))


@pytest.mark.parametrize("trainer", ["selfplay", "sb3"])
def test_opponents_are_closed(koikoi, trainer):
    Path("mine.py").write_text(
        "class Counted:\n"
        "    def __init__(self): self.note('(')\n"
        "    def close(self): self.note(')')\n"
        "    def note(self, mark):\n"
        "        with open('log', 'a') as file: file.write(mark)\n"
        "    def act(self, view): return view.legal_actions()[0]\n"
    )
    line = TINY.replace("=random", "=mine.py:Counted")
    assert koikoi(f"train {trainer} --set opponent=mine.py:Counted {line}")[0] == 0
    log = Path("log").read_text()
    assert log.count("(") == log.count(")") > 1


def test_resuming_starts_no_bot_unasked(koikoi):
    atomic_write("run/config.toml", load_config("selfplay", opponent="cmd:python bot.py").to_toml())
    status, _, err = koikoi("train --resume run")
    assert status == 2
    assert "resuming runs cmd:python bot.py" in err
    for words in ("''", "--set network="):  # Neither names the bot.
        assert "resuming runs cmd:python bot.py" in koikoi(f"train {words} --resume run")[2]
    err = koikoi(f"exploit cmd:no-such-program {TINY}")[2]  # Naming it is consent.
    assert "no-such-program" in err
    assert "--allow-code" not in err


@pytest.mark.parametrize("key", ["opponent", "init", "evaluate_against"])
@pytest.mark.parametrize("command", ["train --resume run", "train --resume set"])
def test_resuming_says_which_code_it_loads_before_that_runs(koikoi, key, command):
    Path("mine.py").write_text("raise RuntimeError('it ran')")
    config = load_config("selfplay", **{key: "mine.py:Agent"})
    atomic_write("run/config.toml", config.to_toml())
    RunSet(Path("set"), [0], [], config.to_dict()).save()
    first, *_, last = koikoi(command)[2].splitlines()
    assert first == "Resuming loads the code of mine.py:Agent"
    assert "it ran" in last


@pytest.mark.parametrize("folder", ["run", "set"])
def test_code_that_came_with_the_folder_needs_consent(koikoi, folder):
    config = load_config("selfplay", evaluate_against=f"{folder}/theirs.py:Agent")
    atomic_write("run/config.toml", config.to_toml())
    RunSet(Path("set"), [0], [], config.to_dict()).save()
    Path(folder, "theirs.py").write_text("raise RuntimeError('it ran')")
    err = koikoi(f"train --resume {folder}")[2]
    assert ("add --allow-code" in err, "it ran" in err) == (True, False)
    assert "it ran" in koikoi(f"train --resume {folder} --allow-code")[2]


@pytest.mark.parametrize(
    ("words", "method"),
    [
        ("--rules tiny", "exact"),
        ("--rules tiny --set double_from=3", "exact"),
        ("--rules tiny --seed 3", "exact"),
        ("--rules tiny --set rounds=2", "search"),
        ("--rules tiny --deals 4", "search"),
        ("--rules medium --merge-twins", "exact"),
        ("", "search"),
        ("--deals 4 --seed 1", "search"),
        ("--minutes 2", "train"),
        ("--rules tiny --out run", "train"),
        ("--init ''", "train"),
        ("--resume run", "train"),
        ("--set learning_rate=0.1", "train"),
        ("--method train", "train"),
    ],
)
def test_exploit_takes_the_tightest_method_that_suits(koikoi, monkeypatch, words, method):
    command = "koikoi_app.commands.exploit"
    monkeypatch.setattr(f"{command}.exact_exploitability", lambda *_, **__: "exact")
    monkeypatch.setattr(f"{command}.search_exploitability", lambda *_, **__: "search")
    monkeypatch.setattr("koikoi_training.exploit", lambda *_, **__: "train")
    assert koikoi(f"exploit greedy {words}")[:2] == (0, f"{method}\n")
