import warnings

import numpy as np
import pytest

from koikoi_agents import duel, load
from koikoi_agents.network.champion import Champion
from koikoi_agents.network.weights import Weights
from koikoi_agents.search import SearchAgent
from koikoi_agents.search.worlds import Unseen
from koikoi_env import Game, KoiKoiError, Rules
from koikoi_env.core import state as at
from koikoi_env.core.cardsets import unpack
from koikoi_env.game.batch import GameBatch
from koikoi_env.game.view import view_of
from koikoi_training.launch.configs import load_config
from support import sampled_values

FILES = [path for folder in Champion.folders for path in sorted(folder.glob("*.safetensors"))]
SPECS = dict(
    zip(Champion.folders, ["champion-v1", "champion-v2", "champion-v3", "champion"], strict=True)
)


@pytest.mark.parametrize("path", FILES, ids=lambda path: f"{path.parent.name}/{path.stem}")
def test_each_champion_is_small_has_a_config_and_beats_greedy(path):
    (preset, objective), generation = path.stem.split("."), path.parent.name[len("champions") :]
    weights = Weights.load(path)
    config = load_config(f"champion{generation}-{preset}" + "-win" * (objective == "win"))
    assert path.stat().st_size <= 4_000_000
    assert (weights.rules, weights.objective) == (Rules.load(preset), objective)
    assert (config.rules, config.objective) == (weights.rules, objective)

    deals = 1000 // weights.rules.rounds
    with warnings.catch_warnings(action="error"):
        spec = f"{SPECS[path.parent]}:objective={objective}"
        result = duel(spec, "greedy", rules=preset, deals=deals, chunk=deals, workers=1)
    assert result.points_ci95[0] > 0
    assert result.to_dict()["settings"]["agents"][0]["fingerprint"] == weights.sha256


@pytest.mark.parametrize(
    ("spec", "rules", "trained_for"),
    [
        ("champion", {"base": "nintendo", "rounds": 3}, "nintendo"),
        ("champion", {"sake_cup": "wild"}, "standard"),
        ("champion:objective=win", "house", "koikoi-japan"),
        ("champion:preset=tournament", "house", "tournament"),
    ],
)
def test_under_other_rules_it_says_whose_weights_it_plays(spec, rules, trained_for):
    game = Game(rules, seed=0)
    with pytest.warns(UserWarning, match=f"trained for {trained_for}, not"):
        game.play(load(spec).act(game.view(game.player)))


def test_a_preset_without_weights_for_the_objective_is_refused():
    with pytest.raises(KoiKoiError, match="koikoi-japan"):
        load("champion:objective=win,preset=house")


@pytest.mark.filterwarnings("ignore:champion was trained")
def test_a_single_round_champion_plays_each_round_of_a_match_as_it_would_alone():
    champion, match = load("champion"), Game(Rules.load(rounds=8), seed=3)
    while not match.over:
        match.play(champion.act(match.view(match.player)))
    for played in match.history:
        alone = Game(deals=[played.deal])
        for action in played.actions:
            assert champion.act(alone.view(alone.player)) == action
            alone.play(action)


def test_another_number_of_single_rounds_is_what_it_was_trained_for():
    champion = load("champion")
    assert champion.is_trained_for(Rules.load(rounds=3, first_month=4))
    assert not champion.is_trained_for(Rules.load(rounds=3, starting_points=10))


def test_search_gains_where_it_leaves_the_policy_and_repeats_from_its_seed():
    plain = load("champion-v2")
    first, second = (SearchAgent(plain, 128, seed=5) for _ in range(2))
    moves, gains = 0, []
    for seed in range(12):
        game = Game(seed=seed)
        while not game.over:
            view, moves = game.view(game.player), moves + 1
            action, own = first.act(view), plain.act(view)
            assert seed or second.act(view) == action
            if action != own:  # Judged in other worlds than chose it.
                gains.append(np.subtract(*sampled_values(plain, view, [action, own], 512).mean(1)))
            game.play(action)
    assert 5 < len(gains) < 0.25 * moves
    assert np.mean(gains) > 0.1
    assert np.mean(np.greater(gains, 0)) > 0.75


def test_the_value_of_a_view_is_near_that_of_the_move_played():
    champion, games = load("champion"), GameBatch.dealt(Rules.load(), np.arange(12))
    views = games.views_in(np.arange(12))
    ahead = [sampled_values(champion, view, [champion.act(view)], 128).mean() for view in views]
    values = champion.value(views)
    assert np.abs(values - ahead).mean() < 0.3 * np.std(ahead)
    assert champion.value(games.views_in(np.array([5]))) == pytest.approx(values[5], abs=1e-4)


def test_likely_worlds_agree_with_the_view_and_avoid_months_that_the_opponent_declined():
    champion, rules = load("champion"), Rules.load()
    likely = uniform = 0
    for seed in range(15):
        game = Game(rules, seed)
        while not game.over:
            view = game.view(game.player)
            months = {card // 4 for card in unpack(view.packed.item(at.DECLINED + 1 - view.seat))}
            unseen = Unseen(view, np.random.default_rng(seed))
            for world in unseen.worlds(
                unseen.hands(8, champion.game_critic(rules).hand_odds(view))
            ):
                assert view_of(world, rules, view.seat) == view
                hand = unpack(world.item(at.HAND + 1 - view.seat))
                assert sorted([*hand, *world[-view.stock_size :]]) == list(view.unseen)
                likely += sum(card // 4 in months for card in hand)
                uniform += len(hand) * np.mean([card // 4 in months for card in view.unseen])
            game.play(champion.act(view))
    assert likely < 0.5 * uniform
