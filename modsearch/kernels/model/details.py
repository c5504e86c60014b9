"""What few arms get far enough to need: beams, rated connectors, and the figures of joints for metrics."""

from typing import Any

from modsearch.kernels.compiling import call_apart, inlined, inner
from modsearch.kernels.model.standard_frames import old_frame
from modsearch.kernels.model.work import MAX_CONNECTORS, Arm, Work
from modsearch.kernels.protocol import Slot
from modsearch.kernels.scalar_poses import (
    IDENTITY,
    Point,
    carried,
    composed,
    plus,
    point_at,
    pose_at,
    put_point,
    put_pose,
)


@inner
def add_details(first_segment: Any, segments: Any, beams: Any, row: Any, work: Work) -> None:
    """Fill in the arm that `build_arm` has begun. It may overwrite `work.exact`."""
    arm, inertias = work.arm, work.aim.settings.known >> Slot.acceleration & 1
    link, place, pose = 0, 0, IDENTITY
    mass, moment = 0.0, (0.0, 0.0, 0.0)  # of the link so far
    per_force = per_moment = 0.0  # of the outlet before
    arm.beam_count = arm.connector_count = 0
    while row[place] >= 0:
        first, last = first_segment[row[place]], first_segment[row[place] + 1] - 1
        inlet, outlet = segments[first].per_rating, segments[last].outlet_per_rating
        _add_connector(arm, link, pose[3], max(per_force, inlet[0]), max(per_moment, inlet[1]), moment, mass)
        per_force, per_moment = outlet[0], outlet[1]
        for number in range(first, last + 1):
            segment = segments[number]
            if segment.spread[0] + segment.spread[1]:
                arm.connector_count = 0  # The load on those so far depends on which twin comes here.
            for k in range(segment.beams[0], segment.beams[1]):
                arm.beams[arm.beam_count] = beams[k]
                beam = arm.beams[arm.beam_count]
                put_point(beam.middle, 0, carried(pose, point_at(beam.middle, 0), 1.0))
                put_point(beam.axis, 0, carried(pose, point_at(beam.axis, 0), 0.0))
                put_point(beam.behind, 0, plus(moment, carried(pose, point_at(beam.behind, 0), beam.behind[3]), 1.0))
                beam.behind[3] += mass
                beam.link = link
                arm.beam_count += 1
            if inertias:
                put_pose(arm.part_pose, 0, pose)
                _add_moments(arm.moments[link], arm.part_pose, segment.moments, number > first or not place)
            mass += segment.mass
            moment = plus(moment, carried(pose, point_at(segment.moment, 0), segment.mass), 1.0)
            pose = composed(pose, pose_at(segment.end, 0))
            if number < last:
                arm.unseen_compliance[link], arm.play[link] = segment.unseen_compliance, segment.play
                arm.speed[link], arm.rotor[link] = segment.speed, segment.rotor
                link, mass, moment = link + 1, 0.0, (0.0, 0.0, 0.0)
                pose = old_frame(arm, link) if work.aim.settings.standard_frames else IDENTITY
        place += 1
    _add_connector(arm, link, pose[3], per_force, per_moment, moment, mass)
    if work.survey_arm:
        call_apart(work.survey_arm, (arm, work.exact))


@inlined
def _add_connector(
    arm: Arm, link: int, point: Point, per_force: float, per_moment: float, moment: Point, mass: float
) -> None:
    if per_force + per_moment and arm.connector_count < MAX_CONNECTORS:
        connector = arm.connectors[arm.connector_count]
        put_point(connector.point, 0, point)
        put_point(connector.behind, 0, moment)
        connector.per_rating[0], connector.per_rating[1] = per_force, per_moment
        connector.behind[3], connector.link = mass, link
        arm.connector_count += 1


@inlined
def _add_moments(total: Any, pose: Any, moments: Any, is_first: bool) -> None:
    """Add P M Pᵀ to `total` (4, 4), but for its last column, or begin it with that."""
    for entry in range(12):
        a, b = entry // 3, entry % 3
        value = 0.0 if is_first else total[a, b]
        for pair in range(16):
            c, d = pair >> 2, pair & 3
            value += (pose[3 * c + a] if a < 3 else 1.0 * (c == 3)) * moments[c, d] * pose[3 * d + b]
        total[a, b] = value
    total[3, 3] = moments[3, 3] + (0.0 if is_first else total[3, 3])
