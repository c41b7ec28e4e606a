"""The table as one seat sees it, as a picture of a fixed size."""

import io
import math
from collections.abc import Container, Iterable, Sequence

from PIL import Image, ImageDraw

from koikoi_env.cards import CARDS, Kind
from koikoi_env.core import state as at
from koikoi_env.display.scoring import ended_by_luck, scored_yaku
from koikoi_env.errors import KoiKoiError
from koikoi_env.game.view import Phase, View
from koikoi_env.pictures import colours as c
from koikoi_env.pictures.canvas import font
from koikoi_env.pictures.faces import card_back, card_face, card_height

SIZE = WIDTH, HEIGHT = 960, 720

_FELT, _DARK_FELT = "#24503c", "#1a3c2d"
_MARGIN, _GAP = 20, 6
_HAND_CARD, _FIELD_CARD, _PILE_CARD = 66, 66, 44

# Tops, from the opponent's side down to the viewer's.
_FAR_HAND, _FAR_PILE, _FIELD, _NEAR_PILE, _NEAR_HAND = 52, 168, 268, 518, 598
_FIELD_LEFT, _NOTES_LEFT = 220, 616
_NOTES_WIDTH, _NOTES_LINES = WIDTH - _MARGIN - _NOTES_LEFT, 3


def draw_table(view: View, other_hand: Iterable[int] | None = None) -> Image.Image:
    """A picture of `view`, 960 by 720 in RGB. `other_hand` turns up the opponent's cards."""
    return draw_showing(view, () if other_hand is None else _checked_hand(view, other_hand))


def draw_showing(view: View, face_up: Sequence[int]) -> Image.Image:
    """The table with these cards of the opponent's hand turned up."""
    near, far = view.seat, 1 - view.seat
    far_hand = [*face_up, *[None] * (view.hand_sizes[far] - len(face_up))]
    image = Image.new("RGB", SIZE, _FELT)
    _draw_heading(image, view)
    _draw_field(image, view)
    _draw_seat(image, view, far, far_hand, _FAR_HAND, _FAR_PILE)
    _draw_seat(image, view, near, view.hand, _NEAR_HAND, _NEAR_PILE)
    return image


def png(image: Image.Image) -> bytes:
    """An image as the contents of a PNG file."""
    file = io.BytesIO()
    image.save(file, "PNG")
    return file.getvalue()


def _checked_hand(view: View, given: Iterable[int]) -> list[int]:
    hand, size = sorted(set(given)), view.hand_sizes[1 - view.seat]
    if len(hand) != size or not set(hand) <= set(view.unseen):
        raise KoiKoiError(f"other_hand must be {size} of the cards that this seat has not seen")
    return hand


def _draw_heading(image: Image.Image, view: View) -> None:
    pen = ImageDraw.Draw(image)
    pen.rectangle((0, 0, WIDTH, 38), _DARK_FELT)
    standing = f"Round {view.round} of {view.rules.rounds}  ·  month {view.month}"
    pen.text((_MARGIN, 19), standing, c.PAPER, font(17), "lm")
    asked = {
        Phase.PLAY: f"Seat {view.player} to play",
        Phase.PICK: f"Seat {view.player} to pick a card",
        Phase.DECIDE: f"Seat {view.player} to stop for {view.stakes[view.player]} or call koi-koi",
        Phase.OVER: "A lucky hand ends the round" if ended_by_luck(view) else "The round is over",
    }
    pen.text((WIDTH - _MARGIN, 19), asked[view.phase], c.GOLD, font(17), "rm")


def _draw_field(image: Image.Image, view: View) -> None:
    pen, height = ImageDraw.Draw(image), card_height(_FIELD_CARD)
    bottom = _FIELD + 2 * height + 2 * _GAP
    pen.rounded_rectangle((_MARGIN, _FIELD - 14, WIDTH - _MARGIN, bottom + 10), 14, _DARK_FELT)

    left, top = 2 * _MARGIN, _FIELD + height // 2
    caption_top = top + height + 2 * _GAP
    for depth in (4, 2, 0)[max(3 - view.stock_size, 0) :]:
        _place(image, None, left + depth, top + depth, _FIELD_CARD)
    pen.text(
        (left + _FIELD_CARD / 2, caption_top), f"stock {view.stock_size}", c.PAPER, font(14), "ma"
    )
    marked = _last_moved(view)
    if view.pending is not None:
        left += _FIELD_CARD + 3 * _GAP
        _place(image, view.pending, left, top, _FIELD_CARD, marked=True)
        origin = "drawn" if view.packed[at.PHASE] == at.PICKING_FOR_DRAWN else "played"
        pen.text((left + _FIELD_CARD / 2, caption_top), origin, c.GOLD, font(14), "ma")
        marked = {card for card in view.field if CARDS[card].month == CARDS[view.pending].month}

    # At most 17 cards: eight dealt from three months, and one of each other month.
    columns, step = max(4, math.ceil(len(view.field) / 2)), _FIELD_CARD + 2 * _GAP
    left = max(_FIELD_LEFT, (WIDTH - columns * step) // 2)
    for place, card in enumerate(view.field):
        row, column = divmod(place, columns)
        top = _FIELD + row * (height + _GAP + 2)
        _place(image, card, left + column * step, top, _FIELD_CARD, marked=card in marked)


def _draw_seat(
    image: Image.Image,
    view: View,
    seat: int,
    hand: Sequence[int | None],
    hand_top: int,
    pile_top: int,
) -> None:
    for place, card in enumerate(hand):
        _place(image, card, _MARGIN + place * (_HAND_CARD + _GAP), hand_top, _HAND_CARD)
    _draw_pile(image, view.piles[seat], pile_top, _last_moved(view))

    pen = ImageDraw.Draw(image)
    to_move = seat == view.player and view.phase is not Phase.OVER
    title = f"Seat {seat}" + " (dealer)" * (seat == view.dealer)
    pen.text((_NOTES_LEFT, hand_top), title, c.GOLD if to_move else c.WHITE, font(20))
    pen.text((WIDTH - _MARGIN, hand_top), f"points {view.scores[seat]:+}", c.WHITE, font(20), "ra")
    total = f"yaku total {view.totals[seat]}"
    if view.calls[seat]:
        total += f"  ·  koi-koi called: {view.calls[seat]}"
    pen.text((_NOTES_LEFT, hand_top + 28), total, c.LEMON, font(16))
    names = {yaku.key: _drawable(yaku.name.en, yaku.key) for yaku in view.rules.yaku_table}
    made = [_entry(names[key], points) for key, points in scored_yaku(view, seat).items()]
    pen.text((_NOTES_LEFT, hand_top + 52), "\n".join(_lines(made)), c.MINT, font(14))


def _fits(text: str) -> bool:
    """Whether a line of the notes has room for some text, and for a sign that more follows."""
    return font(14).getlength(f"{text}; ...") <= _NOTES_WIDTH


def _entry(name: str, points: int) -> str:
    """A yaku within one line. A long name is cut short, and its points never."""
    spellings = name, *(f"{name[:size].rstrip()}..." for size in range(len(name) - 1, 0, -1))
    return next(entry for spelt in spellings if _fits(entry := f"{spelt} {points}"))


def _lines(entries: Sequence[str]) -> list[str]:
    lines: list[str] = []
    for entry in entries:
        if lines and _fits(joined := f"{lines[-1]}; {entry}"):
            lines[-1] = joined
        elif len(lines) < _NOTES_LINES:
            lines.append(entry)
        else:
            return [*lines[:-1], f"{lines[-1]}; ..."]
    return lines


def _drawable(*names: str) -> str:
    """The built-in font has Latin letters alone."""
    return next((name for name in names if name.isascii()), "own yaku")


def _draw_pile(image: Image.Image, pile: Sequence[int], top: int, marked: Container[int]) -> None:
    """Grouped by kind, and overlapping from the left so that every month's number shows."""
    groups = [cards for kind in Kind if (cards := [n for n in pile if CARDS[n].kind is kind])]
    group_width = _PILE_CARD + 3 * _GAP
    room = WIDTH - 2 * _MARGIN - len(groups) * group_width
    step = min(_PILE_CARD + 2, room // max(1, len(pile) - len(groups)))
    left = _MARGIN
    for group in groups:
        for place, card in enumerate(group):
            _place(image, card, left + place * step, top, _PILE_CARD, marked=card in marked)
        left += (len(group) - 1) * step + group_width


def _last_moved(view: View) -> set[int]:
    """The cards that the latest turn played, drew or captured."""
    if not (turns := view.turns):
        return set()
    turn = turns[-1]
    drawn = () if turn.drawn is None else (turn.drawn,)
    return {turn.played, *turn.played_captures, *drawn, *turn.drawn_captures}


def _place(
    image: Image.Image, card: int | None, left: int, top: int, width: int, marked: bool = False
) -> None:
    """Lay down a card, or a card's back for None."""
    face = card_back(width) if card is None else card_face(card, width)
    if marked:
        box = left - 3, top - 3, left + face.width + 2, top + face.height + 2
        ImageDraw.Draw(image).rounded_rectangle(box, width // 8, c.GOLD)
    image.paste(face, (left, top), face)
