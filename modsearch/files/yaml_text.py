"""YAML, built from the parser's events: nothing recurses, and scalars keep what was typed.

PyYAML's loader reads the ids `007` and `on` as 7 and True, and drops a repeated key in silence. Its composer
refuses an anchor that is defined again, and builds the whole tree before any limit can be checked.
"""

import re
from dataclasses import dataclass, field
from typing import Any

import yaml

from modsearch.files import values
from modsearch.files.values import CommaList, Location, SyntaxProblem, read_number

_Loader = getattr(yaml, "CSafeLoader", yaml.SafeLoader)
_WORDS = {"": None, "~": None, "null": None, "Null": None, "NULL": None, "true": True, "false": False}
_TAGS = {f"tag:yaml.org,2002:{name}" for name in ("str", "int", "float", "bool", "null", "seq", "map")}
_MERGE = object()


@dataclass
class _Open:
    """A list or mapping that is being read. `size` and `height` count what aliases bring in."""

    data: Any
    event: Any
    lines: dict[Any, int] = field(default_factory=dict)
    key: Any = None
    size: int = 1
    height: int = 1
    # Where a comma stood between digits with no space: the item's number, and both halves.
    tight: list[tuple[int, str, str]] = field(default_factory=list)


class YamlText:
    """The `data` of one YAML document, and the line of each part of it."""

    def __init__(self, text: str) -> None:
        self._lines: dict[int, _Open] = {}
        self._anchors: dict[str, tuple[Any, int, int]] = {}
        self._aliased = 0
        self._stack = [_Open([], None)]
        try:
            self._read(text)
        except yaml.MarkedYAMLError as error:
            raise _explained(error, text) from None
        except yaml.reader.ReaderError as error:
            place = text.find(chr(error.character)) if isinstance(error.character, int) else 0
            line = text.count("\n", 0, max(place, 0)) + 1
            raise SyntaxProblem("a control character is not allowed in YAML", line) from None
        except (ValueError, OverflowError) as error:
            raise SyntaxProblem(f"not valid YAML: {error}", None) from None
        top = self._stack[0]
        filled = [index for index, data in enumerate(top.data) if data is not None]
        if len(filled) > 1:
            raise SyntaxProblem("a second YAML document starts here; a file holds one", top.lines[filled[1]])
        self.data = top.data[filled[0]] if filled else None

    def line_of(self, location: Location) -> int | None:
        """The line (from 1) of the key or item at `location`, which exists in `data`."""
        data: Any = self.data
        line = None
        for part in location:
            line, data = self._lines[id(data)].lines.get(part, line), data[part]
        return line

    def _read(self, text: str) -> None:
        stack, before = self._stack, None
        for count, event in enumerate(yaml.parse(text, _Loader)):
            kind = type(event)
            if kind is yaml.MappingEndEvent or kind is yaml.SequenceEndEvent:
                self._close(stack.pop())
            elif isinstance(event, yaml.NodeEvent):
                if count > values.MAX_VALUES:
                    raise _problem(values.TOO_MANY, event)
                tag = getattr(event, "tag", None)
                if tag and tag not in _TAGS:
                    raise _problem(f"the YAML tag '{tag}' is not supported; quote the value", event)
                if kind is yaml.ScalarEvent:
                    self._scalar(event, before)
                elif kind is yaml.AliasEvent:
                    self._alias(event)
                elif len(stack) > values.MAX_DEPTH:
                    raise _problem(values.TOO_DEEP, event)
                else:
                    stack.append(_Open({} if kind is yaml.MappingStartEvent else [], event))
            before = event

    def _scalar(self, event: Any, before: Any) -> None:
        top, text = self._stack[-1], event.value
        plain = not event.style and event.tag != "tag:yaml.org,2002:str"
        if plain and type(before) is yaml.ScalarEvent and top.event and top.event.flow_style:
            touching = before.end_mark is not None and before.end_mark.index + 1 == event.start_mark.index
            if touching and text[:1].isdigit() and before.value[-1:].isdigit():
                top.tight.append((len(top.data), before.value, text))
            elif not text and top.tight and top.tight[-1][0] == len(top.data) and top.key is not None:
                raise _problem("'{1},{2}' ".format(*top.tight[-1]) + values.DECIMAL_COMMA, before)
        value: Any = text
        if isinstance(top.data, dict) and top.key is None:
            value = _MERGE if plain and text == "<<" else text
        elif plain:
            number = read_number(text)
            value = _WORDS.get(text, text) if number is None else number
        self._add(value, event, 1, 0)

    def _alias(self, event: Any) -> None:
        if event.anchor not in self._anchors:
            raise _problem(f"the alias '*{event.anchor}' has no complete anchor before it", event)
        value, size, height = self._anchors[event.anchor]
        self._aliased += size
        if self._aliased > values.MAX_ALIASED_VALUES:
            raise _problem(f"aliases expand past the limit of {values.MAX_ALIASED_VALUES:,} values", event)
        if len(self._stack) - 1 + height > values.MAX_DEPTH:
            raise _problem(values.TOO_DEEP, event)
        self._add(value, event, size, height)

    def _close(self, done: _Open) -> None:
        if isinstance(done.data, list):
            if done.tight and _has_decimal_commas(done):
                done.data = CommaList(done.data)
        elif _MERGE in done.data:
            merged = done.data.pop(_MERGE)
            for source in merged if isinstance(merged, list) else [merged]:
                if not isinstance(source, dict):
                    raise SyntaxProblem("'<<' merges mappings only", done.lines[_MERGE])
                for key in source:
                    if key not in done.data:
                        done.data[key], done.lines[key] = source[key], self._lines[id(source)].lines[key]
        self._lines[id(done.data)] = done
        self._add(done.data, done.event, done.size, done.height)

    def _add(self, value: Any, event: Any, size: int, height: int) -> None:
        top = self._stack[-1]
        if event.anchor and value is not _MERGE:
            self._anchors[event.anchor] = value, size, height
        top.size += size
        if height >= top.height:
            top.height = height + 1
        if isinstance(top.data, list):
            top.lines[len(top.data)] = event.start_mark.line + 1
            top.data.append(value)
        elif top.key is not None:
            top.data[top.key], top.key = value, None
        elif isinstance(value, list | dict):
            raise _problem("a key must be text; a value that starts with '{' needs quotes", event)
        else:
            top.key = value if value is _MERGE else str(getattr(value, "text", value))
            if top.key in top.lines:
                name = "<<" if value is _MERGE else top.key
                raise _problem(f"the key '{name}' is repeated; it is also on line {top.lines[top.key]}", event)
            top.lines[top.key] = event.start_mark.line + 1


def _has_decimal_commas(done: _Open) -> bool:
    """Whether digits pair up around commas, as in `[0,5, 1]` or `[0,08]` and unlike `[1,2,3]`."""
    places = {place for place, _, _ in done.tight}
    if any(place + 1 in places for place in places) or any("." in a + b for _, a, b in done.tight):
        return False
    return len(done.data) > 2 or bool(re.match(r"0[0-9]", done.tight[0][2]))


def _problem(cause: str, event: Any) -> SyntaxProblem:
    return SyntaxProblem(cause, event.start_mark.line + 1)


def _explained(error: yaml.MarkedYAMLError, text: str) -> SyntaxProblem:
    line = error.problem_mark.line + 1 if error.problem_mark else None
    cause = f"not valid YAML: {error.problem}"
    if error.context and error.context_mark and error.context_mark.line + 1 != line:
        cause += f" ({error.context} from line {error.context_mark.line + 1})"
    written = "".join(text.split("\n")[line - 1 : line]) if line else ""
    if re.match(r" *\t", written):
        cause = "YAML is indented with spaces, and this line has a tab"
    elif written.startswith("```"):
        cause = "this line is Markdown's code fence, not YAML; remove it"
    elif (space := text.find("\xa0")) >= 0:
        cause += f"; line {text.count(chr(10), 0, space) + 1} has a no-break space, which is no space to YAML"
    elif "nesting depth" in cause:
        cause = values.TOO_DEEP
    elif "escape" in cause or "hexdecimal" in cause:
        cause += "; put a path with backslashes in single quotes"
    return SyntaxProblem(cause, line)
