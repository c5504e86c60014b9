"""The records that compiled code works on. Units are SI, and the world's frame is that of the arm's base.

A pose is 12 numbers: its x, y and z axes, then its origin.
"""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from modsearch.arrays import Array
from modsearch.kernels.simd.lanes import WIDTH
from modsearch.space.options import MAX_DOF

Record = Any

MAX_TOLERANCES = 16
MAX_BEAMS = 96
MAX_CAPSULES = 96
POOL_SIZE = 256
START_ROWS = 1024
# Stands for an unlimited figure, since infinity would turn into NaN.
HUGE = 1e18
# rad. More than this between two neighbouring targets of a path is a jump in posture.
MAX_PATH_STEP = 0.2

# Why an assembly is not listed. OPEN: it passed the screens, and coal has the last word.
FEASIBLE, OPEN, NO_POSTURE, TORQUE, REQUIRE, COLLISION, PATH, REACH = range(8)

# The metrics that depend on the posture, in the order of `State.value`.
POSTURE_METRICS = (
    "force", "force_along", "spare_payload", "stiffness", "stiffness_along", "deflection", "stiffness_mismatch"
)  # fmt: skip
FORCE, FORCE_ALONG, SPARE_PAYLOAD, STIFFNESS, STIFFNESS_ALONG, DEFLECTION, MISMATCH = range(7)
METRICS = len(POSTURE_METRICS)

# Kinds of tolerance. Those from TURN_BALL on limit the orientation.
BALL, DISC, SLAB, SHELL, TUBE, POLAR, AZIMUTH, TURN_BALL, TURN_SHELL, TURN_SLAB, TILT = range(11)
BOX, CYLINDER, SPHERE = range(3)


def record(**fields: Any) -> np.dtype:
    """A structured type; a field is a type, or a type and its shape."""
    return np.dtype([(k, v[0], v[1:]) if isinstance(v, tuple) else (k, v) for k, v in fields.items()], align=True)


def flat_pose(pose: Array) -> Array:
    """The 12 numbers of a 4×4 pose."""
    return pose[:3].T.ravel()


f4, f8, i8 = np.float32, np.float64, np.int64

# A rigid stretch of a module, with the joint at its end if there is one. `moment` is mass times centre.
SEGMENT = record(
    end=(f8, 12), mass=f8, moment=(f8, 3), capsules=(i8, 2), beams=(i8, 2),
    prismatic=i8, lower=f8, upper=f8, torque=f8, spring=f8,
)  # fmt: skip

# Two line segments with radii: one capsule around a shape, and one inside it (radius -1 if there is none).
CAPSULE = record(ends=(f8, 12), outer=f8, inner=f8, half_length=f8, link=i8, parent=i8, child=i8)

# A tube's middle, its direction, and its compliances about the middle: along, across, in torsion, in bending.
BEAM = record(middle=(f8, 3), axis=(f8, 3), give=(f8, 4), link=i8)

# `size` is half the edges; or radius, radius and half the length. A mesh is a box that is not `solid`.
OBSTACLE = record(kind=i8, solid=i8, pose=(f8, 12), size=(f8, 3))

# A quantity that must be within `half` of `middle`. `axes` has the tolerance's own direction as its z. Margins
# are shares of `edge`, the target's narrowest half-width, lest a wide tolerance's margin swallow a narrow one that lies
# at its end. A `fence` is wide or belongs to another nominal pose, so its middle means nothing.
TOLERANCE = record(kind=i8, middle=f8, half=f8, edge=f8, fence=i8, nominal=(f8, 12), axes=(f8, 9), centre=(f8, 3))

# `plain`: a ball around the position, and perhaps one around the orientation. `slack` is the tolerance as an
# angle, `freedom` the directions that it leaves free. A path is screened at its `key` targets. A pose that meets
# it is within `distance`, `angle` and `tilt` of `pose`.
TARGET = record(
    pose=(f8, 12), tolerances=(i8, 2), plain=i8, freedom=i8, slack=f8, key=i8, distance=f8, angle=f8, tilt=f8
)

# `wanted` is W of the wanted stiffness W Wᵀ, by columns, of which `wanted_rank` are not zero.
GOAL = record(
    targets=(i8, 2), gravity=(f8, 3), payload=f8, payload_com=(f8, 3), force=(f8, 3), moment=(f8, 3),
    direction=(f8, 3), in_tool=i8, wanted=(f8, 9), wanted_rank=i8,
)  # fmt: skip

# `needed` has a bit for each metric that the screen must compute, `known` for each that the task defines.
# `limit` is each metric's worst allowed value, or 0 for none; `rank` the one to make best, or -1.
SETTINGS = record(
    needed=i8, known=i8, limit=(f8, METRICS), rank=i8, collisions=i8, skip_adjacent=i8, skip_jointed=i8, margin=f8,
)  # fmt: skip

_N = MAX_DOF

# Link 0 is fixed to the world. `key` names the kinematics, and `scale` is the length that weighs 1 rad.
# `hindrance` grows from 1 with the share of their turn that joints lack, since limits strand a descent.
ARM = record(
    n=i8, key=np.uint64, scale=f8, hindrance=f8, prismatic=(i8, _N), lower=(f8, _N), upper=(f8, _N), torque=(f8, _N),
    spring=(f8, _N), mass=(f8, _N + 1), moment=(f8, 3 * _N + 3),
    shells=i8, wrists=(f8, 9),
    beam_count=i8, beams=(BEAM, MAX_BEAMS), capsule_count=i8, capsules=(CAPSULE, MAX_CAPSULES),
)  # fmt: skip

AIM = record(settings=SETTINGS, goal=GOAL, target=TARGET, tolerance_count=i8, tolerances=(TOLERANCE, MAX_TOLERANCES))


def _state(number: type, width: int) -> np.dtype:
    def rows(*shape: int) -> tuple[Any, ...]:
        return number, *shape, width

    return record(
        q=rows(_N), proposed=rows(_N), found=rows(_N), held=rows(_N),
        x=rows(_N + 2, 3), y=rows(_N + 2, 3), z=rows(_N + 2, 3), origin=rows(_N + 2, 3),
        linear=rows(_N, 3), angular=rows(_N, 3), spare=rows(2 * _N),
        weight=rows(MAX_TOLERANCES), ratio=rows(MAX_TOLERANCES), error=rows(2, 3), shells=rows(9),
        cost=rows(1), worst=rows(1), allowance=rows(1), caution=rows(1),
        value=rows(METRICS), score=rows(1), torque_margin=rows(1), require_margin=rows(1),
        outer_gap=rows(1), inner_gap=rows(1), merit=rows(1), reason=rows(1),
        before=rows(_N), standing=rows(2),
        ends=rows(4 * MAX_CAPSULES, 3),
        place=(number, 12 * _N + 12), limits=(number, 4 * _N),
    )  # fmt: skip


# Postures for one goal. A merit is a score if the posture passes, and else a negative margin.
POOL = record(count=i8, q=(f4, POOL_SIZE * _N), merit=(f4, POOL_SIZE), reason=(i8, POOL_SIZE))

# `written` counts the numbers put in the ring of remembered postures.
WORK = record(
    fast=_state(f4, WIDTH), exact=_state(f8, 1), arm=ARM, aim=AIM, pool=POOL,
    figures=(f8, METRICS + 1), start_only=i8, written=i8,
)  # fmt: skip

# Postures remembered by kinematics, target and round; they lie in a ring buffer from `position` on.
MEMO = record(key=np.uint64, position=i8, count=np.int32, gap=f4)


class Tables(NamedTuple):
    """A problem as arrays. Module `m` has the segments from `first_segment[m]` up to that of `m + 1`.

    Goals, targets, tolerances and obstacles have one row for each base pose. `starts` (rows · MAX_DOF, WIDTH) is
    uniform from 0 to 1.
    """

    first_segment: Array
    segments: Array
    capsules: Array
    beams: Array
    goals: Array
    targets: Array
    tolerances: Array
    obstacles: Array
    starts: Array
    memo: Array
    ring: Array


# One arm's outcome. `shortfall` says how far a failing arm is from passing.
VERDICT = record(reason=np.int16, base=np.int16, goal=np.int32, shortfall=f4)


class Screened(NamedTuple):
    """A verdict for every row; `postures` (·, targets, joints) and `figures` for those that passed, in order.

    `figures` holds the posture metrics at the worst goal, then the score by which the postures were chosen.
    """

    verdicts: Array
    postures: Array
    figures: Array


class Postures(NamedTuple):
    """The postures `starts` (k, joints) that pass the screens at a goal's first target, best first.

    `follow(k)` gives that one's postures at all targets and their figures, or None if it fails on the way. If there
    is no start, `fault` says why. `closest` (joints,) is the best posture that meets the first target, if any.
    """

    starts: Array
    follow: Callable[[int], tuple[Array, Array] | None]
    fault: int
    closest: Array | None
