"""`GameBatch`, held to `Game`."""

import itertools
import random
from collections import Counter

import numpy as np
import pytest
from scipy.stats import chisquare

from koikoi_env import Game, GameBatch, IllegalMoveError, KoiKoiError, Rules, ViewBatch
from support import game_in_phase, positions, random_house_rules


def some_positions(rules, seeds):
    return [game.copy() for seed in seeds for game in positions(Game(rules, seed)) if not game.over]


@pytest.mark.parametrize("seed", range(12))
def test_it_plays_as_games_do_over_several_rounds(seed):
    rng = random.Random(seed)
    presets = [Rules.load(name, rounds=4) for name in Rules.presets()]
    rules = presets[seed] if seed < len(presets) else random_house_rules(rng)
    games = [Game(rules, 100 * seed + row) for row in range(12)]
    batch = GameBatch.of(games)
    while True:
        assert batch.over.tolist() == [game.over for game in games]
        assert batch.player.tolist() == [game.player for game in games]
        assert list(map(tuple, batch.scores)) == [game.scores for game in games]
        assert list(batch.views()) == [game.view(game.player) for game in games]
        row = rng.randrange(len(games))
        assert batch[row].current_round == games[row].current_round
        if batch.over.all():
            break
        batch.play(actions := [None if g.over else rng.choice(g.legal_actions()) for g in games])
        for game, action in zip(games, actions, strict=True):
            if not game.over:
                game.play(action)


def test_an_index_gives_a_copy():
    batch = GameBatch.of(Game(seed=seed) for seed in range(3))
    before = list(batch.views())
    for rows in slice(None), [2, 2, 0], np.array([True, False, True]), np.array([1]), []:
        part = batch[rows]
        assert list(part.views()) == [before[row] for row in np.arange(3)[rows]]
        part.play(part.views().action_masks().argmax(1))
    batch[-1].play(before[2].legal_actions()[0])
    batch.scores[:], batch.player[:] = 9, 9
    assert list(batch.views()) == before == [game.view(game.player) for game in batch]


@pytest.mark.parametrize("bad", [49, -1, 50, True, 1.5, None, "stop"])
def test_a_bad_action_moves_no_game(bad):
    batch = GameBatch.of(Game(seed=seed) for seed in range(3))
    before = list(batch.views())
    with pytest.raises(IllegalMoveError, match="game 2"):
        batch.play([*batch.views().action_masks().argmax(1)[:2], bad])
    with pytest.raises(IllegalMoveError, match="expected 3 actions"):
        batch.play(bad)
    assert list(batch.views()) == before


def test_what_cannot_be_a_batch_is_refused():
    deal, rules = Game(seed=0).current_round.deal, Rules.load(rounds=2)
    for games, message in [
        ([], "one game or more"),
        (Game(), "one game or more"),
        ([Game(), Game("small")], "game 1 has other rules"),
        ([Game(rules, deals=[deal, deal])], "deals to come"),
    ]:
        with pytest.raises(KoiKoiError, match=message):
            GameBatch.of(games)
    with pytest.raises(KoiKoiError, match=r"GameBatch\.of"):
        GameBatch(rules, np.arange(3))


@pytest.mark.parametrize("preset", ["standard", "nintendo", "small", "tiny"])
def test_samples_and_reshuffles_agree_with_what_was_known(preset):
    games = some_positions(Rules.load(preset, rounds=2), range(4))
    batch = GameBatch.of(games)
    sampled, reshuffled = batch.views().sample(1), batch.reshuffled(1)
    assert list(sampled.views()) == list(batch.views())
    for game, shuffled, world in zip(games, reshuffled, sampled, strict=True):
        assert [shuffled.view(seat) for seat in (0, 1)] == [game.view(seat) for seat in (0, 1)]
        for twin in shuffled, world:
            assert sorted(twin.current_round.deal.deck) == sorted(game.rules.deck)
            assert twin.current_round.actions == game.current_round.actions
    assert (batch.views().sample(1).states == sampled.states).all()


def test_a_sample_does_not_depend_on_the_hidden_cards():
    game = game_in_phase("pick")
    one, other = (GameBatch.of([each]).views() for each in (game, game.view(game.player).sample(5)))
    assert (one.sample(3).states == other.sample(3).states).all()


def test_hands_and_orders_of_the_stock_are_uniform():
    game = Game("small", seed=1, dealer=0)
    view, copies = game.view(0), GameBatch.of([game])[[0] * 4000]
    hands = Counter(world.view(1).hand for world in ViewBatch.of([view] * 4000).sample(0))
    assert len(hands) == len(list(itertools.combinations(view.unseen, view.hand_sizes[1])))
    tops = Counter(world.current_round.deal.stock[:2] for world in copies.reshuffled(0))
    assert len(tops) == view.stock_size * (view.stock_size - 1)
    assert min(chisquare(list(counts.values())).pvalue for counts in (hands, tops)) > 0.001
