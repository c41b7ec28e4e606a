"""Find where the players of recorded games lost points, as an agent judges it."""

import argparse
import json
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from koikoi_agents.analysis.advice import WORLDS, checked_worlds, is_clear
from koikoi_agents.analysis.agreement import agreement
from koikoi_agents.analysis.review import Review, printable, review
from koikoi_agents.analysis.summary import ReviewedGame
from koikoi_agents.analysis.verdicts import Verdict
from koikoi_agents.hosting.faults import naming_faults
from koikoi_agents.player import Player
from koikoi_agents.search.critic import Unit
from koikoi_agents.specs import loaded
from koikoi_app.commands.recorded import RecordFiles, heading, player_labels, score_line
from koikoi_app.table import replay
from koikoi_app.table.page_files import whole_page
from koikoi_env import KoiKoiError, Record
from koikoi_env.config.files import atomic_write, check_writable, user_path
from koikoi_env.config.settings import whole_number
from koikoi_env.display.text import counted, describe_round, render_text
from koikoi_env.game.actions import action_name
from koikoi_env.records.playback import replayed_rounds

REVIEW_FORMAT = {"format": "koikoi-review", "version": 1}
AGREEMENT_FORMAT = {"format": "koikoi-agreement", "version": 1}
_KIND_LABELS = {"decide": "stop or koi-koi"}
_VERBS = {"play": "played", "pick": "picked", "decide": "chose"}

Games = list[tuple[Path, int, Record]]  # each with its file, and its number there


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("files", nargs="+", metavar="FILE", help="our records or KoiKoi-AI's, or a folder of them")
    add("--player", metavar="NAME", help="judge only this player's moves, in either seat")
    add("--seat", metavar="0|1", help="judge only this seat's moves")
    add("--game", metavar="N", help="judge only the Nth good game of each file")
    add("--all", action="store_true", help="list every choice, not only the marked ones")
    add("--table", action="store_true", help="print what the player saw before each listed move")
    add("--html", metavar="FILE", help="write the sums and the worst games as a new web page")
    add("--agreement", action="store_true", help="only count how often the agent moves alike")
    add("--merge-chaff", action="store_true", help="in that count, a month's chaff are one move")
    add("--workers", metavar="N", help="processes that judge (default: one for each core)")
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
    if args.agreement and (args.all or args.table or args.html):
        raise KoiKoiError("--agreement lists no moves, so it takes no --all, --table or --html")
    if args.html:
        check_writable(args.html)
    if args.merge_chaff and not args.agreement:
        raise KoiKoiError("--merge-chaff belongs with --agreement")
    seat = None if args.seat is None else whole_number("--seat", args.seat, 0, 1)
    files = RecordFiles("review", args)
    games = [
        (path, number, record)
        for path in files
        for number, record in files.games(path, most=files.chosen)
        if files.chosen in (None, number)
    ]
    (_report_agreement if args.agreement else _report_reviews)(args, games, seat)
    return 2 if files.errors else 0


def _report_agreement(args: argparse.Namespace, games: Games, seat: int | None) -> None:
    records = [record for *_, record in games]
    with judge_from(args) as agent:
        kinds = agreement(agent, records, seat, args.merge_chaff, args.player)
    if args.json:
        rows = {
            kind: row._asdict() | {"rate": row.rate.value, "ci95": row.rate.ci95}
            for kind, row in kinds.items()
        }
        asked = {"agent": args.agent, "player": args.player, "seat": seat}
        asked["merge_chaff"] = args.merge_chaff
        print(json.dumps(AGREEMENT_FORMAT | asked | {"kinds": rows}, indent=2))
    elif kinds:
        print(f"How often {args.agent} makes the recorded move, where there was a choice:\n")
        print(f"{'decision':<16}{'moves':>8}{'matches':>9}  {'agreement [95% interval]':<26}chance")
        for kind, row in kinds.items():
            counts = f"{_KIND_LABELS.get(kind, kind):<16}{row.decisions:>8,}{row.matches:>9,}"
            print(f"{counts}  {format(row.rate, '.1%'):<26}{row.chance:>6.1%}")
    elif games:
        print("No move in these games was a choice.")


def _report_reviews(args: argparse.Namespace, listed: Games, seat: int | None) -> None:
    worlds, progress = checked_worlds(args.worlds), args.progress
    result = review(
        [record for *_, record in listed],
        args.agent,
        args.player,
        seat=seat,
        worlds=worlds,
        workers=args.workers,
        progress=progress,
    )
    places = [f"{path}, game {number}" for path, number, _ in listed]
    if args.json:
        objective = result.games[-1].unit.objective if listed else None
        judge = {"agent": args.agent, "objective": objective, "worlds": worlds}
        players = {name: player.to_dict() for name, player in result.players.items()}
        reviews = [
            {"file": str(path), "game": number} | _game_data(game, args.all)
            for (path, number, _), game in zip(listed, result.games, strict=True)
        ]
        found = {"players": players, "unfinished": result.unfinished, "games": reviews}
        print(json.dumps(REVIEW_FORMAT | judge | found, indent=2))
    elif listed:
        for place, game in zip(places, result.games, strict=True):
            if game.seats and not args.html:
                print(place, *_game_lines(args, game), "", sep="\n")
        print(*_summary_lines(result, places, args.agent), sep="\n", flush=True)
    if args.html and listed:
        sources = [{"file": path.name, "game": number} for path, number, _ in listed]
        data = replay.of_review(result, sources, args.agent, worlds, args.workers, progress)
        page = whole_page(data)
        check_writable(args.html)  # Again, as minutes may have passed.
        atomic_write(user_path(args.html), page)
        print(f"Saved the replay as {args.html}", file=sys.stderr)


def _game_lines(args: argparse.Namespace, game: ReviewedGame) -> Iterator[str]:
    record, players = game.record, player_labels(game.record)
    yield heading(record)
    for number, (round, _) in enumerate(replayed_rounds(record), 1):
        yield f"\n{describe_round(round, players=players)}"
        for verdict in game.verdicts:
            if verdict.view.round == number and (args.all or verdict.loss.clear):
                if args.table:
                    yield f"\n{render_text(verdict.view, players=players)}\n"
                yield _describe(verdict, players[verdict.view.seat], args.agent, game.unit)
    yield f"\n{score_line(record, game.seats[0])}"
    for row in (_seat_data(game, seat) for seat in game.seats):
        yield (
            f"{players[row['seat']]}: {counted(row['choices'], 'choice')}, {row['agreed']} as "
            f"{args.agent} and {row['marked']} marked. Marked or not, they lose {row['loss']:.2f}."
        )


def _summary_lines(result: Review, places: list[str], judge: str) -> Iterator[str]:
    for name, player in result.players.items():
        yield f"{printable(name)}: {player}"
        if len(places) > 1 and player.worst_moves:
            yield "Its worst moves:"
            for index, (move, view, action, preferred, loss) in player.worst_moves:
                yield (
                    f"{loss.value:>7.2f} ± {loss.error:.2f}  {places[index]}, round {view.round}, "
                    f"move {move}: {action_name(action)}, where {action_name(preferred)} was better"
                )
        yield ""
    yield from result.notes(judge)
    yield "± is one standard error. Where moves are listed by game, ? marks a clear loss."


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


def _game_data(game: ReviewedGame, every_move: bool) -> dict[str, Any]:
    return {
        "rules": game.record.rules.name,
        "unit": game.unit,
        "seats": [_seat_data(game, seat) for seat in game.seats],
        "moves": [each.to_dict() for each in game.verdicts if every_move or each.loss.clear],
    }


def _seat_data(game: ReviewedGame, seat: int) -> dict[str, Any]:
    own = game.of_seat(seat)
    losses = [verdict.loss.value for verdict in own if verdict.loss.clear]
    return {
        "seat": seat,
        "player": game.record.players[seat],
        "score": game.record.scores[seat],
        "choices": len(own),
        "agreed": sum(verdict.action == verdict.preferred for verdict in own),
        "marked": len(losses),
        "marked_loss": sum(losses),
        "loss": game.loss(seat),
    }
