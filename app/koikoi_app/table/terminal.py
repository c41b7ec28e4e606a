"""The table as text, with typed moves."""

import io
import sys
from collections.abc import Container, Iterator
from contextlib import closing, suppress

from koikoi_agents.analysis.advice import UNITS
from koikoi_agents.hosting.faults import naming_faults
from koikoi_app.table.match import OPPONENT, Match, Setup, Waiting
from koikoi_app.table.match_file import MatchFile, Owner
from koikoi_app.table.match_maker import MatchMaker
from koikoi_app.table.record_folder import RecordFolder
from koikoi_env import CARDS, KOIKOI, STOP, KoiKoiError, Phase, View
from koikoi_env.config.settings import normal
from koikoi_env.display import scoring
from koikoi_env.display.text import counted, describe_round, describe_turn, render_text
from koikoi_env.game.actions import action_name

_HELP = (
    "Type an action's number, a card's code (8.1) or its name (moon); stop or koi-koi; "
    "or hint, yaku, help, new or quit."
)
_ENDING_NOTES = {
    "last_card": "With no card left in the hand, no koi-koi could be called.",
    "call_limit": "These rules allow no more koi-koi calls in the round.",
    "privilege_forfeited": "The dealer's privilege is not paid while a yaku is held.",
}


class _NewMatch(Exception):  # noqa: N818
    """The person gives the match up for another."""


def play_in_terminal(maker: MatchMaker) -> None:
    """Play one match. An unfinished one is carried on, if it agrees with the command line."""

    def agrees(setup: Setup) -> bool:
        return maker.offers(setup) and not maker.passed_over(setup)

    if isinstance(sys.stdin, io.TextIOWrapper):
        with suppress(io.UnsupportedOperation):  # It has been read from already.
            sys.stdin.reconfigure(errors="replace")  # Backspace can leave half a Chinese character.
    folder = maker.folder.path / ".table" / "terminal"
    with closing(MatchFile(folder, Owner(maker.named), agrees)) as file:
        print(_HELP)
        if file.kept and not file.kept.saved:
            match = maker.carry_on(file.kept)
            print(f"Carrying on the match against {match.name}. Type new to discard it.")
        else:
            match = maker.deal(*maker.first_choices())
        while True:
            try:
                return _play_match(maker, match, file)
            except _NewMatch:
                match = maker.deal(*maker.first_choices())


def _play_match(maker: MatchMaker, match: Match, file: MatchFile) -> None:
    players = "Player", match.name
    try:
        while True:
            _play_round(maker, match, file, players)
            print("", *_round_result(match, players), sep="\n")
            if match.waiting is Waiting.NOBODY:
                break
            _read_in_play(
                f"Your points: {match.view.scores[0]:+}. Press Enter for the next round. "
            )
            match.advance()
    except EOFError:
        kept = "the same command carries it on" if _keep(match, file) else "it is not saved"
        print(f"\nThe match was left unfinished: {kept}.")
        return
    finally:
        match.opponent.close()
    lead = match.game.scores[0]
    verdict = f"you {'win' if lead > 0 else 'lose'} by {counted(abs(lead), 'point')}"
    if (broke := scoring.bankrupt_seat(match.view)) is not None:
        print(f"{players[broke]} has lost all {match.game.rules.starting_points} starting points.")
    print(f"The match is over: {verdict if lead else 'a draw'}.")
    _save(match, maker.folder)
    _keep(match, file, saved=True)


def _keep(match: Match, file: MatchFile, saved: bool = False) -> bool:
    """Write the match down. Play goes on from memory if that fails."""
    try:
        file.write(match, saved=saved)
    except KoiKoiError as error:
        print(f"warning: this match will not survive a restart: {error}", file=sys.stderr)
        return False
    return True


def _round_result(match: Match, players: tuple[str, str]) -> Iterator[str]:
    yield describe_round(match.rounds[-1], players=players)
    if note := _ENDING_NOTES.get(scoring.exact_ending(match.view)):
        yield note
    yield from _spoiled(match.view, players)
    for player, cards in zip(players, match.lucky_cards, strict=True):
        if cards:
            yield f"{player} shows {', '.join(str(CARDS[card]) for card in cards)}."


def _spoiled(view: View, players: tuple[str, str]) -> Iterator[str]:
    for seat, player in enumerate(players):
        for row in scoring.yaku_progress(view, seat):
            if row.have >= row.needed and not row.possible:
                yield f"{player}: {_spoiling(view, row.key, view.piles[seat], 'has spoiled')}."


def _spoiling(view: View, key: str, cards: Container[int], verb: str) -> str:
    yaku = next(yaku for yaku in view.rules.yaku_table if yaku.key == key)
    names = " or ".join(str(CARDS[card]) for card in yaku.spoiled_by if card in cards)
    return f"{names} {verb} {yaku.name.en}"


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


def _play_round(maker: MatchMaker, match: Match, file: MatchFile, players: tuple[str, str]) -> None:
    _keep(match, file)
    while match.finished_round is None:
        seat = match.game.player
        if seat == OPPONENT:
            with naming_faults(match.name):
                match.advance()
        else:
            table = render_text(match.view, players=players)
            print("", table, *_spoiled(match.view, players), sep="\n")
            match.play(_ask(maker, match))
        _keep(match, file)
        view = match.view
        # The opponent's turn is otherwise told with the next table.
        if view.phase is Phase.OVER or (seat != OPPONENT and view.player == OPPONENT):
            print(describe_turn(view.turns[-1], players=players))


def _ask(maker: MatchMaker, match: Match) -> int:
    view = match.view
    if view.phase is Phase.DECIDE:
        print(_stakes(view))
    while True:
        typed = _read_in_play("> ")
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


def _stakes(view: View) -> str:
    stakes, (cause, winner, paid) = scoring.call_stakes(view), scoring.run_out_after_call(view)
    who = "nobody" if winner is None else ("you", "your opponent")[winner]
    payer = "the dealer's privilege" if cause == "dealer_privilege" else "the round"
    return (
        f"After a call, one more yaku point pays you {stakes.own_after_call}, "
        f"and your opponent can stop for {stakes.other_after_call} or more. "
        f"If the cards run out first, {payer} pays {who}{f' {paid}' * bool(paid)}."
    ) + "".join(
        f" Capturing {_spoiling(view, key, cards, 'would spoil')}."
        for key, cards in scoring.spoilers(view, view.seat).items()
    )


def _read_in_play(prompt: str) -> str:
    typed = _read(prompt)
    if _key(typed) == "new":
        raise _NewMatch
    return typed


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
    close = advice.close
    lines = [
        f"{maker.adviser} advises {action_name(advice.action)}. Values are {UNITS[advice.unit]}:"
    ]
    lines += [
        f"  {value:+6.2f}  {action_name(action)}{', too close to call' * (action in close)}"
        for action, value, _ in advice.choices
    ]
    return "\n".join(
        lines + [f"{maker.adviser} was not trained for these rules."] * (not advice.trained)
    )


def _yaku_chart(view: View) -> str:
    table = {yaku.key: yaku for yaku in view.rules.yaku_table}
    lines = [f"  {'points':>6}{'you':>8}{'other':>8}  yaku"]
    for rows in zip(*(scoring.yaku_progress(view, seat) for seat in (0, 1)), strict=True):
        cells = [f"{row.have}/{row.needed}" if row.possible else "-" for row in rows]
        yaku = table[rows[0].key]
        lines.append(
            f"  {yaku.points:>6}{cells[0]:>8}{cells[1]:>8}  {yaku.name.en}: {yaku.description}"
        )
    return "\n".join(lines)
