"""The native vector environments, against the libraries' own over the single environment."""

import copy
import pickle

import gymnasium
import numpy as np
import pytest
from gymnasium.utils.env_checker import data_equivalence
from gymnasium.vector import AutoresetMode
from gymnasium.wrappers.vector import RecordEpisodeStatistics

from koikoi_agents.baselines.greedy import GreedyAgent
from koikoi_env import STOP, Game, IllegalMoveError, KoiKoiError

pytestmark = pytest.mark.filterwarnings("ignore:A match was forfeited")
GAMES = 16


class Highest:
    def act(self, view):
        return view.legal_actions()[-1]


SETTINGS = [
    {},
    {"opponent": GreedyAgent(), "rounds": 3},
    {"opponent": Highest(), "reward": "win", "seat": 1, "rounds": 2},
    {"opponent": ["random", Highest(), "greedy"], "rules": "medium"},
]
FORMS = [
    {"rules": "small", "mask_in_info": True},
    {"observation": "perfect_recall", "max_episode_steps": 5, "disable_env_checker": True},
    {"rounds": 2, "max_episode_steps": 9, "mask_in_info": True},
    {"observation": "moves", "rounds": 2, "max_episode_steps": 12},
    {"observation": "moves", "rules": "small", "mask_in_info": True},
]


def make(count=GAMES, **settings):
    return gymnasium.make_vec("KoiKoi-v0", count, **settings)


def make_sync(count=GAMES, mode=AutoresetMode.NEXT_STEP, **settings):
    return make(
        count, vectorization_mode="sync", vector_kwargs={"autoreset_mode": mode}, **settings
    )


def same(ours, theirs):
    return data_equivalence(ours, theirs, exact=True)


def careless(choose, masks, step):
    """Legal actions, but for a masked-out one now and then."""
    actions = choose(masks)
    if step % 5 == 0:
        actions[step % GAMES] = masks[step % GAMES].argmin()
    return actions


@pytest.mark.parametrize("mode", AutoresetMode)
@pytest.mark.parametrize("settings", SETTINGS + FORMS)
def test_agrees_with_sync_vector_env(settings, mode, choose):
    ours, theirs = make(autoreset_mode=mode, **settings), make_sync(mode=mode, **settings)
    assert ours.observation_space == theirs.observation_space
    assert ours.action_space == theirs.action_space
    assert ours.metadata["autoreset_mode"] is mode
    assert same(ours.reset(seed=7), theirs.reset(seed=7))
    for step in range(50):
        assert np.array_equal(ours.action_masks(), theirs.call("action_masks"))
        actions = careless(choose, ours.action_masks(), step)
        observation, rewards, *rest = theirs.step(actions)
        assert same(ours.step(actions), (observation, rewards.astype(np.float32), *rest))
        if mode is AutoresetMode.DISABLED and (over := rest[0] | rest[1]).any():
            with pytest.raises(gymnasium.error.ResetNeeded, match=f"game {over.argmax()}"):
                ours.step(actions)
            assert same(*(env.reset(options={"reset_mask": over}) for env in (ours, theirs)))
    assert np.array_equal(ours.state(), theirs.call("state"))
    assert same(ours.reset(), theirs.reset())


def test_matches_over_before_the_first_decision_are_delivered():
    settings = {"opponent": GreedyAgent(), "points": {"lucky_hand": 6, "flower_viewing": 5}}
    masks = make(5000, **settings).reset(seed=0)[0]["action_mask"]
    seeds = np.flatnonzero(masks[:, STOP]).tolist()
    assert (masks[seeds].sum(1) == 1).all()
    ours, theirs = make(len(seeds), **settings), make_sync(len(seeds), **settings)
    assert same(ours.reset(seed=seeds), theirs.reset(seed=seeds))
    actions = np.full(len(seeds), STOP)
    _, rewards, ended, _, _ = ours.step(actions)
    assert np.array_equal(rewards, theirs.step(actions)[1])
    assert ended.all()
    assert {6, -6, -5} <= set(rewards)


def test_seed_lists_and_partial_resets(choose):
    ours, theirs = make(3), make_sync(3)
    assert same(ours.reset(seed=[9, 2**70, 4]), theirs.reset(seed=[9, 2**70, 4]))
    actions = choose(ours.action_masks())
    results = []
    for env in (ours, theirs):
        env.step(actions)
        results.append(env.reset(options={"reset_mask": np.array([False, True, False])}))
    assert same(*results)
    for bad in (
        {"seed": [1, 2]},
        {"options": {"reset_mask": [1]}},
        {"options": {"dealer": 2}},
        {"options": "dealer"},
    ):
        with pytest.raises(KoiKoiError):
            ours.reset(**bad)


@pytest.mark.parametrize(
    ("illegal", "action"),
    [("raise", STOP), ("raise", 50), ("forfeit", 50), ("forfeit", -1), ("forfeit", None)],
)
def test_a_refused_action_moves_no_game(illegal, action, choose):
    env, twin = make(illegal=illegal), make(illegal=illegal)
    masks = env.reset(seed=0)[0]["action_mask"]
    twin.reset(seed=0)
    actions = choose(masks)
    with pytest.raises(IllegalMoveError, match=f"game {GAMES - 1}:") as refusal:
        env.step([*actions[:-1].tolist(), action])
    assert str(np.flatnonzero(masks[-1]).tolist()) in str(refusal.value)
    with pytest.raises(IllegalMoveError, match=f"expected {GAMES} actions"):
        env.step(actions[1:])
    assert same(env.step(actions), twin.step(actions))


def test_modes_by_name_and_order_checks():
    for name in ("SameStep", "same_step", "same-step"):
        assert make(autoreset_mode=name).metadata["autoreset_mode"] is AutoresetMode.SAME_STEP
    for bad in "never", ["same_step"]:
        with pytest.raises(KoiKoiError, match="autoreset_mode"):
            make(autoreset_mode=bad)
    with pytest.raises(gymnasium.error.ResetNeeded):
        make().step(np.zeros(GAMES, int))


def test_takes_the_arguments_of_sync_vector_env_and_is_made_again_from_its_spec():
    arguments = {"copy": False, "observation_mode": "different", "autoreset_mode": "SameStep"}
    ours = gymnasium.make_vec(make(3, rules="tiny", **arguments).spec)
    theirs = make(3, rules="tiny", vectorization_mode="sync", vector_kwargs=arguments)
    assert ours.observation_space == theirs.observation_space
    assert ours.autoreset_mode is theirs.autoreset_mode
    assert same(ours.reset(seed=0), theirs.reset(seed=0))


def test_renders_each_game_from_the_learners_seat():
    ours, theirs = make(4, render_mode="ansi"), make_sync(4, render_mode="ansi")
    ours.reset(seed=0)
    theirs.reset(seed=0)
    assert ours.render() == theirs.render()


@pytest.mark.parametrize("seat", [None, 1])
def test_reset_options_work_as_with_sync_vector_env(seat, quick_deal, lucky_deal, choose):
    settings = {"rounds": 4, "seat": seat, "points": {"lucky_hand": 6}}
    ours, theirs = make(4, **settings), make_sync(4, **settings)
    position = Game(ours.rules, 0, deals=[lucky_deal, quick_deal, quick_deal])
    deals = [quick_deal, lucky_deal, quick_deal]
    for options in ({"dealer": 0}, {"deals": deals}, {"game": position}):
        assert same(ours.reset(seed=1, options=options), theirs.reset(seed=1, options=options))
        for _ in range(45):
            actions = choose(ours.action_masks())
            observation, rewards, *rest = theirs.step(actions)
            assert same(ours.step(actions), (observation, rewards.astype(np.float32), *rest))


def test_call_get_attr_and_set_attr_work_as_with_sync_vector_env(choose):
    pair = ours, theirs = make(3, rounds=5), make_sync(3, rounds=5)
    opponents = [Highest(), GreedyAgent(), Highest()]
    for env in pair:
        env.set_attr("opponent", opponents)
        env.set_attr("render_mode", "ansi")
        env.set_attr("label", ("a", "b", "c"))
        env.reset(seed=2)
    for _ in range(25):
        actions = choose(ours.action_masks())
        assert same(ours.step(actions)[0], theirs.step(actions)[0])
        assert ours.render() == theirs.render()
    for name in ("action_masks", "state"):
        assert same(ours.call(name), theirs.call(name))
    names = "opponent seat rules label render_mode observation_space action_space state_space"
    for name in *names.split(), "np_random_seed":
        assert ours.get_attr(name) == theirs.get_attr(name)
    ours_games, their_games = ([game.record() for game in env.get_attr("game")] for env in pair)
    assert ours_games == their_games
    for env in pair:
        env.call("set_opponent", opponents[0])
        assert env.get_attr("opponent") == (opponents[0],) * 3
        with pytest.raises(AttributeError):
            env.call("no_such_thing")
        with pytest.raises(ValueError, match="2"):
            env.set_attr("label", [1, 2])
    assert set(dir(theirs.envs[0].unwrapped)) - set(dir(ours.envs[0])) <= {
        name for name in dir(theirs.envs[0]) if name.startswith("_")
    }


def test_works_under_gymnasiums_wrappers(choose):
    env = RecordEpisodeStatistics(make())
    observation, _ = env.reset(seed=0)
    paid = 0
    for _ in range(30):
        observation, rewards, *_ = env.step(choose(observation["action_mask"]))
        paid += abs(rewards).sum()
    assert paid == np.abs(env.return_queue).sum() > 0


@pytest.mark.parametrize("mode", [AutoresetMode.NEXT_STEP, AutoresetMode.SAME_STEP])
def test_gymnasiums_episode_statistics_are_right(mode, choose):
    env = RecordEpisodeStatistics(make(autoreset_mode=mode))
    observation, _ = env.reset(seed=0)
    points, decisions = np.zeros((2, GAMES))
    for _ in range(30):
        decisions += observation["action_mask"].any(1)
        observation, rewards, ended, _, infos = env.step(choose(observation["action_mask"]))
        points += rewards
        if ended.any():
            assert infos["episode"]["r"][ended].tolist() == points[ended].tolist()
            assert infos["episode"]["l"][ended].tolist() == decisions[ended].tolist()
        points[ended] = decisions[ended] = 0


@pytest.mark.parametrize(
    "clone", [copy.copy, copy.deepcopy, lambda env: pickle.loads(pickle.dumps(env))]
)
def test_a_copy_carries_on_identically_and_independently(clone):
    def play(env):
        return [env.step(env.action_masks().argmax(1)) for _ in range(13)]

    env = make()
    env.reset(seed=0)
    play(env)
    assert same(play(clone(env)), play(env))


@pytest.mark.parametrize("settings", SETTINGS)
def test_stable_baselines_vec_env_agrees_with_dummy_vec_env(settings, choose):
    masking = pytest.importorskip("sb3_contrib.common.maskable.utils")
    from stable_baselines3.common.monitor import Monitor
    from stable_baselines3.common.vec_env import DummyVecEnv

    from koikoi_training.sb3.vec_env import KoiKoiVecEnv

    ours = KoiKoiVecEnv(GAMES, seed=3, **settings)
    theirs = DummyVecEnv([lambda: Monitor(gymnasium.make("KoiKoi-v0", **settings))] * GAMES)
    theirs.seed(3)
    assert masking.is_masking_supported(ours)
    assert not ours.has_attr("no_such_thing")
    assert same(ours.reset(), dict(theirs.reset()))
    for step in range(80):
        if step == 40:
            ours.set_attr("opponent", Highest())
            theirs.env_method("set_wrapper_attr", "opponent", Highest())
        masks = masking.get_action_masks(ours)
        assert same(masks, masking.get_action_masks(theirs))
        actions = careless(choose, masks, step)
        (*got, infos), (observation, *expected, their_infos) = (
            ours.step(actions),
            theirs.step(actions),
        )
        assert same(got, [dict(observation), *expected])
        for info, their_info, ended in zip(infos, their_infos, got[2], strict=True):
            if ended:
                their_info["episode"]["t"] = info["episode"]["t"]
            assert same(info, their_info if ended else {})
