"""What coal is asked with."""

from typing import Any

import coal

from modsearch.arrays import Array

# m. Covers rounding in the bounding tests, and the tolerance within which coal calls two solids touching.
ROUNDING = 2e-6


def request_for(margin: float) -> Any:
    """A request that finds solids nearer than `margin` (m), or deeper in each other if that is negative."""
    request = coal.CollisionRequest()
    request.enable_contact = False
    # Without contacts, coal reports some deep overlaps of aligned solids as a distance within its tolerance.
    request.security_margin = max(margin, request.gjk_tolerance) if margin >= 0 else margin
    # The distance search may stop as soon as it has shown that the margin is kept.
    request.distance_upper_bound = max(margin, 0.0) + ROUNDING
    return request


TOUCH = request_for(0.0)


def placed(pose: Array) -> Any:
    """A 4×4 pose as coal takes it."""
    return coal.Transform3s(pose[:3, :3], pose[:3, 3])
