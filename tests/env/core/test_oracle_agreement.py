"""The kernels against the naive implementation: every legal action, payment and dealer."""

import random
from dataclasses import astuple

import numpy as np
import pytest

import oracle
from koikoi_env import Game, Rules
from koikoi_env.core.cardsets import unpack
from koikoi_env.core.options import KOIKOI_BONUSES
from koikoi_env.game.batch import GameBatch
from support import (
    PRESETS,
    SMALL_PRESETS,
    bold_action,
    oracle_for,
    positions,
    random_house_rules,
    random_rules,
)


def check_game(rules, seed):
    """Play `Game` beside the oracle, and return the oracle's (player, legal, action, score)s."""
    game, rng, trace = Game(rules, seed), random.Random(seed), []
    naive = oracle_for(game)
    while naive.legal:
        player, legal = naive.round.player, naive.legal
        assert (game.player, game.legal_actions()) == (player, legal), (rules, seed)
        action = bold_action(legal, rng)
        game.play(action)
        naive.play(action)
        assert game.scores == naive.scores, (rules, seed)
        trace.append((player, legal, action, naive.scores[0]))
    assert game.over
    assert game.scores == naive.scores
    rounds = [(each.view(0).dealer, each.points) for each in game.history]
    assert rounds == [(each.dealer, each.points) for each in naive.history], (rules, seed)
    assert all(abs(each.points[0]) <= rules.max_payment for each in naive.history)
    return trace


def check_games(rules, seeds):
    """Check `Game` on each seed, then a `GameBatch` on all of them at once."""
    traces = [check_game(rules, seed) for seed in seeds]
    batch = GameBatch.dealt(rules, np.array(seeds))
    for move in range(max(map(len, traces))):
        rows = np.flatnonzero(~batch.over)
        assert rows.tolist() == [row for row, trace in enumerate(traces) if move < len(trace)]
        players, legal, actions, scores = zip(*(traces[row][move] for row in rows), strict=True)
        assert tuple(view.seat for view in batch.views_in(rows)) == players
        assert tuple(list(unpack(bits)) for bits in batch.legal(rows).tolist()) == legal
        batch.play_in(rows, actions)
        assert tuple(batch.scores_of(np.zeros(len(seeds), int))[rows]) == scores
    assert batch.over.all()


@pytest.mark.parametrize("preset", PRESETS)
def test_single_rounds(preset):
    check_games(Rules.load(preset, rounds=1), range(2000))


@pytest.mark.parametrize("preset", PRESETS)
def test_matches(preset):
    check_games(Rules.load(preset, rounds=14), range(2000, 2015))


def test_matches_under_random_options():
    rng = random.Random(1)
    for first in range(0, 1000, 4):
        check_games(random_rules(rng), range(first, first + 4))


@pytest.mark.parametrize("preset", SMALL_PRESETS)
def test_small_decks(preset):
    check_games(Rules.load(preset), range(300))


def test_matches_on_random_decks_and_yaku_tables():
    rng = random.Random(4)
    for first in range(0, 450, 3):
        check_games(random_house_rules(rng), range(first, first + 3))


def test_piles_under_random_yaku_tables():
    rng = random.Random(5)
    for _ in range(100):
        rules = random_house_rules(rng)
        table = rules.to_dict()
        assert Rules.load(table) == rules
        for size in range(0, len(rules.deck) + 1, 3):
            pile, month, calls = rng.sample(rules.deck, size), rng.randint(1, 12), rng.randint(0, 2)
            score = rules.score(pile, month, calls)
            expected = oracle.total(table, pile, month, calls)
            assert score.total == sum(score.yaku.values()) == expected, (rules, pile, month, calls)
            assert score.total <= rules.max_payment


def test_piles_of_every_size_under_random_options():
    """Play seldom reaches five brights or both sets of ribbons; a random pile often does."""
    rng = random.Random(2)
    for _ in range(150):
        rules = random_rules(rng)
        table = rules.to_dict()
        for size in range(0, 49, 2):
            pile, month, calls = rng.sample(range(48), size), rng.randint(1, 12), rng.randint(0, 2)
            expected = oracle.total(table, pile, month, calls)
            assert rules.score(pile, month, calls).total == expected, (rules, pile, month, calls)


def test_views_show_the_oracles_table():
    rng = random.Random(3)
    for seed in range(40):
        game = Game((random_house_rules if seed % 2 else random_rules)(rng), seed)
        naive = oracle_for(game)
        while not game.over:
            for seat in (0, 1):
                check_view(game.view(seat), seat, naive)
            action = bold_action(naive.legal, rng)
            game.play(action)
            naive.play(action)


def check_view(view, seat, naive):
    table = naive.round
    assert (view.seat, view.player, view.dealer) == (seat, table.player, table.dealer)
    assert (view.round, view.month) == (len(naive.history) + 1, table.month)
    assert view.scores == naive.scores
    assert view.legal_actions() == (naive.legal if seat == table.player else [])
    deciding = oracle.STOP in naive.legal
    assert view.phase == ("decide" if deciding else "play" if table.pending is None else "pick")
    assert view.pending == table.pending
    assert list(view.hand) == sorted(table.hands[seat])
    assert list(view.field) == sorted(table.table)
    assert list(map(list, view.piles)) == list(map(sorted, table.piles))
    assert list(view.unseen) == sorted([*table.hands[1 - seat], *table.stock])
    assert view.hand_sizes == tuple(map(len, table.hands))
    assert view.stock_size == len(table.stock)
    assert list(view.calls) == table.calls
    assert list(view.turns) == list(map(astuple, table.turns))
    for owner in (0, 1):
        total, calls = table.total(owner), (table.calls[owner], table.calls[1 - owner])
        assert view.totals[owner] == total
        assert view.stakes[owner] == oracle.payment(table.rules, total, *calls)


@pytest.mark.parametrize("bonus", KOIKOI_BONUSES)
def test_rounds_with_many_calls(bonus):
    """Random play hardly ever makes the fourth call, where `own_calls` starts to multiply."""
    rules = Rules.load("house", koikoi_bonus=bonus, sake_cup="wild", double_from=12)
    long_rounds = 0
    for seed in range(300):
        game = Game(rules, seed)
        while not game.over:
            game.play(game.legal_actions()[-1] if game.view(0).phase == "decide" else best(game))
        [finished] = game.history
        if max(finished.view(0).calls) >= 4:
            long_rounds += any(finished.points)
            naive = oracle.Match(rules.to_dict(), lambda _, deal=finished.deal: deal)
            for action in finished.actions:
                naive.play(action)
            assert naive.scores == game.scores
    assert long_rounds >= 3


def best(game):
    months = {card // 4 for card in game.view(0).field}
    return max(game.legal_actions(), key=lambda card: card // 4 in months)


def test_games_ignore_the_global_random_state():
    def actions(stir):
        for game in positions(Game("nintendo", 5)):
            random.seed(stir)
            np.random.seed(stir)
            history = game.history
        return history

    assert actions(1) == actions(2)
