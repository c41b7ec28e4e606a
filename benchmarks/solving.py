"""Solving a small deck: our discounted CFR beside OpenSpiel's CFR+, through the adapter."""

import time
from collections.abc import Callable
from statistics import median
from typing import Any

from benchmarks.timing import Schedule, figure, table
from koikoi_agents import solve
from koikoi_env import Rules

EXPLOITABILITY = 0.001
_ITERATIONS_A_CHECK = 10
_QUICK_DECK = {"deck": [28, 29, 30, 32, 33, 34, 35], "hand_size": 1, "field_size": 3}


def tiny_deck(schedule: Schedule) -> str:
    """Processor seconds. Ours include building the tree and measuring the exploitability."""
    import pyspiel

    from koikoi_env.openspiel import load_game

    rules = Rules.load("tiny", **(_QUICK_DECK if schedule.share < 1 else {}))
    solution = solve(rules, exploitability=EXPLOITABILITY)  # Compiles, too.
    runs = [lambda: solve(rules, exploitability=EXPLOITABILITY)] * schedule.passes
    ours = median(_timed(run)[0] for run in runs)

    game = load_game(rules)
    walk, _ = _timed(pyspiel.CFRPlusSolver(game).evaluate_and_update_policy)

    # OpenSpiel can keep a game's tree in C++, and then calls the adapter once for each node.
    cached = pyspiel.convert_to_cached_tree(game)
    seconds, solver = _timed(lambda: pyspiel.CFRPlusSolver(cached))
    iterations, reached = 0, float("inf")
    while reached > EXPLOITABILITY:
        for _ in range(_ITERATIONS_A_CHECK):
            seconds += _timed(solver.evaluate_and_update_policy)[0]
        iterations += _ITERATIONS_A_CHECK
        reached = pyspiel.exploitability(cached, solver.average_policy())
    value = pyspiel.expected_returns(cached.new_initial_state(), solver.average_policy(), -1, True)

    rows: list[tuple[Any, ...]] = [
        ("`solve`", "", ours, solution.exploitability, solution.dealer_value),
        ("OpenSpiel's CFR+, one iteration", 1, walk, None, None),
        ("OpenSpiel's CFR+ on its cached tree", iterations, seconds, reached, value[0]),
    ]
    return table(
        f"Solving {rules.name}",
        ["solver", "iterations", "seconds", "times `solve`", "exploitability", "dealer's value"],
        [
            [name, str(count), figure(took), figure(took / ours), *map(_points, results)]
            for name, count, took, *results in rows
        ],
    )


def _timed(work: Callable[[], Any]) -> tuple[float, Any]:
    start = time.process_time()
    result = work()
    return time.process_time() - start, result


def _points(value: Any) -> str:
    return "" if value is None else f"{value:.6f}"
