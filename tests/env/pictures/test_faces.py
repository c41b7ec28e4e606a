import subprocess
import sys
from itertools import combinations

import numpy as np
import pytest
from PIL import ImageColor

from koikoi_env.cards import CARDS, Kind
from koikoi_env.errors import KoiKoiError
from koikoi_env.pictures import colours
from koikoi_env.pictures.faces import card_back, card_face, card_height, deck_sheet

SMALL = 44
# Parts of a card as (left, top, right, bottom), in hundredths of its width.
SCENE = (3, 3, 97, 128)
NUMBER = (3, 134, 31, 156)
EMBLEM = (77, 134, 95, 154)
RIBBON_MIDDLE = (46, 50, 60, 90)


def part(card, box, width=SMALL):
    face = card_face(card, width).convert("RGB")
    return np.asarray(face.crop([edge * width // 100 for edge in box]), dtype=int)


def share_changed(a, b):
    return (np.abs(a - b).max(axis=-1) > 24).mean()


def is_colour(pixels, colour):
    return np.abs(pixels - ImageColor.getrgb(colour)).max(axis=-1) < 24


@pytest.mark.parametrize(("width", "height"), [(16, 26), (44, 70), (120, 192), (511, 818)])
def test_faces_and_the_back_share_one_rounded_shape(width, height):
    face, back = card_face(0, width), card_back(width)
    assert card_height(width) == height
    assert face.mode == back.mode == "RGBA"
    assert face.size == back.size == (width, height)
    assert face.getchannel("A").tobytes() == back.getchannel("A").tobytes()
    assert face.getpixel((0, 0))[3] < (255 if width < SMALL else 16)
    assert face.getpixel((width // 2, 0))[3] == 255


def test_every_scene_differs_visibly_from_every_other_when_small():
    scenes = {card: part(card.id, SCENE) for card in CARDS}
    for a, b in combinations(CARDS, 2):
        assert share_changed(scenes[a], scenes[b]) > 0.15, f"{a} looks like {b}"


def test_the_number_tells_the_month_when_small():
    numbers = {card: part(card.id, NUMBER) for card in CARDS}
    for a, b in combinations(CARDS, 2):
        assert (share_changed(numbers[a], numbers[b]) > 0.05) == (a.month != b.month), (a, b)


def test_the_emblem_tells_the_kind_by_shape_alone():
    def silhouette(card):
        pixels = part(card.id, EMBLEM, 120)
        return is_colour(pixels, colours.INK) | is_colour(pixels, colours.WHITE)

    emblems = {card: silhouette(card) for card in CARDS}
    for a, b in combinations(CARDS, 2):
        assert ((emblems[a] != emblems[b]).mean() > 0.1) == (a.kind != b.kind), (a, b)


@pytest.mark.parametrize("card", [card for card in CARDS if card.kind is Kind.RIBBON], ids=str)
def test_a_ribbon_has_the_colour_in_its_name(card):
    colour = colours.INDIGO if "blue" in card.name.en else colours.RED
    assert is_colour(part(card.id, (40, 30, 90, 110), 120), colour).mean() > 0.3


@pytest.mark.parametrize(("card", "marked"), [(1, True), (9, True), (37, True), (13, False)])
def test_poem_and_blue_ribbons_are_marked_and_plain_ones_are_not(card, marked):
    white = is_colour(part(card, RIBBON_MIDDLE, 120), colours.WHITE).mean()
    assert (white > 0.1) == marked


@pytest.mark.parametrize("draw", [lambda: card_face(7), card_back, lambda: deck_sheet(SMALL)])
def test_painting_on_a_picture_leaves_the_next_one_clean(draw):
    first = draw()
    clean = first.tobytes()
    first.paste("black", (0, 0, *first.size))
    assert draw().tobytes() == clean


def test_another_process_draws_the_same_pixels():
    script = (
        "import sys; from koikoi_env.pictures.faces import deck_sheet;"
        f"sys.stdout.buffer.write(deck_sheet({SMALL}).tobytes())"
    )
    drawn = subprocess.run([sys.executable, "-c", script], capture_output=True, check=True)
    assert drawn.stdout == deck_sheet(SMALL).tobytes()


def test_the_sheet_holds_every_face():
    sheet = deck_sheet(SMALL).tobytes()
    for card in CARDS:
        face = card_face(card.id, SMALL).convert("RGB")
        assert face.crop((0, 30, SMALL, 31)).tobytes() in sheet, card


def test_numpy_integers_are_accepted():
    assert card_face(np.int8(47), np.int64(SMALL)) == card_face(47, SMALL)


@pytest.mark.parametrize("card", [-1, 48, 1.0, "8.1", None, np.arange(2)])
def test_a_bad_card_is_refused(card):
    with pytest.raises(KoiKoiError, match="card must be a whole number from 0 to 47"):
        card_face(card)


@pytest.mark.parametrize("draw", [lambda width: card_face(0, width), card_back, deck_sheet])
@pytest.mark.parametrize("width", [0, 15, 513, 60.5, "60"])
def test_a_bad_width_is_refused(draw, width):
    with pytest.raises(KoiKoiError, match="width must be a whole number from 16 to 512"):
        draw(width)
