"""What `replay` and `review` both show of a record."""

from koikoi_agents.analysis.review import printable
from koikoi_env import Record
from koikoi_env.game.game import Round
from koikoi_env.game.view import Phase


def player_labels(record: Record) -> list[str]:
    return [f"{printable(name)} [{seat}]" for seat, name in enumerate(record.players)]


def heading(record: Record) -> str:
    return f"{' against '.join(player_labels(record))}. Rules: {record.rules.name}."


def score_line(record: Record, seat: int = 0) -> str:
    """A seat's net points: "Score for you [0]: +12 in all; by round +15, 0, -3"."""
    by_round = [
        _signed(round.points[seat]) if round.view(0).phase is Phase.OVER else "unfinished"
        for round in replayed_rounds(record)
    ]
    total = _signed(record.scores[seat])
    return (
        f"Score for {player_labels(record)[seat]}: {total} in all; by round {', '.join(by_round)}"
    )


def _signed(points: int) -> str:
    return f"{points:+}" if points else "0"


def replayed_rounds(record: Record) -> list[Round]:
    """The record's rounds as the engine plays them, an unfinished one included."""
    game = record.replay()
    return [*game.history, *filter(None, [game.current_round])][: len(record.rounds)]
