import json
import re

import pytest

from koikoi_agents import benchmark
from koikoi_app.cli import main

AWKWARD = r"[a]_b|c & <i>50%</i> $x$ \input{f} `z` #1 ~^--*"


def test_names_stay_text(quick):
    result = benchmark({AWKWARD: "greedy", "乙": ["random", "heuristic"]}, **quick)
    assert AWKWARD in str(result)

    rows = [line for line in result.to_markdown().splitlines() if line.startswith("|")]
    cells = [re.split(r"(?<!\\)\|", row) for row in rows]
    assert {len(row) for row in cells} == {len(cells[0])}
    name = cells[2][1].strip()
    assert re.sub(r"\\(.)", r"\1", name) == AWKWARD
    assert not re.search(r"[\\`*_\[\]<>|~&$]", re.sub(r"\\.", "", name))

    assert (
        r"{[}a{]}\_b\textbar{}c \& \textless{}i\textgreater{}50\%\textless{}/i\textgreater{} "
        r"\$x\$ \textbackslash{}input\{f\} \textasciigrave{}z\textasciigrave{} \#1 "
        r"\textasciitilde{}\textasciicircum{}-{}-{*} & 1 & "
    ) in result.to_latex()


def test_plus_or_minus_spans_the_whole_interval(quick):
    result = benchmark("heuristic", **quick)
    value, low, high = result.entries[0].estimate
    figure = f"{value:+.2f} ± {max(value - low, high - value):.2f}"
    assert f"| heuristic | 1 | {figure} |" in result.to_markdown()
    assert figure.replace("±", r"$\pm$") in result.to_latex()


def test_latex_has_the_other_opponents_below_so_that_it_fits_a_page():
    latex = benchmark(reference=True).to_latex()
    assert re.findall(r"begin\{tabular\}\{(\w+)", latex) == ["lrrr", "lrrr"]
    assert r"greedy & +2.58 $\pm$ 0.34 (82\%) & " in latex


@pytest.fixture
def command(mine, capsys):
    # It has the name of a released suite, which its results must not bear.
    mine.with_name("small-v1.toml").write_text('score = "exploitability"\nrules = "tiny"')

    def run(words):
        status = main(["benchmark", *words.split(), "--suite", "small-v1.toml", "--out", "out"])
        return status, *capsys.readouterr()

    return run


def test_the_command_prints_each_form_and_names_failures(command, mine):
    agents = "random mine.py:Faulty:fault=raise --runs pair greedy mine.py:Nth --workers 1"
    status, printed, notes = command(f"{agents} --json")
    result = json.loads(printed)
    assert (status, result["suite"]) == (1, "custom:small-v1.toml")
    assert [(entry["name"], entry["score"] is None) for entry in result["entries"]] == [
        ("random", False),
        ("mine.py:Faulty:fault=raise", True),
        ("pair", False),
    ]
    assert "not scored: mine.py:Faulty:fault=raise raised RuntimeError" in notes

    for flag, file in (("--markdown", "results.md"), ("--latex", "results.tex")):
        status, printed, _ = command(f"{agents} {flag}")
        assert (status, printed) == (1, (mine.parent / "out" / file).read_text("utf-8"))
        assert "0.9452" in printed


@pytest.mark.parametrize("words", ["", "--runs pair", "--runs a greedy --runs a random", "gredy"])
def test_a_mistake_gets_one_line(command, words):
    status, printed, notes = command(words)
    assert (status, printed, notes.count("\n")) == (2, "", 1)
