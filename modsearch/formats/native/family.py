"""Families: one entry of a database that stands for a module per combination of values."""

import itertools
import math
import re
from collections.abc import Iterator
from typing import Any

from modsearch.errors import ModsearchError
from modsearch.files.fields import to_number, to_numbers, to_text
from modsearch.files.formula import RESERVED_NAMES, evaluate
from modsearch.files.values import BadValue, CommaList, Location, describe
from modsearch.formats.native.steps import KEYS, Steps, read_steps

MAX_MODULES = 10_000
MAX_RANGES = 1_000
MAX_EXPANDED_VALUES = 1_000_000
MAX_TEXT_LENGTH = 10_000
# A range of up to so many values is the same as their list.
MOST_LISTED = 16

_PLACEHOLDER = re.compile(r"\{([^{}:]+)(?::([^{}]*))?\}")
_FIGURE = r"(-?\d+(?:\.\d+)?(?:e[-+]\d+)?)"
_UNITS = {"mm": 1000.0, "cm": 100.0, "deg": 180 / math.pi}

Values = dict[str, float | str]


class Family:
    """The members of an entry. Raises `BadValue` with locations that start in the entry.

    `steps` has its ranges by name. The longest is its `range`, if that is long: it is left out of `size` and `rows`.
    """

    def __init__(self, entry: dict[str, Any]) -> None:
        self._entry = entry
        self._templates: list[tuple[Location, str]] = []
        self.value_count = 0
        family = entry.get("family")
        if family is not None and not isinstance(family, dict):
            raise BadValue(f"must map names to lists of values, not be {describe(family)}", "family")
        columns = {name: _column(name, values, str(entry.get("id"))) for name, values in (family or {}).items()}
        names = [n for name, column in columns.items() for n in ([name] if isinstance(column, Steps) else column[0])]
        if len(set(names)) < len(names):
            raise BadValue(f"the name '{max(names, key=names.count)}' is repeated", "family")
        if family:
            self._scan({key: value for key, value in entry.items() if key != "family"}, ())
        self.steps = {name: column for name, column in columns.items() if isinstance(column, Steps)}
        long = [(name, steps) for name, steps in self.steps.items() if steps.size > MOST_LISTED]
        self.range = max(long, key=lambda item: item[1].size, default=None)
        self._columns = {name: c for name, c in columns.items() if not (self.range and name == self.range[0])}
        self.size = math.prod(c.size if isinstance(c, Steps) else len(c) for c in self._columns.values())

    def rows(self) -> Iterator[Values]:
        """Each combination of values."""
        columns: list[list[Values]] = [
            [{name: column.value(k)} for k in range(column.size)] if isinstance(column, Steps) else column
            for name, column in self._columns.items()
        ]
        return ({name: value for row in rows for name, value in row.items()} for rows in itertools.product(*columns))

    def member(self, values: Values) -> tuple[dict[str, Any], dict[str, float]]:
        """A member's entry, with its templates filled in, and the names that its formulas may use."""
        entry, names = self._entry, _numbers(values)
        for location, template in self._templates:
            try:
                entry = _replaced(entry, location, _filled(template, values, names))
            except ModsearchError as error:
                raise BadValue(str(error), *location) from None
        return entry, names

    def text(self, key: str, values: Values) -> str:
        """A member's `id` or `part`."""
        try:
            return _filled(self._template(key), values, _numbers(values))
        except ModsearchError as error:
            raise BadValue(str(error), key) from None

    def pattern(self, key: str, values: Values) -> re.Pattern[str] | None:
        """For those texts, with a group for each figure that the range changes. None if it changes none."""
        template, pattern, end = self._template(key), "", 0
        for match in _PLACEHOLDER.finditer(template):
            if self.range and self.range[0] in re.findall(r"[^\W\d]\w*", match[1]):
                pattern += re.escape(_filled(template[end : match.start()], values, _numbers(values))) + _FIGURE
                end = match.end()
        return re.compile(pattern + re.escape(_filled(template[end:], values, _numbers(values)))) if end else None

    def _template(self, key: str) -> str:
        return to_text(self._entry.get(key) or self._entry["id"])

    def _scan(self, value: Any, location: Location) -> None:
        self.value_count += 1
        if isinstance(value, str) and "{" in value:
            self._templates.append((location, value))
        elif isinstance(value, dict | list):
            for key, item in value.items() if isinstance(value, dict) else enumerate(value):
                self._scan(item, (*location, key))


def _numbers(values: Values) -> dict[str, float]:
    return {name: value for name, value in values.items() if isinstance(value, float)}


def _column(name: str, values: Any, id_: str) -> list[Values] | Steps:
    """The choices under one key of `family`: values of that name, its range, or rows of values that go together."""
    try:
        # A lone row may have names such as `step` too, but then the id cannot use the name of its key.
        named = re.search(rf"{{[^}}]*\b{re.escape(name)}\b", id_)
        if isinstance(values, dict) and ((named and name not in values) or values.keys() == set(KEYS)):
            _value(name, 0, 0)
            return read_steps(values)
        if isinstance(values, CommaList):
            to_numbers(values)
        items = values if isinstance(values, list) else [values]
        if not items:
            raise BadValue("needs at least one value")
        rows = [item if isinstance(item, dict) else {name: item} for item in items]
        for index, row in enumerate(rows):
            if named and row.keys() == set(KEYS):
                raise BadValue("a range stands in place of the list, not in it; give each range an entry", index)
            if differing := sorted(row.keys() ^ rows[0].keys()):
                raise BadValue(f"every row needs the same names, and not all have '{differing[0]}'", index)
        return [{key: _value(key, row[key], index) for key in row} for index, row in enumerate(rows)]
    except BadValue as problem:
        raise BadValue(str(problem), "family", name, *problem.location) from None


def _value(name: str, value: Any, index: int) -> float | str:
    if not name.isidentifier() or name.lower() in RESERVED_NAMES:
        raise BadValue(f"'{name}' cannot be a name in formulas", index, name)
    if isinstance(value, str) and value[:1].isalpha() and not re.match(r"(pi|π|sqrt|sin|cos)\b", value):
        return value
    try:
        return to_number(value)
    except BadValue as problem:
        raise BadValue(str(problem), index, name) from None


def _filled(template: str, values: Values, names: dict[str, float]) -> str:
    length = len(template)

    def fill(match: re.Match[str]) -> str:
        nonlocal length
        formula, unit = match[1].strip(), match[2]
        if unit is not None and unit not in _UNITS:
            raise BadValue(f"'{match[0]}' has an unknown unit; choose from {', '.join(_UNITS)}")
        if unit is None and formula in values:
            value = values[formula]
            text = value if isinstance(value, str) else repr(value + 0.0).removesuffix(".0")
        else:
            text = f"{evaluate(formula, names) * _UNITS.get(unit or '', 1.0) + 0.0:.10g}"
        if (length := length + len(text)) > MAX_TEXT_LENGTH:
            raise BadValue(f"the text grows past the limit of {MAX_TEXT_LENGTH:,} characters")
        return text

    return _PLACEHOLDER.sub(fill, template)


def _replaced(data: Any, location: Location, value: Any) -> Any:
    """A copy of `data` with `value` at `location`, which shares all the rest."""
    if not location:
        return value
    copy = data.copy()
    copy[location[0]] = _replaced(data[location[0]], location[1:], value)
    return copy
