"""A YAML or JSON document, whose faults are reported with file, line, key and cause."""

import os
import re
from collections.abc import Callable, Iterator, KeysView, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, NamedTuple, TypeVar

from pydantic import BaseModel, ValidationError

from modsearch.errors import ModsearchError, warn
from modsearch.files import values
from modsearch.files.foreign import describe_data, describe_xml
from modsearch.files.text import read_text
from modsearch.files.values import BadValue, Location, SyntaxProblem, describe

Model = TypeVar("Model", bound=BaseModel)

_EXPECTED = {
    "list_type": "a list",
    "tuple_type": "a list",
    "dict_type": "a mapping of keys to values",
    "model_type": "a mapping of keys to values",
    "string_type": "text",
}


class Doubt(NamedTuple):
    """A warning of some `kind`, about the list item whose id or name is `subject`."""

    kind: str
    subject: str | None
    message: str


@dataclass(frozen=True, eq=False)
class Document:
    """`data` is dicts with text keys, lists and scalars. Relative paths in it start from `folder`.

    Where `doubts` is a list, the document is being checked: warnings are collected there, not issued. `inherited`
    has the document in which a top-level key stands, if that is another.
    """

    data: Any
    label: str
    folder: Path
    line_of: Callable[[Location], int | None] = lambda _: None
    doubts: list[Doubt] | None = None
    inherited: Mapping[str, "Document"] = field(default_factory=dict)

    @classmethod
    def from_data(cls, data: Any, label: str, folder: Path | None = None) -> "Document":
        """Input from Python. Arrays and tuples become lists; objects of other types stay as they are."""
        try:
            return cls(_plain(data, 0, [values.MAX_VALUES]), label, folder or Path.cwd())
        except BadValue as problem:
            raise ModsearchError(f"{label}: {problem}") from None

    def parse(self, model: type[Model], location: Location = (), names: Mapping[str, float] | None = None) -> Model:
        """The document, or its part at `location`, as a `model`. Formulas in it may use `names`."""
        data = self.data
        for part in location:
            data = data[part]
        try:
            return model.model_validate(data, context=names)
        except ValidationError as error:
            faults = [_fault(location, detail) for detail in error.errors(include_url=False)[:20]]
        # Each alternative of a union reports a fault. The one that got furthest is the one meant.
        first = self._walk(faults[0][0])[0]
        ranked = [(self._walk(where)[0], where, cause, fits) for where, cause, fits in faults]
        _, where, cause, _ = max(
            (fault for fault in ranked if fault[0][: len(first)] == first), key=lambda fault: (len(fault[0]), fault[3])
        )
        raise self.error(where, cause)

    def source(self, *location: str | int) -> "Document":
        """The document in which `location` stands."""
        return self.inherited.get(str(location[0]), self) if location else self

    def line(self, location: Location) -> int | None:
        """The line (from 1) of `location`, as far as it exists; None for input from Python."""
        found = self._walk(location)[0]
        return self.source(*found).line_of(found) if found else None

    def place(self, location: Location) -> str:
        """The file, line and key path of `location`, as far as it exists."""
        line, path = self.line(location), self._walk(location)[1]
        return self.source(*location).label + (f", line {line}" if line else "") + (f": {path}" if path else "")

    def error(self, location: Location, cause: str) -> ModsearchError:
        """The error to raise for a fault at `location`."""
        return ModsearchError(f"{self.place(location)}: {cause}")

    def warn(self, location: Location, cause: str, kind: str = "file") -> None:
        """Warn of something doubtful at `location`."""
        message = f"{self.place(location)}: {cause}"
        if self.doubts is None:
            warn(message)
        else:
            titled = re.search(r"\['(.*?)'\]", self._walk(location)[1])
            self.doubts.append(Doubt(kind, titled[1] if titled else None, message))

    @contextmanager
    def at(self, *location: str | int) -> Iterator[None]:
        """Give any `BadValue` that is raised inside its place in this document."""
        try:
            yield
        except BadValue as problem:
            raise self.error((*location, *problem.location), str(problem)) from None

    def _walk(self, location: Location) -> tuple[list[str | int], str]:
        """The parts of `location` that exist, and their path for a reader: `modules['J1'].mass`."""
        data, found, path = self.data, [], ""
        for part in location:
            if isinstance(data, dict) and part in data:
                path += f".{part}" if path else str(part)
            elif isinstance(data, list) and isinstance(part, int) and 0 <= part < len(data):
                path += f"[{_title(data[part]) or part}]"
            else:
                continue
            data = data[part]
            found.append(part)
        return found, path


def load_document(path: str | Path) -> Document:
    """Read a YAML or JSON file."""
    text = read_text(path)
    try:
        if not text.strip():
            raise SyntaxProblem("the file is empty", None)
        if known := describe_xml(text):
            raise SyntaxProblem(f"this is {known}", None)
        parsed = _parse(text, Path(path).suffix.lower() == ".json")
        if known := describe_data(parsed.data):
            raise SyntaxProblem(f"this is {known}", None)
    except SyntaxProblem as problem:
        raise ModsearchError(f"{path}{f', line {problem.line}' if problem.line else ''}: {problem}") from None
    return Document(parsed.data, str(path), Path(path).absolute().parent, parsed.line_of)


def _parse(text: str, is_json: bool) -> Any:
    if is_json or text.lstrip().startswith("{"):
        from modsearch.files.json_text import JsonText

        try:
            return JsonText(text)
        except SyntaxProblem:
            if is_json:
                raise
    from modsearch.files.yaml_text import YamlText

    return YamlText(text)


def _fault(start: Location, detail: Any) -> tuple[Location, str, bool]:
    """Where one of pydantic's errors lies, its cause, and whether the value had the right kind."""
    location, kind = (*start, *detail["loc"]), detail["type"]
    raised = detail.get("ctx", {}).get("error")
    if isinstance(raised, Exception):
        return (*location, *getattr(raised, "location", ())), str(raised), True
    if kind == "missing" and isinstance(location[-1], str):
        return location[:-1], f"the key '{location[-1]}' is missing", True
    if kind == "extra_forbidden":
        return location, "unknown key", True
    if kind in _EXPECTED:
        return location, f"must be {_EXPECTED[kind]}, not {describe(detail['input'])}", False
    message = detail["msg"].replace("Input should", "must").replace(" after validation", "")
    return location, message[:1].lower() + message[1:], True


def _title(item: Any) -> str:
    """The quoted id or name of a list's item, if it has one."""
    if isinstance(item, dict):
        item = item["header"] if isinstance(item.get("header"), dict) else item
        for key in ("id", "ID", "name"):
            if isinstance(item.get(key), str | int | float):
                return "'" + describe(item[key]).strip("'") + "'"
    return ""


def _plain(value: Any, depth: int, budget: list[int]) -> Any:
    budget[0] -= 1
    if depth > values.MAX_DEPTH or budget[0] < 0:
        raise BadValue(values.TOO_MANY if budget[0] < 0 else values.TOO_DEEP)
    if hasattr(value, "tolist"):
        value = value.tolist()
    if isinstance(value, Mapping):
        mapping = {str(key): _plain(item, depth + 1, budget) for key, item in value.items()}
        if len(mapping) < len(value):
            raise BadValue("a key is repeated, once as a number and once as text")
        return mapping
    if isinstance(value, set | frozenset):
        value = sorted(value, key=str)
    if isinstance(value, list | tuple | range | KeysView | Iterator):
        return [_plain(item, depth + 1, budget) for item in value]
    return os.fspath(value) if isinstance(value, os.PathLike) else value
