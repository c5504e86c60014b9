"""Making the members of a family's range, and finding them by name, without listing them."""

import re
from bisect import bisect_left
from collections.abc import Callable
from pathlib import Path

from modsearch.files.document import Document
from modsearch.files.values import BadValue
from modsearch.formats.native.family import Family, Values
from modsearch.formats.native.shape_records import MeshFiles
from modsearch.robot.module import Module
from modsearch.robot.ranges import NameKey
from modsearch.robot.variants import Variant

# Reads the module that stands first in a document's `modules`, with these names for its formulas.
ReadModule = Callable[[Document, dict[str, float], MeshFiles], Module]
_MOST_KEPT = 8192


class Members:
    """The members of `family`'s range, where its other names have these `values`."""

    def __init__(self, family: Family, values: Values, label: str, meshes: MeshFiles, read: ReadModule) -> None:
        assert family.range is not None
        self._family, self._values, self._label, self._meshes, self._read = family, values, label, meshes, read
        self._name, self._steps = family.range
        self._made: dict[int, Module] = {}
        self._patterns = {key: family.pattern(key, values) for key in ("id", "part")}

    def values(self, number: int) -> Values:
        """All of a member's names."""
        return self._values | {self._name: self._steps.value(number)}

    def module(self, number: int) -> Module:
        """That member. Whatever is doubtful in it has been said of the first and the last."""
        if number not in self._made:
            if len(self._made) >= _MOST_KEPT:
                self._made.clear()
            document = Document({"modules": [None]}, self._label, Path(self._meshes.folder), doubts=[])
            with document.at("modules", 0):
                document.data["modules"][0], names = self._family.member(self.values(number))
            self._made[number] = self._read(document, names, self._meshes)
        return self._made[number]

    def name(self, number: int, key: NameKey) -> str:
        """Its id or its part."""
        return self._family.text(key, self.values(number))

    def number(self, name: str, key: NameKey) -> int | None:
        """The member of that name, by bisection on the number in it. None too for a name that all share."""
        pattern = self._patterns[key]
        if pattern is None or not (match := pattern.fullmatch(name)):
            return None
        sign = 1 if self._figure(0, key) < self._figure(self._steps.size - 1, key) else -1
        numbers = range(self._steps.size)
        found = bisect_left(numbers, sign * float(match[1]), key=lambda number: sign * self._figure(number, key))
        return found if found < len(numbers) and self.name(found, key) == name else None

    def check_names(self) -> bool:
        """Whether `number` can find every member. Raises `BadValue` if two have one id."""
        last = self._steps.size - 1
        numbers = sorted({min(last * k // 16, last - 1) + step for k in range(17) for step in (0, 1)})
        ids = [self.name(number, "id") for number in numbers]
        if len(set(ids)) < len(ids):
            hint = "take a larger step" if self._patterns["id"] else f"use a template, as in 'tube-{{{self._name}}}'"
            raise BadValue(f"two values of the range get the id '{max(ids, key=ids.count)}'; {hint}", "id")
        keys: list[NameKey] = ["id", "part"] if self._patterns["part"] else ["id"]
        return all(self.number(self.name(number, key), key) == number for key in keys for number in numbers)

    def _figure(self, number: int, key: NameKey) -> float:
        pattern = self._patterns[key]
        match = pattern and re.fullmatch(pattern, self.name(number, key))
        return float(match[1]) if match else 0.0


class VariantMaker:
    """The `Maker` of one variant of a range."""

    def __init__(self, members: Members, variant: Variant) -> None:
        self._members, self._variant = members, variant

    def module(self, number: int) -> Module:
        """See `Maker`."""
        return self._variant.of(self._members.module(number))

    def name(self, number: int, key: NameKey) -> str:
        """See `Maker`."""
        return self._members.name(number, key) + self._variant.suffix * (key == "id")

    def number(self, name: str, key: NameKey) -> int | None:
        """See `Maker`."""
        suffix = self._variant.suffix * (key == "id")
        return self._members.number(name.removesuffix(suffix), key) if name.endswith(suffix) else None
