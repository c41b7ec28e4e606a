import codecs
import csv
import json
import shutil
from collections import Counter, defaultdict
from html.parser import HTMLParser
from pathlib import Path

import pytest

from koikoi_agents import duel, tournament
from koikoi_agents.arena.tournaments.lineup import options_of, read_file
from koikoi_app.cli import main
from koikoi_env import KOIKOI, STOP, KoiKoiError, Rules
from koikoi_env.config import toml_files
from koikoi_env.records import read_records

SAMPLES = Path(__file__).parents[2] / "samples"
QUICK = {"deals": 40, "chunk": 20, "workers": 1}


def test_each_pairing_is_the_duel_of_its_agents():
    result = tournament(["random", "greedy", "greedy:stop=never"], seed=5, **QUICK)
    assert len(result.duels) == 3
    for pairing in result.duels:
        assert pairing.figures() == duel(pairing.a, pairing.b, seed=5, **QUICK).figures()


@pytest.mark.filterwarnings("ignore:.*was trained for")
def test_many_agents_play_larger_chunks_and_a_stored_tournament_keeps_its_own(tmp_path):
    agents, quick = ["random", "greedy", "greedy:stop=never"], {"deals": 128, "workers": 1}
    assert tournament(agents[:2], **quick).settings["chunk"] == 2
    larger = tournament(agents, **quick)
    assert larger.settings["chunk"] == 4
    tournament(agents, chunk=3, out=tmp_path, **quick)
    resumed = tournament(agents, out=tmp_path, **quick)
    assert resumed.settings["chunk"] == 3
    assert [each.points for each in resumed.duels] == pytest.approx(
        [each.points for each in larger.duels]
    )


def test_a_folder_of_models_stands_for_each_of_them(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    Path("past").mkdir()
    with pytest.raises(KoiKoiError, match="past is a folder that holds no agent"):
        tournament(["past", "greedy"], **QUICK)
    for name, run in ("a", "run-selfplay-v2"), ("b", "run-sb3-v1"):
        shutil.copy(SAMPLES / run / "weights.safetensors", f"past/{name}.safetensors")
    Path("past/notes.txt").touch()

    def names(agents):
        return sorted(row.name for row in tournament(agents, **QUICK).standings)

    both = ["past/a.safetensors", "past/b.safetensors"]
    assert names(Path("past")) == names(["past"]) == both
    assert names(["past:stop=never", "greedy"])[1:] == [f"{each}:stop=never" for each in both]
    assert names({"old": "past"}) == ["old/a.safetensors", "old/b.safetensors"]
    assert main(["tournament", "past", "--deals", "2", "--workers", "1"]) == 0
    assert both[1] in capsys.readouterr().out


def test_twins_are_not_separated_and_a_weak_agent_is():
    result = tournament(["random", "greedy", "greedy"], deals=300, chunk=300, workers=1)
    assert [(row.rank, row.name, row.not_separated_from) for row in result.standings] == [
        (1, "greedy", ("greedy #2",)),
        (2, "greedy #2", ("greedy",)),
        (3, "random", ()),
    ]


def style_from_records(records, name):
    """Each statistic as a list of observations, gathered move by move."""
    seen, yaku = defaultdict(list), Counter()
    for record in records:
        seat, declined, rules = record.players.index(name), {}, record.rules
        for game, action in record.steps():
            if game.player == seat and action in (STOP, KOIKOI):
                seen["koikoi_rate"].append(action == KOIKOI)
                if action == KOIKOI:
                    declined.setdefault(len(game.history), game.view(seat).stakes[seat])
        for number, round in enumerate(record.replay().history):
            points, view = round.points[seat], round.view(seat)
            seen["rounds_won"].append(points > 0)
            seen[f"points_as_{'' if view.dealer == seat else 'non_'}dealer"].append(points)
            if number in declined:
                seen["won_after_call"].append(points > 0)
                seen["points_after_call"].append(points)
                seen["gain_from_calling"].append(points - declined[number])
            if points > 0:
                seen["points_when_won"].append(points)
                if not round.actions:
                    yaku["lucky_hand"] += 1
                elif len(view.turns) == 16 and view.player != seat:
                    yaku["dealer_privilege"] += 1
                else:
                    yaku.update(list(rules.score(view.piles[seat], view.month).yaku))
    shares = {f"yaku_{key}": count / len(seen["points_when_won"]) for key, count in yaku.items()}
    return {key: sum(values) / len(values) for key, values in seen.items()} | shares


def test_style_agrees_with_a_count_over_the_recorded_games(tmp_path):
    rules = Rules.load("house", rounds=4, starting_points=20, points={"lucky_hand": 6})
    agents, options = ["greedy:stop=5", "random"], {"deals": 60, "chunk": 25, "workers": 1}
    duel(*agents, rules=rules, record=tmp_path / "games", **options)
    records = list(read_records(tmp_path / "games"))
    for row in tournament(agents, rules=rules, **options).standings:
        expected = style_from_records(records, row.name)
        assert {"yaku_lucky_hand", "yaku_dealer_privilege"} <= expected.keys()
        assert row.style == pytest.approx(dict.fromkeys(row.style, 0) | expected)
        assert row.seconds_per_move > 0


class Page(HTMLParser):
    def __init__(self, path):
        super().__init__()
        self.tags, self.attributes, self.texts = set(), set(), []
        self.feed(path.read_text("utf-8"))

    def handle_starttag(self, tag, attributes):
        self.tags.add(tag)
        self.attributes.update(dict(attributes))

    def handle_data(self, data):
        self.texts.append(data)


def rows_of(path):
    with path.open(encoding="utf-8", newline="") as file:
        return list(csv.DictReader(file))


def test_names_stay_text_and_the_files_agree(tmp_path):
    names = ["<script>alert(1)</script>", "=1+1", '花, "札"']
    agents = dict(zip(names, ["greedy", "random", "greedy:stop=3"], strict=True))
    result = tournament(agents, out=tmp_path, **QUICK)
    assert json.loads((tmp_path / "results.json").read_text()) == result.to_dict()

    page = Page(tmp_path / "report.html")
    assert set(names) <= set(page.texts)
    assert {f"{result.duels[0].points:+.2f}", f"{-result.duels[0].points:+.2f}"} <= set(page.texts)
    assert "script" not in page.tags
    assert page.attributes.isdisjoint({"src", "href"})

    leaderboard = rows_of(tmp_path / "leaderboard.csv")
    assert {row["name"] for row in leaderboard} == {names[0], "'=1+1", names[2]}
    assert float(leaderboard[0]["rating_ci95_low"]) == result.standings[0].rating.low
    first = rows_of(tmp_path / "pairings.csv")[0]
    assert (first["b"], float(first["points"])) == ("'=1+1", result.duels[0].points)

    for name in ("leaderboard", "pairings"):
        plain = (tmp_path / f"{name}.csv").read_bytes()
        assert plain.startswith(b'"')
        assert (tmp_path / f"{name}-spreadsheet.csv").read_bytes() == codecs.BOM_UTF8 + plain


def test_one_deal_separates_nobody_and_is_still_valid_json(tmp_path):
    result = tournament(["greedy", "random", "greedy:stop=3"], deals=1, workers=1, out=tmp_path)
    assert all(len(row.not_separated_from) == 2 for row in result.standings)
    json.dumps(result.to_dict(), allow_nan=False)
    for text in (str(result), str(result.duels[0]), (tmp_path / "report.html").read_text()):
        assert " 1 deal " in text
        assert "1 deals" not in text


@pytest.mark.parametrize("name", toml_files.shipped("tournaments"))
def test_shipped_files_can_be_read(name):
    assert len(read_file(name)["agents"]) >= 5


def test_the_command_lays_its_options_over_a_file(tmp_path, capsys, user):
    spec = json.dumps(user("Faulty:fault=raise"))
    text = f"""
        Agents = ["greedy", {{ Name = "mine", spec = {spec} }}]
        deals = "500"
        seed = 4
        [rules]
        base = "house"
    """
    (tmp_path / "cup.toml").write_text(text, encoding="utf-16")
    words = ["--deals", "6", "--set", "rounds=2", "--workers", "1", "--json"]
    assert main(["tournament", str(tmp_path / "cup.toml"), "random", *words]) == 1
    out, err = capsys.readouterr()
    stored = json.loads(out)["settings"]
    assert (stored["deals"], stored["seed"]) == (6, 4)
    assert [agent["name"] for agent in stored["agents"]] == ["greedy", "mine", "random"]
    assert Rules.load(stored["rules"]) == Rules.load("house", rounds=2)
    assert "failed, and not rated: mine" in err


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("deals = 5", "agents must be a list"),
        ('agents = ["greedy"]', "2 to 64 agents, not 1"),
        ('agents = ["greedy", 5]', "5 is not a spec"),
        ('agents = ["greedy", { name = "x" }]', "has no spec"),
        ('agents = ["greedy", { name = " ", spec = "random" }]', "a name is one line"),
        ('agents = ["greedy", "random"]\ndeal = 5', "did you mean 'deals'"),
        ('agents = ["greedy", "random"]\ndeals = 0', "cup.toml: deals must be"),
        ('agents = ["greedy", "random"]\non_illegal = "forfit"', "did you mean 'forfeit'"),
        ('version = 2\nagents = ["greedy", "random"]', "newer format"),
    ],
)
def test_a_bad_file_is_refused_before_anything_is_written(tmp_path, text, cause):
    (tmp_path / "cup.toml").write_text(text)
    with pytest.raises(KoiKoiError, match=cause):
        tournament(tmp_path / "cup.toml", out=tmp_path / "out")
    assert not (tmp_path / "out").exists()


def test_agents_named_after_a_file_join_its_tournament(tmp_path):
    cup = tmp_path / "cup.toml"
    cup.write_text('agents = ["greedy"]\ndeals = 3\non_illegal = "random"')
    stored = tournament([cup, "random"], workers=1).settings
    assert [agent["spec"] for agent in stored["agents"]] == ["greedy", "random"]
    assert (stored["deals"], stored["on_illegal"]) == (3, "random")

    mine = object()
    assert options_of(["ladder", mine])["agents"] == [*read_file("ladder")["agents"], mine]
    for spec in ("mine.py:Agent:config=cup.toml", "cmd:bot cup.toml"):
        assert options_of([spec, "greedy"]) == {"agents": [spec, "greedy"]}
    with pytest.raises(KoiKoiError, match="ladder is a tournament file"):
        tournament(["greedy", "ladder"])


def test_one_agent_is_told_that_it_needs_an_opponent(capsys):
    assert main(["tournament", "greedy"]) == 2
    assert "needs an opponent" in capsys.readouterr().err


def rounded(text):
    return json.loads(text, parse_float=lambda digits: round(float(digits), 6))


def within(new, old):
    """`new` without the keys that `old` lacks: a new yaku or statistic leaves the samples valid."""
    if isinstance(new, dict) and isinstance(old, dict):
        return {key: within(new[key], old[key]) for key in new if key in old}
    if isinstance(new, list) and isinstance(old, list) and len(new) == len(old):
        return list(map(within, new, old))
    return new


def test_the_stored_duel_can_be_repeated_from_its_settings(monkeypatch):
    stored = rounded((SAMPLES / "duel-v1.json").read_text())
    options = dict(stored["settings"])
    monkeypatch.setattr(
        "koikoi_agents.arena.matches.plan.release", lambda: stored["settings"]["koikoi"]
    )
    del options["koikoi"]
    result = duel(*(agent["spec"] for agent in options.pop("agents")), **options, workers=1)
    assert within(rounded(json.dumps(result.to_dict())), stored) == stored


@pytest.mark.parametrize("resumed", [True, False])
def test_the_stored_tournament_is_resumed_or_repeated(tmp_path, monkeypatch, resumed):
    sample = SAMPLES / "tournament-v1"
    stored = rounded((sample / "results.json").read_text())
    monkeypatch.setattr(
        "koikoi_agents.arena.matches.plan.release", lambda: stored["settings"]["koikoi"]
    )
    if resumed:
        shutil.copy(sample / "journal.jsonl", tmp_path)
    tournament(sample / "tournament.toml", out=tmp_path, workers=1)
    assert within(rounded((tmp_path / "results.json").read_text()), stored) == stored
    for name in ("leaderboard.csv", "pairings.csv"):
        old, new = (list(rows_of(folder / name)[0]) for folder in (sample, tmp_path))
        assert new[: len(old)] == old
    # Timings never repeat, so an equal journal was read and not played again.
    journals = {(folder / "journal.jsonl").read_text() for folder in (sample, tmp_path)}
    assert (len(journals) == 1) == resumed
