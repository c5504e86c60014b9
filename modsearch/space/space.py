"""The space of assemblies: counted, indexed, sampled and iterated without being listed."""

import operator
import random
from collections.abc import Iterable, Iterator, Mapping
from functools import cached_property
from math import prod
from typing import Any

from modsearch.errors import ModsearchError, expect
from modsearch.robot.assembly import Assembly
from modsearch.robot.database import Database
from modsearch.robot.module import Module
from modsearch.robot.ranges import Range
from modsearch.robot.stand_in import members_of
from modsearch.space.automaton import Automaton, at_most, rules_automaton, slots_automaton
from modsearch.space.grammar import AutomatonGrammar, Grammar, RulesGrammar
from modsearch.space.indexing import Sentences
from modsearch.space.options import MAX_SLOTS, Rules, SpaceOptions
from modsearch.space.patterns import matching_ids, slot_ids, stock_name, stock_owners
from modsearch.space.stock import Stock

Pieces = Mapping[Any, int] | None


class NotInSpace(ModsearchError, ValueError):
    """An assembly that the space does not hold."""


class Space:
    """Every serial arm that a database allows under six rules, as a sequence of `Assembly`.

    An arm is a base, links, joint modules with links between them, links, and an end effector.

    Args:
        db: The modules.
        min_dof: The fewest joints. A joint module counts with each of its joints.
        max_dof: The most joints.
        min_links_between_joints: The fewest link modules from one joint module to the next.
        max_links_between_joints: The most link modules there.
        max_links_before_first_joint: The most link modules between the base and the first joint module.
        max_links_after_last_joint: The most link modules between the last joint module and the end effector.
        stock: The most pieces, by part or module id. Other modules may repeat freely.
        max_modules: The most modules in an arm, with its base and its end effector.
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
        stock: Pieces = None,
        *,
        max_modules: int | None = None,
    ) -> None:
        expect(db, Database, "the first argument", "a Database, such as load_db('hebi')")
        rules = Rules(
            min_dof,
            max_dof,
            min_links_between_joints,
            max_links_between_joints,
            max_links_before_first_joint,
            max_links_after_last_joint,
        )
        self.db = db
        self.options = SpaceOptions(rules, stock=_checked_stock(db, stock), max_modules=max_modules)

    @classmethod
    def from_slots(
        cls, db: Database, slots: Iterable[Iterable[Any]], stock: Pieces = None, *, max_modules: int | None = None
    ) -> "Space":
        """Make the space of arms that take one module from each slot.

        Args:
            db: The modules.
            slots: The ids or patterns that each place allows, base first. None among them leaves the place empty.
            stock: The most pieces, by part or module id. Other modules may repeat freely.
            max_modules: The most modules in an arm.

        Returns:
            A space in which a sequence of modules counts once, and only if it mates.
        """
        expect(db, Database, "the first argument", "a Database, such as load_db('hebi')")
        lists = [[slot] if isinstance(slot, str | int | None) else slot for slot in slots]
        if len(lists) > MAX_SLOTS:
            raise ModsearchError(f"a space has at most {MAX_SLOTS} slots, not {len(lists)}")
        ids = tuple(slot_ids(db, (None if id_ is None else str(id_) for id_ in slot)) for slot in lists)
        return space_from_options(db, SpaceOptions(slots=ids, stock=_checked_stock(db, stock), max_modules=max_modules))

    @property
    def size(self) -> int:
        """The exact number of assemblies."""
        return self._sentences.size

    def index(self, assembly: Assembly | Iterable[str]) -> int:
        """The `i` for which `space[i]` is `assembly`, which may also be given as ids."""
        ids = assembly.module_ids if isinstance(assembly, Assembly) else tuple(map(str, assembly))
        places = [self.place_of(id_) for id_ in ids]
        if ids and None not in places:
            modules, rest = tuple(place[0] for place in places if place), 0
            for module, place in filter(None, places):
                rest = rest * members_of(module) + place
            order = self._grammar.order
            wanted, low, high = order(modules), 0, self.size
            while low < high:  # `bisect` stops at 2**63
                middle = (low + high) // 2
                found, within = self._sentences.fetch(middle)
                if found == modules:
                    return middle - within + rest
                low, high = (middle + 1, high) if order(found) < wanted else (low, middle)
        raise NotInSpace(f"the assembly {','.join(ids)} is not in this space")

    def sample(self, n: int, seed: int = 0) -> list[Assembly]:
        """Draw different assemblies, uniformly.

        Args:
            n: How many.
            seed: Fixes the draw.

        Returns:
            `n` assemblies; all of them, shuffled, if there are no more.
        """
        if n < 0:
            raise ModsearchError(f"cannot sample {n} assemblies")
        draw = random.Random(operator.index(seed))
        if self.size < 2**62:
            return [self[i] for i in draw.sample(range(self.size), min(n, self.size))]
        indices: dict[int, None] = {}
        while len(indices) < n:
            indices[draw.randrange(self.size)] = None
        return [self[i] for i in indices]

    def __getitem__(self, index: int) -> Assembly:
        index = operator.index(index)
        if not -self.size <= index < self.size:
            raise IndexError(f"index {index} is outside a space of {self.size} assemblies")
        return self._assembly(*self._sentences.fetch(index % self.size))

    def __iter__(self) -> Iterator[Assembly]:
        return (self._assembly(each, k) for each in self._sentences for k in range(prod(map(members_of, each))))

    def __contains__(self, assembly: Assembly) -> bool:
        try:
            self.index(assembly)
        except NotInSpace:
            return False
        return True

    def __len__(self) -> int:
        return self.size

    def __bool__(self) -> bool:
        return self.size > 0

    def __repr__(self) -> str:
        return f"Space({self.db.name!r}, {self.size:,} assemblies)"

    def __reduce__(self) -> tuple[Any, ...]:
        return space_from_options, (self.db, self.options)

    @cached_property
    def _entries(self) -> Database:
        """The database with all that the options name as entries of their own."""
        in_slots = (id_ for slot in self.options.slots or () for id_ in slot if id_ is not None)
        return self.db.set_apart([*dict(self.options.stock), *in_slots])

    @cached_property
    def _slots(self) -> list[set[Module | None]]:
        return [
            {module for id_ in slot for module in ([None] if id_ is None else self._entries.entries(id_))}
            for slot in self.options.slots or ()
        ]

    @cached_property
    def owners(self) -> dict[Module, str]:
        """The key of the stock from which each limited module is taken."""
        return stock_owners(self._entries, dict(self.options.stock))

    @cached_property
    def _usable(self) -> list[Module]:
        stock = dict(self.options.stock)
        return [m for m in self._entries.by_id.values() if m not in self.owners or stock[self.owners[m]]]

    def place_of(self, id_: str) -> tuple[Module, int] | None:
        """The entry that holds a module, and its place there."""
        if (module := self._entries.by_id.get(id_)) is not None:
            return None if isinstance(module, Range) else (module, 0)
        places = ((m, m.place_of(id_)) for m in self._entries.modules if isinstance(m, Range))
        return next(((each, place) for each, place in places if place is not None), None)

    @cached_property
    def automaton(self) -> Automaton:
        """The space as the search reads it. It leaves out modules of which there is none, but no other stock."""
        most = self.options.max_modules
        return self._any_length if most is None else at_most(self._any_length, most)

    @cached_property
    def _any_length(self) -> Automaton:
        if self.options.slots is None:
            return rules_automaton(self._usable, self.options.rules)
        entries = [None, *self._usable]
        return slots_automaton([[m for m in entries if m in slot] for slot in self._slots])

    @cached_property
    def _grammar(self) -> Grammar:
        if self.options.slots is None:
            return RulesGrammar(self._usable, self.options.rules)
        return AutomatonGrammar(self._any_length)

    @cached_property
    def _sentences(self) -> Sentences:
        roles = {
            m: (m.kind, m.dof, m.inlet.plug, m.outlet.plug, tuple(m in slot for slot in self._slots))
            for m in self._usable
        }
        owners = {module: owner for module, owner in self.owners.items() if module in roles}
        return Sentences(self._grammar.start, Stock(dict(self.options.stock), owners, roles, self.options.max_modules))

    def _assembly(self, entries: tuple[Module, ...], rest: int) -> Assembly:
        """The arm that is number `rest` among those that the entries stand for."""
        modules = list(entries)
        for place, entry in reversed(list(enumerate(entries))):
            if isinstance(entry, Range):
                rest, member = divmod(rest, entry.members)
                modules[place] = entry.member(member)
        return Assembly(tuple(modules), self.db.ignore_collisions, self.db.name, self.db.known_ids)


def space_from_options(db: Database, options: SpaceOptions) -> Space:
    """The space that a task's options describe."""
    for id_ in [id_ for slot in options.slots or () for id_ in slot if id_ is not None]:
        db.entries(id_)  # raises for an unknown id
    space = Space(db if options.use is None else db.subset(matching_ids(db, options.use)))
    space.options = options
    return space


def _checked_stock(db: Database, stock: Pieces) -> tuple[tuple[str, int], ...]:
    expect(stock or {}, Mapping, "the stock", "a dict from id to pieces")
    for id_, pieces in (stock or {}).items():
        if not hasattr(pieces, "__index__") or pieces < 0:
            raise ModsearchError(f"the stock of '{id_}' must be a whole number from 0 up, not {pieces!r}")
    return tuple(sorted((stock_name(db, str(id_)), int(pieces)) for id_, pieces in (stock or {}).items()))
