"""The birds, the beasts and the rain man. Each is drawn about the origin, facing left."""

from koikoi_env.pictures import colours as c
from koikoi_env.pictures.canvas import Canvas


def _eye(canvas: Canvas, x: float, y: float) -> None:
    canvas.disc(x, y, 1.9, c.WHITE)
    canvas.disc(x, y, 1.1, c.INK)


def crane(canvas: Canvas) -> None:
    canvas.line("M2,14 L3,32 1,48 M-6,50 L1,48 6,50 M9,14 L17,28 5,34 3,39", c.INK, 1.4)
    for turn in -20, 0, 20, 40:
        canvas.at(16, 4, turn=turn).shape("M0,-6 Q18,-8 24,8 Q10,8 0,4", c.INK, c.GREY)
    canvas.shape(
        "M-15,-44 C-2,-50 2,-38 -6,-26 Q-13,-16 -8,-13 C8,-20 24,-8 29,9 C10,24 -16,18 -21,0"
        "C-25,-16 -8,-30 -11,-37 L-19,-38",
        c.WHITE,
    )
    canvas.shape(
        "M-11,-37 L-4,-41 C-2,-32 -9,-24 -10.5,-18 L-19,-15 C-15,-25 -9,-32 -11,-37", c.INK
    )
    canvas.shape("M-17,-42.5 L-35,-35 -17,-38", c.GOLD)
    canvas.shape("M-17,-43 Q-12,-50 -5,-45 Q-11,-42 -17,-43", c.RED)
    canvas.disc(-13, -40.5, 1, c.INK)
    canvas.line("M-10,-4 Q-6,12 22,11 M0,0 Q8,7 24,6 M5,-6 Q12,0 23,1", c.SLATE)


def warbler(canvas: Canvas) -> None:
    canvas.line("M-3,12 L-5,22 -9,23 M4,12 L3,22 -1,23", c.BARK, 1.3)
    canvas.shape("M14,0 L39,-6 40,1 14,10", c.FOREST)
    canvas.shape("M-20,-15 L-30,-16 -22,-12 -29,-9 -20,-9", c.GOLD)
    canvas.shape("M-21,-14 C-18,-25 -4,-24 0,-14 Q10,-8 22,2 C10,22 -24,20 -21,-14", c.LIME)
    canvas.shape("M-21,-8 C-10,-8 -12,8 14,10 C0,20 -22,15 -21,-8", c.LEMON)
    canvas.shape("M-6,-6 C4,-13 16,-2 25,7 C10,10 -7,6 -6,-6", c.GREEN)
    canvas.line("M2,-3 L18,5 M0,1 L12,6", c.LIME)
    _eye(canvas, -14, -15)


def cuckoo(canvas: Canvas) -> None:
    canvas.shape("M-8,-2 Q-16,-20 -6,-36 Q2,-20 4,-2", c.INK)
    canvas.shape("M14,-1 L41,4 38,8 40,12 35,13 12,7", c.SLATE)
    canvas.shape("M-25,-4 L-34,-2 -25,1", c.GOLD)
    canvas.shape("M-26,-3 C-22,-12 -12,-8 -8,-5 Q8,-6 22,3 C6,17 -16,13 -26,0", c.SLATE)
    canvas.shape("M-22,4 Q0,2 18,6 C4,16 -12,13 -22,4", c.WHITE)
    canvas.line("M-12,5 L-11,9 M-7,5 L-6,11 M-2,5 L-1,11 M3,6 L4,10 M8,6 L9,9")
    canvas.shape(
        "M-9,0 C-8,-20 10,-32 31,-35 L24,-26 27,-25 19,-18 22,-16 14,-11 16,-8 8,1", c.SLATE
    )
    canvas.line("M0,-12 L22,-28 M2,-8 L17,-18 M3,-4 L12,-10", c.ICE)
    _eye(canvas, -20, -4)


def butterfly(canvas: Canvas, colour: str) -> None:
    for side in canvas.both_sides():
        side.shape("M0,0 C14,-2 21,8 14,15 L15,22 10,17 C3,17 1,8 0,0", colour)
        side.shape("M0,0 C4,-14 16,-20 25,-17 C26,-6 18,4 0,2", colour)
        side.shape("M18,-18 L25,-17 Q25,-9 19,-3 Q21,-11 18,-18", c.INK)
        side.line("M1,0 L17,-14 M1,0 L18,-6", c.INK, 0.5)
        side.disc(22, -14, 1.1, c.WHITE)
        side.disc(10, 9, 2.8, c.RED, c.INK)
        side.line("M0,-6 Q2,-14 6,-17")
    canvas.brush("M0,-6 L0,13", c.INK, 3.6, 1.6)
    canvas.disc(0, -6, 2.2, c.INK)


def boar(canvas: Canvas) -> None:
    canvas.brush("M-8,10 L-7,20 -13,28 M18,10 L18,20 13,28", c.INK, 9, 3)
    canvas.brush("M-14,8 L-22,20 -31,23 M25,6 L31,18 38,24", c.BARK, 11, 3.5)
    canvas.line("M33,-6 C42,-6 36,-15 42,-16", c.INK, 1.5)
    canvas.shape(
        "M-24,-11 L-22,-21 -17,-19 -14,-27 -9,-23 -4,-29 0,-24 6,-28 9,-23 16,-25 17,-20 24,-20"
        " 24,-12",
        c.INK,
    )
    canvas.shape(
        "M-41,1 Q-30,-4 -24,-13 C-8,-28 34,-24 35,-2 C35,20 0,18 -14,15 Q-28,14 -39,10", c.RUSSET
    )
    canvas.brush("M-2,-13 Q10,-15 22,-10 M0,-5 Q14,-7 27,-1 M-2,3 Q10,2 22,7", c.TAN, 2.4)
    canvas.line("M-12,-6 Q-7,4 -14,14")
    canvas.shape("M-21,-10 Q-19,-20 -11,-21 Q-10,-12 -16,-7", c.BARK)
    canvas.shape("M-41,0 C-46,2 -43,12 -39,11 Q-37,5 -41,0", c.PINK)
    canvas.shape("M-27,11 Q-38,9 -35,-5 Q-33,5 -26,6", c.WHITE)
    _eye(canvas, -24, -3)


def goose(canvas: Canvas) -> None:
    canvas.shape("M-4,0 Q-10,-10 -5,-21 Q3,-12 4,0", c.INK)
    canvas.shape("M-23,-4 L-29,-1.5 -23,0", c.ORANGE)
    canvas.shape("M-24,-3 Q-21,-8 -16,-3 Q0,-5 21,1 L17,5 C4,11 -6,7 -12,2 L-23,0.5", c.BARK)
    canvas.shape("M-9,3 Q4,3 16,5 Q2,11 -9,3", c.WHITE)
    canvas.shape("M-4,1 Q-2,-16 20,-21 L15,-14 16,-12 11,-8 12,-6 7,1", c.RUSSET)
    canvas.disc(-20.5, -2.8, 0.8, c.WHITE)


def deer(canvas: Canvas) -> None:
    canvas.brush("M-5,8 L-3,26 -4,42 M18,8 L21,26 17,42", c.RUSSET, 6, 2)
    canvas.brush("M-12,6 L-13,26 -16,42 M24,4 L30,25 29,42", c.TAN, 8, 2.2)
    canvas.line("M-4,40 L-4,44 M17,40 L17,44 M-16,40 L-16.5,44 M29,40 L29,44", c.INK, 2.8)
    for side in canvas.at(-16, -30).both_sides():
        side.brush("M1,0 Q14,-8 11,-25 M6,-4 L3,-14 M10,-10 L19,-16 M11,-16 L5,-23", c.INK, 2.4, 1)
    canvas.shape("M28,-5 Q35,-10 36,-3 L30,2", c.WHITE)
    canvas.shape(
        "M-33,-22 L-21,-31 Q-12,-34 -9,-24 Q-7,-12 0,-9 Q10,-7 20,-9 C36,-9 34,14 20,14"
        "Q4,18 -10,14 C-22,10 -20,-6 -20,-18 Q-32,-15 -33,-22",
        c.TAN,
    )
    canvas.shape("M-12,-28 Q-8,-35 0,-33 Q-3,-25 -12,-26", c.TAN)
    canvas.shape("M-20,-17 Q-12,-6 -15,11 C-21,4 -20,-6 -20,-17", c.WHITE, None)
    for x, y in (-3, -2), (5, -3), (13, -3), (21, -3), (1, 4), (9, 4), (17, 4), (25, 3):
        canvas.disc(x, y, 1.5, c.WHITE)
    canvas.disc(-32.5, -21.5, 1.6, c.INK)
    canvas.disc(-20, -25.5, 1.4, c.INK)


def swallow(canvas: Canvas) -> None:
    canvas.shape("M-10,4 Q-8,24 16,35 Q6,20 5,4", c.INK)
    canvas.shape("M10,-3 Q28,-4 44,-10 Q34,-2 24,2 Q34,6 43,14 Q26,8 10,6", c.INK)
    canvas.shape("M-25,-3 L-32,0 -25,2", c.GOLD)
    canvas.shape("M-26,-1 C-24,-10 -14,-8 -10,-5 Q6,-6 20,1 C4,13 -20,13 -26,-1", c.INDIGO)
    canvas.shape("M-17,2 Q0,1 17,3 C6,11 -6,11 -16,8", c.WHITE)
    canvas.shape("M-26,0 L-17,1 -15,8 Q-23,6 -26,0", c.RED)
    canvas.shape("M-11,-2 C-14,-22 6,-34 28,-38 Q10,-24 6,-1", c.INDIGO)
    canvas.line("M-4,-7 Q0,-22 18,-32 M1,-7 Q4,-18 11,-24", c.SKY)
    _eye(canvas, -20, -3)


def phoenix(canvas: Canvas) -> None:
    for plume, colour in (
        ("M6,10 C30,8 44,24 36,44", c.GREEN),
        ("M6,10 C26,20 26,42 14,54", c.INDIGO),
        ("M6,10 C14,30 4,44 -10,48", c.GREEN),
    ):
        canvas.brush(plume, c.INK, 4, 7)
        canvas.brush(plume, colour, 2.6, 5.6)
        *_, tip = canvas.along(plume, 2)
        tip.shape("M0,5 C-12,0 -4,-9 0,-13 C4,-9 12,0 0,5", c.GOLD)
        tip.disc(0, -2, 2.8, c.RED, c.INK)
    _phoenix_wing(canvas.at(-10, 6, 0.8, -50, mirror=True))
    _phoenix_wing(canvas.at(2, 2, 1.05))
    for crest in canvas.at(-14, -32).along("M0,0 Q1,-2 5,-2", 3):
        crest.brush("M0,0 Q-4,-6 -2,-11", c.GOLD, 1.8, 0.8)
        crest.disc(-2, -11, 2, c.GOLD, c.INK)
    canvas.shape("M-20,-31 Q-28,-31 -30,-25 L-20,-26", c.GOLD)
    canvas.shape(
        "M-21,-30 C-16,-38 -4,-33 -8,-21 Q-13,-9 -2,-4 Q12,2 14,17 C-4,20 -24,8 -19,-8"
        "Q-11,-25 -21,-25",
        c.WHITE,
    )
    canvas.shape("M-15,-19 L-9,-19 Q-12,-9 -2,-4 L-7,-4 -7,2 -12,-2 -15,4 -17,-2 -20,0", c.INDIGO)
    canvas.line("M-10,7 Q-4,10 -2,3 M-2,11 Q4,13 5,7", c.TAN, 1)
    canvas.brush("M-18,-29.5 Q-15,-31 -10,-28", c.RED, 2.6)
    canvas.disc(-16, -29.6, 1.1, c.INK)


def _phoenix_wing(canvas: Canvas) -> None:
    for scale, colour in (1.0, c.GOLD), (0.68, c.GREEN), (0.4, c.WHITE):
        for turn in range(85, 10, -14):
            feather = canvas.at(0, 0, scale * (1.1 - turn / 300), turn)
            feather.shape("M0,0 Q-9,-26 0,-44 Q8,-26 0,0", colour)


def rain_man(canvas: Canvas) -> None:
    for foot in canvas.at(1, 38).both_sides():
        foot.shape("M4,0 L11,0 Q17,3 17,7 L4,7", c.INK)
    canvas.shape("M-10,14 Q-22,38 -11,41 Q-2,43 1,32 Q3,43 13,41 Q24,38 13,14", c.PURPLE)
    canvas.shape("M-5,-12 Q-15,-6 -15,26 Q4,31 27,22 Q19,12 18,0 Q16,-9 8,-12", c.RED)
    canvas.shape("M-5,-12 L1,-2 8,-12", c.WHITE)
    _umbrella(canvas.at(-3, -34, turn=14))
    canvas.disc(2, -17, 6.6, c.BLUSH, c.INK)
    canvas.shape("M-4.5,-20 Q-2,-33 7,-32 Q11,-24 8.5,-14 Q5,-21 -4.5,-20", c.INK)
    canvas.line("M-3.2,-17 Q-2,-15.6 -0.6,-17 M2,-17 Q3.2,-15.6 4.6,-17", c.INK, 0.6)
    canvas.disc(0.6, -13.2, 0.8, c.RED)
    canvas.disc(-12, 3, 2.8, c.BLUSH, c.INK)
    canvas.shape("M10,-7 Q4,2 -10,0 Q-11,14 -2,21 Q18,20 17,4", c.CRIMSON)
    for x, y in (0, 7), (9, 4), (6, 14):
        canvas.disc(x, y, 1.8, c.GOLD)


def _umbrella(canvas: Canvas) -> None:
    canvas.line("M0,-17 L0,44", c.INK, 1.4)
    canvas.shape("M-32,3 Q-20,-13 0,-14 Q20,-13 32,3 Q0,-1 -32,3", c.GOLD)
    for side in canvas.both_sides():
        side.line("M0,-14 L0,1 M0,-14 Q6,-8 9,1 M0,-14 Q12,-9 17,1.5 M0,-14 Q17,-10 25,2", c.BARK)


def frog(canvas: Canvas) -> None:
    canvas.shape("M-8,-7 Q-2,-12 3,-6 Q9,-2 8,5 L-7,5 -4,0 Q-9,-2 -8,-7", c.LIME)
    canvas.line("M6,4 Q-2,3 1,-1 Q4,-3 6,0")
    _eye(canvas, -3.5, -8)
