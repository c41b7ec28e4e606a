"""The notebooks run, and are stored with clean outputs."""

import re
from importlib.util import find_spec
from pathlib import Path

import pytest

nbclient = pytest.importorskip("nbclient")
nbformat = pytest.importorskip("nbformat")

FOLDER = Path(__file__).parent.parent / "notebooks"
NEEDS = {
    "1-the-game": ["matplotlib"],
    "2-training": ["matplotlib", "sb3_contrib"],
    "3-strategy": ["matplotlib", "scipy"],
    "4-your-agent": ["matplotlib", "sb3_contrib"],
}
ABSOLUTE_PATH = re.compile(r"(?<![\w./])/[\w.-]+/[\w.-]|\b[A-Za-z]:\\|~/")
MAX_BYTES = 700_000

each_notebook = pytest.mark.parametrize("name", NEEDS)


def read(name):
    return nbformat.read(FOLDER / f"{name}.ipynb", as_version=4)


def code_cells(notebook):
    return [cell for cell in notebook.cells if cell.cell_type == "code"]


def outputs(notebook):
    return [output for cell in code_cells(notebook) for output in cell.outputs]


def pictures(notebook):
    return sum("image/png" in output.get("data", {}) for output in outputs(notebook))


def test_every_notebook_is_tested():
    assert sorted(path.stem for path in FOLDER.glob("*.ipynb")) == list(NEEDS)


@each_notebook
def test_it_runs_at_a_small_budget(name, tmp_path, monkeypatch):
    for module in NEEDS[name]:
        if not find_spec(module):
            pytest.skip(f"needs {module}")
    monkeypatch.setenv("KOIKOI_NOTEBOOK_BUDGET", "0.01")
    monkeypatch.setenv("OMP_NUM_THREADS", "1")
    monkeypatch.delenv("MPLBACKEND", raising=False)  # another backend would show no charts
    executed = nbclient.execute(read(name), cwd=tmp_path, timeout=900)
    assert pictures(executed) == pictures(read(name)) > 0
    assert list(tmp_path.iterdir()) == []


@each_notebook
def test_it_is_stored_after_one_whole_run(name):
    notebook = read(name)
    nbformat.validate(notebook)
    counts = [cell.execution_count for cell in code_cells(notebook)]
    assert counts == list(range(1, len(counts) + 1))
    kinds = {output.output_type for output in outputs(notebook)}
    assert "stream" in kinds
    assert "error" not in kinds


@each_notebook
def test_it_is_stored_without_litter(name):
    notebook = read(name)
    for output in outputs(notebook):
        text = output.get("text") or output.get("data", {}).get("text/plain", "")
        assert not ABSOLUTE_PATH.search(text), text
        assert "\r" not in text, "a progress bar"
    assert not ABSOLUTE_PATH.search(str(notebook.metadata))
    stamped = [cell.id for cell in notebook.cells if "execution" in cell.metadata]
    assert not stamped, "cells hold timestamps: run the notebook with notebooks/refresh.py"
    assert (FOLDER / f"{name}.ipynb").stat().st_size < MAX_BYTES


@each_notebook
def test_its_links_lead_somewhere(name):
    prose = "\n".join(cell.source for cell in read(name).cells if cell.cell_type == "markdown")
    links = re.findall(r"\]\((?!https?:)([^)#\s]+)", prose)
    assert [link for link in links if not (FOLDER / link).exists()] == []
