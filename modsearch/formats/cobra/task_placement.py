"""The tolerance of a CoBRA `basePlacement` as a base region that lies inside it."""

import math
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from modsearch.arrays import Array
from modsearch.files.values import BadValue
from modsearch.geometry.poses import make_pose, rotation_from_rpy
from modsearch.tasks.base_region import BaseRegion
from modsearch.tasks.targets import ORIENTATION_PROJECTIONS, Target, Tolerance
from modsearch.tasks.variation import Region

_ROUNDING = 1e-9
# rad. Less freedom to tilt than this is not worth a word.
_NOTABLE_TILT = 0.02


class Placement(NamedTuple):
    """The world pose (4, 4) in the middle of `region`, and the freedoms of the tolerance that are `unused`."""

    centre: Array
    region: BaseRegion | None
    unused: list[str]


class _Limits(NamedTuple):
    """On the offset from the nominal position: along three axes, from the third, and from the origin (m)."""

    low: Array
    high: Array
    r_cyl: float
    r_sph: float


class _Fit(NamedTuple):
    """A shape inside the limits, its `middle` (3,), the halves of its bounding box, and whether it fills them."""

    kind: str
    middle: Array
    halves: Array
    whole: bool

    def rank(self) -> tuple[int, float]:
        edges = 2 * self.halves[self.halves > _ROUNDING]
        share = {"box": 1, "cylinder": math.pi / 4, "sphere": math.pi / 6}[self.kind]
        return len(edges), share * float(edges.prod())


def placement_in(target: Target) -> Placement:
    """The largest box, cylinder or sphere found in the tolerance, and every yaw. Raises `BadValue` if none fits."""
    if not target.tolerances:
        raise BadValue("the basePlacement has no tolerance, so it allows every pose, and no region is that large")
    turns = [each for each in target.tolerances if each.projection in ORIENTATION_PROJECTIONS]
    moves = [each for each in target.tolerances if each.projection not in ORIENTATION_PROJECTIONS]
    framed = sorted((each for each in moves if each.projection != "r_sph"), key=lambda each: each.projection != "r_cyl")
    axes, unused = framed[0].axes if framed else target.pose[:3, :3], []
    limits = _limits(moves, axes)
    bounded = np.isfinite(limits.high - limits.low) | np.isfinite([min(limits[2:]), min(limits[2:]), limits.r_sph])
    if not bounded.all():
        held = np.clip(0.0, limits.low, limits.high)
        limits = limits._replace(low=np.where(bounded, limits.low, held), high=np.where(bounded, limits.high, held))
        free = " or ".join(name for name, is_bounded in zip("xyz", bounded, strict=True) if not is_bounded)
        unused.append(f"move along {free}, where the tolerance has no end")
    fit = max(_fits(limits), key=_Fit.rank, default=None)
    if fit is None:
        raise BadValue("no box, cylinder or sphere was found inside the basePlacement's tolerance")
    if not fit.whole:
        unused.append(f"leave a {fit.kind} inside the tolerance")
    lower, upper = _yaw(turns, target.pose[:3, 2])
    centre = make_pose(target.pose[:3, 3] + axes @ fit.middle, target.pose[:3, :3])
    centre = centre @ make_pose(rotation=rotation_from_rpy((0, 0, (lower + upper) / 2)))
    tilts = [rotation_from_rpy(sign * _NOTABLE_TILT * axis) for axis in np.eye(2, 3) for sign in (-1, 1)]
    if Target(target.pose, tuple(turns)).met_by(np.array([centre @ make_pose(rotation=t) for t in tilts])).any():
        unused.append("tilt")
    region = _region(fit, axes)
    return Placement(centre, BaseRegion(region, (upper - lower) / 2) if region.size or upper > lower else None, unused)


def _limits(moves: Sequence[Tolerance], axes: Array) -> _Limits:
    low, high, radii = np.full(3, -math.inf), np.full(3, math.inf), {"r_cyl": math.inf, "r_sph": math.inf}
    for each in moves:
        name = each.projection
        if name in ("phi", "theta") or (name in radii and each.low > 0):
            shape = "a ring" if name in radii else "a sector"
            raise BadValue(f"the tolerance on {name} makes {shape}, and a base's region is a box, cylinder or sphere")
        direction = each.axes[:, "xyz".find(name)] @ axes
        axis = int(abs(direction).argmax())
        if name != "r_sph" and (abs(direction[axis]) < 1 - 1e-14 or (name == "r_cyl" and axis != 2)):
            raise BadValue(f"the tolerance on {name} lies askew to the others, and a base's region has one set of axes")
        if name in radii:
            radii[name] = min(radii[name], each.high)
        else:
            ends = sorted(math.copysign(1, direction[axis]) * end for end in (each.low, each.high))
            low[axis], high[axis] = max(low[axis], ends[0]), min(high[axis], ends[1])
    if (low > high).any():
        raise BadValue("the basePlacement's tolerances contradict each other")
    return _Limits(low, high, **radii)


def _fits(limits: _Limits) -> Iterator[_Fit]:
    """The largest box that is found, cylinder about the third axis, and sphere about the origin."""
    low, high, r_cyl, r_sph = limits
    room = np.minimum(-low, high)
    if box := _box(limits):
        yield box
    widest = min(r_cyl, *room[:2])
    if math.isfinite(min(r_cyl, r_sph)):
        # The largest cylinder in a sphere is 2/√3 of its radius long; a thinner one can be longer.
        half = math.sqrt(max(r_sph**2 / 3, r_sph**2 - min(widest, r_sph) ** 2)) if r_sph < math.inf else math.inf
        bottom, top = np.clip([-half, half], low[2], high[2])
        if (left := r_sph**2 - max(bottom**2, top**2)) > 0 and (radius := min(widest, math.sqrt(left))) > 0:
            whole = (bottom, top) == (low[2], high[2]) and (radius == r_cyl or (top == bottom and radius**2 >= left))
            middle, halves = np.array([0, 0, (bottom + top) / 2]), np.array([radius, radius, (top - bottom) / 2])
            yield _Fit("cylinder", middle, halves, whole)
    if r_sph < math.inf and (radius := min(r_sph, r_cyl, *room)) > 0:
        yield _Fit("sphere", np.zeros(3), np.full(3, radius), radius == r_sph)


def _box(limits: _Limits) -> _Fit | None:
    """What lies of the limits' box in the largest cube about the origin for which its corners are within the radii."""
    low, high, r_cyl, r_sph = limits

    def cut(half: float) -> Array:
        halves = np.array([half, half, half if r_sph < math.inf else math.inf])
        return np.clip([-halves, halves], low, high)

    def is_inside(half: float) -> bool:
        corner = abs(cut(half)).max(axis=0)
        return math.hypot(*corner[:2]) <= r_cyl and math.hypot(*corner) <= r_sph

    if not is_inside(0.0):
        return None
    whole = is_inside(math.inf)
    inside, outside = (math.inf, math.inf) if whole else (0.0, r_sph if r_sph < math.inf else r_cyl)
    for _ in range(0 if whole else 60):
        half = (inside + outside) / 2
        inside, outside = (half, outside) if is_inside(half) else (inside, half)
    ends = cut(inside)
    return _Fit("box", ends.mean(axis=0), (ends[1] - ends[0]) / 2, whole or r_sph == 0)


def _region(fit: _Fit, axes: Array) -> Region:
    x, y, z = fit.halves.tolist()
    if fit.kind == "cylinder":
        return Region("cylinder", (x, 2 * z), axes)
    if fit.kind == "sphere":
        return Region("sphere", (x,), axes)
    return Region("box", (2 * x, 2 * y, 2 * z), axes) if max(x, y, z) > _ROUNDING else Region("point")


def _yaw(turns: Sequence[Tolerance], axis: Array) -> tuple[float, float]:
    """The widest interval of turns (rad) about the world direction `axis` that the tolerances allow."""
    lower, upper, least = -math.pi, math.pi, 0.0
    for each in turns:
        if each.projection == "Theta_R":
            lower, upper, least = max(lower, -each.high), min(upper, each.high), max(least, each.low)
        elif abs(share := float(axis @ each.axes[:, "xyz".index(each.projection[-1])])) > _ROUNDING:
            ends = sorted((each.low / share, each.high / share))
            lower, upper = max(lower, ends[0]), min(upper, ends[1])
        elif not each.low <= 0 <= each.high:
            lower = math.inf
    if least:
        lower, upper = max((max(lower, least), upper), (lower, min(upper, -least)), key=lambda ends: ends[1] - ends[0])
    if lower > upper:
        raise BadValue("no turn about the base's z axis meets the basePlacement's tolerance, and a base does not tilt")
    return lower, upper
