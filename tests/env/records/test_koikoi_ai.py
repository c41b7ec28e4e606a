import json
import re

import pytest

from koikoi_env import KOIKOI, STOP, RecordError, read_records
from record_games import as_koikoi_ai, edited, human_games, played, read_all

PLAYERS = ("first", "second")


def opened(data, folder):
    (folder / "1.json").write_text(json.dumps(data))
    [record] = read_records(folder / "1.json")
    return record


@pytest.fixture(scope="module")
def data():
    return as_koikoi_ai(played(1, "koikoi-japan"))


def test_human_games_replay_to_their_recorded_scores_and_dealers():
    finished, unfinished = [], []
    for path in human_games().glob("*.json"):
        [record] = read_records(path)
        game, raw = record.replay(), json.loads(path.read_text())
        if not record.finished:
            unfinished.append(path.name)
            continue
        finished.append(len(game.history))
        basics = [round["basic"] for round in raw["record"].values()]
        assert [(round.deal.dealer + 1, *round.points) for round in game.history] == [
            (basic["Dealer"], basic["player1RoundPts"], basic["player2RoundPts"])
            for basic in basics
        ]
        assert 30 + game.scores[0] == raw["result"]["player1EndPts"]
    assert (len(finished), sum(finished), unfinished) == (150, 1183, ["201.json"])


def test_keys_that_we_do_not_know_are_no_error(data, tmp_path):
    def with_more(value):
        if not isinstance(value, dict):
            return value
        more = {"pairCard": [[1, 1]], "pairCard2": [], "roundNotes": None}
        return more | {key: with_more(item) for key, item in value.items()}

    assert opened(with_more(data), tmp_path) == opened(data, tmp_path)


@pytest.mark.parametrize("encoding", ["cp932", "gbk", "big5", "euc_jp"])
@pytest.mark.parametrize("indent", [None, 2])
def test_a_name_in_another_encoding_is_refused_at_its_line(data, tmp_path, encoding, indent):
    text = json.dumps(data, indent=indent).replace("first", "花子") + "\n"
    (tmp_path / "named.json").write_bytes(text.encode(encoding) + text.encode())
    errors = []
    [record] = read_records(tmp_path / "named.json", on_error=errors.append)
    assert record.players[0] == "花子"
    line = text[: text.index("花子")].count("\n") + 1
    assert [(error.line, "save it as UTF-8" in str(error)) for error in errors] == [(line, True)]


def test_our_games_come_back_from_their_format(tmp_path):
    games = [played(seed, "koikoi-japan", starting_points=10) for seed in range(20)]
    for game in games:
        assert opened(as_koikoi_ai(game), tmp_path) == game.record(PLAYERS)
    assert any(len(game.history) < 8 for game in games)
    assert {STOP, KOIKOI} < {a for game in games for round in game.history for a in round.actions}


def test_a_match_saved_in_a_round_is_unfinished(tmp_path):
    steps = played(1, "koikoi-japan").record().steps()
    game = next(g for g, _ in steps if g.history and g.view(0).phase == "play" and g.view(0).turns)
    record = opened(as_koikoi_ai(game), tmp_path)
    assert (record, record.finished) == (game.record(PLAYERS), False)


def test_a_match_saved_between_rounds_is_unfinished(tmp_path, data):
    saved = edited(data, ["record"], lambda rounds: {"round1": rounds["round1"]})
    saved["result"] = dict.fromkeys(saved["result"]) | {"isOver": False}
    record = opened(saved, tmp_path)
    assert (len(record.rounds), record.finished) == (1, False)
    assert opened(json.loads(record.to_json()), tmp_path) == record


def other_card(card):
    return [card[0] % 12 + 1, card[1]]


def test_every_edit_to_every_turn_is_caught_in_its_round(tmp_path):
    data = as_koikoi_ai(played(1, "koikoi-japan", rounds=3))
    changes = [
        ("playerInTurn", lambda player: 3 - player),
        ("drawCard", other_card),
        ("collectCard", lambda cards: cards[:-1] if cards else [[1, 1]]),
        ("collectCard2", lambda cards: cards[1:] if cards else [[1, 1]]),
        ("isKoiKoi", lambda called: False if called is None else None),
    ]
    cases = [
        (number, f"{turn} {key}:", edited(data, ["record", name, turn, key], change))
        for number, (name, round) in enumerate(data["record"].items(), 1)
        for turn in list(round)[1:]
        for key, change in changes
    ]
    (tmp_path / "all.jsonl").write_text("\n".join(json.dumps(case[2]) for case in cases))
    good, errors = read_all(tmp_path / "all.jsonl")
    assert not good
    for (number, words, _), error in zip(cases, errors, strict=True):
        assert (error.round, words in str(error), error.move > 0) == (number, True, True)


@pytest.mark.parametrize(
    ("where", "change", "message"),
    [
        ("record round2 basic Dealer", lambda player: 3 - player, "round 2, move 1: turn1 player"),
        ("record round2 basic player2RoundPts", 99, r"round 2, move \d+: points"),
        ("record round2 basic roundWinner", lambda player: (player + 1) % 3, "roundWinner"),
        (
            "record round2 basic initPile",
            lambda cards: cards[1:],
            "round 2: .* its stock must hold the rest",
        ),
        ("record round2 turn1 discardCard", [13, 1], "round 2, move 1: a month in discardCard"),
        ("record round2", lambda r: dict(list(r.items())[:-1]), "the turns end before the round"),
        ("record round2", lambda r: r | {f"turn{len(r)}": r["turn1"]}, "the round was over"),
        ("record round2", lambda r: r | {"turn99": r["turn1"]}, "a round has no 'turn"),
        ("result player1EndPts", 99, "end points"),
        ("result gameWinner", lambda player: (player + 1) % 3, "gameWinner"),
        ("result isOver", False, "isOver is false"),
        ("info numRound", 9, "finished: the record has True"),
        ("info player1InitPts", 20, "equal points"),
    ],
)
def test_other_edits_are_caught(tmp_path, data, where, change, message):
    with pytest.raises(RecordError, match=rf"{re.escape(str(tmp_path))}.*line 1.*{message}"):
        opened(edited(data, where.split(), change), tmp_path)


def test_a_sound_round_with_the_wrong_dealer_is_caught(tmp_path):
    game = played(1, "koikoi-japan", rounds=2)
    data, dealer = as_koikoi_ai(game), game.history[1].deal.dealer
    others = (played(seed, "koikoi-japan", rounds=1) for seed in range(99))
    other = next(other for other in others if other.history[0].deal.dealer != dealer)
    data["record"]["round2"] = as_koikoi_ai(other)["record"]["round1"]
    data["result"] = dict.fromkeys(data["result"]) | {"isOver": False}
    with pytest.raises(RecordError, match="round 2: dealer"):
        opened(data, tmp_path)
