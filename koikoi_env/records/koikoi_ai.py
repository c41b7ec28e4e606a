"""Reading the records of KoiKoi-AI (Guan et al. 2023), which list turns rather than actions."""

import re
from functools import lru_cache
from typing import Any

from koikoi_env.cards import CARDS
from koikoi_env.config.settings import normal, switch, whole_number
from koikoi_env.core.state import KOIKOI, STOP
from koikoi_env.display.scoring import hands_ran_out
from koikoi_env.game.deal import Deal
from koikoi_env.game.game import Game, Round
from koikoi_env.game.rules import Rules
from koikoi_env.game.view import Phase
from koikoi_env.records.errors import RecordError, expect, located
from koikoi_env.records.fields import array, foreign_table, points_pair
from koikoi_env.records.record import Record, RecordedRound, player_names

_INFO_KEYS = ("player1Name", "player2Name", "player1InitPts", "player2InitPts", "numRound")
_RESULT_KEYS = ("isOver", "gameWinner", "player1EndPts", "player2EndPts")
_DEAL_KEYS = ("Dealer", "initHand1", "initHand2", "initBoard", "initPile")
_PAYMENT_KEYS = ("roundWinner", "player1RoundPts", "player2RoundPts")
_TURN_KEYS = ("playerInTurn", "discardCard", "collectCard", "drawCard", "collectCard2", "isKoiKoi")
_DECISIONS = {True: "a call", False: "a stop", None: "no decision"}
_MOST_ENTRIES = 1000


def is_koikoi_ai(data: dict[str, Any]) -> bool:
    keys = {key.casefold() for key in data}
    return "record" in keys and "format" not in keys


def from_koikoi_ai(data: dict[str, Any]) -> Record:
    """The record in a parsed file, with every player, draw, capture and decision checked.

    What links the rounds, their dealers and the end of the match, is for `Record.replay` to check.
    """
    data = foreign_table("the record", data, ("info", "result", "record"))
    info = foreign_table("info", data["info"], _INFO_KEYS)
    result = foreign_table("result", data["result"], _RESULT_KEYS)
    start = points_pair("starting points", [info["player1InitPts"], info["player2InitPts"]])
    if start[0] != start[1]:
        raise RecordError(f"the players must start with equal points, not {start}")
    rules = _rules(whole_number("numRound", info["numRound"], 1), start[0])

    rounds = _rounds(rules, _numbered("record", data["record"], "round"))
    finished = switch("isOver", result["isOver"])
    score = sum(round.points[0] for round in rounds)
    if finished:
        end = points_pair("end points", [result["player1EndPts"], result["player2EndPts"]])
        expect("end points", end, (start[0] + score, start[1] - score))
        expect("gameWinner", _winner_in(result, "gameWinner"), _winner(score))
    elif any(result[key] is not None for key in _RESULT_KEYS[1:]):
        raise RecordError("isOver is false, but the result has a winner or end points")
    players = player_names([info["player1Name"], info["player2Name"]])
    return Record(rules, players, rounds, (score, -score), finished)


@lru_cache(maxsize=16)
def _rules(rounds: int, starting_points: int) -> Rules:
    return Rules.load("koikoi-japan", rounds=rounds, starting_points=starting_points)


def _rounds(rules: Rules, rounds: list[Any]) -> tuple[RecordedRound, ...]:
    recorded = []
    for number, data in enumerate(rounds, 1):
        with located(round=number):
            basic, *turns = _numbered("a round", data, "turn", first="basic")
            basic = foreign_table("basic", basic, _DEAL_KEYS + _PAYMENT_KEYS)
            # These rules have no month yaku, so a round plays alike wherever it falls in a match.
            game = Game(_rules(1, rules.starting_points), seed=0, deals=[_deal(basic)])
            for count, turn in enumerate(turns, 1):
                with located(move=len(_only_round(game).actions) + 1):
                    _play_turn(game, f"turn{count}", turn)
            recorded.append(_paid_round(game, basic))
    return tuple(recorded)


def _deal(basic: dict[str, Any]) -> Deal:
    first, second, field, pile = (_cards(basic, key) for key in _DEAL_KEYS[1:])
    return Deal(_seat(basic, "Dealer"), (first, second), field, reversed(pile))


def _play_turn(game: Game, name: str, data: Any) -> None:
    turn = foreign_table(name, data, _TURN_KEYS)
    if game.over:
        raise RecordError(f"the round was over before {name}")
    expect(f"{name} playerInTurn", _seat(turn, "playerInTurn") + 1, game.player + 1)
    played, drawn = _card("discardCard", turn["discardCard"]), _card("drawCard", turn["drawCard"])

    game.play(played)
    _capture(game, name, played, _cards(turn, "collectCard"), drawn=False)
    engine_drew = game.view(0).turns[-1].drawn
    assert engine_drew is not None
    expect(f"{name} drawCard", CARDS[drawn], CARDS[engine_drew])
    _capture(game, name, drawn, _cards(turn, "collectCard2"), drawn=True)

    called = None if turn["isKoiKoi"] is None else switch("isKoiKoi", turn["isKoiKoi"])
    view = game.view(0)
    if view.phase is not Phase.DECIDE:
        forced_stop = game.over and not hands_ran_out(view)
        expect(f"{name} isKoiKoi", _DECISIONS[called], _DECISIONS[False if forced_stop else None])
    elif called is None:
        expect(f"{name} isKoiKoi", _DECISIONS[None], "a choice to stop or call")
    else:
        game.play(KOIKOI if called else STOP)


def _capture(game: Game, name: str, card: int, collected: list[int], *, drawn: bool) -> None:
    """Make the pick that `collected` implies, if the card waits for one, and compare captures."""
    what = f"{name} collectCard2" if drawn else f"{name} collectCard"
    if game.view(0).pending == card:
        choices = game.legal_actions()
        picks = [pick for pick in choices if pick in collected]
        if not picks:
            expect(what, _listed(collected), f"a pick from {_listed(choices)}")
        game.play(picks[0])
    turn = game.view(0).turns[-1]
    captures = turn.drawn_captures if drawn else turn.played_captures
    expect(what, _listed(collected), _listed([card, *captures] if captures else []))


def _paid_round(game: Game, basic: dict[str, Any]) -> RecordedRound:
    round = _only_round(game)
    if all(basic[key] is None for key in _PAYMENT_KEYS):
        return RecordedRound(round.deal, round.actions, (0, 0))
    if not game.over:
        with located(move=len(round.actions) + 1):
            raise RecordError("the turns end before the round does")
    with located(move=len(round.actions)):
        points = points_pair("round points", [basic[key] for key in _PAYMENT_KEYS[1:]])
        expect("points", points, round.points)
        winner = 0 if hands_ran_out(round.view(0)) else _winner(points[0])
        expect("roundWinner", _winner_in(basic, "roundWinner"), winner)
    return RecordedRound(round.deal, round.actions, points)


def _only_round(game: Game) -> Round:
    return game.current_round or game.history[0]


def _numbered(what: str, value: object, stem: str, first: str | None = None) -> list[Any]:
    """The values of `stem`1, `stem`2 and so on, in order, after that of the key `first`."""
    keys = [first] if first else []
    given = value if isinstance(value, dict) else {}
    if len(given) > _MOST_ENTRIES:
        raise RecordError(f"{what} has more than {_MOST_ENTRIES:,} entries")
    count = sum(bool(re.fullmatch(rf"{stem}_?\d+", normal(key))) for key in given)
    keys += [f"{stem}{number}" for number in range(1, count + 1)]
    entries = foreign_table(what, value, keys)
    return [entries[key] for key in keys]


def _card(what: str, value: object) -> int:
    month, place = array(what, value, 2)
    month = whole_number(f"a month in {what}", month, 1, 12)
    return 4 * (month - 1) + whole_number(f"a card's number in {what}", place, 1, 4) - 1


def _cards(data: dict[str, Any], key: str) -> list[int]:
    return [_card(key, card) for card in array(key, data[key])]


def _listed(cards: list[int]) -> str:
    return f"[{', '.join(CARDS[card].code for card in sorted(cards)[: len(CARDS)])}]"


def _seat(data: dict[str, Any], key: str) -> int:
    return whole_number(key, data[key], 1, 2) - 1


def _winner_in(data: dict[str, Any], key: str) -> int:
    return whole_number(key, data[key], 0, 2)


def _winner(first_score: int) -> int:
    """The winning player as KoiKoi-AI numbers them, or 0 for neither."""
    return 1 if first_score > 0 else 2 if first_score < 0 else 0
