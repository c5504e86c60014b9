"""Rows: arms as module numbers, base first and padded with -1.

An entry's low 16 bits are the number. If that module is a range, the higher bits narrow it to some of its members:
the first one's number in the whole range, and how many there are. Without them it stands for all that it holds.
"""

from collections.abc import Callable, Mapping, Sequence
from functools import lru_cache

import numpy as np

from modsearch.arrays import Array
from modsearch.robot.module import Module
from modsearch.robot.ranges import NameKey, Range
from modsearch.robot.telescope import telescope

_FIRST, _COUNT, _MASK = 16, 40, (1 << 24) - 1
_MOST_KEPT = 8192


def numbers_in(rows: Array) -> Array:
    """The rows with every range whole."""
    return rows.astype(np.int16, copy=False)


def renumbered(rows: Array, table: Array) -> Array:
    """The rows with each module's number looked up in `table`. Ranges stay as narrow as they were."""
    numbers = numbers_in(rows)
    return np.asarray(rows + (table[numbers] - numbers))


def narrowed(numbers: Array, first: Array, count: Array | int) -> Array:
    """The entries for `count` members of the ranges with these `numbers`, from member `first` on."""
    return np.asarray(numbers.astype(np.int64) | first << _FIRST | np.left_shift(count, _COUNT))


class Numbering:
    """What the entries of rows stand for. `adjust` treats a member as its range was; `stored` are known members."""

    def __init__(
        self, modules: Sequence[Module], adjust: Callable[[Module, Module], Module], stored: Mapping[int, Module]
    ) -> None:
        self.modules, self._adjust, self._stored = modules, adjust, stored
        self._ranges = {number: module for number, module in enumerate(modules) if isinstance(module, Range)}
        self.has_ranges = bool(self._ranges)
        self.dtype = np.int64 if self.has_ranges else np.int16
        # Each table ends with an entry for the padding.
        self._first, self._family = np.zeros((2, len(modules) + 1), np.int64)
        self._count, self._steps = np.ones(len(modules) + 1, np.int64), np.zeros((len(modules) + 1, 3))
        families: dict[int, int] = {}
        for number, each in self._ranges.items():
            self._first[number], self._count[number] = each.first, each.members
            self._family[number] = families.setdefault(id(each.maker), len(families) + 1)
            self._steps[number] = each.rates.mass_step, each.rates.cost_step, each.rates.drift
        starts = self._family << _COUNT | self._first
        self._by_start = np.argsort(starts, kind="stable")
        self._starts = starts[self._by_start]
        self.module = lru_cache(_MOST_KEPT)(self._module)
        self._name = lru_cache(_MOST_KEPT)(self._name_of)

    def is_range(self, rows: Array) -> Array:
        """Which entries hold members of a range."""
        return np.asarray(self._family[numbers_in(rows)] > 0)

    def spans(self, rows: Array) -> tuple[Array, Array]:
        """For each entry, its first member and how many it has; 0 and 1 for a plain module."""
        numbers, rows = numbers_in(rows), rows.astype(np.int64, copy=False)
        count = rows >> _COUNT
        first = np.where(count > 0, rows >> _FIRST & _MASK, self._first[numbers])
        return first, np.where(count > 0, count, self._count[numbers])

    def without_lengths(self, rows: Array) -> Array:
        """Rows that are equal where arms differ only in their members of the same ranges."""
        return np.where(self.is_range(rows), -1 - self._family[numbers_in(rows)], rows)

    def step_lengths(self, rows: Array) -> Array:
        """How far apart (m) neighbouring members of each entry put their outlets."""
        return np.asarray(self._steps[numbers_in(rows), 2])

    def widths(self, rows: Array) -> Array:
        """How far apart (m) the first and the last member of each entry put their outlets."""
        return np.asarray((self.spans(rows)[1] - 1) * self.step_lengths(rows))

    def surplus(self, rows: Array) -> Array:
        """The least mass and cost (rows, entries, 2) that narrowing has added to those of the whole ranges."""
        numbers, (first, count) = numbers_in(rows), self.spans(rows)
        below = first - self._first[numbers]
        above, steps = self._count[numbers] - below - count, self._steps[numbers, :2]
        return np.asarray(np.where(steps > 0, steps * below[..., None], -steps * above[..., None]))

    def middle_members(self, rows: Array) -> Array:
        """The rows with each interval narrowed to its middle member."""
        if not self.has_ranges:
            return rows
        first, count = self.spans(rows)
        return np.where(self.is_range(rows), narrowed(numbers_in(rows), first + count // 2, 1), rows)

    def moved_to(self, rows: Array, members: Array) -> Array:
        """The rows with the `members` of these numbers, or the nearest, wherever the whole of each range holds them."""
        numbers = numbers_in(rows)
        family = self._family[numbers]
        found = self._by_start[np.searchsorted(self._starts, family << _COUNT | members.clip(0, _MASK), "right") - 1]
        found = np.where(self._family[found] == family, found, numbers)
        members = members.clip(self._first[found], self._first[found] + self._count[found] - 1)
        return np.where(family > 0, narrowed(found, members, 1), rows)

    def entry_of(self, id_: str) -> int:
        """The entry of a range's member."""
        places = ((number, each, each.place_of(id_)) for number, each in self._ranges.items())
        return next(n | (each.first + place) << _FIRST | 1 << _COUNT for n, each, place in places if place is not None)

    def in_order_of_ids(self, rows: Array) -> Array:
        """Rows that sort as the ids of these arms' modules do, which breaks the last ties of a ranking."""
        if not self.has_ranges:
            return rows
        entries, places = np.unique(rows, return_inverse=True)
        names = np.array([self._name(entry) for entry in entries.tolist()], str)
        return np.asarray(names.argsort().argsort()[places].reshape(rows.shape))

    def part_of(self, entry: int) -> str:
        """What is bought for one module's entry; nothing for the padding."""
        return self._name_of(entry, "part")

    def _name_of(self, entry: int, key: NameKey = "id") -> str:
        if entry >> _COUNT <= 0 or entry in self._stored:
            return "" if entry < 0 else str(getattr(self._stored.get(entry, self.modules[entry & 0xFFFF]), key))
        each = self._ranges[entry & 0xFFFF]
        return each.name_at((entry >> _FIRST & _MASK) - each.first, key)

    def _module(self, entry: int) -> Module:
        """The module of an entry; for several members of a range, their telescope."""
        each = self.modules[number := entry & 0xFFFF]
        if entry in self._stored or not isinstance(each, Range):
            return self._stored.get(entry, each)
        first, count = (entry >> _FIRST & _MASK, entry >> _COUNT) if entry >> _COUNT else (each.first, each.members)
        if count == 1:
            return self._adjust(each.member(first - each.first), each)
        one, other = (self.module(number | member << _FIRST | 1 << _COUNT) for member in (first, first + count - 1))
        return telescope(one, other, each.rates.moment * (count - 1))
