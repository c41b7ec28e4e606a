"""docs/rules.md says what the code does."""

import dataclasses
import re
import tomllib
from pathlib import Path

from koikoi_env import CARDS, Rules
from koikoi_env.core.yaku import payment
from koikoi_env.core.yaku_table import YAKU

PAGE = (Path(__file__).parents[3] / "docs" / "rules.md").read_text(encoding="utf-8")
FIELDS = {field.name: field.metadata for field in dataclasses.fields(Rules)}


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
    assert {key: row["Name"] for key, row in yaku.items()} == {y.key: y.name.zh for y in YAKU}
    assert sorted(table("Preset")) == list(Rules.presets())
    for preset in Rules.presets():
        values = Rules.load(preset).to_dict()
        points = {key: str(worth or "-") for key, worth in values.pop("points").items()}
        assert {key: row[preset] for key, row in yaku.items()} == points
        assert {key: row[preset] for key, row in options.items()} == {
            key: str(value).lower() for key, value in values.items()
        }


def test_every_option_is_explained_with_its_values():
    options = table("Option", "Values")
    assert list(options) == list(FIELDS)
    for key, value in Rules.load().to_dict().items():
        if type(value) is int:
            assert options[key]["Values"] == "{:,} to {:,}".format(*FIELDS[key]["limits"])
    assert options["sake_cup"]["Values"] == ", ".join(FIELDS["sake_cup"]["choices"])


def test_the_example_payments():
    bonuses = table("koikoi_bonus")
    assert tuple(bonuses) == FIELDS["koikoi_bonus"]["choices"]
    for bonus, row in bonuses.items():
        *_, paid = row.values()
        assert payment(Rules.load(koikoi_bonus=bonus).packed, 5, 1, 1) == int(paid)


def test_the_example_file_loads():
    [example] = re.findall(r"```toml\n(.*?)```", PAGE, re.DOTALL)
    rules = Rules.load(tomllib.loads(example))
    assert rules.name == "nintendo with rounds=6, sake_cup=wild, points.birds=5"
