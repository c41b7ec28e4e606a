"""The measuring scripts. Nothing here depends on how fast anything runs."""

from functools import partial
from pathlib import Path

from benchmarks import learning, speed, startup, waits, workloads
from benchmarks.gain import gain
from benchmarks.timing import Schedule
from koikoi_agents import duel
from koikoi_agents.arena.statistics.estimates import Estimate

ROOT = Path(__file__).parents[1]
SCHEDULE = Schedule(passes=1, seconds=0.01, against=ROOT)


def cells(table):
    return [[cell.strip() for cell in line.split("|")[1:-1]] for line in table.splitlines()[4:]]


def test_each_of_our_rows_is_also_timed_in_the_other_checkout():
    ours = {"batch": partial(workloads.batch_env, 8)}
    peer, row = cells(speed._compare(SCHEDULE, "", {"peer": workloads.buffer_fill(8)}, ours))
    assert peer[2:] == ["1", "", ""]
    here, there, change = (float(cell.replace(",", "")) for cell in row[2:])
    assert abs(here / there / change - 1) < 0.02


def test_start_up_is_timed_in_both_checkouts(monkeypatch, tmp_path):
    def seconds(program, _folder, checkout):
        return 2 if program == startup.FLOOR else 6 if checkout == tmp_path else 4

    monkeypatch.setattr(startup, "_seconds", seconds)
    floor, *ours = cells(startup.start_up(Schedule(against=tmp_path)))
    assert floor[1:] == ["2", "1", "1"]
    assert [row[1:] for row in ours] == [["4", "2", "3"]] * 4


def test_a_first_use_starts_cold_and_any_other_wait_after_a_warm_up(monkeypatch, tmp_path):
    calls = []

    def seconds(checkout, arguments, _folder, **variables):
        calls.append((arguments[0], "NUMBA_CACHE_DIR" in variables))
        return 8 if checkout == tmp_path else 2

    monkeypatch.setattr(waits, "command_seconds", seconds)
    rows = cells(waits.waits(Schedule(against=tmp_path, waits=["advise", "benchmark"])))
    assert [row[1:] for row in rows] == [["2 s", "8 s", "0.25"]] * 2
    assert calls == [("advise", True)] * 2 + [("tournament", False), ("benchmark", False)] * 2


def test_the_time_to_a_score_lies_between_the_runs_on_either_side_of_it():
    short, long = (
        learning.Rung(0, seconds, Estimate(learning.SCORE + over, -1, 1))
        for seconds, over in ((50, -0.1), (200, 0.1))
    )
    assert learning.seconds_to_reach([short, long]) == "100"
    assert learning.seconds_to_reach([short]) == "over 50"
    assert learning.seconds_to_reach([long]) == "under 200"


def test_the_time_to_choose_actions_is_no_part_of_a_step():
    now = [0]

    def step():
        now[0] += 1
        return 10

    def stepping():
        now[0] += 100
        return step

    schedule = Schedule(passes=1, seconds=3, clock=lambda: now[0])
    assert schedule.step_rates({"batch": stepping}) == {"batch": 10}
    assert workloads.batch_steps(8)()() == 8


def test_each_observation_is_timed_beside_the_standard_one():
    rows = cells(speed.observations(SCHEDULE))
    assert [row[0] for row in rows] == ["`standard`", "`perfect_recall`", "`moves`"]
    assert rows[0][2] == "1"


def test_the_time_to_a_score_trains_by_the_command_and_scores_the_run():
    run, verdict = cells(learning.time_to_score(Schedule(passes=1, share=0.01)))
    assert float(run[2].split()[0]) < learning.SCORE  # One iteration is far from enough.
    assert verdict[1] == f"over {run[1]}"


def test_a_gain_agrees_with_the_difference_of_two_long_duels():
    specs = "heuristic:stop=always", "heuristic"
    changed, usual = (duel(spec, "greedy", deals=20_000, workers=1).points for spec in specs)
    _, low, high = gain(*specs, "greedy", deals=400, seed=0, worlds=32)
    assert low < changed - usual < high < (changed - usual) / 2
