"""Every field of the observation, rebuilt from what a `View` tells in plain terms."""

import random

import numpy as np
import pytest

import oracle
from koikoi_env import OBSERVATION_LAYOUT, BatchEnv, Game, Rules
from koikoi_env.core import state as at
from koikoi_env.game.view import View
from support import PRESETS, YAKU_KEYS, positions, random_rules

GROUPS = [
    *(oracle.BRIGHTS, oracle.ANIMALS, oracle.RIBBONS, oracle.CHAFF, oracle.RED, oracle.BLUE),
    oracle.BOAR_DEER_BUTTERFLY,
    {oracle.CURTAIN, oracle.CUP},
    {oracle.MOON, oracle.CUP},
    oracle.BIRDS,
]
EXTREME = {
    "rounds": 1000,
    "koikoi_bonus": "own_plus_one_opponent_doubles",
    "double_from": 1,
    "viewing_after_call": 1000,
    "sake_cup": "wild",
    "points": dict.fromkeys(YAKU_KEYS, 1000),
}


def plane(cards):
    return [card in cards for card in range(48)]


def squash(value):
    return value / (abs(value) + 20)


def opponents_tells(view, dealt_field):
    played, discarded, passed, declined, field = set(), set(), set(), set(), set(dealt_field)
    for turn in view.turns:
        if turn.seat != view.seat:
            others = {card for card in field if card // 4 != turn.played // 4}
            played.add(turn.played)
            passed |= others
            if others == field:
                discarded.add(turn.played)
                declined |= field
        for card, captures in (turn[1:3], turn[3:5]):
            field = field - set(captures) if captures else field | {card} - {None}
    return played, discarded, passed, declined


def expected_fields(view, dealt_field):
    sides, turns, rules = (view.seat, 1 - view.seat), view.turns, view.rules
    played, discarded, passed, declined = opponents_tells(view, dealt_field)
    groups = [*GROUPS, set(range(4 * view.month - 4, 4 * view.month))]
    picking = view.phase == "pick"
    for_drawn = picking and turns[-1].drawn is not None
    # A turn is not complete while it waits for a pick or a decision, nor if it stops the round.
    stopped = view.phase == "over" and turns and view.packed[at.TURN] < 16
    complete = len(turns) - bool(view.phase in ("pick", "decide") or stopped)
    left = [max(rules.starting_points + view.scores[side], 0) for side in sides]
    piles = [set(view.piles[side]) for side in sides]
    if for_drawn:  # The observation keeps the total that the turn began with.
        piles = [pile - {turns[-1].played, *turns[-1].played_captures} for pile in piles]
    calls = [view.calls[side] for side in sides]
    totals = [rules.score(piles[n], view.month, calls[n]).total for n in (0, 1)]
    return {
        "hand": plane(view.hand),
        "field": plane(view.field),
        "pile": plane(view.piles[sides[0]]),
        "opponent_pile": plane(view.piles[sides[1]]),
        "unseen": plane(view.unseen),
        "pending": plane([view.pending]),
        "opponent_played": plane(played),
        "opponent_discarded": plane(discarded),
        "opponent_passed": plane(passed),
        "opponent_declined": plane(declined),
        "phase": [
            view.phase == "play",
            picking and not for_drawn,
            for_drawn,
            view.phase == "decide",
        ],
        "month": [month == view.month for month in range(1, 13)],
        "to_move": [view.player == view.seat and view.phase != "over"],
        "is_dealer": [view.dealer == view.seat],
        "turn": [complete / 16],
        "rounds_left": [squash(rules.rounds - view.round)],
        "lead": [squash(view.scores[view.seat])],
        "hand_sizes": [view.hand_sizes[side] / 8 for side in sides],
        "calls": [view.calls[side] / 7 for side in sides],
        "totals": [squash(total) for total in totals],
        "stakes": [squash(rules.payment(totals[n], calls[n], calls[1 - n])) for n in (0, 1)],
        "points_left": [squash(points) if rules.starting_points else 1 for points in left],
        "progress": [
            len(group.intersection(view.piles[side])) / len(group)
            for side in sides
            for group in groups
        ],
    }


def test_the_layout_tiles_the_observation():
    observation, mask = Game(seed=0).view(0).observe()
    slots = [
        slot for field in OBSERVATION_LAYOUT.values() for slot in range(field.start, field.stop)
    ]
    assert slots == list(range(len(observation)))
    assert (observation.dtype, mask.dtype, mask.shape) == (np.float32, np.int8, (50,))


@pytest.mark.parametrize("source", [*PRESETS, *range(8)])
def test_every_field_follows_from_the_view(source):
    rules = (
        Rules.load(source, rounds=3) if source in PRESETS else random_rules(random.Random(source))
    )
    for game in positions(Game(rules, seed=len(str(rules)))):
        dealt_field = (game.current_round or game.history[-1]).deal.field
        for seat in (0, 1):
            view = game.view(seat)
            observation, mask = view.observe()
            expected = expected_fields(view, dealt_field)
            assert list(expected) == list(OBSERVATION_LAYOUT)
            for name, values in expected.items():
                assert abs(observation[OBSERVATION_LAYOUT[name]] - values).max() < 1e-6, name
            assert mask.tolist() == [action in view.legal_actions() for action in range(50)]


@pytest.mark.parametrize("starting_points", [0, 1, 1_000_000])
def test_extreme_rules_stay_in_the_space_and_pay_exactly(starting_points):
    env = BatchEnv(8, EXTREME, seed=0, starting_points=starting_points)
    step, rng, paid = env.reset(), np.random.default_rng(0), np.zeros(8, np.int64)
    for _ in range(1000):
        step = env.step((step.action_mask * rng.random((8, 50))).argmax(1))
        assert abs(step.observation).max() <= 1
        paid = np.where(step.done, 0, paid + step.rewards[:, 0].astype(np.int64))
    if starting_points != 1:
        assert abs(paid).max() > 10_000
        assert paid.tolist() == env.games.states[:, at.SCORE].tolist()


def test_the_most_that_a_state_could_hold_stays_in_the_space():
    rules = Rules.load(EXTREME, starting_points=1_000_000)
    packed, most = Game(rules, seed=0).view(0).packed, rules.rounds * rules.max_payment
    assert most < 2**31
    assert rules.max_payment + 1000 * rules.rounds < 2**24  # A step's reward is exact as float32.
    packed[at.SCORE : at.SCORE + 2] = most, -most
    packed[at.PILE] = 2**48 - 1
    packed[at.CALLS : at.CALLS + 2] = 7
    packed[at.TOTAL] = rules.score(range(48)).total
    assert abs(View(rules, packed).observe()[0]).max() <= 1
