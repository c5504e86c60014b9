"""The places where a curve comes near a collision, as the limits of a `Program`."""

from typing import Any

from modsearch.kernels.compiling import inlined, inner
from modsearch.kernels.motion.advancement import CONTACT, frame_at, room_between
from modsearch.kernels.motion.durations import control_weight, on_curve
from modsearch.kernels.motion.program import Program, add_limit, add_rate
from modsearch.kernels.motion.sweeps import mark_near
from modsearch.kernels.scalar_poses import Point, Pose, composed, jointed, point_at, seen_from
from modsearch.kernels.simd.lanes import WIDTH

# m. A pair is near within this distance, and a whole limit on a drive counts as much as this one.
_NEAR, _UNIT = 0.03, 0.5
# A step may take so much of the distance that a pair has to spare.
_APPROACH = 0.8
# Only so many pairs get limits: those that were last in the way.
_MOST_PAIRS = 64


@inlined
def _in_lane(frames: Any, row: int, lane: int) -> Point:
    return 1.0 * frames[row, 0, lane], 1.0 * frames[row, 1, lane], 1.0 * frames[row, 2, lane]


@inlined
def _placed(world: Any, solid: int, end: int, lane: int) -> Pose:
    if solid >= len(world.solids.radii):
        return frame_at(world.solids.poses, solid)
    frames, k = world.scratch.frames, 8 * solid + 4 * end
    x, y = _in_lane(frames, k, lane), _in_lane(frames, k + 1, lane)
    return x, y, _in_lane(frames, k + 2, lane), _in_lane(frames, k + 3, lane)


@inner
def _far_frame(world: Any, p: int, end: int, lane: int) -> Pose:
    """In the near solid's, at one end of a stretch."""
    near, (x, y, z, origin) = _placed(world, world.pairs[p, 0], end, lane), _placed(world, world.pairs[p, 1], end, lane)
    return seen_from(near, x, 0.0), seen_from(near, y, 0.0), seen_from(near, z, 0.0), seen_from(near, origin, 1.0)


@inner
def _add_contact(world: Any, program: Program, controls: Any, count: int, p: int, s: float, slack: float) -> None:
    solids, contact, n = world.solids, world.scratch.simplex[CONTACT], len(world.solids.slides)
    place, frame = add_limit(program, 0, 0.0, 0.0, slack / _UNIT), frame_at(solids.inverses, world.pairs[p, 0])
    for j in range(solids.links[world.pairs[p, 0]], solids.links[world.pairs[p, 1]]):
        frame = jointed(composed(frame, frame_at(solids.ends, j)), on_curve(controls, count, s, j)[0], solids.slides[j])
        way, point = seen_from(frame, point_at(contact, 0), 0.0), seen_from(frame, point_at(contact, 3), 1.0)
        closing = -way[2] if solids.slides[j] else point[1] * way[0] - point[0] * way[1]
        for slot in range(3):
            rate = closing * control_weight(count, s, slot)[0] / _UNIT
            add_rate(program, place, count, n, min(int(s), count - 3) + slot, j, rate)


@inner
def add_contacts(
    world: Any, margins: Any, program: Program, controls: Any, count: int, pairs: int, room: float
) -> None:
    """For the first so many `pairs` of `world.order`, which should keep some more `room` (m) than their margins."""
    path, pairs, stretch = world.scratch.path, min(pairs, _MOST_PAIRS), (count - 2) / WIDTH
    if not pairs:
        return
    for k in range(WIDTH + 1):
        for j in range(path.shape[1]):
            path[k, j] = on_curve(controls, count, k * stretch, j)[0]
    mark_near(world, margins, pairs, _NEAR)
    for place in range(pairs):
        p = world.order[place]
        for lane in range(WIDTH):
            if not world.scratch.near[place] >> lane & 1:
                continue
            frames = _far_frame(world, p, 0, lane), _far_frame(world, p, 1, lane)
            # From the task's own margin, since the hull of two frames is a little larger than what is swept.
            gap = room_between(world, p, frames, True, margins[p, 0] - margins[p, 1], 1e-6, _NEAR, False, frames[0][2])
            if 0 < gap < _NEAR:
                along = (lane + world.scratch.simplex[CONTACT, 6]) / WIDTH
                # The ends cannot move, so less is asked near them.
                inside = min(along, 1 - along)
                slack = max((gap - 1.9 * margins[p, 1] - room * min(6 * inside, 1.0)) * _APPROACH, -0.05 * inside)
                _add_contact(world, program, controls, count, p, along * (count - 2), slack)
