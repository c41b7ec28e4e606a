"""Print the yaku and options of a preset or a rules file."""

import argparse
import json
import re
from collections.abc import Iterator, Sequence

from koikoi_app.commands.common import add_rules_arguments, rules_from
from koikoi_env import KoiKoiError, Rules
from koikoi_env.config.toml_files import shipped
from koikoi_env.kernels import YAKU, Yaku

_BONUSES = {
    "calls_plus_one": "the total times one more than both players' calls",
    "calls": "the total times both players' calls, if there were any",
    "opponent_doubles": "the total, doubled if the opponent called",
    "own_calls": "the total +1 for each own call; times n - 2 instead after n > 3",
}
_CUPS = {
    "animal": "the sake cup is an animal",
    "chaff": "the sake cup is an animal and chaff",
    "wild": "the sake cup is an animal, and the one missing card that scores most",
}


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("source", nargs="?", metavar="NAME|FILE", help="the same as --rules")
    add_rules_arguments(parser)
    parser.add_argument("--toml", action="store_true", help="print them as a rules file to edit")


def run(args: argparse.Namespace) -> int:
    if args.source and args.rules:
        raise KoiKoiError(f"the rules are given twice: {args.source} and --rules {args.rules}")
    rules = rules_from(args, args.source or "standard")
    print("\n".join(_as_toml(rules) if args.toml else _summary(rules)))
    return 0


def _summary(rules: Rules) -> Iterator[str]:
    yield f"Rules: {rules.name}\n"
    on = [
        (yaku.key, str(points), f"{yaku.name.zh}: {_describe(yaku, rules)}")
        for yaku in YAKU
        if (points := rules.points[yaku.key])
    ]
    yield from _table([("Yaku", "Points", "Made by"), *on])
    if off := [key for key, points in rules.points.items() if not points]:
        yield f"Off: {', '.join(off)}"
    yield ""
    options = [
        (key, str(getattr(rules, key)).lower(), meaning)
        for key, meaning in _meanings(rules).items()
    ]
    yield from _table([("Option", "Value", "Meaning"), *options])


def _describe(yaku: Yaku, rules: Rules) -> str:
    """A yaku's cards, with what the options add to it."""
    notes = [yaku.description]
    if yaku.key == "three_brights" and not rules.rain_man_in_three_brights:
        notes.append("not counting the rain man")
    if yaku.key == "boar_deer_butterfly" and rules.animal_set_grows:
        notes.append("+1 for each further animal")
    if yaku.key in ("red_ribbons", "blue_ribbons") and rules.ribbon_sets_grow:
        notes.append("+1 for each further ribbon")
    if yaku.key in ("flower_viewing", "moon_viewing") and rules.viewing_after_call:
        notes.append(f"{rules.viewing_after_call} once their owner has called")
    return ", ".join(notes)


def _meanings(rules: Rules) -> dict[str, str]:
    """What each option does at the value it has."""

    def either(value: int, on: str, off: str) -> str:
        return on if value else off

    return {
        "rounds": "rounds in a match",
        "starting_points": either(
            rules.starting_points, "the match ends once a player has none", "every round is played"
        ),
        "first_month": "the month of round 1",
        "deal_passes_after_draw": "after a draw "
        + either(rules.deal_passes_after_draw, "the deal passes", "the dealer stays"),
        "redeal_four_in_hand": "a hand with four of a month is "
        + either(rules.redeal_four_in_hand, "dealt again", "kept"),
        "koikoi_bonus": f"the winner is paid {_BONUSES[rules.koikoi_bonus]}",
        "call_limit": either(rules.call_limit, "calls a round, between both players", "no limit"),
        "double_from": either(
            rules.double_from, "this total or more is paid double", "no total is doubled"
        ),
        "sake_cup": _CUPS[rules.sake_cup],
        "rain_man_in_three_brights": "the rain man "
        + either(rules.rain_man_in_three_brights, "counts", "does not count")
        + " towards three brights",
        "rain_voids_viewing": "the rain man spoils "
        + either(rules.rain_voids_viewing, "the viewings and the drinking party", "nothing"),
        "viewing_after_call": either(
            rules.viewing_after_call,
            "a viewing once its owner has called",
            "a call changes no yaku",
        ),
        "animal_set_grows": "boar, deer, butterfly "
        + either(rules.animal_set_grows, "grows, and replaces animals", "adds to animals"),
        "ribbon_sets_grow": "red and blue ribbons "
        + either(rules.ribbon_sets_grow, "grow, and replace ribbons", "add to ribbons"),
    }


def _table(rows: Sequence[tuple[str, str, str]]) -> Iterator[str]:
    first, second = (max(len(row[column]) for row in rows) for column in (0, 1))
    return (f"{key:{first}}  {value:>{second}}  {text}" for key, value, text in rows)


def _as_toml(rules: Rules) -> Iterator[str]:
    """The commented file of the standard preset, with these rules' values in it."""
    values = rules.to_dict() | dict(rules.points)
    template = shipped("rules")["standard"].read_text(encoding="utf-8")
    yield f"# Koi-Koi rules, starting from {rules.name}."
    for line in template[template.index("version =") :].splitlines():
        setting = re.fullmatch(r"(\w+) = \S+ *(#.*)?", line)
        if setting and setting[1] in values:
            assignment = f"{setting[1]} = {json.dumps(values[setting[1]])}"
            line = f"{assignment:31} {setting[2] or ''}".rstrip()
        yield line
