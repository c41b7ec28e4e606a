"""The table, a turn and a round's outcome as plain text."""

from collections.abc import Iterable, Sequence

from koikoi_env.cards import CARDS, Kind
from koikoi_env.core import state as at
from koikoi_env.display import scoring
from koikoi_env.game.actions import action_name
from koikoi_env.game.game import Round
from koikoi_env.game.view import Phase, Turn, View

SEAT_NAMES = ("Seat 0", "Seat 1")

_MID_TURN = Phase.PICK, Phase.DECIDE
_WIDTH = 80
_LABEL_WIDTH = 12
_KIND_LABELS = dict(zip(Kind, ("Brights", "Animals", "Ribbons", "Chaff"), strict=True))


def render_text(
    view: View,
    other_hand: Iterable[int] | None = None,
    *,
    players: Sequence[str] = SEAT_NAMES,
    all_turns: bool = False,
) -> str:
    """The table from one seat. A view hides the opponent's hand: pass `other_hand` to show it."""
    other = 1 - view.seat
    hidden = [f"{counted(view.hand_sizes[other], 'card')}, hidden"]
    lines = [
        f"Round {view.round} of {view.rules.rounds}, month {view.month}. Rules: {view.rules.name}.",
        "Cards read month.number; a card captures one of the same month.",
        "",
        *_side(view, other, players, hidden if other_hand is None else _names(sorted(other_hand))),
        "",
        "Table",
        *_row("Field", _names(view.field)),
        *_row("Stock", [counted(view.stock_size, "card")]),
        "",
        *_side(view, view.seat, players, _names(view.hand)),
        "",
        *_history(view, players, all_turns),
        *_question(view, players),
    ]
    return "\n".join(lines)


def describe_turn(turn: Turn, *, players: Sequence[str] = SEAT_NAMES) -> str:
    """One sentence for a turn, as far as it has gone."""
    parts = [_placed("played", turn.played, turn.played_captures)]
    if turn.drawn is not None:
        parts.append(_placed("drew", turn.drawn, turn.drawn_captures))
    if turn.called:
        parts.append("called koi-koi")
    return f"{players[turn.seat]} {'; '.join(parts)}."


def describe_round(round: Round, *, players: Sequence[str] = SEAT_NAMES) -> str:
    """Who was paid what in a round, and why."""
    view = round.view(0)
    if view.phase is not Phase.OVER:
        return f"Round {view.round} is unfinished."
    return f"Round {view.round}: {_outcome(view, players)}"


def _outcome(view: View, players: Sequence[str]) -> str:
    points = scoring.paid_points(view)
    paid = max(points)
    winner = points.index(paid)
    payment = f"{players[winner]} is paid {counted(paid, 'point')}"
    ran_out = "The hands ran out and nobody stopped:"
    total, own, other = view.totals[winner], view.calls[winner], view.calls[1 - winner]
    reasons = [
        f"a total of {view.rules.double_from} or more doubles"
        if factor.cause == "double_from"
        else f"koi-koi calls: {own} by the winner, {other} by the loser"
        for factor in scoring.payment_factors(view.rules, total, own, other)
    ]
    bonus = f", raised to {paid} ({'; '.join(reasons)})" if reasons else ""
    made = f"{' + '.join(named_yaku(view, winner))}: total {total}{bonus}"
    return {
        "stop": f"{payment} for stopping with {made}.",
        "held_yaku": f"{ran_out} {payment} for holding {made}.",
        "dealer_privilege": f"{ran_out} {payment} by dealer's privilege.",
        "draw": f"{ran_out} a draw.",
        "lucky_hand": f"{payment} for a lucky hand.",
        "both_lucky": "Both hands are lucky: a draw.",
    }[scoring.ending(view)]


def _side(view: View, seat: int, players: Sequence[str], hand: list[str]) -> list[str]:
    roles = [role for role, who in (("you", view.seat), ("dealer", view.dealer)) if who == seat]
    title = f"{players[seat]} ({', '.join(roles)})" if roles else players[seat]
    lines = [f"{title}: match points {view.scores[seat]}, koi-koi calls {view.calls[seat]}"]
    lines += _row("Hand", hand)
    for kind, label in _KIND_LABELS.items():
        if cards := [card for card in view.piles[seat] if CARDS[card].kind is kind]:
            lines += _row(f"{label} {len(cards)}", _names(cards))
    total = view.rules.score(view.piles[seat], view.month, view.calls[seat]).total
    return lines + _row("Yaku", [*named_yaku(view, seat), f"total {total}"] if total else [])


def _history(view: View, players: Sequence[str], all_turns: bool) -> list[str]:
    turns = [describe_turn(turn, players=players) for turn in view.turns]
    in_progress = [f"This turn: {turns.pop()}"] if turns and view.phase in _MID_TURN else []
    if all_turns:
        return [f"Turn {number}: {turn}" for number, turn in enumerate(turns, 1)] + in_progress
    return [f"Last turn: {turn}" for turn in turns[-1:]] + in_progress


def _question(view: View, players: Sequence[str]) -> list[str]:
    if view.phase is Phase.OVER:
        return [f"The round is over. {_outcome(view, players)}"]
    if view.player != view.seat:
        return [f"{players[view.player]} is to move."]
    if view.pending is not None:
        question = f"Pick the field card that {CARDS[view.pending]} captures."
    elif view.phase is Phase.DECIDE:
        question = "Your total rose: stop, or call koi-koi."
    else:
        question = "Play a card from your hand."
    return [
        f"{question} Legal actions:",
        *(
            f"  {action:>2}  {action_name(action)}{_effect(view, action)}"
            for action in view.legal_actions()
        ),
    ]


def _effect(view: View, action: int) -> str:
    if action == at.STOP:
        return f": be paid {counted(view.stakes[view.seat], 'point')} now"
    if action == at.KOIKOI:
        return ": play on for more, and risk that the opponent stops first"
    if view.phase is Phase.PICK:
        return ""
    matches = [card for card in view.field if CARDS[card].month == CARDS[action].month]
    if not matches:
        return ": stays on the field"
    return f": captures {(' or ' if len(matches) == 2 else ', ').join(_names(matches))}"


def _placed(verb: str, card: int, captures: Sequence[int]) -> str:
    taken = f" and captured {', '.join(_names(captures))}" if captures else ""
    return f"{verb} {CARDS[card]}{taken}"


def named_yaku(view: View, seat: int) -> list[str]:
    """The yaku in a seat's pile, as in "moon viewing (3)"."""
    names = {yaku.key: yaku.name.en for yaku in view.rules.yaku_table}
    return [f"{names[key]} ({points})" for key, points in scoring.scored_yaku(view, seat).items()]


def _row(label: str, items: list[str]) -> list[str]:
    """A labelled list, wrapped between items so that no card's name is split."""
    first, *rest = items or ["none"]
    lines = [f"  {label}".ljust(_LABEL_WIDTH) + first]
    for item in rest:
        lines[-1] += ","
        if len(lines[-1]) + len(item) + 2 > _WIDTH:
            lines.append(" " * _LABEL_WIDTH + item)
        else:
            lines[-1] += f" {item}"
    return lines


def _names(cards: Iterable[int]) -> list[str]:
    return [str(CARDS[card]) for card in cards]


def counted(number: int, noun: str) -> str:
    return f"{number} {noun}" if number == 1 else f"{number:,} {noun}s"
