"""The shipped reference rows, and a user's entries among them."""

import json
import shutil
from pathlib import Path

import pytest

from benchmarks.reference import PAGE, add_rows, overview
from koikoi_agents import benchmark
from koikoi_agents.arena.matches.entrants import enter
from koikoi_agents.benchmarking.reference import reference_rows
from koikoi_agents.benchmarking.suite import load_suite
from koikoi_agents.specs import is_built_in
from koikoi_app.cli import main
from koikoi_env import KoiKoiError
from koikoi_env.config import toml_files
from koikoi_env.config.files import configs_folder
from koikoi_env.game.observations import KINDS

SAMPLES = Path(__file__).parents[2] / "samples"


@pytest.fixture
def released(tmp_path, monkeypatch):
    """A short suite that counts as released, and a folder of its own for reference rows."""
    path = tmp_path / "benchmarks" / "trial-v1.toml"
    shutil.copytree(configs_folder(), tmp_path, dirs_exist_ok=True)
    path.write_text(
        'opponents = [{ spec = "greedy", deals = 250 }, { spec = "random", deals = 9 }]'
    )
    for module in ("koikoi_env.config.toml_files", "koikoi_agents.benchmarking.reference"):
        monkeypatch.setattr(f"{module}.configs_folder", lambda: tmp_path)
    return {"suite": "trial-v1", "workers": 1}


@pytest.mark.parametrize("name", toml_files.shipped("benchmarks"))
def test_the_rows_of_shipped_agents_are_of_todays_weights(name):
    suite = load_suite(name)
    rows = [row for row in reference_rows(suite) if is_built_in(row["name"].partition(":")[0])]
    assert rows
    for row in rows:
        assert enter(row["name"], suite.rules).fingerprint == row["fingerprint"], row["name"]


@pytest.mark.parametrize("name", toml_files.shipped("benchmarks"))
def test_the_row_of_every_network_states_its_observation(name):
    rows = reference_rows(load_suite(name))
    assert all((row["observation"] in KINDS) == bool(row["fingerprint"]) for row in rows)
    assert ": observation=moves." in benchmark(suite=name, reference=True).to_markdown()


def test_the_docs_show_the_shipped_rows():
    assert overview() in PAGE.read_text("utf-8")


def test_the_command_prints_the_rows_alone(capsys):
    assert main(["benchmark", "--reference", "--markdown"]) == 0
    assert "| greedy | 1 | -3.80 ± 0.10 | +2.58 ± 0.34 (82%) |" in capsys.readouterr().out


def test_new_entries_stand_in_order_among_the_rows(released):
    earlier = benchmark({"best": "heuristic", "worst": ["random", "random:stop=9"]}, **released)
    add_rows(earlier.to_dict(), "an hour of training")
    result = benchmark({"mine": "greedy"}, reference=True, **released)
    assert [entry.name for entry in result.entries] == ["mine"]
    assert [row["score"] for row in result.to_dict()["reference"]] == [
        entry.score for entry in earlier.entries
    ]
    for text in (str(result), result.to_markdown(), result.to_latex()):
        table = text[text.index("agent") :]
        assert table.index("best") < table.index("mine") < table.index("worst")
        assert "best, worst: an hour of training." in text
    assert "\n* mine " in str(result)
    figures = [line.rsplit("|", 3)[0] for line in earlier.to_markdown().splitlines()[4:6]]
    assert all(row in result.to_markdown() for row in figures)


def test_a_row_replaces_its_namesake_and_names_no_path(released, mine):
    for agent in ("random", f"{mine}:Nth"):
        path = add_rows(benchmark({"row": agent}, **released).to_dict(), "")
    (row,) = json.loads(path.read_text())["rows"]
    assert row["fingerprint"]
    assert "mine.py" not in path.read_text()


def test_only_whole_scores_on_a_released_suite_become_rows(released, quick, mine):
    with pytest.raises(KoiKoiError, match="not a released suite"):
        add_rows(benchmark("random", **quick).to_dict(), "")
    with pytest.raises(KoiKoiError, match="has no score"):
        add_rows(benchmark("mine.py:Faulty:fault=raise", **released).to_dict(), "")
    with pytest.raises(KoiKoiError, match="no reference rows"):
        benchmark("random", reference=True, **quick)


def test_the_first_format_opens(tmp_path, monkeypatch):
    path = shutil.copy(SAMPLES / "benchmark-reference-v1.json", tmp_path)
    monkeypatch.setattr("koikoi_agents.benchmarking.reference.reference_file", lambda _: Path(path))
    assert "| random | 1 | 1.0182 |" in benchmark(suite="small-v1", reference=True).to_markdown()
