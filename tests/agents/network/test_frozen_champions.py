"""`champion-v1` is a yardstick: neither its files nor its moves may ever change."""

import hashlib

import pytest

from koikoi_agents.network.champion import FIRST_FOLDER, ChampionOptions, FirstChampion
from koikoi_env import Game, Rules

# The starts of the SHA-256 of each file, and of its first 400 moves against itself.
FROZEN = {
    "house.points": ("494ec41e6804e35fd7468ac6f274d107", "e8bbc09fadb46196"),
    "koikoi-japan.points": ("1da1722a9894c53167fb905b3814f155", "776b5d166fda5b03"),
    "koikoi-japan.win": ("a48202b612d4f07ec94a6fed8b41d8e0", "1410e73cf93198b9"),
    "nintendo.points": ("abcbaa265e68948d4f6af6dd9af4fe03", "feee53eeeec602df"),
    "standard.points": ("69b2b588919987217bfb2e2a88d8bb6d", "974da5611883c20f"),
    "tournament.points": ("f572a98a4d2e42cc2e6416d64cdfc74f", "bb7ecb73b7bc9dc9"),
}


def test_its_files_are_these():
    found = {
        path.stem: hashlib.sha256(path.read_bytes()).hexdigest()[:32]
        for path in FIRST_FOLDER.glob("*.safetensors")
    }
    assert found == {name: file for name, (file, _) in FROZEN.items()}


@pytest.mark.parametrize("name", FROZEN)
def test_its_moves_are_these(name):
    preset, objective = name.split(".")
    agent, game, moves = FirstChampion(ChampionOptions(objective=objective)), Game(preset, 1), []
    while len(moves) < 400:
        if game.over:
            game = Game(preset, len(moves))
        moves.append(agent.act(game.view(game.player)))
        game.play(moves[-1])
    assert hashlib.sha256(bytes(moves)).hexdigest()[:16] == FROZEN[name][1]


def test_presets_without_weights_get_those_of_standard():
    others = [name for name in Rules.presets() if f"{name}.points" not in FROZEN]
    agent = FirstChampion(ChampionOptions())
    assert all(agent.weights(Rules.load(name)).rules == Rules.load() for name in others)
