"""Force, stiffness and kinematics of serial arms: plain arrays in, plain arrays out."""

from modsearch.mechanics.box_image import zonotope
from modsearch.mechanics.capacity import (
    actuator_force_polytope,
    force_polytope,
    free_moment_polytope,
    velocity_polytope,
)
from modsearch.mechanics.compliance import (
    beam_compliance,
    joint_compliance,
    stiffness_along,
    stiffness_mismatch,
    weakest_stiffness,
)
from modsearch.mechanics.ellipsoids import (
    Ellipsoid,
    ellipsoid,
    force_ellipsoid,
    stiffness_ellipsoid,
    velocity_ellipsoid,
)
from modsearch.mechanics.force import (
    force_along,
    force_along_by_joint,
    force_radius,
    force_radius_by_joint,
    limiting_joint,
    safety_factor,
    safety_factor_by_joint,
)
from modsearch.mechanics.kinematics import (
    condition_number,
    lost_directions,
    manipulability,
    null_space_projector,
    range_margin,
    weighted_pseudoinverse,
)
from modsearch.mechanics.loaded import geometric_stiffness, loaded_compliance, stability
from modsearch.mechanics.loads import reaction
from modsearch.mechanics.polytope import Polytope
from modsearch.mechanics.posture import Posture, posture_of

__all__ = [
    "Ellipsoid",
    "Polytope",
    "Posture",
    "actuator_force_polytope",
    "beam_compliance",
    "condition_number",
    "ellipsoid",
    "force_along",
    "force_along_by_joint",
    "force_ellipsoid",
    "force_polytope",
    "force_radius",
    "force_radius_by_joint",
    "free_moment_polytope",
    "geometric_stiffness",
    "joint_compliance",
    "limiting_joint",
    "loaded_compliance",
    "lost_directions",
    "manipulability",
    "null_space_projector",
    "posture_of",
    "range_margin",
    "reaction",
    "safety_factor",
    "safety_factor_by_joint",
    "stability",
    "stiffness_along",
    "stiffness_ellipsoid",
    "stiffness_mismatch",
    "velocity_ellipsoid",
    "velocity_polytope",
    "weakest_stiffness",
    "weighted_pseudoinverse",
    "zonotope",
]
