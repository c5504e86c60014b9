"""Packing toleranced poses for compiled code."""

import math
from functools import cache, partial
from typing import Any

import numpy as np

from modsearch.arrays import Array
from modsearch.errors import ModsearchError
from modsearch.geometry.poses import inverse, make_pose, moved_points
from modsearch.kernels.model.goals import PackedTarget, PackedTolerance, ToleranceKind
from modsearch.kernels.model.tables import flat_pose
from modsearch.kernels.model.work import MAX_TOLERANCES
from modsearch.tasks.cases import TargetTree, origins_of
from modsearch.tasks.targets import ORIENTATION_PROJECTIONS, SLACK, Target, Tolerance, rotation_vectors
from modsearch.tasks.task import Goal, Task

# A projection's kind where its interval starts at zero, its kind otherwise, and its whole range.
_KINDS = {
    "r_sph": (ToleranceKind.BALL, ToleranceKind.SHELL, (0, math.inf)),
    "r_cyl": (ToleranceKind.DISC, ToleranceKind.TUBE, (0, math.inf)),
    "theta": (ToleranceKind.POLAR, ToleranceKind.POLAR, (0, math.pi)),
    "phi": (ToleranceKind.AZIMUTH, ToleranceKind.AZIMUTH, (-math.pi, math.pi)),
    "Theta_R": (ToleranceKind.TURN_BALL, ToleranceKind.TURN_SHELL, (0, math.pi)),
    "tilt": (ToleranceKind.TILT, ToleranceKind.TILT, (0, math.pi)),
    **dict.fromkeys("xyz", (ToleranceKind.SLAB, ToleranceKind.SLAB, (-math.inf, math.inf))),
    **dict.fromkeys(("N_x", "N_y", "N_z"), (ToleranceKind.TURN_SLAB, ToleranceKind.TURN_SLAB, (-math.pi, math.pi))),
}
_DIRECTIONS_HELD = {ToleranceKind.BALL: 3, ToleranceKind.TURN_BALL: 3, ToleranceKind.DISC: 2, ToleranceKind.TILT: 2}
# m to a rad, where there is no arm to give its own scale.
_LEVER = 0.3
# A path is screened at targets about this far apart (rad, or m over _LEVER), and checked at all of them.
_KEY_SPACING = 0.016
_MOST_KEY_SPURS = 96
# m. The middle of a wider interval is no place to aim for.
_WIDE = 0.2
# An open-ended interval is searched this far (m) from its one end.
_OPEN_WIDTH = 100.0


def pack_targets(task: Task) -> tuple[Array, Array]:
    """Targets (bases, all goals' targets) and their tolerances (bases, ·), as each base pose sees them."""
    rows = []
    for base in task.bases:
        pack_one = cache(partial(_pack_target, into=inverse(base)))
        parts = [_pack_goal(goal, inverse(base), pack_one) for goal in task.goals]
        targets = np.concatenate(
            [np.zeros(0, PackedTarget.layout), *(own for own, _ in parts)], dtype=PackedTarget.layout
        )
        ends = np.cumsum(targets["tolerances"][:, 1])
        targets["tolerances"] = np.column_stack([ends - targets["tolerances"][:, 1], ends])
        rows.append(
            (
                targets,
                np.concatenate(
                    [np.zeros(0, PackedTolerance.layout), *(own for _, own in parts)], dtype=PackedTolerance.layout
                ),
            )
        )
    return np.array([targets for targets, _ in rows]), np.array([tolerances for _, tolerances in rows])


def _pack_goal(goal: Goal, into: Array, pack_one: Any) -> tuple[Array, Array]:
    """A goal's targets and tolerances. Each target's span counts from zero."""
    tree: Any = goal.targets
    if not isinstance(tree, TargetTree):
        packed = [pack_one(target) for target in goal.targets]
        if any(len(own) > MAX_TOLERANCES for _, own in packed):
            raise ModsearchError(f"goal '{goal.name}' has more tolerances than the limit of {MAX_TOLERANCES}")
        targets = np.array([target for target, _ in packed], PackedTarget.layout)
        targets["origin"], targets["key"] = origins_of(tree), _keys(np.array([target.pose for target in tree]))
        return targets, np.array([tolerance for _, own in packed for tolerance in own], PackedTolerance.layout)
    target, own = pack_one(tree.like)
    targets = np.repeat(np.array([target], PackedTarget.layout), len(tree))
    tolerances = np.tile(np.array(own, PackedTolerance.layout), len(tree))
    poses = (into @ tree.poses)[:, :3].transpose(0, 2, 1).reshape(-1, 12)
    targets["pose"], targets["origin"] = poses, tree.origins
    # The lanes can go back only to the start, so spurs from elsewhere are left to the recheck. So are most of many.
    targets["key"][: tree.trunk] = _keys(tree.poses[: tree.trunk])
    for number in range(tree.trunk, len(tree)):
        if 0 < tree.origins[number] < tree.trunk or number > tree.trunk + _MOST_KEY_SPURS:
            break
        targets["key"][number] = True
    tolerances["nominal"] = poses = np.repeat(poses, len(own), axis=0)
    tolerances["axes"], tolerances["centre"] = poses[:, :9], poses[:, 9:]
    return targets, tolerances


def _pack_target(target: Target, into: Array) -> tuple[tuple[object, ...], list[tuple[object, ...]]]:
    active = sorted(filter(_restricts, target.tolerances), key=_kind)
    kinds = [_kind(tolerance) for tolerance in active]
    balls = kinds in ([ToleranceKind.BALL], [ToleranceKind.BALL, ToleranceKind.TURN_BALL])
    fences = [not np.array_equal(tolerance.nominal, target.pose) for tolerance in active]
    balls &= not any(fences)
    inside = _inner_point(target) if {ToleranceKind.POLAR, ToleranceKind.AZIMUTH} & {*kinds} else None
    packed = flat_pose(into @ target.pose), (0, len(active)), balls, *room_in(active), 0, False, *enclosure(target)
    return packed, [_pack_tolerance(t, active, f, into, balls, inside) for t, f in zip(active, fences, strict=True)]


def enclosure(target: Target) -> tuple[float, float, float]:
    """How far a pose that meets `target` can be from its nominal: in m, in angle, and in tilt (rad)."""
    own = [b for b in target.tolerances if np.array_equal(b.nominal, target.pose)]
    limits = [math.inf, math.inf, math.inf]
    for frame in own:
        most: dict[str, float] = dict.fromkeys(_KINDS, math.inf)
        for tolerance in own:
            if np.array_equal(tolerance.axes, frame.axes):
                most[tolerance.projection] = min(
                    most[tolerance.projection], max(-tolerance.low, tolerance.high) + SLACK
                )
        across = min(most["r_cyl"], math.hypot(most["x"], most["y"]))
        angle = min(most["Theta_R"], math.hypot(most["N_x"], most["N_y"], most["N_z"]))
        found = min(most["r_sph"], math.hypot(across, most["z"])), angle, min(angle, most["tilt"])
        limits = [min(pair) for pair in zip(limits, found, strict=True)]
    return limits[0], limits[1], limits[2]


def _kind(tolerance: Tolerance) -> ToleranceKind:
    return _KINDS[tolerance.projection][0 if tolerance.low <= 0 else 1]  # type: ignore[return-value]


def _unit(tolerance: Tolerance) -> str:
    if tolerance.projection in ORIENTATION_PROJECTIONS:
        return "turn"
    return "bearing" if tolerance.projection in ("theta", "phi") else "length"


def _restricts(tolerance: Tolerance) -> bool:
    low, high = _KINDS[tolerance.projection][2]
    return tolerance.low > low or tolerance.high < high


def _interval(tolerance: Tolerance) -> tuple[float, float]:
    """The middle and the half-width."""
    least, most = _KINDS[tolerance.projection][2]
    low, high = max(tolerance.low, least), min(tolerance.high, most)
    if _kind(tolerance) in _DIRECTIONS_HELD:
        return 0.0, high + SLACK / 2
    low, high = max(low, min(high, 0) - _OPEN_WIDTH), min(high, max(low, 0) + _OPEN_WIDTH)
    return (low + high) / 2, (high - low + SLACK) / 2


def _pack_tolerance(
    tolerance: Tolerance, others: list[Tolerance], fence: bool, into: Array, balls: bool, inside: Array | None
) -> tuple[object, ...]:
    kind, (middle, half) = _kind(tolerance), _interval(tolerance)
    if balls and kind == ToleranceKind.TURN_BALL:
        half = 2 * math.sin(half / 2)  # that path measures chords
    edge = min(
        _interval(other)[1] for other in others if other is tolerance or _unit(other) == _unit(tolerance) != "bearing"
    )
    if not balls:
        wide = _WIDE if _unit(tolerance) == "length" else _WIDE / _LEVER
        edge, fence = min(edge, wide / 10), fence or (half > wide and kind not in _DIRECTIONS_HELD)
    axes = tolerance.axes
    if kind in (ToleranceKind.SLAB, ToleranceKind.TURN_SLAB):
        axes = np.roll(axes, 2 - "xyz".index(tolerance.projection[-1]), axis=1)
    centre = moved_points(into, tolerance.nominal[:3, 3] if inside is None else inside)
    frames = flat_pose(into @ tolerance.nominal), (into[:3, :3] @ axes).T.ravel(), centre
    return kind, _unit(tolerance) == "turn", _unit(tolerance) != "length", middle, half, edge, fence, *frames


def room_in(tolerances: list[Tolerance]) -> tuple[int, float]:
    """The number of directions that are left free, and the widest tolerance as an angle."""
    freedom, slack = 0, 0.0
    for unit, lever in (("length", _LEVER), ("turn", 1.0)):
        halves = [(_DIRECTIONS_HELD.get(_kind(b), 1), _interval(b)[1] / lever) for b in tolerances if _unit(b) == unit]
        freedom += max(3 - sum(held for held, _ in halves), 0)
        widest = max((half for _, half in halves), default=0.0)
        slack = max(slack, min([widest, *(half for held, half in halves if held == 3)]))
    return freedom, slack


def _inner_point(target: Target) -> Array:
    """A point well inside a region that is a wedge or a cone, whose nominal lies on its edge."""
    tolerances = [tolerance for tolerance in target.tolerances if _restricts(tolerance) and _unit(tolerance) != "turn"]
    random, poses = np.random.default_rng(0), np.tile(make_pose(), (400, 1, 1))
    best, radius = target.pose[:3, 3], min(enclosure(target)[0], 0.5)
    for _ in range(12):
        poses[:, :3, 3] = best + random.normal(0, radius, (len(poses), 3)) * (np.arange(len(poses)) > 0)[:, None]
        misses = [np.abs(b.value(poses) - middle) / half for b in tolerances for middle, half in [_interval(b)]]
        best, radius = poses[np.max(misses, axis=0).argmin(), :3, 3].copy(), radius * 0.65
    return best


def _keys(poses: Array) -> Array:
    if len(poses) == 1:
        return np.ones(1, bool)
    moves = np.linalg.norm(np.diff(poses[:, :3, 3], axis=0), axis=1) / _LEVER
    turns = np.linalg.norm(rotation_vectors(poses[1:, :3, :3] @ poses[:-1, :3, :3].transpose(0, 2, 1)), axis=1)
    marks = np.cumsum([0, *np.maximum(moves, turns)]) // _KEY_SPACING
    return np.append(np.diff(marks, prepend=-1)[:-1] > 0, True)
