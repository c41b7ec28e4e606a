"""What the page is told, as JSON. Cards in play come only from the person's `View`."""

import dataclasses
import math
from collections.abc import Iterator, Mapping
from typing import Any, NamedTuple

from koikoi_app.table.match import OPPONENT, PERSON, Match, Waiting
from koikoi_app.table.match_maker import MatchMaker
from koikoi_env import CARDS, Rules, View
from koikoi_env.cards.yaku_rows import MAX_POINTS
from koikoi_env.display.scoring import call_stakes, paid_yaku, yaku_progress
from koikoi_env.game.game import Round
from koikoi_env.game.view import Phase

Json = dict[str, Any]


class Event(NamedTuple):
    """One step of a turn: play or draw, then capture and collect or else discard; or call."""

    kind: str
    seat: int
    card: int | None = None
    captures: tuple[int, ...] = ()


def catalogue(host: MatchMaker) -> Json:
    return {
        "cards": [
            {"month": c.month, "kind": c.kind, "name": c.name._asdict(), "plant": c.plant._asdict()}
            for c in CARDS
        ],
        "yaku": {
            y.key: {"name": y.name._asdict(), "description": y.description}
            for y in host.rules.yaku_table
        },
        "opponents": host.opponents,
        "rules": host.rules.to_dict(),
        "presets": {name: Rules.load(name).to_dict() for name in Rules.presets()},
        "options": {f.name: _option(f.metadata) for f in dataclasses.fields(Rules) if f.metadata},
        "max_points": MAX_POINTS,
    }


def _option(setting: Mapping[str, Any]) -> Json:
    limits = [limit if math.isfinite(limit) else None for limit in setting["limits"]]
    return {"limits": limits, "choices": setting["choices"]}


def standing(match: Match) -> Json:
    view, finished = match.view, match.finished_round
    deciding = match.waiting is Waiting.PERSON and view.phase is Phase.DECIDE
    return {
        "opponent": match.name,
        "rules": view.rules.to_dict(),
        "waiting": match.waiting,
        "table": table(view),
        "actions": view.legal_actions(),
        "stakes": call_stakes(view)._asdict() if deciding else None,
        "result": _result(finished) if finished else None,
        "paid": [round.points for round in match.rounds],
    }


def table(view: View) -> Json:
    return {
        "round": view.round,
        "month": view.month,
        "dealer": view.dealer,
        "player": view.player,
        "phase": view.phase,
        "scores": view.scores,
        "totals": view.totals,
        "calls": view.calls,
        "hand": view.hand,
        "other_hand_size": view.hand_sizes[OPPONENT],
        "field": view.field,
        "pending": view.pending,
        "stock_size": view.stock_size,
        "piles": view.piles,
        "progress": [[row._asdict() for row in yaku_progress(view, seat)] for seat in (0, 1)],
        "last_turn": view.turns[-1]._asdict() if view.turns else None,
    }


def frames(before: View, after: View) -> list[Json]:
    """The steps from one view to the next, each with the table as it leaves it."""
    if before.round != after.round:
        return []
    shown, steps = table(before), []
    for event in list(_events(after))[len(list(_events(before))) :]:
        shown = shown | _moved(shown, event)
        steps.append({"event": event._asdict(), "table": shown})
    return steps


def _events(view: View) -> Iterator[Event]:
    for turn in view.turns:
        halves = (
            ("play", turn.played, turn.played_captures),
            ("draw", turn.drawn, turn.drawn_captures),
        )
        for kind, card, captures in halves:
            if card is not None:
                yield Event(kind, turn.seat, card)
            if captures:
                yield Event("capture", turn.seat, card, captures)
                yield Event("collect", turn.seat, card, captures)
            elif card not in (None, view.pending):
                yield Event("discard", turn.seat, card)
        if turn.called:
            yield Event("call", turn.seat)


def _moved(shown: Json, event: Event) -> Json:
    """The parts of a table that an event changes."""
    card = event.card
    match event.kind:
        case "play" if event.seat == PERSON:
            return {"pending": card, "hand": tuple(n for n in shown["hand"] if n != card)}
        case "play":
            return {"pending": card, "other_hand_size": shown["other_hand_size"] - 1}
        case "draw":
            return {"pending": card, "stock_size": shown["stock_size"] - 1}
        case "discard":
            return {"pending": None, "field": tuple(sorted((*shown["field"], card)))}
        case "collect":
            piles = list(shown["piles"])
            pile = [*piles[event.seat], shown["pending"], *event.captures]
            piles[event.seat] = tuple(sorted(pile))
            field = tuple(n for n in shown["field"] if n not in event.captures)
            return {"pending": None, "field": field, "piles": tuple(piles)}
    return {}


def _result(round: Round) -> Json:
    payment = max(round.points)
    if not payment:
        return {"winner": None, "payment": 0, "yaku": {}}
    winner = round.points.index(payment)
    return {"winner": winner, "payment": payment, "yaku": paid_yaku(round.view(PERSON), winner)}
