"""Play every agent against every other on the same deals, rate them and write a report.

The exit status is 1 if an agent failed.
"""

import argparse
import sys
from pathlib import Path
from typing import Any

from koikoi_agents import tournament
from koikoi_agents.arena.tournaments.lineup import is_tournament_file, options_of
from koikoi_agents.kind import TIME_LIMIT
from koikoi_app.commands.common import given_flags, print_result, rules_from
from koikoi_app.commands.duel import ARENA_FLAGS, SPEC_HELP, add_arena_arguments
from koikoi_env import KoiKoiError
from koikoi_env.config import toml_files

_SHIPPED = ", ".join(toml_files.shipped("tournaments"))


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "agents",
        nargs="+",
        metavar="AGENT",
        help=f"two or more of: {SPEC_HELP}. A folder of models stands for each of them. "
        f"The first may be a tournament file or one of: {_SHIPPED}; "
        "the others then join that tournament",
    )
    parser.add_argument(
        "--out", metavar="DIR", help="write the report here; run the same command again to resume"
    )
    add_arena_arguments(parser)


def run(args: argparse.Namespace) -> int:
    options = {"time_limit": TIME_LIMIT, **_options(args.agents)}
    options["rules"] = rules_from(args, options.get("rules", "standard"))
    options |= given_flags(args, *ARENA_FLAGS, "out", "progress")
    result = tournament(**options)

    print_result(args, result)
    if args.out:
        print(f"The report is {Path(args.out, 'report.html')}", file=sys.stderr)
    if failed := dict.fromkeys(failure.agent for failure in result.failures):
        print(f"koikoi tournament: failed, and not rated: {', '.join(failed)}", file=sys.stderr)
    return 1 if failed else 0


def _options(agents: list[str]) -> dict[str, Any]:
    """One word alone must name a tournament, or a folder of models."""
    try:
        return options_of(agents if len(agents) > 1 else agents[0])
    except KoiKoiError as error:
        if len(agents) > 1 or is_tournament_file(agents[0]):
            raise
        raise KoiKoiError(f"an agent needs an opponent, and as a tournament: {error}") from None
