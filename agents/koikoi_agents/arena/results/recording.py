"""`Recording`: a duel's games as a record file."""

from koikoi_agents.arena.matches.chunks import Chunk, Played
from koikoi_agents.arena.matches.failures import replayed
from koikoi_env.records import Record, RecordWriter


class Recording:
    """Writes each deal's two games in turn, or one if an agent only mirrors its twin."""

    def __init__(self, writer: RecordWriter) -> None:
        self._writer = writer
        self._always_alike = True  # Agents with any chance of their own soon differ.
        self._twins = False

    def add(self, chunk: Chunk, played: Played) -> None:
        deals, (a, b) = len(chunk.deals), chunk.names
        self._always_alike &= played.actions[:deals] == played.actions[deals:]
        self._twins = chunk.sides[0].is_twin_of(chunk.sides[1])
        legs = [(a, b)] if self._twins and self._always_alike else [(a, b), (b, a)]
        for deal in range(deals):
            for leg, players in enumerate(legs):
                row = deal + leg * deals
                game = replayed(chunk.plan.rules, chunk.seeds.item(row), played.actions[row])
                self._writer.write(Record.of(game, players))

    @property
    def warnings(self) -> list[str]:
        if not self._always_alike:
            return []
        held = "once" if self._twins else "twice, with the names swapped"
        return [f"Both matches of every deal went alike, and the record holds each {held}."]
