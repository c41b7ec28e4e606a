"""How many more points a round of `standard` AGENT wins from an opponent than BASE does.

python -m benchmarks.gain champion:search=128 champion heuristic --deals 1000 --seed 104

That gain is the expected sum, over AGENT's moves, of what each gains on BASE's move if BASE plays
on from there (Kakade and Langford, 2002). Where the two mostly agree, this leaves out much of
the luck that two duels would have. No agent may keep a memory.
"""

import argparse

import numpy as np

from koikoi_agents import load
from koikoi_agents.arena.statistics.estimates import (
    Estimate,
    Moments,
    critical_value,
    mean_estimate,
)
from koikoi_agents.search.critic import Critic
from koikoi_agents.search.look_ahead import LookAhead
from koikoi_agents.search.seat_model import Access, SeatModel
from koikoi_agents.search.worlds import Unseen
from koikoi_env import Game, KoiKoiError, Rules
from koikoi_env.config.settings import whole_number
from koikoi_env.game.view import ViewBatch
from koikoi_env.kernels import pack

_FEWEST_DEALS = 100  # Most of a gain comes from rare positions, which fewer would miss.


def gain(agent: str, base: str, opponent: str, deals: int, seed: int, worlds: int) -> Estimate:
    """Each deal is played from both seats, and a move is judged in `worlds` orders of the stock."""
    rules, rng = Rules.load("standard"), np.random.default_rng(whole_number("seed", seed, 0))
    deals, worlds = whole_number("deals", deals, _FEWEST_DEALS), whole_number("worlds", worlds, 1)
    player, own, other = (
        SeatModel(load(spec), Access.RANDOM_MOVES) for spec in (agent, base, opponent)
    )
    judge = LookAhead(own, other, Critic(None, rules))
    sums = [
        [_advantages(Game(rules, deal), seat, player, judge, worlds, rng) for seat in (0, 1)]
        for deal in rng.integers(2**63, size=deals).tolist()
    ]
    return mean_estimate(Moments.of(np.mean(sums, 1)), critical_value(deals), 2 * rules.max_payment)


def _advantages(
    game: Game,
    seat: int,
    player: SeatModel,
    judge: LookAhead,
    worlds: int,
    rng: np.random.Generator,
) -> float:
    def move(model: SeatModel) -> int:
        views = ViewBatch.of([game.view(game.player)])
        return int(model.actions(views, rng.integers(2**63, size=1)).item())

    total = 0.0
    while not game.over:
        action = move(player if game.player == seat else judge.other)
        if game.player == seat and action != (usual := move(judge.own)):
            view, real_hand = game.view(seat), pack(game.view(1 - seat).hand)
            states = Unseen(view, rng).worlds(np.full(worlds, real_hand))
            made, forgone = judge.values(view, np.array([action, usual]), states).mean(1)
            total += made - forgone
        game.play(action)
    return total


def main() -> None:
    parser = argparse.ArgumentParser(
        prog="python -m benchmarks.gain",
        description=__doc__,
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    for name in ("agent", "base", "opponent"):
        parser.add_argument(name, metavar=name.upper(), help="an agent's spec")
    parser.add_argument("--deals", type=int, default=1000)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--worlds", type=int, default=256, help="orders of the stock for a move")
    try:
        print(f"{gain(**vars(parser.parse_args())):+.3f} points a round, with a 95% interval")
    except KoiKoiError as error:
        parser.exit(2, f"{error}\n")


if __name__ == "__main__":
    main()
