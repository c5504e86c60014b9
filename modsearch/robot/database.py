"""A set of modules."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field, replace
from functools import cached_property

from modsearch.errors import ModsearchError, suggest
from modsearch.robot.assembly import Assembly, PairRule, check_mating
from modsearch.robot.module import VARIANT, Kind, Module
from modsearch.robot.ranges import THROUGH, Maker, Range, each_member, is_like_member
from modsearch.robot.stand_in import members_of
from modsearch.robot.variants import REVERSED, Variant

_NEAR_ENDS = 100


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
        makers: Those of the ranges that were cut, by which `FIRST..LAST` still names what is left of them.
    """

    modules: tuple[Module, ...]
    name: str = ""
    ignore_collisions: PairRule = "via_joint"
    description: str = ""
    left_out: frozenset[str] = frozenset()
    reversible: bool = False
    makers: tuple[Maker, ...] = field(default=(), repr=False)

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
            ids: Those to keep, as a list or joined by commas. `FIRST..LAST` keeps those members of a range.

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

    def set_apart(self, names: Iterable[str]) -> "Database":
        """The same modules, with ranges cut so that each id, its variants, each part and `FIRST..LAST` is entries."""
        cuts: dict[Module, set[int]] = defaultdict(set)
        added = []
        for name in dict.fromkeys(names):
            for each, start, stop in self._intervals(name):
                cuts[each] |= {start, stop}
            for each, suffix in self._ranges.items():
                for place in {each.place_of(name + suffix), each.place_of(name, "part")}:
                    cuts[each] |= set() if place is None else {place, place + 1}
            if name not in self.by_id and self._is_reversed(name):
                added.append(self[name])
        if not (any(cuts.values()) or added):
            return self
        modules = [part for m in self.modules for part in (m.cut(cuts[m]) if isinstance(m, Range) else [m])]
        return replace(self, modules=(*modules, *added), makers=self._makers)

    def entries(self, name: str) -> list[Module]:
        """Those of `modules` that hold what an id or `FIRST..LAST` names, and no more once it has been set apart."""
        if name in self.by_id:
            return [self.by_id[name]]
        found: list[Module] = [each for each, _, _ in self._intervals(name)]
        for maker, low, high in self._spans(name) if THROUGH in name else ():
            if low >= high:
                raise ModsearchError(f"'{name}' is reversed; write the range's earlier member first")
            alone = (module for module in self.modules if not isinstance(module, Range))
            found += [m for m in alone if (number := maker.number(m.id, "id")) is not None and low <= number < high]
        return list(dict.fromkeys(found)) or [self[name]]

    @cached_property
    def _ranges(self) -> dict[Range, str]:
        """Each with the suffix of its variant."""
        return {module: variant_suffix(module) for module in self.modules if isinstance(module, Range)}

    @cached_property
    def _makers(self) -> tuple[Maker, ...]:
        return tuple(dict.fromkeys([*self.makers, *(each.maker for each in self._ranges if each.maker)]))

    def _spans(self, name: str) -> Iterator[tuple[Maker, int, int]]:
        """For a member's id or `FIRST..LAST`: each maker that knows it, its first number and the one after its last."""
        first, through, last = name.partition(THROUGH)
        for maker in self._makers:
            low = maker.number(first, "id")
            high = maker.number(last, "id") if through and low is not None else low
            if low is not None and high is not None:
                yield maker, low, high + 1

    def _intervals(self, name: str) -> list[tuple[Range, int, int]]:
        """The same as places in each of the ranges here."""
        found = []
        for maker, low, high in self._spans(name):
            for each in self._ranges:
                if each.maker is maker:
                    found.append((each, max(low - each.first, 0), min(high - each.first, each.members)))
                elif high - low > 1 and is_like_member(each, name.partition(THROUGH)[0]):
                    found.append((each, *_replacing(each, maker, range(low, high))))
        return [(each, start, stop) for each, start, stop in found if start < stop]

    def _is_reversed(self, id_: str) -> bool:
        sold = self.by_id.get(id_.removesuffix(REVERSED))
        return self.reversible and id_.endswith(REVERSED) and sold is not None and sold.kind in ("link", "joint")

    def _find(self, id_: str) -> Module | None:
        if id_ in self.by_id:
            return self.by_id[id_]
        for each in self._ranges:
            if (place := each.place_of(id_)) is not None:
                return each.member(place)
        return Variant(reversed=True).of(self.by_id[id_.removesuffix(REVERSED)]) if self._is_reversed(id_) else None

    def __getitem__(self, id_: str | int) -> Module:
        if (module := self._find(str(id_))) is None:
            hint = suggest(str(id_), self.by_id)
            for each in [each for each in self._ranges if is_like_member(each, str(id_).split(THROUGH)[-1])][:1]:
                hint = f"its range has {each.name_at(0)}, {each.name_at(1)}, …, {each.name_at(each.members - 1)}"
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


def variant_suffix(module: Module) -> str:
    """What its angle and direction add to its id, or to that of each member of a range."""
    # A module that is its own part is no variant, whatever its id.
    shares_part = isinstance(module, Range) or module.part != module.id
    match = VARIANT.search(module.id) if shares_part and "@" in module.id else None
    return match[0] if match else ""


def sold_id(module: Module) -> str:
    """The id of the module that this is a variant of, or else its own."""
    return module.id.removesuffix(variant_suffix(module))


def telling_members(module: Module) -> list[Module]:
    """The ends of a range, where each of its figures is least and greatest; or else the module itself."""
    return [module.member(0), module.member(module.members - 1)] if isinstance(module, Range) else [module]


def _replacing(each: Range, maker: Maker, numbers: range) -> tuple[int, int]:
    """The first place, and the one after the last, at which `each` has an id of these members of another range."""
    # Where two ranges overlap, the overlap begins and ends near an end of one of them.
    own = range(each.members)
    ids = [each.name_at(k) for k in (*own[:_NEAR_ENDS], *own[-_NEAR_ENDS:])]
    ids += [maker.name(k, "id") for k in (*numbers[:_NEAR_ENDS], *numbers[-_NEAR_ENDS:])]
    places = [each.place_of(id_) for id_ in ids if (k := maker.number(id_, "id")) is not None and k in numbers]
    shared = [place for place in places if place is not None]
    return (min(shared), max(shared) + 1) if shared else (0, 0)


def _listed(ids: Iterable[str | int]) -> list[str]:
    return [id_.strip() for id_ in ids.split(",")] if isinstance(ids, str) else [str(id_) for id_ in ids]
