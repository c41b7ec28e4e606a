"""A view as a key, a tensor, JSON and text, and batches of views."""

import json
import random
from collections import defaultdict

import numpy as np
import pytest

import koikoi_agents
from koikoi_env import OBSERVATION_LAYOUT, Game, IllegalMoveError, KoiKoiError, Rules, ViewBatch
from support import bold_action, game_in_phase, positions, stacked_deal


def test_information_states_are_equal_exactly_when_all_that_was_seen_is():
    rng, found = random.Random(0), defaultdict(set)
    for seed in range(1500):
        game, seen = Game("tiny", seed), ()
        while True:
            view = game.view(0)
            seen += ((view.dealer, view.hand, view.field, view.piles, view.pending, view.calls),)
            seen += (view.turns[-1:], view.phase)
            found[seen].add((view.information_state(), view.information_tensor().tobytes()))
            if game.over:
                break
            game.play(bold_action(game.legal_actions(), rng))
    assert {len(forms) for forms in found.values()} == {1}
    keys, tensors = zip(*(min(forms) for forms in found.values()), strict=True)
    assert len(set(keys)) == len(set(tensors)) == len(found)
    observations = {tensor[: view.observe()[0].nbytes] for tensor in tensors}
    assert len(observations) < len(found)  # They forget the order of play.


def forms(view):
    tensor = view.information_tensor().tobytes()
    return view.to_dict(), view.to_text(), view.information_state(), tensor


@pytest.mark.parametrize("preset", ["house", "small"])
def test_no_form_of_a_view_depends_on_a_hidden_card(preset):
    for seed in range(4):
        for game in positions(Game(preset, seed), seed):
            for seat in () if game.over else (0, 1):
                view = game.view(seat)
                _, text, *_ = shown = forms(view)
                assert forms(view.sample(seed).view(seat)) == shown
                assert not any(f" {card // 4 + 1}.{card % 4 + 1} " in text for card in view.unseen)


def test_the_dict_is_plain_json_and_agrees_with_the_view():
    view = game_in_phase("pick").view(0)
    data = view.to_dict()
    assert json.loads(json.dumps(data)) == data
    assert (data.pop("version"), Rules.load(data.pop("rules"))) == (1, view.rules)
    assert data.pop("legal_actions") == view.legal_actions()
    assert data.pop("turns") == json.loads(json.dumps([turn._asdict() for turn in view.turns]))
    assert data == json.loads(json.dumps({key: getattr(view, key) for key in data}))


def test_the_text_tells_every_turn():
    view = game_in_phase("play").view(0)
    assert view.to_text().count("\nTurn ") == len(view.turns) > 2


VIEW = Game(deals=[stacked_deal("8.1 1.3 1.4 2.2 3.2 6.2 12.1 10.1")]).view(0)


@pytest.mark.parametrize(
    "text",
    [
        28,
        "28",
        " 28\n",
        "8.1",
        "８.１",
        "Moon",
        "芒上月",
        '"moon".',
        "**8.1 moon**",
        "28  8.1 moon",
        "28 (moon)",
        "I play the moon",
        "Action: 28",
        "Action: [28]",
    ],
)
def test_an_action_is_read_as_people_and_models_write_it(text):
    assert VIEW.parse_action(text) == 28


@pytest.mark.parametrize("phase", ["play", "pick", "decide"])
def test_a_line_of_the_text_is_read_as_its_action(phase):
    game = game_in_phase(phase)
    view = game.view(game.player)
    lines = view.to_text().partition("Legal actions:\n")[2].splitlines()
    assert list(map(view.parse_action, lines)) == view.legal_actions()


def test_a_name_need_only_be_clear_among_the_legal_cards():
    assert [VIEW.parse_action(text) for text in ("blue ribbon", "pine chaff")] == [21, 2]
    game = game_in_phase("decide")
    answers = "STOP", "I stop.", "Koi-Koi!", "koi koi", "こいこい", "49"
    assert list(map(game.view(game.player).parse_action, answers)) == [48, 48, 49, 49, 49, 49]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("crane", r"action 0 \(1.1 crane\) is not legal now"),
        ("stop", "is not legal now"),
        ("red ribbon", "could be 2.2 plum red ribbon or 3.2"),
        ("28 deer", "names no action"),
        ("moon or deer", "names no action"),
        ("", "names no action"),
        ("99", "not an integer from 0 to 49"),
        (None, "not an integer"),
        (True, "not an integer"),
    ],
)
def test_anything_else_is_refused_with_the_legal_actions(text, message):
    with pytest.raises(IllegalMoveError, match=message):
        VIEW.parse_action(text)


def test_a_batch_is_made_of_views_and_gives_them_back():
    games = [game_in_phase(phase) for phase in ("play", "pick", "decide")]
    views = [game.view(game.player) for game in games]
    batch = ViewBatch.of(views)
    assert (list(batch), batch[1], list(batch[1:])) == (views, views[1], views[1:])
    assert [row.nonzero()[0].tolist() for row in batch.action_masks()] == [
        game.legal_actions() for game in games
    ]
    assert np.array_equal(
        batch.information_tensors(), [view.information_tensor() for view in views]
    )
    small = Game("small", dealer=0).view(0)
    for bad, message in [
        ([], "one view or more"),
        (games, "one view or more"),
        ([views[0], small], "other rules"),
        ([games[0].view(1 - games[0].player)], "no move to make"),
    ]:
        with pytest.raises(KoiKoiError, match=message):
            ViewBatch.of(bad)


@pytest.mark.parametrize("spec", ["random", "greedy:stop=7", "montecarlo", "champion:search=4"])
def test_our_agents_check_what_they_hand_to_kernels(spec):
    agent, batch = koikoi_agents.load(spec), ViewBatch.of([VIEW, VIEW])
    for streams in np.zeros(1, np.int64), np.zeros(2), [0, 0], np.broadcast_to(0, 2):
        with pytest.raises(KoiKoiError, match="streams must be"):
            agent.act_batch(batch, streams)
    with pytest.raises(KoiKoiError, match="expected a ViewBatch"):
        agent.act_batch([VIEW], np.zeros(1, np.int64))


def test_baselines_that_can_offer_their_policy():
    batch = ViewBatch.of([VIEW])
    assert np.array_equal(koikoi_agents.load("random").policy(batch), batch.action_masks() / 8)
    for agent in map(koikoi_agents.load, ("greedy", "heuristic")):
        assert np.array_equal(agent.policy(batch)[0], np.arange(50) == agent.act(VIEW))


def test_totals_follow_the_piles_while_a_pick_is_pending():
    game = Game(seed=154)
    for action in (23, 36, 24, 45, 20, 29, 44, 6, 40):
        game.play(action)
    view = game.view(game.player)
    data = view.to_dict()
    assert data["phase"] == "pick"
    assert data["totals"] == [game.rules.score(pile).total for pile in data["piles"]] != [0, 0]
    assert data["stakes"] == [game.rules.payment(total) for total in data["totals"]]
    assert not view.observe()[0][OBSERVATION_LAYOUT["totals"]].any()
