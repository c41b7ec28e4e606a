"""Step through recorded games, and mark the moves where an agent would have done better."""

import argparse
import json
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import islice
from pathlib import Path
from typing import Any

from koikoi_agents.analysis.advice import UNITS, WORLDS, Loss, checked_worlds, is_clear
from koikoi_agents.analysis.agreement import agreement
from koikoi_agents.analysis.review import Verdict, review
from koikoi_agents.hosting.faults import naming_faults
from koikoi_agents.player import Player
from koikoi_agents.search.agent import look_ahead_of
from koikoi_agents.search.critic import Unit
from koikoi_agents.specs import loaded
from koikoi_app.commands.recorded import heading, player_labels, replayed_rounds, score_line
from koikoi_env import KoiKoiError, Record, RecordError, read_records
from koikoi_env.config.settings import whole_number
from koikoi_env.display.text import counted, describe_round, render_text
from koikoi_env.game.actions import action_name
from koikoi_env.records.reader import record_files

REVIEW_FORMAT = {"format": "koikoi-review", "version": 1}
AGREEMENT_FORMAT = {"format": "koikoi-agreement", "version": 1}
_KIND_LABELS = {"decide": "stop or koi-koi"}
_VERBS = {"play": "played", "pick": "picked", "decide": "chose"}


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("files", nargs="+", metavar="FILE", help="our records or KoiKoi-AI's, or a folder of them")
    add("--seat", metavar="0|1", help="judge only this seat's moves")
    add("--game", metavar="N", help="judge only the Nth good game of each file")
    add("--all", action="store_true", help="list every choice, not only the marked ones")
    add("--table", action="store_true", help="print what the player saw before each listed move")
    add("--agreement", action="store_true", help="only count how often the agent moves alike")
    add("--merge-chaff", action="store_true", help="in that count, a month's chaff are one move")
    add_judge_arguments(parser)


def add_judge_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("--agent", default="champion", metavar="SPEC", help="the judge: any agent (%(default)s)")
    add("--worlds", default=WORLDS, metavar="N", help=f"deals sampled a move (default {WORLDS})")
    add("--json", action="store_true", help="print the result as JSON")


@contextmanager
def judge_from(args: argparse.Namespace) -> Iterator[Player]:
    """The agent of `--agent`, named in its faults and closed afterwards."""
    with loaded(args.agent) as agent, naming_faults(args.agent):
        yield agent


def run(args: argparse.Namespace) -> int:
    if args.agreement and (args.all or args.table):
        raise KoiKoiError("--agreement lists no moves, so it takes neither --all nor --table")
    if args.merge_chaff and not args.agreement:
        raise KoiKoiError("--merge-chaff belongs with --agreement")
    seat = None if args.seat is None else whole_number("--seat", args.seat, 0, 1)
    games = _Games(args.files, None if args.game is None else whole_number("--game", args.game, 1))
    (_report_agreement if args.agreement else _report_reviews)(args, games, seat)
    return 2 if games.errors else 0


class _Games:
    """The chosen games of many files. A bad one is reported, and the rest are still read."""

    def __init__(self, names: list[str], chosen: int | None) -> None:
        self._paths = [path for name in names for path in record_files(name)]
        self._chosen = chosen
        self.errors = 0

    def __iter__(self) -> Iterator[tuple[Path, int, Record]]:
        for path in self._paths:
            number, errors = 0, self.errors
            records = islice(read_records(path, on_error=self._report), self._chosen)
            for number, record in enumerate(records, 1):
                if self._chosen in (None, number):
                    yield path, number, record
            if number < (self._chosen or 1) and self.errors == errors:
                missing = f"there is no game {self._chosen}, only {number:,}"
                self._report(RecordError(f"{path}: {missing if number else 'it holds no games'}"))

    def _report(self, error: RecordError) -> None:
        self.errors += 1
        sys.stdout.flush()
        print(f"koikoi review: error: {error}", file=sys.stderr)


def _report_agreement(args: argparse.Namespace, games: _Games, seat: int | None) -> None:
    with judge_from(args) as agent:
        kinds = agreement(agent, (record for *_, record in games), seat, args.merge_chaff)
    if args.json:
        rows = {
            kind: row._asdict() | {"rate": row.rate.value, "ci95": row.rate.ci95}
            for kind, row in kinds.items()
        }
        asked = {"agent": args.agent, "seat": seat, "merge_chaff": args.merge_chaff}
        print(json.dumps(AGREEMENT_FORMAT | asked | {"kinds": rows}, indent=2))
    elif kinds:
        print(f"How often {args.agent} makes the recorded move, where there was a choice:\n")
        print(f"{'decision':<16}{'moves':>8}{'matches':>9}  {'agreement [95% interval]':<26}chance")
        for kind, row in kinds.items():
            counts = f"{_KIND_LABELS.get(kind, kind):<16}{row.decisions:>8,}{row.matches:>9,}"
            print(f"{counts}  {format(row.rate, '.1%'):<26}{row.chance:>6.1%}")
    elif not games.errors:
        print("No move in these games was a choice.")


def _report_reviews(args: argparse.Namespace, games: _Games, seat: int | None) -> None:
    worlds, reviews, units = checked_worlds(args.worlds), [], []
    with judge_from(args) as agent:
        for path, number, record in games:
            units.append(unit := look_ahead_of(agent, record.rules).critic.unit)
            verdicts = list(review(agent, record, seat, worlds))
            seats = [_seat_data(record, verdicts, side) for side in (0, 1) if seat in (None, side)]
            listed = [verdict for verdict in verdicts if args.all or verdict.loss.clear]
            if args.json:
                game = {"file": str(path), "game": number, "rules": record.rules.name, "unit": unit}
                reviews.append(game | {"seats": seats, "moves": list(map(_move_data, listed))})
            else:
                print(f"{path}, game {number}")
                print(*_lines(args, record, unit, listed, seats), "", sep="\n", flush=True)
    if args.json:
        objective = units[-1].objective if units else None
        judge = {"agent": args.agent, "objective": objective, "worlds": worlds}
        print(json.dumps(REVIEW_FORMAT | judge | {"games": reviews}, indent=2))
    elif units:
        measures = " or ".join(UNITS[unit] for unit in dict.fromkeys(units))
        print(f"? marks a clear loss in {measures}; ± is one standard error.")


def _lines(
    args: argparse.Namespace,
    record: Record,
    unit: Unit,
    listed: list[Verdict],
    seats: list[dict[str, Any]],
) -> Iterator[str]:
    players = player_labels(record)
    yield heading(record)
    for number, round in enumerate(replayed_rounds(record), 1):
        yield f"\n{describe_round(round, players=players)}"
        for verdict in listed:
            if verdict.view.round == number:
                if args.table:
                    yield f"\n{render_text(verdict.view, players=players)}\n"
                yield _describe(verdict, players[verdict.view.seat], args.agent, unit)
    yield f"\n{score_line(record, seats[0]['seat'])}"
    for row in seats:
        yield (
            f"{players[row['seat']]}: {counted(row['choices'], 'choice')}, {row['agreed']} as "
            f"{args.agent}, {row['marked']} marked, which lose {row['marked_loss']:.2f} in all."
        )


def _describe(verdict: Verdict, player: str, judge: str, unit: Unit) -> str:
    move, view, action, preferred, loss = verdict
    mark = "?" if loss.clear else " "
    line = f"{mark} Move {move}: {player} {_VERBS[view.phase]} {action_name(action)}"
    if preferred == action:
        return f"{line}, as {judge} would."
    size = f"{abs(loss.value):.2f} ± {loss.error:.2f} {'worse' if loss.value < 0 else 'better'}"
    doubt = "" if is_clear(abs(loss.value), loss.error, unit.objective) else ", too close to call"
    verb = "prefers" if loss.clear else "would choose"
    return f"{line}.\n    {judge} {verb} {action_name(preferred)}: {size}{doubt}."


def _seat_data(record: Record, verdicts: list[Verdict], seat: int) -> dict[str, Any]:
    own = [verdict for verdict in verdicts if verdict.view.seat == seat]
    losses = [verdict.loss.value for verdict in own if verdict.loss.clear]
    return {
        "seat": seat,
        "player": record.players[seat],
        "score": record.scores[seat],
        "choices": len(own),
        "agreed": sum(verdict.action == verdict.preferred for verdict in own),
        "marked": len(losses),
        "marked_loss": sum(losses),
    }


def _move_data(verdict: Verdict) -> dict[str, Any]:
    move, view, action, preferred, loss = verdict
    place = {"round": view.round, "move": move, "seat": view.seat, "kind": view.phase}
    return place | {"action": action, "preferred": preferred} | loss_data(loss)


def loss_data(loss: Loss) -> dict[str, Any]:
    return {"loss": loss.value, "error": loss.error, "clear": loss.clear}
