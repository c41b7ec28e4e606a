"""Games for the record tests, and the same games in KoiKoi-AI's format."""

import json
import os
import random
from itertools import count, islice
from pathlib import Path

import pytest

from koikoi_env import STOP, Game, Rules, read_records

REPOSITORY = Path(__file__).parents[1]
SAMPLE = REPOSITORY / "tests" / "samples" / "record-v1.jsonl"


def human_games():
    default = REPOSITORY.parent / "shared" / "records" / "koikoi-ai"
    folder = Path(os.environ.get("KOIKOI_AI_RECORDS", default))
    if not folder.is_dir():
        pytest.skip("KoiKoi-AI's games are not shipped: set KOIKOI_AI_RECORDS to their folder")
    return folder


def played(seed, rules="standard", moves=None, **overrides):
    """A game of random moves: all of it, or only so many `moves`."""
    return play_on(Game(Rules.load(rules, **overrides), seed), seed, moves)


def play_on(game, seed, moves=None):
    chance = random.Random(seed)
    for _ in islice(count(), moves):
        if game.over:
            break
        game.play(chance.choice(game.legal_actions()))
    return game


def read_all(path):
    """The good records and the errors in a file."""
    errors = []
    return list(read_records(path, on_error=errors.append)), errors


def edited(data, path, change):
    """A copy of JSON data with the value at `path` replaced, or passed through a function."""
    data = parent = json.loads(json.dumps(data))
    for key in path[:-1]:
        parent = parent[key]
    parent[path[-1]] = change(parent[path[-1]]) if callable(change) else change
    return data


def as_koikoi_ai(game):
    start = game.rules.starting_points
    rounds = [*game.history, *filter(None, [game.current_round])]
    return {
        "info": {
            "player1Name": "first",
            "player2Name": "second",
            "player1InitPts": start,
            "player2InitPts": start,
            "numRound": game.rules.rounds,
        },
        "result": {
            "isOver": game.over,
            "gameWinner": _winner(game.scores) if game.over else None,
            "player1EndPts": start + game.scores[0] if game.over else None,
            "player2EndPts": start + game.scores[1] if game.over else None,
        },
        "save": {},
        "record": {f"round{n}": _round(round) for n, round in enumerate(rounds, 1)},
    }


def _round(round):
    deal, view, over = round.deal, round.view(0), any(round.points)
    stopped = over and (round.actions[-1] == STOP or _last_turn_raised_the_total(view))
    basic = {
        "Dealer": deal.dealer + 1,
        "initHand1": _cards(deal.hands[0]),
        "initHand2": _cards(deal.hands[1]),
        "initBoard": _cards(deal.field),
        "initPile": _cards(deal.stock[::-1]),
        "roundWinner": (_winner(round.points) if stopped else 0) if over else None,
        "player1RoundPts": round.points[0] if over else None,
        "player2RoundPts": round.points[1] if over else None,
    }
    turns = [_turn(turn) for turn in view.turns]
    if stopped:
        turns[-1]["isKoiKoi"] = False
    return {"basic": basic} | {f"turn{n}": turn for n, turn in enumerate(turns, 1)}


def _last_turn_raised_the_total(view):
    last = view.turns[-1]
    gained = {last.played, *last.played_captures, last.drawn, *last.drawn_captures}
    before = view.rules.score(set(view.piles[last.seat]) - gained, calls=view.calls[last.seat])
    return view.totals[last.seat] > before.total


def _turn(turn):
    return {
        "playerInTurn": turn.seat + 1,
        "discardCard": _cards([turn.played])[0],
        "collectCard": _cards(turn.played_captures and [turn.played, *turn.played_captures]),
        "drawCard": _cards([turn.drawn])[0],
        "collectCard2": _cards(turn.drawn_captures and [turn.drawn, *turn.drawn_captures]),
        "isKoiKoi": turn.called or None,
    }


def _cards(cards):
    return [[card // 4 + 1, card % 4 + 1] for card in cards]


def _winner(points):
    return 0 if points[0] == 0 else 1 if points[0] > 0 else 2
