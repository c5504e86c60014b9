"""From the entries of a native database to its modules: families, their ranges, and variants."""

from dataclasses import replace
from itertools import combinations
from typing import Any

from modsearch.files.document import Document
from modsearch.files.values import BadValue, Location
from modsearch.formats.native.database_reader import read_module, refuse_repeats
from modsearch.formats.native.database_records import ModuleRecord
from modsearch.formats.native.family import MAX_EXPANDED_VALUES, MAX_MODULES, Family, Values
from modsearch.formats.native.range_maker import Members, VariantMaker
from modsearch.formats.native.shape_records import MeshFiles
from modsearch.robot.module import Module
from modsearch.robot.ranges import Range, range_of, shared_id
from modsearch.robot.variants import Variant


def read_modules(document: Document, entries: list[dict[str, Any]]) -> list[Module]:
    """The modules of the document's `entries`. A long range is one `Range`; all else is spelt out."""
    listed = isinstance(document.data.get("modules"), list)
    locations: list[Location] = [("modules", index) if listed else ("modules",) for index in range(len(entries))]
    reader, families = _Reader(document, list(entries) if listed else None), []
    for location, entry in zip(locations, entries, strict=True):
        with document.at(*location):
            families.append(family := Family(entry))
            reader.allow(family, family.size)
    found = []
    for location, family in zip(locations, families, strict=True):
        with document.at(*location):
            found += [
                (module, (*location, "id")) for row in family.rows() for module in reader.read(location, family, row)
            ]
    refuse_repeats(document, ((module.id, place) for module, place in found), "id")
    ranges = [(module, place) for module, place in found if isinstance(module, Range)]
    plain = [(module, place) for module, place in found if not isinstance(module, Range)]
    for (one, first), (other, second) in (*combinations(ranges, 2), *((a, b) for a in ranges for b in plain)):
        if (id_ := shared_id(one, other)) is not None:
            refuse_repeats(document, [(id_, first), (id_, second)], "id")
    return [module for module, _ in found]


class _Reader:
    """Reads members one by one, and keeps the count of all within the limits."""

    def __init__(self, document: Document, entries: list[Any] | None) -> None:
        # Each member takes its family's place in turn, so that a fault names the member.
        self._view = replace(document, data={"modules": entries})
        self._holder = self._view.data if entries is None else entries
        self._meshes, self._count, self._values = MeshFiles(document.folder), 0, 0

    def allow(self, family: Family, more: int, why: str = "") -> None:
        self._count, self._values = self._count + more, self._values + more * family.value_count
        if self._count > MAX_MODULES or self._values > MAX_EXPANDED_VALUES:
            limit = f"{MAX_MODULES:,} modules" if self._count > MAX_MODULES else f"{MAX_EXPANDED_VALUES:,} values"
            raise BadValue(f"the database grows past the limit of {limit}{why}", "family")

    def read(self, location: Location, family: Family, values: Values) -> list[Module]:
        if family.range is None:
            return self._mounted(location, family, values)
        name, steps = family.range
        # The two ends are read in their place, so that a fault has its line.
        ends = [self._record(location, family, values | {name: steps.value(k)}) for k in (0, steps.size - 1)]
        first, last = (_variants(record, read_module(self._view, location, record, self._meshes)) for record in ends)
        members = Members(family, values, self._view.label, self._meshes, _read_alone)
        if members.check_names() and first == last:
            ranges = [range_of(VariantMaker(members, variant), steps.size) for variant in first]
            if all(ranges):
                self.allow(family, len(ranges) - 1)
                return [each for each in ranges if each]
        why = ". A range is spelt out unless it only stretches a module without a joint; take a larger step"
        self.allow(family, steps.size - 1, why)
        return [module for k in range(steps.size) for module in self._mounted(location, family, members.values(k))]

    def _mounted(self, location: Location, family: Family, values: Values) -> list[Module]:
        record = self._record(location, family, values)
        module = read_module(self._view, location, record, self._meshes)
        variants = _variants(record, module)
        self.allow(family, len(variants) - 1)
        return [variant.of(module) for variant in variants]

    def _record(self, location: Location, family: Family, values: Values) -> ModuleRecord:
        self._holder[location[-1]], names = family.member(values)
        return self._view.parse(ModuleRecord, location, names)


def _read_alone(document: Document, names: dict[str, float], meshes: MeshFiles) -> Module:
    return read_module(document, ("modules", 0), document.parse(ModuleRecord, ("modules", 0), names), meshes)


def _variants(record: ModuleRecord, module: Module) -> list[Variant]:
    """Each way to mount it. Flanges that state no gender fit either way round."""
    if record.reversible and module.kind in ("base", "end_effector"):
        raise BadValue("a base or an end effector cannot be reversed", "reversible")
    any_gender = not any(end and end.gender for end in (record.inlet, record.outlet))
    angles = record.outlet.angles if record.outlet and record.outlet.angles else [None]
    return [Variant(angle, turned, any_gender) for angle in angles for turned in (False, True)[: 1 + record.reversible]]
