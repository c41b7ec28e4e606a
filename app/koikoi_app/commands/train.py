"""Train an agent. The run's folder can then be named wherever an agent is."""

import argparse
import dataclasses
import shlex
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from koikoi_agents.run_sets import is_run_set
from koikoi_agents.specs import spec_of
from koikoi_app.commands.common import add_rules_arguments, assignments, given_flags
from koikoi_env import KoiKoiError, Rules
from koikoi_env.config.settings import normal, whole_number
from koikoi_env.config.toml_files import read_toml, shipped
from koikoi_env.errors import unknown


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "config",
        nargs="?",
        metavar="CONFIG",
        help=f"a config file, or a shipped one: {', '.join(shipped('train'))}",
    )
    parser.add_argument(
        "--seeds",
        metavar="N|LIST",
        help="make a set of runs in one folder: N seeds from --seed up, or a list such as 1,2,7",
    )
    add_run_arguments(parser)


def add_run_arguments(parser: argparse.ArgumentParser) -> None:
    length = parser.add_mutually_exclusive_group()
    length.add_argument("--minutes", metavar="M", help="how long to train")
    length.add_argument("--steps", metavar="N", help="or on how many decisions, at least")
    parser.add_argument(
        "--out", metavar="DIR", help="the run's folder (default: a new one under runs/)"
    )
    parser.add_argument(
        "--resume",
        nargs="?",
        const=True,
        metavar="DIR",
        help="carry on the stopped run in DIR, or in --out",
    )
    parser.add_argument(
        "--allow-code", action="store_true", help="let --resume run the code that DIR names"
    )
    parser.add_argument("--seed", metavar="S", help="fixes the first weights and the deals")
    parser.add_argument("--init", metavar="SPEC", help="start from champion, a run or weights")
    add_rules_arguments(parser)


def run_arguments(args: argparse.Namespace) -> dict[str, Any]:
    """The keyword arguments that `add_run_arguments` stands for."""
    if isinstance(args.resume, str) and args.out and Path(args.out) != Path(args.resume):
        raise KoiKoiError("--resume and --out name different folders")
    if args.steps is not None:
        whole_number("--steps", args.steps, 1)  # In a config, 0 leaves the length to `minutes`.
    lines, changed_rules = lines_and_rules(args.set)
    overrides = lines | given_flags(args, "minutes", "steps", "seed", "init")
    if args.rules is None:
        overrides |= {f"rules.{key}": value for key, value in changed_rules.items()}
    else:
        overrides["rules"] = Rules.load(args.rules, **changed_rules)
    out = args.resume if isinstance(args.resume, str) else args.out
    return overrides | {"out": out, "resume": bool(args.resume), "allow_code": args.allow_code}


def lines_and_rules(settings: list[str]) -> tuple[dict[str, str], dict[str, str]]:
    """What `--set` changes in the training config, and what in the rules."""
    # From the files, since the classes of the settings would import torch.
    lines = {key for path in shipped("train").values() for key in read_toml(path)}
    lines -= {"version", "base"}
    rules = [field.name for field in dataclasses.fields(Rules)]
    given = assignments(settings)
    for key in given:
        if normal(key) not in lines and normal(key.partition(".")[0]) not in rules:
            points = (f"points.{yaku}" for yaku in Rules.load().points)
            raise unknown("key", normal(key), [*sorted(lines), *rules, *points])
    in_config = {key: value for key, value in given.items() if normal(key) in lines}
    return in_config, {key: value for key, value in given.items() if key not in in_config}


@contextmanager
def saying_how_to_resume(*command: str) -> Iterator[None]:
    from koikoi_training.runs.interrupts import RunInterrupted

    try:
        yield
    except RunInterrupted as stopped:
        consent = ["--allow-code"] if stopped.has_code else []
        words = shlex.join(["koikoi", *command, "--resume", _word(str(stopped.folder)), *consent])
        print(f"Carry on with: {words}", file=sys.stderr)
        raise


def _word(path: str) -> str:
    """A path that argparse will not take for an option."""
    return f"./{path}" if path.startswith("-") else path


def run(args: argparse.Namespace) -> int:
    # After parsing, so that --help works without torch.
    from koikoi_training.learner.processes import Processes

    arguments = run_arguments(args)
    with Processes() as processes:  # Of several machines, only one has the folder.
        resumes_a_set = any(processes.gather(args.resume and is_run_set(arguments["out"] or "")))
        return (_run_set if args.seeds is not None or resumes_a_set else _run_one)(args, arguments)


def _run_one(args: argparse.Namespace, arguments: dict[str, Any]) -> int:
    from koikoi_training import train

    with saying_how_to_resume("train"):
        finished = train(args.config, **arguments)
    if finished is not None:
        print(f"Trained on {finished.steps:,} decisions in {finished.seconds:.0f} s.\n")
        for result in finished.results.values():
            print(result, end="\n\n")
        spec = shlex.quote(_word(finished.spec))
        print(f"Saved in {finished.folder}. Try: koikoi duel {spec} heuristic")
    return 0


def _run_set(args: argparse.Namespace, arguments: dict[str, Any]) -> int:
    from koikoi_training import train_seeds

    with saying_how_to_resume("train"):
        runs = train_seeds(args.config, seeds=args.seeds, **arguments)
    if runs is None:
        return 0
    for each in runs:
        print(f"{each.folder}: {each.steps:,} decisions in {each.seconds:.0f} s")
        for opponent, result in each.results.items():
            low, high = result.points_ci95
            print(f"  {result.points:+.2f} against {opponent} (95%: {low:+.2f} to {high:+.2f})")
    folder = runs[0].folder.parent
    spec = _word(spec_of(folder)) + (":allow_code=true" if runs[0].has_code else "")
    print(f"\nSaved in {folder}. Try: koikoi benchmark {shlex.quote(spec)}")
    return 0
