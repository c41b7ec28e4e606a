"""What version 1 of each format stored still opens, and is still written.

Records, runs and arena results have such tests beside their code.
"""

import dataclasses
import json
from pathlib import Path

import pytest

from koikoi_agents import load, tournament
from koikoi_app.cli import main
from koikoi_env import KoiKoiError, RecordWriter, Rules, read_records
from koikoi_env.config.settings import setting
from koikoi_env.game import rules as rules_module
from koikoi_env.game.rules import stored_rules
from koikoi_env.position import read_position

SAMPLES = Path(__file__).parent / "samples"
WEIGHTS = SAMPLES / "run-selfplay-v1" / "weights.safetensors"


def layout(data, path=""):
    """Every key at every depth, with the kind of value that it holds."""
    if isinstance(data, dict):
        return {item for key in data for item in layout(data[key], f"{path}.{key}")}
    if isinstance(data, list):
        return {item for each in data for item in layout(each, f"{path}[]")}
    return {(path, type(data))}


@pytest.mark.filterwarnings("ignore:.*was trained for")
@pytest.mark.parametrize(
    ("name", "command"),
    [
        ("review", "review record-v1.jsonl --game 2 --all --worlds 100"),
        ("review-sums", "review record-v1.jsonl --game 1 --seat 0 --worlds 100"),
        ("agreement", "review record-v1.jsonl --agreement"),
        ("advice", "advise position-v1.toml --worlds 100"),
    ],
)
def test_a_command_prints_every_key_of_its_sample(name, command, capsys, monkeypatch):
    monkeypatch.chdir(SAMPLES)
    assert main([*command.split(), "--agent", "run-selfplay-v1", "--json"]) == 0
    printed = json.loads(capsys.readouterr().out)
    stored = json.loads(Path(f"{name}-v1.json").read_text())
    assert (printed["format"], printed["version"]) == (stored["format"], stored["version"])
    assert layout(stored) <= layout(printed)


def test_the_rules_file_opens():
    assert Rules.load(SAMPLES / "rules-v1.toml") == Rules.load("house", rounds=3)


def test_rules_of_ones_own_open_from_a_file_a_record_and_a_view():
    rules = Rules.load(SAMPLES / "rules-own-yaku-v1.toml")
    assert rules.score(["moon", "geese", "swallow", "sake cup"]).yaku == {"animals": 1, "night": 6}
    [record] = read_records(SAMPLES / "record-own-yaku-v1.jsonl")
    assert record.rules == rules
    game, _ = list(record.steps())[2]
    stored = json.loads((SAMPLES / "view-v1.json").read_text())
    assert game.view(game.player).to_dict().items() >= stored.items()


def test_the_position_opens():
    view = read_position(SAMPLES / "position-v1.toml")
    assert (view.phase, view.hand) == ("play", (2, 13, 24, 28, 33, 45))


def test_stored_rules_take_nothing_from_a_preset():
    table = Rules.load().to_dict()
    del table["points"]["drinking_party"]
    assert stored_rules(table) == Rules.load(points={"drinking_party": 0})
    del table["sake_cup"]
    with pytest.raises(KoiKoiError, match="rules has no 'sake_cup'"):
        stored_rules(table)


def test_weights_do_not_gain_a_yaku_that_is_newer_than_they_are(tmp_path):
    data, newer = WEIGHTS.read_bytes(), rb"\"drinking_party\": 6,"
    (tmp_path / "old.safetensors").write_bytes(data.replace(newer, b" " * len(newer)))
    trained_for = load(tmp_path / "old.safetensors").weights(Rules.load()).rules
    assert trained_for.points["drinking_party"] == 0


def test_stored_rules_open_once_there_is_a_new_option(monkeypatch):
    @dataclasses.dataclass(frozen=True, kw_only=True)
    class LaterRules(Rules):
        new_option: int = setting(7)

    table = Rules.load().to_dict()
    monkeypatch.setattr(rules_module, "Rules", LaterRules)
    assert stored_rules(table).new_option == 7


def test_a_tournament_resumes_once_there_is_a_new_yaku(tmp_path):
    options = {"deals": 4, "chunk": 4, "workers": 1, "out": tmp_path}
    whole = tournament(["greedy", "random"], **options).to_dict()
    journal = tmp_path / "journal.jsonl"
    older = journal.read_text().replace('"birds": 0, ', "")
    assert older != journal.read_text()
    journal.write_text(older)
    assert tournament(["greedy", "random"], **options).to_dict() == whole


@pytest.mark.parametrize(
    "read", [Rules.load, load, read_position, lambda path: list(read_records(path))]
)
@pytest.mark.parametrize("suffix", [".toml", ".safetensors"])
def test_a_tilde_that_names_no_user_is_a_missing_file(read, suffix):
    with pytest.raises(KoiKoiError, match="nobody-here"):
        read(f"~nobody-here/file{suffix}")


def test_a_file_may_be_named_with_a_tilde_and_a_path_must_be_one(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    RecordWriter("~draft.jsonl").close()
    assert Path("~draft.jsonl").exists()
    with pytest.raises(KoiKoiError, match="expected the path"):
        RecordWriter(True)
