"""A seat learns nothing of hidden cards, and samples them without bias."""

import itertools
import pickle
import random
from collections import Counter

import numpy as np
import pytest
from scipy import stats

import oracle
from koikoi_env import Deal, Game, KoiKoiError, Rules
from koikoi_env.core import state as at
from koikoi_env.core.cardsets import unpack
from koikoi_env.game.batch import GameBatch
from support import PRESETS, game_in_phase, oracle_for, played_out, positions, stacked_deal

LEVEL = 1e-4


def could_be_played(rules, hand):
    lucky = rules.points["lucky_hand"] and oracle.is_lucky(hand)
    return not lucky and not oracle.is_dealt_again(rules.to_dict(), [hand], [])


def with_other_hidden_cards(game, seat, rng):
    """The same actions, from another seed and a deal that differs only where `seat` cannot see."""
    rounds = [*game.history, *filter(None, [game.current_round])]
    deal, hidden = rounds[-1].deal, game.view(seat).unseen
    while True:
        swap = dict(zip(hidden, rng.sample(hidden, len(hidden)), strict=True))
        hands = [[swap.get(card, card) for card in hand] for hand in deal.hands]
        if could_be_played(game.rules, hands[1 - seat]):
            break
    changed = Deal(deal.dealer, hands, deal.field, [swap.get(card, card) for card in deal.stock])
    assert changed != deal
    deals = [*(each.deal for each in rounds[:-1]), changed]
    twin = Game(game.rules, rng.randrange(2**63), deals=deals)
    for each in rounds:
        for action in each.actions:
            twin.play(action)
    return twin


def all_that_is_given(game, seat):
    view = game.view(seat)
    batch = GameBatch.dealt(game.rules, np.zeros(1, np.int64))
    batch.states[0] = game.packed
    in_batch = batch.views_in(np.arange(1)).packed.tobytes() if seat == game.player else None
    world = None if game.over else view.sample(1).packed.tobytes()
    return pickle.dumps(view), [array.tobytes() for array in view.observe()], in_batch, world


@pytest.mark.parametrize("preset", PRESETS)
def test_changing_hidden_cards_changes_nothing_that_a_seat_is_given(preset):
    rules, rng, met = Rules.load(preset, rounds=2), random.Random(0), Counter()
    # Both seats, on turn and off, in the four live phases; then both seats at the end.
    for seed in itertools.takewhile(lambda _: len(met) < 18 or min(met.values()) < 4, range(99)):
        for game in positions(Game(rules, seed), seed):
            for seat in (0, 1):
                case = seat, game.packed[at.PHASE], not game.over and game.player == seat
                if met[case] < 12 and rng.random() < 0.5 and not ended_by_luck(game):
                    met[case] += 1
                    twin = with_other_hidden_cards(game, seat, rng)
                    assert all_that_is_given(twin, seat) == all_that_is_given(game, seat)
    assert len(met) == 18


def ended_by_luck(game):
    return game.over and not game.history[-1].actions


def test_a_view_holds_no_way_back_to_the_game():
    view = game_in_phase("pick").view(0)
    [from_batch, _] = GameBatch.dealt(view.rules, np.arange(2)).views_in(np.arange(2))
    assert view.__slots__ == ("packed", "rules")
    assert view.packed.base is None
    assert from_batch.packed.base is None


@pytest.mark.parametrize("preset", PRESETS)
def test_a_sampled_world_agrees_with_everything_public(preset):
    rules = Rules.load(preset, rounds=1)
    for seed in range(5):
        for game in positions(Game(rules, seed), seed):
            for seat in () if game.over else (0, 1):
                view = game.view(seat)
                world = view.sample(seed)
                assert world.view(seat) == view
                assert world.current_round.actions == game.current_round.actions
                # It is a real game: its deal and actions lead to it, and it plays on by the rules.
                naive = oracle_for(world)
                for action in played_out(world).history[0].actions:
                    naive.play(action)
                assert (naive.legal, naive.scores) == ([], world.scores)


def test_a_sampled_world_plays_the_rest_of_the_match_with_its_own_deals():
    game = Game(Rules.load(rounds=3), 1)
    game = next(game for game in positions(game) if game.history)
    view = game.view(0)
    worlds = [played_out(view.sample(seed)) for seed in (1, 1, 2)]
    assert worlds[0].history == worlds[1].history
    assert len({each.history[-1].deal.deck for each in [*worlds, played_out(game)]}) == 3
    assert worlds[0].scores[0] == view.scores[0] + sum(each.points[0] for each in worlds[0].history)
    with pytest.raises(KoiKoiError, match="over"):
        game.view(0).sample()


def test_sampled_hands_and_stocks_are_uniform():
    view = game_in_phase("decide").view(0)
    worlds = np.array([view.sample(seed).packed for seed in range(3000)])
    unseen = list(view.unseen)
    hands = [card for bits in worlds[:, at.HAND + 1].tolist() for card in unpack(bits)]
    for sample in (hands, worlds[:, -view.stock_size], worlds[:, -1]):
        counts = np.bincount(sample, minlength=48)
        assert counts[unseen].sum() == len(sample)
        assert stats.chisquare(counts[unseen]).pvalue > LEVEL


@pytest.mark.parametrize(
    ("options", "ruled_out"),
    [
        ({}, False),
        ({"redeal_four_in_hand": True}, True),
        ({"points.lucky_hand": 6}, True),
    ],
)
def test_a_hand_that_would_not_have_been_played_is_never_sampled(options, ruled_out):
    """Seat 1 has shown three Januaries. The fourth may be in its hand only if the rules allow."""
    view = after_showing("1.1 1.2 1.3", "2.1 3.1 4.1 5.1 6.1", options)
    check_sampled_hands(view, oracle.cards("1.4")[0], ruled_out)


@pytest.mark.parametrize(
    ("options", "ruled_out"),
    [({"redeal_four_in_hand": True}, False), ({"points.lucky_hand": 6}, True)],
)
def test_a_fourth_pair_is_never_sampled_if_it_would_have_been_paid(options, ruled_out):
    view = after_showing("1.1 1.2 2.1 2.2 3.1 3.2 4.1", "5.1", options, last="4.2")
    check_sampled_hands(view, oracle.cards("4.2")[0], ruled_out)


def after_showing(shown, others, options, last="1.4"):
    """Seat 0's view once seat 1 has played seven cards, while `last` lies under the stock."""
    hand = f"{shown} {others}"
    deal = stacked_deal(other_hand=hand, stock=last, dealer=1)
    deal = Deal(1, deal.hands, deal.field, deal.stock[::-1])
    off = {f"points.{key}": 0 for key in Rules.load().points}
    game, plays = Game(Rules.load(**off | options), deals=[deal]), iter(oracle.cards(hand))
    while game.view(0).hand_sizes[1] > 1:
        from_hand = game.player == 1 and game.view(1).phase == "play"
        game.play(next(plays) if from_hand else game.legal_actions()[0])
    return game.view(0)


def check_sampled_hands(view, card, ruled_out):
    played = [turn.played for turn in view.turns if turn.seat == 1]
    possible = {last for last in view.unseen if could_be_played(view.rules, [*played, last])}
    counts = Counter(view.sample(seed).view(1).hand[0] for seed in range(500))
    assert card in view.unseen
    assert (card not in possible) == ruled_out
    assert set(counts) == possible
    assert stats.chisquare(list(counts.values())).pvalue > LEVEL
