"""The forces that the hand can exert on top of the torque that its movement takes."""

from math import comb

import numpy as np

from modsearch.arrays import Array
from modsearch.biomech.muscle_arm.forces import FeasibleForces
from modsearch.biomech.muscle_arm.programs import minimisers
from modsearch.mechanics import actuator_force_polytope

_MOST_FACES = 3000
# How far a face of a large model's polytope may lie inside the true one, as a share of its width there.
TOLERANCE = 0.01


def hand_force_vertices(forces: FeasibleForces, jacobian: Array) -> Array:
    """The corners (v, d), in N, of all F with Jᵀ F + τ = −Rᵀ f for muscle forces f within their bounds.

    They are exact while the muscles' torques form a polytope of few faces. Beyond that they are points of the
    boundary, whose hull falls short of it by at most `TOLERANCE`.
    """
    muscles, joints = forces.moment_arms.shape
    if comb(muscles, min(joints - 1, muscles // 2)) > _MOST_FACES:
        return grown_hull(forces, jacobian)
    levers = -forces.moment_arms.T
    return actuator_force_polytope(jacobian, levers, forces.lower, forces.upper, forces.torque).vertices


def grown_hull(forces: FeasibleForces, jacobian: Array) -> Array:
    """Push each face of a convex hull outwards by a linear program, until none moves."""
    from scipy.spatial import ConvexHull

    size, muscles = len(jacobian), len(forces.lower)
    rows = -np.concatenate((jacobian, forces.moment_arms)).T
    bounds = np.array([[-np.inf] * size + [*forces.lower], [np.inf] * size + [*forces.upper]]).T

    def furthest(directions: Array) -> Array:
        found = minimisers(np.pad(-directions, ((0, 0), (0, muscles))), rows, forces.torque, bounds)
        return np.empty((0, size)) if found is None else found[:, :size]

    # Points along one new direction after another show whether the set is empty, flat or solid.
    points, unknown = np.empty((0, size)), np.eye(size)
    span = np.empty((0, size))
    while len(unknown):
        ends = furthest(np.array([unknown[0], -unknown[0]]))
        if not len(ends):
            return ends
        points, across = np.concatenate((points, ends)), ends[0] - ends[1]
        if solid := across @ unknown[0] > 1e-6 * max(1.0, np.abs(ends).max()):
            span = np.linalg.qr(np.vstack((span, across)).T)[0].T
        ruled_out = (unknown @ across)[None] if solid else np.eye(1, len(unknown))
        unknown = np.linalg.svd(ruled_out)[2][1:] @ unknown
    if len(span) < 2:
        along = points @ span.sum(axis=0)
        return points[sorted({along.argmin(), along.argmax()})]

    settled: set[tuple[int, ...]] = set()
    while True:
        hull = ConvexHull(points @ span.T)
        faces = {tuple(sorted(face)): plane for face, plane in zip(hull.simplices, hull.equations, strict=True)}
        planes = np.array([plane for face, plane in faces.items() if face not in settled])
        if not len(planes):
            return points[hull.vertices]
        settled |= faces.keys()
        normals = planes[:, :-1] @ span
        found = furthest(normals)
        gains = np.vecdot(found, normals) + planes[:, -1]
        points = np.concatenate((points, found[gains > TOLERANCE * np.ptp(points @ normals.T, axis=0)]))
