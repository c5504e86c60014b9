"""JSON, with `Infinity` and the typed text of numbers. Lines are looked up only when there is a fault."""

import json
import re
from collections.abc import Iterator
from typing import Any

from modsearch.files import values
from modsearch.files.values import Location, SyntaxProblem, read_number

_STRING = r'"[^"\\]*+(?:\\.[^"\\]*+)*+"?'
_TOKEN = re.compile(rf'{_STRING}|[][{{}}]|[^][{{}}",:\s]+', re.DOTALL)
_NO_BRACKET = re.compile(rf'{_STRING}|[^][{{}}"]+', re.DOTALL)


class JsonText:
    """The `data` of a JSON text, and the line of each part of it."""

    def __init__(self, text: str) -> None:
        self._text = text
        if text.count(",") + text.count("[") > values.MAX_VALUES:
            raise SyntaxProblem(values.TOO_MANY, None)
        depth = 0
        for bracket in _NO_BRACKET.sub("", text):
            depth += 1 if bracket in "[{" else -1
            if depth > values.MAX_DEPTH:
                raise SyntaxProblem(values.TOO_DEEP, None)
            if depth <= 0:
                break
        try:
            self.data = json.loads(
                text, object_pairs_hook=self._mapping, parse_float=_float, parse_int=_int, strict=False
            )
        except json.JSONDecodeError as error:
            comma = re.search(r":\s*(-?[0-9]+,[0-9])$", text[max(error.pos - 40, 0) : error.pos + 1])
            if comma:
                raise SyntaxProblem(f"'{comma[1]}…' {values.DECIMAL_COMMA}", error.lineno) from None
            cause = f"not valid JSON at column {error.colno}: {error.msg.removesuffix(' at')}"
            if re.search(r"[0-9],0$", text[max(error.pos - 3, 0) : error.pos]):
                cause += "; is there a decimal comma?"
            elif text[error.pos :].startswith(("//", "/*", "#", "```")):
                cause += "; JSON has no comments or code fences"
            elif text[error.pos :].startswith(("]", "}")) and text[: error.pos].rstrip().endswith(","):
                cause += "; JSON allows no comma before a closing bracket"
            raise SyntaxProblem(cause, error.lineno) from None

    def line_of(self, location: Location) -> int | None:
        """The line (from 1) of the key or item at `location`."""
        wanted = list(location)
        return next((self._line(start) for path, start in self._places() if path == wanted), None)

    def _mapping(self, pairs: list[tuple[str, Any]]) -> dict[str, Any]:
        mapping = dict(pairs)
        if len(mapping) < len(pairs):
            seen: dict[tuple[Any, ...], int] = {}
            for path, start in self._places():
                if (first := seen.setdefault(tuple(path), start)) != start:
                    cause = f"the key '{path[-1]}' is repeated; it is also on line {self._line(first)}"
                    raise SyntaxProblem(cause, self._line(start))
        return mapping

    def _line(self, position: int) -> int:
        return self._text.count("\n", 0, position) + 1

    def _places(self) -> Iterator[tuple[list[Any], int]]:
        """The location and text position of every key and list item, which `json` does not report."""
        path: list[Any] = []
        at_key = False
        for match in _TOKEN.finditer(self._text):
            token = match[0]
            if token in ("]", "}"):
                path.pop()
            elif at_key:
                path[-1], at_key = json.loads(token, strict=False), False
                yield path, match.start()
                continue
            else:
                if path and isinstance(path[-1], int):
                    path[-1] += 1
                    yield path, match.start()
                if token in ("[", "{"):
                    path.append(-1 if token == "[" else "")
            at_key = bool(path) and isinstance(path[-1], str)


def _float(text: str) -> Any:
    # Only short numbers can be ids, and nearly all of a large file's are long or end in `.0`.
    return float(text) if len(text) > 15 or text.endswith(".0") else read_number(text)


def _int(text: str) -> Any:
    return float(text) if len(text) > 400 else read_number(text)
