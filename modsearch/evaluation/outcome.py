"""What the examination of some rows yields."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from modsearch.arrays import Array

# Why an assembly is not listed, numbered as in the kernel. RANKING: it could no longer enter the ranking.
REASONS = ("feasible", "open", "no_posture", "torque", "require", "collision", "path", "reach", "motion", "ranking")
MOTION, RANKING = REASONS.index("motion"), REASONS.index("ranking")
NO_GOAL = -1


class Finds(NamedTuple):
    """Feasible arms: `rows`, the number of each one's base pose, `postures` (arms, all goals' targets, joints),
    `figures` (arms, columns), and `motions`, objects that are None or (samples, 1 + n): time, then posture."""

    rows: Array
    bases: Array
    postures: Array
    figures: Array
    motions: Array

    def take(self, chosen: Array | slice) -> "Finds":
        """Some of the arms, by index or mask."""
        return Finds._make(part[chosen] for part in self)


def joined(finds: Sequence[Finds]) -> Finds:
    """All the arms of one or more sets."""
    return Finds._make(np.concatenate(parts) for parts in zip(*finds, strict=True))


@dataclass(eq=False)
class Outcome:
    """`rejections` counts assemblies by reason and goal. `misses` are the rows that came closest to passing,
    by their `shortfalls`. `rest` are the rows that were left for another job.
    `feasible` counts arms; `finds` may have only the best of them, or on a front one arm in several postures."""

    finds: Finds
    misses: Array
    shortfalls: Array
    rest: Array
    feasible: int = 0
    rejections: Counter[tuple[str, int]] = field(default_factory=Counter)

    @property
    def examined(self) -> int:
        """The rows that have a verdict."""
        return self.feasible + self.rejections.total()


def closest(rows: Array, shortfalls: Array, count: int) -> tuple[Array, Array]:
    """The `count` rows of least shortfall, with those shortfalls; ties go by the rows, not by their order."""
    if len(rows) > count:
        near = shortfalls <= np.partition(shortfalls, count)[count]
        rows, shortfalls = rows[near], shortfalls[near]
    order = np.lexsort((*rows.T[::-1], shortfalls))[:count]
    return rows[order], shortfalls[order]
