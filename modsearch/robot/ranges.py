"""Ranges: modules that differ in one stepped figure, such as a tube's length, and are made only when asked for."""

import math
import re
from collections.abc import Iterator
from dataclasses import dataclass, fields, replace
from functools import cached_property
from itertools import pairwise
from typing import Any, Literal, Protocol

import numpy as np

from modsearch.arrays import Array
from modsearch.robot.module import Module
from modsearch.robot.sections import weight_of
from modsearch.robot.stand_in import StandIn

# Between the ids of the first and the last member, in the id of a range.
THROUGH = ".."
NameKey = Literal["id", "part"]
# Where members are compared, as shares of the range. Uneven steps keep a periodic formula from hiding between them.
_SAMPLES = (0, 0.03, 0.19, 0.5, 0.62, 0.96, 1)
_ROUNDING = 1e-9


class Maker(Protocol):
    """Makes the members of a range, by their numbers from 0."""

    def module(self, number: int) -> Module:
        """That member."""

    def name(self, number: int, key: NameKey) -> str:
        """Its id or its part, which is much quicker."""

    def number(self, name: str, key: NameKey) -> int | None:
        """The first member with this id or part, if there is one."""


@dataclass(frozen=True, eq=False)
class Rates:
    """The `mass` (kg) and `cost` of member 0, and what each step adds to them.

    A step moves the outlet and the shapes by at most `drift` (m), and the first moment by at most `moment` (kg·m).
    """

    mass: float
    cost: float
    mass_step: float
    cost_step: float
    drift: float
    moment: float


@dataclass(frozen=True, eq=False)
class Range(StandIn):
    """The `members` modules from number `first` on, none of which has a joint.

    It has the least mass and cost among them, and the other figures of the middle one. In a stored run it has
    no `maker`.
    """

    first: int = 0
    rates: Rates = Rates(0, 0, 0, 0, 0, 0)
    maker: Maker | None = None

    @cached_property
    def mass(self) -> float:
        """kg."""
        return self.rates.mass + min(self.rates.mass_step * k for k in (self.first, self.first + self.members - 1))

    def member(self, place: int) -> Module:
        """The module at this place in the range, from 0."""
        assert self.maker is not None
        return self._in_currency(self.maker.module(self.first + place))

    def interval(self, place: int, count: int) -> Module:
        """So many members from this place on: a range, or the one module."""
        assert self.maker is not None
        if count == 1:
            return self.member(place)
        return self._in_currency(_range(self.maker, self.rates, self.first + place, count))

    def name_at(self, place: int, key: NameKey = "id") -> str:
        """The id or the part of a member."""
        assert self.maker is not None
        return self.maker.name(self.first + place, key)

    def place_of(self, name: str, key: NameKey = "id") -> int | None:
        """Where the member with this id, or with a part of its own of this name, lies in the range."""
        number = None if self.maker is None else self.maker.number(name, key)
        return number - self.first if number is not None and 0 <= number - self.first < self.members else None

    def cut(self, places: Any) -> list[Module]:
        """The same members, with a new interval beginning at each of these places."""
        borders = sorted({0, self.members, *(place for place in places if 0 < place < self.members)})
        return [self] if len(borders) == 2 else [self.interval(a, b - a) for a, b in pairwise(borders)]

    def _in_currency(self, module: Module) -> Module:
        currency = self.purchase.currency
        if module.purchase.currency == currency:
            return module
        return replace(module, purchase=module.purchase._replace(currency=currency))


def each_member(module: Module) -> Iterator[Module]:
    """The members of a range, or else the module itself."""
    return map(module.member, range(module.members)) if isinstance(module, Range) else iter([module])


def is_like_member(each: Range, id_: str) -> bool:
    """Whether an id differs from those of a range in no more than one figure."""
    ids = [re.findall(r"\d+(?:\.\d+)?|\D+", text) for text in (id_, each.name_at(0), each.name_at(each.members - 1))]
    return len(set(map(len, ids))) == 1 and all(a == b or b != c for a, b, c in zip(*ids, strict=True))


def range_of(maker: Maker, count: int) -> Range | None:
    """The range of `count` members; None unless they only stretch, and in proportion to their number."""
    numbers = sorted({round(share * (count - 1)) for share in _SAMPLES})
    members = [maker.module(number) for number in numbers]
    if members[0].dof or len(set(map(_fixed_figures, members))) > 1:
        return None
    table, shares = np.array([_stretched_figures(member) for member in members]), np.array(numbers) / (count - 1)
    if not np.allclose(table, table[0] + shares[:, None, None] * (table[-1] - table[0]), _ROUNDING, _ROUNDING / 100):
        return None
    (mass, cost, _), ((mass_step, cost_step, _), outlet, *shapes) = table[0, 0], (table[-1] - table[0]) / (count - 1)
    # Each shape has a row for its centre, and one for how far that lies from its faces.
    moves = np.linalg.norm(np.reshape(shapes, (-1, 2, 3)), axis=2).sum(axis=1)
    moments = np.array([weight_of(member.segments[0].bodies)[:3] for member in members])
    # A moment grows with the square of a length, so it is steepest at an end, which the samples nearly reach.
    moment = 1.1 * (np.linalg.norm(np.diff(moments, axis=0), axis=1) / np.diff(numbers)).max()
    rates = Rates(*map(float, (mass, cost, mass_step, cost_step, max(math.hypot(*outlet), *moves, 0), moment)))
    return _range(maker, rates, 0, count)


def _range(maker: Maker, rates: Rates, first: int, count: int) -> Range:
    last, reach = first + count - 1, count // 2
    middle = maker.module(first + reach)
    one_part = maker.name(first, "part") == maker.name(last, "part")
    figures: dict[str, Any] = {field.name: getattr(middle, field.name) for field in fields(Module)} | {
        "id": maker.name(first, "id") + THROUGH + maker.name(last, "id"),
        "cost": rates.cost + min(rates.cost_step * first, rates.cost_step * last),
        "purchase": middle.purchase if one_part else middle.purchase._replace(part=""),
    }
    return Range(
        **figures,
        members=count,
        spread=((abs(rates.mass_step) * reach, rates.moment * reach),),
        drift=rates.drift * reach,
        first=first,
        rates=rates,
        maker=maker,
    )


def _fixed_figures(module: Module) -> str:
    """What must be the same in all members."""
    segment = module.segments[0]
    ends = [(end.plug, end.max_force, end.max_moment) for end in (module.inlet, module.outlet)]
    shapes = [shape for body in segment.bodies for shape in body.shapes]
    turns = [(pose[:3, :3].round(12) + 0.0).tolist() for pose in (segment.end, *(shape.pose for shape in shapes))]
    tubes = [(b.diameter, b.wall, b.youngs_modulus, b.shear_modulus) for body in segment.bodies for b in body.beams]
    kinds = [(shape.kind, id(shape.mesh)) for shape in shapes]
    return repr((module.dof, ends, turns, tubes, kinds, module.may_touch, [body.name for body in segment.bodies]))


def _stretched_figures(module: Module) -> Array:
    """Rows of three: the mass and cost, the outlet, and two for each shape."""
    segment = module.segments[0]
    rows: list[Any] = [(module.mass, module.cost, 0.0), segment.end[:3, 3]]
    for shape in (shape for body in segment.bodies for shape in body.shapes):
        halves = np.divide(shape.size, (1, 2) if shape.kind == "cylinder" else 2 if shape.kind == "box" else 1)
        rows += [shape.pose[:3, 3], np.pad(halves, (0, 3 - len(halves)))]
    return np.array(rows)
