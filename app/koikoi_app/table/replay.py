"""What the replay page is told, as JSON: a review's sums, and some of its games move by move."""

import warnings
from collections.abc import Iterator
from functools import partial
from itertools import accumulate
from typing import Any

from koikoi_agents.analysis.reasons import Reason, reasons
from koikoi_agents.analysis.review import Review, reviewed_game, with_judge
from koikoi_agents.analysis.summary import ReviewedGame, add_up
from koikoi_agents.analysis.verdicts import verdicts
from koikoi_agents.specs import loaded
from koikoi_app.table import replies
from koikoi_app.table.match import PERSON
from koikoi_app.table.match_maker import worlds_for
from koikoi_app.table.rulebook import Json, rulebook
from koikoi_env import Game, Phase, Record, Round
from koikoi_env.records.playback import replayed_rounds

_MOST_ROUNDS = 12  # on a page, unless its first game has more


def of_review(
    review: Review, places: list[Json], judge: str, worlds: int, workers: Any, progress: bool
) -> Json:
    """With the games in which a seat lost most. `places` say where each game is from."""
    games = review.games
    seats = [(index, seat) for index, game in enumerate(games) for seat in game.seats]
    seats.sort(key=lambda at: -games[at[0]].loss(at[1]) / len(games[at[0]].record.rounds))
    worst = list(dict(seats))
    rounds = accumulate(len(games[index].record.rounds) for index in worst)
    kept = worst[: sum(total <= _MOST_ROUNDS for total in rounds) or 1]
    shown = [(index, seat) for index, seat in seats if index in kept]
    tasks = [
        (games[i].record.rules, partial(reasons, verdicts=games[i].of_seat(seat), worlds=worlds))
        for i, seat in shown
    ]
    with warnings.catch_warnings(action="ignore"):  # The review has given the judge's warnings.
        found = with_judge(judge, tasks, workers, progress)
    replays = [
        places[index] | _replay(games[index], seat, why)
        for (index, seat), why in zip(shown, found, strict=True)
    ]
    return _page(review, replays, judge, worlds) | {"count": len(kept), "reviewed": len(worst)}


def of_match(record: Record, adviser: str) -> Iterator[Json]:
    """The person's review, a move at a time: the round that it has reached, and at last all."""
    with loaded(adviser) as judge:
        worlds, found, why = worlds_for(judge), [], []
        for verdict in verdicts(judge, record, [PERSON], worlds):
            found.append(verdict)
            why += reasons(judge, [verdict], worlds)
            yield {"round": verdict.view.round, "rounds": len(record.rounds)}
        game = reviewed_game(judge, record, (PERSON,), found)
    yield _page(Review(add_up([game]), [game]), [_replay(game, PERSON, why)], adviser, worlds)


def _page(review: Review, replays: list[Json], judge: str, worlds: int) -> Json:
    return {
        "judge": judge,
        "worlds": worlds,
        "players": [{"name": name} | sums.to_dict() for name, sums in review.players.items()],
        "unfinished": review.unfinished,
        "replays": replays,
    }


def _replay(game: ReviewedGame, seat: int, why: list[Reason]) -> Json:
    """A game from one seat, which the page calls seat 0: before each move, and after each round."""
    record, steps = game.record, []
    judged = {
        (verdict.view.round, verdict.move): verdict.to_dict() | reason._asdict()
        for verdict, reason in zip(game.of_seat(seat), why, strict=True)
    }
    for number, (round, moves) in enumerate(replayed_rounds(record), 1):
        for move, (before, action) in enumerate(moves, 1):
            verdict = judged.get((number, move))
            steps.append(_step(before, seat) | {"move": move, "action": action, "verdict": verdict})
        steps.append(_step(round, seat))
        if round.view(seat).phase is Phase.OVER:
            steps[-1]["result"] = replies.result(round, seat)
    return {
        "names": [record.players[seat], record.players[1 - seat]],
        "rules": {"rounds": record.rules.rounds},
        "rulebook": rulebook(record.rules),
        "unit": game.unit,
        "trained": game.trained,
        "loss": game.loss(seat),
        "steps": steps,
    }


def _step(game: Game | Round, seat: int) -> Json:
    return {"table": replies.table(game.view(seat)), "other_hand": game.view(1 - seat).hand}
