import json
import pickle
import re
import tracemalloc

import pytest

from koikoi_env import RecordError, read_records
from koikoi_env.records.reader import SIZE_LIMIT
from record_games import edited, played, read_all


@pytest.fixture(scope="module")
def record():
    return played(4, rounds=3).record()


@pytest.fixture
def data(record):
    return json.loads(record.to_json())


@pytest.fixture
def path(tmp_path):
    return tmp_path / "games.jsonl"


def plus_one(points):
    return [points[0] + 1, points[1] - 1]


@pytest.mark.parametrize(
    ("where", "change", "message"),
    [
        (["rounds", 1, "actions", 2], 48, r"round 2, move 3: action 48 \(stop\) is not legal"),
        (["rounds", 1, "actions", 2], 50, "round 2, move 3: action 50 is not an integer"),
        (["rounds", 1, "actions", 2], 1.5, "round 2, move 3: an action must be a whole number"),
        (["rounds", 0, "actions"], lambda a: a[:4], "round 1, move 5: the actions end before"),
        (["rounds", 2, "actions"], lambda a: a[:4], "round 3, move 5: the actions end before"),
        (["rounds", 0, "actions"], lambda a: [*a, 0], r"round 1, move \d+: the round was over"),
        (["rounds", 0, "dealer"], lambda seat: 1 - seat, "round 1, move 1: .* not legal"),
        (["rounds", 1, "dealer"], lambda seat: 1 - seat, "round 2: dealer: the record has"),
        (["rounds", 1, "points"], plus_one, r"round 2, move \d+: points: the record has"),
        (["rounds", 2, "stock"], lambda s: [s[1], *s[1:]], "round 3: .* dealt more than once"),
        (["rounds", 2, "hands"], {"a": 1, "b": 2}, "round 3: hands must be a list of 2"),
        (["rounds"], lambda rounds: rounds[:2], "finished: the record has True"),
        (["rounds"], lambda rounds: rounds * 2, "6 deals given, but rounds is 3"),
        (["rounds"], [], "no rounds"),
        (["scores"], plus_one, "scores: the record has"),
        (["finished"], False, "finished: the record has False"),
        (["forfeit"], 2, "forfeit must be a whole number"),
        (["rules", "starting_points"], 1, "the match was over before this round"),
        (["rules", "rounds"], -1, "rounds must be a whole number"),
        (["rules"], "house", "rules must be a table"),
        (["rules"], {"rounds": 3}, "rules has no 'starting_points'"),
        (["score"], 1, "did you mean 'scores'"),
        (["Scores"], [0, 0], "given twice"),
        (["format"], "chess", "not a game record"),
    ],
)
def test_an_edit_is_caught_and_spares_the_other_lines(record, data, path, where, change, message):
    lines = [data, edited(data, where, change), data]
    path.write_text("\n".join(map(json.dumps, lines)))
    stream = read_records(path)
    assert next(stream) == record
    with pytest.raises(RecordError, match=rf"^{re.escape(str(path))}, line 2\b.*{message}"):
        next(stream)
    good, [error] = read_all(path)
    assert (good, error.path, error.line) == ([record, record], str(path), 2)


def test_a_value_of_any_wrong_type_is_refused_cleanly(data, path):
    places = [[key] for key in data] + [["rounds", 1, key] for key in data["rounds"][1]]
    places += [["rounds", 1], ["rounds", 1, "field", 0], ["rules", "points"], ["scores", 0]]
    values = ["x", -1.5, float("nan"), 10**30, [[]], {"a": {}}]
    path.write_text("\n".join(json.dumps(edited(data, p, v)) for p in places for v in values))
    good, errors = read_all(path)
    assert (good, len(errors)) == ([], len(places) * len(values))


def test_a_line_cut_anywhere_is_reported_as_truncated(record, path):
    line = record.to_json()
    path.write_text("\n".join([line, *(line[:size] for size in range(1, len(line)))]))
    good, errors = read_all(path)
    assert (good, len(errors)) == ([record], len(line) - 1)
    assert all("truncated" in str(error) for error in errors)


def test_a_truncated_line_names_its_round_and_move(record, path):
    line, actions = record.to_json(), record.rounds[1].actions
    start = '"actions":[{},{},'.format(*actions)
    path.write_text(line[: line.index(start) + len(start)])
    _, [error] = read_all(path)
    assert (error.line, error.round, error.move) == (1, 2, 3)
    assert str(pickle.loads(pickle.dumps(error))) == str(error)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ('{"format": "koikoi-record", "version": 2, "new": 1}', "newer format .version 2"),
        ('{"a":' + "[" * 500_000, "nested too deeply"),
        ('{"a":' + "9" * 5000 + "}", "a number is too long"),
        ('{"a": 1, "a": 2}', "'a' is given twice"),
        ('{"a": 1 "b": 2}', "invalid JSON at column 9"),
        ("{\n" + (" " * 999 + "\n") * (SIZE_LIMIT // 1000), "line 1: longer than the limit"),
        ("name,score\n" * 5, "not a file of game records"),
    ],
    ids=["newer", "deep", "number", "repeat", "syntax", "indented", "table"],
)
def test_unreadable_text_gets_one_clear_error(path, text, message):
    path.write_text(text)
    good, [error] = read_all(path)
    assert not good
    assert re.search(message, str(error))


def test_an_oversized_line_ends_its_file_but_not_its_folder(record, path):
    line = record.to_json()
    path.write_text("\n".join([line, "x" * (SIZE_LIMIT + 1), line]))
    path.with_name("more.json").write_text(line)
    path.with_name("notes.txt").write_text("not a record")
    good, [error] = read_all(path.parent)
    assert (good, error.line) == ([record, record], 2)
    assert "longer than the limit" in str(error)


def test_the_longest_match_fits(path):
    game = played(1, rounds=1000)
    game.save(path)
    assert [record.scores for record in read_records(path)] == [game.scores]


def test_a_missing_file_is_named(path):
    with pytest.raises(RecordError, match=r"games\.jsonl: cannot read the file"):
        next(read_records(path))


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-be", "utf-32"])
@pytest.mark.parametrize("indent", [None, 2])
def test_files_read_however_they_were_saved(path, encoding, indent):
    record = played(4).record(("é", "’"))
    text = json.dumps(json.loads(record.to_json()), indent=indent, ensure_ascii=False)
    path.write_text(f"\n{text}\n\n{text}", encoding, newline="\r\n")
    assert list(read_records(path)) == [record, record]


def test_other_case_and_quoted_numbers_read_like_the_clean_file(record, path):
    line = re.sub(r"(?<=[:,\[])-?\d+", r'"\g<0>"', record.to_json())
    path.write_text(re.sub(r'"\w+":', lambda key: key[0].upper().replace("_", "-"), line))
    assert list(read_records(path)) == [record]


def test_memory_does_not_grow_with_the_number_of_games(path):
    lines = [played(seed).record().to_json() + "\n" for seed in range(600)]

    def peak(games):
        path.write_text("".join(lines[:games]))
        tracemalloc.start()
        try:
            assert sum(1 for _ in read_records(path)) == games
            return tracemalloc.get_traced_memory()[1]
        finally:
            tracemalloc.stop()

    # Keeping even the text of the 400 extra games would take 480,000 bytes.
    few = peak(200)
    assert peak(600) - few < 150_000
