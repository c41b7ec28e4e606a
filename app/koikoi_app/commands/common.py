"""Arguments that several commands share."""

import argparse

from koikoi_env import KoiKoiError, Rules
from koikoi_env.errors import shown
from koikoi_env.game.rules import RulesLike


def add_rules_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--rules",
        metavar="NAME|FILE",
        help=f"a rules file, or a preset: {', '.join(Rules.presets())}",
    )
    add_set_argument(parser)


def add_set_argument(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--set",
        action="append",
        default=[],
        metavar="KEY=VALUE",
        help="change one rule option, as in rounds=12 or points.birds=5; may be repeated",
    )


def rules_from(args: argparse.Namespace, default: RulesLike = "standard") -> Rules:
    """The rules that `--rules` and `--set` ask for."""
    return Rules.load(args.rules or default, **assignments(args.set))


def assignments(words: list[str]) -> dict[str, str]:
    table: dict[str, str] = {}
    for word in words:
        key, equals, value = word.partition("=")
        if not equals:
            raise KoiKoiError(f"expected KEY=VALUE, not {shown(word)}")
        if key in table:
            raise KoiKoiError(f"{key} is given twice")
        table[key] = value.strip("\"' ")
    return table
