"""Single flowers and leaves. Each is drawn at the origin and grows upward."""

from koikoi_env.pictures import colours as c
from koikoi_env.pictures.canvas import Canvas


def leaf(canvas: Canvas, colour: str) -> None:
    """A plain pointed leaf, 10 long."""
    canvas.shape("M0,0 Q-4,-5 0,-10 Q4,-5 0,0", colour, None)


def lobed_leaf(canvas: Canvas, colour: str) -> None:
    """The cut leaf of the peony and the chrysanthemum."""
    for side in canvas.both_sides():
        side.shape(
            "M0,0 Q9,-2 12,-12 Q8,-12 6,-10 Q10,-14 9,-20 Q6,-19 4,-17 Q4,-22 0,-26", colour, None
        )
    canvas.line("M0,0 L0,-21 M-8,-9 L0,-3 8,-9 M-6,-16 L0,-9 6,-16", c.LIME, 0.6)


def pine_tuft(canvas: Canvas, colour: str) -> None:
    """A cloud of needles, 44 wide."""
    canvas.shape(
        "M-22,3 C-25,-6 -17,-12 -11,-10 C-8,-19 8,-19 11,-10 C17,-12 25,-6 22,3 Q0,8 -22,3", colour
    )
    for x, y, scale in (-13, 2, 0.9), (13, 2, 0.9), (0, -2, 1.15):
        for turn in range(-66, 67, 22):
            canvas.at(x, y, scale, turn).line("M0,-1.5 L0,-9.5", c.LIME, 0.6)


def plum_blossom(canvas: Canvas, colour: str) -> None:
    """Five round petals."""
    for petal in canvas.around(5):
        petal.disc(0, -5, 4.4, c.INK)
    for petal in canvas.around(5):
        petal.disc(0, -5, 3.8, colour)
    canvas.disc(0, 0, 3, colour)
    for stamen in canvas.around(10):
        stamen.line("M0,0 L0,-4", c.LEMON, 0.4)
        stamen.disc(0, -4.3, 0.6, c.LEMON)
    canvas.disc(0, 0, 1.5, c.GOLD)


def cherry_blossom(canvas: Canvas, colour: str) -> None:
    """Five notched petals."""
    for petal in canvas.around(5):
        petal.shape("M0,0 Q-7,-6 -2,-10.5 L0,-8.6 2,-10.5 Q7,-6 0,0", colour, c.ROSE)
    for stamen in canvas.around(5):
        stamen.brush("M0,0 L0,-4.6", c.RED, 1.6)
    canvas.disc(0, 0, 1.2, c.GOLD)


def wisteria_cluster(canvas: Canvas) -> None:
    """A tapering chain of florets, which hangs 70 down from the origin."""
    stem = "M0,0 Q5,36 0,70"
    canvas.line(stem, c.FOREST)
    for row, spot in reversed(list(enumerate(canvas.along(stem, 12, start=0.08)))):
        florets = spot.at(0, 0, 1.2 - row * 0.07)
        for side in florets.both_sides():
            side.shape("M0,2 C4,6 11,3 9,-2 C7,-6 1,-4 0,2", c.PURPLE if row % 2 else c.LILAC, None)
        florets.disc(0, -1, 2.9, c.LILAC if row % 2 else c.PURPLE)
        florets.disc(0, 0, 1, c.WHITE)


def iris_flower(canvas: Canvas) -> None:
    """Three standing petals over three falling ones."""
    for side in canvas.both_sides():
        side.shape("M0,0 Q1,-10 9,-12 Q10,-3 0,0", c.SKY)
        side.shape("M0,0 C8,-8 20,-2 16,11 C9,11 6,4 0,0", c.INDIGO)
        side.brush("M1,0 Q8,-2 12,4", c.GOLD, 2)
    canvas.shape("M0,0 Q-7,-9 0,-18 Q7,-9 0,0", c.SKY)
    canvas.shape("M0,-1 C-10,6 -7,14 0,18 C7,14 10,6 0,-1", c.INDIGO)
    canvas.brush("M0,0 L0,11", c.GOLD, 2.6)


def peony_flower(canvas: Canvas) -> None:
    """Rings of ruffled petals, 50 across."""
    ruffle = "M0,0 L-10,-14 C-14,-21 -8,-25 -4,-23 Q0,-28 4,-23 C8,-25 14,-21 10,-14"
    rings = (7, 1.0, c.CRIMSON), (6, 0.78, c.RED), (5, 0.52, c.ROSE)
    for count, scale, colour in rings:
        for petal in canvas.at(0, 4 * scale - 4, scale).around(count, start=count * 25):
            petal.shape(ruffle, colour, c.PINK)
    canvas.disc(0, -2, 3, c.GOLD)
    for stamen in canvas.at(0, -2).around(9):
        stamen.disc(0, -4.3, 1, c.LEMON)


def chrysanthemum_flower(canvas: Canvas, colour: str) -> None:
    """A wheel of narrow petals, 40 across."""
    for count, scale, fill in (18, 1.0, colour), (13, 0.64, c.LEMON):
        for petal in canvas.at(0, 0, scale).around(count):
            petal.shape("M0,0 L-3,-16 C-3,-21 3,-21 3,-16", fill, c.RUSSET)
    canvas.disc(0, 0, 4, c.RED, c.RUSSET)


def maple_leaf(canvas: Canvas, colour: str) -> None:
    """Seven pointed lobes about the origin."""
    lobes = (125, 0.5), (80, 0.78), (40, 0.94), (0, 1.05)
    for side in canvas.both_sides():
        for turn, scale in lobes:
            side.at(0, 0, scale, turn).shape("M0,1 Q-6,-7 0,-16 Q6,-7 0,1", colour, None)
    for side in canvas.both_sides():
        for turn, scale in lobes:
            side.at(0, 0, scale, turn).line("M0,0 L0,-11", c.BARK, 0.4)
    canvas.line("M0,0 Q0,6 2,10", c.BARK)


def pampas_plume(canvas: Canvas, colour: str) -> None:
    """A stalk, 50 tall, whose feathery head bows to the right."""
    stalk = "M0,0 Q-1,-30 8,-46"
    canvas.brush(stalk, colour, 1.3, 0.7)
    for spot in canvas.along(stalk, 6, start=0.5):
        spot.brush("M12,-8 Q5,-13 0,0", colour, 2.2, 0.6)


def paulownia_leaf(canvas: Canvas, colour: str) -> None:
    """A broad, veined leaf, 44 long."""
    canvas.shape(
        "M0,0 C-16,6 -24,-10 -19,-27 L-14,-26 Q-10,-38 0,-44 Q10,-38 14,-26 L19,-27"
        "C24,-10 16,6 0,0",
        colour,
    )
    for side in canvas.both_sides():
        side.line(
            "M0,0 L0,-38 M0,-3 Q11,-5 16,-13 M0,-10 Q9,-13 14,-22 M0,-20 Q6,-23 8,-30", c.LIME
        )


def paulownia_spike(canvas: Canvas) -> None:
    """An upright stem of bells, 56 tall."""
    bell = "M0,0 Q-3,-3 -3,-7 L-4.6,-10 -1.6,-9.4 0,-12 1.6,-9.4 4.6,-10 3,-7 Q3,-3 0,0"
    canvas.brush("M0,0 L0,-48", c.BARK, 1.8, 1)
    for y, scale, colour in (-18, 1.1, c.PURPLE), (-29, 1.0, c.LILAC), (-39, 0.85, c.PURPLE):
        for side in canvas.both_sides():
            side.at(0, y, scale, 55).shape(bell, colour)
    canvas.at(0, -46, 0.85).shape(bell, c.LILAC)
