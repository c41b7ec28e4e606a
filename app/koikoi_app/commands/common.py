"""What several commands share: their arguments, and how they print a result."""

import argparse
import json
import re
import sys
from typing import Any

from koikoi_env import KoiKoiError, Rules
from koikoi_env.config.settings import normal, switch
from koikoi_env.errors import shown, unknown
from koikoi_env.game.rules import RulesLike


def parse_with_settings(parser: argparse.ArgumentParser, words: list[str]) -> argparse.Namespace:
    """Every command takes `--set KEY=VALUE`.

    A key that is one of the command's flags stands for that flag. The others are left in `set`,
    to change the rules or a training config. `progress` says whether a person is watching.
    """
    flags = {
        action.dest: action
        for action in parser._actions  # argparse has no public list
        if action.option_strings and action.nargs in (None, "?", 0) and action.dest != "help"
    }
    example = "a rule, as in rounds=12 or points.birds=5, or " if "rules" in flags else ""
    parser.add_argument(
        "--set",
        action="append",
        default=[],
        metavar="KEY=VALUE",
        help=f"set any one option: {example}another of these by its name; may be repeated",
    )
    # Without their defaults, so that the flags that were given show.
    args = parser.parse_intermixed_args(words, argparse.Namespace(**dict.fromkeys(flags)))
    as_flags, others = [], []
    for key, value in assignments(args.set).items():
        if (flag := flags.get(normal(key))) is None:
            if "rules" not in flags:
                raise unknown("option", key, flags)
            others.append(f"{re.sub(r'(?i)^ *rules[.]', '', key)}={value}")
        elif getattr(args, flag.dest) is not None:
            raise KoiKoiError(f"{key} is given twice")
        elif flag.nargs != 0:
            as_flags.append(f"{flag.option_strings[-1]}={value}")
        elif switch(key, value):
            as_flags.append(flag.option_strings[-1])
    args = parser.parse_intermixed_args([*as_flags, *words])
    args.set, args.progress = others, bool(sys.stderr and sys.stderr.isatty())
    return args


def add_rules_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--rules",
        metavar="NAME|FILE",
        help=f"a rules file, or a preset: {', '.join(Rules.presets())}",
    )


def rules_from(args: argparse.Namespace, default: RulesLike = "standard") -> Rules:
    """The rules that `--rules` and `--set` ask for."""
    return Rules.load(args.rules or default, **assignments(args.set))


def given_flags(args: argparse.Namespace, *names: str) -> dict[str, Any]:
    """Those of these flags that were given, so that the library's defaults serve for the rest."""
    values = {name: vars(args)[name] for name in names}
    return {name: value for name, value in values.items() if value not in (None, False)}


def print_result(args: argparse.Namespace, result: Any) -> None:
    print(json.dumps(result.to_dict(), indent=2) if args.json else result)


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
