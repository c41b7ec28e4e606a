"""The 48 hanafuda cards. Card ``m.k`` (month m, k-th card) has id ``4 * (m - 1) + (k - 1)``."""

from dataclasses import dataclass
from enum import StrEnum
from typing import NamedTuple


class Kind(StrEnum):
    """The four kinds of card, by which most yaku count them."""

    BRIGHT = "bright"
    ANIMAL = "animal"
    RIBBON = "ribbon"
    CHAFF = "chaff"


class Names(NamedTuple):
    """One thing's name in English, Traditional Chinese and Japanese."""

    en: str
    zh: str
    ja: str


@dataclass(frozen=True)
class Card:
    """What is printed on a card. Everything else in the API takes and returns its `id`, 0 to 47.

    Its suit is its `month`, 1 to 12. `plant` and `name` each have the texts `en`, `zh` and `ja`.
    """

    id: int
    month: int
    plant: Names
    kind: Kind
    name: Names

    @property
    def face_value(self) -> int:
        """The traditional 20, 10, 5 or 1. It never enters a score."""
        return _FACE_VALUES[self.kind]

    @property
    def code(self) -> str:
        """``"8.1"`` for the first card of August."""
        return f"{self.month}.{self.id % 4 + 1}"

    def __str__(self) -> str:
        return f"{self.code} {self.name.en}"


_FACE_VALUES = {Kind.BRIGHT: 20, Kind.ANIMAL: 10, Kind.RIBBON: 5, Kind.CHAFF: 1}

_PLANTS = (
    Names("pine", "松", "松"),
    Names("plum", "梅", "梅"),
    Names("cherry", "櫻", "桜"),
    Names("wisteria", "藤", "藤"),
    Names("iris", "菖蒲", "菖蒲"),
    Names("peony", "牡丹", "牡丹"),
    Names("bush clover", "萩", "萩"),
    Names("pampas", "芒", "芒"),
    Names("chrysanthemum", "菊", "菊"),
    Names("maple", "楓", "紅葉"),
    Names("willow", "柳", "柳"),
    Names("paulownia", "桐", "桐"),
)

# Every card that is not listed here is plain chaff, named after its plant.
_MOTIFS = {
    (1, 1): (Kind.BRIGHT, Names("crane", "松上鶴", "松に鶴")),
    (1, 2): (Kind.RIBBON, Names("pine red ribbon", "松上赤短", "松に赤短")),
    (2, 1): (Kind.ANIMAL, Names("warbler", "梅上鶯", "梅に鶯")),
    (2, 2): (Kind.RIBBON, Names("plum red ribbon", "梅上赤短", "梅に赤短")),
    (3, 1): (Kind.BRIGHT, Names("curtain", "櫻上簾幕", "桜に幕")),
    (3, 2): (Kind.RIBBON, Names("cherry red ribbon", "櫻上赤短", "桜に赤短")),
    (4, 1): (Kind.ANIMAL, Names("cuckoo", "藤上杜鵑", "藤に不如帰")),
    (4, 2): (Kind.RIBBON, Names("wisteria ribbon", "藤上短冊", "藤に短冊")),
    (5, 1): (Kind.ANIMAL, Names("bridge", "菖蒲間八橋", "菖蒲に八橋")),
    (5, 2): (Kind.RIBBON, Names("iris ribbon", "菖蒲上短冊", "菖蒲に短冊")),
    (6, 1): (Kind.ANIMAL, Names("butterflies", "牡丹上蝴蝶", "牡丹に蝶")),
    (6, 2): (Kind.RIBBON, Names("peony blue ribbon", "牡丹上青短", "牡丹に青短")),
    (7, 1): (Kind.ANIMAL, Names("boar", "萩間豬", "萩に猪")),
    (7, 2): (Kind.RIBBON, Names("bush clover ribbon", "萩上短冊", "萩に短冊")),
    (8, 1): (Kind.BRIGHT, Names("moon", "芒上月", "芒に月")),
    (8, 2): (Kind.ANIMAL, Names("geese", "芒上雁", "芒に雁")),
    (9, 1): (Kind.ANIMAL, Names("sake cup", "菊上盃", "菊に盃")),
    (9, 2): (Kind.RIBBON, Names("chrysanthemum blue ribbon", "菊上青短", "菊に青短")),
    (10, 1): (Kind.ANIMAL, Names("deer", "楓間鹿", "紅葉に鹿")),
    (10, 2): (Kind.RIBBON, Names("maple blue ribbon", "楓上青短", "紅葉に青短")),
    (11, 1): (Kind.BRIGHT, Names("rain man", "柳間小野道風", "柳に小野道風")),
    (11, 2): (Kind.ANIMAL, Names("swallow", "柳上燕", "柳に燕")),
    (11, 3): (Kind.RIBBON, Names("willow ribbon", "柳上短冊", "柳に短冊")),
    (11, 4): (Kind.CHAFF, Names("lightning", "雨", "柳のカス")),
    (12, 1): (Kind.BRIGHT, Names("phoenix", "桐上鳳凰", "桐に鳳凰")),
}


def _card(card: int) -> Card:
    month = card // 4 + 1
    plant = _PLANTS[month - 1]
    chaff = Kind.CHAFF, Names(f"{plant.en} chaff", f"{plant.zh}粕", f"{plant.ja}のカス")
    return Card(card, month, plant, *_MOTIFS.get((month, card % 4 + 1), chaff))


CARDS = tuple(_card(card) for card in range(48))
"""The deck, indexed by card id."""
