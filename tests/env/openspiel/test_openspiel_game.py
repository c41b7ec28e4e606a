"""`python_koikoi` is the game that the core plays, and keeps OpenSpiel's promises."""

import copy
import importlib
import pickle
import random
import sys
from collections import Counter
from itertools import combinations
from math import comb, prod

import numpy as np
import pyspiel
import pytest
from open_spiel.python import observation, rl_environment

from koikoi_env import STOP, Game, IllegalMoveError, KoiKoiError, Rules
from koikoi_env.kernels import is_misdeal, pack
from koikoi_env.openspiel import load_game
from koikoi_env.openspiel.dealing import Packets, dealing_for, packets_of
from koikoi_env.openspiel.nodes import DEAL, DRAW, outcomes_of

# Four of a month in one hand is common here, so lucky hands are.
LUCKY = Rules.load(
    "standard", deck=list(range(20, 36)), hand_size=4, field_size=0, rounds=3,
    redeal_four_in_hand=False, points={"lucky_hand": 6},
)  # fmt: skip
MATCH = Rules.load("small", rounds=3)


def states_of(game, seed, start=None):
    """Every state of one match of random play."""
    rng, state = random.Random(seed), start or game.new_initial_state()
    while not state.is_terminal():
        yield state
        if state.is_chance_node():
            state = state.child(*rng.choices(*zip(*state.chance_outcomes(), strict=True)))
        else:
            state = state.child(rng.choice(state.legal_actions()))
    yield state


def dealt(game, deal):
    state = game.new_initial_state()
    for outcome in outcomes_of(game.rules, Packets(*map(pack, deal))):
        state.apply_action(outcome)
    return state


@pytest.mark.parametrize("preset", Rules.presets())
def test_openspiels_own_checks_pass(preset):
    game = pyspiel.load_game(f"python_koikoi(rules={preset})")
    assert game.rules == Rules.load(preset)
    if game.rules.rounds > 2:  # Each round is like the second, and costs more than the last.
        game = load_game(Rules.load(preset, rounds=2))
    pyspiel.random_sim_test(game, num_sims=1, serialize=True, verbose=False)


def episode(env, rng):
    step, steps = env.reset(), 0
    while not step.last():
        legal = step.observations["legal_actions"][step.observations["current_player"]]
        step, steps = env.step([rng.choice(legal)]), steps + 1
    assert step.rewards == env.get_state.returns()
    return steps


@pytest.mark.parametrize("preset", Rules.presets())
def test_their_environment_plays_every_preset(preset):
    env = rl_environment.Environment("python_koikoi", rules=preset)
    env.seed(0)
    assert episode(env, random.Random(0)) >= 2


def test_a_match_that_lucky_hands_settle_still_has_a_step():
    game = load_game(Rules.load(LUCKY, rounds=1))
    state = dealt(game, [(24, 25, 28, 29), (20, 21, 22, 23), ()])
    assert (state.current_player(), state.legal_actions(), state.returns()) == (0, [STOP], [0, 0])
    assert state.child(STOP).returns() == [-6, 6]
    assert str(state.child(STOP)) != str(state)
    outcomes = iter(state.history())
    env = rl_environment.Environment(game, chance_event_sampler=lambda _: next(outcomes))
    assert episode(env, random.Random(0)) == 1


def sights(state):
    """What player 0 is told at each node on the way to a state."""
    seen, now = [], state.get_game().new_initial_state()
    for action in state.history():
        now.apply_action(action)
        tensors = now.observation_tensor(0), now.information_state_tensor(0)
        seen.append((now.observation_string(0), now.information_state_string(0), tensors))
    return seen


@pytest.mark.parametrize("preset", ["small", "standard"])
def test_the_length_of_a_deal_shows_no_hidden_card(preset):
    game, rng = load_game(preset), random.Random(0)
    for seed in range(20):
        state = next(state for state in states_of(game, seed) if not state.is_chance_node())
        assert state.move_number() == len({card // 4 for card in game.rules.deck})
        other = state.resample_from_infostate(0, rng.random)
        assert sights(state) == sights(other)


def test_unpickled_states_share_their_rules():
    *_, state, _ = states_of(load_game(MATCH), 0)
    first, second = (pickle.loads(pickle.dumps(state)) for _ in range(2))
    assert first.node.rules is second.node.rules is second.get_game().rules


def deals_with_chances(dealing, size, step=0, packets=Packets(), chance=1.0):  # noqa: B008
    if sum(packets).bit_count() == size:
        yield packets, chance
        return
    for outcome, share in dealing.chances(step, packets).items():
        more = packets.joined(packets_of(outcome))
        yield from deals_with_chances(dealing, size, step + 1, more, chance * share)


@pytest.mark.parametrize(
    "options",
    [
        {"deck": [0, 1, 2, 3, 8, 9, 10, 47], "field_size": 4},
        {"deck": [0, 1, 2, 3, 4, 5, 6, 8, 9, 10, 12, 13], "redeal_four_pairs_on_field": True},
    ],
)
def test_each_deal_that_stands_is_equally_likely(options):
    rules = Rules.load("standard", hand_size=1, **options)
    possible = [
        Packets(1 << first, 1 << second, pack(field))
        for field in combinations(rules.deck, rules.field_size)
        for first in set(rules.deck) - set(field)
        for second in set(rules.deck) - {first, *field}
    ]
    standing = [deal for deal in possible if not is_misdeal(rules.packed, *deal)]
    deals, chances = zip(*deals_with_chances(dealing_for(rules), 2 + rules.field_size), strict=True)
    assert len(standing) < len(possible)
    assert sorted(deals) == sorted(standing)
    assert np.allclose(chances, 1 / len(standing), rtol=1e-12, atol=0)


def test_hands_of_one_month_are_dealt_again():
    rules = Rules.load(LUCKY, redeal_four_in_hand=True, points={"lucky_hand": 0})
    standing = comb(16, 4) * comb(12, 4) - 2 * 4 * comb(12, 4) + 4 * 3
    game = load_game(rules)
    for seed in range(5):
        states = list(states_of(game, seed))
        end = next(n for n, state in enumerate(states) if state.node.waits_for != DEAL)
        steps = zip(states[:end], states[end].history(), strict=True)
        chance = prod(dict(state.chance_outcomes())[outcome] for state, outcome in steps)
        assert chance == pytest.approx(1 / standing, rel=1e-12)
    with pytest.raises(IllegalMoveError, match="not one of this node's chance outcomes"):
        dealt(game, [(20, 21, 22, 23), (24, 25, 28, 29), ()])


@pytest.mark.parametrize("rules", ["tiny", "house", MATCH, LUCKY])
def test_it_follows_a_match_of_the_core(rules):
    game, rng = load_game(rules), random.Random(0)
    for seed in range(8):
        ours, state, views = Game(rules, seed, dealer=0), game.new_initial_state(), []
        while not ours.over:
            views.append(ours.view(ours.player))
            ours.play(rng.choice(ours.legal_actions()))
        for played in ours.history:
            deal, stock = played.deal, iter(played.deal.stock)
            for outcome in outcomes_of(game.rules, Packets(*map(pack, (*deal.hands, deal.field)))):
                state.apply_action(outcome)
            for action in played.actions:
                view = views.pop(0)
                assert state.view(state.current_player()) == view
                assert state.information_state_string().endswith(view.information_state())
                tensor = view.information_tensor().tolist()
                assert state.information_state_tensor()[: len(tensor)] == tensor
                assert state.observation_tensor() == view.observe()[0].tolist()
                assert state.legal_actions() == view.legal_actions()
                state.apply_action(action)
                if state.node.waits_for == DRAW:
                    assert len(state.chance_outcomes()) == view.stock_size
                    state.apply_action(next(stock))
        if not any(played.actions for played in ours.history):
            state.apply_action(STOP)
        assert state.returns() == list(ours.scores)
        assert len(state.history()) <= game.max_history_length()


def test_earlier_rounds_are_recalled():
    game, seen = load_game(Rules.load("tiny", rounds=2)), {}
    for seed in range(60):
        *_, state, _ = states_of(game, seed)
        text, tensor = state.information_state_string(0), state.information_state_tensor(0)
        first, second = np.reshape(tensor, (2, -1))[::-1]
        assert tensor == pyspiel.State.information_state_tensor(state, 0)
        assert np.array_equal(first, state.node.earlier[0].view(0).information_tensor())
        assert np.array_equal(second, state.node.view(0).information_tensor())
        assert text.startswith(state.node.earlier[0].view(0).information_state() + "\n")
        assert seen.setdefault(tuple(tensor), text) == text


@pytest.mark.parametrize("rules", ["standard", MATCH, LUCKY])
def test_resampling_keeps_what_the_player_knows(rules):
    game, rng, changed = load_game(rules), random.Random(1), 0
    lucky = dealt(game, [(24, 25, 28, 29), (20, 21, 22, 23), ()]) if rules is LUCKY else None
    assert lucky is None or lucky.node.earlier[0].view(1).scores == (-6, 6)
    for state in states_of(game, 2, lucky):
        for player in (0, 1):
            other = state.resample_from_infostate(player, rng.random)
            assert other.information_state_string(player) == state.information_state_string(player)
            assert other.current_player() == state.current_player()
            changed += str(other) != str(state)
    assert changed > 20


def test_resampling_is_uniform_whatever_the_hidden_cards():
    game = load_game("tiny")

    def hands(hidden):
        state, rng = dealt(game, [(28, 32), hidden, ()]), random.Random(0)
        samples = (state.resample_from_infostate(0, rng.random) for _ in range(450))
        return Counter(sample.view(1).hand for sample in samples)

    counts = hands((29, 30))
    assert counts == hands((33, 35))
    assert len(counts) == 15
    assert sum((count - 30) ** 2 / 30 for count in counts.values()) < 36  # chi-squared, at 0.1%


@pytest.mark.parametrize("recall", [False, True])
@pytest.mark.parametrize("public", [False, True])
@pytest.mark.parametrize("private", ["NONE", "SINGLE_PLAYER", "ALL_PLAYERS"])
def test_observers_show_the_hands_that_they_are_asked_for(recall, public, private):
    game = load_game("small")
    kind = pyspiel.IIGObservationType(
        public_info=public,
        perfect_recall=recall,
        private_info=getattr(pyspiel.PrivateInfoType, private),
    )
    observer = observation.make_observation(game, kind)

    def changes(*deal):
        sights = []
        for packets in (((8, 9), (10, 11), (28, 32)), deal):
            observer.set_from(state := dealt(game, packets), 0)
            sights.append((observer.tensor.tolist(), observer.string_from(state, 0)))
        return {first != second for first, second in zip(*sights, strict=True)}

    assert changes((8, 35), (10, 11), (28, 32)) == {private != "NONE"}
    assert changes((8, 9), (10, 35), (28, 32)) == {private == "ALL_PLAYERS"}
    assert changes((8, 9), (10, 11), (28, 35)) == {public}
    pyspiel.random_sim_test(game, 1, False, False, observer=game.make_observer(kind, {}))


@pytest.mark.parametrize("name", ["own.toml", "own (1), a=b.toml", None])
def test_games_and_states_are_stored_and_copied(name, tmp_path):
    if name:
        (tmp_path / name).write_text('base = "small"\nrounds = 3\n')
        game = pyspiel.load_game("python_koikoi", {"rules": str(tmp_path / name)})
    else:
        game = load_game(MATCH)
    *_, state, _ = states_of(game, 0)
    stored = pyspiel.deserialize_game_and_state(pyspiel.serialize_game_and_state(game, state))[1]
    if name:
        (tmp_path / name).unlink()
    for twin in (stored, pickle.loads(pickle.dumps(state)), copy.deepcopy(state), state.clone()):
        assert twin.get_game() == game
        assert twin.get_game().rules == MATCH
        assert (str(twin), twin.history()) == (str(state), state.history())
        twin.apply_action(twin.legal_actions()[0])
        assert str(twin) != str(state)


def test_actions_have_names_and_structs():
    game = load_game("tiny")
    state = dealt(game, [(28, 32), (29, 30), ()])
    names = [game.action_to_string(-1, outcome) for outcome in state.history()]
    assert names == ["deal 8.1 to player 0, 8.2 8.3 to player 1", "deal 9.1 to player 0"]
    assert state.string_to_action(state.action_to_string(28)) == 28
    assert state.struct_to_actions(state.action_to_struct(28)) == [28]
    assert state.to_dict()["views"][1]["hand"] == [29, 30]
    assert '"hand":[28,32]' in state.to_observation_struct(0).to_json()


def test_mistakes_get_one_line():
    game = pyspiel.load_game("python_koikoi")
    assert game.rules == Rules.load("standard")
    with pytest.raises(KoiKoiError, match="tiny"):
        pyspiel.load_game("python_koikoi(rules=tinny)")
    with pytest.raises(KoiKoiError, match="no parameters"):
        game.make_observer({"size": 1})
    with pytest.raises(KoiKoiError, match="chance node has no view"):
        game.new_initial_state().view(0)
    with pytest.raises(KoiKoiError, match="rules are tiny, not standard"):
        game.sample_state(Game("tiny").view(0))
    state = dealt(load_game("tiny"), [(28, 32), (29, 30), ()])
    with pytest.raises(IllegalMoveError, match="not legal now"):
        state.apply_action(29)
    assert len(state.history()) == 2


def test_without_the_extra_the_import_says_what_to_install(monkeypatch):
    monkeypatch.setitem(sys.modules, "pyspiel", None)
    monkeypatch.delitem(sys.modules, "koikoi_env.openspiel")
    with pytest.raises(ImportError, match=r"pip install 'koikoi\[openspiel\]'"):
        importlib.import_module("koikoi_env.openspiel")
