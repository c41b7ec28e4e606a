"""`RecordError`: what is wrong with a record, and where."""

from collections.abc import Iterator
from contextlib import contextmanager

from koikoi_env.errors import KoiKoiError


class RecordError(KoiKoiError):
    """A record that cannot be read or written, or that disagrees with the engine.

    `line`, `round` and `move` count from 1, moves within their round. They and `path` are None
    where they do not apply.
    """

    path: str | None = None
    line: int | None = None
    round: int | None = None
    move: int | None = None

    def __str__(self) -> str:
        numbers = {"line": self.line, "round": self.round, "move": self.move}
        place = [self.path, *(f"{name} {number}" for name, number in numbers.items() if number)]
        return ": ".join(filter(None, [", ".join(filter(None, place)), super().__str__()]))


def placed(problem: KoiKoiError | str, **place: str | int) -> RecordError:
    """The problem as a `RecordError`, with whatever of this place it does not know yet."""
    error = problem if isinstance(problem, RecordError) else RecordError(str(problem))
    error.__dict__ = place | vars(error)
    return error


@contextmanager
def located(**place: str | int) -> Iterator[None]:
    """Give a place to the errors raised inside."""
    try:
        yield
    except KoiKoiError as error:
        raise placed(error, **place) from None


def expect(what: str, recorded: object, replayed: object) -> None:
    if recorded != replayed:
        raise RecordError(f"{what}: the record has {recorded}, but the replay gives {replayed}")
