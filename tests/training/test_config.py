from pathlib import Path

import pytest

from koikoi_env import KoiKoiError, Rules
from koikoi_env.config.toml_files import shipped
from koikoi_training.launch.configs import load_config

CLEAN = 'base = "selfplay"\nlearning_rate = 0.001\n[rules]\nbase = "nintendo"\nrounds = 3\n'
TYPED = 'Base = "SelfPlay"\nLearning-Rate = "1e-3"\n[Rules]\nbase = Nintendo\nROUNDS = "3"\n'


def from_text(tmp_path, text, encoding="utf-8"):
    (tmp_path / "mine.toml").write_bytes(text.encode(encoding))
    return load_config(tmp_path / "mine.toml")


@pytest.mark.parametrize("name", shipped("train"))
def test_a_resolved_config_loads_back_the_same(tmp_path, name):
    config = load_config(name, evaluate_against=['C:\\games\\花 "1".jsonl'])
    assert from_text(tmp_path, config.to_toml()) == config


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
@pytest.mark.parametrize("text", [CLEAN, TYPED, TYPED.replace("\n", "\r\n")])
def test_a_file_as_people_save_it_reads_like_the_clean_one(tmp_path, text, encoding):
    expected = load_config("selfplay", learning_rate=0.001, rules=Rules.load("nintendo", rounds=3))
    assert from_text(tmp_path, text, encoding) == expected


def test_rule_changes_apply_to_the_configs_own_rules():
    config = load_config(load_config("sb3", rules="house"), **{"rules.rounds": 2})
    assert config.rules == Rules.load("house", rounds=2)


def test_a_rules_file_is_found_beside_the_config(tmp_path):
    (tmp_path / "table.toml").write_text("rounds = 7")
    assert from_text(tmp_path, 'base = "sb3"\nrules = "table.toml"').rules.rounds == 7


def test_the_scale_of_rewards_follows_the_objective_unless_it_is_given():
    winning = load_config("selfplay", objective="Win")
    assert (winning.reward_scale, load_config(winning, objective="points").reward_scale) == (1, 6)
    given = load_config("sb3", objective="win", reward_scale=0.2)
    assert load_config(given, objective="win").reward_scale == 0.2


def test_a_list_of_opponents_is_stored_as_one(tmp_path):
    config = load_config("selfplay", opponent=["Self", "greedy:stop=never", Path("random")])
    assert config.opponents == ("self", "greedy:stop=never", "./random")
    assert from_text(tmp_path, config.to_toml()) == config
    assert load_config("sb3", opponent=["greedy"]) == load_config("sb3")


def test_minutes_replace_a_fixed_length():
    assert load_config(load_config("sb3", steps=100), minutes=2).steps == 0


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("learning_rat = 1", "did you mean 'learning_rate'"),
        ("pool_size = 3", "unknown key 'pool_size'"),
        ("num_envs = -1", "num_envs must be"),
        ("num_envs = 2.5", "num_envs must be"),
        ("minutes = nan", "minutes must be"),
        ("num_envs = 1000000", "num_envs times horizon"),
        ("batch_size = 1000000", "batch_size"),
        ('objective = "pionts"', "did you mean 'points'"),
        ('rules = "nintnedo"', "did you mean 'nintendo'"),
        ("opponent = []", "opponent must name"),
        ("imitate = 3", "imitate must be a list"),
        ('trainer = "sb3"', "trainer is selfplay"),
        ("version = 2", "newer format"),
    ],
)
def test_a_mistake_names_its_file_and_key(tmp_path, line, message):
    with pytest.raises(KoiKoiError, match=message) as error:
        from_text(tmp_path, f'base = "selfplay"\n{line}')
    assert "mine.toml" in str(error.value)


def test_a_file_must_name_its_base(tmp_path):
    with pytest.raises(KoiKoiError, match="base ="):
        from_text(tmp_path, "minutes = 3")
