"""Train an agent. The run's folder can then be named wherever an agent is."""

import argparse
import sys
from typing import Any

from koikoi_app.commands.common import add_rules_arguments, assignments, rules_from
from koikoi_env import KoiKoiError
from koikoi_env.settings import shipped


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "config",
        nargs="?",
        metavar="CONFIG",
        help=f"a config file, or a shipped one: {', '.join(shipped('train'))}",
    )
    add_run_arguments(parser)


def add_run_arguments(parser: argparse.ArgumentParser) -> None:
    length = parser.add_mutually_exclusive_group()
    length.add_argument("--minutes", metavar="M", help="how long to train")
    length.add_argument("--steps", metavar="N", help="train on N decisions, which repeats exactly")
    parser.add_argument("--out", metavar="DIR", help="a new folder (default: one under runs/)")
    parser.add_argument(
        "--resume",
        nargs="?",
        const=True,
        metavar="DIR",
        help="carry on the stopped run in DIR, or in --out",
    )
    parser.add_argument("--seed", metavar="S")
    parser.add_argument("--init", metavar="SPEC", help="start from champion, a run or weights")
    parser.add_argument(
        "--option",
        action="append",
        default=[],
        metavar="KEY=VALUE",
        help="change one line of the config, as in learning_rate=1e-3; may be repeated",
    )
    add_rules_arguments(parser)


def run_arguments(args: argparse.Namespace) -> dict[str, Any]:
    """The keyword arguments that `add_run_arguments` stands for."""
    if isinstance(args.resume, str) and args.out not in (None, args.resume):
        raise KoiKoiError("--resume and --out name different folders")
    flags = {key: getattr(args, key) for key in ("minutes", "steps", "seed", "init")}
    words = [*args.option, *(f"{key}={value}" for key, value in flags.items() if value is not None)]
    if args.rules is None:
        overrides: dict[str, Any] = assignments([*words, *(f"rules.{word}" for word in args.set)])
    else:
        overrides = assignments(words) | {"rules": rules_from(args)}
    out = args.resume if isinstance(args.resume, str) else args.out
    return overrides | {"out": out, "resume": bool(args.resume)}


def run(args: argparse.Namespace) -> int:
    from koikoi_training import train  # after parsing, so that --help works without torch

    try:
        finished = train(args.config, **run_arguments(args))
    except KeyboardInterrupt:
        print("Carry on with: koikoi train --resume DIR", file=sys.stderr)
        raise
    if finished is not None:
        print(f"Trained on {finished.steps:,} decisions in {finished.seconds:.0f} s.\n")
        for result in finished.results.values():
            print(result, end="\n\n")
        print(f"Saved in {finished.folder}. Try: koikoi duel {finished.folder} heuristic")
    return 0
