"""The elements of a URDF file, whose faults are reported with file, line and cause."""

import math
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any
from xml.parsers import expat

from modsearch.errors import ModsearchError, warn
from modsearch.files.fields import MAX_MAGNITUDE
from modsearch.files.text import read_text

MAX_ELEMENTS = 100_000
_XACRO = "this is a xacro template; expand it first with `xacro FILE > arm.urdf`"


@dataclass(frozen=True, eq=False)
class Node:
    """An element. `place` names its file, its line, and the link or joint that it belongs to."""

    tag: str
    attributes: dict[str, str]
    place: str
    children: list["Node"] = field(default_factory=list)

    def all(self, tag: str) -> list["Node"]:
        """The children with this tag."""
        return [child for child in self.children if child.tag == tag]

    def first(self, tag: str) -> "Node | None":
        """The one child with this tag, if there is one."""
        found = self.all(tag)
        if len(found) > 1:
            raise found[1].error("it is repeated")
        return found[0] if found else None

    def optional(self, tag: str) -> "Node":
        """The child with this tag, or an empty one."""
        return self.first(tag) or Node(tag, {}, self.place)

    def need(self, tag: str) -> "Node":
        """The child with this tag."""
        if found := self.first(tag):
            return found
        raise self.error(f"<{tag}> is missing")

    def text(self, key: str) -> str:
        """An attribute that must be there."""
        if not (value := self.attributes.get(key, "").strip()):
            raise self.error(f"the attribute '{key}' is missing")
        if "${" in value:
            raise self.error(_XACRO)
        return value

    def numbers(
        self, key: str, count: int, default: tuple[float, ...] | None = None, *, infinite: bool = False
    ) -> tuple[float, ...]:
        """An attribute of `count` numbers, separated by spaces."""
        if default is not None and key not in self.attributes:
            return default
        text = self.text(key)
        try:
            numbers = tuple(map(float, text.replace("−", "-").split()))
        except ValueError:
            numbers = ()
        if len(numbers) != count or not all(abs(x) <= (math.inf if infinite else MAX_MAGNITUDE) for x in numbers):
            wanted = "a finite number" if count == 1 else f"{count} finite numbers separated by spaces"
            hint = "; write decimal points and no commas" if "," in text else ""
            raise self.error(f"'{key}' must be {wanted}, not '{text[:60]}'{hint}")
        return numbers

    def number(
        self, key: str, default: float | None = None, *, least: float = -math.inf, infinite: bool = False
    ) -> float:
        """An attribute of one number."""
        (value,) = self.numbers(key, 1, None if default is None else (default,), infinite=infinite)
        if value < least:
            raise self.error(f"'{key}' must be at least {least:g}, not {value:g}")
        return value

    def error(self, cause: str) -> ModsearchError:
        """The error to raise for a fault in this element."""
        return ModsearchError(f"{self.place}: {cause}")

    def warn(self, cause: str) -> None:
        """Warn of something doubtful in this element."""
        warn(f"{self.place}: {cause}")


def read_xml(path: Path) -> Node:
    """The root element of a file."""
    text = read_text(path)
    body = text.lstrip()
    if not body:
        raise ModsearchError(f"{path}: the file is empty")
    skipped = text.count("\n", 0, len(text) - len(body))
    parser = expat.ParserCreate()
    top = Node("", {}, "")
    open_nodes: list[tuple[Node, str]] = [(top, "")]
    count = 0

    def start(tag: str, attributes: dict[str, str]) -> None:
        nonlocal count
        parent, owner = open_nodes[-1]
        if len(open_nodes) == 2 and "name" in attributes:
            title = f"{tag} '{attributes['name']}'"
            owner = f"{title}, "
        else:
            title = f"{owner}<{tag}>"
        node = Node(tag, attributes, f"{path}, line {parser.CurrentLineNumber + skipped}: {title}")
        if (count := count + 1) > MAX_ELEMENTS:
            raise ModsearchError(f"{path}: has more elements than the limit of {MAX_ELEMENTS:,}")
        if tag.startswith("xacro:"):
            raise node.error(_XACRO)
        parent.children.append(node)
        open_nodes.append((node, owner))

    def refuse_entity(*_: Any) -> None:
        raise ModsearchError(f"{path}, line {parser.CurrentLineNumber + skipped}: entities are not read")

    parser.StartElementHandler = start
    parser.EndElementHandler = lambda _: open_nodes.pop()
    parser.EntityDeclHandler = refuse_entity
    try:
        parser.Parse(body, True)
    except expat.ExpatError as error:
        cause = expat.ErrorString(error.code)
        raise ModsearchError(f"{path}, line {error.lineno + skipped}: not valid XML: {cause}") from None
    return top.children[0]
