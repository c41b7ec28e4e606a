import json
import random
from collections import Counter

import numpy as np
import pytest

from koikoi_env import CARDS, OBSERVATION_LAYOUT, Game, KoiKoiError, Rules
from koikoi_env.core import state as at
from koikoi_env.core.cardsets import unpack
from koikoi_env.core.worlds import sample_world
from koikoi_env.game.view import Phase
from koikoi_env.position import read_position, view_from_table
from support import PRESETS, positions, random_house_rules, random_rules

GUESSED = ("opponent_played", "opponent_passed", "opponent_declined")
MIDDLE = {
    "hand": "8.1 9.2 7.1 1.3 4.2 12.2",
    "field": "8.2 9.1 7.3 2.3 5.3 11.2",
    "pile": "3.1 3.3 10.1 10.3",
    "opponent_pile": "1.1 1.2 6.1 6.3 12.1 12.3",
}
VIEWING = MIDDLE | {
    "hand": "8.1 7.1 1.3 4.2 12.2",
    "field": "8.2 7.3 2.3 5.3 11.2 4.3",
    "pile": "3.1 3.3 10.1 10.3 9.1 9.2",
}


def typed(view):
    """What the player to move would write down."""
    me, other = view.seat, 1 - view.seat
    places = {
        "hand": view.hand,
        "field": view.field,
        "pile": view.piles[me],
        "opponent_pile": view.piles[other],
        "opponent_discarded": unpack(view.packed.item(at.DISCARDED + other)),
    }
    table = {key: [float(CARDS[card].code) for card in cards] for key, cards in places.items()}
    table |= {"calls": view.calls[me], "opponent_calls": view.calls[other]}
    table |= {"round": view.round, "score": view.scores[me], "decide": view.phase is Phase.DECIDE}
    if view.pending is not None:
        key = "played" if view.turns[-1].drawn is None else "drawn"
        table[key] = CARDS[view.pending].code
        if key == "drawn" and view.calls[me]:
            table["total_before"] = view.packed.item(at.TOTAL + me)
    return table


def write(path, table):
    path.write_text("".join(f"{key} = {json.dumps(value)}\n" for key, value in table.items()))
    return path


def real_views(games):
    rng = random.Random(0)
    for seed in range(games):
        rules = random_rules(rng) if seed % 4 else Rules.load(rng.choice(PRESETS), rounds=2)
        for game in positions(Game(rules, seed), seed):
            if not game.over:
                yield game.view(game.player)


def test_every_real_position_reads_back(tmp_path):
    known = np.ones(max(part.stop for part in OBSERVATION_LAYOUT.values()), bool)
    for name in GUESSED:
        known[OBSERVATION_LAYOUT[name]] = False
    met, stream = Counter(), np.zeros(1, np.int64)
    for number, real in enumerate(real_views(120)):
        view = view_from_table(typed(real) | {"rules": real.rules})
        if number % 20 == 0:
            assert read_position(write(tmp_path / "position.toml", typed(real)), real.rules) == view
        order = 1 - 2 * real.seat
        assert view.legal_actions() == real.legal_actions()
        assert (view.totals, view.stakes) == (real.totals[::order], real.stakes[::order])
        assert np.array_equal(view.observe()[0][known], real.observe()[0][known])
        world = np.zeros(at.STATE_SIZE, np.int64)
        sample_world(view.packed, view.rules.packed, stream, 0, world)
        stock = world[at.STATE_SIZE - real.stock_size :].tolist()
        assert tuple(sorted([*unpack(world.item(at.HAND + 1)), *stock])) == real.unseen
        met[view.packed.item(at.PHASE), min(view.calls[0], 1)] += 1
    assert set(met) >= {(phase, calls) for phase in range(at.ROUND_OVER) for calls in (0, 1)}


def test_real_positions_read_back_under_any_deck_and_yaku():
    rng = random.Random(0)
    for seed in range(40):
        rules = Rules.load(random_house_rules(rng), rounds=1)
        for game in positions(Game(rules, seed), seed):
            if not game.over:
                real = game.view(game.player)
                view = view_from_table(typed(real) | {"rules": rules})
                assert (view.unseen, view.stock_size) == (real.unseen, real.stock_size)
                assert view.totals == real.totals[:: 1 - 2 * real.seat]


def test_a_real_position_with_a_card_left_out_is_refused():
    rng = random.Random(0)
    for real in real_views(8):
        table = typed(real) | {"rules": real.rules}
        key = rng.choice([key for key in ("hand", "field", "pile", "opponent_pile") if table[key]])
        table[key].pop()
        with pytest.raises(KoiKoiError):
            view_from_table(table)


def test_a_chaff_name_takes_a_free_card():
    view = view_from_table(MIDDLE | {"hand": "8.1, 9.2, 7.1, 1.3, 4.2, paulownia chaff"})
    assert view == view_from_table(MIDDLE)
    view = view_from_table(MIDDLE | {"hand": "8.1 9.2 7.1 松粕 1.3 12.2"})
    assert view.hand[:2] == (2, 3)


def total_before(table):
    return view_from_table(table).packed[at.TOTAL]


def test_total_before_is_asked_for_only_if_it_is_in_doubt():
    drawn = VIEWING | {"field": "8.2 7.3 2.3 2.2 11.2", "drawn": "2.1"}
    assert total_before(drawn) == 0
    assert total_before(drawn | {"calls": 1}) == 3
    more = {"hand": "5.1 7.1 1.3 4.2 12.2", "field": "7.3 2.3 2.2", "calls": 1}
    more["pile"] = VIEWING["pile"] + " 8.1 8.2"
    with pytest.raises(KoiKoiError, match=r"give total_before.* 3 or 6"):
        view_from_table(drawn | more)
    assert total_before(drawn | more | {"total_before": 3}) == 3


OPENING = {"hand": "1.1 2.1 3.1 4.1 5.1 6.1 7.1 8.1", "pile": "", "opponent_pile": ""}


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"pile": "3.1 3.3 8.1 8.3"}, "8.1 moon is given twice, in hand and in pile"),
        ({"pile": "松粕 松粕"}, "one pine chaff too many"),
        ({"pile": "3.1 3.3 10.1 2.1"}, "odd number of plum"),
        ({"field": "2.1 2.2 2.3 2.4 5.3 11.2"}, "all four plum"),
        ({"field": "3.2 3.4 7.3 2.3 5.3 11.2"}, "two cherry cards and the other two"),
        ({"field": "8.2 9.1 7.3"}, "16 cards if you dealt and 18 if the opponent did, not 13"),
        ({"hand": OPENING["hand"].replace("1.1", "1.3 1.4"), "field": "", "pile": ""}
         | {"opponent_pile": ""}, "at most 8"),
        (OPENING | {"field": "9.1 10.1 11.1 12.1 1.2 2.2 3.2 4.2", "pile": "5.2 5.3"},
         "pile has 2 cards, too many"),
        (OPENING | {"field": "9.1 9.2 10.1 10.2 11.1 11.2 12.1 12.2 1.2 1.3"}, "10 cards dealt"),
        (OPENING | {"hand": "1.1 1.2 1.3 1.4 5.1 6.1 7.1 8.1", "rules": "nintendo"}
         | {"field": "9.1 10.1 11.1 12.1 2.1 2.2 3.2 4.2"}, "paid at once"),
        ({"hand": ""}, "hand is empty"),
        ({"hand": [8]}, "8 is not a card"),
        ({"calls": 1}, "calls is 1, but pile has no yaku"),
        ({"opponent_calls": 3}, "after only 2 turns"),
        ({"decide": True}, "nothing to decide"),
        ({"played": "5.1"}, "nothing to pick"),
        ({"played": "5.1", "decide": True}, "give one"),
        ({"total_before": 0}, "only with drawn"),
        ({"dealer": "opponent"}, "lack two cards"),
        ({"round": 2}, "these rules play 1 round"),
        ({"score": 3}, "before round 1 ends"),
        ({"rules": "koikoi-japan", "round": 3, "score": -30}, "out of points"),
        ({"opponent_discarded": "moon"}, "not on the field or in a pile"),
        ({"opponent_discarded": "8.2 9.1 7.3"}, "has had 2 turns"),
        ({"opponent_discarded": "3.1 3.3"}, "cannot have discarded"),
        ({"feild": ""}, "did you mean 'field'"),
        (VIEWING | {"field": VIEWING["field"] + " 6.2 10.2"}, "give calls, or decide = true"),
        (VIEWING | {"decide": True, "calls": 1}, "cannot have raised its total 2 times"),
        (VIEWING | {"decide": True, "opponent_calls": 1, "rules": "nintendo"}, "no further call"),
    ],
)  # fmt: skip
def test_impossible_positions(changes, message):
    with pytest.raises(KoiKoiError, match=message):
        view_from_table(MIDDLE | changes)


def test_a_code_that_toml_would_shorten_is_refused(tmp_path):
    path = write(tmp_path / "position.toml", MIDDLE)
    path.write_text(path.read_text() + "# 1.10 is no card\n")
    assert read_position(path) == view_from_table(MIDDLE)
    path.write_text(path.read_text().replace('"1.1 1.2 6.1 6.3 12.1 12.3"', "[1.10, 1.2]"))
    with pytest.raises(KoiKoiError, match=r"there is no card '1\.10'"):
        read_position(path)


def test_rules_come_from_the_file_unless_given(tmp_path):
    (tmp_path / "club.toml").write_text('base = "house"')
    path = write(tmp_path / "position.toml", MIDDLE | {"rules": "club.toml"})
    assert read_position(path).rules == Rules.load("house")
    assert read_position(path, rounds=3).rules == Rules.load("house", rounds=3)
    assert read_position(path, "nintendo").rules == Rules.load("nintendo")
    write(path, MIDDLE | {"rules.base": "house", "rules.rounds": 3})
    assert read_position(path).rules == Rules.load("house", rounds=3)
