import pytest

from koikoi_env import CARDS, KoiKoiError
from koikoi_env.cards.typed_names import cards_named, split_names


def codes(name):
    return " ".join(CARDS[card].code for card in cards_named(name))


def test_every_card_is_found_by_its_code_and_its_three_names():
    for card in CARDS:
        assert cards_named(card.code) == cards_named(str(card)) == (card.id,)
        twins = tuple(other.id for other in CARDS if other.name == card.name)
        for name in card.name:
            assert split_names(name) == [name]
            assert cards_named(name) == twins


@pytest.mark.parametrize(
    ("expected", "names"),
    [
        ("7.1", "荻間豬|荻间猪|イノシシ|Wild Boar|萩の猪|7-1|07.1|７．１|july animal"),
        ("1.1", "松上鹤|まつにつる|The Crane|matsu ni tsuru|crane and pine|1月光"),
        ("9.1", "菊上杯|Sake-Cup|cup|さかずき|ｻｶｽﾞｷ"),
        ("10.2", "枫上青短|紅葉青短|maple ribbon|October blue"),
        ("6.1", "chō|蝶"),
        ("8.1", "月|芒に月|满月"),
        ("11.4", "雨|willow chaff|鬼札"),
        ("11.1", "Rainman|柳间小野道风|雨光"),
        ("12.2 12.3 12.4", "桐カス|kiri kasu|December chaff"),
    ],
)
def test_aliases(expected, names):
    assert {name: codes(name) for name in names.split("|")} == dict.fromkeys(
        names.split("|"), expected
    )


@pytest.mark.parametrize(
    ("name", "message"),
    [
        ("pheonix", "did you mean 'phoenix'"),
        ("crysanthemum chaf", "did you mean 'chrysanthemum chaff'"),
        ("牡丹上胡蝶", "did you mean 'butterflies'"),
        ("qqq", "such as 8.1"),
        ("pine", "could be 1.1 crane, 1.2 pine red ribbon"),
        ("blue ribbon", "could be 6.2 peony blue ribbon"),
        ("13.1", "codes run from"),
        ("1.10", "codes run from"),
        ("8.2 moon", "that code is 8.2 geese"),
    ],
)
def test_refusals(name, message):
    with pytest.raises(KoiKoiError, match=message):
        cards_named(name)


def test_lists_in_one_string():
    assert split_names("sake cup, 8.1 8.2、松上鶴　梅上鶯，松 カス,") == [
        "sake cup", "8.1", "8.2", "松上鶴", "梅上鶯", "松 カス",
    ]  # fmt: skip
