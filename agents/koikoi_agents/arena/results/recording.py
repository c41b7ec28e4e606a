"""`Recording`: a duel's games as a record file."""

from koikoi_agents.arena.matches.chunks import Chunk, Played
from koikoi_agents.arena.matches.failures import replayed
from koikoi_env.records import Record, RecordWriter

_DEALS_TO_TELL = 100  # Agents with any chance of their own differ within so many.


class Recording:
    """Writes each deal's two games in turn, or one if an agent only mirrors its twin."""

    def __init__(self, writer: RecordWriter) -> None:
        self._writer = writer
        self._always_alike, self._twins = True, False
        self._waiting: list[tuple[Chunk, Played]] = []
        self._left_out = 0

    def add(self, chunk: Chunk, played: Played) -> None:
        deals = len(chunk.deals)
        alike = played.actions[:deals] == played.actions[deals:]
        self._always_alike &= alike and not chunk.plan.unpaired
        self._twins = chunk.sides[0].is_twin_of(chunk.sides[1])
        self._waiting.append((chunk, played))
        if not self._mirrors or chunk.deals.stop >= _DEALS_TO_TELL:
            self.close()

    def close(self) -> None:
        """Write the games that are still waiting."""
        waiting, self._waiting = self._waiting, []
        for chunk, played in waiting:
            deals, (a, b) = len(chunk.deals), chunk.names
            self._left_out += deals * self._mirrors
            for deal in range(deals):
                for leg, players in enumerate([(a, b)] if self._mirrors else [(a, b), (b, a)]):
                    row = deal + leg * deals
                    game = replayed(chunk.plan.rules, chunk.seeds.item(row), played.actions[row])
                    self._writer.write(Record.of(game, players))

    @property
    def _mirrors(self) -> bool:
        return self._twins and self._always_alike

    @property
    def warnings(self) -> list[str]:
        if not (self._always_alike or self._left_out):
            return []
        deals = "every deal" if self._always_alike else f"the first {self._left_out:,} deals"
        held = "once" if self._twins else "twice, with the names swapped"
        return [f"Both matches of {deals} went alike, and the record holds each {held}."]
