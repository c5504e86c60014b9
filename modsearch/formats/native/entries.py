"""From the entries of a native database to its modules: families, their ranges, and variants."""

from dataclasses import replace
from itertools import combinations, product
from typing import Any

from modsearch.files.document import Document
from modsearch.files.values import BadValue, Location
from modsearch.formats.native.database_reader import read_module, refuse_repeats
from modsearch.formats.native.database_records import ModuleRecord
from modsearch.formats.native.family import MAX_EXPANDED_VALUES, MAX_MODULES, MAX_RANGES, Family, Values
from modsearch.formats.native.range_maker import Members, VariantMaker, shared_places
from modsearch.formats.native.shape_records import MeshFiles
from modsearch.robot.database import variant_suffix
from modsearch.robot.module import Module
from modsearch.robot.ranges import Range, range_of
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
        for name, steps in family.steps.items():
            if steps.size == 1 and steps.end > steps.start:
                cause = f"{steps.step:g} is longer than the range, which so has one value; is it in mm, or degrees?"
                document.warn((*location, "family", name, "step"), cause, "unit")
    found = []
    for location, family in zip(locations, families, strict=True):
        with document.at(*location):
            found += [(module, (*location, "id")) for module in reader.read(location, family)]
    _refuse_shared_ids(document, found)
    return [module for module, _ in found]


def _refuse_shared_ids(document: Document, found: list[tuple[Module, Any]]) -> None:
    ranges = [(module, place) for module, place in found if isinstance(module, Range)]
    plain = [(module, place) for module, place in found if not isinstance(module, Range)]
    refuse_repeats(document, ((module.id, place) for module, place in plain), "id")
    for (one, first), (other, second) in combinations(ranges, 2):
        if variant_suffix(one) == variant_suffix(other) and len(places := shared_places(one, other)):
            refuse_repeats(document, [(one.name_at(int(places[0])), place) for place in (first, second)], "id")
    for (one, first), (module, second) in product(ranges, plain):
        if one.place_of(module.id) is not None:
            refuse_repeats(document, [(module.id, place) for place in sorted((first, second))], "id")


class _Reader:
    """Reads members one by one, and keeps the count of all within the limits."""

    def __init__(self, document: Document, entries: list[Any] | None) -> None:
        # Each member takes its family's place in turn, so that a fault names the member.
        self._view = replace(document, data={"modules": entries})
        self._holder: Any = self._view.data if entries is None else entries
        self._meshes, self._count, self._values, self._range_count = MeshFiles(document.folder), 0, 0, 0

    def allow(self, family: Family, more: int, why: str = "") -> None:
        self._count, self._values = self._count + more, self._values + more * family.value_count
        if self._count > MAX_MODULES or self._values > MAX_EXPANDED_VALUES:
            limit = f"{MAX_MODULES:,} modules" if self._count > MAX_MODULES else f"{MAX_EXPANDED_VALUES:,} values"
            raise BadValue(f"the database grows past the limit of {limit}{why}", "family")

    def read(self, location: Location, family: Family) -> list[Module]:
        if family.range is None:
            return [module for row in family.rows() for module in self._mounted(location, family, row)]
        ranges: list[Module] = []
        for row in family.rows():
            if isinstance(own := self._ranges(location, family, row), str):
                return self._spelt_out(location, family, own)
            if not ranges:
                self._range_count += family.size * len(own)
            if self._range_count > MAX_RANGES:
                cause = f"the database has more long ranges than the limit of {MAX_RANGES:,}"
                raise BadValue(f"{cause}; each variant and each of the family's other values makes one", "family")
            ranges += own
        return ranges

    def _ranges(self, location: Location, family: Family, row: Values) -> list[Range] | str:
        """One for each variant, or else why the members must be spelt out."""
        assert family.range is not None
        name, steps = family.range
        # The two ends are read in their place, so that a fault has its line.
        (module, variants), (_, at_end) = (
            self._sold(location, family, row | {name: steps.value(number)}) for number in (0, steps.size - 1)
        )
        members = Members(family, row, self._view.label, self._meshes)
        ids, parts = members.names["id"], members.names["part"]
        if not ids.are_even():
            if repeated := ids.repeated():
                hint = "take a larger step" if ids.vary else f"use a template, as in 'tube-{{{name}}}'"
                raise BadValue(f"two values of '{name}' get the id '{repeated}'; {hint}", "id")
            return "the number in its id does not grow in equal steps that show in eight digits"
        if parts.vary and not parts.are_even():
            return "the number in its part does not grow in equal steps"
        if module.dof:
            return "the module has a joint"
        if variants != at_end:
            return "it changes the outlet's angles"
        ranges = [each for variant in variants if (each := range_of(VariantMaker(members, variant), steps.size))]
        if len(ranges) < len(variants):
            return "it changes more than lengths, mass and cost, or changes those out of proportion"
        return ranges

    def _spelt_out(self, location: Location, family: Family, why: str) -> list[Module]:
        assert family.range is not None
        name, steps = family.range
        cause = f": the {steps.size:,} values of '{name}' must be spelt out, since {why}; take a larger step"
        self.allow(family, family.size * (steps.size - 1), cause)
        rows = (row | {name: steps.value(number)} for row in family.rows() for number in range(steps.size))
        return [module for row in rows for module in self._mounted(location, family, row)]

    def _mounted(self, location: Location, family: Family, values: Values) -> list[Module]:
        module, variants = self._sold(location, family, values)
        self.allow(family, len(variants) - 1)
        return [variant.of(module) for variant in variants]

    def _sold(self, location: Location, family: Family, values: Values) -> tuple[Module, list[Variant]]:
        self._holder[location[-1]], names = family.member(values)
        record = self._view.parse(ModuleRecord, location, names)
        module = read_module(self._view, location, record, self._meshes)
        return module, _variants(record, module)


def _variants(record: ModuleRecord, module: Module) -> list[Variant]:
    """Each way to mount it. Flanges that state no gender fit either way round."""
    if record.reversible and module.kind in ("base", "end_effector"):
        raise BadValue("a base or an end effector cannot be reversed", "reversible")
    any_gender = not any(end and end.gender for end in (record.inlet, record.outlet))
    angles = record.outlet.angles if record.outlet and record.outlet.angles else [None]
    return [Variant(angle, turned, any_gender) for angle in angles for turned in (False, True)[: 1 + record.reversible]]
