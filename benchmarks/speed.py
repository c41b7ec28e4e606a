"""Decisions a second on each path, as a multiple of a peer's in the same run."""

from typing import NamedTuple

import koikoi_env
from benchmarks import peers, workloads
from benchmarks.timing import Schedule, Workload, at_least, figure, table


class Row(NamedTuple):
    name: str
    workload: Workload
    target: float | None = None  # times the peer


def one_game(schedule: Schedule) -> str:
    deals = round(250_000 * schedule.share)
    rows = [
        Row("PettingZoo Leduc Hold'em", peers.pettingzoo_leduc()),
        Row("OpenSpiel `leduc_poker`, from Python", peers.open_spiel("leduc_poker")),
        Row("OpenSpiel `gin_rummy`, from Python", peers.open_spiel("gin_rummy")),
        Row("**AEC `env()`**", workloads.aec_loop(koikoi_env.env()), 12),
        *(
            Row(f"**Playouts, `{preset}`**", workloads.playouts(preset), 1500)
            for preset in koikoi_env.Rules.presets()
        ),
        Row(f"**Arena, {deals:,} deals** (rounds)", workloads.arena(deals), 30),
        Row("**The same, `workers=1`**", workloads.arena(deals, workers=1), 30),
    ]
    sampled = [
        Row("PettingZoo Leduc Hold'em", peers.pettingzoo_leduc(space_samples=True)),
        Row("**AEC `env()`**", workloads.aec_loop(koikoi_env.env(), space_samples=True), 12),
    ]
    return "\n\n".join([
        _compare(schedule, "Beside PettingZoo's Leduc Hold'em", rows),
        _compare(schedule, "The same loop, drawing with `action_space.sample(mask)`", sampled),
    ])  # fmt: skip


def batches(schedule: Schedule) -> str:
    tables = []
    for games in (1024, 8192):
        rows = [
            Row("Pgx `leduc_holdem`", peers.pgx_batch("leduc_holdem", games)),
            Row("**`BatchEnv`**", workloads.batch_env(games), 4),
            Row("**`BatchEnv`, `copy=False`**", workloads.batch_env(games, copy=False), 4),
            Row("**The same, `threads=1`**", workloads.batch_env(games, copy=False, threads=1)),
            Row("Only filling the observations, one thread", workloads.buffer_fill(games)),
        ]
        if games == 1024:  # It takes long to compile.
            rows.insert(1, Row("Pgx `sparrow_mahjong`", peers.pgx_batch("sparrow_mahjong", games)))
        rates = schedule.rates({row.name: row.workload for row in rows})
        *_, one_thread, fill = rates.values()
        tables.append(
            f"{_table(f'Batches of {games:,} games', rows, rates)}\n\n"
            f"On one thread, a step takes {figure(fill / one_thread)} times as long as the fill."
        )
    return "\n\n".join(tables)


def vector_envs(schedule: Schedule) -> str:
    games = 1024
    rows = [
        Row("`SyncVectorEnv` over `KoiKoi-v0`", workloads.gymnasium_vector(games, native=False)),
        Row("**`make_vec`**", workloads.gymnasium_vector(games, native=True), 20),
        Row("**`KoiKoiVecEnv`**", workloads.sb3_vector(games), 20),
    ]
    return _compare(schedule, f"One seat against `greedy`, {games:,} games", rows)


def _compare(schedule: Schedule, title: str, rows: list[Row]) -> str:
    return _table(title, rows, schedule.rates({row.name: row.workload for row in rows}))


def _table(title: str, rows: list[Row], rates: dict[str, float]) -> str:
    cells = []
    for name, _, target in rows:
        ratio = rates[name] / rates[rows[0].name]
        cells.append([name, figure(rates[name]), figure(ratio), at_least(target, ratio)])
    return table(title, ["path", "decisions/s", "times the first row", "target"], cells)
