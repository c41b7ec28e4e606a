"""The first five presets play, bit for bit, as they did in release 0.1.0."""

import hashlib

import pytest

import koikoi_agents
from koikoi_env import Game, Rules

DIGESTS = {
    "standard": "3a48fd9e2565c072 1425",
    "tournament": "3c582a7dba396d89 1245",
    "house": "06920393acd03190 1650",
    "nintendo": "e34d440405cd810b 368",
    "koikoi-japan": "d4a7085ba3a7b511 475",
}


def digest(preset):
    """Of the observations and records of some seeded matches, and of the price of a forfeit."""
    rules, sha = Rules.load(preset), hashlib.sha256()
    for seed in range(max(120 // rules.rounds, 12)):
        specs = ("greedy", "montecarlo:worlds=8") if seed % 2 else ("random", "greedy:stop=never")
        agents, game = [koikoi_agents.load(spec, seed) for spec in specs], Game(rules, seed)
        while not game.over:
            for seat in (0, 1):
                sha.update(b"".join(array.tobytes() for array in game.view(seat).observe()))
            game.play(agents[game.player].act(game.view(game.player)))
        sha.update(game.record().to_json().encode())
    return f"{sha.hexdigest()[:16]} {rules.max_payment}"


@pytest.mark.parametrize("preset", DIGESTS)
def test_a_preset_plays_as_released(preset):
    assert digest(preset) == DIGESTS[preset]
