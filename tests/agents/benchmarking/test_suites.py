"""Released suites never change. If a test here fails, mend the code and not its figures."""

import dataclasses
import json
import shutil
from pathlib import Path

import pytest

from koikoi_agents import benchmark
from koikoi_agents.arena.matches.entrants import enter
from koikoi_agents.arena.matches.move_log import MoveLog
from koikoi_agents.arena.matches.seats import Seats
from koikoi_agents.benchmarking.duels import enter_opponents, pairings_of
from koikoi_agents.benchmarking.suite import load_suite
from koikoi_agents.kind import Host
from koikoi_env import Rules
from koikoi_env.config import toml_files
from koikoi_env.game.rules import stored_rules

SAMPLES = Path(__file__).parents[2] / "samples"
PRESETS = {
    "match-v1": "koikoi-japan",
    "short-v1": "standard",
    "small-v1": "small",
    "standard-v1": "standard",
}
# How the duels in the samples began: so many deals, then greedy's points and wins by opponent.
BEGINNINGS = {
    "standard-v1": (40, [(-4.629, 43), (3.148, 66), (0.0, 39), (-3.337, 43)]),
    "match-v1": (10, [(-16.2, 3), (14.6, 19), (0.0, 10), (-10.1, 4)]),
}


def expected(name):
    """What `koikoi benchmark AGENT --suite NAME --json` printed when the suite was released."""
    return json.loads((SAMPLES / f"benchmark-{name}.json").read_text())


def test_every_shipped_suite_is_pinned():
    assert list(toml_files.shipped("benchmarks")) == list(PRESETS)


@pytest.mark.parametrize("name", PRESETS)
def test_its_settings_are_as_released(name):
    suite, stored = load_suite(name), expected(name)
    assert (suite.name, suite.sha256) == (stored["suite"], stored["suite_sha256"])
    assert suite.rules == stored_rules(stored["settings"]["rules"]) == Rules.load(PRESETS[name])
    for key in stored["settings"].keys() - {"rules", "opponents"}:  # A default could move these.
        assert suite.to_dict()[key] == stored["settings"][key]
    assert [opponent.fingerprint for opponent in enter_opponents(suite)] == [
        opponent["fingerprint"] for opponent in stored["settings"]["opponents"]
    ]


@pytest.mark.parametrize("name", BEGINNINGS)
def test_its_duels_begin_as_they_did(name):
    suite, (deals, figures) = load_suite(name), BEGINNINGS[name]
    pairings = pairings_of(enter("greedy", suite.rules), suite, enter_opponents(suite))
    for pairing, (points, wins) in zip(pairings, figures, strict=True):
        assert pairing.plan.chunk == suite.chunk
        start = dataclasses.replace(pairing.chunk(0), deals=range(deals))
        pairs = start.run(MoveLog(*start.log_shape), Seats(Host())).result.pairs
        assert pairs["points"].mean() == pytest.approx(points, abs=0.002)
        assert pairs["wins"].sum() == wins


def test_standard_reaches_a_tenth_of_a_point():
    low, high = expected("standard-v1")["entries"][0]["score_ci95"]
    assert (high - low) / 2 <= 0.1


def test_small_gives_its_known_figure():
    (entry,) = benchmark("random", suite="small-v1", workers=1).entries
    assert entry.score == pytest.approx(expected("small-v1")["entries"][0]["score"], abs=1e-9)
    assert round(entry.score, 6) == 1.018212


def test_the_first_formats_resume_to_their_stored_result(tmp_path):
    folder = shutil.copytree(SAMPLES / "benchmark-folder-v1", tmp_path / "out")
    stored = json.loads((folder / "results.json").read_text())
    (journal,) = folder.rglob("journal.jsonl")
    lines = journal.read_text()
    suite = SAMPLES / "benchmark-suite-v1.toml"
    result = benchmark("greedy", suite=suite, search=True, out=folder, workers=1).to_dict()
    assert journal.read_text() == lines
    assert stored.keys() <= result.keys()
    (entry,), (stored_entry,) = result["entries"], stored["entries"]
    assert stored_entry.keys() <= entry.keys()
    assert entry["score_ci95"] == pytest.approx(stored_entry["score_ci95"])
    if result["koikoi"] == stored["koikoi"]:  # Another release searches again, in its own way.
        assert entry["search"] == stored_entry["search"]
