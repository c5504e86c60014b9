"""What a screen is. The compiled one and its Pinocchio twin both answer these questions in these terms."""

import math
from collections.abc import Callable, Sequence
from enum import IntEnum
from typing import Any, NamedTuple, Protocol, cast

import numpy as np

from modsearch.arrays import Array
from modsearch.metrics.registry import BUILT_IN, SCORE, SCREEN_COLUMNS

# rad. More than this between two neighbouring targets of a path is a jump in posture.
MAX_PATH_STEP = 0.2
# The most isolated postures in which an arm meets a pose.
MOST_BRANCHES = 16
# In a motion of more stops, postures are not moved to suit their neighbours. That could not be interrupted in time.
MOST_CONNECTED = 32
# The most elastic beams in one arm.
MAX_BEAMS = 96
# Of so many joints with backlash every corner is tried. Each further one adds all that its play can.
MOST_EXACT_PLAYS = 10
# A direction in which the tool moves less than this share of the arm's size per radian is lost.
SINGULAR_SHARE = 1e-6
ORDINARY_POSTURES = 3
# Shares of a region this close count as equal.
SHARE_ROUNDING = 1e-8


class Reason(IntEnum):
    """What became of an arm, or of a posture. Of several faults, the one that stands later here is reported."""

    FEASIBLE = 0
    OPEN = 1  # It passed the screen, and the exact checks have the last word.
    NO_POSTURE = 2  # None was found that meets the tolerance.
    TORQUE = 3
    CONNECTOR = 4  # One is loaded past its rating.
    REQUIRE = 5
    COLLISION = 6
    PATH = 7  # The path cannot be followed without a jump.
    REACH = 8  # Proven out of reach.
    MOTION = 9
    RANKING = 10  # Proven, by its sums, unable to enter the ranking.
    OUTSCORED = 11  # The postures that were found cannot enter the ranking. Others might.
    CONFIRMATION = 12  # It failed the last check, on Pinocchio.


# The place of each metric of posture, and of the score, in a row of values: `Slot.force`, `Slot.score`.
Slot = cast(Any, IntEnum)("Slot", SCREEN_COLUMNS, start=0, module=__name__)
SLOTS = len(Slot)


def slot_bits(*names: str) -> int:
    """A set of slots as an integer, with bit `k` for slot `k`."""
    return sum(1 << Slot[name] for name in set(names))


LOWER_IS_BETTER = slot_bits(*(n for n in SCREEN_COLUMNS if n != SCORE and not BUILT_IN[n].higher_is_better))

VERDICT = np.dtype(
    [
        ("reason", np.int16),  # a Reason
        ("base", np.int64),  # the base that it holds for; see `Task.base_pose`
        ("goal", np.int32),  # the number of the goal that failed
        ("shortfall", np.float32),  # how far a failing arm is from passing: up to 1 for each goal
    ],
    align=True,
)


class Cells(NamedTuple):
    """For each row, the places from `low` to `high` (rows, 4) in the region of base number `base`."""

    base: int
    low: Array
    high: Array


class Screened(NamedTuple):
    """A VERDICT for every row; `postures` (·, targets, joints) and `values` (·, SLOTS) for those that passed.

    Here and in `Followed`, a metric on request that nothing asks for is NaN.
    """

    verdicts: Array
    postures: Array
    values: Array


class Followed(NamedTuple):
    """One way to do a goal."""

    q: Array  # the postures at its targets, (targets, joints)
    values: Array  # the worst over them, (SLOTS,)
    worst_at: Array  # the target at which each is worst, (SLOTS,)
    close_calls: Array  # the targets that the screen could not show to be free of collision


class Postures(NamedTuple):
    """The postures `starts` (k, joints) that pass the screen at a goal's first target, best first.

    `follow(k)` carries that one through all `targets` of the goal, or gives None if it fails on the way. If there
    is no start, `fault` says why. `closest` (joints,) is the best posture that meets the first target, if any.
    `steer(k)` follows as well, but uses joints to spare to dodge what would stop it; it is None without such joints.
    """

    starts: Array
    follow: Callable[[int], Followed | None]
    fault: Reason
    closest: Array | None
    targets: int
    steer: Callable[[int], Followed | None] | None = None


class Near(NamedTuple):
    """Postures about `size` (rad) from the `starts` (n,), which each goal has; only the `movable` goals get any."""

    starts: dict[int, Array]
    movable: list[int]
    size: float


class Screen(Protocol):
    """Finds postures for arms, which come as rows; see `robot/numbering.py`."""

    def screen(
        self, rows: Array, *, to_beat: float = -math.inf, every_goal: bool = False, coverage: float = 0.0,
        goes_on: bool = False, cells: Cells | None = None,
    ) -> Screened:  # fmt: skip
        """A verdict on each row, with one posture per target and the values at the worst goal if it passes.

        An arm whose score cannot reach `to_beat` need not be given its best postures. With `every_goal` an arm's
        goals are all tried, which makes its shortfall say more. Of cases that may be missed, an arm must do the share
        that the task requires, and is OUTSCORED if it does less than `coverage`; if it passes, its shortfall is the
        share that it missed. If the call `goes_on`, the verdicts are as if these rows had come with the last call's.
        With `cells`, each arm stands in its own, and else at the best of the task's base poses.
        """

    def postures(self, row: Array, base: int, goal: int, *, few: bool = False, given: Array | None = None) -> Postures:
        """All that can be found for one arm, at one `base`, for one goal; or a `few`; or the `given` that pass."""

    def motion_bounds(self, rows: Array, base: int, stops: tuple[int, ...], to_beat: float) -> Array:
        """The least time (s) and energy (J) of each arm's moves through these goals (rows, 2), at the `base`.

        A time above `to_beat` need not be the highest known.
        """

    def connected(self, row: Array, base: int, stops: tuple[int, ...], near: Near | None = None) -> dict[int, Array]:
        """For those of these goals at which the arm has joints to spare, postures (·, joints) that make short moves."""


def ordinary_angles(joints: int) -> Array:
    """Postures (ORDINARY_POSTURES, joints) that tell what an arm can do away from its singularities."""
    return np.random.default_rng(0).uniform(-3, 3, (ORDINARY_POSTURES, joints))


def passes(reason: Any) -> Any:
    """Whether a reason, or each in an array, is no fault."""
    return (reason == Reason.FEASIBLE.value) | (reason == Reason.OPEN.value)


def worst_values(by_goal: Sequence[Array] | Array) -> Array:
    """The worst of rows of values (·, SLOTS), slot by slot."""
    table = np.reshape(by_goal, (-1, SLOTS))
    lower_is_better = LOWER_IS_BETTER >> np.arange(SLOTS) & 1
    return np.where(lower_is_better, table.max(axis=0, initial=0.0), table.min(axis=0, initial=math.inf))
