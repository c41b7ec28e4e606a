"""The numbered champions are yardsticks: their files and their moves never change."""

import hashlib
from importlib.metadata import version

import pytest

from koikoi_agents import load
from koikoi_agents.network.champion import FIRST_FOLDER, FOURTH_FOLDER, SECOND_FOLDER, THIRD_FOLDER
from koikoi_agents.specs import pinned
from koikoi_env import Game, Rules

# The starts of the SHA-256 of each file, and of its first 400 moves against itself.
FIRST = {
    "house.points": ("494ec41e6804e35fd7468ac6f274d107", "e8bbc09fadb46196"),
    "koikoi-japan.points": ("1da1722a9894c53167fb905b3814f155", "776b5d166fda5b03"),
    "koikoi-japan.win": ("a48202b612d4f07ec94a6fed8b41d8e0", "1410e73cf93198b9"),
    "nintendo.points": ("abcbaa265e68948d4f6af6dd9af4fe03", "feee53eeeec602df"),
    "standard.points": ("69b2b588919987217bfb2e2a88d8bb6d", "974da5611883c20f"),
    "tournament.points": ("f572a98a4d2e42cc2e6416d64cdfc74f", "bb7ecb73b7bc9dc9"),
}
SECOND = {
    "house.points": ("b207962c8a20441840a44b9a154130e5", "94bdb7989aa8b87d"),
    "koikoi-japan.points": ("24c86bca6ff3a0fd991f23d0451fc160", "a3a07008afe1ce6e"),
    "nintendo.points": ("bc75b94ac8264783bb34205c7eb0d4d8", "8ab1b4527cf9839c"),
    "standard.points": ("9f3231d092294a71cae4d1bd81e72c81", "7201d9f66f81e1e4"),
    "tournament.points": ("ae9c6eb0280b94cc1d0d160e969c53d9", "df5b971706efdef3"),
}
THIRD = {
    "house.points": ("a29e98cfce2d26f660bb5814b1b62f36", "20d95726cad7368f"),
    "koikoi-japan.points": ("0d771e031b91906b3047e4e2ede03fb7", "543314592d6d432e"),
    "koikoi-japan.win": ("b7cb1310102d24dce5c1b822a5f902a6", "850359427f01efd6"),
    "nintendo.points": ("0ca993415032e3eba866a742ceb846c8", "6b7a94ca8389e714"),
    "standard.points": ("a2cf41804baed4360fce50c3adf3b687", "122c3f05074eb1d5"),
    "tournament.points": ("84c4c9f9b5146e88067683a33dfeeab9", "27b1d52e64493fbd"),
}
FOURTH = {
    "house.points": ("1ffa807e266e144591934441f83e8be6", "5361c5723a820df0"),
    "koikoi-japan.points": ("90e0572df50bb1673c15c1271211ca23", "e79e6df11165560b"),
    "koikoi-japan.win": ("74acb5c9356cdc84b0313cfefa3a425c", "6ef2d5bfe744ab89"),
    "nintendo.points": ("1127238c60a9c42367406d6addaa7e52", "000d65db18d9ebf6"),
    "standard.points": ("38838ebb8720c744ca5b4d36f68188e5", "99c957d46d87b199"),
    "tournament.points": ("4f5cb7b9d0a61ed17bce73997e4c7a33", "c79f84a65a1b9b58"),
}
FROZEN = {
    "champion-v1": FIRST,
    "champion-v2": FIRST | SECOND,
    "champion-v3": THIRD,
    "champion-v4": FOURTH,
}


@pytest.mark.parametrize(
    ("folder", "frozen"),
    [
        (FIRST_FOLDER, FIRST),
        (SECOND_FOLDER, SECOND),
        (THIRD_FOLDER, THIRD),
        (FOURTH_FOLDER, FOURTH),
    ],
)
def test_their_files_are_these(folder, frozen):
    found = {
        path.stem: hashlib.sha256(path.read_bytes()).hexdigest()[:32]
        for path in folder.glob("*.safetensors")
    }
    assert found == {name: file for name, (file, _) in frozen.items()}


@pytest.mark.parametrize("name", FIRST)
@pytest.mark.parametrize("spec", FROZEN)
def test_their_moves_are_these(spec, name):
    preset, objective = name.split(".")
    agent, game, moves = load(f"{spec}:objective={objective}"), Game(preset, 1), []
    while len(moves) < 400:
        if game.over:
            game = Game(preset, len(moves))
        moves.append(agent.act(game.view(game.player)))
        game.play(moves[-1])
    assert hashlib.sha256(bytes(moves)).hexdigest()[:16] == FROZEN[spec][name][1]


def test_presets_without_weights_get_those_of_standard():
    others = [name for name in Rules.presets() if f"{name}.points" not in FIRST]
    agent = load("champion-v1")
    assert all(agent.weights(Rules.load(name)).rules == Rules.load() for name in others)


def test_the_champion_of_every_release_has_a_number():
    assert pinned("Champion:search=8", "0.2.0") == "champion-v2:search=8"
    assert pinned("champion-v1", "0.3.0") == "champion-v1"
    today = load(pinned("champion", version("koikoi")))
    assert (today.spec != "champion", today.folders) == (True, load("champion").folders)
