"""What the page is told, as JSON. Cards in play come only from the person's `View`."""

from collections.abc import Iterator
from typing import NamedTuple

from koikoi_agents.analysis.advice import Advice
from koikoi_app.table.match import OPPONENT, PERSON, Match, Waiting
from koikoi_app.table.match_maker import MatchMaker
from koikoi_app.table.rulebook import Json, declared_options, factors, rulebook
from koikoi_env import CARDS, Phase, Round, Rules, View
from koikoi_env.cards.yaku_rows import MAX_POINTS
from koikoi_env.display import scoring


class Event(NamedTuple):
    """One step of a turn: play or draw, then capture and collect or else discard; or call."""

    kind: str
    seat: int
    card: int | None = None
    captures: tuple[int, ...] = ()


def catalogue(maker: MatchMaker, last: Match | None = None) -> Json:
    """What a page needs before any match. `last` is the latest one, whose choices count too."""
    opponent, rules = maker.first_choices(last)
    presets = {name: Rules.load(name) for name in Rules.presets()}
    given = {"given": maker.rules} if maker.rules and not _is_preset(maker.rules) else {}
    return {
        "cards": cards(),
        "yaku": {row["key"]: row for row in rulebook(rules)["yaku"]},
        "opponents": maker.opponents,
        "adviser": maker.adviser,
        "rules": rules.to_dict(),
        "presets": {name: preset.to_dict() for name, preset in presets.items()},
        "rulebooks": {name: rulebook(offer) for name, offer in (given | presets).items()},
        "first_choices": {"opponent": opponent, "rulebook": rulebook(rules)},
        "options": declared_options(),
        "max_points": MAX_POINTS,
    }


def cards() -> list[Json]:
    return [
        {"month": c.month, "kind": c.kind, "name": c.name._asdict(), "plant": c.plant._asdict()}
        for c in CARDS
    ]


def _is_preset(rules: Rules) -> bool:
    return any(Rules.load(name, rounds=rules.rounds) == rules for name in Rules.presets())


def carried_on(maker: MatchMaker, match: Match) -> Json:
    """How a match from before a restart stands to the command line."""
    opponent, rules = maker.first_choices(match)
    return {
        "passed_over": [] if match.game.over else maker.passed_over(match.setup),
        "next_choices": {"opponent": opponent, "rulebook": rulebook(rules)},
    }


def hint(adviser: str, advice: Advice) -> Json:
    told = {key: getattr(advice, key) for key in ("action", "values", "close", "unit", "trained")}
    return told | {"adviser": adviser}


def standing(match: Match) -> Json:
    view, finished = match.view, match.finished_round
    deciding = match.waiting is Waiting.PERSON and view.phase is Phase.DECIDE
    return {
        "opponent": match.name,
        "rules": view.rules.to_dict(),
        "rulebook": rulebook(view.rules),
        "waiting": match.waiting,
        "table": table(view) | {"lucky_cards": match.lucky_cards},
        "actions": view.legal_actions(),
        "stakes": _stakes(view) if deciding else None,
        "result": result(finished, PERSON) if finished else None,
        "paid": [round.points for round in match.rounds],
    }


def table(view: View) -> Json:
    """The page calls the view's own seat 0."""
    seats = view.seat, 1 - view.seat
    by_seat = {key: getattr(view, key) for key in ("scores", "totals", "calls", "piles")}
    return {key: tuple(pair[seat] for seat in seats) for key, pair in by_seat.items()} | {
        "round": view.round,
        "month": view.month,
        "dealer": seats.index(view.dealer),
        "player": seats.index(view.player),
        "phase": view.phase,
        "hand": view.hand,
        "other_hand_size": view.hand_sizes[seats[1]],
        "field": view.field,
        "pending": view.pending,
        "stock_size": view.stock_size,
        "progress": [
            [row._asdict() for row in scoring.yaku_progress(view, seat)] for seat in seats
        ],
        "stand_ins": [scoring.wild_card(view, seat) for seat in seats],
        "call_factors": [factors(view.rules, 0, view.calls[s], view.calls[1 - s]) for s in seats],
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


def _stakes(view: View) -> Json:
    calls = view.calls[PERSON], view.calls[OPPONENT]
    return scoring.call_stakes(view)._asdict() | {
        "factors": factors(view.rules, view.totals[PERSON], *calls),
        "run_out": scoring.run_out_after_call(view)._asdict(),
        "spoilers": scoring.spoilers(view, PERSON),
    }


def result(round: Round, seat: int) -> Json:
    view, payment = round.view(seat), max(round.points)
    told: Json = {
        "winner": None,
        "payment": payment,
        "ending": scoring.exact_ending(view),
        "bankrupt": scoring.bankrupt_seat(view),
        "yaku": {},
    }
    if payment:
        winner = round.points.index(payment)
        yaku = scoring.paid_yaku(view, winner)
        total = sum(yaku.values())
        calls = view.calls[winner], view.calls[1 - winner]
        told |= {
            "winner": winner ^ seat,
            "yaku": yaku,
            "parts": {key: scoring.yaku_parts(view, winner, key)._asdict() for key in yaku},
            "factors": factors(view.rules, total, *calls) if payment != total else [],
        }
    return told
