"""A random search near a free curve for a quicker one, which frees it where `descent` is stuck.

Curves are those of `durations`.
"""

import math
from typing import Any

from modsearch.kernels.compiling import inner
from modsearch.kernels.model.drives import Drive
from modsearch.kernels.motion.durations import Timer, curve_time
from modsearch.kernels.motion.workspace import IN_FULL, Workspace, copy_rows, curve_is_free, in_range, normal, uniform

# The weight of a curve's length beside its time. It calms the joints that have time to spare.
CALM = 0.01
# The search adds controls up to so many, and drops one that gains less than this share.
USUAL_CONTROLS, _WORTH_A_CONTROL = 6, 0.003
# Early in a search, a curve that is worse by up to this share is taken too. It ends within that share of the floor.
_HEAT, CLOSE_ENOUGH = 0.03, 0.004
# It tests a curve in full after at most so many changes, and in between only for the pairs that have been in the way.
_MOST_TRUST = 16
_SPEED = Drive.SPEED.value


@inner
def cost_of(timer: Timer, controls: Any, count: int, floor: float) -> tuple[float, float]:
    """What the search makes least, and the time in it. The bounds rely on no curve being sought below `floor` (s)."""
    time, spread = curve_time(timer, controls, count, 1.0), 0.0
    for k in range(count - 1):
        squared = 0.0
        for j in range(timer.mover.n):
            squared += ((controls[k + 1, j] - controls[k, j]) / timer.mover.drives[j, _SPEED]) ** 2
        spread += math.sqrt(squared)
    return (max(time, 4 * floor - 3 * time) + CALM * spread) * (1 + _WORTH_A_CONTROL * count), time


@inner
def split_control(controls: Any, count: int, k: int, copy: Any) -> None:
    """In a `copy`, put two controls in the place of number `k`. They make nearly the same curve."""
    copy_rows(controls, k, copy, k + 1, count - k)
    back, ahead = 0.5 if k == 1 else 0.25, 0.5 if k == count - 2 else 0.25
    for j in range(controls.shape[1]):
        copy[k, j] += back * (controls[k - 1, j] - controls[k, j])
        copy[k + 1, j] += ahead * (controls[k + 1, j] - controls[k, j])


@inner
def _change_joint(timer: Timer, space: Workspace, count: int) -> None:
    """Change one joint all along `space.trial`: towards going straight, or so that it swerves more or less."""
    trial, random, n = space.trial, space.random, timer.mover.n
    style = uniform(random)
    joint, other, pull = int(uniform(random) * n), int(uniform(random) * n), min(1.3 * uniform(random) ** 2, 1.0)
    size = 0.03 * 20 ** uniform(random) * space.units[other] * normal(random)
    for k in range(1, count - 1):
        # How far the motion has got here goes by the joints that need longest.
        along = across = 0.0
        for j in range(n):
            weight = ((trial[count - 1, j] - trial[0, j]) / timer.mover.drives[j, _SPEED]) ** 4
            across += weight
            along += weight * (trial[k, j] - trial[0, j]) / (trial[count - 1, j] - trial[0, j] + 1e-300)
        share = min(max(along / (across + 1e-300), 0.0), 1.0)
        for j in range(n):
            if style < 0.7 and (j == joint or style < 0.1):
                straight = trial[0, j] + share * (trial[count - 1, j] - trial[0, j])
                trial[k, j] += pull * (straight - trial[k, j]) * (1.0 if j == joint else 0.5)
            if style > 0.4 and j == other:
                trial[k, j] = in_range(timer, j, trial[k, j] + size)


@inner
def _mutate(timer: Timer, space: Workspace, controls: Any, count: int, again: int) -> tuple[int, int]:
    """Make `space.trial` a changed copy. Returns its controls, and the one that changed: `again`, if that is given."""
    trial, random, change = space.trial, space.random, space.change
    copy_rows(controls, 0, trial, 0, count)
    k, kind = again or 1 + int(uniform(random) * (count - 2)), -1.0 if again else uniform(random)
    if 0 <= kind < (0.3 if count > USUAL_CONTROLS else 0.06) and count > 3:
        copy_rows(controls, k + 1, trial, k, count - k - 1)
        k, share = k - (k == count - 2), 0.5 * (uniform(random) < 0.5) * (k < count - 2)
        for j in range(timer.mover.n):
            trial[k, j], change[j] = trial[k, j] + share * (controls[k, j] - trial[k, j]), 0.0
        return count - 1, k
    if kind > 0.9 and count < USUAL_CONTROLS:
        split_control(controls, count, k, trial)
        count, k = count + 1, k + (uniform(random) < 0.5)
    elif kind > 0.55:
        _change_joint(timer, space, count)
        return count, 0
    size, joint = 0.02 * 30 ** uniform(random), int(uniform(random) * timer.mover.n)
    pull, along, style = uniform(random) ** 2, uniform(random), uniform(random)
    for j in range(timer.mover.n):
        if again:
            change[j] *= 1.5
        elif style < 0.35:
            # Most joints have no part in the detour, and may go straight.
            between = trial[k - 1, j] + along * (trial[k + 1, j] - trial[k - 1, j])
            change[j] = pull * (between - trial[k, j]) * (style < 0.1 or j == joint or uniform(random) < 0.3)
        else:
            change[j] = size * space.units[j] * normal(random) * (j == joint or uniform(random) < (style - 0.5) * 1.5)
        trial[k, j] = in_range(timer, j, trial[k, j] + change[j])
    return count, k


@inner
def shorten(
    world: Any, margins: Any, timer: Timer, space: Workspace, controls: Any, count: int, steps: int, floor: float
) -> int:
    """Change the free curve at random, and keep what gains. Returns the number of its controls."""
    (cost, time), again = cost_of(timer, controls, count, floor), 0
    proved, unproved, trust = (count, cost, time), 0, 1
    copy_rows(controls, 0, space.proved, 0, count)
    for left in range(steps + 10 * count, -1, -1):
        is_done = not left or abs(time - floor) <= CLOSE_ENOUGH * floor
        if unproved >= (1 if is_done else trust):
            if curve_is_free(world, margins, timer, space, controls, count, IN_FULL):
                proved, trust = (count, cost, time), min(2 * trust, _MOST_TRUST)
                copy_rows(controls, 0, space.proved, 0, count)
            else:
                (count, cost, time), trust, again, is_done = proved, max(trust // 2, 1), 0, not left
                copy_rows(space.proved, 0, controls, 0, count)
            unproved = 0
        if is_done:
            break
        tried, k = _mutate(timer, space, controls, count, again)
        heat = _HEAT * max(left / (steps + 100) - 0.25, 0.0) * uniform(space.random) * (not again)
        (new, seconds), again = cost_of(timer, space.trial, tried, floor), 0
        if new < cost * (1 + heat) and curve_is_free(world, margins, timer, space, space.trial, tried, k):
            copy_rows(space.trial, 0, controls, 0, tried)
            again, count, cost, time = k * (tried == count), tried, new, seconds
            unproved += 1
    return count
