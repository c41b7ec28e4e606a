"""Rules as people save, type and mistype them."""

import copy
import dataclasses
import pickle
import random

import pytest

from koikoi_env import KoiKoiError, Rules
from koikoi_env.config.files import atomic_write
from support import PRESETS, random_rules

CLEAN = """# Café rules
version = 1
base = "koikoi-japan"
rounds = 1000
first_month = 3
koikoi_bonus = "calls_plus_one"
rain_voids_viewing = true

[points]
red_ribbons = 7
"""
MEANT = Rules.load(
    "koikoi-japan",
    rounds=1000,
    first_month=3,
    koikoi_bonus="calls_plus_one",
    rain_voids_viewing=True,
    points={"red_ribbons": 7},
)
HUGE = "0x" + "f" * 5000


@pytest.fixture
def load(tmp_path):
    def load_text(text, encoding="utf-8"):
        (tmp_path / "ours.toml").write_bytes(text.encode(encoding))
        return Rules.load(tmp_path / "ours.toml")

    return load_text


@pytest.mark.parametrize("newline", ["\n", "\r\n", "\r"])
@pytest.mark.parametrize(
    "encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32", "cp1252"]
)
def test_a_file_reads_the_same_however_it_was_saved(load, encoding, newline):
    assert load(CLEAN.replace("\n", newline), encoding) == MEANT


@pytest.mark.parametrize(
    ("clean", "typed"),
    [
        (CLEAN, CLEAN.upper()),
        (CLEAN, CLEAN.title()),
        ("_", "-"),
        ("koikoi-japan", " KoiKoi Japan"),
        ('"', ""),
        ('"calls_plus_one"', "calls plus one  # as we play it"),
        ('"koikoi-japan"', "“koikoi-japan”"),
        (" = ", "\u00a0=\t"),
        (" = ", "＝"),
        ("= 1000", '= "1000"'),
        ("= 1000", '= "１０００"'),
        ("= 1000", "= 1,000"),
        ("= 1000", "= 1000.0"),
        ("= 3", "= 03"),
        ("= 7", "= '7'"),
        ("true", "yes"),
        ("true", "1"),
        ("[points]\n", "points."),
        ("version = 1", ""),
    ],
    ids=lambda text: ascii(text[:20]),
)
def test_a_file_reads_the_same_however_it_was_typed(load, clean, typed):
    assert clean in CLEAN
    assert load(CLEAN.replace(clean, typed)) == MEANT


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "is empty"),
        ("round = 3", "unknown key 'round'; did you mean 'rounds'"),
        ("birds = 5", "did you mean 'points.birds'"),
        ("[point]\nbirds = 5", "did you mean 'points'"),
        ("[points]\nbrids = 5", "did you mean 'points.birds'"),
        ("[points]\nrounds = 5", "move it above"),
        ("[extras]", "unknown key 'extras'"),
        ("base = 'NINTENDOO'", "did you mean 'nintendo'"),
        ("sake_cup = 'joker'", "sake_cup 'joker'; choose from animal, chaff, wild"),
        ("rounds = 2\nRounds = 3", "rounds is given twice"),
        ("rounds = 2\nrounds = 3", "line 2"),
        ("\nrounds: 2", "line 2"),
        ("points = 5", "points must be a table"),
        ("rain_voids_viewing = 2", "rain_voids_viewing must be true or false"),
        (f"rain_voids_viewing = {HUGE}", "rain_voids_viewing must be true or false"),
        (f"sake_cup = [{HUGE}]", "unknown sake_cup"),
        ("version = 2", "newer format"),
        ("version = 0", "version must be"),
        ("#" * 5_000_000, "larger than the limit"),
        ("rounds = " + "[" * 30_000, "nested too deeply"),
        ("a." * 30_000 + "a = 1", "is nested too deeply"),
        ("\n" * 60_000 + "?", "line 60001"),
    ],
    ids=lambda text: ascii(text[:30]),
)
def test_a_mistake_is_named_with_its_file(load, text, message):
    with pytest.raises(KoiKoiError, match=rf"ours\.toml.*{message}") as error:
        load(text)
    assert "\n" not in str(error.value)


@pytest.mark.parametrize("key", ["rounds", "starting_points", "call_limit", "points.chaff"])
def test_an_absurd_number_names_its_key(load, key):
    for value in ("-1", "1.5", "1e99", "nan", "inf", HUGE, "true", "'six'", "'1,5'", "[1]", "{}"):
        with pytest.raises(KoiKoiError, match=f"{key} must be a whole number from"):
            load(f"{key} = {value}")


@pytest.mark.parametrize(
    ("source", "overrides", "message"),
    [
        ("standrad", {}, "did you mean 'standard'"),
        ("missing.toml", {}, "cannot read missing.toml"),
        (None, {}, "rules must be"),
        ("standard", {"base": "house"}, "base belongs in a rules file"),
        ("standard", {"points": {"birds": 1}, "points.birds": 2}, "given twice"),
    ],
)
def test_a_mistaken_argument_is_named(source, overrides, message):
    with pytest.raises(KoiKoiError, match=message):
        Rules.load(source, **overrides)


def test_presets_and_defaults(load):
    assert sorted([*PRESETS, "tiny", "small", "medium"]) == list(Rules.presets())
    assert [Rules.load(name.upper()).name for name in PRESETS] == list(PRESETS)
    assert load("rounds = 1") == Rules.load({}) == Rules.load() == Rules.load("standard")


def test_overrides_change_only_what_they_name():
    expected = Rules.load("house").to_dict()
    expected["points"]["birds"] = 9
    assert Rules.load("house", points={"birds": 9}).to_dict() == expected
    assert Rules.load("house").points["birds"] == 5


def test_rules_are_frozen_values():
    rules = random_rules(random.Random(0))
    twins = [Rules.load(rules.to_dict()), pickle.loads(pickle.dumps(rules)), copy.copy(rules)]
    assert {rules, *twins} == {rules}
    with pytest.raises(dataclasses.FrozenInstanceError):
        rules.rounds = 2
    with pytest.raises(TypeError):
        rules.points["birds"] = 2
    with pytest.raises(ValueError, match="read-only"):
        rules.packed[0] = 2
    with pytest.raises(KoiKoiError, match="rounds"):
        dataclasses.replace(rules, rounds=0)


def test_a_failed_write_keeps_the_old_file(tmp_path):
    atomic_write(tmp_path / "kept", "old")
    with pytest.raises(TypeError):
        atomic_write(tmp_path / "kept", None)
    assert [path.read_text() for path in tmp_path.iterdir()] == ["old"]
