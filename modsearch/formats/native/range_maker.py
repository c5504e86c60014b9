"""Making the members of a family's range when they are asked for."""

from collections.abc import Callable
from typing import Any

import numpy as np

from modsearch.arrays import Array
from modsearch.files.document import Document
from modsearch.formats.native.database_reader import read_module
from modsearch.formats.native.database_records import ModuleRecord
from modsearch.formats.native.family import Family, Values
from modsearch.formats.native.range_names import Names
from modsearch.formats.native.shape_records import MeshFiles
from modsearch.robot.database import variant_suffix
from modsearch.robot.module import Module
from modsearch.robot.ranges import THROUGH, NameKey, Range
from modsearch.robot.stand_in import members_of
from modsearch.robot.variants import Variant

_MOST_KEPT = 2048
_NONE = np.zeros(0, int)


class _Kept(dict[int, Module]):
    """The members that were made last. A pickle leaves them out."""

    def of(self, number: int, make: Callable[[int], Module]) -> Module:
        if (module := self.get(number)) is None:
            if len(self) >= _MOST_KEPT:
                self.clear()
            module = self[number] = make(number)
        return module

    def __reduce__(self) -> tuple[Any, ...]:
        return _Kept, ()


class Members:
    """The members of `family`'s range as they are sold, where its other names have these `values`."""

    def __init__(self, family: Family, values: Values, label: str, meshes: MeshFiles) -> None:
        assert family.range is not None
        self._family, self._values, self._label, self._meshes, self._kept = family, values, label, meshes, _Kept()
        self._name, self._steps = family.range
        self.names: dict[NameKey, Names] = {"id": Names(family, values, "id"), "part": Names(family, values, "part")}

    def module(self, number: int) -> Module:
        """That member. Whatever is doubtful in it has been said of the first and the last."""
        return self._kept.of(number, self._read)

    def _read(self, number: int) -> Module:
        document = Document({"modules": [None]}, self._label, self._meshes.folder, doubts=[])
        values, location = self._values | {self._name: self._steps.value(number)}, ("modules", 0)
        with document.at(*location):
            document.data["modules"][0], names = self._family.member(values)
        return read_module(document, location, document.parse(ModuleRecord, location, names), self._meshes)


class VariantMaker:
    """The `Maker` of one variant of a range. All its variants share the work of reading a member."""

    def __init__(self, members: Members, variant: Variant) -> None:
        self._members, self._variant, self._kept = members, variant, _Kept()
        self._suffixes = {"id": variant.suffix, "part": ""}

    def module(self, number: int) -> Module:
        """See `Maker`."""
        return self._kept.of(number, self._mount)

    def name(self, number: int, key: NameKey) -> str:
        """See `Maker`."""
        return self._members.names[key].name(number) + self._suffixes[key]

    def number(self, name: str, key: NameKey) -> int | None:
        """See `Maker`."""
        suffix = self._suffixes[key]
        return self._members.names[key].number(name.removesuffix(suffix)) if name.endswith(suffix) else None

    def position(self, sold_id: str) -> float | None:
        """See `Names.position`."""
        return self._members.names["id"].position(sold_id)

    def _mount(self, number: int) -> Module:
        return self._variant.of(self._members.module(number))


def shared_places(one: Range, other: Module) -> Array:
    """The places in `one` of the pieces that `other`, a module or a range, holds too, in any variant. They rise."""
    assert isinstance(one.maker, VariantMaker)
    ends = other.id.split(THROUGH) if isinstance(other, Range) else [other.id]
    suffix = variant_suffix(other)
    first, last = (one.maker.position(id_.removesuffix(suffix)) for id_ in (ends[0], ends[-1]))
    if first is None or last is None:
        return _NONE
    positions = np.linspace(first, last, members_of(other)) - one.first
    places = positions.round()
    (shared,) = np.nonzero((abs(positions - places) < 1e-4) & (places >= 0) & (places < one.members))
    if not len(shared):
        return _NONE
    # One number can be spelt in several ways.
    theirs = other.name_at(int(shared[0])) if isinstance(other, Range) else other.id
    ours = one.name_at(int(places[shared[0]])).removesuffix(variant_suffix(one))
    return np.sort(places[shared].astype(int)) if ours == theirs.removesuffix(suffix) else _NONE
