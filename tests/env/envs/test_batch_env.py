"""`BatchEnv`: the oracle's game, as arrays that reset themselves."""

import copy
import pickle
import random

import numpy as np
import pytest

from koikoi_env import STOP, BatchEnv, Game, IllegalMoveError, KoiKoiError, Rules
from koikoi_env.core import state as at
from support import PRESETS, oracle_for, random_house_rules, random_rules


def random_actions(step, rng):
    return (step.action_mask * (1 + rng.random(step.action_mask.shape))).argmax(1)


def run(env, step, steps=60):
    rng, seen = np.random.default_rng(0), []
    for _ in range(steps):
        step = env.step(random_actions(step, rng))
        seen.append([array.tobytes() for array in step])
    return seen


class Shadow:
    """One row's match, played by `Game` and the oracle."""

    def __init__(self, env, row):
        self.game = Game(env.rules, int(env.games.states[row, at.SEED]))
        self.naive = oracle_for(self.game)
        self.reported = 0

    def play(self, action, reward):
        """Seat 0's reward."""
        if self.naive.legal:
            self.game.play(action)
            self.naive.play(action)
        score = self.naive.scores[0]
        if reward == "win":
            return 0 if self.naive.legal else np.sign(score)
        paid, self.reported = score - self.reported, score
        return paid


@pytest.mark.parametrize("reward", ["points", "win"])
@pytest.mark.parametrize("source", [*PRESETS, *range(5)])
def test_every_step_agrees_with_the_oracle(source, reward):
    rules = (
        Rules.load(source, rounds=2) if source in PRESETS else random_rules(random.Random(source))
    )
    env = BatchEnv(6, rules, seed=1, reward=reward)
    step, rng, matches = env.reset(), np.random.default_rng(0), 0
    assert not step.rewards.any()
    assert not step.done.any()
    shadows = [Shadow(env, row) for row in range(6)]
    for _ in range(150):
        for row, shadow in enumerate(shadows):
            assert step.action_mask[row].nonzero()[0].tolist() == (shadow.naive.legal or [STOP])
            assert step.player[row] == shadow.game.player
            assert (
                step.observation[row] == shadow.game.view(shadow.game.player).observe()[0]
            ).all()
        actions = random_actions(step, rng)
        step = env.step(actions)
        for row, shadow in enumerate(shadows):
            paid = shadow.play(actions[row], reward)
            assert step.rewards[row].tolist() == [paid, -paid]
            assert step.done[row] == (not shadow.naive.legal)
            if step.done[row]:
                shadows[row], matches = Shadow(env, row), matches + 1
    assert matches >= 6


@pytest.mark.parametrize(("reward", "worth"), [("points", 6), ("win", 1)])
def test_a_match_settled_by_a_lucky_hand_offers_stop_alone_and_then_pays(reward, worth):
    env = BatchEnv(2000, "nintendo", seed=0, rounds=1, reward=reward)
    step = env.reset()
    lucky = env.games.over
    scores = env.games.states[lucky, at.SCORE : at.SCORE + 2]
    assert set(scores[:, 0]) >= {-6, 6}
    assert (step.action_mask[lucky] == (np.arange(50) == STOP)).all()
    assert not step.rewards.any()
    actions = step.action_mask.argmax(1)
    with pytest.raises(IllegalMoveError, match=r"legal actions are \[48\]"):
        env.step(actions + lucky)
    step = env.step(actions)
    assert step.done[lucky].all()
    assert (step.rewards[lucky] == np.sign(scores) * worth).all()


def test_a_lucky_hand_in_round_one_is_paid_with_the_first_step():
    env = BatchEnv(500, "nintendo", seed=0)
    step = env.reset()
    assert env.games.states[:, at.SCORE].any()
    step = env.step(step.action_mask.argmax(1))
    assert (step.rewards == env.games.states[:, at.SCORE : at.SCORE + 2]).all()


@pytest.mark.parametrize(
    "options", [{"threads": 2}, {"threads": 7}, {"threads": 99}, {"copy": False}]
)
def test_results_depend_on_neither_threads_nor_buffers(options):
    plain, other = BatchEnv(33, "house", 1, threads=1), BatchEnv(33, "house", 1, **options)
    assert run(plain, plain.reset()) == run(other, other.reset())


def test_seeds():
    env, other = BatchEnv(8, seed=1), BatchEnv(8, seed=2)
    first = run(env, env.reset())
    assert run(env, env.reset()) != first
    assert run(other, other.reset()) != first
    assert run(other, other.reset(seed=1)) == first
    assert len(np.unique(env.reset().observation, axis=0)) == 8


def test_a_step_is_the_callers_to_keep_and_to_change():
    env = BatchEnv(4, seed=1)
    first = env.reset()
    actions = first.action_mask.argmax(1)
    first.action_mask[:] = 0
    second = env.step(actions)
    assert not any(map(np.shares_memory, first, second))


@pytest.mark.parametrize("bad", [49, -1, 50, 2**63, 10**30, 3.0, None, "3", True, [3]])
def test_one_bad_action_moves_no_game(bad):
    env = BatchEnv(48, seed=1, threads=2)
    step = env.reset()
    row = np.flatnonzero(step.action_mask[:, 1])[-1]  # where True, taken as 1, would be legal
    actions, before = step.action_mask.argmax(1).tolist(), pickle.dumps(env)
    actions[row] = bad
    with pytest.raises(IllegalMoveError, match=f"game {row}: .* the legal actions are"):
        env.step(actions)
    assert pickle.dumps(env) == before


@pytest.mark.parametrize(
    "spoil",
    [lambda a: a[:3], lambda a: a[:, None], lambda a: a[0], lambda a: a * 1.0, lambda _: None],
)
def test_actions_of_the_wrong_shape_or_type_move_no_game(spoil):
    env = BatchEnv(4, seed=1)
    actions, before = env.reset().action_mask.argmax(1), pickle.dumps(env)
    with pytest.raises(IllegalMoveError):
        env.step(spoil(actions))
    assert pickle.dumps(env) == before


@pytest.mark.parametrize(
    "convert", [list, tuple, np.uint8, np.int32, lambda a: np.repeat(a, 2)[::2], np.object_]
)
def test_any_sequence_of_integers_is_taken(convert):
    env, other = BatchEnv(4, seed=1), BatchEnv(4, seed=1)
    actions = env.reset().action_mask.argmax(1)
    other.reset()
    assert (env.step(actions).observation == other.step(convert(actions)).observation).all()


@pytest.mark.parametrize("copier", [copy.deepcopy, lambda env: pickle.loads(pickle.dumps(env))])
@pytest.mark.parametrize("options", [{}, {"copy": False, "threads": 2}])
def test_a_copy_carries_on_identically_and_independently(copier, options):
    env = BatchEnv(8, "nintendo", seed=1, **options)
    step = env.reset()
    for _ in range(5):
        step = env.step(step.action_mask.argmax(1))
    twin = copier(env)
    assert run(twin, step) == run(env, step)
    assert run(twin, twin.reset()) == run(env, env.reset())


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"num_envs": 0}, "num_envs"),
        ({"num_envs": 10**9}, "num_envs"),
        ({"threads": 0}, "threads"),
        ({"seed": -1}, "seed"),
        ({"reward": "wins"}, "did you mean 'win'"),
        ({"round": 3}, "did you mean 'rounds'"),
    ],
)
def test_bad_arguments_are_named(arguments, message):
    with pytest.raises(KoiKoiError, match=message):
        BatchEnv(**{"num_envs": 2} | arguments)


def test_step_needs_a_reset():
    with pytest.raises(KoiKoiError, match="reset"):
        BatchEnv(1).step([0])


def test_a_snapshot_is_carried_on_only_by_a_batch_of_its_size():
    env, twin = BatchEnv(1, seed=0), BatchEnv(1)
    step = env.reset()
    assert (twin.restore(env.snapshot()).observation == step.observation).all()
    with pytest.raises(KoiKoiError, match="saved games have the shape"):
        BatchEnv(4).restore(env.snapshot())


@pytest.mark.parametrize("source", ["standard", "nintendo", "tiny", "small", *range(6)])
def test_every_snapshot_is_restored(source):
    rules = source if isinstance(source, str) else random_house_rules(random.Random(source))
    env, twin = BatchEnv(60, rules, seed=0), BatchEnv(60, rules)
    step, rng = env.reset(), np.random.default_rng(0)
    for _ in range(40):
        assert (twin.restore(env.snapshot()).observation == step.observation).all()
        step = env.step(random_actions(step, rng))


@pytest.mark.parametrize("preset", ["standard", "small"])
def test_a_damaged_snapshot_is_refused_and_changes_nothing(preset):
    env, rng = BatchEnv(1, preset, seed=0), np.random.default_rng(0)
    step = env.reset()
    for _ in range(2):
        step = env.step(random_actions(step, rng))
    saved, before = env.snapshot(), pickle.dumps(env)
    free = at.SEAT, at.SEED, at.STREAM  # Any value is sound there.
    for slot in sorted(set(range(saved.shape[1])).difference(free)):
        for value in (-2, 2**62 + 63):
            damaged = saved.copy()
            damaged[0, slot] = value
            with pytest.raises(KoiKoiError, match="saved game 0 is damaged"):
                env.restore(damaged)
    others = BatchEnv(1, "tiny", seed=0)
    others.reset()
    for wrong in (saved * 0, saved * 1.0, None, [[1], [1, 2]], others.snapshot()):
        with pytest.raises(KoiKoiError, match="saved game"):
            env.restore(wrong)
    assert pickle.dumps(env) == before


def test_a_snapshot_with_a_flipped_bit_is_refused_or_plays_on():
    env, rng = BatchEnv(1, seed=0), np.random.default_rng(0)
    step, refused = env.reset(), 0
    for _ in range(300):
        damaged = env.snapshot()
        damaged[0, rng.integers(damaged.shape[1])] ^= 1 << rng.integers(6)
        try:
            step = env.restore(damaged)
        except KoiKoiError:
            refused += 1
        assert np.abs(env.state()).max() <= 1
        step = env.step(random_actions(step, rng))
    assert refused > 200


def test_settings_that_are_assigned_later_never_reach_running_games():
    env, twin = BatchEnv(4, "tiny", seed=0), BatchEnv(4, "tiny", seed=0)
    step = env.reset()
    env.rules = Rules.load("standard")
    assert run(env, step) == run(twin, twin.reset())
    with pytest.raises(AttributeError):
        env.num_envs = 1


def test_the_games_that_are_handed_out_are_moved_only_as_copies():
    env = BatchEnv(4, seed=0)
    step, games = env.reset(), env.games
    before = pickle.dumps(env)
    assert (games.views().observe()[0] == step.observation).all()
    with pytest.raises(KoiKoiError, match="the BatchEnv itself"):
        games.play(step.action_mask.argmax(1))
    games[:].play(step.action_mask.argmax(1))
    assert pickle.dumps(env) == before


@pytest.mark.parametrize("observation", ["standard", "perfect_recall"])
@pytest.mark.parametrize("options", [{"threads": 1}, {"threads": 3}, {"copy": False}])
def test_a_large_batch_steps_as_a_small_one(observation, options, monkeypatch):
    small = BatchEnv(203, seed=1, observation=observation, rounds=2)
    monkeypatch.setattr("koikoi_env.envs.batch._CACHED_BYTES", 0)
    large = BatchEnv(203, seed=1, observation=observation, rounds=2, **options)
    step = small.reset()
    large.reset()
    for _ in range(45):
        actions = step.action_mask.argmax(1)
        step, large = small.step(actions), copy.deepcopy(large)
        for found, wanted in zip(large.step(actions), step, strict=True):
            np.testing.assert_array_equal(found, wanted)


@pytest.mark.parametrize("part", [lambda whole: whole, lambda whole: whole[3, ::2].T, memoryview])
def test_what_a_caller_keeps_of_a_large_batch_stays_as_it_was(part, monkeypatch):
    monkeypatch.setattr("koikoi_env.envs.batch._CACHED_BYTES", 0)
    env, kept, places = BatchEnv(8, seed=0), [], set()
    step = env.reset()
    for number in range(30):
        step = env.step(step.action_mask.argmax(1))
        places.add(step.observation.ctypes.data)
        if number % 10 == 0:
            kept.append((part(step.observation), np.array(part(step.observation))))
    assert all(np.array_equal(held, copied) for held, copied in kept)
    assert len(places) <= len(kept) + 3  # The rest of the memory was used again.
