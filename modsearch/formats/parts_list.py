"""The parts list of an assembly."""

from typing import NamedTuple

from modsearch.files.output import csv_text
from modsearch.formats.order import OrderLine
from modsearch.robot.assembly import Assembly


class PartsLine(NamedTuple):
    """`quantity` pieces of one part. `id` is their module's, or the part's if they are mounted in different ways.

    Masses are in kg; `estimated` is the module's.
    """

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
    """One line for each part, in the order in which they first appear from the base."""
    return [_line(pieces) for pieces in _pieces(assembly)]


def parts_csv(assembly: Assembly) -> str:
    """The parts list as CSV. It has no line of totals, so that its columns can be summed."""
    header = ["id", "name", "kind", "quantity", "unit_mass_kg", "unit_cost", "mass_kg", "cost", "estimated"]
    rows = []
    for pieces in _pieces(assembly):
        line, module = _line(pieces), pieces.modules[0]
        bought = module.part, module.purchase.part_number, module.purchase.currency
        rows.append(
            [*line[:-1], " ".join(line.estimated), *bought, pieces.modules[0].purchase.cut_text, pieces.places_text]
        )
    return csv_text([*header, "part", "part_number", "currency", "cut_length_mm", "places"], rows)


def _pieces(assembly: Assembly) -> list[OrderLine]:
    """Pieces of a part stay apart where one line could not describe them all, as with twists that have names."""
    places: dict[object, list[int]] = {}
    for place, m in enumerate(assembly.modules, 1):
        bought = m.part, m.purchase.part_number, m.purchase.cut_length
        places.setdefault((*bought, m.name, m.kind, round(m.mass, 9), m.cost, m.estimated), []).append(place)
    return [OrderLine.at(assembly, found) for found in places.values()]


def _line(pieces: OrderLine) -> PartsLine:
    first, quantity = pieces.modules[0], len(pieces.modules)
    id_ = first.id if all(module.id == first.id for module in pieces.modules) else first.part
    unit, total = (round(first.mass, 9), round(first.cost, 9)), (round(quantity * first.mass, 9), pieces.cost)
    return PartsLine(id_, first.name, first.kind, quantity, *unit, *total, first.estimated)
