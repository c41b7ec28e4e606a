"""Every Python snippet in the docs runs, every command parses, and every link leads somewhere."""

import argparse
import importlib
import json
import re
import shlex
import tomllib
from pathlib import Path

import pytest

from koikoi_agents.benchmarking.suite import load_suite
from koikoi_app.commands.common import parse_with_settings
from koikoi_env import Game

ROOT = Path(__file__).parent.parent
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def snippets(page, language="python"):
    text = page.read_text("utf-8")
    return re.findall(rf"^```{language}\n(.*?)^```", text, re.DOTALL | re.MULTILINE)


def commands(page):
    script = "".join(snippets(page, "sh")).replace("\\\n", "")
    lines = [line.partition(" > ")[0] for line in script.splitlines()]
    return [shlex.split(line, comments=True)[1:] for line in lines if line.startswith("koikoi ")]


def anchors(page):
    headings = re.findall(r"^#+ (.*)", page.read_text("utf-8"), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings}


@pytest.mark.parametrize("page", [*filter(snippets, PAGES)], ids=lambda page: page.name)
def test_snippets_run_in_order(page, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    namespace = {"__name__": "__main__"}
    for number, snippet in enumerate(snippets(page), 1):
        exec(compile(snippet, f"{page.name}, snippet {number}", "exec"), namespace)


@pytest.mark.parametrize("page", [*filter(commands, PAGES)], ids=lambda page: page.name)
def test_commands_take_the_options_that_are_shown(page):
    for name, *words in commands(page):
        parser = argparse.ArgumentParser(prog=f"koikoi {name}")
        importlib.import_module(f"koikoi_app.commands.{name}").add_arguments(parser)
        assert parse_with_settings(parser, words)


def test_the_example_of_a_suite_loads():
    [example] = snippets(ROOT / "docs" / "benchmark.md", "toml")
    assert load_suite(tomllib.loads(example)).rules.name == "house"


@pytest.mark.parametrize("page", [*PAGES, ROOT / "CHANGELOG.md"], ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for link in re.findall(r"\]\((?!https?:)([^)\s]+)\)", page.read_text("utf-8")):
        path, _, anchor = link.partition("#")
        target = page.parent / path if path else page
        assert target.exists(), link
        assert not anchor or anchor in anchors(target), link


def test_the_example_of_a_bots_line_is_a_real_view():
    page = (ROOT / "docs" / "agents.md").read_text("utf-8")
    shown = json.loads(page.partition("```json")[2].partition("```")[0])
    game = Game("standard", seed=7)
    for _ in range(2):
        game.play(game.legal_actions()[0])
    real = game.view(game.player).to_dict()
    cut_short = {"unseen": real["unseen"][:3], "rules": {"rounds": 1}, "seed": shown["seed"]}
    assert shown == real | cut_short


def test_the_readme_lists_every_page():
    readme = PAGES[0].read_text("utf-8")
    assert [page.name for page in PAGES[1:] if f"(docs/{page.name})" not in readme] == []
