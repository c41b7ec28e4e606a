import json
import os
import signal
import subprocess
import sys
import time
from pathlib import Path

import pytest

from koikoi_agents import load, tournament
from koikoi_env import KoiKoiError, Rules

AGENTS = ["greedy", "random", "greedy:stop=3"]
OPTIONS = {"deals": 20, "chunk": 5, "workers": 1}


def wait_until(condition):
    deadline = time.monotonic() + 300
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.02)


@pytest.mark.skipif(sys.platform == "win32", reason="needs POSIX signals")
@pytest.mark.parametrize(("how", "status"), [("SIGINT", 130), ("SIGKILL", -9)])
def test_a_stopped_tournament_resumes_to_the_same_result(user, tmp_path, monkeypatch, how, status):
    monkeypatch.chdir(tmp_path)
    agents, gate = ["random", "greedy", user("Gated")], Path("gate")
    gate.touch()
    words = ["tournament", *agents, "--deals", "12", "--workers", "1", "--out", "cup"]
    with subprocess.Popen(
        [sys.executable, "-m", "koikoi_app", *words],
        stderr=subprocess.PIPE,
        env=os.environ | {"TMPDIR": str(tmp_path)},
        start_new_session=True,
        # A shell starts background jobs with Ctrl-C ignored, and children inherit that.
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    ) as command:
        wait_until(lambda: gate.read_text() or command.poll() is not None)
        os.killpg(command.pid, getattr(signal, how))
        # The worker and all the agent's programs share this pipe, which ends only when they have.
        _, errors = command.communicate(timeout=100)
    assert (command.returncode, b"Traceback" in errors) == (status, False)
    assert not list(tmp_path.glob("koikoi-*"))
    assert not Path("cup/results.json").exists()
    before = Path("cup/journal.jsonl").read_text().splitlines()
    assert 1 + 12 < len(before) < 1 + 24

    gate.unlink()
    resumed = tournament(agents, deals=12, workers=1, out="cup")
    assert resumed.to_dict() == tournament(agents, deals=12, workers=1).to_dict()
    after = Path("cup/journal.jsonl").read_text().splitlines()
    assert (after[: len(before)], len(after)) == (before, 1 + 36)


@pytest.mark.parametrize("kept", [0.2, 0.55, 0.999])
def test_a_journal_cut_in_mid_line_resumes(tmp_path, kept):
    whole = tournament(AGENTS, out=tmp_path, **OPTIONS).to_dict()
    journal = tmp_path / "journal.jsonl"
    os.truncate(journal, int(kept * journal.stat().st_size))
    assert tournament(AGENTS, out=tmp_path, **OPTIONS).to_dict() == whole
    mended = journal.read_bytes()
    assert tournament(AGENTS, out=tmp_path, **OPTIONS).to_dict() == whole
    assert journal.read_bytes() == mended


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"deals": 25}, "deals was 20, not 25"),
        ({"seed": 1}, "seed was 0, not 1"),
        ({"on_illegal": "random"}, "on_illegal was 'fail', not 'random'"),
        ({"time_limit": 5}, "time_limit was 60.0, not 5.0"),
        ({"rules": Rules.load(points={"birds": 5})}, "rules.points.birds was 0, not 5"),
        ({"agents": AGENTS[:2]}, "it has 3 agents, not 2"),
        ({"agents": AGENTS[::-1]}, "was 'greedy', not 'greedy:stop=3'"),
    ],
)
def test_other_settings_are_refused_and_nothing_is_touched(tmp_path, change, cause):
    options = {"agents": AGENTS, "out": tmp_path, **OPTIONS}
    tournament(**options)
    before = {path: path.read_bytes() for path in tmp_path.iterdir()}
    with pytest.raises(KoiKoiError, match=cause):
        tournament(**options | change)
    assert {path: path.read_bytes() for path in tmp_path.iterdir()} == before


def test_an_agent_that_has_changed_is_refused(tmp_path, user):
    source = tmp_path / "mine.py"
    source.write_text(Path(user("First").removesuffix(":First")).read_text())
    agents = ["greedy", f"{source}:First"]
    tournament(agents, out=tmp_path / "file", **OPTIONS)
    source.write_text(source.read_text().replace("[0]", "[-1]"))
    with pytest.raises(KoiKoiError, match=r"not the agent that played.*\(.*mine\.py has changed"):
        tournament(agents, out=tmp_path / "file", **OPTIONS)

    def play(spec):
        return tournament({"a": "greedy", "b": load(spec)}, out=tmp_path / "object", **OPTIONS)

    assert play("random").to_dict() == play("random").to_dict()
    with pytest.raises(KoiKoiError, match="a against b now goes differently"):
        play("greedy")


@pytest.mark.parametrize(
    ("name", "text", "cause"),
    [
        ("results.json", "mine", "holds no tournament"),
        ("journal.jsonl", "mine", "not a tournament's journal"),
        ("journal.jsonl", json.dumps({"version": 2}), "newer format"),
    ],
)
def test_a_folder_with_other_files_is_refused(tmp_path, name, text, cause):
    (tmp_path / name).write_text(text)
    with pytest.raises(KoiKoiError, match=cause):
        tournament(AGENTS, out=tmp_path, **OPTIONS)
    assert [path.read_text() for path in tmp_path.iterdir()] == [text]
