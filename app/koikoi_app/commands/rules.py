"""Print the yaku and options of a preset or a rules file."""

import argparse

from koikoi_app.commands.common import add_rules_arguments, rules_from
from koikoi_env import KoiKoiError
from koikoi_env.display.rules import rules_summary


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("source", nargs="?", metavar="NAME|FILE", help="the same as --rules")
    add_rules_arguments(parser)
    form = parser.add_mutually_exclusive_group()
    form.add_argument("--toml", action="store_true", help="print them as a rules file to edit")
    form.add_argument("--text", action="store_true", help="print how to play, as for a prompt")


def run(args: argparse.Namespace) -> int:
    if args.source and args.rules:
        raise KoiKoiError(f"the rules are given twice: {args.source} and --rules {args.rules}")
    rules = rules_from(args, args.source or "standard")
    if args.toml:
        print(rules.to_toml(), end="")
    else:
        print(rules.to_text() if args.text else rules_summary(rules))
    return 0
