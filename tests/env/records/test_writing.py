import json

import pytest

from koikoi_env import RecordError, RecordWriter, read_records
from record_games import as_koikoi_ai, played, read_all


@pytest.fixture
def path(tmp_path):
    return tmp_path / "games.jsonl"


def test_each_record_is_readable_as_soon_as_it_is_written(tmp_path):
    path, records = tmp_path / "new" / "games.jsonl", [played(seed).record() for seed in range(3)]
    with RecordWriter(path) as writer:
        for count, record in enumerate(records, 1):
            writer.write(record)
            assert list(read_records(path)) == records[:count]
    with pytest.raises(RecordError, match="closed"):
        writer.write(records[0])


def test_a_file_is_changed_only_on_request(path):
    first, second = played(1), played(2)
    first.save(path)
    with pytest.raises(RecordError, match="already exists"):
        second.save(path)
    with pytest.raises(RecordError, match="not both"):
        second.save(path, overwrite=True, append=True)
    second.save(path, append=True)
    assert list(read_records(path)) == [first.record(), second.record()]
    second.save(path, ("a", "b"), overwrite=True)
    assert list(read_records(path)) == [second.record(("a", "b"))]


def test_appending_after_a_crash_loses_only_the_cut_line(path):
    game = played(1)
    line = game.record().to_json()
    path.write_text(f"{line}\n{line[:900]}")
    game.save(path, append=True)
    good, [error] = read_all(path)
    assert (good, error.line) == ([game.record()] * 2, 2)


def test_appending_refuses_a_file_that_it_would_spoil(path):
    game = played(1, "koikoi-japan")
    line = game.record().to_json()
    indented = json.dumps(json.loads(line), indent=2)
    for data in line.encode("utf-16"), indented.encode(), json.dumps(as_koikoi_ai(game)).encode():
        path.write_bytes(data)
        with pytest.raises(RecordError, match="cannot append"):
            game.save(path, append=True)
        assert path.read_bytes() == data


def test_a_failure_before_the_first_record_leaves_no_file(path):
    with pytest.raises(RecordError, match="expected a Record"), RecordWriter(path) as writer:
        writer.write(played(1))
    assert not path.exists()


def test_an_unwritable_path_is_named(tmp_path):
    with pytest.raises(RecordError, match="cannot write"):
        RecordWriter(tmp_path, overwrite=True)
