"""Ways round obstacles: a first curve from a single bend or from RRT-Connect, which is then shortened."""

import math
from typing import Any

from modsearch.kernels.compiling import entry, inner
from modsearch.kernels.model.drives import Drive
from modsearch.kernels.motion.descent import descend
from modsearch.kernels.motion.durations import Timer, allow_holding, curve_time
from modsearch.kernels.motion.program import MOST_PROGRAMMED
from modsearch.kernels.motion.shortening import cost_of, shorten
from modsearch.kernels.motion.trees import connect, round_corners, skip_corners
from modsearch.kernels.motion.workspace import (
    IN_FULL,
    Workspace,
    copy_rows,
    curve_is_free,
    in_range,
    line_is_free,
    normal,
    uniform,
)
from modsearch.kernels.simd.lanes import WIDTH

# So many bends are tried at most, and so many after the first that is free.
_BENDS, _MORE_BENDS = 60, 20
_FIRST_CELLS = 8
_SPEED = Drive.SPEED.value


@inner
def _measure_units(timer: Timer, space: Workspace, seconds: float) -> None:
    """Random changes go by how far each joint can swerve in a move of so many `seconds`."""
    mover = timer.mover
    for j in range(mover.n):
        usual = min((mover.upper[j] - mover.lower[j]) / 4, 0.3) if mover.prismatic[j] else 1.0
        space.units[j] = min(max(0.6 * seconds * mover.drives[j, _SPEED], 0.3 * usual), 1.2 * usual)


@inner
def _free_bend(world: Any, margins: Any, timer: Timer, space: Workspace, controls: Any, floor: float) -> int:
    """Try curves of one or two inner controls, ever wider, from the first control to the second. Returns how many
    controls the quickest free one has, or 0.
    """
    trial, ends, random = space.trial, space.nodes, space.random
    copy_rows(controls, 0, ends, 0, 2)
    last, found, least = _BENDS, 0, math.inf
    for attempt in range(_BENDS):
        if attempt > last:
            break
        size, count = 0.4 * 5 ** (attempt / _BENDS), 3 + attempt % 2
        copy_rows(ends, 0, trial, 0, 1)
        copy_rows(ends, 1, trial, count - 1, 1)
        for j in range(timer.mover.n):
            offset, lag = size * space.units[j] * normal(random) * (uniform(random) < 0.6), normal(random)
            for k in range(1, count - 1):
                share = k / (count - 1) + 0.2 * lag * min(size, 1.0)
                own = offset * (1 + 0.4 * normal(random))
                trial[k, j] = in_range(timer, j, ends[0, j] + share * (ends[1, j] - ends[0, j]) + own)
        if curve_is_free(world, margins, timer, space, trial, count, 0):
            cost = cost_of(timer, trial, count, floor)[0]
            if cost < least and curve_is_free(world, margins, timer, space, trial, count, IN_FULL):
                copy_rows(trial, 0, controls, 0, count)
                last, found, least = min(last, attempt + _MORE_BENDS), count, cost
    return found


@entry
def find_way(
    world: Any, margins: Any, timers: Any, space: Workspace, controls: Any, count: int, easy: bool, rounds: int,
    shakes: int, care: int, floor: float,
) -> tuple[int, float]:  # fmt: skip
    """Make the curve of `count` controls quicker, but no quicker than `floor` (s). It gets so many random `shakes`
    before it descends, with this level of `care`.

    Two controls are a move without a curve yet, for which RRT-Connect gets so many `rounds`. The arm must be held all
    the way, and if `easy` with torque to spare. Returns the number of controls, or 0 if there is no way, and the time.
    """
    timer = timers[0]
    allow_holding(timer, controls[0], controls[count - 1], easy)
    _measure_units(timer, space, floor)
    timer.fineness = _FIRST_CELLS
    if count == 2:
        line_is_free(world, margins, timer, controls[0], controls[1])  # measures the levers
        count = _free_bend(world, margins, timer, space, controls, floor)
    corners = 0 if count else connect(world, margins, timer, space, controls, rounds)
    if corners:
        corners = skip_corners(world, margins, timer, space.chords, corners, space.nodes)
        count = corners and round_corners(world, margins, timer, space, space.nodes, corners, controls)
    if not count:
        return 0, math.inf
    if shakes or count > MOST_PROGRAMMED:
        count = shorten(world, margins, timer, space, controls, count, shakes, floor)
    count, time = descend(world, margins, timer, space, controls, count, care, floor)
    # Curves are compared by one fine timing, unless that finds a posture which only just cannot be held.
    timer.fineness = WIDTH
    finer = curve_time(timer, controls, count, 1.0)
    return count, finer if finer < math.inf else time
