"""Records as columns, and records of any deck."""

import random

import numpy as np
import pytest

from koikoi_env import KOIKOI, Game, KoiKoiError, RecordWriter, read_decisions
from koikoi_env.records import read_rounds
from support import played_out, positions, random_house_rules, stacked_deal


def test_a_known_round_in_full():
    deal = stacked_deal("3.1 8.1", "1.3", "3.3 8.3 9.3", "9.1 1.4 2.3", dealer=0)
    game = Game(
        {"points": {"flower_viewing": 3, "moon_viewing": 4, "drinking_party": 0}}, deals=[deal]
    )
    for action in (8, KOIKOI, 2):
        game.play(action)
    while game.player == 1:
        game.play(game.legal_actions()[0])
    game.play(28)
    while not game.over:
        game.play(game.legal_actions()[0])
    columns = read_rounds(game.record(["Ann", "Bo"]))
    assert {name: column.item() for name, column in columns.items()} == {
        "game": 1,
        "player_0": "Ann",
        "player_1": "Bo",
        "round": 1,
        "month": 1,
        "dealer": 0,
        "winner": 0,
        "ending": "stop",
        "yaku": "flower_viewing|moon_viewing",
        "total": 7,
        "calls": 1,
        "winner_calls": 1,
        "length": 3,
        "payment": 14,
    }


@pytest.mark.parametrize("source", ["nintendo", "tiny", "small", *range(4)])
def test_files_of_any_deck_give_their_rounds_and_decisions(tmp_path, source):
    rules = source if isinstance(source, str) else random_house_rules(random.Random(source))
    games = [played_out(Game(rules, seed), seed) for seed in range(3)]
    with RecordWriter(tmp_path / "games.jsonl") as writer:
        for game in games:
            writer.write(game.record())

    columns = read_rounds(tmp_path)
    rounds = [round for game in games for round in game.history]
    assert columns["dealer"].tolist() == [round.deal.dealer for round in rounds]
    assert columns["calls"].tolist() == [round.actions.count(KOIKOI) for round in rounds]
    assert ((columns["winner"] == -1) == (columns["yaku"] == "")).all()
    paid = np.where(columns["winner"] == 0, 1, -1) * columns["payment"]
    assert np.bincount(columns["game"], paid)[1:].tolist() == [game.scores[0] for game in games]

    [decisions] = read_decisions(tmp_path, 10_000)
    seen = [
        game.view(game.player).observe()[0]
        for seed in range(3)
        for game in positions(Game(rules, seed), seed)
        if not game.over
    ]
    assert np.array_equal(decisions.observation, seen)


def test_only_finished_rounds_count():
    game = next(game for game in positions(Game("nintendo", 0)) if len(game.history) == 2)
    assert read_rounds([game.record(), Game(seed=0).record()])["round"].tolist() == [1, 2]
    assert {len(column) for column in read_rounds([]).values()} == {0}
    with pytest.raises(KoiKoiError, match="expected the path"):
        read_rounds(game)
