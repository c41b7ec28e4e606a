"""Decisions a second on each path, as a multiple of a peer's in the same run."""

import time
from collections.abc import Callable, Mapping
from contextlib import closing
from dataclasses import replace
from functools import partial

from benchmarks import peers, workloads
from benchmarks.other_checkout import OtherCheckout
from benchmarks.timing import Schedule, Workload, figure, table
from koikoi_env.game.observations import KINDS

Makers = Mapping[str, Callable[[], Workload]]
STEPPED_GAMES = 4096
PLAYOUT_PRESETS = ("standard", "house", "koikoi-japan", "nintendo", "tournament")


def one_game(schedule: Schedule) -> str:
    deals = round(250_000 * schedule.share)
    theirs = {
        "PettingZoo Leduc Hold'em": peers.pettingzoo_leduc(),
        "The same, `action_space.sample(mask)`": peers.pettingzoo_leduc(space_samples=True),
        "OpenSpiel `leduc_poker`, from Python": peers.open_spiel("leduc_poker"),
        "OpenSpiel `gin_rummy`, from Python": peers.open_spiel("gin_rummy"),
    }
    ours: Makers = {
        "AEC `env()`": workloads.aec_env,
        "The same, `action_space.sample(mask)`": partial(workloads.aec_env, space_samples=True),
        **{f"Playouts, `{name}`": partial(workloads.playouts, name) for name in PLAYOUT_PRESETS},
        f"Arena, {deals:,} deals, `workers=1` (rounds)": partial(workloads.arena, deals, workers=1),
    }
    if schedule.clock is time.perf_counter:  # Our processor time would leave the workers' out.
        ours = {**ours, "The same, with workers": partial(workloads.arena, deals)}
    return _compare(schedule, "Beside PettingZoo's Leduc Hold'em", theirs, ours)


def batches(schedule: Schedule) -> str:
    tables = []
    for games in (1024, STEPPED_GAMES):
        theirs = {"Pgx `leduc_holdem`": peers.pgx_batch("leduc_holdem", games)}
        if games == 1024:  # It takes long to compile.
            theirs["Pgx `sparrow_mahjong`"] = peers.pgx_batch("sparrow_mahjong", games)
        theirs["Only filling our observations, one thread"] = workloads.buffer_fill(games)
        ours = {
            "`BatchEnv`": partial(workloads.batch_env, games),
            "`BatchEnv`, `copy=False`": partial(workloads.batch_env, games, copy=False),
            "The same, `threads=1`": partial(workloads.batch_env, games, copy=False, threads=1),
            "`collect`, with `random` on both seats": partial(workloads.experience, games),
        }
        title = f"Batches of {games:,} games, with drawing the actions"
        tables.append(_compare(schedule, title, theirs, ours))
    return "\n\n".join(tables)


def steps_alone(schedule: Schedule) -> str:
    games = STEPPED_GAMES
    rates = schedule.step_rates(
        {
            "Pgx `leduc_holdem`": peers.pgx_steps("leduc_holdem", games),
            "**`BatchEnv`**": workloads.batch_steps(games),
            "**The same, `threads=1`**": workloads.batch_steps(games, threads=1),
        }
    )
    return _beside_the_first(f"Batches of {games:,} games, `step` alone", rates)


def observations(schedule: Schedule) -> str:
    steps = {
        f"`{kind}`": workloads.batch_steps(1024, observation=kind, threads=1) for kind in KINDS
    }
    rates = replace(schedule, clock=time.process_time).step_rates(steps)
    return _beside_the_first(
        "`BatchEnv.step` in 1,024 games, by one thread's processor time", rates
    )


def search_pieces(schedule: Schedule) -> str:
    steps = {
        "`BatchEnv.step`": workloads.batch_steps(1024, threads=1),
        "`GameBatch.play`, with observations": workloads.game_batch_steps(1024),
        "`views.sample`": workloads.sampling(1024),
    }
    rates = replace(schedule, clock=time.process_time).step_rates(steps)
    return _beside_the_first("Batches of 1,024 games, by one thread's processor time", rates)


def vector_envs(schedule: Schedule) -> str:
    games = 1024
    theirs = {"`SyncVectorEnv` over `KoiKoi-v0`": workloads.gymnasium_vector(games, native=False)}
    ours = {
        "`make_vec`": partial(workloads.gymnasium_vector, games, native=True),
        "`KoiKoiVecEnv`": partial(workloads.sb3_vector, games),
    }
    return _compare(schedule, f"One seat against `greedy`, {games:,} games", theirs, ours)


def _beside_the_first(title: str, rates: Mapping[str, float]) -> str:
    first = next(iter(rates.values()))
    rows = [[name, figure(rate), figure(rate / first)] for name, rate in rates.items()]
    return table(title, ["path", "decisions/s", "times the first row"], rows)


def _compare(schedule: Schedule, title: str, theirs: Mapping[str, Workload], ours: Makers) -> str:
    """Our rows are bold. With another checkout, each of them takes turns with its twin there."""
    rows = {**theirs, **{f"**{name}**": make() for name, make in ours.items()}}
    runs = {(name, "here"): workload for name, workload in rows.items()}
    header = ["path", "decisions/s", "times the first row"]
    if schedule.against is None:
        rates = schedule.rates(runs)
    else:
        header += ["the same in the other checkout", "this checkout over the other"]
        with closing(OtherCheckout(schedule.against)) as other:
            twins = {(f"**{name}**", "there"): other.workload(make) for name, make in ours.items()}
            runs |= {key: twin for key, twin in twins.items() if twin}
            order = sorted(runs, key=lambda key: list(rows).index(key[0]))
            by_wall = replace(schedule, clock=time.perf_counter)  # which alone counts both sides
            rates = by_wall.rates({key: runs[key] for key in order})

    first, lines = next(iter(rates.values())), []
    for name in rows:
        here, there = rates[name, "here"], rates.get((name, "there"))
        values = [here, here / first, *([there / first, here / there] if there else [])]
        lines.append([name, *map(figure, values), "", ""][: len(header)])
    return table(title, header, lines)
