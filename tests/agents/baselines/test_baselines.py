"""What every baseline must do, and the two yardsticks against their definitions."""

import random

import numpy as np
import pytest

from koikoi_agents import load
from koikoi_env import CARDS, KOIKOI, STOP, Game, KoiKoiError, Rules
from koikoi_env.config.seeds import spawn_seeds
from koikoi_env.core import state as at
from koikoi_env.core.turns import play
from koikoi_env.core.worlds import sample_world
from koikoi_env.game.batch import GameBatch
from koikoi_env.game.view import ViewBatch, view_of
from support import PRESETS, positions, random_rules

BASELINES = ["greedy", "heuristic", "montecarlo:worlds=4", "ismcts:playouts=24"]
RULES = [*map(Rules.load, PRESETS), *(random_rules(random.Random(seed)) for seed in range(12))]


def views_met(rules, seeds):
    games = (game for seed in seeds for game in positions(Game(rules, seed), seed))
    return [game.view(game.player) for game in games if not game.over]


def batch_of(views):
    return ViewBatch(views[0].rules, np.array([view.packed for view in views]))


def naive_greedy(view):
    def worth(card):
        own = CARDS[card].face_value
        if view.phase == "pick":
            return own
        month = CARDS[card].month
        matches = [CARDS[other].face_value for other in view.field if CARDS[other].month == month]
        if not matches:
            return -own
        return own + (max(matches) if len(matches) == 2 else sum(matches))

    return STOP if view.phase == "decide" else max(view.legal_actions(), key=worth)


def naive_montecarlo(view, worlds, stream):
    rules, points = view.rules, dict.fromkeys(view.legal_actions(), 0)
    for _ in range(worlds):
        world = np.zeros(at.STATE_SIZE, np.int64)
        sample_world(view.packed, rules.packed, stream, 0, world)
        for first in points:
            state, action = world.copy(), first
            while play(state, rules.packed, action):
                action = naive_greedy(view_of(state, rules, int(state[at.PLAYER])))
            points[first] += state[at.PAID + view.seat]
    return max(points, key=points.get)


def test_greedy_is_its_definition():
    views = views_met("standard", range(150))
    assert {view.phase for view in views} == {"play", "pick", "decide"}
    assert list(map(load("greedy").act, views)) == list(map(naive_greedy, views))


@pytest.mark.parametrize("preset", PRESETS)
def test_montecarlo_is_its_definition(preset):
    views = views_met(Rules.load(preset, rounds=2), range(2))
    streams = spawn_seeds(5, len(views))
    expected = [naive_montecarlo(view, 5, streams[[i]]) for i, view in enumerate(views)]
    assert load("montecarlo:worlds=5").act_batch(batch_of(views), streams).tolist() == expected


@pytest.mark.parametrize("spec", BASELINES)
def test_plays_legally_under_any_rules_however_views_are_batched(spec):
    agent = load(spec)
    for rules in RULES:
        views = views_met(rules, range(2))[:60]
        streams = spawn_seeds(1, len(views))
        alone = [agent.act_batch(batch_of([v]), streams[[i]])[0] for i, v in enumerate(views)]
        batch = batch_of(views)
        assert agent.act_batch(batch, streams).tolist() == alone
        assert all(a in view.legal_actions() for a, view in zip(alone, views, strict=True))
        assert list(batch) == views


@pytest.mark.parametrize("spec", ["random", "montecarlo:worlds=2", "ismcts:playouts=24"])
def test_the_seed_decides_the_moves(spec):
    views = views_met("standard", range(4))
    first, again, other = (list(map(load(spec, seed).act, views)) for seed in (1, 1, 2))
    assert first == again != other


@pytest.mark.parametrize("spec", BASELINES[2:])
def test_a_forced_move_is_not_searched(spec):
    views = [view for view in views_met("standard", range(20)) if len(view.legal_actions()) == 1]
    streams = np.arange(len(views))
    load(spec).act_batch(batch_of(views), streams)
    assert streams.tolist() == list(range(len(views))) != []


@pytest.mark.parametrize("spec", [*BASELINES, "greedy:stop=never"])
def test_acting_off_turn_is_refused(spec):
    game = Game(seed=1)
    with pytest.raises(KoiKoiError, match="no move to make"):
        load(spec).act(game.view(1 - game.player))


def test_stop_policies_change_only_the_stop_decision():
    views = views_met("standard", range(60))
    usual = list(map(load("heuristic").act, views))
    assert {STOP, KOIKOI} <= set(usual)
    assert any(view.phase == "decide" and view.stakes[view.seat] == 6 for view in views)
    for stop, threshold in [("always", 0), ("never", 10**6), ("6", 6)]:
        expected = [
            action if action < STOP else STOP if view.stakes[view.seat] >= threshold else KOIKOI
            for view, action in zip(views, usual, strict=True)
        ]
        agent = load(f"heuristic:stop={stop}")
        assert list(map(agent.act, views)) == expected
        assert agent.act_batch(batch_of(views), spawn_seeds(0, len(views))).tolist() == expected


def test_a_stop_policy_passes_on_the_streams():
    games, rows = GameBatch.dealt(Rules.load(), spawn_seeds(0, 20)), np.arange(20)
    plain, wrapped = spawn_seeds(1, 20), spawn_seeds(1, 20)
    actions = games.ask(load("random"), rows, plain)
    assert games.ask(load("random:stop=never"), rows, wrapped).tolist() == actions.tolist()
    assert wrapped.tolist() == plain.tolist() != spawn_seeds(1, 20).tolist()
