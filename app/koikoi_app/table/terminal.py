"""The table as text, with typed moves."""

from koikoi_agents.loading.agent_errors import naming_faults
from koikoi_app.table.match import OPPONENT, Match, Waiting
from koikoi_app.table.match_maker import MatchMaker
from koikoi_env import CARDS, KOIKOI, STOP, KoiKoiError, View
from koikoi_env.config.settings import normal
from koikoi_env.display.scoring import call_stakes, yaku_progress
from koikoi_env.display.text import counted, describe_round, describe_turn, render_text
from koikoi_env.errors import shown
from koikoi_env.game.actions import action_name
from koikoi_env.game.view import Phase

_HELP = (
    "Type an action's number, a card's code (8.1) or its name (moon); stop or koi-koi; "
    "or hint, yaku, help or quit."
)


def play_in_terminal(host: MatchMaker) -> None:
    """Play one match against the host's first opponent. Quitting or ending the input leaves it."""
    match = host.deal(host.opponents[0], host.rules)
    players = "Player", match.name
    print(_HELP)
    try:
        while True:
            _play_round(host, match, players)
            print(f"\n{describe_round(match.rounds[-1], players=players)}")
            if match.waiting is Waiting.NOBODY:
                break
            _read(f"Your points: {match.view.scores[0]:+}. Press Enter for the next round. ")
            match.advance()
    except EOFError:
        print("\nThe match was left unfinished, and is not saved.")
        return
    lead = match.game.scores[0]
    verdict = f"you {'win' if lead > 0 else 'lose'} by {counted(abs(lead), 'point')}"
    print(f"The match is over: {verdict if lead else 'a draw'}.")
    print(f"Saved {host.save(match)}")


def _play_round(host: MatchMaker, match: Match, players: tuple[str, str]) -> None:
    while match.finished_round is None:
        seat = match.game.player
        if seat == OPPONENT:
            with naming_faults(match.name):
                match.advance()
        else:
            print(f"\n{render_text(match.view, players=players)}")
            match.play(_ask(host, match))
        view = match.view
        # The opponent's turn is otherwise told with the next table.
        if view.phase is Phase.OVER or (seat != OPPONENT and view.player == OPPONENT):
            print(describe_turn(view.turns[-1], players=players))


def _ask(host: MatchMaker, match: Match) -> int:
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
                    print(_hint(host, match))
                case "yaku" | "y":
                    print(_yaku_chart(view))
                case "help" | "?" | "":
                    print(_HELP)
                case _:
                    return _action(typed, view.legal_actions())
        except KoiKoiError as error:
            print(error)


def _read(prompt: str) -> str:
    typed = input(prompt)
    if _key(typed) in ("quit", "q", "exit"):
        raise EOFError
    return typed


def _key(text: str) -> str:
    return normal(text).replace("_", "").lstrip("\ufeff")


def _action(typed: str, legal: list[int]) -> int:
    """The legal action that some text names. Of two chaff with the same name, the first."""
    for action in legal:
        names = {STOP: ["s"], KOIKOI: ["k"]}.get(action) or [
            CARDS[action].code,
            *CARDS[action].name,
        ]
        if _key(typed) in map(_key, [str(action), action_name(action), *names]):
            return action
    choices = ", ".join(f"{action} ({action_name(action)})" for action in legal)
    raise KoiKoiError(f"{shown(typed.strip())} is not one of your actions: {choices}.")


def _hint(host: MatchMaker, match: Match) -> str:
    hint = host.hint(match)
    ranked = sorted(hint.values, key=hint.values.__getitem__, reverse=True)
    lines = [
        f"The champion's choice: {action_name(hint.action)}. Points that it expects from here:"
    ]
    lines += [f"  {hint.values[action]:+6.1f}  {action_name(action)}" for action in ranked]
    return "\n".join(lines + ["It was not trained for these rules."] * (not hint.trained))


def _yaku_chart(view: View) -> str:
    lines = [f"  {'yaku':<22}{'points':>6}{'you':>8}{'other':>8}"]
    for rows in zip(yaku_progress(view, 0), yaku_progress(view, 1), strict=True):
        cells = [f"{row.have}/{row.needed}" if row.possible else "-" for row in rows]
        key = rows[0].key
        name = key.replace("_", " ")
        lines.append(f"  {name:<22}{view.rules.points[key]:>6}{cells[0]:>8}{cells[1]:>8}")
    return "\n".join(lines)
