"""What `replay` and `review` both show of a record."""

from koikoi_env import Record
from koikoi_env.game.game import Round


def player_labels(record: Record) -> list[str]:
    """Each player's name and seat, with anything escaped that a terminal would obey."""
    return [
        "".join(char if char.isprintable() else ascii(char)[1:-1] for char in name) + f" [{seat}]"
        for seat, name in enumerate(record.players)
    ]


def heading(record: Record) -> str:
    return f"{' against '.join(player_labels(record))}. Rules: {record.rules.name}."


def replayed_rounds(record: Record) -> list[Round]:
    """The record's rounds as the engine plays them, an unfinished one included."""
    game = record.replay()
    return [*game.history, *filter(None, [game.current_round])][: len(record.rounds)]
