"""An assembly: modules joined into a serial arm."""

from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise
from typing import TYPE_CHECKING, Literal

from modsearch.errors import ModsearchError
from modsearch.robot.chain import Chain, build_chain
from modsearch.robot.layout import layout_name
from modsearch.robot.module import Module

if TYPE_CHECKING:
    import pinocchio as pin

# CoBRA's names for which pairs of shapes are exempt from self-collision.
PairRule = Literal["rigid", "via_joint", "rigid_via_joint"]


@dataclass(frozen=True, eq=False)
class Assembly:
    """A serial arm made of modules. Get one from `Database.assemble` or from a `Space`.

    Attributes:
        modules: Base first.
        ignore_collisions: The rule for which neighbouring bodies may touch.
        database_name: The name of the database that the modules come from.
        database_ids: The ids that a task's overrides may name besides the arm's own.
    """

    modules: tuple[Module, ...]
    ignore_collisions: PairRule = "via_joint"
    database_name: str = ""
    database_ids: frozenset[str] = frozenset()

    @cached_property
    def module_ids(self) -> tuple[str, ...]:
        """The ids, base first."""
        return tuple(module.id for module in self.modules)

    @property
    def dof(self) -> int:
        """The number of joints."""
        return sum(module.dof for module in self.modules)

    @property
    def mass(self) -> float:
        """kg, with the bodies that are fixed to the world."""
        return round(sum(module.mass for module in self.modules), 9)

    @property
    def cost(self) -> float:
        """The sum of the modules' costs, repeats included."""
        return round(sum(module.cost for module in self.modules), 9)

    @property
    def layout(self) -> str:
        """A short name for the joints and how their axes lie, such as `R⊥R∥R`."""
        return layout_name(self.modules)

    @cached_property
    def chain(self) -> Chain:
        """The arm as links and joints."""
        return build_chain(self.modules)

    def to_pinocchio(self) -> "pin.Model":
        """A model in the base's own frame, with `nq == dof` and a frame named `tcp`."""
        from modsearch.robot.model import build_model

        return build_model(self.chain)

    def to_pinocchio_geometry(self) -> "pin.GeometryModel":
        """The shapes that collide, for the model of `to_pinocchio`, with the pairs that a search tests."""
        from modsearch.collision.geometry_model import build_geometry

        return build_geometry(self)

    def _repr_html_(self) -> str:
        from modsearch.robot.picture import assembly_html

        return assembly_html(self)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Assembly) and self.module_ids == other.module_ids

    def __hash__(self) -> int:
        return hash(self.module_ids)

    def __repr__(self) -> str:
        return f"Assembly({', '.join(self.module_ids)})"


def check_mating(modules: tuple[Module, ...]) -> None:
    """Raise unless `modules` start with a base and each mates with the one before it."""
    if not modules:
        raise ModsearchError("an assembly needs at least a base")
    if modules[0].kind != "base":
        raise ModsearchError(f"an assembly starts with a base, and '{modules[0].id}' is none")
    for place, (before, after) in enumerate(pairwise(modules), 2):
        if not before.mates(after):
            raise ModsearchError(
                f"module {place} of the assembly, '{after.id}', does not mate with '{before.id}': "
                f"its inlet is {after.inlet}, and the outlet before it is {before.outlet}"
            )
