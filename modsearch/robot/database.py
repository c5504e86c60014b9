"""A set of modules."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from functools import cached_property

from modsearch.errors import ModsearchError, suggest
from modsearch.robot.assembly import Assembly, PairRule, check_mating
from modsearch.robot.module import Kind, Module


@dataclass(frozen=True, eq=False)
class Database:
    """A set of modules. Get one from `load_db` or `make_db`; `db[id]` is a module.

    Attributes:
        modules: The modules, whose ids are distinct.
        name: What messages and exports call it.
        ignore_collisions: The rule for which neighbouring bodies may touch.
        description: Free text.
        left_out: In a subset, the ids of the other modules.
    """

    modules: tuple[Module, ...]
    name: str = ""
    ignore_collisions: PairRule = "via_joint"
    description: str = ""
    left_out: frozenset[str] = frozenset()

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
        modules = tuple(dict.fromkeys(self._modules(ids)))
        return replace(self, modules=modules, left_out=self.known_ids - {module.id for module in modules})

    def assemble(self, ids: Iterable[str | int]) -> Assembly:
        """Put an arm together.

        Args:
            ids: The modules, base first, as a list or joined by commas. Each must mate with the next.

        Returns:
            The arm.
        """
        modules = self._modules(ids)
        check_mating(modules)
        return Assembly(modules, self.ignore_collisions, self.name, self.known_ids)

    def _modules(self, ids: Iterable[str | int]) -> tuple[Module, ...]:
        return tuple(self[id_] for id_ in (map(str.strip, ids.split(",")) if isinstance(ids, str) else ids))

    def __getitem__(self, id_: str | int) -> Module:
        try:
            return self.by_id[str(id_)]
        except KeyError:
            hint = suggest(str(id_), self.by_id)
            raise ModsearchError(f"the database '{self.name}' has no module '{id_}'; {hint}") from None

    def __contains__(self, id_: object) -> bool:
        return str(id_) in self.by_id

    def __iter__(self) -> Iterator[Module]:
        return iter(self.modules)

    def __len__(self) -> int:
        return len(self.modules)

    def __repr__(self) -> str:
        return f"Database({self.name!r}, {len(self)} modules)"
