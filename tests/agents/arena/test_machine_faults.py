"""A fault of the machine is no agent's loss, and nothing is left running or open."""

import errno
import json
import os
import shlex
import subprocess
import sys
import tempfile
from pathlib import Path

import psutil
import pytest

from koikoi_agents import duel, load, tournament
from koikoi_agents.arena import AgentFailedError
from koikoi_agents.arena.matches.chunks import Chunk
from koikoi_agents.arena.matches.entrants import enter
from koikoi_agents.arena.matches.move_log import MoveLog
from koikoi_agents.arena.matches.plan import Plan
from koikoi_agents.arena.workers import serving
from koikoi_agents.arena.workers.attempts import WorkerLostError, settled
from koikoi_agents.hosting import processes
from koikoi_env import KoiKoiError, Rules

QUICK = {"deals": 8, "chunk": 4, "workers": 1}
posix = pytest.mark.skipif(sys.platform == "win32", reason="needs POSIX")


@pytest.fixture(autouse=True)
def _own_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@posix
def test_a_killed_worker_is_replaced_and_resuming_plays_its_pairing_again(user):
    Path("deaths").mkdir()
    agents = {"victim": user("Killed"), "random": "random"}
    undisturbed = tournament(agents, **QUICK).to_dict()

    # Twice in one position looks like the agent's doing, but is not held against it for good.
    for ticket in "123":
        Path("deaths", ticket).touch()
    unlucky = tournament(agents, out="cup", time_limit=60, **QUICK)
    assert [each.problem.partition(" (K")[0] for each in unlucky.failures] == ["killed its worker"]
    assert "may be the machine's fault" in unlucky.warnings[0]

    # The third death meets the resumed run, which must not risk the caller's own process.
    assert tournament(agents, out="cup", **QUICK).to_dict() == undisturbed
    assert not list(Path("deaths").iterdir())
    assert not Path("cup/failures.jsonl").exists()


def test_workers_that_keep_dying_by_themselves_are_no_agents_failure():
    plan = Plan(rules=Rules.load())
    chunk = Chunk(plan, (enter("random", plan.rules),) * 2, range(1))

    def die(job):
        raise WorkerLostError("Killed", MoveLog(*job.log_shape))

    with pytest.raises(KoiKoiError, match="no agent was the cause"):
        settled(die, chunk)


@pytest.mark.parametrize("what", ["memory", "disk"])
def test_a_shortage_is_not_held_against_an_agent_for_good(user, what):
    agents = [user(f"Needy:what={what}"), "random"]
    Path("shortage").touch()
    assert tournament(agents, out="cup", **QUICK).failures
    Path("shortage").unlink()
    resumed = tournament(agents, out="cup", **QUICK)
    assert resumed.to_dict() == tournament(agents, **QUICK).to_dict()


@posix
def test_a_killed_bot_is_not_failed_for_good():
    Path("bot.py").write_text(
        "import json, os, sys\n"
        "for line in sys.stdin:\n"
        "    if os.path.exists('killer'):\n"
        "        os.kill(os.getpid(), 9)\n"
        "    print(json.loads(line)['legal_actions'][0], flush=True)\n"
    )
    agents = [f"cmd:{shlex.quote(sys.executable)} -S bot.py", "random"]
    Path("killer").touch()
    assert tournament(agents, out="cup", **QUICK).failures
    Path("killer").unlink()
    assert not tournament(agents, out="cup", **QUICK).failures


def test_a_damaged_kernel_cache_in_an_older_journal_is_played_again():
    whole = tournament(["greedy", "random"], out="cup", **QUICK).to_dict()
    journal = Path("cup/journal.jsonl")
    header = json.loads(journal.read_text().partition("\n")[0])
    del header["checksum"]
    failure = {"agent": "greedy", "opponent": "random", "problem": "raised KeyError", "actions": []}
    failure["traceback"] = 'File "jit.py", line 53, in load_overload'
    entry = {"a": "greedy", "b": "random", "first": 0, "failure": failure}
    journal.write_text(f"{json.dumps(header)}\n{json.dumps(entry)}\n")
    assert tournament(["greedy", "random"], out="cup", **QUICK).to_dict() == whole


@pytest.mark.skipif(not Path("/dev/full").exists(), reason="needs a full device")
def test_a_full_temporary_folder_gets_one_line(monkeypatch):
    def on_a_full_disk(prefix):
        Path(prefix).touch()
        return os.open("/dev/full", os.O_RDWR), prefix

    monkeypatch.setattr(tempfile, "mkstemp", on_a_full_disk)
    with pytest.raises(KoiKoiError, match=r"temporary folder.*No space.*TMPDIR") as caught:
        duel("greedy", "random", time_limit=60, **QUICK)
    assert not isinstance(caught.value, AgentFailedError)
    assert not list(Path().iterdir())


@pytest.mark.parametrize("fault", [None, "raise", "close"])
def test_every_instance_is_closed(user, fault):
    spec = user("Tidy" if fault is None else f"Tidy:fault={fault}")
    failures = tournament([spec, "random"], **QUICK).failures
    life = Path("life").read_text()
    assert life == "+-" * (len(life) // 2) != "+-"
    expected = {None: [], "raise": ["raised"], "close": ["failed to close: it raised"]}[fault]
    assert [each.problem.partition(" RuntimeError")[0] for each in failures] == expected


def test_copies_of_an_object_are_closed_and_the_object_is_not(user):
    agent = load(user("Tidy"))
    duel(agent, "random", **QUICK)
    assert Path("life").read_text() == "+" + "-" * 5  # a trial copy, and one for each leg


@posix
def test_an_interrupted_worker_leaves_nothing_behind_under_the_ways_of_windows(
    user, monkeypatch, tmp_path
):
    popen, remove, send, flags = subprocess.Popen, os.remove, serving.send, []

    def start(*arguments, creationflags, start_new_session, **options):
        flags.append(creationflags)
        return popen(*arguments, **options, start_new_session=True)

    def remove_unless_mapped(path):
        if any(each.path == str(path) for each in psutil.Process().memory_maps()):
            raise PermissionError(errno.EACCES, "in use")
        remove(path)

    def send_to_a_closed_pipe_first(message, pipe):
        if len(flags) > 2:
            return send(message, pipe)
        pipe.close()
        raise OSError(errno.EINVAL, "Invalid argument")

    monkeypatch.setattr(processes, "ON_WINDOWS", True)
    monkeypatch.setattr(subprocess, "Popen", start)
    monkeypatch.setattr(serving, "send", send_to_a_closed_pipe_first)
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path))
    if hasattr(psutil.Process, "memory_maps"):
        monkeypatch.setattr(os, "remove", remove_unless_mapped)
    before = psutil.Process().children()
    with pytest.raises(InterruptedError):
        duel(
            user("Tidy"),
            "random",
            rules=Rules.load(rounds=1000),
            workers=1,
            time_limit=60,
            interrupt=lambda: Path("life").read_text().count("+") > 1,
        )
    assert flags == [0x200] * 4  # CREATE_NEW_PROCESS_GROUP, for two workers and their guards
    assert Path("life").read_text().endswith("+-")
    assert [path.name for path in tmp_path.iterdir()] == ["life"]
    assert set(psutil.Process().children()) <= set(before)
