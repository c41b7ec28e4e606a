"""The quick bounds that spare the network's inputs from scoring every capture."""

import random

import pytest

from koikoi_env.core.cardsets import months_with, pack, unpack
from koikoi_env.core.yaku import best_total, may_score
from support import random_house_rules, random_rules


@pytest.mark.parametrize("least", [-9, 0, 1, 2, 3, 4, 5, 49])
def test_months_with_counts_each_month_apart(least):
    rng = random.Random(least)
    for size in range(49):
        cards = rng.sample(range(48), size)
        months = [card // 4 for card in cards]
        expected = [card for card in range(48) if months.count(card // 4) >= least]
        assert list(unpack(months_with(pack(cards), least))) == expected


@pytest.mark.parametrize("draw_rules", [random_rules, random_house_rules])
def test_the_sieve_stops_many_cards_and_none_that_scores(draw_rules):
    rng, scoring, stopped = random.Random(0), 0, 0
    for _ in range(60):
        rules = draw_rules(rng)
        for size in range(12):
            cards, month = rng.sample(range(48), 48), rng.randint(1, 12)
            pile, field = pack(cards[:size]), cards[size : size + 12]
            passed = may_score(rules.packed, pile, pack(field), month)
            for card in cards[size + 12 :]:
                gained = pack([card, *(lying for lying in field if lying // 4 == card // 4)])
                total, _ = best_total(rules.packed, pile | gained, month, 0)
                assert passed >> card & 1 or not total
                scoring += total > 0
                stopped += not passed >> card & 1
    assert min(scoring, stopped) > 1000
