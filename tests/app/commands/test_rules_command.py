"""`koikoi rules`."""

import io
import random
import sys

import pytest

from koikoi_app.cli import main
from koikoi_env import Rules
from koikoi_env.game.options import OPTIONS
from support import PRESETS, random_rules


@pytest.fixture
def output(capsys):
    def run(*words):
        assert main(["rules", *map(str, words)]) == 0
        return capsys.readouterr().out

    return run


@pytest.mark.parametrize("preset", PRESETS)
def test_it_prints_every_yaku_and_option_in_force(output, preset):
    title, *lines = output(preset).splitlines()
    rules = Rules.load(preset)
    options, points = {key: getattr(rules, key) for key in OPTIONS}, rules.points
    in_force = options | {key: worth for key, worth in points.items() if worth}
    rows = dict(line.split()[:2] for line in lines if line[:1].islower())
    assert title == f"Rules: {preset}"
    assert rows == {key: str(value).lower() for key, value in in_force.items()}
    assert f"Off: {', '.join(key for key in points if not points[key])}" in lines


def test_descriptions_follow_the_options(output):
    for phrase in ("3 of crane, curtain", "each more of the ribbons", "doubled if the opponent"):
        assert phrase in output("nintendo")
        assert phrase not in output()


def test_rules_and_set(output):
    changes = "--set", "Rounds=3", "--set", "points.birds=0"
    text = output("house", *changes)
    assert text.startswith("Rules: house with rounds=3, points.birds=0\n")
    assert output(*changes, "--rules", "house") == text


def test_toml_prints_a_file_that_loads_as_the_same_rules(output, tmp_path):
    rng, path = random.Random(0), tmp_path / "ours.toml"
    for _ in range(10):
        rules = random_rules(rng)
        table = rules.to_dict()
        table |= {f"points.{key}": worth for key, worth in table.pop("points").items()}
        text = output("--toml", *(f"--set={key}={value}" for key, value in table.items()))
        path.write_text(text, encoding="utf-8")
        assert Rules.load(path) == rules
        assert output(path, "--toml") == text


def test_a_console_without_chinese_still_gets_the_table(monkeypatch):
    monkeypatch.setattr(sys, "stdout", io.TextIOWrapper(io.BytesIO(), "cp1252"))
    assert main(["rules"]) == 0
    assert b"all 5 brights" in sys.stdout.buffer.getvalue()


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ("nintedo", "did you mean 'nintendo'?"),
        ("missing.toml", "cannot read missing.toml"),
        ("house --rules house", "given twice"),
        ("--set rounds", "KEY=VALUE"),
        ("--set rounds=0", "rounds must be"),
    ],
)
def test_a_mistake_gets_one_line_and_status_2(capsys, words, message):
    assert main(["rules", *words.split()]) == 2
    out, err = capsys.readouterr()
    assert (out, err.count("\n")) == ("", 1)
    assert message in err


def test_a_new_yaku_and_a_small_deck_are_shown_in_every_form(output):
    changes = "tiny", "--set", "yaku.sky.cards=moon,geese", "--set", "points.sky=4"
    assert "sky: moon and geese" in output(*changes)
    assert "Not in this deck: flower_viewing, ribbons, curtain_and_moon" in output(*changes)
    lesson = output(*changes, "--text")
    assert "sky, 4 points: moon and geese" in lesson
    assert "Each hand gets 2 cards, 0 lie face up on the field, and 4 form the stock" in lesson
    assert "curtain" not in lesson
