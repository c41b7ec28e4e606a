"""The motifs that are not alive: ribbons, the curtain, the bridge, the cup and the weather."""

from koikoi_env.pictures import colours as c
from koikoi_env.pictures.canvas import Canvas

# The brush strokes of each kana on the poem ribbons, about its centre.
_KANA = {
    "あ": "M-5,-4 L5,-5 M-1,-8 L-1,6 M3,-2 C-4,12 -10,2 -1,0 C8,-1 8,6 2,8",
    "か": "M-7,-2 C5,-8 3,6 -3,6 M-1,-7 L-5,6 M4,-4 L7,1",
    "の": "M1,-5 C-1,12 -12,3 -4,-3 C5,-10 12,4 2,7",
    "し": "M-2,-7 C-5,6 -2,10 6,3",
    "み": "M-4,-6 L1,-6 C-3,12 -12,2 -2,1 Q3,1 7,4 M5,-2 Q5,5 1,8",
    "よ": "M0,-7 L0,4 C-8,10 -8,0 0,3 L6,6 M0,-3 L6,-4",
    "ろ": "M-4,-6 L3,-6 -5,2 C6,-6 10,8 -2,7",
}


def plain_ribbon(canvas: Canvas, colour: str = c.RED) -> None:
    """A strip of paper, 88 long, about the origin."""
    strip = "M-10,-44 L14,-42 C6,-14 20,14 11,44 L-13,42 C-4,14 -18,-14 -10,-44"
    for x, y in (-1.6, -1.6), (1.6, -1.6), (1.6, 1.6), (-1.6, 1.6):
        canvas.at(x, y).shape(strip, c.WHITE, None)
    canvas.shape(strip, colour)
    canvas.line("M2,-39 Q-3,-46 3,-54", c.INK, 1.1)
    canvas.disc(2, -39, 1.5, c.GOLD)


def poem_ribbon(canvas: Canvas, poem: str) -> None:
    """A red ribbon with ``poem`` brushed down it."""
    plain_ribbon(canvas)
    spots = canvas.along("M1,34 C3,12 -1,-8 -0.5,-28", len(poem))
    for spot, kana in zip(spots, reversed(poem), strict=True):
        spot.at(0, 0, 0.9).brush(_KANA[kana], c.WHITE, 2.5, 1.5)


def blue_ribbon(canvas: Canvas) -> None:
    """A blue ribbon with a row of diamonds down it."""
    plain_ribbon(canvas, c.INDIGO)
    for spot in canvas.along("M-0.5,-26 C-1,-8 4,12 1.5,31", 4):
        spot.shape("M0,-7 L5.5,0 0,7 -5.5,0", c.WHITE, None)
        spot.disc(0, 0, 1.6, c.INDIGO)


def curtain(canvas: Canvas) -> None:
    """A striped picnic curtain across the card, hanging from y = 0."""
    for stripe, x in enumerate(range(0, 100, 15)):
        sag = 8 - (x - 45) ** 2 / 260
        colour = c.WHITE if stripe % 2 else c.RED
        canvas.at(x - 2, sag).shape("M0,0 L15,0 Q18,30 15,52 Q8,57 0,52 Q3,30 0,0", colour)
    canvas.shape("M0,-6 Q50,10 100,-6 L100,8 Q75,32 50,13 Q25,32 0,8", c.PURPLE)
    canvas.line("M0,-6 Q50,10 100,-6 M100,8 Q75,32 50,13 Q25,32 0,8", c.GOLD, 1.8)
    for side in canvas.at(50, 12).both_sides():
        side.line("M0,0 Q5,8 5,20", c.GOLD, 1.6)
        side.shape("M5,18 Q9,22 9,32 L1,32 Q1,22 5,18", c.GOLD)
    canvas.disc(50, 11, 4.6, c.GOLD, c.INK)


def bridge(canvas: Canvas) -> None:
    """Planks that zigzag over the marsh, across the card, from y = 0 down."""
    for x, y in (22, 12), (72, 24), (86, 22), (18, 40), (32, 44), (74, 54):
        canvas.at(x, y).shape("M-2,0 L2,0 2,17 -2,17", c.BARK)
    for y, mirror in (0, False), (14, True), (32, False):
        plank = canvas.at(50, y, 0.85 + y / 150, mirror=mirror)
        plank.shape("M-48,8 L34,24 48,14 48,18 34,28 -48,12", c.CRIMSON)
        plank.shape("M-48,8 L-32,-1 48,14 34,24", c.ORANGE)
        for step in range(1, 8):
            plank.at(step * 10.2, step * 2).line("M-48,8 L-32.5,-1.5", c.BARK)


def sake_cup(canvas: Canvas) -> None:
    """A shallow lacquer cup, 76 across, about the origin."""
    canvas.shape("M-12,16 L-15,28 Q0,33 15,28 L12,16", c.INK)
    canvas.line("M-14,26 Q0,31 14,26", c.GOLD, 1.2)
    canvas.shape("M-38,-4 C-30,30 30,30 38,-4", c.CRIMSON)
    oval = "M-38,-4 C-38,-25 38,-25 38,-4 C38,17 -38,17 -38,-4"
    canvas.shape(oval, c.GOLD)
    canvas.at(0, -0.4, 0.91).shape(oval, c.RED, None)
    canvas.at(0, 1.5, 0.66).shape(oval, c.WHITE, None)
    canvas.line("M-16,-2 C-14,-9 16,-9 16,-1 C14,6 -8,5 -8,0 Q0,-5 7,-1", c.SKY, 1.2)


def crescent(canvas: Canvas) -> None:
    """A new moon, 40 high, about the origin."""
    canvas.shape("M4,-20 C-26,-20 -26,22 4,20 Q12,19 17,12 C-8,20 -16,-10 4,-20", c.RED, None)


def mist(canvas: Canvas, colour: str) -> None:
    """Two joined bands of cloud, about the origin."""
    band = "M-34,-6 L34,-6 C42,-6 42,6 34,6 L-34,6 C-42,6 -42,-6 -34,-6"
    canvas.at(-10, -8).shape(band, colour, None)
    canvas.at(12, 8).shape(band, colour, None)
    canvas.shape("M-12,-2 C-8,-2 -8,2 -12,2 L14,2 C10,2 10,-2 14,-2", colour, colour)


def rain(canvas: Canvas, colour: str) -> None:
    """Slanting streaks over the whole card."""
    for x in range(8, 130, 11):
        canvas.at(x, x * 7 % 30 - 20, turn=12).line("M0,0 L0,40 M0,52 L0,96 M0,106 L0,150", colour)


def storm(canvas: Canvas) -> None:
    """A thundercloud and its bolt, filling the card."""
    canvas.shape("M50,24 L24,72 44,70 28,126 80,56 57,58 76,24", c.GOLD)
    canvas.shape("M58,30 L37,64 53,63 43,96 67,62 50,63", c.LEMON, None)
    for x, y, radius in (6, 16, 22), (96, 14, 22), (34, 14, 22), (66, 16, 23):
        canvas.disc(x, y, radius, c.INK)
        canvas.at(x, y + 4, radius / 20).line(
            "M-12,0 C-10,14 11,13 10,0 C9,-9 -4,-8 -4,0 Q-2,5 3,2", c.GREY, 1.1
        )
