import numpy as np
import pytest

from koikoi_env import Game, KoiKoiError, Record, RecordError, read_decisions
from record_games import human_games, played
from support import played_out


def joined(batches):
    return [np.concatenate(column) for column in zip(*batches, strict=True)]


@pytest.mark.parametrize("reward", ["points", "win"])
def test_rows_are_what_the_mover_saw_did_and_went_on_to_get(tmp_path, reward):
    expected = []
    for seed in range(6):
        done = played(seed, rounds=3)
        done.save(tmp_path / f"{seed // 2}.jsonl", append=True)
        game = Game(done.rules, seed)
        for number, round in enumerate(done.history):
            for action in round.actions:
                seat = game.player
                points = sum(later.points[seat] for later in done.history[number:])
                outcome = points if reward == "points" else np.sign(done.scores[seat])
                expected.append((*game.view(seat).observe(), action, outcome))
                game.play(action)
    batches = list(read_decisions(tmp_path, batch_size=50, reward=reward))
    assert {len(batch.action) for batch in batches[:-1]} == {50}
    assert [array.dtype for array in batches[0]] == [np.float32, np.int8, np.int64, np.float32]
    for found, wanted in zip(joined(batches), zip(*expected, strict=True), strict=True):
        np.testing.assert_array_equal(found, wanted)
    assert min(batches[0].returns) < 0 < max(batches[0].returns)


def test_games_without_a_return_are_left_out_and_counted(caplog):
    whole, part = played(1).record(), played(1, moves=4)
    [batch] = read_decisions([part.record(), whole, Record.of(part, forfeit=part.player)])
    assert batch.action.tolist() == list(whole.rounds[0].actions)
    assert "left out: 2" in caplog.text


def test_decisions_before_a_bad_game_are_delivered(tmp_path):
    record, path = played(1).record(), tmp_path / "games.jsonl"
    path.write_text(f"{record.to_json()}\n{{\n{record.to_json()}")
    actions = list(record.rounds[0].actions)
    stream = read_decisions(str(path))
    assert next(stream).action.tolist() == actions
    with pytest.raises(RecordError, match="line 2"):
        next(stream)
    errors = []
    [batch] = read_decisions(path, on_error=errors.append)
    assert (batch.action.tolist(), len(errors)) == (actions * 2, 1)


@pytest.mark.parametrize("setting", [{"batch_size": 0}, {"reward": "wins"}])
def test_bad_settings_are_refused_at_once(setting):
    with pytest.raises(KoiKoiError, match=next(iter(setting))):
        read_decisions([], **setting)


def test_human_games_stream_legal_actions():
    _, masks, actions, _ = joined(read_decisions(human_games()))
    assert len(actions) > 13_000
    assert masks[np.arange(len(actions)), actions].all()


def test_under_the_list_of_moves_an_action_is_a_place():
    record = played_out(Game("standard", 0)).record()
    [batch] = read_decisions(record, observation="moves")
    for row, (game, action) in enumerate(record.steps()):
        assert np.array_equal(batch.observation[row], game.view(game.player).observe("moves")[0])
        assert game.legal_actions()[batch.action[row]] == action


def test_perfect_recall_gives_the_information_tensor():
    record = played(2, rounds=2).record()
    [batch] = read_decisions(record, observation="perfect_recall")
    tensors = [game.view(game.player).information_tensor() for game, _ in record.steps()]
    np.testing.assert_array_equal(batch.observation, tensors)
    with pytest.raises(KoiKoiError, match="did you mean 'perfect_recall'"):
        read_decisions(record, observation="perfect")
