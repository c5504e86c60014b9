"""The parts list of an assembly."""

from collections import Counter
from typing import NamedTuple

from modsearch.files.output import csv_text
from modsearch.robot.assembly import Assembly


class PartsLine(NamedTuple):
    """`quantity` pieces of one module. Masses are in kg; `estimated` is the module's."""

    id: str
    name: str
    kind: str
    quantity: int
    unit_mass: float
    unit_cost: float
    mass: float
    cost: float
    estimated: tuple[str, ...]


def parts_list(assembly: Assembly) -> list[PartsLine]:
    """One line for each different module, in the order in which they first appear from the base."""
    modules = {module.id: module for module in assembly.modules}
    lines = []
    for id_, quantity in Counter(assembly.module_ids).items():
        module = modules[id_]
        unit = round(module.mass, 9), round(module.cost, 9)
        total = round(quantity * module.mass, 9), round(quantity * module.cost, 9)
        lines.append(PartsLine(id_, module.name, module.kind, quantity, *unit, *total, module.estimated))
    return lines


def parts_csv(assembly: Assembly) -> str:
    """The parts list as CSV. It has no line of totals, so that its columns can be summed."""
    header = ["id", "name", "kind", "quantity", "unit_mass_kg", "unit_cost", "mass_kg", "cost", "estimated"]
    modules = {module.id: module for module in assembly.modules}
    rows = [
        [*line[:-1], " ".join(line.estimated), module.part, module.purchase.part_number, module.purchase.currency]
        for line, module in zip(parts_list(assembly), modules.values(), strict=True)
    ]
    return csv_text([*header, "part", "part_number", "currency"], rows)
