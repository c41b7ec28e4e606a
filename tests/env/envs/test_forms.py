"""What all the environments share: forms of the observation, the state, and starts."""

import random
from pathlib import Path

import gymnasium
import numpy as np
import pytest
from gymnasium.utils.env_checker import data_equivalence

import koikoi_env
from koikoi_env import OBSERVATION_LAYOUT, BatchEnv, Game, KoiKoiError, Rules
from koikoi_env.game.agent import RandomAgent
from support import played_out, positions, random_house_rules

KINDS = ["aec", "single", "vector", "batch"]
SIZE = max(field.stop for field in OBSERVATION_LAYOUT.values())


class Driven:
    """Any of the environments with one game in it, behind one interface."""

    def __init__(self, kind, **settings):
        self.kind = kind
        self.env = {
            "aec": koikoi_env.env,
            "single": lambda **kw: gymnasium.make("KoiKoi-v0", **kw),
            "vector": lambda **kw: gymnasium.make_vec("KoiKoi-v0", 1, **kw),
            "batch": lambda **kw: BatchEnv(1, **kw),
        }[kind](**settings)

    def reset(self, **options):
        """The first observation and mask, and all else that the mover is told."""
        result = self.env.reset(seed=0, options=options)
        if self.kind == "batch":
            [view] = self.env.views()
            return result.observation[0], result.action_mask[0], view.packed
        observation, *_, info = self.env.last() if self.kind == "aec" else result
        if not isinstance(observation, dict):
            observation = {"observation": observation, "action_mask": info["action_mask"]}
        return observation["observation"].ravel(), observation["action_mask"].ravel(), info

    def play_out(self, seat, **options):
        """A seat's rewards from a reset to the end, where it takes its lowest action."""
        mask, paid, done = self.reset(**options)[1], 0, False
        while not done:
            if self.kind == "aec":
                self.env.step(mask.argmax())
                observation, _, done, *_ = self.env.last()
                mask, reward = observation["action_mask"], self.env.rewards[f"player_{seat}"]
            elif self.kind == "batch":
                _, [mask], _, [rewards], [done] = self.env.step([mask.argmax()])
                reward = rewards[seat]
            else:
                action = mask.argmax() if self.kind == "single" else [mask.argmax()]
                observation, reward, done, *_ = self.env.step(action)
                mask = observation["action_mask"]
            paid += np.sum(reward)
        return paid


class Lowest:
    def act(self, view):
        return view.legal_actions()[0]


def live_games(rules, seeds=range(2)):
    return [g.copy() for seed in seeds for g in positions(Game(rules, seed), seed) if not g.over]


@pytest.mark.parametrize("preset", ["standard", "tiny", "medium"])
@pytest.mark.parametrize("kind", KINDS)
def test_any_position_gives_its_views_tensor_and_its_whole_state(kind, preset):
    plain, recalling = (
        Driven(kind, rules=preset, observation=form) for form in ("standard", "perfect_recall")
    )
    for game in live_games(preset):
        view = game.view(game.player)
        assert data_equivalence(plain.reset(game=game)[:2], view.observe(), exact=True)
        assert np.array_equal(recalling.reset(game=game)[0], view.information_tensor())

        state = plain.env.state()
        assert plain.env.state_space.contains(state[0] if kind == "batch" else state)
        first, second, stock = np.split(state.ravel(), [SIZE, 2 * SIZE])
        assert np.array_equal([first, second], [game.view(seat).observe()[0] for seat in (0, 1)])
        dealt = game.current_round.deal.stock
        expected = np.zeros(48, np.float32)
        for place, card in enumerate(dealt[len(dealt) - view.stock_size :], 1):
            expected[card] = 1 / place
        assert np.array_equal(stock, expected)


@pytest.mark.parametrize("kind", KINDS)
def test_only_the_state_depends_on_hidden_cards(kind):
    forms = [{"observation": "perfect_recall"}, {"observation": "moves"}]
    forms += [{"mask_in_info": True}] * (kind != "batch")
    for form in forms:
        env = Driven(kind, **form)
        for game in live_games("standard", [3])[:12]:
            seen, state = env.reset(game=game), env.env.state()
            assert data_equivalence(env.reset(game=game.view(game.player).sample(1)), seen)
            assert not np.array_equal(env.env.state(), state)


@pytest.mark.parametrize("kind", KINDS)
def test_an_episode_from_a_game_pays_from_there_and_leaves_the_game_alone(kind):
    rules = Rules.load(rounds=2)
    env = Driven(kind, rules=rules, **({"opponent": Lowest()} if kind in KINDS[1:3] else {}))
    games = [g for g in live_games(rules, range(4)) if g.history and g.scores[0]]
    assert {game.player for game in games[::7]} == {0, 1}
    for game in games[::7]:
        before, ending = game.record(), game.copy()
        while not ending.over:
            ending.play(ending.legal_actions()[0])
        seat = game.player
        assert env.play_out(seat, game=game) == ending.scores[seat] - game.scores[seat]
        assert game.record() == before


@pytest.mark.parametrize("kind", KINDS)
def test_mistaken_options_are_named(kind):
    env, game = Driven(kind), Game(seed=0)
    with pytest.warns(
        UserWarning, match="ignores an unknown option 'deeler'; did you mean 'dealer"
    ):
        env.reset(deeler=0)
    for options, message in [
        ({"game": game.view(0)}, r"view\.sample\(\)"),
        ({"game": game, "dealer": 0}, "one or the other"),
        ({"game": Game("small")}, "other rules"),
        ({"game": played_out(game.copy())}, "is over"),
        ({"deals": [Game("small").current_round.deal]}, "deal 1"),
    ]:
        with pytest.raises(KoiKoiError, match=message):
            env.reset(**options)
    with pytest.raises(KoiKoiError, match="perfect_recall"):
        Driven(kind, observation="perfect")


def test_a_batch_starts_from_one_game_and_then_deals_each_row_its_own():
    env, agent = BatchEnv(20, "small", seed=0), RandomAgent()
    step, streams = env.reset(options={"game": Game("small", 0)}), np.arange(20)
    assert len(np.unique(step.observation, axis=0)) == 1
    for _ in range(12):
        assert np.array_equal(env.views().observe()[0], step.observation)
        step = env.step(agent.act_batch(env.views(), streams))
    assert len(np.unique(env.games.states[:, -12:], axis=0)) == 20
    assert env.reset(options={"dealer": 1}).player.all()


@pytest.mark.parametrize("kind", KINDS)
def test_a_typed_position_is_played_on(kind):
    view = koikoi_env.read_position(Path(__file__).parents[3] / "examples" / "position.toml")
    env = Driven(kind)
    assert np.array_equal(env.reset(game=view.sample(0))[0], view.observe()[0])
    assert np.count_nonzero(env.env.state().ravel()[-48:]) == view.stock_size
    if kind == "batch":
        assert np.array_equal(BatchEnv(1).restore(env.env.snapshot())[0][0], view.observe()[0])
    assert abs(env.play_out(0, game=view.sample(0))) <= view.rules.max_payment


@pytest.mark.parametrize("seed", range(4))
def test_all_environments_pay_what_the_game_does_on_any_deck(seed):
    rules = Rules.load(random_house_rules(random.Random(seed)), rounds=1)
    for game in live_games(rules)[::5]:
        ending = game.copy()
        while not ending.over:
            ending.play(ending.legal_actions()[0])
        for kind in KINDS:
            env = Driven(
                kind, rules=rules, **({"opponent": Lowest()} if kind in KINDS[1:3] else {})
            )
            assert env.play_out(game.player, game=game) == ending.scores[game.player]


def test_a_game_that_could_not_be_recorded_is_refused_at_once(tmp_path):
    env = koikoi_env.env(rounds=2, record=tmp_path / "games.jsonl")
    game = live_games(env.rules)[-1]
    with pytest.raises(KoiKoiError, match="earlier rounds"):
        env.reset(options={"game": game.view(0).sample(0)})
    env.close()


@pytest.mark.parametrize("kind", KINDS[:3])
def test_the_render_mode_can_be_set_later(kind):
    env = Driven(kind)
    env.reset()
    env.env.render_mode = "ansi"
    twin = Driven(kind, render_mode="ansi")
    twin.reset()
    assert env.env.render() == twin.env.render() not in (None, (None,))
    with pytest.raises(KoiKoiError, match="render_mode"):
        env.env.render_mode = "gif"


@pytest.mark.parametrize("mode", [None, "sync", "vector_entry_point"])
def test_action_spaces_sample_from_action_masks(mode):
    if mode is None:
        env = gymnasium.make("KoiKoi-v0", illegal="raise")
    else:
        env = gymnasium.make_vec("KoiKoi-v0", 3, mode, illegal="raise")
    observation, _ = env.reset(seed=0)
    masks = env.call("action_masks") if mode == "sync" else env.action_masks()
    for mask in (masks, observation["action_mask"]):
        actions = np.array([env.action_space.sample(mask) for _ in range(20)])
        assert np.take_along_axis(np.array(masks), actions.T, axis=-1).all()
        assert len(np.unique(actions)) > 3
