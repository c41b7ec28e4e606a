"""The twelve plants, each filling a card's picture, which is 100 wide and 132 high."""

from itertools import cycle

from koikoi_env.pictures import colours as c
from koikoi_env.pictures import flowers
from koikoi_env.pictures.canvas import Canvas


def pine(canvas: Canvas) -> None:
    canvas.brush("M34,140 C16,104 70,92 54,62 Q42,44 52,26", c.BARK, 15, 4)
    canvas.brush("M50,88 Q66,96 78,84 M54,66 Q36,72 24,58 M36,110 Q26,108 18,100", c.BARK, 4.5, 2)
    canvas.line("M33,128 Q31,118 37,110 M44,101 Q53,93 56,83", c.TAN)
    for x, y, scale, colour in (
        (68, 44, 0.9, c.GREEN),
        (48, 28, 1.15, c.FOREST),
        (24, 58, 1.0, c.FOREST),
        (78, 82, 1.05, c.FOREST),
        (16, 98, 0.85, c.GREEN),
        (76, 126, 1.15, c.GREEN),
    ):
        flowers.pine_tuft(canvas.at(x, y, scale), colour)


def plum(canvas: Canvas) -> None:
    canvas.brush("M12,140 L26,112 22,92 42,70 40,48 58,28 62,6", c.INK, 11, 1)
    canvas.brush("M25,112 L52,108 70,88 92,80", c.INK, 5.5, 1)
    canvas.brush("M41,70 L66,62 86,36 M23,93 L12,66 17,26 M52,108 L86,122", c.INK, 3.4, 0.8)
    for x, y in (62, 9), (17, 26), (86, 36), (91, 80), (87, 122), (79, 46), (14, 74):
        canvas.disc(x, y, 2.9, c.RED, c.INK)
    blossoms = (56, 29, 1.25), (17, 47, 1.05), (67, 61, 1.3), (36, 80, 1.15), (72, 92, 1.05)
    for x, y, scale in (*blossoms, (48, 114, 1.25)):
        flowers.plum_blossom(canvas.at(x, y, scale, turn=x * y), c.RED)


def cherry(canvas: Canvas) -> None:
    canvas.brush("M106,8 Q56,20 12,60", c.BARK, 7, 1)
    canvas.brush("M76,18 Q80,70 40,112 M73,58 Q86,76 84,104", c.BARK, 3.6, 1)
    for x, y, turn in (30, 26, -50), (22, 62, -140), (82, 50, 110), (54, 92, -70), (82, 100, 170):
        flowers.leaf(canvas.at(x, y, 1.9, turn), c.RUSSET)
    blossoms = (
        (16, 16, 1.0), (62, 14, 1.1), (86, 22, 1.25), (38, 22, 1.3), (18, 48, 1.3), (43, 49, 1.05),
        (66, 42, 1.4), (85, 66, 1.0), (62, 76, 1.3), (34, 82, 0.9), (84, 94, 1.15), (40, 110, 1.3),
    )  # fmt: skip
    for (x, y, scale), colour in zip(blossoms, cycle((c.PINK, c.WHITE, c.PINK))):
        flowers.cherry_blossom(canvas.at(x, y, scale, turn=x * y), colour)
    for x, y, turn in (14, 100, 40), (68, 122, -50), (16, 124, -20):
        flowers.leaf(canvas.at(x, y, 0.7, turn), c.ROSE)


def wisteria(canvas: Canvas) -> None:
    for x, y, scale in (20, 20, 1.15), (80, 16, 1.0), (50, 22, 1.42):
        flowers.wisteria_cluster(canvas.at(x, y, scale))
    canvas.brush("M-4,14 C24,-2 50,26 104,6", c.BARK, 5, 3)
    for frond, colour in (
        ("M44,10 Q22,12 10,26", c.GREEN),
        ("M56,10 Q78,8 92,22", c.GREEN),
        ("M30,6 Q52,10 64,26", c.FOREST),
    ):
        canvas.line(frond, colour)
        for spot in canvas.along(frond, 5, start=0.1):
            for side in spot.both_sides():
                flowers.leaf(side.at(0, 0, 1.15, 50), colour)


def iris(canvas: Canvas) -> None:
    canvas.shape("M0,114 Q26,106 50,114 Q76,121 100,111 L100,140 0,140", c.SKY, None)
    canvas.line("M4,122 Q14,118 24,122 M74,126 Q86,129 96,123", c.WHITE, 1)
    canvas.brush("M44,134 Q34,90 34,40 M60,134 Q68,100 70,66", c.LIME, 2.6, 2.2)
    canvas.brush("M36,134 Q28,86 8,56 M52,134 Q50,70 66,14 M68,134 Q76,104 95,84", c.GREEN, 8)
    canvas.brush("M28,134 Q22,108 6,94 M46,134 Q50,96 46,60 M60,134 Q84,90 90,30", c.FOREST, 7)
    flowers.iris_flower(canvas.at(32, 34, 1.3, -6))
    flowers.iris_flower(canvas.at(72, 68, 1.1, 8))


def peony(canvas: Canvas) -> None:
    canvas.brush("M50,136 Q40,110 42,80 M50,136 Q84,90 74,32", c.BARK, 3.5, 2)
    leaves = (34, 58, -25), (56, 92, 115), (30, 94, -130), (46, 104, 170), (60, 74, 70)
    for (x, y, turn), colour in zip(leaves, cycle((c.FOREST, c.GREEN))):
        flowers.lobed_leaf(canvas.at(x, y, 1.3, turn), colour)
    for turn in -80, 150:
        flowers.lobed_leaf(canvas.at(72, 32, 1.15, turn), c.FOREST)
    flowers.peony_flower(canvas.at(73, 29, 0.68, 20))
    flowers.peony_flower(canvas.at(42, 78, 1.22, -10))


def bush_clover(canvas: Canvas) -> None:
    for stem, count, colour in (
        ("M8,136 C2,50 30,6 74,16", 8, c.GREEN),
        ("M18,136 C22,66 54,34 84,54", 7, c.FOREST),
        ("M30,136 C42,96 64,80 82,98", 5, c.GREEN),
    ):
        canvas.brush(stem, c.BARK, 2, 0.8)
        spots = list(canvas.along(stem, count + 2, start=0.12))
        for spot, turn in zip(spots[:count], cycle((55, -55))):
            _trefoil(spot.at(0, 0, turn=turn), colour)
        for spot in spots[count - 2 :]:
            for turn, petal in (-42, c.ROSE), (42, c.ROSE), (0, c.CRIMSON):
                flowers.leaf(spot.at(0, 0, 1.05, turn), petal)


def _trefoil(canvas: Canvas, colour: str) -> None:
    canvas.line("M0,0 L0,-5", c.BARK)
    for turn in -70, 0, 70:
        canvas.at(0, -4, turn=turn).shape("M0,0 C-7,-12 7,-12 0,0", colour, None)


def pampas(canvas: Canvas) -> None:
    for x, y, scale in (12, 96, 1.0), (32, 86, 1.35), (62, 90, 1.1):
        flowers.pampas_plume(canvas.at(x, y, scale), c.RUSSET)
    pampas_hill(canvas)


def pampas_hill(canvas: Canvas) -> None:
    canvas.shape("M0,90 C26,68 70,70 100,94 L100,140 0,140", c.INK)
    for x in range(8, 100, 21):
        canvas.at(x, 134).brush("M0,0 Q-2,-14 -10,-24 M0,0 Q4,-14 15,-19", c.SLATE, 2.4)
    for x, y, scale in (12, 138, 0.85), (36, 134, 1.0), (66, 138, 0.9):
        flowers.pampas_plume(canvas.at(x, y, scale), c.STRAW)


def chrysanthemum(canvas: Canvas) -> None:
    canvas.brush("M46,136 Q30,90 36,36 M48,136 Q66,108 70,76 M46,136 L24,104", c.FOREST, 2.6, 2)
    leaves = (34, 74, -60), (36, 66, 55), (58, 118, 75), (42, 108, 15), (46, 44, 70)
    for (x, y, turn), colour in zip(leaves, cycle((c.FOREST, c.GREEN))):
        flowers.lobed_leaf(canvas.at(x, y, 1.15, turn), colour)
    flowers.chrysanthemum_flower(canvas.at(35, 33, 1.25), c.GOLD)
    flowers.chrysanthemum_flower(canvas.at(72, 77, 1.05), c.GOLD)
    flowers.chrysanthemum_flower(canvas.at(22, 106, 0.72), c.ORANGE)


def maple(canvas: Canvas) -> None:
    canvas.brush("M-4,6 Q40,20 84,24", c.INK, 6, 1)
    canvas.brush("M16,12 Q30,60 66,88 M30,46 Q20,60 22,80", c.INK, 3, 1)
    leaves = (
        (50, 18, 1.1, 110), (81, 25, 1.05, 140), (20, 34, 1.15, 200), (56, 54, 1.35, 140),
        (22, 78, 1.2, 190), (72, 92, 1.25, 150), (34, 114, 0.9, 60), (86, 60, 0.7, 20),
    )  # fmt: skip
    for (x, y, scale, turn), colour in zip(leaves, cycle((c.RED, c.GOLD, c.ORANGE))):
        flowers.maple_leaf(canvas.at(x, y, scale, turn), colour)


def willow(canvas: Canvas) -> None:
    strands = (
        "M6,4 Q16,50 10,116", "M4,4 C30,10 34,50 29,96", "M10,2 C48,2 54,50 50,76",
        "M20,2 C70,-4 74,40 71,70", "M40,0 C92,-6 92,50 89,100",
    )  # fmt: skip
    for strand, colour in zip(strands, cycle((c.GREEN, c.LIME))):
        canvas.line(strand, c.FOREST)
        for spot, turn in zip(canvas.along(strand, 15, start=0.15), cycle((26, -26))):
            spot.at(0, 0, turn=turn).shape("M0,0 Q-3.6,-6 0,-13 Q3.6,-6 0,0", colour, None)
    canvas.brush("M-4,22 Q10,4 48,2", c.BARK, 9, 2)


def paulownia(canvas: Canvas) -> None:
    for x, scale, turn in (36, 1.3, -14), (70, 0.85, 18), (52, 1.2, 7):
        flowers.paulownia_spike(canvas.at(x, 86, scale, turn))
    for turn, colour in (-108, c.GREEN), (108, c.GREEN), (180, c.FOREST):
        flowers.paulownia_leaf(canvas.at(50, 84, 1.02, turn + 8), colour)


BY_MONTH = (
    pine, plum, cherry, wisteria, iris, peony,
    bush_clover, pampas, chrysanthemum, maple, willow, paulownia,
)  # fmt: skip
