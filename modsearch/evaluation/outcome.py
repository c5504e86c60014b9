"""What the evaluation of some rows yields."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from modsearch.arrays import Array
from modsearch.kernels.protocol import Reason

NO_GOAL = -1
# Floats count exactly up to here, and beyond it to within this share.
EXACT_COUNTS, COUNT_ROUNDING = 2**53, 1e-9
# Assemblies by the name of a Reason in lower case, and by the number of a goal (see `Problem.goal_names`) or NO_GOAL.
Counts = Counter[tuple[str, int]]


class Band(NamedTuple):
    """The arms whose rank, the sum of their SUMS times `weights`, is at most `high`."""

    weights: Array
    high: float

    def holds(self, sums: Array) -> Array:
        """For rows of SUMS."""
        return np.asarray(sums @ self.weights <= self.high)


class Job(NamedTuple):
    """Rows to evaluate."""

    rows: Array
    cutoff: Array  # see Ranking.cutoff
    misses: int = 4  # how many of the closest failures to report
    every_goal: bool = False  # see Screen.screen
    found: Array | None = None  # if it goes on from another job, the values of the arms found there
    screen_only: bool = False  # whether arms that pass the screen are left for later, as the outcome's `rest`
    held: Array | None = None  # in a search for distinct layouts, the values of the arms that are listed so far
    band: Band | None = None  # if given, the rows are sets to be sifted, as far as this band holds them
    levels: int | None = None  # if given, a base is looked for at so many levels only, and checked at few places
    glance: tuple[int, ...] | None = None  # if given, those that are left for later must pass a glance at these cases
    defers: bool = False  # whether the cutoff is a guess, so that its one arm waits again if it looks too slow for that


class Fault(NamedTuple):
    """Why an arm is not listed, with the goal and its case if it is one goal's fault, and perhaps a sentence.

    One that is too slow has the cycle time (s) that it could at best `hope` for.
    """

    reason: Reason
    goal: int = NO_GOAL
    detail: str = ""
    case: int = -1
    hope: float = 0.0


class Finds(NamedTuple):
    """Feasible arms."""

    rows: Array  # their modules
    bases: Array  # each one's base; see `Task.base_pose`
    postures: Array  # (arms, all goals' targets, joints)
    values: Array  # (arms, Ranking.columns)
    motions: Array  # objects: None, or (samples, 1 + n) with the time and then the posture
    witnesses: Array  # objects: None, or the rows that `witnesses.py` describes
    # With several tasks, the same arms in each. Of the fields above, only the rows and the worst values then count.
    by_task: "tuple[Finds, ...]" = ()

    @property
    def each(self) -> "tuple[Finds, ...]":
        """The arms in each task, or in the only one."""
        return self.by_task or (self,)

    def take(self, chosen: Array | slice) -> "Finds":
        """Some of the arms, by index or mask."""
        return Finds._make([*(part[chosen] for part in self[:-1]), tuple(each.take(chosen) for each in self.by_task)])


def joined(finds: Sequence[Finds]) -> Finds:
    """All the arms of one or more sets."""
    *arrays, by_task = zip(*finds, strict=True)
    return Finds._make([*map(np.concatenate, arrays), tuple(map(joined, zip(*by_task, strict=True)))])


@dataclass(eq=False)
class Outcome:
    """`rejections` counts assemblies by reason and goal. `misses` are the rows that came closest to passing,
    by their `shortfalls`. `rest` are the rows that were left for another job.
    `feasible` counts arms; `finds` may have only the best of them, or on a front one arm in several postures.
    `hard_cases` has, for each arm that failed only the exact checks, the case of the dense sample at which it did.
    Arms that wait for a motion to be planned have `hopes`: for each of the `rest`, its first metric at best."""

    finds: Finds
    misses: Array
    shortfalls: Array
    rest: Array
    feasible: int = 0
    rejections: Counts = field(default_factory=Counter)
    hard_cases: tuple[int, ...] = ()
    hopes: Array = field(default_factory=lambda: np.zeros(0))

    @property
    def evaluated(self) -> int:
        """The rows that have a verdict."""
        return self.feasible + self.rejections.total()

    def merged(self, other: "Outcome") -> "Outcome":
        """Both outcomes as one."""
        arrays = (np.concatenate([getattr(self, n), getattr(other, n)]) for n in ("misses", "shortfalls", "rest"))
        finds, feasible = joined([self.finds, other.finds]), self.feasible + other.feasible
        sums = self.rejections + other.rejections, self.hard_cases + other.hard_cases
        hopes = np.concatenate([self.hopes, other.hopes])
        return Outcome(finds, next(arrays), next(arrays), next(arrays), feasible, *sums, hopes)


def closest(rows: Array, shortfalls: Array, count: int) -> tuple[Array, Array]:
    """The `count` rows of least shortfall, with those shortfalls; ties go by the rows, not by their order."""
    if len(rows) > count:
        near = shortfalls <= np.partition(shortfalls, count)[count]
        rows, shortfalls = rows[near], shortfalls[near]
    order = np.lexsort((*rows.T[::-1], shortfalls))[:count]
    return rows[order], shortfalls[order]


def whole(count: float) -> int:
    """A count of arms that was added up in floats. If it is too large to be exact, a little less."""
    return int(count if count < EXACT_COUNTS else count * (1 - COUNT_ROUNDING))


def count_verdicts(verdicts: Array, sizes: Array | None = None) -> Counts:
    """The assemblies by reason and goal, for VERDICTs on arms, or on sets of these `sizes`."""
    counts = np.bincount((verdicts["goal"] - NO_GOAL) * len(Reason) + verdicts["reason"], sizes)
    places = {code: divmod(code, len(Reason)) for code in np.flatnonzero(counts).tolist()}
    return Counter({(Reason(why).name.lower(), goal + NO_GOAL): whole(counts[k]) for k, (goal, why) in places.items()})
