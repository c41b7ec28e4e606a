import base64
import json
import shutil
from pathlib import Path

import numpy as np
import pytest

from koikoi_agents import tournament
from koikoi_agents.arena.matches.chunks import PAIR
from koikoi_env import KoiKoiError, Rules

SAMPLES = Path(__file__).parents[2] / "samples"
QUICK = {"deals": 6, "chunk": 2, "workers": 1, "out": "cup"}
JOURNAL = Path("cup/journal.jsonl")
WEIGHED = """
from pathlib import Path
from arena_neighbour import SHIFT
class Agent:
    def __init__(self, path):
        self.place = int(Path(path).read_text()) + SHIFT
    def act(self, view):
        return view.legal_actions()[self.place]
"""


@pytest.fixture(autouse=True)
def _own_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def lines():
    return list(map(json.loads, JOURNAL.read_text().splitlines()))


def write(entries):
    JOURNAL.write_text("".join(json.dumps(entry) + "\n" for entry in entries))


def test_no_changed_character_changes_a_result():
    whole = tournament(["greedy", "random"], **QUICK).to_dict()
    text = JOURNAL.read_text()
    start = text.index("\n") + 1
    end = text.index("\n", start)
    for place in [
        *range(start, start + 90, 3),
        *range(start + 90, end, 41),
        end - 4,
        end - 14,
        end,
    ]:
        JOURNAL.write_text(text[:place] + "72"[text[place] == "7"] + text[place + 1 :])
        with pytest.raises(KoiKoiError, match=r"journal\.jsonl, line 2, is damaged"):
            tournament(["greedy", "random"], **QUICK)
    JOURNAL.write_text(text[:start] + text[end + 1 :])  # as the message advises
    assert tournament(["greedy", "random"], **QUICK).to_dict() == whole


@pytest.mark.parametrize(
    "deal",
    [(1e7, 2, 0), (np.nan, 2, 0), (5.01, 2, 0), (-5, 2, 0), (5, 3, 0), (5, 2, -1), (1, 0, 2)],
)
def test_an_impossible_deal_is_named_without_a_checksum(deal):
    shutil.copytree(SAMPLES / "tournament-v1", "cup")
    entries = lines()
    pairs = np.frombuffer(base64.b64decode(entries[2]["pairs"]), PAIR).copy()
    pairs[3] = deal
    entries[2]["pairs"] = base64.b64encode(pairs.tobytes()).decode()
    write(entries)
    with pytest.raises(KoiKoiError, match=r"line 3, is damaged .*no deal can have"):
        tournament("cup/tournament.toml", out="cup", workers=1)


def test_an_older_journal_with_a_cut_line_goes_on_under_a_later_release(monkeypatch):
    monkeypatch.setattr("koikoi_agents.arena.matches.plan.release", lambda: "99")
    shutil.copytree(SAMPLES / "tournament-v1", "cup")
    header, first, second, _ = JOURNAL.read_text().splitlines()
    JOURNAL.write_text(f"{header}\n{first[:50]}\n{first}\n{second}")
    stored = json.loads(Path("cup/results.json").read_text())["pairings"]
    for _ in range(2):
        result = tournament("cup/tournament.toml", out="cup", workers=1)
        assert [duel.points for duel in result.duels] == [each["points"] for each in stored]
        assert len(JOURNAL.read_text().splitlines()) == 5


def test_a_later_release_that_plays_differently_is_refused():
    shutil.copytree(SAMPLES / "tournament-v1", "cup")
    entries = lines()
    entries[0]["settings"]["koikoi"] = "0.0.1"
    entries[1]["pairs"] = entries[2]["pairs"]
    write(entries)
    with pytest.raises(KoiKoiError, match="greedy against random now goes differently"):
        tournament("cup/tournament.toml", out="cup", workers=1)


def test_the_sample_with_checksums_opens():
    shutil.copytree(SAMPLES / "tournament-v1-checksums", "cup")
    before, stored = JOURNAL.read_bytes(), json.loads(Path("cup/results.json").read_text())
    result = tournament("cup/tournament.toml", out="cup", workers=1)
    assert JOURNAL.read_bytes() == before
    assert [duel.points for duel in result.duels] == pytest.approx(
        [each["points"] for each in stored["pairings"]]
    )
    assert result.duels[0].agents_warnings[0] == stored["warnings"][0]


@pytest.fixture
def agents():
    Path("weighed.py").write_text(WEIGHED)
    Path("arena_neighbour.py").write_text("SHIFT = 0")
    Path("w.pt").write_text("0")
    return ["weighed.py:Agent:path=w.pt", "greedy"]


@pytest.mark.parametrize(("file", "text"), [("w.pt", "-1"), ("arena_neighbour.py", "SHIFT = -1")])
def test_a_changed_file_is_named(agents, file, text):
    whole, before = tournament(agents, **QUICK).to_dict(), Path(file).read_text()
    Path(file).write_text(text)
    with pytest.raises(KoiKoiError, match=f"{file} has changed"):
        tournament(agents, **QUICK)
    Path(file).write_text(before)
    assert tournament(agents, **QUICK).to_dict() == whole


def test_an_agent_that_an_older_journal_did_not_hash_whole_must_play_alike(agents):
    whole = tournament(agents, **QUICK).to_dict()
    header, *chunks = lines()
    for agent in header["settings"]["agents"]:
        agent["fingerprint"] = next(iter(agent.pop("files").values()), None)
    write([header, *chunks])
    assert tournament(agents, **QUICK).to_dict() == whole
    Path("w.pt").write_text("-1")
    with pytest.raises(KoiKoiError, match="now goes differently"):
        tournament(agents, **QUICK)


def test_luck_under_other_rules_resumes_to_the_same_figures():
    options = QUICK | {"deals": 30, "chunk": 10, "correct_luck": True}
    options["rules"] = Rules.load(points={"chaff": 3})
    whole = tournament(["greedy", "random"], **options).to_dict()
    write(lines()[:3])
    assert tournament(["greedy", "random"], **options).to_dict() == whole
