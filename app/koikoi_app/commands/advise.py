"""Rank the moves in a position that you type into a TOML file, such as examples/position.toml."""

import argparse
import json
from typing import Any

from koikoi_agents.analysis.advice import UNITS, Choice, advise
from koikoi_app.commands.common import add_rules_arguments, assignments
from koikoi_app.commands.review import add_judge_arguments, judge_from
from koikoi_env import Phase, View, read_position
from koikoi_env.display.text import counted
from koikoi_env.game.actions import action_name

FORMAT = {"format": "koikoi-advice", "version": 1}


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("file", metavar="FILE", help="the position: at least hand and field")
    add_rules_arguments(parser)
    add_judge_arguments(parser)


def run(args: argparse.Namespace) -> int:
    view = read_position(args.file, args.rules, **assignments(args.set))
    with judge_from(args) as agent:
        advice = advise(agent, view, args.worlds)
    if args.json:
        judge = {"agent": args.agent, "objective": advice.unit.objective, "unit": advice.unit}
        verdict = {"preferred": advice.action, "close": advice.close}
        print(json.dumps(FORMAT | judge | verdict | _data(view, advice.choices), indent=2))
        return 0
    print(f"{_situation(view)}\n\n   {'move':<33}{'value':>8}  loss against the first")
    for rank, (action, value, loss) in enumerate(advice.choices, 1):
        doubt = ", too close to call" * (action in advice.close)
        gap = f"{loss.value:.2f} ± {loss.error:.2f}{doubt}"
        name = action_name(action) + " *" * (action == advice.action)
        print(f"{rank}. {name:<33}{value:>+8.2f}  {gap if rank > 1 else ''}".rstrip())
    print(f"\n* is the advice of {args.agent}.")
    print(f"Values are {UNITS[advice.unit]}; ± is one standard error.")
    return 0


def _situation(view: View) -> str:
    """What was derived from the file, so that a slip in typing it shows."""
    if view.pending is not None:
        question = f"Pick the card that {action_name(view.pending)} captures."
    elif view.phase is Phase.DECIDE:
        question = f"Stop for {counted(view.stakes[0], 'point')}, or call koi-koi."
    else:
        question = "Play a card."
    return (
        f"Round {view.round} of {view.rules.rounds}. Rules: {view.rules.name}.\n"
        f"{'The opponent' if view.dealer else 'You'} dealt. "
        f"You hold {counted(view.hand_sizes[0], 'card')} and the opponent {view.hand_sizes[1]}. "
        f"Your yaku total is {view.totals[0]} and the opponent's {view.totals[1]}.\n{question}"
    )


def _data(view: View, choices: list[Choice]) -> dict[str, Any]:
    return {
        "rules": view.rules.name,
        "kind": view.phase,
        "dealer": "opponent" if view.dealer else "me",
        "totals": view.totals,
        "stakes": view.stakes,
        "moves": [
            {"action": action, "name": action_name(action), "value": value, **loss.to_dict()}
            for action, value, loss in choices
        ],
    }
