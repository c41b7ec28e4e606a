import json

import numpy as np
import pytest

from koikoi_agents import duel, tournament
from koikoi_agents.arena import DuelResult
from koikoi_agents.arena.matches.deals import plans_by_pairing
from koikoi_agents.arena.matches.entrants import enter
from koikoi_agents.arena.matches.plan import Plan
from koikoi_agents.arena.results.pairings import Pairing
from koikoi_agents.arena.statistics.ratings import rate
from koikoi_agents.arena.tournaments.playing import play_pairings
from koikoi_app.cli import main
from koikoi_env import KoiKoiError, Rules
from koikoi_env.records import read_records

QUICK = {"deals": 30, "chunk": 10, "workers": 1}


def test_no_deal_comes_twice_and_each_agent_deals_half(tmp_path):
    result = duel("greedy", "greedy", unpaired=True, record=tmp_path / "games", **QUICK)
    records = list(read_records(tmp_path / "games"))
    assert len({record.rounds[0].deal for record in records}) == len(records) == 60
    dealers = [record.players[record.rounds[0].deal.dealer] for record in records]
    assert all(one != other for one, other in zip(dealers[::2], dealers[1::2], strict=True))
    assert result.points_ci95[0] < result.points < result.points_ci95[1]
    assert "60 unpaired matches" in str(result)
    other_chunks = duel("greedy", "greedy", unpaired=True, **QUICK | {"chunk": 7})
    assert other_chunks.points == result.points


@pytest.mark.parametrize(("unpaired", "different"), [(False, 60), (True, 120)])
def test_no_deal_comes_again_in_another_pairing(tmp_path, monkeypatch, unpaired, different):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "collector.py").write_text(
        "class Agent:\n"
        "    def act(self, view):\n"
        "        if len(view.hand) == 8:\n"
        "            with open('hands', 'a') as file:\n"
        "                print(view.hand, file=file)\n"
        "        return view.legal_actions()[0]\n"
    )
    tournament(["collector.py:Agent", "greedy", "random"], unpaired=unpaired, **QUICK)
    assert len(set((tmp_path / "hands").read_text().splitlines())) == different


def test_a_file_and_the_commands_take_it_and_a_journal_keeps_it(tmp_path, capsys):
    words = ["--deals", "30", "--chunk", "10", "--workers", "1", "--unpaired", "--json"]
    (tmp_path / "cup.toml").write_text('agents = ["greedy", "random"]\nunpaired = true')
    cup = tournament(tmp_path / "cup.toml", out=tmp_path / "cup", **QUICK)
    for command, result in (
        ("tournament", cup),
        ("duel", duel("greedy", "random", unpaired=True, **QUICK)),
    ):
        assert main([command, "greedy", "random", *words]) == 0
        assert json.loads(capsys.readouterr().out) == result.to_dict()
        assert result.to_dict()["settings"]["unpaired"] is True
    with pytest.raises(KoiKoiError, match="unpaired was True, not False"):
        tournament(["greedy", "random"], out=tmp_path / "cup", **QUICK)


def test_intervals_cover_the_truth():
    """Copies of one agent are even. Each stretch of a long tournament is one of its own."""
    plan, size = Plan(rules=Rules.load(), deals=60_000, chunk=2000, unpaired=True), 100
    a, b, c = (enter("greedy", plan.rules, name) for name in "abc")
    pairings = list(map(Pairing, plans_by_pairing(plan, 3), [(a, b), (a, c), (b, c)]))
    play_pairings(pairings, {}, workers=1)
    covered = []
    for first in range(0, plan.deals, size):
        stretches = [pairing.pairs[first : first + size] for pairing in pairings]
        result = DuelResult(plan, (a, b))
        result.add(stretches[0])
        rating = rate(3, stretches, plan.max_points)[0]
        covered.append([not each.sign for each in (result.points_estimate, *rating[:2])])
    assert np.mean(covered, axis=0) == pytest.approx([0.95] * 3, abs=0.025)
