"""Solve a round of a small deck. The file that it writes can then be named wherever an agent is."""

import argparse
import shlex
import sys

from koikoi_agents import solve
from koikoi_agents.exact.cfr import DEFAULT_EXPLOITABILITY
from koikoi_agents.specs import spec_of
from koikoi_app.commands.common import add_rules_arguments, print_result, rules_from
from koikoi_env.config.files import user_path


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_rules_arguments(parser)
    parser.add_argument("--out", metavar="FILE", help="write the solution to this new file")
    parser.add_argument(
        "--exploitability",
        default=DEFAULT_EXPLOITABILITY,
        metavar="POINTS",
        help="stop once a best response wins no more than this a round (default %(default)s)",
    )
    parser.add_argument("--json", action="store_true", help="print the result as JSON")


def run(args: argparse.Namespace) -> int:
    options = {"exploitability": args.exploitability, "progress": args.progress}
    print_result(args, solve(rules_from(args), args.out, **options))
    if args.out:
        rules = ["--rules", args.rules] * bool(args.rules) + [f"--set={word}" for word in args.set]
        words = ["koikoi", "duel", spec_of(user_path(args.out)), "heuristic", *rules]
        print(f"Saved in {args.out}. Try: {shlex.join(words)}", file=sys.stderr)
    return 0
