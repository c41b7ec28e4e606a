"""Replay recorded games through the engine, and check every move, dealer and score."""

import argparse
from collections import Counter
from pathlib import Path

from koikoi_app.commands.recorded import RecordFiles, heading, player_labels, score_line
from koikoi_env import Game, Record, RecordError
from koikoi_env.display.text import counted, describe_round, describe_turn, render_text
from koikoi_env.game.actions import action_name
from koikoi_env.pictures import save_gif
from koikoi_env.records.playback import replayed_rounds
from koikoi_env.records.reader import record_files


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "files", nargs="+", metavar="FILE", help="our records or KoiKoi-AI's, or a folder of them"
    )
    parser.add_argument("--show", action="store_true", help="print the games turn by turn")
    parser.add_argument(
        "--table", action="store_true", help="print the table, both hands open, before every move"
    )
    parser.add_argument("--game", metavar="N", help="show only the Nth good game of each file")
    parser.add_argument(
        "--gif", metavar="OUT", help="save one file's first game, or --game N, as a new GIF"
    )
    parser.add_argument("--seat", default="0", metavar="0|1", help="whose view the GIF shows")


def run(args: argparse.Namespace) -> int:
    files = RecordFiles("replay", args)
    if args.gif and sum(len(record_files(name)) for name in args.files) != 1:
        raise RecordError("--gif takes a single file of records")
    tally = sum((_replay_file(files, path, args) for path in files), Counter[str]())
    if tally["rounds"] and tally["files"] > 1:
        print(f"In all, {tally['files']:,} files: {_summary(tally, files.errors)}")
    return 2 if files.errors else 0


def _replay_file(files: RecordFiles, path: Path, args: argparse.Namespace) -> Counter[str]:
    tally, chosen, errors = Counter(files=1), files.chosen, files.errors
    number, listing = 0, chosen or args.show or args.table
    for number, record in files.games(path):
        tally[_status(record)] += 1
        tally["rounds"] += len(record.rounds)
        if args.gif:
            if number == (chosen or 1):
                save_gif(record, args.gif, args.seat)
                print(f"Saved game {number} as {args.gif}")
        elif number == chosen or (chosen is None and listing):
            print(f"{path}, game {number}")
            _show(record, args.table)
    if number:
        print(f"{path}: {_summary(tally, files.errors - errors)}")
    if number == 1 and not listing:  # As the table saves a match.
        print(f"  {score_line(record)}")
    return tally


def _status(record: Record) -> str:
    if record.forfeit is not None:
        return "forfeited"
    return "finished" if record.finished else "unfinished"


def _summary(tally: Counter[str], errors: int) -> str:
    statuses = [status for status in ("finished", "unfinished", "forfeited") if tally[status]]
    games = counted(sum(tally[status] for status in statuses), "game")
    kinds = ", ".join(f"{tally[status]:,} {status}" for status in statuses)
    faults = f"; {counted(errors, 'error')}" if errors else ""
    return f"{games} ok ({kinds}), {counted(tally['rounds'], 'round')}{faults}"


def _show(record: Record, with_table: bool) -> None:
    players = player_labels(record)
    print(heading(record))
    for number, (round, steps) in enumerate(replayed_rounds(record), 1):
        deal = round.deal
        print(f"\nRound {number}, dealt by {players[deal.dealer]}.")
        if with_table:
            for move, (before, action) in enumerate(steps, 1):
                print(f"\n{_table(before, players)}\nMove {move}: {action_name(action)}\n")
        else:
            for place, cards in zip([*players, "Field"], [*deal.hands, deal.field], strict=True):
                print(f"  {place}: {', '.join(map(action_name, cards))}")
            for count, turn in enumerate(round.view(0).turns, 1):
                print(f"  {count:>2}. {describe_turn(turn, players=players)}")
        print(describe_round(round, players=players))
    scores = ", ".join(f"{players[seat]} {record.scores[seat]:+}" for seat in (0, 1))
    by = "" if record.forfeit is None else f" by {players[record.forfeit]}"
    print(f"\n{_status(record).capitalize()}{by}: {scores}.\n{score_line(record)}\n")


def _table(game: Game, players: list[str]) -> str:
    return render_text(game.view(game.player), game.view(1 - game.player).hand, players=players)
