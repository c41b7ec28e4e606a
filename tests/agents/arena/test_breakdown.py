"""The split by dealer, and the points a round."""

import csv
import json
import shutil
from pathlib import Path

import numpy as np
import pytest

from koikoi_agents import benchmark, duel, tournament
from koikoi_agents.arena import DuelResult
from koikoi_agents.arena.matches.chunks import Chunk
from koikoi_agents.arena.matches.entrants import enter
from koikoi_agents.arena.matches.move_log import MoveLog
from koikoi_agents.arena.matches.plan import Plan
from koikoi_agents.arena.matches.seats import Seats
from koikoi_agents.kind import Host
from koikoi_env import Rules
from koikoi_env.records import read_records

SAMPLES = Path(__file__).parents[2] / "samples"
# Matches end early here, and a lucky hand can pass the deal before anybody has moved.
UNEVEN = Rules.load("house", rounds=4, starting_points=10, points={"lucky_hand": 6})


@pytest.mark.parametrize("unpaired", [False, True])
def test_the_figures_are_those_of_the_recorded_games(tmp_path, unpaired):
    options = {"deals": 60, "chunk": 25, "workers": 1, "record": tmp_path / "games"}
    result = duel("greedy", "random", rules=UNEVEN, unpaired=unpaired, **options)
    games = [
        (record.replay().scores[seat], record.rounds[0].deal.dealer == seat, len(record.rounds))
        for record in read_records(tmp_path / "games")
        for seat in [record.players.index("greedy")]
    ]
    scores, dealt, rounds = map(np.array, zip(*games, strict=True))
    assert len(set(rounds)) > 1
    expected = {
        "points_as_dealer": scores[dealt].mean(),
        "points_as_non_dealer": scores[~dealt].mean(),
        "win_rate_as_dealer": (scores[dealt] > 0).mean(),
        "win_rate_as_non_dealer": (scores[~dealt] > 0).mean(),
        "points_per_round": scores.sum() / rounds.sum(),
    }
    assert {key: result.to_dict()[key] for key in expected} == pytest.approx(expected)
    for key in ("points_as_dealer", "points_as_non_dealer", "points_per_round"):
        assert f"{result.breakdown[key]:+.2f}" in str(result)


def test_whole_matches_give_the_interval_of_the_match_over_its_rounds():
    result = duel("greedy", "random", rules=Rules.load(rounds=3), deals=50, chunk=50, workers=1)
    expected = np.array(result.points_estimate) / 3
    assert result.breakdown["points_per_round"] == pytest.approx(expected)


def test_intervals_cover_the_truth():
    plan, rng = Plan(rules=UNEVEN, deals=5000, chunk=500), np.random.default_rng(0)
    sides = enter("greedy:stop=5", UNEVEN), enter("random", UNEVEN)
    chunks = [Chunk(plan, sides, plan.deals_from(first)) for first in plan.chunks()]
    played = [chunk.play(MoveLog(*chunk.log_shape), Seats(Host())) for chunk in chunks]
    pairs = np.concatenate([each.pairs for each in played])
    details = np.concatenate([each.details for each in played])

    def breakdown(deals):
        result = DuelResult(plan, sides)
        result.add(pairs[deals], details[deals])
        return np.array(list(result.breakdown.values())).T

    truth = breakdown(slice(None))[0]
    samples = map(breakdown, rng.integers(plan.deals, size=(1500, 200)))
    covered = np.mean([(low <= truth) & (truth <= high) for _, low, high in samples], axis=0)
    assert covered == pytest.approx([0.95] * 5, abs=0.02)


@pytest.mark.parametrize("rules", [Rules.load(), Rules.load(points={"chaff": 2})])
def test_luck_is_taken_out_of_each_half(rules):
    options = {"rules": rules, "deals": 150, "chunk": 150, "workers": 1}
    plain, corrected = (
        duel("heuristic", "heuristic:stop=7", correct_luck=luck, **options).breakdown
        for luck in (False, True)
    )
    for key in ("points_as_dealer", "points_as_non_dealer"):
        assert np.ptp(corrected[key]) < 0.8 * np.ptp(plain[key])


def test_halves_that_cancel_still_warn_of_a_rare_payment():
    rules = Rules.load(points={"five_brights": 1000})
    (warning,) = duel("greedy", "greedy", rules=rules, deals=50, chunk=50, workers=1).warnings
    assert "by dealer may be too narrow" in warning


def test_a_tournament_and_a_benchmark_show_the_duels_figures(tmp_path):
    options = {"deals": 20, "chunk": 10, "rules": "koikoi-japan"}
    found = duel("greedy", "random", workers=1, **options).breakdown
    suite = {"chunk": 10, "rules": "koikoi-japan", "opponents": [{"spec": "random", "deals": 20}]}
    for _ in range(2):  # The second time, they come from the journals.
        cup = tournament(["greedy", "random"], out=tmp_path / "cup", workers=1, **options)
        scores = benchmark("greedy", suite=suite, out=tmp_path / "scores", workers=1)
        (row,) = csv.DictReader((tmp_path / "cup/pairings.csv").read_text().splitlines())
        against = scores.to_dict()["entries"][0]["against"]["random"]
        for key, (value, low, high) in found.items():
            assert float(row[key]) == against[key] == cup.to_dict()["pairings"][0][key] == value
            assert against[f"{key}_ci95"] == [low, high]
        for text in (str(cup), str(scores), (tmp_path / "cup/report.html").read_text()):
            assert f"{found['points_per_round'].value:+.2f}" in text


def test_a_journal_without_them_resumes_and_gives_none_from_a_part_of_its_deals(tmp_path):
    folder = shutil.copytree(SAMPLES / "tournament-v1-checksums", tmp_path / "cup")
    lines = (folder / "journal.jsonl").read_text().splitlines(keepends=True)
    (folder / "journal.jsonl").write_text("".join(lines[:2]))
    result = tournament(folder / "tournament.toml", out=folder, workers=1)
    assert result.duels[0].deals > json.loads(lines[0])["settings"]["chunk"]
    assert result.to_dict()["pairings"][0]["points_as_dealer"] is None
    assert "as dealer" not in str(result.duels[0])


@pytest.mark.parametrize(("rounds", "unit"), [(1, "points a round"), (3, "points a match")])
def test_points_are_printed_in_the_unit_of_the_rules(rounds, unit, tmp_path):
    rules = {"rounds": rounds}
    cup = tournament(["greedy", "random"], rules=rules, deals=5, out=tmp_path, workers=1)
    assert str(cup.duels[0]).splitlines()[1].strip().startswith(unit)
    assert unit in str(cup).splitlines()[0]
    assert f"The {unit} that" in (tmp_path / "report.html").read_text("utf-8")
