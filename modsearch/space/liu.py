"""`Science2019`, the stateful iterator that scripts written for Timor expect."""

from collections.abc import Iterator
from dataclasses import dataclass, fields, replace
from functools import cached_property

from modsearch.errors import ModsearchError, expect, warn
from modsearch.robot.assembly import Assembly
from modsearch.robot.database import Database
from modsearch.robot.module import Module
from modsearch.space.grammar import Layout, RulesGrammar
from modsearch.space.options import Rules
from modsearch.space.space import Space

Ids = tuple[str, ...]
_MOST_MODULES = 10_000


@dataclass(frozen=True)
class Indices:
    """Where a `Science2019` stands: the positions, in its tables, of the assembly that comes next.

    Attributes:
        base: In `augmented_bases`.
        eef: In `augmented_end_effectors`.
        joints: In `joint_combinations`.
        valid_joint_combination_id: In `valid_joint_combinations`.
        links: Each in `link_combinations`.
    """

    base: int = 0
    eef: int = 0
    joints: int = 0
    valid_joint_combination_id: int = 0
    links: tuple[int, ...] = ()


def alphanumeric_sort_db(db: Database) -> tuple[Module, ...]:
    """Put modules in the order in which `Science2019` takes them.

    Args:
        db: The modules.

    Returns:
        The modules, sorted by id as strings, so that "10" comes before "2".
    """
    return tuple(sorted(db, key=lambda module: module.id))


def _spelt_out(db: Database) -> Database:
    """Timor's order and tables are by id, so each member of a range is a module of its own."""
    expect(db, Database, "the first argument", "a Database, such as load_db('hebi')")
    if len(db) == len(db.modules):
        return db
    if len(db) > _MOST_MODULES:
        raise ModsearchError(f"Science2019 lists its modules, and '{db.name}' has {len(db):,}; a Space does not")
    return replace(db, modules=tuple(db))


class Science2019(Iterator[Assembly]):
    """An iterator over the assemblies of a `Space`, with the tables of Timor's class of this name.

    The order is that of `Space`: links change fastest, then joints, end effectors and bases. After Althoff, Giusti, Liu
    and Pereira, Science Robotics 4 (2019). The tables are made on first use; iterating needs none of them.

    Args:
        db: The modules.
        min_dof: The fewest joints. A joint module counts with each of its joints.
        max_dof: The most joints.
        min_links_between_joints: The fewest link modules from one joint module to the next.
        max_links_between_joints: The most link modules there.
        max_links_before_first_joint: The most link modules between the base and the first joint module.
        max_links_after_last_joint: The most link modules between the last joint module and the end effector.
    """

    def __init__(
        self,
        db: Database,
        min_dof: int = 0,
        max_dof: int = 6,
        min_links_between_joints: int = 0,
        max_links_between_joints: int = 3,
        max_links_before_first_joint: int = 0,
        max_links_after_last_joint: int = 0,
    ) -> None:
        self.min_dof, self.max_dof = min_dof, max_dof
        self.min_links_between_joints = min_links_between_joints
        self.max_links_between_joints = max_links_between_joints
        self.max_links_before_first_joint = max_links_before_first_joint
        self.max_links_after_last_joint = max_links_after_last_joint
        db = _spelt_out(db)
        self._space = Space(db, **{rule.name: getattr(self, rule.name) for rule in fields(Rules)})
        self.bases, self.joints = db.of_kind("base"), db.of_kind("joint")
        self.links, self.end_effectors = db.of_kind("link"), db.of_kind("end_effector")
        self._warn_of_gaps()
        self.reset()

    def reset(self) -> None:
        """Start again from the first assembly."""
        self._rest = iter(self._space)
        self._coming = self._current = next(self._rest, None)

    def __next__(self) -> Assembly:
        if (assembly := self._coming) is None:
            raise StopIteration
        self._coming = next(self._rest, None)
        self._current = self._coming or assembly
        return assembly

    def __len__(self) -> int:
        return self._space.size

    @property
    def db(self) -> Database:
        """The database."""
        return self._space.db

    @property
    def state(self) -> Indices:
        """The assembly that comes next, or the last one at the end."""
        if self._current is None:
            return Indices()
        joints = self.joint_combinations.index(self._layout.joints)
        return Indices(
            self.augmented_bases.index(self.current_base),
            self.augmented_end_effectors.index(self.current_eef),
            joints,
            self.valid_joint_combinations.index(joints),
            tuple(map(self.link_combinations.index, self._layout.gaps)),
        )

    @property
    def current_base(self) -> Ids:
        """The base of `state`, with the links after it."""
        return (self._layout.base, *self._layout.first_links) if self._current else ()

    @property
    def current_eef(self) -> Ids:
        """The end effector of `state`, after the links before it."""
        return (*self._layout.last_links, self._layout.end_effector) if self._current else ()

    @property
    def valid_joint_combinations(self) -> tuple[int, ...]:
        """The `joint_combinations` that fit between `current_base` and `current_eef`."""
        if self._current is None:
            return ()
        return self.joint_combinations_for_base_eef[self.current_base[-1], self.current_eef[0]]

    @cached_property
    def module_connects(self) -> dict[str, Ids]:
        """For each id, the ids that can be mounted on it."""
        modules = alphanumeric_sort_db(self.db)
        return {a.id: tuple(b.id for b in modules if a.mates(b)) for a in modules}

    @cached_property
    def augmented_bases(self) -> tuple[Ids, ...]:
        """Every base with every run of links that may follow it."""
        runs = self._link_runs(0, self.max_links_before_first_joint)
        return tuple((b.id, *run) for b in self.bases for run in runs if self._fit(b.id, run))

    @cached_property
    def augmented_end_effectors(self) -> tuple[Ids, ...]:
        """Every end effector after every run of links that may precede it."""
        runs = self._link_runs(0, self.max_links_after_last_joint)
        return tuple((*run, e.id) for e in self.end_effectors for run in runs if not run or self._fit(run[-1], (e.id,)))

    @cached_property
    def link_combinations(self) -> tuple[Ids, ...]:
        """Every run of links that may lie between two joints."""
        return self._link_runs(self.min_links_between_joints, self.max_links_between_joints)

    @cached_property
    def joint_combinations(self) -> tuple[Ids, ...]:
        """Every sequence of joint modules that links can join, base first; the empty one comes last."""
        ids = [joint.id for joint in self.joints]
        joinable = {
            (a, b)
            for a in ids
            for b in ids
            if any(self._fit(a, run) and self._fit((a, *run)[-1], (b,)) for run in self.link_combinations)
        }
        own = max((m.dof for m in self.bases), default=0) + max((m.dof for m in self.end_effectors), default=0)
        found: list[Ids] = []
        level: list[tuple[Ids, int]] = [((), 0)]
        while level:
            level = [
                ((*run, j.id), dof + j.dof)
                for run, dof in level
                for j in self.joints
                if dof + j.dof <= self.max_dof and (not run or (run[-1], j.id) in joinable)
            ]
            found += [run for run, dof in level if dof + own >= self.min_dof]
            if len(found) + len(level) > 20_000_000:
                raise ModsearchError("there are too many joint combinations to list; iterating needs no list")
        return (*found, *([()] if own >= self.min_dof else []))

    @cached_property
    def joint_combinations_for_base_eef(self) -> dict[tuple[str, str], tuple[int, ...]]:
        """The `joint_combinations` that fit, by the last id of a base and the first of an end effector."""
        return {
            (a, b): tuple(
                number
                for number, run in enumerate(self.joint_combinations)
                if self._fit(a, run) and self._fit((a, *run)[-1], (b,))
            )
            for a in dict.fromkeys(ids[-1] for ids in self.augmented_bases)
            for b in dict.fromkeys(ids[0] for ids in self.augmented_end_effectors)
        }

    @property
    def _layout(self) -> Layout:
        assert self._current is not None
        return RulesGrammar((), self._space.options.rules).layout(self._current.modules)

    def _fit(self, before: str, run: Ids) -> bool:
        return not run or run[0] in self.module_connects[before]

    def _link_runs(self, fewest: int, most: int) -> tuple[Ids, ...]:
        levels: list[list[Ids]] = [[()]]
        for _ in range(most):
            levels.append(
                [(*run, m.id) for run in levels[-1] for m in self.links if not run or self._fit(run[-1], (m.id,))]
            )
        return tuple(run for level in levels[fewest:] for run in level)

    def _warn_of_gaps(self) -> None:
        kinds = {"base": self.bases, "joint": self.joints, "link": self.links, "end effector": self.end_effectors}
        for kind, modules in kinds.items():
            if not modules:
                warn(f"the database '{self.db.name}' has no {kind}")
        plugs, sockets = {m.inlet.plug for m in self.db}, {m.outlet.socket for m in self.db}
        for module in alphanumeric_sort_db(self.db):
            if module.kind != "base" and module.inlet.plug not in sockets:
                warn(f"module '{module.id}' can be mounted on no module of '{self.db.name}'")
            elif module.outlet.type != "eef" and module.outlet.socket not in plugs:
                warn(f"no module of '{self.db.name}' can be mounted on '{module.id}'")
