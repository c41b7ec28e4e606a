"""Every yaku, one row each.

A new row is a new key of the rules' `points` table, off until a rules file gives it points. Only a
yaku that replaces another, or whose cards vary, needs a line in `yaku` too.
"""

from typing import NamedTuple

from koikoi_env.cards import Names
from koikoi_env.core import cardsets as sets


class Yaku(NamedTuple):
    key: str
    name: Names
    description: str
    cards: int = 0
    needed: int = 1  # how many of `cards`; a yaku without cards is paid by `match`, not for a pile
    grows: bool = False  # a point more for each card beyond those needed


# fmt: off
YAKU = (
    Yaku("five_brights", Names("five brights", "五光", "五光"),
         "all five brights", sets.BRIGHTS, 5),
    Yaku("four_brights", Names("four brights", "四光", "四光"),
         "the four brights other than the rain man", sets.DRY_BRIGHTS, 4),
    Yaku("rainy_four_brights", Names("rainy four brights", "雨四光", "雨四光"),
         "the rain man and three other brights", sets.BRIGHTS, 4),
    Yaku("three_brights", Names("three brights", "三光", "三光"),
         "three brights", sets.BRIGHTS, 3),
    Yaku("red_ribbons", Names("red ribbons", "赤短", "赤短"),
         "the three red poem ribbons", sets.RED_RIBBONS, 3),
    Yaku("blue_ribbons", Names("blue ribbons", "青短", "青短"),
         "the three blue ribbons", sets.BLUE_RIBBONS, 3),
    Yaku("red_and_blue_ribbons", Names("red and blue ribbons", "赤青短", "赤短・青短の重複"),
         "both of those sets, on top of each", sets.RED_RIBBONS | sets.BLUE_RIBBONS, 6),
    Yaku("boar_deer_butterfly", Names("boar, deer, butterfly", "豬鹿蝶", "猪鹿蝶"),
         "boar, deer and butterflies", sets.BOAR_DEER_BUTTERFLY, 3),
    Yaku("flower_viewing", Names("flower viewing", "花見一杯", "花見で一杯"),
         "curtain and sake cup", sets.FLOWER_VIEWING, 2),
    Yaku("moon_viewing", Names("moon viewing", "月見一杯", "月見で一杯"),
         "moon and sake cup", sets.MOON_VIEWING, 2),
    Yaku("drinking_party", Names("drinking party", "酒席", "飲み"),
         "curtain, moon and sake cup, in place of both viewings",
         sets.FLOWER_VIEWING | sets.MOON_VIEWING, 3),
    Yaku("animals", Names("animals", "種", "タネ"),
         "five animals, +1 for each more", sets.ANIMALS, 5, grows=True),
    Yaku("ribbons", Names("ribbons", "短冊", "タン"),
         "five ribbons, +1 for each more", sets.RIBBONS, 5, grows=True),
    Yaku("chaff", Names("chaff", "粕", "カス"),
         "ten chaff, +1 for each more", sets.CHAFF, 10, grows=True),
    Yaku("birds", Names("birds", "小鳥遊", "五鳥"),
         "warbler, cuckoo and geese", sets.BIRDS, 3),
    Yaku("month_cards", Names("month cards", "月札", "月札"),
         "all four cards of the round's month", needed=4),
    Yaku("dealer_privilege", Names("dealer's privilege", "親權", "親権"),
         "paid to the dealer when the hands run out"),
    Yaku("lucky_hand", Names("lucky hand", "手四", "手四・くっつき"),
         "a dealt hand with four of a month, or four pairs"),
)
# fmt: on

row_of = [yaku.key for yaku in YAKU].index
