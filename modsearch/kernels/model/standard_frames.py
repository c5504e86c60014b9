"""Link frames that depend only on how an arm's axes lie, so that arms which move alike share their solved postures.

A joint without end stops may count its angle from anywhere, and any joint's frame may slide along its axis. A left and
a right bracket between such joints then give one link, and so does any order of the offsets along parallel axes.
Postures in these frames are not those of the real joints, so they serve only where a verdict is all that is asked for.
"""

import math

from modsearch.kernels.compiling import inlined, inner
from modsearch.kernels.model.work import Arm, Work
from modsearch.kernels.scalar_poses import Pose, carried, composed, plus, point_at, pose_at, put_point, put_pose
from modsearch.kernels.simd.algebra import TURN

# A shorter vector (m, or a sine) has no direction.
_NO_LENGTH = 1e-6


@inlined
def old_frame(arm: Arm, link: int) -> Pose:
    """The frame in which a link's first module is given, seen from the link's own."""
    cosine, sine, shift = point_at(arm.reframing, 3 * link)
    return (cosine, -sine, 0.0), (sine, cosine, 0.0), (0.0, 0.0, 1.0), (0.0, 0.0, -shift)


@inlined
def _turns_freely(arm: Arm, joint: int) -> bool:
    return 0 <= joint < arm.n and not arm.prismatic[joint] and arm.upper[joint] - arm.lower[joint] >= TURN


@inner
def standardise_frames(work: Work) -> None:
    """Move the placements and first moments of an arm into its standard frames."""
    arm, shift = work.arm, 0.0
    for link in range(arm.n + 1):
        pose = pose_at(work.exact.place, 12 * link)
        cosine, sine = 1.0, 0.0
        # The link's x axis points at the next joint, or else along that joint's axis.
        for towards in (pose[2], pose[3]):
            size = math.sqrt(towards[0] ** 2 + towards[1] ** 2)
            if size > _NO_LENGTH and _turns_freely(arm, link - 1):
                cosine, sine = towards[0] / size, towards[1] / size
        put_point(arm.reframing, 3 * link, (cosine, sine, shift))
        frame = old_frame(arm, link)
        put_point(arm.moment, 3 * link, carried(frame, point_at(arm.moment, 3 * link), arm.mass[link]))
        x, y, z, origin = composed(frame, pose)
        tilt = math.sqrt(z[0] ** 2 + z[1] ** 2)
        shift = -origin[2] * z[2] if 0 < link < arm.n and tilt < _NO_LENGTH else 0.0
        if _turns_freely(arm, link):
            cosine, sine = (-z[1] / tilt, z[0] / tilt) if tilt > _NO_LENGTH else (1.0, 0.0)
            x, y = (cosine, sine, 0.0), (-z[2] * sine, z[2] * cosine, z[0] * sine - z[1] * cosine)
        put_pose(work.exact.place, 12 * link, (x, y, z, plus(origin, z, shift)))
