"""From OpenSim's ground frame, whose y is up, to the plane in which the person walks."""

import numpy as np

from modsearch.arrays import Array

# rad. A walk whose pelvis stays this close to one heading is straight, and the rest is the pelvis's own swing.
_STRAIGHT = 0.5
# rad. A walkway runs along an axis, and a swing that is cut off midway shifts the mean heading by so much.
_ALONG_AN_AXIS = 0.05


def tilt_and_heading(tilt: Array, sideways: Array, rotation: Array) -> tuple[Array, Array]:
    """The pelvic tilt (n,) that the same walk would have along +x, and its heading (n,) from +x about y, in rad.

    OpenSim turns the pelvis about its z, x and y in turn. Its tilt is thus about the ground's z, whichever way the
    person faces: a forward lean has the other sign on the way back, and shows as list on the way across.
    """
    from scipy.spatial.transform import Rotation

    pelvis = Rotation.from_euler("ZXY", np.column_stack([tilt, sideways, rotation]))
    right = pelvis.as_matrix()[:, :, 2]
    heading = np.unwrap(np.arctan2(right[:, 0], right[:, 2]))
    if np.abs(heading - heading.mean()).max() < _STRAIGHT:
        axis = np.round((mean := heading.mean()) / (np.pi / 2)) * np.pi / 2
        heading = np.full_like(heading, axis if abs(mean - axis) < _ALONG_AN_AXIS else mean)
    up = (Rotation.from_rotvec(np.outer(-heading, (0, 1, 0))) * pelvis).as_matrix()[:, :, 1]
    return np.arctan2(-up[:, 0], up[:, 1]), heading


def forward_and_sideways(x: Array, z: Array, heading: Array) -> tuple[Array, Array]:
    """The parts of a level vector along the heading, and to the right of it."""
    return x * np.cos(heading) - z * np.sin(heading), x * np.sin(heading) + z * np.cos(heading)
