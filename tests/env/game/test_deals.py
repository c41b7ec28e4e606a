"""Dealing: fair, fixed by the seed, and checked when given."""

import math

import numpy as np
import pytest
from scipy import stats

import oracle
from koikoi_env import Deal, Game, KoiKoiError, Rules
from koikoi_env.core import state as at
from koikoi_env.game.batch import GameBatch
from support import played_out, stacked_deal

DEALS = 60_000
LEVEL = 1e-4
GOOD = {
    "dealer": 0,
    "hands": [range(8), range(8, 16)],
    "field": range(16, 24),
    "stock": range(24, 48),
}


def dealt(rules="standard"):
    """First rounds from consecutive seeds, which is what users pass."""
    return GameBatch.dealt(Rules.load(rules), np.arange(DEALS)).states


def has_whole_month(packets):
    return ((packets[:, :, None] // 4 == np.arange(12)).sum(1) == 4).any(1)


def test_every_card_is_equally_likely_in_every_place():
    decks = dealt()[:, at.DECK :]
    assert (np.sort(decks) == np.arange(48)).all()
    counts = np.array([np.bincount(place, minlength=48) for place in decks.T])
    # Each deck fills every row and column once, which inflates the statistic by 48/47.
    statistic = stats.chisquare(counts.ravel()).statistic * 47 / 48
    assert LEVEL < stats.chi2.sf(statistic, 47**2) < 1 - LEVEL


def test_neighbouring_cards_and_seeds_are_unrelated():
    top, second = dealt()[:, -24:-22].T
    within = np.bincount(48 * top + second, minlength=48**2)[~np.eye(48, dtype=bool).ravel()]
    across = np.bincount(48 * top[::2] + top[1::2], minlength=48**2)
    assert stats.chisquare(within).pvalue > LEVEL
    assert stats.chisquare(across).pvalue > LEVEL


def test_the_first_dealer_is_drawn_by_lot_unless_fixed():
    assert stats.binomtest(int(dealt()[:, at.DEALER].sum()), DEALS).pvalue > LEVEL
    first, second = (Game(seed=1, dealer=seat).current_round.deal for seat in (0, 1))
    assert (first.dealer, second.dealer) == (0, 1)
    assert first.deck == second.deck


def test_only_what_the_rules_name_is_dealt_again():
    chance = (12 * math.comb(44, 4) - math.comb(12, 2)) / math.comb(48, 8)
    *hands, field = np.split(dealt()[:, at.DECK : -24], 3, axis=1)
    assert not has_whole_month(field).any()
    for hand in hands:
        assert stats.binomtest(int(has_whole_month(hand).sum()), DEALS, chance).pvalue > LEVEL
    packets = dealt("koikoi-japan")[:, at.DECK : -24].reshape(-1, 8)
    assert not has_whole_month(packets).any()


def test_cards_depend_on_the_seed_and_round_but_not_on_play():
    def decks(seed, play):
        game = played_out(Game(Rules.load(rounds=6), seed), play)
        return [each.deal.deck for each in game.history]

    assert decks(7, play=1) == decks(7, play=2)
    assert len({*decks(7, play=1), *decks(8, play=1)}) == 12


def test_given_deals_come_first_and_the_seed_deals_the_rest():
    rules, deals = Rules.load(rounds=3), [stacked_deal(dealer=1), stacked_deal("1.1", dealer=0)]
    given, seeded = played_out(Game(rules, 4, deals=deals)), played_out(Game(rules, 4))
    assert [each.deal for each in given.history[:2]] == deals
    assert given.history[2].deal.deck == seeded.history[2].deal.deck
    drawn = tuple(turn.drawn for turn in given.history[0].view(0).turns)
    assert drawn == deals[0].stock[: len(drawn)]


def test_seeds_of_any_size_deal_differently():
    seeds = [0, 2**63 - 1, 2**63, 2**64, 10**40, None, None]
    decks = {Game(seed=seed).current_round.deal.deck for seed in seeds}
    assert len(decks) == len(seeds)
    assert all(set(deck) == oracle.DECK for deck in decks)
    assert Game(seed=np.uint8(3)).current_round == Game(seed=3).current_round


def test_deals_that_play_alike_are_equal():
    turned = Deal(**GOOD | {"field": np.arange(23, 15, -1)})
    assert len({turned, Deal(**GOOD)}) == 1
    assert Deal(**GOOD | {"stock": range(47, 23, -1)}) != turned


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"dealer": 2}, "dealer must be"),
        ({"hands": [range(8)]}, "two lists"),
        ({"hands": None}, "two lists"),
        ({"hands": [range(7), range(7, 16)]}, "a hand must have 1 to 8 cards, not 9"),
        ({"hands": [range(7), range(8, 16)]}, "as many cards as the other, not 7 and 8"),
        ({"field": "16 17 18"}, "field must be a list"),
        ({"field": [0, *range(17, 24)]}, r"card 0 \(1.1 crane\) is dealt more than once"),
        ({"stock": range(25, 49)}, "a card in the stock .* not 48"),
        ({"stock": [24.5, *range(25, 48)]}, "a card in the stock .* not 24.5"),
    ],
)
def test_an_impossible_deal_is_refused(change, message):
    with pytest.raises(KoiKoiError, match=message):
        Deal(**GOOD | change)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"deals": [Deal(**GOOD)]}, "deal again"),
        ({"rules": "koikoi-japan", "deals": [stacked_deal("1.1 1.2 1.3 1.4")]}, "deal again"),
        ({"deals": [stacked_deal()] * 2}, "2 deals given, but rounds is 1"),
        ({"deals": [GOOD]}, "must be a Deal"),
        ({"deals": [stacked_deal()], "dealer": 1}, "other seat"),
        ({"dealer": 2}, "dealer must be"),
        ({"seed": -1}, "seed must be"),
        ({"seed": 0.5}, "seed must be"),
    ],
)
def test_an_impossible_game_is_refused(arguments, message):
    with pytest.raises(KoiKoiError, match=message):
        Game(**arguments)


def test_the_dealer_and_deals_are_read_before_they_are_compared():
    deal = Game(seed=0, dealer=1).current_round.deal
    assert Game(deals=deal, dealer="1").current_round.deal == deal
    with pytest.raises(KoiKoiError, match="deal 1 must be a Deal, not 5"):
        Game(deals=5)
