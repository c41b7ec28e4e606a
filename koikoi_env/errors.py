"""Errors for a caller's mistakes. Each message is one line that names the cause."""

import difflib
import reprlib
from collections.abc import Iterable, Iterator
from contextlib import contextmanager


class KoiKoiError(ValueError):
    """Bad input: a setting, file, agent spec or move that cannot be used."""


class IllegalMoveError(KoiKoiError):
    """An action that is malformed or not legal now. The game has not changed."""


@contextmanager
def prefixed(subject: object) -> Iterator[None]:
    """Start the message of a mistake that is found inside with the file or key that holds it."""
    try:
        yield
    except KoiKoiError as error:
        raise KoiKoiError(f"{subject}: {error}") from None


@contextmanager
def refusing_damage(message: str, *others: type[Exception]) -> Iterator[None]:
    """Around code that takes stored data apart, and trusts it to have the right shape."""
    signs: tuple[type[Exception], ...] = ValueError, LookupError, TypeError, RecursionError, *others
    try:
        yield
    except KoiKoiError:
        raise
    except signs:
        raise KoiKoiError(message) from None


def unknown(what: str, given: object, known: Iterable[str]) -> KoiKoiError:
    """The error for a name that is none of `known`, with the nearest if it looks misspelt."""
    names = list(known)
    typed = as_text(given)[:100].casefold()
    nested = [name for name in names if name.endswith(f".{typed}")]
    close = nested or difflib.get_close_matches(typed, names, n=1)
    hint = f"did you mean {close[0]!r}?" if close else f"choose from {', '.join(names)}"
    return KoiKoiError(f"unknown {what} {shown(given)}; {hint}")


def as_text(value: object) -> str:
    """`str(value)`, even if that holds an integer too long to print."""
    try:
        return str(value)
    except ValueError:
        return shown(value)


def shown(value: object) -> str:
    """A value for a message: on one line, and cut short if it is huge."""
    short = reprlib.Repr()
    short.maxstring = short.maxother = 80
    try:
        return " ".join(short.repr(value).split())
    except ValueError:  # Python refuses to print integers of thousands of digits.
        return "a huge number"
