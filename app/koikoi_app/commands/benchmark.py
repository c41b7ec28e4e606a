"""Score agents on a frozen suite, so that results compare between papers and releases.

The exit status is 1 if an agent failed.
"""

import argparse
import sys

from koikoi_agents import benchmark
from koikoi_agents.benchmarking.candidates import NamedSet
from koikoi_agents.benchmarking.suite import DEFAULT_SUITE
from koikoi_agents.kind import TIME_LIMIT
from koikoi_app.commands.common import given_flags, print_result
from koikoi_app.commands.duel import SPEC_HELP, WORKER_FLAGS, add_worker_arguments
from koikoi_env import KoiKoiError
from koikoi_env.config import toml_files


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("agents", nargs="*", metavar="AGENT", help=f"{SPEC_HELP}; a folder of runs is one entry")
    add(
        "--runs",
        nargs="+",
        action="append",
        default=[],
        metavar=("NAME", "AGENT"),
        help="one entry of this name, whose runs are these agents; may be repeated",
    )
    add(
        "--suite",
        default=DEFAULT_SUITE,
        metavar="NAME|FILE",
        help=f"{', '.join(toml_files.shipped('benchmarks'))} (default {DEFAULT_SUITE}), or a file",
    )
    add("--search", action="store_true", help="add what the search exploiter gains (slow)")
    add("--reference", action="store_true", help="show the entries among the reference rows")
    add("--out", metavar="DIR", help="keep the tables here; name it again to resume or add agents")
    forms = parser.add_mutually_exclusive_group()
    forms.add_argument("--json", action="store_true", help="print the result as JSON")
    forms.add_argument("--markdown", action="store_true", help="print it as a Markdown table")
    forms.add_argument("--latex", action="store_true", help="print it as a LaTeX table")
    add_worker_arguments(parser)
    parser.set_defaults(time_limit=TIME_LIMIT)


def run(args: argparse.Namespace) -> int:
    sets = [NamedSet(name, runs) for name, *runs in args.runs]
    for empty in (each for each in sets if not each.runs):
        raise KoiKoiError(f"--runs takes a name and then agents, not only {empty.name}")
    options = given_flags(args, "suite", "search", "reference", "out", *WORKER_FLAGS)
    result = benchmark([*args.agents, *sets], progress=args.progress, **options)
    if args.markdown or args.latex:
        print(result.to_markdown() if args.markdown else result.to_latex())
    else:
        print_result(args, result)
    failures = [entry.failure for entry in result.entries if entry.failure]
    for failure in failures:
        print(f"koikoi benchmark: not scored: {failure}", file=sys.stderr)
    return 1 if failures else 0
