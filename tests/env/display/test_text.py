import re

import pytest

from koikoi_env import CARDS, STOP, Game, Rules
from koikoi_env.display.text import describe_round, describe_turn, render_text
from koikoi_env.game.view import Turn
from record_games import played


def cards_in(text):
    by_code = {card.code: card.id for card in CARDS}
    return {by_code[code] for code in re.findall(r"\b\d+\.\d\b", text)}


@pytest.mark.parametrize("preset", Rules.presets())
def test_the_table_shows_every_card_that_a_seat_knows_and_no_other(preset):
    for game, _ in played(1, preset, rounds=3).record().steps():
        for seat in (0, 1):
            view, other_hand = game.view(seat), game.view(1 - seat).hand
            text = render_text(view)
            assert cards_in(text) == set(view.rules.deck) - set(view.unseen)
            assert cards_in(render_text(view, other_hand)) == cards_in(text) | set(other_hand)
            offered = re.findall(r"^ +(\d+)  \S", text, re.MULTILINE)
            assert list(map(int, offered)) == view.legal_actions()
            assert text.isascii()


def test_stopping_pays_what_the_table_offered():
    steps = played(2, rounds=30).record().steps()
    stops = [game for game, action in steps if action == STOP]
    assert stops
    for game in stops:
        seat, text = game.player, render_text(game.view(game.player))
        game.play(STOP)
        assert f"stop: be paid {game.history[-1].points[seat]} point" in text


def test_a_turn_is_one_sentence():
    assert describe_turn(Turn(1, 0, (2,), 28, (), True)) == (
        "Seat 1 played 1.1 crane and captured 1.3 pine chaff; drew 8.1 moon; called koi-koi."
    )
    assert describe_turn(Turn(0, 0, (), None, (), False), players="AB") == "A played 1.1 crane."


@pytest.mark.parametrize(
    ("preset", "endings"),
    [
        ("nintendo", ["lucky hand", "a draw", "or more doubles", "1 by the loser"]),
        ("house", ["dealer's privilege", "1 by the winner"]),
    ],
)
def test_every_ending_says_who_was_paid_what(preset, endings):
    rounds = played(1, preset, rounds=300).history
    texts = [describe_round(round) for round in rounds]
    for round, text in zip(rounds, texts, strict=True):
        paid = max(round.points)
        payment = f"Seat {round.points.index(paid)} is paid {paid} point"
        assert (payment if paid else "a draw") in text
        assert text.partition(": ")[2] in render_text(round.view(1))
        if "for stopping" in text:
            assert f"total {sum(map(int, re.findall(r'[(]([0-9]+)[)]', text)))}" in text
    assert all(ending in " ".join(texts) for ending in endings)


def test_an_unfinished_round_says_so():
    assert describe_round(Game(seed=1).current_round) == "Round 1 is unfinished."
