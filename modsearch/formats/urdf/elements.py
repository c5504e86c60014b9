"""The elements of a URDF file, whose faults are reported with file, line and cause."""

import math
from dataclasses import dataclass
from pathlib import Path
from typing import Self

from modsearch.errors import ModsearchError, warn
from modsearch.files.fields import MAX_MAGNITUDE
from modsearch.files.foreign import xml_format
from modsearch.files.xml_tree import XmlElement

_XACRO = "this is a xacro template; expand it first with `xacro FILE > OUTPUT`"


@dataclass(eq=False)
class Node(XmlElement):
    """An element of URDF. `owner` is the link or joint that it is, or is part of."""

    owner: Self | None = None

    @classmethod
    def robot(cls, path: Path, kind: str) -> Self:
        """The <robot> of a file that is meant to be `kind`, such as "a URDF"."""
        root = cls.read(path)
        if root.tag != "robot":
            known = xml_format(root.tag)
            raise root.error(f"this is {known}" if known else f"{kind} file starts with <robot>")
        return root

    def opened(self, ancestors: list[Self]) -> None:
        """Note the owner, and refuse xacro."""
        if ancestors:
            self.owner = self if len(ancestors) == 1 and "name" in self.attributes else ancestors[-1].owner
        if self.tag.startswith("xacro:"):
            raise self.error(_XACRO)

    @property
    def place(self) -> str:
        """The file, line, owner and tag, for a message."""
        titles = [f"{self.owner.tag} '{self.owner.attributes['name']}'"] if self.owner else []
        if self.owner is not self:
            titles.append(f"<{self.tag}>")
        return f"{self.path}, line {self.line}: {', '.join(titles)}"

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
        return self.first(tag) or Node(tag, {}, self.path, self.line, owner=self.owner)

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
