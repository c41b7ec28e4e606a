"""docs/rules.md says what the code does."""

import re
import tomllib
from pathlib import Path

import pytest

from koikoi_env import CARDS, Rules
from koikoi_env.game.options import OPTIONS
from support import PRESETS, SMALL_PRESETS

PAGE = (Path(__file__).parents[3] / "docs" / "rules.md").read_text(encoding="utf-8")
FIELDS = {key: field.metadata for key, field in OPTIONS.items()}


def table(*headings):
    """The table whose headings start so, as {first cell: {heading: cell}}."""
    for block in re.findall(r"(?:^\|.*\n)+", PAGE.replace("`", ""), re.MULTILINE):
        head, _, *rows = (
            [cell.strip() for cell in line.split("|")[1:-1]] for line in block.splitlines()
        )
        if tuple(head[: len(headings)]) == headings:
            return {row[0]: dict(zip(head, row, strict=True)) for row in rows}
    raise AssertionError(f"no table starts with {headings}")


def test_the_table_of_cards():
    months = table("Month")
    for card in CARDS:
        row = months[str(card.month)]
        cell = row[f".{card.id % 4 + 1}"] or "chaff"
        assert row["Plant"] == card.plant.en
        assert card.kind in cell
        assert cell.removesuffix(f" ({card.kind})") == card.name.en.removeprefix(
            f"{card.plant.en} "
        )


def test_the_tables_of_yaku_and_options_match_every_preset():
    yaku, options = table("Key"), table("Option", "standard")
    assert {key: row["Name"] for key, row in yaku.items()} == {
        y.key: y.name.zh for y in Rules.load().yaku_table
    }
    assert sorted(table("Preset")) == list(Rules.presets())
    standard = Rules.load().to_dict()
    for preset in PRESETS:
        values = Rules.load(preset).to_dict()
        points = {key: str(worth or "-") for key, worth in values.pop("points").items()}
        assert {key: row[preset] for key, row in yaku.items()} == points
        assert {key: row[preset] for key, row in options.items()} == {
            key: str(value).lower()
            for key, value in values.items()
            if key in options or value != standard[key]
        }


def test_every_option_is_explained_with_its_values():
    options = table("Option", "Values")
    assert list(options) == list(FIELDS)
    for key, field in OPTIONS.items():
        assert options[key]["Effect"] == FIELDS[key]["meaning"].replace("`", "")
        if field.type is int:
            assert options[key]["Values"] == "{:,} to {:,}".format(*FIELDS[key]["limits"])
    cups = {key: row["The cup scores as"] for key, row in table("sake_cup").items()}
    assert cups == FIELDS["sake_cup"]["meanings"]


def test_the_example_payments():
    bonuses = table("koikoi_bonus")
    assert tuple(bonuses) == FIELDS["koikoi_bonus"]["choices"]
    for bonus, row in bonuses.items():
        *_, paid = row.values()
        assert Rules.load(koikoi_bonus=bonus).payment(5, 1, 1) == int(paid)


def test_the_example_files_load():
    example, grass = re.findall(r"```toml\n(.*?)```", PAGE, re.DOTALL)
    rules = Rules.load(tomllib.loads(example))
    assert rules.name == "nintendo with rounds=6, sake_cup=wild, points.birds=5"
    assert Rules.load(tomllib.loads(grass)).score("4.2 5.2 7.2") == (3, {"grass": 3})


def test_the_table_of_small_presets():
    rows = table("Small preset")
    assert tuple(rows) == SMALL_PRESETS
    for name, row in rows.items():
        rules, months = Rules.load(name), list(map(int, row["Months"].split(",")))
        assert rules.deck == tuple(card.id for card in CARDS if card.month in months)
        assert (rules.hand_size, rules.field_size) == (
            int(row["hand_size"]),
            int(row["field_size"]),
        )


def house_rule(start):
    [row] = (line for line in PAGE.splitlines() if line.startswith(f"| {start}"))
    return Rules.load(tomllib.loads("\n".join(re.findall("`(.*?)`", row))))


@pytest.mark.parametrize(
    ("rule", "pile", "total"),
    [
        ("Any willow", "curtain, cup, swallow", 0),
        ("Any willow", "moon, cup, swallow", 3),
        ("A viewing counts", "curtain, moon, cup", 0),
        ("A viewing counts", "curtain, moon, cup, crane", 12),
        ("A growing set", "boar, deer, butterflies, geese, swallow", 8),
        ("Growing sets", "1.2 2.2 3.2 4.2 5.2", 9),
        ("Bright yaku add", "brights", 39),
    ],
)
def test_house_rules_that_change_a_total(rule, pile, total):
    assert house_rule(rule).score(pile).total == total


@pytest.mark.parametrize(
    ("total", "own", "other", "paid"), [(5, 1, 0, 10), (5, 0, 2, 10), (5, 1, 1, 20), (8, 2, 1, 96)]
)
def test_board_game_arenas_payments(total, own, other, paid):
    assert house_rule("Calls pay").payment(total, own, other) == paid


def test_house_rules_that_are_options():
    assert house_rule("Four pairs").redeal_four_pairs_on_field
    assert house_rule("The dealer's privilege is").privilege_needs_no_yaku
    assert house_rule("A yaku that is held").pay_held_yaku
    assert house_rule("The deal alternates").deal_alternates
