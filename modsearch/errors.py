"""Errors and warnings that the user can act on."""

import warnings
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar

_LISTENERS: ContextVar[tuple[list[str], ...]] = ContextVar("listeners", default=())


class ModsearchError(Exception):
    """Something that the user can mend. The message names the file, the place and the cause."""


class ModsearchWarning(UserWarning):
    """Something doubtful that does not stop the work."""


def warn(message: str) -> None:
    """Issue a `ModsearchWarning`; the command line prints it as one line."""
    for messages in _LISTENERS.get():
        messages.append(message)
    warnings.warn(message, ModsearchWarning, stacklevel=3)


@contextmanager
def noted_warnings() -> Iterator[list[str]]:
    """A list that gets the messages of the warnings in the block. They are still issued."""
    messages: list[str] = []
    token = _LISTENERS.set((*_LISTENERS.get(), messages))
    try:
        yield messages
    finally:
        _LISTENERS.reset(token)


def expect(value: object, kind: type, what: str, wanted: str) -> None:
    """Refuse an argument of the wrong type."""
    if not isinstance(value, kind):
        raise ModsearchError(f"{what} must be {wanted}, not {type(value).__name__}")


def suggest(word: str, choices: Iterable[str]) -> str:
    """The end of a message about an unknown `word`: the nearest choice, or the choices that exist."""
    from difflib import get_close_matches

    by_lower = {choice.lower(): choice for choice in choices}
    if near := get_close_matches(word.lower(), by_lower, n=1):
        return f"did you mean '{by_lower[near[0]]}'?"
    names = sorted(by_lower.values())
    if not names:
        return "there is none to choose from"
    return "choose from " + ", ".join(names[:24]) + (", …" if len(names) > 24 else "")
