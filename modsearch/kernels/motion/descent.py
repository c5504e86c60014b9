"""Making a free curve quicker along its gradients, with a quadratic program for each step. See docs/motion.md."""

import math
from typing import Any

from modsearch.kernels.compiling import inlined, inner
from modsearch.kernels.model.drives import Drive
from modsearch.kernels.motion.contacts import add_contacts
from modsearch.kernels.motion.drive_limits import add_drive_limits
from modsearch.kernels.motion.durations import Timer
from modsearch.kernels.motion.program import MOST_PROGRAMMED, clear, solve
from modsearch.kernels.motion.shortening import CALM, CLOSE_ENOUGH, USUAL_CONTROLS, cost_of, split_control
from modsearch.kernels.motion.workspace import IN_FULL, Workspace, copy_rows, curve_is_free, in_range

_MOST_STEPS = 30
# By its level of care, a descent has at least so many controls, and so many cells a piece. It ends after so many
# steps in a row that gain less than this share. On few cells it learns to turn sharply between them.
_CARE = ((4, 5, 2, 0.025), (5, 8, 3, 0.004), (6, 16, 3, 0.003))
# The reach scales a step. It is so large at first and at most, and grows by this factor after a whole step.
_REACH, _MOST_REACH, _GROWTH = 2.0, 12.0, 1.7
# m. At a reach of 1, the room that is kept for what the first order does not foresee.
_ROOM = 0.003
# The shares by which a step may raise the cost, since it may have to make room, and by which one control less may.
_SETBACK, _WORTH_A_MERGER = 0.002, 0.05
# The first test in full comes after so many changes; see `shortening`.
_TRUST = 4
_SPEED = Drive.SPEED.value


@inner
def _aim(timer: Timer, space: Workspace, controls: Any, count: int, time: float, reach: float) -> None:
    """Give the program the step that no limit holds back: it speeds up every node, and pulls the curve taut."""
    program, n, x = space.program, timer.mover.n, timer.squares
    for k in range(len(program.step)):
        program.step[k], program.step_ease[k] = 0.0, reach * space.units[k % n] ** 2
    for k in range(count - 1):
        squared = 1e-12
        for j in range(n):
            squared += ((controls[k + 1, j] - controls[k, j]) / timer.mover.drives[j, _SPEED]) ** 2
        for j in range(n):
            pull = (controls[k + 1, j] - controls[k, j]) / timer.mover.drives[j, _SPEED] ** 2 / math.sqrt(squared)
            pull *= CALM / time * program.step_ease[j]
            if k:
                program.step[(k - 1) * n + j] += pull
            if k < count - 2:
                program.step[k * n + j] -= pull
    gain = reach / (reach + 0.6)
    program.gains[timer.cells] = program.gain_ease[timer.cells] = 0.0
    for k in range(1, timer.cells):
        speed, share = math.sqrt(x[k]), 0.0  # of the time, that which this node's speed decides
        for other in (k - 1, k + 1):
            share += 2 * abs(timer.nodes[other] - timer.nodes[k]) * speed / (speed + math.sqrt(x[other])) ** 2 / time
        program.gains[k], program.gain_ease[k] = gain, 2 * gain / share


@inlined
def _take_step(
    world: Any, margins: Any, timer: Timer, space: Workspace, controls: Any, count: int, floor: float, cost: float,
    time: float,
) -> tuple[float, float]:  # fmt: skip
    """Go as much of the program's step as seems free and gains. Returns that share, or 0, and the new time."""
    trial, n, share = space.trial, timer.mover.n, 1.0
    copy_rows(controls, 0, trial, 0, count)
    for _ in range(3):
        for k in range(1, count - 1):
            for j in range(n):
                trial[k, j] = in_range(timer, j, controls[k, j] + share * space.program.step[(k - 1) * n + j])
        new, seconds = cost_of(timer, trial, count, floor)
        if seconds < (1 - CLOSE_ENOUGH) * floor:
            share *= (time - floor) / (time - seconds)
        elif new < cost * (1 + _SETBACK) and curve_is_free(world, margins, timer, space, trial, count, 0):
            copy_rows(trial, 0, controls, 0, count)
            return share, seconds
        else:
            share *= 0.4
    return 0.0, time


@inlined
def _thin(world: Any, margins: Any, timer: Timer, space: Workspace, controls: Any, count: int, floor: float) -> int:
    """Merge neighbouring controls where that costs little. Returns how many are left."""
    trial, cost, k = space.trial, cost_of(timer, controls, count, floor)[0], 1
    while k < count - 2 and count > USUAL_CONTROLS:
        copy_rows(controls, 0, trial, 0, k)
        copy_rows(controls, k + 1, trial, k, count - k - 1)
        for j in range(timer.mover.n):
            trial[k, j] = (controls[k, j] + controls[k + 1, j]) / 2
        if curve_is_free(world, margins, timer, space, trial, count - 1, k):
            new = cost_of(timer, trial, count - 1, floor)[0]
            if new < cost * (1 + _WORTH_A_MERGER):
                count, cost = count - 1, new
                copy_rows(trial, 0, controls, 0, count)
        k += 1
    return count


@inlined
def _sharpest(controls: Any, count: int) -> int:
    best, most = 1, 0.0
    for k in range(1, count - 1):
        squared = 0.0
        for j in range(controls.shape[1]):
            squared += (controls[k - 1, j] - 2 * controls[k, j] + controls[k + 1, j]) ** 2
        best, most = (k, squared) if squared > most else (best, most)
    return best


@inner
def descend(
    world: Any, margins: Any, timer: Timer, space: Workspace, controls: Any, count: int, care: int, floor: float
) -> tuple[int, float]:
    """From this free curve, with this level of `care`. Returns how many controls the best one has, and its time."""
    program, reach, idle, trust = space.program, _REACH, 0, _TRUST
    fewest, timer.fineness, most_idle, least_gain = _CARE[care]
    proved, unproved = (count, *cost_of(timer, controls, count, floor)), 0
    copy_rows(controls, 0, space.proved, 0, count)
    while count < fewest and proved[2] - floor > CLOSE_ENOUGH * floor:
        copy_rows(controls, 0, space.trial, 0, count)
        split_control(space.trial, count, _sharpest(space.trial, count), controls)
        count, unproved = count + 1, 1
    for left in range(_MOST_STEPS, -1, -1):
        if count > USUAL_CONTROLS and left and left % 3 == 0:
            count, unproved = _thin(world, margins, timer, space, controls, count, floor), unproved + 1
        cost, time = cost_of(timer, controls, count, floor)
        is_done = not (left and CLOSE_ENOUGH * floor < time - floor < math.inf)
        is_done |= idle >= most_idle or count > MOST_PROGRAMMED
        if unproved >= (1 if is_done else trust):
            if curve_is_free(world, margins, timer, space, controls, count, IN_FULL):
                trust = 2 * trust
                if cost < proved[1]:
                    proved = count, cost, time
                    copy_rows(controls, 0, space.proved, 0, count)
            else:
                count, trust, reach, idle, is_done = proved[0], max(trust // 2, 1), 0.7 * reach, 0, not left
                copy_rows(space.proved, 0, controls, 0, count)
            (cost, time), unproved = cost_of(timer, controls, count, floor), 0
        if is_done or count > MOST_PROGRAMMED or not floor < time < math.inf:
            break
        clear(program, count, timer.mover.n)
        add_contacts(world, margins, program, controls, count, space.suspects[0], _ROOM * math.sqrt(reach))
        add_drive_limits(timer, program, controls, count)
        _aim(timer, space, controls, count, time, reach)
        solve(program)
        share, seconds = _take_step(world, margins, timer, space, controls, count, floor, cost, time)
        reach = min(reach * (_GROWTH if share == 1 else max(share, 0.09) ** 0.7), _MOST_REACH)
        unproved, idle = unproved + (share > 0), (idle + 1) * (seconds > time * (1 - least_gain))
    copy_rows(space.proved, 0, controls, 0, proved[0])
    return proved[0], proved[2]
