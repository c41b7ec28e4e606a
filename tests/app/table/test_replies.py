import json
import random
import re
from pathlib import Path

import pytest

import koikoi_app.table
from koikoi_app.table import replies
from koikoi_app.table.match import Match, Waiting
from koikoi_env import Deal, Game, Rules

STATIC = Path(koikoi_app.table.__file__).with_name("static")
PLACES = "hand", "other_hand_size", "field", "pending", "stock_size", "piles"


class Script:
    """Takes both seats' actions from one source."""

    def __init__(self, choose):
        self.act = choose


def told(game, choose):
    """Everything that the page is told in a match."""
    match = Match(game, Script(choose), "script")
    told = [(replies.standing(match), [])]
    while match.waiting is not Waiting.NOBODY:
        before = match.view
        match.play(choose(before)) if match.waiting is Waiting.PERSON else match.advance()
        told.append((replies.standing(match), replies.frames(before, match.view)))
    return told


def at_random(seed):
    chance = random.Random(seed)
    return lambda view: chance.choice(view.legal_actions())


@pytest.mark.parametrize("seed", range(8))
def test_replies_depend_on_neither_hidden_cards_nor_the_seed(seed):
    game = Game("standard", seed)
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
    assert told(Game("standard", seed + 100, deals=[twin]), lambda _: next(actions)) == original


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
    assert first["result"] == {"winner": 0, "payment": 6, "yaku": {"lucky_hand": 6}}


def test_both_languages_have_every_phrase(host):
    english, chinese = (json.loads((STATIC / f"text/{n}.json").read_bytes()) for n in ("en", "zh"))
    # In English the yaku are described by the engine's own table.
    assert set(chinese) == {*english, *(f"yaku.{yaku.key}" for yaku in Rules.load().yaku_table)}
    for key, phrase in english.items():
        assert set(re.findall(r"{\w+}", phrase)) == set(re.findall(r"{\w+}", chinese[key])), key

    source = "".join(
        path.read_text("utf-8") for path in [*STATIC.rglob("*.js"), STATIC / "index.html"]
    )
    used = set(re.findall(r'(?:say\(|data-text=|data-label=)"([^"]+)"', source))
    catalogue = replies.catalogue(host)
    used |= {f"agent.{name}" for name in catalogue["opponents"]}
    used |= {f"preset.{name}" for name in catalogue["presets"]}
    for key, option in catalogue["options"].items():
        used |= {f"option.{key}", *(f"option.{key}.{choice}" for choice in option["choices"])}
    assert used <= set(english)
