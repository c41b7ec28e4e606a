import random
import warnings
from contextlib import closing

import gymnasium
import pytest
from gymnasium.utils.env_checker import check_env

import koikoi_agents
from koikoi_env import IllegalMoveError, KoiKoiError, Rules, chat_messages

OWN_YAKU = {"yaku": {"tsuki": {"name": "お月さま", "cards": ["8.1"]}}, "points": {"tsuki": 2}}


@pytest.mark.parametrize("settings", [{}, {"rounds": 3, "reward": "win", "seat": 1}, OWN_YAKU])
def test_gymnasiums_checker_passes(settings):
    check_env(gymnasium.make("KoiKoiText-v0", **settings))


@pytest.mark.parametrize(
    "settings",
    [
        *({"rules": preset} for preset in Rules.presets()),
        {"rules": "nintendo", "rounds": 1},  # A lucky hand ends it before the first move.
        {"rounds": 2, "reward": "win", "opponent": koikoi_agents.load("greedy")},
        OWN_YAKU,
    ],
)
def test_it_deals_and_pays_as_the_array_environment_does(settings):
    text, arrays = (gymnasium.make(name, **settings) for name in ("KoiKoiText-v0", "KoiKoi-v0"))
    rng = random.Random(0)
    for seed in range(24 // text.rules.rounds):
        (prompt, info), (observation, _) = text.reset(seed=seed), arrays.reset(seed=seed)
        assert prompt.startswith(text.rules.to_text())
        done = False
        while not done:
            listed = prompt.partition("Legal actions:\n")[2].partition("\n\n")[0].splitlines()
            legal = list(dict.fromkeys(info["legal_actions"]))
            assert [int(line.split()[0]) for line in listed] == legal
            assert legal == observation["action_mask"].nonzero()[0].tolist()
            assert info["legal_actions"].shape == (8,)
            action = rng.choice(info["legal_actions"])
            prompt, *paid, info = text.step(f"Hmm. <answer>{action}</answer>")
            observation, *same, _ = arrays.step(action)
            assert paid == same
            assert prompt in text.observation_space
            assert "The deck has" not in prompt
            done = paid[1]
        assert text.game.scores == arrays.game.scores
        assert {key: list(value) for key, value in info.items()} == {"legal_actions": [-1] * 8}


@pytest.mark.parametrize("copy", [True, False])
def test_other_processes_give_the_same_prompts(copy):
    here = gymnasium.make_vec("KoiKoiText-v0", 2, "sync")
    apart = gymnasium.make_vec("KoiKoiText-v0", 2, "async", vector_kwargs={"copy": copy})
    with closing(apart):
        (prompts, info), (same, _) = here.reset(seed=0), apart.reset(seed=0)
        for _ in range(15):
            assert tuple(same) == prompts
            replies = tuple(str(legal[0]) for legal in info["legal_actions"])
            (prompts, *_, info), (same, *_) = here.step(replies), apart.step(replies)


def test_minari_records_it_with_its_infos(tmp_path, monkeypatch):
    minari = pytest.importorskip("minari")
    monkeypatch.setenv("MINARI_DATASETS_PATH", str(tmp_path))
    env = minari.DataCollector(gymnasium.make("KoiKoiText-v0"), record_infos=True)
    (prompt, info), done = env.reset(seed=0), False
    while not done:
        _, _, done, _, info = env.step(str(info["legal_actions"][0]))
    with warnings.catch_warnings(action="ignore"):  # It asks for an author and a description.
        episode = env.create_dataset("koikoi/text-v0")[0]
    assert episode.observations[0] == prompt
    assert list(map(str, episode.infos["legal_actions"][:-1, 0])) == episode.actions


def test_it_asks_as_the_chat_agent_does():
    env = gymnasium.make("KoiKoiText-v0")
    prompt, _ = env.reset(seed=1)
    messages = chat_messages(env.game.view(env.seat))
    assert prompt == "\n\n".join(message["content"] for message in messages)


@pytest.mark.filterwarnings("ignore:A match was forfeited")
@pytest.mark.parametrize("seat", [0, 1])
@pytest.mark.parametrize("reward", ["points", "win"])
def test_an_unreadable_answer_forfeits_and_info_says_why(seat, reward):
    names = "KoiKoiText-v0", "KoiKoi-v0"
    text, arrays = (gymnasium.make(name, seat=seat, reward=reward) for name in names)
    text.reset(seed=1), arrays.reset(seed=1)
    prompt, paid, done, _, info = text.step("なんでも")
    assert (paid, done) == arrays.step(49)[1:3]
    assert paid < 0
    assert "'なんでも' names no action" in info["illegal"]
    assert prompt in text.observation_space
    with pytest.raises(IllegalMoveError, match="after the end"):
        text.step("8.1")


def test_under_raise_the_model_can_be_asked_again():
    env = gymnasium.make("KoiKoiText-v0", illegal="raise")
    _, info = env.reset(seed=1)
    with pytest.raises(IllegalMoveError, match="names no action"):
        env.step("")
    assert "illegal" not in env.step(str(info["legal_actions"][0]))[4]


def test_options_for_arrays_are_refused():
    with pytest.raises(KoiKoiError, match="no option mask_in_info"):
        gymnasium.make("KoiKoiText-v0", mask_in_info=True)
