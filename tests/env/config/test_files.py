"""Unicode text files, TOML as it is typed and written, and writes that meet trouble."""

import copy
import errno
import os
import pickle
from pathlib import Path

import pytest

from koikoi_env import CARDS, KoiKoiError
from koikoi_env.config import files
from koikoi_env.config.files import atomic_write
from koikoi_env.config.settings import number, whole_number
from koikoi_env.config.toml_files import read_toml, toml_text


@pytest.fixture
def read(tmp_path):
    def read_saved(text, encoding="utf-8"):
        (tmp_path / "ours.toml").write_bytes(text.encode(encoding))
        return read_toml(tmp_path / "ours.toml")

    return read_saved


@pytest.mark.parametrize("encoding", ["cp932", "euc_jp", "gbk", "big5"])
@pytest.mark.parametrize(
    "line",
    [
        'name = "花子"',
        'name = "#1 花能"',  # In Shift-JIS, its last byte is a backslash.
        "name = 花子",
        'agents = ["a", "花子"]',
        '"花子" = 1',
        'name = """\n# 花子\n"""',
    ],
)
def test_text_in_another_encoding_is_refused_at_its_line(read, encoding, line):
    number = 3 + line.startswith('name = """')
    with pytest.raises(KoiKoiError, match=rf"ours.toml: line {number}: .*save it as UTF-8$"):
        read(f"# 花札\nrounds = 3\n{line}\n", encoding)


@pytest.mark.parametrize(
    "encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32", "utf-32-be"]
)
def test_unicode_is_read_in_any_form(read, encoding):
    for name in sorted({"\ufffd", "𠮷", *(name for card in CARDS for name in card.name)}):
        assert read(f'name = "{name}"', encoding) == {"name": name}


def test_a_stray_byte_in_a_comment_changes_nothing(tmp_path):
    (tmp_path / "ours.toml").write_bytes(b"# caf\xe9\n" + 'name = "花子"  # '.encode() + b"\x92")
    assert read_toml(tmp_path / "ours.toml") == {"name": "花子"}


def test_plain_text_has_no_comments_to_hide_a_bad_byte(tmp_path):
    (tmp_path / "prompt.txt").write_bytes("Play well.\r\n# Olé".encode("cp1252"))
    with pytest.raises(KoiKoiError, match=r"prompt.txt: line 2: .*save it as UTF-8$"):
        files.read_text(tmp_path / "prompt.txt", 100)


@pytest.mark.parametrize("encoding", ["cp932", "euc_jp", "gbk", "gb18030", "big5", "euc_kr"])
def test_comments_may_be_in_any_encoding(read, encoding):
    assert read("# 花札 能\nrounds = 3  # 十二月", encoding) == {"rounds": 3}


@pytest.mark.parametrize(
    "name", ["José", "Müller", "Renée à Paris", "Conceição", "Émile’s bot", "a – b", "Zoë", "5 €"]
)
def test_western_text_is_not_guessed_at(read, name):
    with pytest.raises(KoiKoiError, match=r"line 1: .*save it as UTF-8$"):
        read(f'name = "{name}"', "cp1252")


@pytest.mark.parametrize("typed", ["500.000", "1.000", "-2.000", " ５００.０００", "12.500"])
def test_a_point_before_three_digits_is_ambiguous(read, typed):
    values = [typed, *([read(f"deals = {typed}")["deals"]] if typed.isascii() else [])]
    for value in values:
        with pytest.raises(KoiKoiError, match=r"deals .* ambiguous: write -?\d{4,} or -?\d{1,3}$"):
            whole_number("deals", value, -10)
        assert number("minutes", value, -10) == float(typed)


@pytest.mark.parametrize("typed", ["2,000,000", "2.000.000", "2 000 000", "2'000'000", "2e6"])
def test_grouped_digits_that_can_mean_one_thing_are_read(read, typed):
    assert whole_number("steps", typed) == 2_000_000
    assert whole_number("steps", read(f"steps = {typed}")["steps"]) == 2_000_000


def test_a_float_keeps_its_typed_text(read):
    [code] = read("cards = [1.10]")["cards"]
    for twin in (code, copy.deepcopy(code), pickle.loads(pickle.dumps(code))):
        assert (twin, str(twin)) == (1.1, "1.10")


@pytest.mark.parametrize(
    ("line", "remedy"),
    [
        ("rules = my.toml", """'rules = my.toml'; write key = value, with text in "quotes\""""),
        ('agents = ["random", bot.py:Bot]', 'text in "quotes"'),
        (r"rules = C:\rules\my.toml", "backslash in single quotes"),
        (r'rules = "C:\Users\my.toml"', "backslash in single quotes"),
        (r'out = "runs\"', "backslash in single quotes"),
        ("rounds = 1,5", "'rounds = 1,5'"),
    ],
)
def test_a_line_that_is_not_toml_is_told_its_remedy(read, line, remedy):
    with pytest.raises(KoiKoiError, match="line 2") as error:
        read(f"seed = 1\n{line}")
    assert remedy in str(error.value)


@pytest.mark.parametrize(
    "path", [r"runs\first", r"a\new", r"a\best", r"a\tiny.toml", r"..\runs", r"C:\\a\b", r"棋譜\n"]
)
@pytest.mark.parametrize(
    "form",
    [
        'a = "{}"',
        'a = ["greedy", "{}"]',
        '[[a]]\nb.c = "x:path={}"',
        "a = “{}”",
        'a = """{}"""',
    ],
)
def test_a_backslash_that_garbles_a_path_is_named(read, form, path):
    with pytest.raises(KoiKoiError, match=r"the backslash makes .* in single quotes") as error:
        read(form.format(path))
    assert path in str(error.value)


def test_backslashes_that_are_meant_are_read(read):
    text = r"""# runs\first
        a = 'runs\first'
        b = "runs\\first"
        c = "\u0009"
    """
    assert read(text) == {"a": r"runs\first", "b": r"runs\first", "c": "\t"}
    assert read('lines = """\none\ntwo"""') == {"lines": "one\ntwo"}


@pytest.mark.parametrize("count", [201, 5000])
def test_what_is_written_can_be_read(read, count):
    paths = [f'/data/v1.2/棋譜 #{n}/it\'s "a"\\game.{n}.jsonl' for n in range(count)]
    table = {"imitate": paths, "odd": "\x7f\t\n\r“😀" + "." * 300, "ppo": {"rate": 1e-5}}
    assert read(toml_text(table)) == table
    assert len(read(f"imitate = {[f'{n}.jsonl' for n in range(count)]}")["imitate"]) == count
    assert len(read(f"rates = {[0.5] * count}")["rates"]) == count


def test_paths_and_tuples_are_written_and_none_is_left_out(read):
    assert read(toml_text({"files": (Path("a"),), "start": None})) == {"files": ["a"]}


@pytest.mark.parametrize(
    ("table", "message"),
    [
        ({"imitate": [10**4000] * 1100}, "larger than the limit"),
        ({"imitate": ["caf\udce9.jsonl"]}, "not valid Unicode"),
        ({"a-b": 1, "a_b": 2}, "given twice"),
    ],
)
def test_what_could_not_be_read_is_not_written(table, message):
    with pytest.raises(KoiKoiError, match=message):
        toml_text(table)


@pytest.mark.parametrize(("refusals", "kept"), [(3, "new"), (100, "old")])
def test_a_file_that_a_scanner_holds_is_waited_for(tmp_path, monkeypatch, refusals, kept):
    def replace(source, target):
        if len(pauses) < refusals:
            raise PermissionError(errno.EACCES, "Access is denied")
        really_replace(source, target)

    pauses, really_replace = [], os.replace
    atomic_write(tmp_path / "held", "old")
    monkeypatch.setattr(os, "replace", replace)
    monkeypatch.setattr(files.time, "sleep", pauses.append)
    if kept == "new":
        atomic_write(tmp_path / "held", "new")
    else:
        with pytest.raises(PermissionError, match=r"held'$"):
            atomic_write(tmp_path / "held", "new")
    assert [path.read_text() for path in tmp_path.iterdir()] == [kept]
