"""Other decks and home-made yaku, from the file to every place that shows or plays them."""

import pickle
import random

import numpy as np
import pytest

import koikoi_agents
from koikoi_env import Deal, Game, KoiKoiError, Rules, read_records
from koikoi_env.display.scoring import ending, payment_factors, wild_card, yaku_progress
from koikoi_env.display.text import describe_round
from koikoi_env.pictures import draw_table
from koikoi_env.position import view_from_table
from support import SMALL_PRESETS, played_out, positions, random_house_rules, stacked_deal

GRASS = {"yaku": {"grass": {"cards": ["4.2", "5.2", "7.2"]}}, "points": {"grass": 3}}


def own(**row):
    return {"yaku": {"x": {"cards": ["moon", "crane"]} | row}, "points": {"x": 1}}


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"deck": range(39)}, "deck has 39 cards, but hand_size 8 and field_size 8 take 40"),
        ({"deck": [*range(47), "1.1"]}, "deck: 1.1 crane is given twice"),
        ({"deck": ["mooon"]}, "deck: unknown card 'mooon'; did you mean 'moon'"),
        ({"deck": [48]}, "deck: a card must be a whole number from 0 to 47"),
        ({"deck": 8}, "deck: expected a list of cards"),
        ({"hand_size": 0}, "hand_size must be a whole number from 1 to 8"),
        (own(cards=[]), "yaku.x has no cards"),
        (own(cards=["pine chaff"]), "name of 1.3 and 1.4: say which by code"),
        (own(needed=3), "yaku.x.needed is 3, but only 2 cards"),
        (own(month_only=True), "yaku.x.needed is 2, but only 1 cards"),
        (own(spoiled_by=["moon"]), "can never be made"),
        (own(requires=["deer"]), "not among its cards"),
        (own(requires=["moon", "crane"], needed=1), "needed is 1, but it requires 2"),
        (own(replaces=["x"]), "replaces itself"),
        (own(replaces=["animal"]), "did you mean 'animals'"),
        (own(replaces=["lucky_hand"]), "unknown yaku in yaku.x.replaces"),
        (own(neded=1), "did you mean 'needed'"),
        (own(points=1), r"belongs in the \[points\] table"),
        (own(name="two\nlines"), "must be a line"),
        ({"yaku": GRASS["yaku"]}, "yaku.grass has no points"),
        ({"points": GRASS["points"]}, r"also needs its \[yaku.KEY\] table"),
        ({"yaku": {"lucky_hand": {"cards": [1]}}}, "made by no cards"),
        ({"yaku": {"<b>": {"cards": [1]}}}, "letters, digits and _"),
        ({"yaku": {f"y{n}": {"cards": [1]} for n in range(43)}}, "at most 60 yaku"),
    ],
)
def test_rules_that_cannot_be_dealt_or_scored_are_refused(changes, message):
    with pytest.raises(KoiKoiError, match=message):
        Rules.load(**changes)


def test_cards_can_be_given_in_any_form():
    forms = [13, 17, 25], "4.2,5.2,7.2", [4.2, 5.2, 7.2], "13 17 25", "[藤上短冊, 5.2, '萩に短冊']"
    made = {Rules.load(**GRASS | {"yaku": {"Grass": {"cards": form}}}) for form in forms}
    assert made == {Rules.load(**GRASS)}
    assert Rules.load(deck=range(47, -1, -1), yaku={"birds": {}}) == Rules.load()


def test_a_pile_of_names_is_scored_only_if_it_is_clear():
    assert Rules.load("small").score(["pampas chaff", "pampas chaff", "cherry chaff"]).total == 1
    with pytest.raises(KoiKoiError, match="say which by code"):
        Rules.load(**own(cards=["8.3"])).score(["pampas chaff"])
    with pytest.raises(KoiKoiError, match="crane is not in the deck"):
        Rules.load("small").score([0])


def test_a_pile_of_ids_is_a_set_whatever_holds_them():
    assert Rules.load().score(np.array([8, 32, 32])) == Rules.load().score([8, 32, 32])


def test_rules_come_back_whole_from_every_form(tmp_path):
    rng = random.Random(0)
    for rules in [*map(Rules.load, Rules.presets()), *(random_house_rules(rng) for _ in range(8))]:
        (tmp_path / "r.toml").write_text(rules.to_toml(), encoding="utf-8")
        assert Rules.load(tmp_path / "r.toml") == rules == pickle.loads(pickle.dumps(rules))
        game = played_out(Game(rules, 1))
        game.save(tmp_path / "game.jsonl", overwrite=True)
        [record] = read_records(tmp_path / "game.jsonl")
        assert (record.rules, record.replay().history) == (rules, game.history)


def test_a_name_says_what_differs():
    assert (
        Rules.load(**GRASS).name == "standard with points.grass=3, yaku.grass.cards=[4.2 5.2 7.2]"
    )
    assert [Rules.load(name).name for name in SMALL_PRESETS] == list(SMALL_PRESETS)


def test_a_deal_must_fit_the_rules():
    with pytest.raises(KoiKoiError, match="hands of 8 cards, but these rules deal 2"):
        Game("tiny", deals=[stacked_deal()])
    with pytest.raises(KoiKoiError, match="crane, which is not in the deck"):
        Game("tiny", deals=[Deal(0, ([28, 29], [30, 31]), [], [32, 33, 34, 0])])
    pairs = stacked_deal(field="1.1 1.2 2.1 2.2 3.1 3.2 4.1 4.2")
    with pytest.raises(KoiKoiError, match="four pairs on the field"):
        Game(Rules.load(redeal_four_pairs_on_field=True), deals=[pairs])


def test_baselines_play_any_rules():
    rng = random.Random(1)
    specs = "greedy", "heuristic", "montecarlo:worlds=2", "ismcts:playouts=24"
    agents = list(map(koikoi_agents.load, specs))
    for rules in [*map(Rules.load, SMALL_PRESETS), *(random_house_rules(rng) for _ in range(25))]:
        for game in positions(Game(rules, 2)):
            view = game.view(game.player)
            assert game.over or {agent.act(view) for agent in agents} <= set(game.legal_actions())


@pytest.mark.parametrize("spec", ["heuristic", "montecarlo:worlds=30"])
def test_baselines_go_for_a_new_yaku(spec):
    rules = Rules.load(yaku={"x": {"cards": ["2.3", "2.4"]}}, points={"x": 50})
    deal = stacked_deal("2.3 1.1", "2.1 2.2 1.3 1.4", "2.4 1.2")
    assert koikoi_agents.load(spec).act(Game(rules, deals=[deal]).view(0)) == 6


def test_sampled_games_replay_and_views_are_shown_under_any_rules():
    rng, endings = random.Random(2), set()
    for seed in range(60):
        rules = Rules.load(random_house_rules(rng), rounds=1)
        for game in positions(Game(rules, seed), seed):
            view = game.view(game.player)
            if not game.over and rng.random() < 0.2:
                assert view.sample(seed).record().replay().view(view.seat) == view
                assert str(view.legal_actions()[0]) in view.to_text()
        [finished], paid = game.history, max(game.scores)
        winner = game.scores.index(paid)
        endings.add(ending(view))
        assert sum(row.points for row in yaku_progress(view, winner)) == view.totals[winner]
        if ending(view) in ("stop", "held_yaku"):
            total = view.totals[winner]
            for _, times, plus in payment_factors(
                rules, total, view.calls[winner], view.calls[1 - winner]
            ):
                total = total * times + plus
            assert total == paid
            assert f"is paid {paid} point" in describe_round(finished)
    assert endings >= {"stop", "held_yaku", "dealer_privilege", "draw"}
    assert draw_table(view).size == (960, 720)


def test_a_wild_cup_says_what_it_stands_for():
    deal = stacked_deal("9.1", "1.1", "9.3 2.3 4.3 5.3 6.3 7.3 10.3 12.3", "11.4")
    game = Game(Rules.load(sake_cup="wild"), deals=[deal])
    game.play(32)
    assert (wild_card(game.view(0), 0), wild_card(game.view(0), 1)) == (8, None)


def test_a_position_on_a_small_deck_is_checked_and_can_be_played_on():
    position = {"rules": "small", "hand": "8.1", "field": "3.3 9.2", "pile": "3.1 3.4"}
    view = view_from_table(position | {"opponent_pile": "9.3 9.4"})
    assert (view.dealer, view.stock_size, view.unseen) == (0, 4, (9, 29, 30, 31, 32))
    for seed in range(10):
        game = view.sample(seed)
        assert game.view(0) == view
        assert played_out(game).over
    with pytest.raises(KoiKoiError, match="began from a typed position"):
        game.record()
    with pytest.raises(KoiKoiError, match=r"does not have 1\.3"):
        view_from_table(position | {"opponent_pile": "1.3 1.4"})
