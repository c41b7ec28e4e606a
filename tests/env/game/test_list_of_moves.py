"""The observation "moves" of a view, and the table of the kinds of observation."""

import hashlib
import pickle
import random

import numpy as np
import pytest

from koikoi_env import MOVES_LAYOUT, STOP, Game, KoiKoiError, Rules, ViewBatch
from koikoi_env.core.options import KOIKOI_BONUSES
from koikoi_env.envs.common import observation_space
from koikoi_env.game.observations import KINDS, KINDS_BY_SIZE, MOVES
from koikoi_env.inputs.features import Inputs
from koikoi_env.inputs.moves import ROW_LAYOUT
from support import PRESETS, SMALL_PRESETS, YAKU_KEYS, positions, random_house_rules

SUMMARY = MOVES_LAYOUT["moves"].start
EVERY_CARD = {"cards": list(range(48)), "each_more": 1000}
EXTREMES = [
    *(
        {"koikoi_bonus": bonus, "points": dict.fromkeys(YAKU_KEYS, 1000), "rounds": 4}
        for bonus in KOIKOI_BONUSES
    ),
    {"rounds": 1000, "starting_points": 1},
    {"field_size": 0, "sake_cup": "wild", "starting_points": 1_000_000},
    {
        "yaku": {f"own_{n}": EVERY_CARD | {"needed": n + 1} for n in range(40)},
        "points": {f"own_{n}": 1000 for n in range(40)},
    },
]


def every_view(rules, seeds=range(3)):
    """Both seats' views, on turn and off, from the deal to the end."""
    games = (game for seed in seeds for game in positions(Game(rules, seed), seed))
    return [game.view(seat) for game in games for seat in (0, 1)]


def to_move(rules):
    return ViewBatch.of(view for view in every_view(rules) if view.legal_actions())


def rows_of(observations):
    return observations[..., MOVES_LAYOUT["moves"]].reshape(*observations.shape[:-1], 8, -1)


@pytest.mark.parametrize("rules", [*PRESETS, *SMALL_PRESETS])
def test_it_holds_what_the_champions_read(rules):
    views = to_move(rules)
    observations, masks = views.observe("moves")
    summary, moves, _, actions, _ = Inputs.of_games(views.packed, views.rules, True).features()
    assert np.array_equal(observations[:, :SUMMARY], summary)
    assert np.array_equal(rows_of(observations)[masks == 1], moves)
    assert actions.tolist() == [action for view in views for action in view.legal_actions()]


@pytest.mark.parametrize(
    "rules", [*PRESETS, *EXTREMES, *(random_house_rules(random.Random(n)) for n in range(25))]
)
def test_any_view_is_in_the_space_and_has_a_row_for_each_legal_action(rules):
    space = observation_space(MOVES)
    for view in every_view(Rules.load(rules)):
        observation, mask = view.observe("moves")
        assert space.contains({"observation": observation, "action_mask": mask})
        count = len(view.legal_actions())
        assert mask.tolist() == [1] * count + [0] * (8 - count)
        assert np.array_equal(rows_of(observation).any(axis=1), mask)
        assert observation[MOVES_LAYOUT["phase"]].sum() == (count > 0)
        assert not observation[MOVES_LAYOUT["unused"]].any()
        assert not rows_of(observation)[:, ROW_LAYOUT["unused"]].any()


def test_no_hidden_card_shows_on_turn_or_off():
    for game in positions(Game("house", 1), 1):
        for seat in (0, 1) if not game.over else ():
            view = game.view(seat)
            for whole in (game, view.sample(0)):
                seen = MOVES.observe_one(whole.packed, game.rules, seat)[0]
                assert np.array_equal(seen, view.observe("moves")[0])


def test_the_opponents_pending_card_is_not_counted_as_ones_own():
    waiting = [v for v in every_view("standard") if v.phase == "pick" and v.seat != v.player]
    assert waiting
    for view in waiting:
        assert 4 * view.observe("moves")[0][MOVES_LAYOUT["matches"]].sum() == len(view.hand)


def test_the_values_never_change():
    """Users' weights depend on them. Rounding allows for another machine's `tanh`."""
    views = [view for rules in ("standard", "tournament") for view in every_view(rules, [0, 1])]
    values = np.array([view.observe("moves")[0] for view in views], np.float64)
    weights = np.random.RandomState(0).uniform(1, 2, values.shape)
    assert values.shape[1] == 1280
    assert hashlib.sha256(np.packbits(values > 1e-3)).hexdigest()[:16] == "ecbd97d719eaa1c1"
    assert (values * weights).sum() == pytest.approx(24555.689, abs=0.01)


@pytest.mark.parametrize("name", KINDS)
def test_a_batch_observes_as_its_views_do_and_columns_map_to_actions_and_back(name):
    kind, views = KINDS[name], to_move("standard")
    observations, masks = views.observe(name)
    for batched, alone in zip(
        (observations, masks), zip(*(v.observe(name) for v in views), strict=True), strict=True
    ):
        assert np.array_equal(batched, alone)
    assert KINDS_BY_SIZE[observations.shape[1]] is kind is pickle.loads(pickle.dumps(kind))

    legal = views.legal()
    assert np.array_equal(kind.masks(legal), masks)
    rows, columns = masks.nonzero()
    actions = kind.to_actions(legal[rows], columns.copy())
    assert actions.tolist() == [action for view in views for action in view.legal_actions()]
    assert np.array_equal(kind.to_columns(legal[rows], actions), columns)
    spread = kind.by_action(legal, np.indices(masks.shape)[1], -1)
    assert np.array_equal(spread[rows, actions], columns)
    assert np.array_equal(spread >= 0, views.action_masks())


def test_a_view_with_no_move_maps_to_stop():
    assert MOVES.to_actions(np.array([0]), np.array([0])).tolist() == [STOP]


def test_an_unknown_kind_is_named():
    for observer in (Game().view(0), to_move("tiny")):
        with pytest.raises(KoiKoiError, match="did you mean 'moves'"):
            observer.observe("move")
