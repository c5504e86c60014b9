"""Columns of numbers over time: CSV as spreadsheets save it, and OpenSim's .mot and .sto."""

import csv
import io
import math
import re
import unicodedata
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import numpy as np

from modsearch.arrays import Array
from modsearch.errors import ModsearchError
from modsearch.files.foreign import describe_xml
from modsearch.files.text import read_text

MOST_PREAMBLE_LINES = 200
_TIME_NAMES = ("time", "t", "times")
_UNITS = {
    **dict.fromkeys(("deg", "degree", "degrees", "°"), "degrees"),
    **dict.fromkeys(("rad", "radian", "radians"), "radians"),
    **dict.fromkeys(("s", "sec", "second", "seconds"), "s"),
    **dict.fromkeys(("n", "newton", "newtons"), "N"),
    **dict.fromkeys(("-", "–"), ""),
    "ms": "ms",
    "kn": "kN",
}
_GAPS = {"", "nan", "-nan", "na", "n/a", "#n/a", "null", "none", "-"}
# A spreadsheet's errors, such as #DIV/0! or ####, are no comments.
_COMMENT = re.compile(r"#(?!(N/A|[A-Z/0]+[!?]|#{3,})$)")
_NUMBER = re.compile(r"[+-]?(\d+\.?\d*|\.\d+)(e[+-]?\d+)?")
# 1,234 or 1.234: either a decimal fraction or a whole number with its thousands marked.
_EITHER = re.compile(r"[+-]?[1-9]\d{0,2}[.,]\d{3}")


@dataclass(frozen=True)
class Column:
    """`name` is the `heading` as lower-case words joined by `_`, without its `unit`."""

    place: int
    heading: str
    name: str
    unit: str


@dataclass(frozen=True, eq=False)
class Table:
    """The cells of a file, with each row's line number. Only columns that are asked for must be numbers."""

    label: str
    preamble: str
    columns: tuple[Column, ...]
    lines: tuple[int, ...]
    rows: tuple[list[str], ...]

    @property
    def time_column(self) -> Column:
        """The column of times."""
        return min((c for c in self.columns if c.name in _TIME_NAMES), key=lambda c: _TIME_NAMES.index(c.name))

    @property
    def is_opensim(self) -> bool:
        """Whether OpenSim's header, or its names, show that the file has its axes."""
        named = any(column.name == "pelvis_tilt" for column in self.columns)
        return named or "endheader" in self.preamble.lower() or self.label.lower().endswith((".mot", ".sto"))

    def numbers(self, column: Column) -> Array:
        """A column's values, with NaN for gaps."""
        values = np.full(len(self.rows), np.nan)
        thousands = "." if self._decimal_mark == "," else ","
        grouped = re.compile(rf"[+-]?[1-9]\d{{0,2}}([{thousands}' ]\d{{3}})+(\{self._decimal_mark}\d*)?")
        for index, row in enumerate(self.rows):
            cell = row[column.place]
            text = cell.lower().removesuffix("°" if column.unit == "degrees" else "")
            if text in _GAPS:
                continue
            if grouped.fullmatch(text):
                text = re.sub(f"[{thousands}' ]", "", text)
            plain = text.replace(self._decimal_mark, ".")
            if thousands in text or not _NUMBER.fullmatch(plain) or not math.isfinite(float(plain)):
                hint = f" with '{self._decimal_mark}' as the decimal mark" if thousands in text else ""
                raise self.error(index, column, f"'{cell[:40]}' is not a number{hint}")
            values[index] = float(plain)
        return values

    def error(self, row: int, column: Column, cause: str) -> ModsearchError:
        """An error that names the cell."""
        return ModsearchError(f"{self.label}, line {self.lines[row]}, column '{column.heading}': {cause}")

    @cached_property
    def _decimal_mark(self) -> str:
        """The mark that the times use, since they always have fractions, or else the first clear cell."""
        times = (row[self.time_column.place] for row in self.rows)
        others = (cell for row in self.rows for cell in row if not _EITHER.fullmatch(cell))
        for cells in (others,) if self.time_column.unit == "ms" else (times, others):
            for cell in cells:
                if found := re.fullmatch(r"[+-]?[\d.,' ]*([.,])\d+(e[+-]?\d+)?°?", cell, re.IGNORECASE):
                    return found[1]
        return "."


def read_table(path: str | Path) -> Table:
    """The table under the first line that names a column `time` and at least one more."""
    if kind := describe_xml(text := read_text(path)):
        raise ModsearchError(f"{path}: is {kind.replace('YAML or JSON', 'a table')}")
    lines = text.split("\n")
    # The header decides the delimiter: csv.Sniffer finds none under a title, or between aligned columns.
    for first, line in enumerate(lines[:MOST_PREAMBLE_LINES]):
        for delimiter in ("\t", ";", ",", "|", " "):
            if delimiter in line and len(line) < 100_000:
                headings = _split(str(path), line.lstrip("#% "), delimiter)[0][1]
                names = [_parse_heading(heading)[0] for heading in headings]
                if sum(map(bool, names)) > 1 and set(names) & set(_TIME_NAMES):
                    table = _table(str(path), lines, first, delimiter, headings)
                    if table:
                        return table
    raise ModsearchError(
        f"{path}: no table found; it needs a line of column names, one of them 'time', with numbers below it"
    )


def _table(label: str, lines: list[str], first: int, delimiter: str, headings: list[str]) -> Table | None:
    """The table under line `first`, or None if that line only looked like a header."""
    parsed = [_parse_heading(heading) for heading in headings]
    time = next(place for place, (name, _) in enumerate(parsed) if name in _TIME_NAMES)
    body = _split(label, "\n".join(lines[first + 1 :]), delimiter)
    body = [(first + 1 + n, row) for n, row in body if any(row) and not _COMMENT.match(row[0]) and row != headings]
    if body and not any(map(_is_figure, body[0][1])):  # a row of units, or the real header
        if any(_parse_heading(cell)[0] in _TIME_NAMES for cell in body[0][1]):
            return None
        for place, cell in enumerate(body.pop(0)[1][: len(parsed)]):
            parsed[place] = parsed[place][0], parsed[place][1] or _unit(cell.strip("[]()"))
    while body and not any(map(_is_figure, body[-1][1][time : time + 1])) and _is_footer(body[-1][1]):
        body.pop()
    if not body or sum(map(_is_figure, body[0][1])) < 2:
        return None
    named = max(place for place, heading in enumerate(headings) if heading) + 1
    for line, row in body:
        # A row that lost or gained a cell would shift its values into other columns.
        if len(row) < named or any(row[len(headings) :]):
            raise ModsearchError(f"{label}, line {line}: has {len(row)} cells under {named} column names")
    columns = []
    for place, (name, unit) in enumerate(parsed):
        if name:
            signed = any(row[place].endswith("°") for _, row in body[:10])
            columns.append(Column(place, headings[place], name, unit or ("degrees" if signed else "")))
    numbers, rows = zip(*body, strict=True)
    return Table(label, "\n".join(lines[:first]), tuple(columns), numbers, rows)


def _split(label: str, text: str, delimiter: str) -> list[tuple[int, list[str]]]:
    """Each row's line number in `text`, and its cells."""
    text = unicodedata.normalize("NFKC", text).replace("−", "-").replace("’", "'").replace("\u200b", "")
    if delimiter == " ":
        return list(enumerate((line.split() for line in text.split("\n")), start=1))
    reader = csv.reader(io.StringIO(text + "\n"), delimiter=delimiter, skipinitialspace=True)
    try:
        return [(reader.line_num, [cell.strip().lstrip("'") for cell in row]) for row in reader]
    except csv.Error as error:
        raise ModsearchError(f"{label}: is not valid CSV; is a quote left open? ({error})") from None


def _parse_heading(heading: str) -> tuple[str, str]:
    """The name and the unit in `Right hip (deg)`, `right_hip_deg` or `/jointset/hip/hip_flexion/value`."""
    if heading.startswith("/"):
        heading = heading.removesuffix("/value").rpartition("/")[2]
    unit = ""
    if bracketed := re.search(r"[\[(]([^\[\]()]*)[\])]$", heading):
        heading, unit = heading[: bracketed.start()], _unit(bracketed[1])
    words = re.findall(r"[^\W_]+|°", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", heading).lower())
    if not unit and len(words) > 1 and words[-1] in _UNITS:
        unit = _UNITS[words.pop()]
    return "_".join(words), unit


def _unit(text: str) -> str:
    return _UNITS.get(text.strip().lower(), text.strip())


def _is_figure(cell: str) -> bool:
    return bool(re.fullmatch(r"[+-]?[\d.,' ]*\d[.,]?(e[+-]?\d+)?°?", cell, re.IGNORECASE))


def _is_footer(row: list[str]) -> bool:
    """Whether a last row is a note or a summary, rather than a sample whose time is mistyped."""
    label = next(cell for cell in row if cell)
    return sum(map(bool, row)) == 1 or label[0].isalpha()
