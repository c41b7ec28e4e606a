"""Cards as people type them: `8.1`, or a name in English, Chinese or Japanese."""

import difflib
import re
import unicodedata
from collections import defaultdict
from functools import cache
from itertools import product

from koikoi_env.cards.catalogue import CARDS, Card, Kind
from koikoi_env.errors import KoiKoiError, shown

_PLANTS = (
    "january jan matsu まつ 一月 1月",
    "february feb plum-blossom ume うめ 梅花 二月 2月",
    "march mar cherry-blossom sakura さくら 櫻花 三月 3月",
    "april apr fuji ふじ 紫藤 四月 4月",
    "may ayame shobu あやめ しょうぶ 杜若 五月 5月",
    "june jun botan ぼたん 六月 6月",
    "july jul clover hagi はぎ 七月 7月",
    "august aug pampas-grass grass susuki すすき 薄 芒草 坊主 八月 8月",
    "september sep mum kiku きく 菊花 九月 9月",
    "october oct momiji もみじ 楓葉 十月 10月",
    "november nov rain yanagi やなぎ 雨 十一月 11月",
    "december dec kiri きり 梧桐 泡桐 十二月 12月",
)
_KINDS = {
    Kind.BRIGHT: "bright light hikari ひかり 光",
    Kind.ANIMAL: "animal tane たね 種",
    Kind.RIBBON: "ribbon tanzaku tan たんざく たん 短冊 短",
    Kind.CHAFF: "chaff plain junk kasu かす 粕 滓",
}
_RED = "red-ribbon red poetry-ribbon poem-ribbon red-poem akatan あかたん 赤短 紅短"
_BLUE = "blue-ribbon blue purple-ribbon aotan あおたん 青短 藍短"
_MOTIFS = {
    "1.1": "crane tsuru つる 鶴",
    "2.1": "warbler bush-warbler nightingale uguisu うぐいす 鶯 黃鶯",
    "3.1": "curtain maku まく 幕 簾幕 幔幕",
    "4.1": "cuckoo hototogisu ほととぎす 杜鵑 不如帰 時鳥",
    "5.1": "bridge yatsuhashi やつはし 八橋 八つ橋 橋",
    "6.1": "butterflies butterfly cho chou ちょう 蝶 蝴蝶",
    "7.1": "boar wild-boar inoshishi いのしし 豬 山豬 野豬",
    "8.1": "moon full-moon tsuki つき 月 滿月",
    "8.2": "geese goose kari かり がん 雁",
    "9.1": "sake-cup cup sake sakazuki さかずき 盃 酒盃",
    "10.1": "deer shika しか 鹿",
    "11.1": "rain-man poet ono-no-michikaze michikaze おののみちかぜ おののとうふう 小野道風 道風",
    "11.2": "swallow tsubame つばめ 燕 燕子",
    "11.4": "lightning storm onifuda おにふだ 鬼札 雷",
    "12.1": "phoenix hoo houou ほうおう 鳳凰",
    **dict.fromkeys(("1.2", "2.2", "3.2"), _RED),
    **dict.fromkeys(("6.2", "9.2", "10.2"), _BLUE),
    **dict.fromkeys(("4.2", "5.2", "7.2", "11.3"), "plain-ribbon red-ribbon"),
}

# Simplified, Japanese and variant characters, then katakana, each read as one form.
_ONE_FORM = str.maketrans(
    "荻桜樱鹤莺鴬帘鹃桥猪杯枫红叶间风凤册种蓝黄満满鸟归歸鴈靑",
    "萩櫻櫻鶴鶯鶯簾鵑橋豬盃楓紅葉間風鳳冊種藍黃滿滿鳥帰帰雁青",
) | {katakana: katakana - 0x60 for katakana in range(ord("ァ"), ord("ヶ") + 1)}
_FILLERS = re.compile(r"\b(?:the|with|and|of|on|in|ni|no)\b|[上間にの的\W_]")
_CODE = re.compile(r"(\d+)[.-](\d+)(?:\s+(\D.*))?")
_LONGEST_NAME = 100
# The built-in yaku use only these, which spares every import the table of all aliases.
_BY_ENGLISH_NAME = {
    card.name.en: tuple(other.id for other in CARDS if other.name == card.name) for card in CARDS
}


def cards_matching(name: str) -> tuple[int, ...]:
    """Every card that a name or code could mean."""
    text = unicodedata.normalize("NFKC", name[:_LONGEST_NAME]).strip()
    if code := _CODE.fullmatch(text):
        return (_coded(text, *code.groups()),)
    cards = _cards_by_key().get(_key(text))
    if not cards:
        raise KoiKoiError(f"unknown card {shown(name)}; {_hint(_key(text))}")
    return cards


def cards_named(name: str) -> tuple[int, ...]:
    """The card that a name or code means, or the chaff of a month, which share their name."""
    cards = _BY_ENGLISH_NAME.get(name) or cards_matching(name)
    if len({(CARDS[card].month, CARDS[card].kind) for card in cards}) > 1:
        examples = ", ".join(str(CARDS[card]) for card in cards[:4])
        more = " and others" if len(cards) > 4 else ""
        raise KoiKoiError(f"{shown(name)} could be {examples}{more}: say which")
    return cards


def split_names(text: str) -> list[str]:
    """The names in a list. Commas part them, and so do spaces where no word is English."""
    names: list[str] = []
    for part in re.split(r"[,;、\n]", unicodedata.normalize("NFKC", text)):
        words = part.split()
        is_one_name = (
            len(words) == 1 or re.search("[A-Za-z]", part) or _key(part) in _cards_by_key()
        )
        names += [" ".join(words)] if is_one_name else words
    return names


def _coded(text: str, month: str, place: str, name: str | None) -> int:
    if not (1 <= int(month) <= 12 and 1 <= int(place) <= 4):
        raise KoiKoiError(f"there is no card {shown(text)}: codes run from 1.1 to 12.4")
    card = 4 * (int(month) - 1) + int(place) - 1
    if name and card not in _cards_by_key().get(_key(name), ()):
        raise KoiKoiError(f"{shown(text)} contradicts itself: that code is {CARDS[card]}")
    return card


def _hint(key: str) -> str:
    close = difflib.get_close_matches(key, _cards_by_key(), n=1, cutoff=0.65)
    if not close:
        return "give a name such as 'moon', or month.number, such as 8.1"
    card, *others = (CARDS[card] for card in _cards_by_key()[close[0]])
    if any(other.month != card.month for other in others):
        return f"did you mean one such as {card.name.en!r}?"
    return f"did you mean {card.name.en!r} ({card.name.zh}, {card.name.ja})?"


def _key(name: str) -> str:
    unaccented = re.sub("[\u0300-\u036f]", "", unicodedata.normalize("NFKD", name.casefold()))
    return _FILLERS.sub("", unicodedata.normalize("NFC", unaccented).translate(_ONE_FORM))


@cache
def _cards_by_key() -> dict[str, tuple[int, ...]]:
    aliases: dict[str, list[int]] = defaultdict(list)
    names: dict[str, list[int]] = defaultdict(list)
    for card in CARDS:
        for key in _aliases(card):
            aliases[key].append(card.id)
        for key in set(map(_key, card.name)):
            names[key].append(card.id)
    # A card's own name wins: 雨 is the lightning, though it is also the willow's month.
    return {key: tuple(cards) for key, cards in (aliases | names).items()}


def _aliases(card: Card) -> set[str]:
    plants = [_key(word) for word in (*card.plant, *_PLANTS[card.month - 1].split())]
    motifs = [_key(word) for word in f"{_MOTIFS.get(card.code, '')} {_KINDS[card.kind]}".split()]
    pairs = [*product(plants, motifs), *product(motifs, plants)]
    return {*plants, *motifs, *map("".join, pairs)}
