"""Card faces, the card back and a sheet of the deck: the one source of every card picture.

A face is a scene over a label. The label gives the month's number, and the kind three times
over: as a word, an emblem and a colour.
"""

from collections.abc import Callable
from functools import lru_cache
from numbers import Integral

from PIL import Image, ImageDraw

from koikoi_env.cards import CARDS, Card, Kind
from koikoi_env.errors import KoiKoiError, unknown
from koikoi_env.pictures import colours as c
from koikoi_env.pictures.canvas import Canvas, font
from koikoi_env.pictures.kind_words import draw_kind_word
from koikoi_env.pictures.scenes import draw_scene, is_blue_ribbon

LANGUAGES = ("en", "zh")

_WIDTHS = range(16, 513)

# A card is drawn in these units, whatever its size in pixels.
_WIDTH, _HEIGHT = 100, 160
_FRAME, _CORNER = 3, 8
_LABEL_TOP = 130

# The sheet, in the same units: a grid of months, each a title over four captioned cards.
_SHEET_COLUMNS, _SHEET_ROWS, _SHEET_MARGIN = 3, 4, 24
_CARD_STEP, _TITLE_HEIGHT = 106, 26
_MONTH_WIDTH, _MONTH_HEIGHT = 442, 220

_MONTH_NAMES = (
    "January", "February", "March", "April", "May", "June",
    "July", "August", "September", "October", "November", "December",
)  # fmt: skip

_LABEL_COLOURS = {
    Kind.BRIGHT: (c.GOLD, c.INK),
    Kind.ANIMAL: (c.GREEN, c.WHITE),
    Kind.RIBBON: (c.RED, c.WHITE),
    Kind.CHAFF: (c.STRAW, c.INK),
}


def card_height(width: int) -> int:
    """The height in pixels of a card ``width`` pixels wide."""
    return round(width * _HEIGHT / _WIDTH)


def card_face(card: int, width: int = 120, language: str = "en") -> Image.Image:
    """The face of the card with the id `card`: a new RGBA image with clear corners.

    It is `width` pixels wide, 16 to 512, and 1.6 times as tall. `language` is "en" or "zh".
    """
    card = _checked("card", card, range(len(CARDS)))
    if language not in LANGUAGES:
        raise unknown("language", language, LANGUAGES)
    return _face(card, _checked("width", width, _WIDTHS), language).copy()


def card_back(width: int = 120) -> Image.Image:
    """The back that all cards share: a new RGBA image, the size of a face of that `width`."""
    return _back(_checked("width", width, _WIDTHS)).copy()


def deck_sheet(width: int = 120) -> Image.Image:
    """All 48 cards, each ``width`` pixels wide, by month and with their names. RGB."""
    width = _checked("width", width, _WIDTHS)
    scale = width / _WIDTH
    right = _SHEET_MARGIN + _SHEET_COLUMNS * _MONTH_WIDTH
    bottom = _SHEET_MARGIN + _SHEET_ROWS * _MONTH_HEIGHT
    sheet = Image.new("RGB", (round(right * scale), round(bottom * scale)), c.WHITE)
    for month in range(12):
        row, column = divmod(month, _SHEET_COLUMNS)
        left, top = _SHEET_MARGIN + column * _MONTH_WIDTH, _SHEET_MARGIN + row * _MONTH_HEIGHT
        _draw_month(sheet, CARDS[4 * month : 4 * month + 4], left * scale, top * scale, width)
    return sheet


def _draw_month(
    sheet: Image.Image, cards: tuple[Card, ...], left: float, top: float, width: int
) -> None:
    pen, scale = ImageDraw.Draw(sheet), width / _WIDTH
    month, plant = cards[0].month, cards[0].plant.en
    title = f"{month}  {_MONTH_NAMES[month - 1]} · {plant}"
    pen.text((left, top), title, c.INK, font(18 * scale))
    for position, card in enumerate(cards):
        face = _face(card.id, width, "en")
        x, y = round(left + position * _CARD_STEP * scale), round(top + _TITLE_HEIGHT * scale)
        sheet.paste(face, (x, y), face)
        caption = f"{card.code} {card.name.en.removeprefix(plant).strip()}"
        below = x + width / 2, y + face.height + 4 * scale
        pen.text(below, caption, c.SLATE, font(13 * scale), "ma")


def _checked(name: str, value: object, allowed: range) -> int:
    if not isinstance(value, Integral) or int(value) not in allowed:
        raise KoiKoiError(
            f"{name} must be a whole number from {allowed[0]} to {allowed[-1]}, not {value!r}"
        )
    return int(value)


@lru_cache(maxsize=4 * len(CARDS))
def _face(card: int, width: int, language: str) -> Image.Image:
    def draw(canvas: Canvas) -> None:
        draw_scene(canvas, CARDS[card])
        _draw_label(canvas.at(0, _LABEL_TOP), CARDS[card], language)

    return _print_card(draw, width)


@lru_cache(maxsize=8)
def _back(width: int) -> Image.Image:
    return _print_card(_draw_back, width)


def _print_card(draw: Callable[[Canvas], None], width: int) -> Image.Image:
    """Draw large, frame the drawing and shrink it, which smooths Pillow's hard edges."""
    zoom = max(2, round(480 / width))
    scale = zoom * width / _WIDTH
    image = Image.new("RGB", (zoom * width, zoom * card_height(width)), c.PAPER)
    draw(Canvas(ImageDraw.Draw(image), scale))
    framed = Image.new("RGB", image.size, c.INK)
    framed.paste(image, mask=_rounded(image.size, _FRAME * scale, (_CORNER - _FRAME) * scale))
    card = framed.reduce(zoom)
    card.putalpha(_rounded(image.size, 0, _CORNER * scale).reduce(zoom))
    return card


def _rounded(size: tuple[int, int], inset: float, radius: float) -> Image.Image:
    mask = Image.new("L", size)
    box = inset, inset, size[0] - 1 - inset, size[1] - 1 - inset
    ImageDraw.Draw(mask).rounded_rectangle(box, radius, fill=255)
    return mask


def _draw_label(canvas: Canvas, card: Card, language: str) -> None:
    ground, ink = _LABEL_COLOURS[card.kind]
    canvas.shape("M0,0 L100,0 100,30 0,30", c.INDIGO if is_blue_ribbon(card) else ground, None)
    canvas.shape("M0,0 L34,0 34,30 0,30", c.INK, None)
    canvas.line("M0,0 L100,0", c.INK, 2)
    canvas.text(17.5, 14, str(card.month), 26, c.WHITE)
    if language == "zh":
        draw_kind_word(canvas.at(57, 14, 0.95), card.kind, ink)
    else:
        canvas.text(55.5, 14, card.kind.upper(), 10, ink)
    _draw_emblem(canvas.at(86, 14, 0.95), card.kind, ink)


def _draw_emblem(canvas: Canvas, kind: Kind, ink: str) -> None:
    """A star, a paw, a pennant or a dot."""
    match kind:
        case Kind.BRIGHT:
            for ray in canvas.at(0, 0.6).around(5):
                ray.shape("M0,-10 L3,-2 0,1 -3,-2", ink, None)
        case Kind.ANIMAL:
            canvas.shape("M0,-1 C4,-1 9,8 3,8 L-3,8 C-9,8 -4,-1 0,-1", ink, None)
            for x, y in (-6.6, -1), (-2.7, -5.6), (2.7, -5.6), (6.6, -1):
                canvas.disc(x, y, 2.3, ink)
        case Kind.RIBBON:
            canvas.shape("M-5,-9 L5,-9 5,9 0,4 -5,9", ink, None)
        case Kind.CHAFF:
            canvas.disc(0, 0, 3, ink)


def _draw_back(canvas: Canvas) -> None:
    """A crest of four diamonds on a pattern of waves."""
    for row in range(30):
        for x in range(-12 * (row % 2), _WIDTH + 24, 24):
            for radius, colour in (13, c.RED), (12, c.CRIMSON), (8.5, c.RED), (7.5, c.CRIMSON):
                canvas.disc(x + 2, row * 6, radius, colour)
    crest = canvas.at(_WIDTH / 2, _HEIGHT / 2)
    crest.disc(0, 0, 27, c.GOLD)
    crest.disc(0, 0, 25, c.INK)
    for diamond in crest.around(4):
        diamond.shape("M0,-2 L9,-11 0,-20 -9,-11", c.GOLD, None)
        diamond.disc(0, -11, 2.4, c.INK)
