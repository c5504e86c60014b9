"""A module: an unbranched run of bodies and joints between two connectors."""

import re
from collections.abc import Iterable
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, Literal, NamedTuple

from modsearch.arrays import Array
from modsearch.geometry.poses import FLIP, inverse
from modsearch.robot.parts import Body, Connector, Joint

Kind = Literal["base", "joint", "link", "end_effector"]
Owner = Literal["module", "joints", "inlet", "outlet"]
# What a `Variant` adds to an id.
VARIANT = re.compile(r"(@-?\d[\d.]*(e-\d+)?)?(@reversed)?$")


class Figure(NamedTuple):
    """A figure of a module or of its parts, by its key in the database format: one value, or one per joint."""

    owner: Owner
    key: str
    values: tuple[Any, ...]


class Purchase(NamedTuple):
    """What an order and the assembly need to know of a module, and no search does.

    Modules that are one piece, put together in different ways, share a `part`. `cut_length` is in m, and `twist`,
    which is set on assembly, in rad. `currency` is that of the module's cost. `mounting` tells the assembler
    which way round it goes.
    """

    part: str = ""
    part_number: str = ""
    cut_length: float | None = None
    twist: float | None = None
    currency: str = ""
    mounting: str = ""

    @property
    def cut_text(self) -> str:
        """The length to cut, in mm; empty if nothing is cut."""
        return "" if self.cut_length is None else f"{round(1000 * self.cut_length, 3):.10g}"


NO_PURCHASE = Purchase()


@dataclass(frozen=True, eq=False)
class Origin:
    """What a module was before a task adjusted it: the `figures` that were replaced, and its `estimated`.

    A figure without values is lost. `database_ids` are the ids of its database or, if the module was `stored`
    in a run, only those that the run names.
    """

    figures: tuple[Figure, ...]
    estimated: tuple[str, ...]
    database_ids: frozenset[str] = field(default=frozenset(), repr=False)
    stored: bool = False


@dataclass(frozen=True, eq=False)
class Segment:
    """What is rigid in a module: from the inlet or a joint, to the next joint or the outlet.

    Its frame is the outlet of the module before, or the moved frame of the joint before. `bodies` and
    `end`, the pose of the next joint or the outlet, are in that frame.
    """

    bodies: tuple[Body, ...]
    end: Array


@dataclass(frozen=True, eq=False)
class Module:
    """One orderable part. A base's inlet has the type `base`; an end effector's outlet, `eef`, is the TCP.

    `joints` run from inlet to outlet. `estimated` names the figures that are not the maker's, by their key in
    the database format. `hrdf` is the HRDF element and its attributes, for a module that HEBI sells.
    Only a module that a task has adjusted has an `origin`. Each pair in `may_touch` is exempt from self-collision:
    one of its own bodies, and any others, both by one of their `body_names`.
    """

    id: str
    inlet: Connector
    outlet: Connector
    bodies: tuple[Body, ...] = ()
    joints: tuple[Joint, ...] = ()
    cost: float = 0.0
    name: str = ""
    source: str = ""
    estimated: tuple[str, ...] = ()
    hrdf: tuple[tuple[str, str], ...] = ()
    origin: Origin | None = None
    may_touch: tuple[tuple[str, str], ...] = ()
    purchase: Purchase = NO_PURCHASE

    @property
    def part(self) -> str:
        """The name of what is bought."""
        return self.purchase.part or self.id

    @property
    def part_name(self) -> str:
        """Its name without the twist, which is no part of what is bought."""
        return self.name if self.purchase.twist is None else self.name.partition(", twist")[0]

    @property
    def is_bought(self) -> bool:
        """Whether it is more than a frame, such as a mounting surface."""
        return bool(
            self.purchase.part_number or self.cost or self.mass or self.joints or any(b.shapes for b in self.bodies)
        )

    @property
    def order_key(self) -> tuple[Any, ...]:
        """What is equal in the pieces on one line of an order."""
        return self.part, self.purchase.part_number, self.purchase.cut_length, self.cost

    @cached_property
    def kind(self) -> Kind:
        """The module's class, by CoBRA's rule."""
        if self.inlet.type == "base":
            return "base"
        if self.outlet.type == "eef":
            return "end_effector"
        return "joint" if self.joints else "link"

    @cached_property
    def mass(self) -> float:
        """kg."""
        return float(sum(body.mass for body in self.bodies))

    @property
    def dof(self) -> int:
        """The number of joints."""
        return len(self.joints)

    @property
    def module_count(self) -> int:
        """What it adds to the metric `modules`."""
        return 1

    @property
    def to_buy(self) -> float:
        """What it adds to that metric, unless it is owned."""
        return self.cost

    @cached_property
    def segments(self) -> tuple[Segment, ...]:
        """The `dof + 1` rigid stretches, inlet first."""
        starts = [self.inlet.pose @ FLIP, *(joint.pose for joint in self.joints)]
        ends = [*starts[1:], self.outlet.pose]
        segments = []
        for index, (start, end) in enumerate(zip(starts, ends, strict=True)):
            into = inverse(start)
            bodies = tuple(body.moved(into) for body in self.bodies if body.segment == index)
            segments.append(Segment(bodies, into @ end))
        return tuple(segments)

    def body_names(self, body: Body) -> tuple[str, ...]:
        """The names that a body answers to: the module's id, its own name, and `ID/NAME`.

        In a variant, it also keeps those that it has in the module as it is sold.
        """
        ids = (self.id, VARIANT.sub("", self.id)) if "@" in self.id else (self.id,)
        return *ids, body.name, *(f"{id_}/{body.name}" for id_ in ids)

    def mates(self, following: "Module") -> bool:
        """Whether `following` can be mounted on this module's outlet."""
        return self.outlet.type not in ("base", "eef") and self.outlet.socket == following.inlet.plug

    def __repr__(self) -> str:
        return f"Module({self.id!r}, {self.kind})"


def currency_of(modules: Iterable[Module]) -> str:
    """The currency that the modules of one database share; empty if it states none."""
    return next((module.purchase.currency for module in modules if module.purchase.currency), "")
