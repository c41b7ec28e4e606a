"""What each card shows: its month's plant, arranged around its motif."""

from collections.abc import Callable

from koikoi_env.cards import Card, Kind
from koikoi_env.pictures import colours as c
from koikoi_env.pictures import creatures, flowers, plants, things
from koikoi_env.pictures.canvas import Canvas

_POEMS_BY_MONTH = {1: "あかよろし", 2: "あかよろし", 3: "みよしの"}
_BLUE_RIBBON_MONTHS = (6, 9, 10)
# Where a ribbon in the middle of the card would hide the month's flowers.
_RIBBON_PLACES = {5: (68, 74), 6: (73, 76), 9: (68, 68)}
_MIST_BY_MONTH = (
    c.LEMON, c.BLUSH, c.ICE, c.HAZE, c.MINT, c.LEMON,
    c.BLUSH, c.ICE, c.ICE, c.STRAW, c.ICE, c.HAZE,
)  # fmt: skip


def draw_scene(canvas: Canvas, card: Card) -> None:
    """Draw a card's picture, 100 wide and 132 high, on blank paper."""
    if card.code in _SPECIAL_SCENES:
        _SPECIAL_SCENES[card.code](canvas)
    elif card.kind is Kind.RIBBON:
        plants.BY_MONTH[card.month - 1](canvas)
        _ribbon(canvas.at(*_RIBBON_PLACES.get(card.month, (52, 70)), turn=-8), card)
    else:
        _chaff(canvas, card)


def is_blue_ribbon(card: Card) -> bool:
    return card.kind is Kind.RIBBON and card.month in _BLUE_RIBBON_MONTHS


def _ribbon(canvas: Canvas, card: Card) -> None:
    if is_blue_ribbon(card):
        things.blue_ribbon(canvas)
    elif card.month in _POEMS_BY_MONTH:
        things.poem_ribbon(canvas, _POEMS_BY_MONTH[card.month])
    else:
        things.plain_ribbon(canvas)


def _chaff(canvas: Canvas, card: Card) -> None:
    """The plant alone. A month's last card is its mirror image, with the mist higher up."""
    is_last = card.code.endswith(".4")
    if is_last:
        canvas = canvas.at(100, 0, mirror=True)
    for x, y in ((68, 24), (24, 76)) if is_last else ((68, 56), (24, 110)):
        things.mist(canvas.at(x, y), _MIST_BY_MONTH[card.month - 1])
    plants.BY_MONTH[card.month - 1](canvas)


def _crane(canvas: Canvas) -> None:
    canvas.flood(c.LEMON)
    canvas.disc(64, 34, 27, c.RED)
    canvas.brush("M2,136 Q14,100 4,66", c.BARK, 9, 4)
    for x, y, colour in (8, 72, c.FOREST), (86, 124, c.GREEN), (16, 108, c.GREEN):
        flowers.pine_tuft(canvas.at(x, y, 0.9), colour)
    flowers.pine_tuft(canvas.at(22, 128), c.FOREST)
    creatures.crane(canvas.at(50, 73, 1.08))


def _warbler(canvas: Canvas) -> None:
    things.mist(canvas.at(66, 22), c.BLUSH)
    canvas.brush("M104,112 L72,92 34,90 14,70 10,20", c.INK, 9, 1)
    canvas.brush("M76,94 L54,114 16,118 M104,40 L80,22 44,14", c.INK, 4, 1)
    for x, y in (10, 20), (44, 14), (16, 118), (60, 17):
        canvas.disc(x, y, 2.9, c.RED, c.INK)
    for x, y, scale in (80, 22, 1.25), (17, 86, 1.15), (48, 114, 1.25), (83, 104, 1.3):
        flowers.plum_blossom(canvas.at(x, y, scale, turn=x * y), c.RED)
    creatures.warbler(canvas.at(50, 63, 1.12))


def _curtain(canvas: Canvas) -> None:
    canvas.flood(c.LEMON)
    plants.cherry(canvas)
    things.curtain(canvas.at(0, 68))


def _cuckoo(canvas: Canvas) -> None:
    things.crescent(canvas.at(23, 27, 0.9))
    plants.wisteria(canvas.at(40, -2, 0.68))
    things.mist(canvas.at(56, 114), c.HAZE)
    creatures.cuckoo(canvas.at(46, 103, 1.12, 8))


def _bridge(canvas: Canvas) -> None:
    canvas.shape("M0,70 L100,70 100,140 0,140", c.SKY, None)
    plants.iris(canvas.at(0, -4, 0.68))
    plants.iris(canvas.at(110, 4, 0.6, mirror=True))
    things.bridge(canvas.at(0, 66))


def _butterflies(canvas: Canvas) -> None:
    for x, turn in (40, -75), (60, 80), (62, 35):
        flowers.lobed_leaf(canvas.at(x, 114, 1.45, turn), c.FOREST)
    flowers.peony_flower(canvas.at(46, 110, 1.05))
    creatures.butterfly(canvas.at(38, 32, 1.12, -20), c.GOLD)
    creatures.butterfly(canvas.at(69, 67, 0.88, 25), c.SKY)


def _boar(canvas: Canvas) -> None:
    plants.bush_clover(canvas)
    canvas.shape("M0,116 Q50,106 100,116 L100,140 0,140", c.LIME, None)
    creatures.boar(canvas.at(53, 92, 1.0, -4))


def _moon(canvas: Canvas) -> None:
    canvas.flood(c.RED)
    canvas.disc(50, 42, 30, c.WHITE)
    plants.pampas_hill(canvas)


def _geese(canvas: Canvas) -> None:
    things.mist(canvas.at(60, 44, 1.3), c.LEMON)
    plants.pampas_hill(canvas.at(0, 6))
    for x, y in (70, 27), (33, 46), (69, 69):
        creatures.goose(canvas.at(x, y, 0.98, 6))


def _sake_cup(canvas: Canvas) -> None:
    canvas.shape("M0,104 Q30,92 56,104 Q80,114 100,102 L100,140 0,140", c.SKY, None)
    canvas.line("M4,116 Q16,110 28,116 M70,124 Q84,128 96,120", c.WHITE, 1)
    for x, y, turn in (36, 44, -130), (50, 40, 160), (56, 30, 60):
        flowers.lobed_leaf(canvas.at(x, y, 1.2, turn), c.FOREST)
    flowers.chrysanthemum_flower(canvas.at(33, 30, 1.15), c.GOLD)
    flowers.chrysanthemum_flower(canvas.at(76, 49, 0.85), c.GOLD)
    things.sake_cup(canvas.at(50, 91, 1.1, -6))


def _deer(canvas: Canvas) -> None:
    canvas.shape("M0,118 Q50,106 100,116 L100,140 0,140", c.STRAW, None)
    canvas.brush("M104,6 Q70,10 24,10 M96,8 Q84,30 84,52", c.INK, 4, 1)
    for x, y, colour in (20, 13, c.ORANGE), (54, 13, c.RED), (84, 20, c.GOLD), (77, 48, c.RED):
        flowers.maple_leaf(canvas.at(x, y, 1.05, 130 + x), colour)
    flowers.maple_leaf(canvas.at(15, 112, 0.7, -30), c.RED)
    creatures.deer(canvas.at(49, 83))


def _rain_man(canvas: Canvas) -> None:
    canvas.flood(c.LEMON)
    things.rain(canvas, c.TAN)
    plants.willow(canvas.at(0, 0, 0.7))
    canvas.shape("M0,108 Q24,106 40,120 Q70,126 100,120 L100,140 0,140", c.SKY, None)
    creatures.rain_man(canvas.at(61, 77, 1.05))
    creatures.frog(canvas.at(19, 119, 1.1, mirror=True))


def _swallow(canvas: Canvas) -> None:
    things.mist(canvas.at(50, 106, 1.2), c.LEMON)
    plants.willow(canvas.at(0, -14))
    creatures.swallow(canvas.at(44, 90, 1.12, -8))


def _lightning(canvas: Canvas) -> None:
    canvas.flood(c.CRIMSON)
    things.rain(canvas, c.RED)
    plants.willow(canvas.at(-14, 20, 0.62))
    things.storm(canvas)


def _phoenix(canvas: Canvas) -> None:
    canvas.flood(c.RED)
    flowers.paulownia_spike(canvas.at(15, 124, 0.85))
    for x, turn, colour in (22, -60, c.GREEN), (80, 50, c.GREEN), (26, 60, c.FOREST):
        flowers.paulownia_leaf(canvas.at(x, 134, 0.75, turn), colour)
    creatures.phoenix(canvas.at(50, 52))


def _yellow_paulownia(canvas: Canvas) -> None:
    """One of December's three chaff is yellow at the foot by tradition."""
    canvas.shape("M0,88 L100,88 100,140 0,140", c.GOLD, None)
    plants.paulownia(canvas)


_SPECIAL_SCENES: dict[str, Callable[[Canvas], None]] = {
    "1.1": _crane,
    "2.1": _warbler,
    "3.1": _curtain,
    "4.1": _cuckoo,
    "5.1": _bridge,
    "6.1": _butterflies,
    "7.1": _boar,
    "8.1": _moon,
    "8.2": _geese,
    "9.1": _sake_cup,
    "10.1": _deer,
    "11.1": _rain_man,
    "11.2": _swallow,
    "11.4": _lightning,
    "12.1": _phoenix,
    "12.2": _yellow_paulownia,
}
