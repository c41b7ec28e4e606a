import copy
import pickle

import gymnasium
import numpy as np
import pytest
from gymnasium.utils.env_checker import data_equivalence

import koikoi_env
from koikoi_env import STOP, Deal, Game, IllegalMoveError, KoiKoiError, Rules, read_records
from koikoi_env.display.text import describe_round

AGENTS = ["player_0", "player_1"]
LUCKY = {"points": {"lucky_hand": 6}, "redeal_four_in_hand": False}


def started(seed=0, options=None, **settings):
    env = koikoi_env.env(**settings)
    env.reset(seed, options)
    return env


def play_out(env, choose):
    """The standard loop. Returns what `last` paid each agent in all."""
    paid = dict.fromkeys(AGENTS, 0.0)
    for agent in env.agent_iter():
        observation, reward, terminated, truncated, info = env.last()
        assert env.observation_space(agent).contains(observation)
        assert (truncated, info) == (False, {})
        paid[agent] += reward
        env.step(None if terminated else choose(observation["action_mask"]))
    return tuple(paid.values())


def snapshot(env):
    return [env.observe(agent) for agent in AGENTS], env.last(), env.rewards.copy()


@pytest.mark.parametrize("preset", Rules.presets())
def test_plays_the_game_of_its_seed_and_pays_each_round_as_it_ends(preset, choose):
    for seed in range(5):
        env, game = started(seed, rules=preset, rounds=3), Game(Rules.load(preset, rounds=3), seed)
        paid = np.zeros(2)
        while not game.over:
            assert env.agent_selection == AGENTS[game.player]
            for seat, agent in enumerate(AGENTS):
                seen = env.observe(agent)
                assert data_equivalence(tuple(seen.values()), game.view(seat).observe())
                assert seen["action_mask"].any() == (seat == game.player)
            action = choose(env.last()[0]["action_mask"])
            env.step(action)
            game.play(action)
            paid += list(env.rewards.values())
            assert tuple(paid) == game.scores
            assert env.terminations == dict.fromkeys(AGENTS, game.over)
        assert env.game.history == game.history


def test_last_delivers_every_reward_once(choose):
    for seed in range(20):
        env = started(seed, rounds=3)
        assert play_out(env, choose) == env.game.scores
        assert env.agents == []


def test_win_reward_is_the_sign_of_the_match(choose):
    results = set()
    for seed in range(40):
        env = started(seed, reward="win", rounds=2)
        paid = play_out(env, choose)
        assert paid == tuple(np.sign(env.game.scores))
        results.add(paid[0])
    assert results == {-1, 0, 1}


def test_unseeded_resets_follow_from_the_seed():
    def deals(env):
        return [env.reset() or env.game.current_round.deal for _ in range(3)]

    assert deals(started(5)) == deals(started(5))
    assert len({*deals(started(5)), *deals(started(6)), *deals(koikoi_env.env())}) == 9


def test_options_fix_the_dealer_or_the_deals(quick_deal):
    for dealer in (0, 1):
        assert started(options={"dealer": dealer}).agent_selection == AGENTS[dealer]
    assert started(options={"deals": [quick_deal]}).game.current_round.deal == quick_deal
    for options in ({"deals": quick_deal}, {"dealer": 2}, "dealer"):
        with pytest.raises(KoiKoiError, match="must be"):
            started(options=options)


def test_a_match_settled_as_it_is_dealt_offers_only_stop(lucky_deal):
    env = started(options={"deals": [lucky_deal]}, **LUCKY)
    observation, reward, terminated, _, _ = env.last()
    assert np.flatnonzero(observation["action_mask"]).tolist() == [STOP]
    assert not env.observe("player_1")["action_mask"].any()
    assert (reward, terminated) == (0, False)
    with pytest.raises(IllegalMoveError, match=r"\[48\]"):
        env.step(0)
    env.step(STOP)
    assert env.rewards == {"player_0": 6, "player_1": -6}
    assert all(env.terminations.values())


def test_a_seat_that_never_moved_is_still_paid(quick_deal, choose):
    env = started(options={"deals": [quick_deal]}, points={"flower_viewing": 5})
    env.step(8)
    env.step(STOP)
    assert play_out(env, choose) == (5, -5)


@pytest.mark.parametrize("illegal", ["raise", "forfeit"])
@pytest.mark.parametrize("action", [-1, 50, 2**70, 1.0, None, "3", True, [3]])
def test_malformed_actions_always_raise_and_change_nothing(action, illegal):
    env = started(illegal=illegal)
    before = snapshot(env)
    with pytest.raises(IllegalMoveError) as refusal:
        env.step(action)
    assert str(env.game.legal_actions()) in str(refusal.value)
    assert data_equivalence(snapshot(env), before)


def test_masked_out_actions_raise_by_default():
    env = started()
    before = snapshot(env)
    with pytest.raises(IllegalMoveError, match="not legal now"):
        env.step(STOP)
    assert data_equivalence(snapshot(env), before)


@pytest.mark.parametrize("dealer", [0, 1])
@pytest.mark.parametrize("reward", ["points", "win"])
def test_forfeit_ends_the_match_with_one_warning(reward, dealer, choose, recwarn):
    env = koikoi_env.env(reward=reward, illegal="forfeit", rounds=3)
    price = 3 * env.rules.max_payment if reward == "points" else 1
    for seed in range(2):
        env.reset(seed, {"dealer": dealer})
        env.step(STOP)
        assert all(env.terminations.values())
        assert not env.last()[0]["action_mask"].any()
        assert play_out(env, choose) == ((price, -price) if dealer else (-price, price))
    assert len(recwarn) == 1


def test_forfeit_costs_only_the_rounds_left(choose):
    env = started(illegal="forfeit", rounds=3)
    while not env.game.history:
        env.step(choose(env.last()[0]["action_mask"]))
    mover = env.agent_selection
    with pytest.warns(UserWarning, match="forfeited"):
        env.step(STOP)
    assert env.rewards[mover] == -2 * env.rules.max_payment


def test_calls_out_of_order_are_refused(choose):
    env = koikoi_env.env()
    for call in (env.last, env.agent_iter, env.render, lambda: env.step(0)):
        with pytest.raises(KoiKoiError, match=r"reset\(\)"):
            call()
    env.reset(0)
    with pytest.raises(KoiKoiError, match=r"step\(\)"):
        list(env.agent_iter())
    with pytest.raises(KoiKoiError, match="unknown agent"):
        env.observe("player_2")
    while not env.game.over:
        env.step(choose(env.last()[0]["action_mask"]))
    with pytest.raises(IllegalMoveError, match="step with None"):
        env.step(0)
    play_out(env, choose)
    with pytest.raises(IllegalMoveError, match=r"reset\(\)"):
        env.step(None)


@pytest.mark.parametrize(
    "setting", [{"reward": "wins"}, {"illegal": "x"}, {"render_mode": "gif"}, {"round": 3}]
)
def test_bad_settings_are_named(setting):
    with pytest.raises(KoiKoiError, match=next(iter(setting))):
        koikoi_env.env(**setting)


@pytest.mark.parametrize(
    "clone", [copy.copy, copy.deepcopy, lambda env: pickle.loads(pickle.dumps(env))]
)
def test_a_copy_carries_on_identically_and_independently(clone, choose):
    env = started(3, rounds=2)
    for _ in range(5):
        env.step(choose(env.last()[0]["action_mask"]))
    twin, before = clone(env), snapshot(env)
    paid = play_out(twin, np.argmax)
    assert data_equivalence(snapshot(env), before)
    assert play_out(env, np.argmax) == paid
    assert env.game.history == twin.game.history
    env.reset()
    twin.reset()
    assert data_equivalence(snapshot(env), snapshot(twin))


@pytest.mark.parametrize("mode", ["ansi", "rgb_array"])
def test_nothing_shown_to_a_seat_depends_on_hidden_cards(mode, quick_deal):
    hand, stock = quick_deal.hands[1], quick_deal.stock
    hands = quick_deal.hands[0], (stock[-1], *hand[1:])
    swapped = Deal(0, hands, quick_deal.field, (*stock[:-1], hand[0]))

    def shown(deal, **settings):
        env = started(options={"deals": [deal]}, render_mode=mode, **settings)
        frames = []
        for action in (8, STOP):
            frames.append((env.observe("player_0"), env.infos["player_0"], env.render()))
            env.step(action)
        return [*frames, (env.observe("player_0"), env.infos["player_0"], env.render())]

    viewing = {"points": {"flower_viewing": 5}}
    for settings, hidden in [
        ({}, True),
        ({"rounds": 2, "render_seat": 0}, True),
        ({"render_seat": 1}, False),
        ({"render_all": True}, False),
    ]:
        pair = (shown(deal, **settings, **viewing) for deal in (quick_deal, swapped))
        assert data_equivalence(*pair, exact=True) == hidden


def test_text_tells_how_the_last_round_ended(quick_deal, capsys):
    settings = {"rounds": 2, "points": {"flower_viewing": 5}, "render_mode": "human"}
    env = started(options={"deals": [quick_deal]}, **settings)
    env.step(8)
    earlier = capsys.readouterr().out
    env.step(STOP)
    ending = describe_round(env.game.history[0])
    assert ending in capsys.readouterr().out
    assert ending not in earlier


def test_records_finished_matches_but_not_those_of_copies(tmp_path, choose):
    path = tmp_path / "matches.jsonl"
    env = started(record=path, illegal="forfeit", rounds=2)
    play_out(copy.deepcopy(env), choose)
    scores = play_out(env, choose)
    env.reset()  # abandoned
    env.reset(options={"dealer": 1})
    with pytest.warns(UserWarning, match="forfeited"):
        env.step(STOP)
    env.close()
    played, forfeited = read_records(path)
    assert (played.scores, played.forfeit, forfeited.forfeit) == (scores, None, 1)
    with pytest.raises(KoiKoiError, match="already exists"):
        koikoi_env.env(record=path)


def test_the_action_space_samples_as_gymnasiums_does():
    ours, theirs = koikoi_env.env().action_space("player_0"), gymnasium.spaces.Discrete(50)
    assert ours == theirs
    ours.seed(1), theirs.seed(1)
    masks = (np.random.default_rng(0).random((300, 50)) < 0.06).astype(np.int8)
    for mask in (None, *masks):
        assert ours.sample(mask) == theirs.sample(mask)
    with pytest.raises(AssertionError):
        ours.sample(np.full(50, 2, np.int8))
