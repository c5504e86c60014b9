"""A set of modules."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from functools import cached_property

from modsearch.errors import ModsearchError, suggest
from modsearch.robot.assembly import Assembly, PairRule, check_mating
from modsearch.robot.module import Kind, Module
from modsearch.robot.ranges import THROUGH, Maker, Range, each_member, is_like_member
from modsearch.robot.stand_in import members_of
from modsearch.robot.variants import REVERSED, Variant


@dataclass(frozen=True, eq=False)
class Database:
    """A set of modules. Get one from `load_db` or `make_db`; `db[id]` is a module.

    Attributes:
        modules: The modules, whose ids are distinct. A long range is one entry here, with the id `FIRST..LAST`;
            iterating over the database gives each of its members.
        name: What messages and exports call it.
        ignore_collisions: The rule for which neighbouring bodies may touch.
        description: Free text.
        left_out: In a subset, the ids of the other modules.
        reversible: Whether `ID@reversed` names any link or joint module outlet first, as CoBRA allows.
    """

    modules: tuple[Module, ...]
    name: str = ""
    ignore_collisions: PairRule = "via_joint"
    description: str = ""
    left_out: frozenset[str] = frozenset()
    reversible: bool = False

    @cached_property
    def by_id(self) -> dict[str, Module]:
        """The modules, with their ids sorted as strings."""
        return {module.id: module for module in sorted(self.modules, key=lambda module: module.id)}

    @cached_property
    def known_ids(self) -> frozenset[str]:
        """The ids that a task's overrides may name."""
        return self.left_out.union(self.by_id)

    def of_kind(self, kind: Kind) -> tuple[Module, ...]:
        """The bases, joints, links or end effectors, sorted by id."""
        return tuple(module for module in self.by_id.values() if module.kind == kind)

    def subset(self, ids: Iterable[str | int]) -> "Database":
        """Keep only some of the modules.

        Args:
            ids: Those to keep, as a list or joined by commas.

        Returns:
            A new database.
        """
        names = _listed(ids)
        apart = self.set_apart(names)
        modules = tuple(dict.fromkeys(module for name in names for module in apart.entries(name)))
        return replace(self, modules=modules, left_out=apart.known_ids - {module.id for module in modules})

    def assemble(self, ids: Iterable[str | int]) -> Assembly:
        """Put an arm together.

        Args:
            ids: The modules, base first, as a list or joined by commas. Each must mate with the next.

        Returns:
            The arm.
        """
        modules = tuple(map(self.__getitem__, _listed(ids)))
        for each in (module for module in modules if isinstance(module, Range)):
            raise ModsearchError(
                f"'{each.id}' is a range; an arm takes one of its members, such as '{each.name_at(0)}'"
            )
        check_mating(modules)
        return Assembly(modules, self.ignore_collisions, self.name, self.known_ids)

    @cached_property
    def _ranges(self) -> list[Range]:
        return [module for module in self.modules if isinstance(module, Range)]

    @cached_property
    def _found(self) -> dict[str, Module]:
        return {}

    def _span(self, name: str) -> tuple[Maker, int, int] | None:
        """For a member's id or `FIRST..LAST`: its range's maker, its first number and the one after its last."""
        first, _, last = name.partition(THROUGH)
        for maker in dict.fromkeys(each.maker for each in self._ranges if each.maker):
            low, high = (maker.number(id_, "id") for id_ in (first, last or first))
            if low is not None and high is not None:
                return maker, low, high + 1
        return None

    def _intervals(self, name: str) -> list[tuple[Range, int, int]]:
        """The same as places in each of the ranges here."""
        maker, low, high = self._span(name) or (None, 0, 0)
        found = [(r, max(low - r.first, 0), min(high - r.first, r.members)) for r in self._ranges if r.maker is maker]
        return [(each, start, stop) for each, start, stop in found if start < stop]

    def set_apart(self, names: Iterable[str]) -> "Database":
        """The same modules, with ranges cut so that each of these ids, intervals and parts names whole entries."""
        cuts: dict[Module, set[int]] = defaultdict(set)
        added = []
        for name in dict.fromkeys(names):
            for each, start, stop in self._intervals(name):
                cuts[each] |= {start, stop}
            for each in self._ranges:
                if (place := each.place_of(name, "part")) is not None:
                    cuts[each] |= {place, place + 1}
            added += [self[name]] if name not in self.by_id and self._is_reversed(name) else []
        if not (cuts or added):
            return self
        modules = [part for m in self.modules for part in (m.cut(cuts[m]) if isinstance(m, Range) else [m])]
        return replace(self, modules=(*modules, *added))

    def entries(self, name: str) -> list[Module]:
        """Those of `modules` that a name stands for, once it has been set apart."""
        if name in self.by_id:
            return [self.by_id[name]]
        if (span := self._span(name)) is None:
            return [self[name]]
        maker, low, high = span
        # A member that another name has set apart is an entry of its own.
        alone = [m for m in self.modules if (number := maker.number(m.id, "id")) is not None and low <= number < high]
        return [*(each for each, _, _ in self._intervals(name)), *alone] or [self[name]]

    def _is_reversed(self, id_: str) -> bool:
        sold = self.by_id.get(id_.removesuffix(REVERSED))
        return self.reversible and id_.endswith(REVERSED) and sold is not None and sold.kind in ("link", "joint")

    def _find(self, id_: str) -> Module | None:
        if id_ not in self.by_id and id_ not in self._found:
            for each, _, _ in self._intervals(id_)[:1]:
                _, low, high = self._span(id_) or (None, 0, 0)
                self._found[id_] = each.interval(low - each.first, high - low)
            if self._is_reversed(id_):
                self._found[id_] = Variant(reversed=True).of(self.by_id[id_.removesuffix(REVERSED)])
        return self.by_id.get(id_) or self._found.get(id_)

    def __getitem__(self, id_: str | int) -> Module:
        if (module := self._find(str(id_))) is None:
            hint = suggest(str(id_), self.by_id)
            for each in (each for each in self._ranges if is_like_member(each, str(id_))):
                hint = f"the range '{each.id}' goes in steps such as '{each.name_at(1)}'"
            raise ModsearchError(f"the database '{self.name}' has no module '{id_}'; {hint}")
        return module

    def __contains__(self, id_: object) -> bool:
        return self._find(str(id_)) is not None

    def __iter__(self) -> Iterator[Module]:
        return (member for module in self.modules for member in each_member(module))

    def __len__(self) -> int:
        return sum(map(members_of, self.modules))

    def __repr__(self) -> str:
        return f"Database({self.name!r}, {len(self)} modules)"


def _listed(ids: Iterable[str | int]) -> list[str]:
    return [id_.strip() for id_ in ids.split(",")] if isinstance(ids, str) else [str(id_) for id_ in ids]
