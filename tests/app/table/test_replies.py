import json
import random
import re
from pathlib import Path
from typing import get_args

import pytest

import koikoi_app.table
from koikoi_agents.analysis.advice import UNITS, Advice, Choice, Loss
from koikoi_app.table import replies
from koikoi_app.table.match import Match, Setup, Waiting
from koikoi_app.table.rulebook import rulebook
from koikoi_env import Deal, Game, Rules
from koikoi_env.display.scoring import ExactEnding
from support import random_house_rules
from table_page import FOUR_PAIRS, PLAIN_HAND, WHOLE_MONTH, is_over, lucky_match, play_until

STATIC = Path(koikoi_app.table.__file__).with_name("static")
PLACES = "hand", "other_hand_size", "field", "pending", "stock_size", "piles"


class Script:
    """Takes both seats' actions from one source."""

    def __init__(self, choose):
        self.act = choose


def told(game, choose):
    """Everything that the page is told in a match."""
    match = Match(Setup("script", game.rules, 0, 0, 0, {}), game, Script(choose))
    told = [(replies.standing(match), [])]
    while match.waiting is not Waiting.NOBODY:
        before = match.view
        match.play(choose(before)) if match.waiting is Waiting.PERSON else match.advance()
        told.append((replies.standing(match), replies.frames(before, match.view)))
    return told


def at_random(seed):
    chance = random.Random(seed)
    return lambda view: chance.choice(view.legal_actions())


@pytest.mark.parametrize("preset", ["standard", "house", "koikoi-japan"])
@pytest.mark.parametrize("seed", range(6))
def test_replies_depend_on_neither_hidden_cards_nor_the_seed(preset, seed):
    game = Game(Rules.load(preset, rounds=1), seed)
    original = told(game, at_random(seed))
    (played,) = game.history
    deal, hidden = played.deal, played.view(0).unseen
    other = dict(zip(hidden, [*hidden[1:], hidden[0]], strict=True))
    hand, stock = (
        [other.get(card, card) for card in cards] for cards in (deal.hands[1], deal.stock)
    )
    twin = Deal(dealer=deal.dealer, hands=(deal.hands[0], hand), field=deal.field, stock=stock)
    actions = iter(played.actions)
    assert twin != deal
    assert told(Game(game.rules, seed + 100, deals=[twin]), lambda _: next(actions)) == original


def test_frames_keep_48_cards_and_end_on_the_real_table():
    kinds = set()
    for standing, frames in told(Game(Rules.load("house", rounds=6), 1), at_random(1)):
        for frame in frames:
            kinds.add(frame["event"]["kind"])
            hand, other_hand, field, pending, stock, piles = map(frame["table"].get, PLACES)
            seen = {*hand, *field, *piles[0], *piles[1], pending} - {None}
            assert len(seen) + other_hand + stock == 48
        if frames:
            assert [frames[-1]["table"][key] for key in PLACES] == [
                standing["table"][key] for key in PLACES
            ]
    assert kinds == {"play", "draw", "capture", "collect", "discard", "call"}


def test_rounds_won_by_lucky_hands_are_each_shown():
    rest = list(range(16, 48))
    hands = [0, 1, 2, 3, 4, 8, 12, 13], [5, 6, 7, 9, 10, 11, 14, 15]
    deal = Deal(dealer=0, hands=hands, field=rest[::4], stock=[n for n in rest if n % 4])
    game = Game(Rules.load("nintendo", rounds=2), deals=[deal, deal])
    first, second = (standing for standing, _ in told(game, None))
    assert (first["waiting"], first["paid"]) == ("next_round", [(6, -6)])
    assert (second["waiting"], second["table"]["scores"]) == ("nobody", (12, -12))
    assert {"winner": 0, "payment": 6, "yaku": {"lucky_hand": 6}}.items() <= first["result"].items()


@pytest.mark.parametrize(
    ("hands", "shown"),
    [
        ((PLAIN_HAND, WHOLE_MONTH), ((), (0, 1, 2, 3))),
        ((PLAIN_HAND, FOUR_PAIRS), ((), tuple(FOUR_PAIRS))),
        ((WHOLE_MONTH, PLAIN_HAND), ((0, 1, 2, 3), ())),
        ((FOUR_PAIRS, WHOLE_MONTH), (tuple(FOUR_PAIRS), (0, 1, 2, 3))),
    ],
)
def test_a_lucky_hand_shows_the_cards_that_make_it_and_no_others(hands, shown):
    assert replies.standing(lucky_match(*hands))["table"]["lucky_cards"] == shown


def test_no_move_has_a_ring_below_one_that_has_none():
    gaps = Loss(0, 0, False), Loss(0.1, 0.1, False), Loss(0.5, 0.1, True), Loss(0.6, 0.3, False)
    choices = [Choice(action, -loss.value, loss) for action, loss in enumerate(gaps)]
    assert replies.hint("champion", Advice(choices, "points", True))["close"] == [1]


def test_every_point_of_a_payment_is_explained_under_any_rules():
    chance, causes = random.Random(0), set()
    for seed in range(40):
        rules = Rules.load(random_house_rules(chance), rounds=2)
        assert Rules.load(json.loads(json.dumps(rulebook(rules)["rules"]))) == rules
        match = Match(
            Setup("script", rules, 0, 0, 0, {}), Game(rules, seed), Script(at_random(seed))
        )
        play_until(match, is_over)
        result, rows = replies.standing(match)["result"], {y.key: y for y in rules.yaku_table}
        for key, points in result["yaku"].items():
            cards, base = result["parts"][key].values()
            further = len(cards) - rows[key].needed
            assert further >= 0
            assert rows[key].grows_with or points == base + rows[key].each_more * further
        points = sum(result["yaku"].values())
        for factor in result.get("factors", ()):
            points = points * factor["times"] + factor["plus"]
            causes.add(factor["cause"])
        assert points == result["payment"]
    assert len(causes) >= 4


def test_every_offered_rulebook_reads_back_as_its_rules(maker):
    for name, offered in replies.catalogue(maker)["rulebooks"].items():
        assert Rules.load(json.loads(json.dumps(offered["rules"]))) == Rules.load(name)


def phrases(name):
    return json.loads((STATIC / f"text/{name}.json").read_bytes())


def blanks(phrase):
    return set(re.findall(r"{\w+}", phrase))


def test_both_languages_have_every_phrase(maker):
    english, chinese, catalogue = phrases("en"), phrases("zh"), replies.catalogue(maker)
    for key, phrase in english.items():
        assert blanks(phrase) == blanks(chinese[key]), key

    # In English, the options' choices and the yaku are described by the engine's own tables.
    options = set()
    for key, option in catalogue["options"].items():
        options |= {f"option.{key}.{choice}" for choice in option["choices"]}
    assert {key for key in chinese.keys() - english if not key.startswith("yaku.")} == options

    source = "".join(
        path.read_text("utf-8") for path in [*STATIC.rglob("*.js"), *STATIC.glob("*.html")]
    )
    used = set(re.findall(r'(?:say\(|data-text=|data-label=)"([^"]+)"', source))
    used |= {f"option.{key}" for key in catalogue["options"]}
    used |= {f"agent.{name}" for name in catalogue["opponents"]}
    used |= {f"preset.{name}" for name in catalogue["presets"]}
    used |= {f"factor.{cause}" for cause in catalogue["options"]["koikoi_bonus"]["choices"]}
    used |= {f"result.ending.{ending}" for ending in get_args(ExactEnding)}
    used |= {f"hint.{unit}" for unit in UNITS}
    assert used <= set(chinese)
    assert {key for key in used if not key.startswith("yaku.")} <= set(english)


def test_every_refusal_that_a_page_can_meet_has_its_chinese():
    source = "".join((STATIC.parent / f"{name}.py").read_text() for name in ("match", "session"))
    refusals = re.findall(r'(?:KoiKoiError\(|CONFLICT, )"([^"]+)"', source)
    never_from_the_page = {"the request must name a revision", "rules must be an object of options"}
    assert set(refusals) - set(phrases("zh-messages")) == never_from_the_page
    for english, chinese in phrases("zh-messages").items():
        assert blanks(chinese) <= blanks(english)
