"""The values that a document is read into, and the limits on them."""

import re
from collections.abc import Sequence
from typing import Any

from modsearch.errors import ModsearchError

MAX_DEPTH = 64
MAX_VALUES = 1_000_000
MAX_ALIASED_VALUES = 200_000

TOO_DEEP = f"lists and mappings nest deeper than the limit of {MAX_DEPTH}"
TOO_MANY = f"there are more values than the limit of {MAX_VALUES:,}"
DECIMAL_COMMA = "has a decimal comma; write a point"

# Keys and list indices, from the top of a document.
Location = Sequence[str | int]

_NUMBER = re.compile(r"[-+]?(?:[0-9]+\.?[0-9]*|\.[0-9]+)(?:[eE][-+]?[0-9]+)?")


class BadValue(ModsearchError, ValueError):
    """A fault in a value. `location` leads from that value to the faulty part of it."""

    def __init__(self, cause: str, *location: str | int) -> None:
        # pydantic cannot carry a message that quotes half a surrogate pair.
        super().__init__(cause.encode(errors="replace").decode())
        self.location = location


class SyntaxProblem(Exception):
    """A fault in the text of a document, on `line` (from 1) where that is known."""

    def __init__(self, cause: str, line: int | None) -> None:
        super().__init__(cause)
        self.line = line


class Numeral(float):
    """A number whose `text`, such as `007` or `1.10`, would be lost. It may be meant as an id."""

    text: str


class CommaList(list[Any]):
    """A list such as `[0,5, 1,5]`, whose spacing suggests decimal commas."""


def read_number(text: str) -> int | float | None:
    """The number that `text` spells in decimal, if any."""
    if len(text) > 400 or not _NUMBER.fullmatch(text):
        return None
    value = int(text) if text.lstrip("+-").isdigit() else float(text)
    if repr(value) == text:
        return value
    numeral = Numeral(text)
    numeral.text = text
    return numeral


def describe(value: Any) -> str:
    """A short name for a value in a message."""
    if isinstance(value, dict):
        return "a mapping"
    if isinstance(value, list):
        return f"a list of {len(value)}"
    if value is None:
        return "empty"
    if isinstance(value, bool):
        return str(value).lower()
    if isinstance(value, int) and value.bit_length() > 200:
        return "a huge number"
    text = value.text if isinstance(value, Numeral) else repr(value)
    return text if len(text) <= 60 else text[:59] + "…"
