"""The packed modules of a screen. Members of ranges and mounts are added as rows come that need them."""

from collections.abc import Callable, Sequence

import numpy as np

from modsearch.arrays import Array
from modsearch.kernels.model.modules import pack_modules, touch_bits
from modsearch.kernels.model.tables import Tables
from modsearch.robot.module import Module
from modsearch.robot.ranges import Range
from modsearch.tasks.task import Task

_PARTS = ("first_segment", "segments", "capsules", "beams")
# Beyond so many added modules it starts afresh, which bounds the memory.
_MOST_ADDED = 16_384


class Library:
    """`tables` begin with the packed `modules`. `lookup` gives the module of any other entry, or of a range."""

    def __init__(
        self, tables: Tables, modules: Sequence[Module], lookup: Callable[[int], Module] | None, task: Task,
        *, inertias: bool,
    ) -> None:  # fmt: skip
        self.tables, self._lookup, self._task, self._inertias = tables, lookup, task, inertias
        self._bits = touch_bits(modules)
        self._plain = np.array([*(not isinstance(module, Range) for module in modules), True])
        self._own = self._used = tuple(len(getattr(tables, name)) for name in _PARTS)
        self._added: dict[int, int] = {}

    def rows(self, rows: Array, mounts: Array | None = None) -> Array:
        """The rows in the numbers of `tables`. Each may get a mount before it: a row of `PackedSegment`s."""
        local = rows.astype(np.int32, order="C")
        if self._lookup and (ranged := ~self._plain[rows.astype(np.int16)]).any():
            if len(self._added) > _MOST_ADDED:
                self._used, self._added = self._own, {}
            entries, places = np.unique(rows[ranged], return_inverse=True)
            if new := [entry for entry in entries.tolist() if entry not in self._added]:
                self._added |= {entry: number for number, entry in enumerate(new, self._used[0] - 1)}
                modules = list(map(self._lookup, new))
                self._used = self._append(*pack_modules(modules, self._task, inertias=self._inertias, bits=self._bits))
            local[ranged] = np.array([self._added[entry] for entry in entries.tolist()])[places]
        if mounts is None:
            return local
        # The next call writes over them.
        self._append(np.arange(len(rows) + 1) * mounts.shape[1], mounts.ravel(), *(t[:0] for t in self.tables[2:4]))
        return np.column_stack([np.arange(len(rows), dtype=np.int32) + np.int32(self._used[0] - 1), local])

    def _append(self, first: Array, segments: Array, capsules: Array, beams: Array) -> tuple[int, ...]:
        """Write more behind what is in use, and return where they end."""
        segments["capsules"] += self._used[2]
        segments["beams"] += self._used[3]
        parts = first[1:] + self._used[1], segments, capsules, beams
        for name, used, part in zip(_PARTS, self._used, parts, strict=True):
            table = getattr(self.tables, name)
            if used + len(part) > len(table):
                table, old = np.zeros(2 * (used + len(part)), table.dtype), table
                table[:used] = old[:used]
                self.tables = self.tables._replace(**{name: table})
            table[used : used + len(part)] = part
        return tuple(used + len(part) for used, part in zip(self._used, parts, strict=True))
