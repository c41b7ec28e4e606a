"""Measure agent A against agent B. Each deal is played twice, with the seats swapped."""

import argparse

from koikoi_agents import duel
from koikoi_agents.arena.matches.plan import DEFAULT_DEALS, ON_ILLEGAL
from koikoi_agents.kind import TIME_LIMIT
from koikoi_app.commands.common import add_rules_arguments, given_flags, print_result, rules_from

SPEC_HELP = (
    "a name with options (montecarlo:worlds=200), a run, a weights file, file.py:Class "
    "or cmd:PROGRAM"
)
WORKER_FLAGS = "workers", "ray", "time_limit"
ARENA_FLAGS = "deals", "seed", "correct_luck", "on_illegal", "unpaired", "chunk", *WORKER_FLAGS


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("a", metavar="A", help=SPEC_HELP)
    parser.add_argument("b", metavar="B", help="its opponent")
    add_arena_arguments(parser)
    parser.add_argument(
        "--stop-early",
        action="store_true",
        help="stop once the agents are separated, by a test that allows for repeated looks",
    )
    parser.add_argument("--record", metavar="FILE", help="write every game to this new file")
    parser.set_defaults(time_limit=TIME_LIMIT)


def add_arena_arguments(parser: argparse.ArgumentParser) -> None:
    """The options that a duel and a tournament share. The arena checks their values."""
    add = parser.add_argument
    add("--deals", metavar="N", help=f"deals for each pair of agents (default {DEFAULT_DEALS})")
    add("--seed", metavar="S", help="fixes the deals and the agents' chance (default 0)")
    add_rules_arguments(parser)
    add(
        "--correct-luck",
        action="store_true",
        help="subtract the luck of the deals and draws from the points, for narrower intervals",
    )
    add(
        "--on-illegal",
        metavar="|".join(ON_ILLEGAL),
        help="what an illegal or unreadable answer means: the agent fails (the default), "
        "it forfeits that match, or a random move is played",
    )
    add(
        "--unpaired",
        action="store_true",
        help="deal new cards for every match, for code that is not trusted to forget them",
    )
    add("--json", action="store_true", help="print the result as JSON")
    add_worker_arguments(parser)
    add("--chunk", metavar="N", help="deals played at once (default: a 64th of an agent's deals)")


def add_worker_arguments(parser: argparse._ActionsContainer) -> None:
    add = parser.add_argument
    add("--workers", metavar="N", help="processes that play (default: one for each core)")
    add("--ray", metavar="ADDRESS", help="play on the Ray cluster at this address")
    add(
        "--time-limit",
        metavar="SECONDS",
        help=f"an agent fails if a move takes longer (default {TIME_LIMIT:g})",
    )


def run(args: argparse.Namespace) -> int:
    options = given_flags(args, *ARENA_FLAGS, "stop_early", "record", "progress")
    print_result(args, duel(args.a, args.b, rules=rules_from(args), **options))
    return 0
