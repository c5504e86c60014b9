"""From a row of module numbers to an arm, and from a goal's number to what the arm aims at."""

import math
from typing import Any

import numpy as np

from modsearch.kernels.compiling import inlined, inner
from modsearch.kernels.model.placing import close_link, mark_tool, place_capsule
from modsearch.kernels.model.standard_frames import standardise_frames
from modsearch.kernels.model.work import MAX_CAPSULES, Aim, Arm, Work
from modsearch.kernels.scalar_poses import (
    IDENTITY,
    carried,
    composed,
    length,
    plus,
    point_at,
    pose_at,
    put_point,
    put_pose,
)
from modsearch.kernels.simd.algebra import TURN

# The search sees placements on this grid, so that equal kinematics are equal to the last bit.
_GRID = 2.0**22
# Starts for a prismatic joint without limits are this far apart (m).
_OPEN_TRAVEL = 2.0


@inlined
def mixed(key: Any, number: int) -> Any:
    """A 64-bit hash with one more number in it."""
    key = (key ^ np.uint64(number)) * np.uint64(0x9E3779B97F4A7C15)
    return key ^ (key >> np.uint64(29))


@inner
def build_arm(first_segment: Any, segments: Any, row: Any, work: Work) -> None:
    """Fill in the arm's kinematics, limits and masses. `row` ends with -1."""
    arm = work.arm
    n, place = 0, 0
    pose, mass, moment = IDENTITY, 0.0, (0.0, 0.0, 0.0)
    while row[place] >= 0:
        last = first_segment[row[place] + 1] - 1
        for number in range(first_segment[row[place]], last + 1):
            segment = segments[number]
            mass += segment.mass
            moment = plus(moment, carried(pose, point_at(segment.moment, 0), segment.mass), 1.0)
            pose = composed(pose, pose_at(segment.end, 0))
            if number < last or row[place + 1] < 0:
                put_pose(work.exact.place, 12 * n, pose)
                put_point(arm.moment, 3 * n, moment)
                arm.mass[n] = mass
            if number < last:
                arm.prismatic[n], arm.torque[n], arm.compliance[n] = (
                    segment.prismatic,
                    segment.torque,
                    segment.compliance,
                )
                arm.lower[n], arm.upper[n] = segment.lower, segment.upper
                arm.levels[n + 1] = arm.levels[n] + 1 - segment.virtual
                pose, mass, moment = IDENTITY, 0.0, (0.0, 0.0, 0.0)
                n += 1
        place += 1
    arm.n, arm.shells = n, 0
    arm.beam_count = arm.connector_count = arm.capsule_count = -1
    if work.aim.settings.standard_frames:
        standardise_frames(work)
    _finish_kinematics(work)
    if work.aim.settings.gravity:
        _allow_for_twins(first_segment, segments, row, place, work)


@inlined
def _allow_for_twins(first_segment: Any, segments: Any, row: Any, count: int, work: Work) -> None:
    """Add to each joint's torque the most by which the weight of any twins beyond it can differ from the stand-ins'.

    Going inwards, `lever` bounds the difference in first moment about the present frame by the triangle inequality.
    """
    arm, joint, mass, lever = work.arm, work.arm.n, 0.0, 0.0
    for place in range(count - 1, -1, -1):
        first, last = first_segment[row[place]], first_segment[row[place] + 1] - 1
        for number in range(last, first - 1, -1):
            segment = segments[number]
            if number < last:
                joint -= 1
                arm.torque[joint] += work.aim.settings.gravity * (mass if segment.prismatic else lever)
                lever += mass * min(max(-segment.lower, segment.upper), 1e9) * segment.prismatic
            lever += mass * length(point_at(segment.end, 9)) + segment.spread[1]
            mass += segment.spread[0]


@inlined
def _finish_kinematics(work: Work) -> None:
    arm, fast = work.arm, work.fast
    key, reach, arm.hindrance = np.uint64(arm.n), 0.0, 1.0
    slides = turns = 0.0
    for link in range(arm.n + 1):
        digest = 0
        for k in range(12):
            steps = np.rint(work.exact.place[12 * link + k] * _GRID)
            fast.place[12 * link + k] = steps / _GRID
            digest += int(steps) * _PRIMES[k]
        key = mixed(key, digest)
        if link:
            reach += length(point_at(fast.place, 12 * link + 9))
    for j in range(arm.n):
        lower, upper = arm.lower[j], arm.upper[j]
        span = min(upper - lower, _OPEN_TRAVEL if arm.prismatic[j] and upper - lower == math.inf else math.inf)
        if arm.prismatic[j]:
            reach += span
        else:
            span = min(span, TURN)
        if arm.levels[j + 1] == arm.levels[j]:
            slides, turns = (slides + span, turns) if arm.prismatic[j] else (slides, turns + span)
            arm.hindrance += 0.2
        else:
            arm.hindrance += 0.3 if arm.prismatic[j] else 1 - span / TURN
        middle = min(max(0.0, lower + span / 2), upper - span / 2)
        for k, value in enumerate((lower, upper, middle, span)):
            fast.limits[4 * j + k] = work.exact.limits[4 * j + k] = value
        digest = int(max(lower, -1e6) * _GRID) * _PRIMES[0] + int(min(upper, 1e6) * _GRID) * _PRIMES[1]
        key = mixed(key, digest + arm.prismatic[j])
    arm.key, arm.scale = key, max(0.25 * reach, 1e-3)
    arm.slack = slides / arm.scale + turns


_PRIMES = np.random.default_rng(1).integers(2**61, 2**62, 12) | 1


@inner
def add_shapes(first_segment: Any, segments: Any, capsules: Any, row: Any, arm: Arm) -> None:
    """Fill in the arm's capsules, which few arms get far enough to need."""
    link, place, pose = 0, 0, IDENTITY
    arm.capsule_count = arm.carried_count = arm.touches = before_tool = 0
    while row[place] >= 0:
        before_tool = arm.capsule_count
        last = first_segment[row[place] + 1] - 1
        for number in range(first_segment[row[place]], last + 1):
            segment = segments[number]
            for k in range(segment.capsules[0], segment.capsules[1]):
                if arm.capsule_count < MAX_CAPSULES:
                    arm.capsules[arm.capsule_count] = capsules[k]
                    place_capsule(arm, arm.capsules[arm.capsule_count], pose, link)
                arm.capsule_count += 1
            pose = composed(pose, pose_at(segment.end, 0))
            if number < last:
                close_link(arm, pose, link)
                link, pose = link + 1, IDENTITY
        place += 1
    mark_tool(arm, before_tool)


@inner
def take_aim(targets: Any, tolerances: Any, base: int, number: int, aim: Aim) -> None:
    """Aim at target `number`, as the arm mounted at base pose `base` sees it."""
    aim.target = targets[base, number]
    first = aim.target.tolerances[0]
    aim.tolerance_count = aim.target.tolerances[1] - first
    for k in range(aim.tolerance_count):
        aim.tolerances[k] = tolerances[base, first + k]
