import io
import random

import numpy as np
import pytest
from PIL import Image

from koikoi_app.cli import main
from koikoi_env import Deal, Game, KoiKoiError, Rules, View
from koikoi_env.core import state as at
from koikoi_env.core.cardsets import pack
from koikoi_env.pictures import card_back, card_face, draw_table, save_gif
from koikoi_env.records import Record, RecordWriter


def played(moves, seed=0, **options):
    game, chance = Game(Rules.load(**options), seed), random.Random(seed)
    for _ in range(moves):
        if not game.over:
            game.play(chance.choice(game.legal_actions()))
    return game


def shows_month(image, card, width):
    """Whether the part of a card's label that holds its month's number is in the image."""
    face = np.asarray(card_face(card, width).convert("RGB"))
    # With the scene above it, so that another card of the month does not pass for this one.
    part = face[round(width * 0.2) : round(width * 1.5), 4 : round(width * 0.34)]
    pixels = np.asarray(image)
    rows, columns = np.nonzero((pixels == part[-1, -1]).all(axis=2))
    for y, x in [(y, x) for y in range(0, len(part), 5) for x in range(part.shape[1])]:
        there = pixels[rows - len(part) + 1 + y, columns - part.shape[1] + 1 + x]
        keep = (there == part[y, x]).all(axis=1)
        rows, columns = rows[keep], columns[keep]
    return len(rows) > 0


def test_every_moment_is_one_size_and_another_picture():
    games = [played(moves) for moves in range(12)] + [played(99)]
    images = [draw_table(game.view(0)) for game in games]
    assert {(image.mode, image.size) for image in images} == {("RGB", (960, 720))}
    assert len({image.tobytes() for image in images}) == len({game.view(0) for game in games})


def test_the_other_hand_shows_only_on_request():
    game = played(0)
    view, hand = game.view(0), game.view(1).hand
    assert not any(shows_month(draw_table(view), card, 66) for card in hand if card % 4 == 0)
    assert all(shows_month(draw_table(view, hand), card, 66) for card in hand)
    with pytest.raises(KoiKoiError, match="other_hand must be 8"):
        draw_table(view, view.hand)


@pytest.mark.parametrize(
    ("slot", "cards", "width"),
    [
        (at.FIELD, [0, 1, 2, 4, 5, 6, 8, 9, *range(12, 48, 4)], 66),
        (at.PILE, range(12, 48), 44),
        (at.PILE + 1, range(36), 44),
    ],
)
def test_the_fullest_field_and_piles_show_every_month(slot, cards, width):
    view = played(0).view(0)
    packed = view.packed.copy()
    packed[at.FIELD] = packed[at.HAND] = 0
    packed[slot] = pack(cards)
    image = draw_table(View(view.rules, packed))
    assert all(shows_month(image, card, width) for card in cards)


@pytest.mark.parametrize("name", ["W" * 60, "WMW " * 15, "WIDE NAME OF A YAKU"])
def test_long_names_of_yaku_stay_inside_the_margin(name):
    rows = {f"own_{card}": {"name": name, "cards": [card]} for card in range(8)}
    view = played(0, yaku=rows, points=dict.fromkeys(rows, 1000)).view(0)
    packed = view.packed.copy()
    packed[at.PILE] = pack(range(8))
    pixels = np.asarray(draw_table(View(view.rules, packed)))[650:]
    inked = (pixels != pixels[-1, -1]).any(axis=2)
    assert inked[:, 616:940].any()
    assert not inked[:, 941:].any()
    assert not inked[-5:].any()


def test_jupyter_shows_a_game_from_the_players_seat():
    game = Game(seed=0, dealer=1)
    shown = Image.open(io.BytesIO(game._repr_png_()))
    assert shown.tobytes() == draw_table(game.view(1)).tobytes()
    assert game.view(1)._repr_png_() == game._repr_png_() != game.view(0)._repr_png_()


def test_a_gif_has_a_frame_for_each_action_and_ending(tmp_path):
    game, path = played(99), tmp_path / "game.gif"
    save_gif(Record.of(game), path, seat=1, seconds=0.5)
    with Image.open(path) as gif:
        assert (gif.n_frames, gif.info["duration"]) == (len(game.history[0].actions) + 1, 500)
        gif.seek(gif.n_frames - 1)
        last = np.asarray(gif.convert("RGB"), float)
    errors = [np.abs(last - np.asarray(draw_table(game.view(seat)))).mean() for seat in (0, 1)]
    assert errors[1] < 3 < errors[0]


@pytest.mark.parametrize(("points", "turned_up"), [(6, 4), (0, 0)])
def test_a_gif_turns_up_the_cards_that_make_a_hand_lucky(tmp_path, points, turned_up):
    hands, rest = ([5, 6, 7, 9, 10, 11, 14, 15], [0, 1, 2, 3, 4, 8, 12, 13]), range(16, 48)
    deal = Deal(dealer=0, hands=hands, field=rest[::4], stock=[n for n in rest if n % 4])
    game = Game(Rules.load("nintendo", rounds=1, points={"lucky_hand": points}), deals=[deal])
    while not game.over:
        game.play(game.legal_actions()[0])
    save_gif(Record.of(game), tmp_path / "game.gif")
    first = np.asarray(Image.open(tmp_path / "game.gif").convert("RGB"), float)
    back = np.asarray(card_back(66).convert("RGB"))
    places = (first[52 : 52 + len(back), left : left + 66] for left in range(20, 596, 72))
    is_face = [np.abs(place - back).mean() > 30 for place in places]
    assert is_face == [True] * turned_up + [False] * (8 - turned_up)


def test_a_gif_is_refused_rather_than_overwriting_or_filling_memory(tmp_path):
    path = tmp_path / "game.gif"
    with pytest.raises(KoiKoiError, match="at most 600 frames"):
        save_gif(Record.of(played(700, rounds=100)), path)
    path.write_text("mine")
    with pytest.raises(KoiKoiError, match="already exists"):
        save_gif(Record.of(played(1)), path)
    assert path.read_text() == "mine"
    save_gif(Record.of(played(1)), path, overwrite=True)
    assert path.read_bytes().startswith(b"GIF")


def test_replay_saves_the_chosen_game_as_a_gif(tmp_path, capsys):
    records, path = tmp_path / "games.jsonl", tmp_path / "game.gif"
    with RecordWriter(records) as writer:
        for moves in 1, 2:
            writer.write(Record.of(played(moves)))
    assert main(["replay", str(records), "--game", "2", "--gif", str(path)]) == 0
    with Image.open(path) as gif:
        assert gif.n_frames == 3
    assert main(["replay", str(records), str(records), "--gif", str(path)]) == 2
    assert "single file" in capsys.readouterr().err
