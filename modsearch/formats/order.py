"""The list to order an arm from, and the order in which it is put together."""

import math
from typing import NamedTuple

from modsearch.files.output import csv_text, table_text
from modsearch.robot.assembly import Assembly
from modsearch.robot.module import Module, currency_of


class OrderLine(NamedTuple):
    """The pieces of one part: `modules`, at these `places` of the arm, from 1 at the base."""

    modules: tuple[Module, ...]
    places: tuple[int, ...]

    @classmethod
    def at(cls, assembly: Assembly, places: list[int]) -> "OrderLine":
        """The line of the modules at these places."""
        return cls(tuple(assembly.modules[place - 1] for place in places), tuple(places))

    @property
    def cost(self) -> float:
        """Of all the pieces."""
        return round(sum(module.cost for module in self.modules), 9)

    @property
    def is_estimated(self) -> bool:
        """Whether the cost is no price."""
        return any("cost" in module.estimated for module in self.modules)

    @property
    def places_text(self) -> str:
        """Where the pieces go, each with its twist and which way round it is."""
        texts = []
        for module, place in zip(self.modules, self.places, strict=True):
            how = ", ".join(filter(None, (_twist(module) and f"twist {_twist(module)}", module.purchase.mounting)))
            texts.append(f"{place} ({how})" if how else str(place))
        return "; ".join(texts)


def order_lines(assembly: Assembly) -> list[OrderLine]:
    """A line for each part, base first. Pieces that differ in number, length or price stay apart.

    A module that is only a frame, such as a mounting surface, is left out, since there is nothing to buy.
    """
    places: dict[object, list[int]] = {}
    for place, module in enumerate(assembly.modules, 1):
        if module.is_bought:
            places.setdefault(module.order_key, []).append(place)
    return [OrderLine.at(assembly, found) for found in places.values()]


def order_csv(assembly: Assembly) -> str:
    """A row for each part, and the total."""
    header = ["part", "part_number", "name", "quantity", "cut_length_mm", "unit_cost", "cost", "currency"]
    lines, currency, rows = order_lines(assembly), currency_of(assembly.modules), []
    for line in lines:
        first = line.modules[0]
        figures = [
            len(line.places),
            first.purchase.cut_text,
            round(first.cost, 9),
            line.cost,
            currency,
            line.is_estimated,
        ]
        rows.append([first.part, first.purchase.part_number, first.part_name, *figures, line.places_text])
    pieces, estimated = sum(len(line.places) for line in lines), any(line.is_estimated for line in lines)
    total = ["total", "", "", pieces, "", "", assembly.cost, currency, estimated, ""]
    return csv_text([*header, "cost_is_estimated", "places"], [*rows, total])


def order_text(assembly: Assembly) -> str:
    """A sheet to print: what to order, and how to put it together."""
    lines, currency = order_lines(assembly), currency_of(assembly.modules)
    rows = []
    for line in lines:
        first = line.modules[0]
        costs = f"{first.cost:,.2f}", f"{line.cost:,.2f}"
        rows.append([str(len(line.places)), first.part, first.purchase.part_number, first.purchase.cut_text, *costs])
        rows[-1].append(first.part_name)
    rows.append([str(sum(len(line.places) for line in lines)), "total", "", "", "", f"{assembly.cost:,.2f}", ""])
    header = ["pieces", "part", "part number", "cut to (mm)", "each", f"cost ({currency})" if currency else "cost"]
    blocks = ["To order", table_text([*header, "name"], rows, "><<>>><", compact=True)]
    if estimated := [line.modules[0].part for line in lines if line.is_estimated]:
        which = "All costs" if len(estimated) == len(lines) else f"The costs of {', '.join(estimated)}"
        blocks.append(f"{which} are estimates, not prices.")
    steps, joint = [], 1
    for place, module in enumerate(assembly.modules, 1):
        joints = ", ".join(f"joint{joint + k}" for k in range(module.dof))
        steps.append([str(place), module.part, _twist(module), module.purchase.mounting, joints, module.name])
        joint += module.dof
    table = table_text(["place", "part", "twist", "mounted", "is", "name"], steps, "><><<<", compact=True)
    return "\n\n".join([*blocks, "To assemble, from the base", table]) + "\n"


def _twist(module: Module) -> str:
    twist = module.purchase.twist
    return "" if twist is None else f"{round(math.degrees(twist), 3) + 0:g}°"
