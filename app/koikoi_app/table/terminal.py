"""The table as text, with typed moves."""

import io
import sys
from contextlib import suppress

from koikoi_agents.analysis.advice import UNITS
from koikoi_agents.hosting.closing import close_agent
from koikoi_agents.hosting.faults import naming_faults
from koikoi_app.table.match import OPPONENT, Match, Waiting
from koikoi_app.table.match_maker import MatchMaker
from koikoi_app.table.record_folder import RecordFolder
from koikoi_env import KOIKOI, STOP, KoiKoiError, View
from koikoi_env.config.settings import normal
from koikoi_env.display.scoring import bankrupt_seat, call_stakes, yaku_progress
from koikoi_env.display.text import counted, describe_round, describe_turn, render_text
from koikoi_env.game.actions import action_name
from koikoi_env.game.view import Phase

_HELP = (
    "Type an action's number, a card's code (8.1) or its name (moon); stop or koi-koi; "
    "or hint, yaku, help or quit."
)


def play_in_terminal(maker: MatchMaker) -> None:
    """Play one match against the maker's first opponent. Quitting or ending the input leaves it."""
    match = maker.deal(*maker.first_choices())
    players = "Player", match.name
    if isinstance(sys.stdin, io.TextIOWrapper):
        with suppress(io.UnsupportedOperation):  # It has been read from already.
            sys.stdin.reconfigure(errors="replace")  # Backspace can leave half a Chinese character.
    print(_HELP)
    try:
        while True:
            _play_round(maker, match, players)
            print(f"\n{describe_round(match.rounds[-1], players=players)}")
            if match.waiting is Waiting.NOBODY:
                break
            _read(f"Your points: {match.view.scores[0]:+}. Press Enter for the next round. ")
            match.advance()
    except EOFError:
        print("\nThe match was left unfinished, and is not saved.")
        return
    finally:
        close_agent(match.opponent)
    lead = match.game.scores[0]
    verdict = f"you {'win' if lead > 0 else 'lose'} by {counted(abs(lead), 'point')}"
    if (broke := bankrupt_seat(match.view)) is not None:
        print(f"{players[broke]} has lost all {match.game.rules.starting_points} starting points.")
    print(f"The match is over: {verdict if lead else 'a draw'}.")
    _save(match, maker.folder)


def _save(match: Match, folder: RecordFolder) -> None:
    """Keep trying for as long as the person does. If they give up, print the record instead."""
    typed = ""
    while True:
        try:
            folder = RecordFolder(typed) if typed else folder
            print(f"Saved {folder.save(match.record)}")
            return
        except KoiKoiError as error:
            try:
                typed = _read(
                    f"{error}\nPress Enter to try again, or type another folder: "
                ).strip()
            except EOFError:
                print(f"\n{match.record.to_json()}")
                raise KoiKoiError(f"{error}; the record is printed above") from None


def _play_round(maker: MatchMaker, match: Match, players: tuple[str, str]) -> None:
    while match.finished_round is None:
        seat = match.game.player
        if seat == OPPONENT:
            with naming_faults(match.name):
                match.advance()
        else:
            print(f"\n{render_text(match.view, players=players)}")
            match.play(_ask(maker, match))
        view = match.view
        # The opponent's turn is otherwise told with the next table.
        if view.phase is Phase.OVER or (seat != OPPONENT and view.player == OPPONENT):
            print(describe_turn(view.turns[-1], players=players))


def _ask(maker: MatchMaker, match: Match) -> int:
    view = match.view
    if view.phase is Phase.DECIDE:
        stakes = call_stakes(view)
        print(
            f"After a call, one more yaku point pays you {stakes.own_after_call}, "
            f"or your opponent {stakes.other_after_call}."
        )
    while True:
        typed = _read("> ")
        try:
            match _key(typed):
                case "hint" | "h":
                    print(_hint(maker, match))
                case "yaku" | "y":
                    print(_yaku_chart(view))
                case "help" | "?" | "":
                    print(_HELP)
                case "s" | "k" as letter:
                    return view.parse_action(STOP if letter == "s" else KOIKOI)
                case _:
                    return view.parse_action(typed.lstrip("\ufeff"))
        except KoiKoiError as error:
            print(error)


def _read(prompt: str) -> str:
    typed = input(prompt)
    if _key(typed) in ("quit", "q", "exit"):
        raise EOFError
    return typed


def _key(text: str) -> str:
    return normal(text).replace("_", "").lstrip("\ufeff")


def _hint(maker: MatchMaker, match: Match) -> str:
    with naming_faults(maker.adviser):
        advice = maker.hint(match)
    lines = [
        f"{maker.adviser} advises {action_name(advice.action)}. Values are {UNITS[advice.unit]}:"
    ]
    lines += [
        f"  {value:+6.2f}  {action_name(action)}{', too close to call' * (action in advice.close)}"
        for action, value, _ in advice.choices
    ]
    return "\n".join(
        lines + [f"{maker.adviser} was not trained for these rules."] * (not advice.trained)
    )


def _yaku_chart(view: View) -> str:
    table = {yaku.key: yaku for yaku in view.rules.yaku_table}
    lines = [f"  {'points':>6}{'you':>8}{'other':>8}  yaku"]
    for rows in zip(yaku_progress(view, 0), yaku_progress(view, 1), strict=True):
        cells = [f"{row.have}/{row.needed}" if row.possible else "-" for row in rows]
        yaku = table[rows[0].key]
        lines.append(
            f"  {yaku.points:>6}{cells[0]:>8}{cells[1]:>8}  {yaku.name.en}: {yaku.description}"
        )
    return "\n".join(lines)
