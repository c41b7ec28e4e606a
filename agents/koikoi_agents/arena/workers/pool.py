"""`Pool`: chunks go in, and their outcomes come out in the same order."""

from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future
from typing import NamedTuple

from koikoi_agents.arena.matches.chunks import Chunk, Outcome


class Pool(NamedTuple):
    submit: Callable[[Chunk], Future[Outcome]]
    ahead: int  # how many chunks to keep submitted

    def play(
        self, chunks: Iterable[Chunk], wanted: Callable[[Chunk], bool] = lambda _: True
    ) -> Iterator[tuple[Chunk, Outcome]]:
        """Outcomes in the order of the chunks, so that nothing depends on who finishes first.

        A chunk is dropped if it stops being `wanted` while it waits.
        """
        pending: deque[tuple[Chunk, Future[Outcome]]] = deque()
        chunks = filter(wanted, chunks)
        while True:
            while len(pending) < self.ahead and (chunk := next(chunks, None)):
                pending.append((chunk, self.submit(chunk)))
            if not pending:
                return
            chunk, future = pending.popleft()
            if wanted(chunk):
                yield chunk, future.result()
            else:
                future.cancel()
