"""One moment of a movement: its dynamics, its feasible muscle forces and their stiffness."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from modsearch.arrays import Array
from modsearch.biomech.muscle_arm.forces import FeasibleForces
from modsearch.biomech.muscle_arm.hand_forces import hand_force_vertices
from modsearch.biomech.muscle_arm.kinematics import Geometry, geometry_at
from modsearch.biomech.muscle_arm.movement import Command, Controller
from modsearch.biomech.muscle_arm.stiffness import Stiffness, joint_stiffness_terms
from modsearch.errors import ModsearchError
from modsearch.files.output import jsonable

DEFAULT_SAMPLES = 1000


@dataclass(frozen=True, eq=False)
class Instant:
    """The arm under `controller` at time `t` (s) and state `q`, `qdot` (n,). Results are computed on demand.

    `sample_count` uniform samples stand for the feasible set; at 0 its vertices do, where they can be listed.
    """

    controller: Controller
    t: float
    q: Array
    qdot: Array
    sample_count: int = 0
    seed: int = 0

    @cached_property
    def command(self) -> Command:
        """The dynamics, the goal, the task force and the torque."""
        return self.controller.command(self.t, self.q, self.qdot)

    @cached_property
    def geometry(self) -> Geometry:
        """The hand, the muscle lengths and their derivatives."""
        return geometry_at(self.controller.arm, self.q)

    @cached_property
    def forces(self) -> FeasibleForces:
        """All muscle forces that produce the commanded torque."""
        muscles = self.controller.arm.muscles
        return FeasibleForces(self.geometry.moment_arms, self.command.torque, muscles.min_force, muscles.max_force)

    @property
    def feasible(self) -> bool:
        """Whether there are any."""
        return self.forces.feasible

    @property
    def sampled(self) -> bool:
        """Whether `cases` are uniform samples, and not vertices."""
        return self.sample_count > 0 or self.forces.vertices is None

    @cached_property
    def cases(self) -> Stiffness:
        """The stiffness at each vertex, or at each uniform sample; at none if the instant is infeasible."""
        if self.sampled and self.feasible:
            return self.stiffness(self.forces.sample(self.sample_count or DEFAULT_SAMPLES, seed=self.seed))
        vertices = self.forces.vertices
        return self.stiffness(np.empty((0, len(self.forces.lower))) if vertices is None else vertices)

    @cached_property
    def typical(self) -> Stiffness:
        """The stiffness at the mean of the vertices, or of the samples where vertices cannot be listed."""
        if not self.feasible:
            raise ModsearchError(f"at t = {self.t:g} s no muscle forces produce the torque")
        vertices = self.forces.vertices
        return self.stiffness((self.cases.forces if vertices is None else vertices).mean(axis=0))

    @cached_property
    def joint_stiffness_range(self) -> tuple[Array, Array]:
        """The exact, signed extremes (n,) of the diagonal of K_j, in N·m/rad; the first is the stiffest."""
        per_newton, rest = joint_stiffness_terms(self.controller.arm.muscles, self.geometry)
        low, high = self.forces.extremes(per_newton.diagonal(axis1=1, axis2=2).T)
        return low + rest.diagonal(), high + rest.diagonal()

    @cached_property
    def hand_force_vertices(self) -> Array:
        """The corners (v, d) of the forces (N) that the hand can exert while it keeps to its movement."""
        return hand_force_vertices(self.forces, self.geometry.jacobian)

    def stiffness(self, forces: Array) -> Stiffness:
        """The stiffness at any muscle forces (..., m), feasible or not."""
        muscles, command = self.controller.arm.muscles, self.command
        forces = np.asarray(forces, float)
        if forces.shape[-1:] != muscles.max_force.shape or not np.isfinite(forces).all():
            raise ModsearchError(f"muscle forces must be finite and (..., {len(muscles.names)}), not {forces.shape}")
        load, slope = self.controller.dynamics.load(self.q)
        hand_force = command.task_force - load @ command.inverse
        return Stiffness(muscles, self.geometry, forces, command.task_force, hand_force, slope)

    def wanted_stiffness(self, forces: Array | None = None) -> Array:
        """What a push meets at `forces` (m,), or the typical ones, as a task's `wanted_stiffness`.

        That is (3, 3) in N/m and world axes, positive where it restores, and zero outside the task's axes.
        """
        stiffness = self.typical if forces is None else self.stiffness(forces)
        matrix = stiffness.compliance_form
        if stiffness.unstable or np.isnan(matrix).any():
            raise ModsearchError(f"at t = {self.t:g} s these muscle forces leave the arm unstable")
        embedding = np.eye(3)[list(self.controller.arm.axes)]
        return embedding.T @ (-(matrix + matrix.T) / 2) @ embedding

    def to_dict(self, *, points: bool = False) -> dict[str, Any]:
        """JSON data. `points` adds the vertices and the samples themselves."""
        command, geometry = self.command, self.geometry
        data = {
            "t": self.t,
            "q": self.q,
            "qdot": self.qdot,
            "qddot": self.controller.dynamics.acceleration(command.terms, command.torque),
            "x": geometry.x,
            "x_goal": command.x_goal,
            "tau": command.torque,
            "f_task": command.task_force,
            "M": command.terms.inertia,
            "f_bias": command.terms.bias,
            "J": geometry.jacobian,
            "muscle_lengths": geometry.lengths,
            "R": geometry.moment_arms,
            "f_particular": self.forces.particular,
            "feasible": self.feasible,
        }
        if self.feasible:
            data |= self._feasible_set()
            if points:
                data["vertices"] = self.forces.vertices
                data["samples"] = self.cases.forces if self.sampled else None
        return jsonable(data)

    def _feasible_set(self) -> dict[str, Any]:
        vertices, cases, typical = self.forces.vertices, self.cases, self.typical
        corners = None if vertices is None else self.stiffness(vertices) if self.sampled else cases
        return {
            "f_min": self.forces.ranges[0],
            "f_max": self.forces.ranges[1],
            "n_vertices": None if vertices is None else len(vertices),
            "n_samples": len(cases.forces) if self.sampled else 0,
            "closest_vertex_pair": None if vertices is None else _closest_pair(vertices),
            "K_j_diag_min": self.joint_stiffness_range[0],
            "K_j_diag_max": self.joint_stiffness_range[1],
            "vertex_area_max": corners and corners.ellipse.area.max(),
            "vertex_major_axis_max": corners and corners.ellipse.semi_axes[:, 0].max(),
            "unstable": {
                "of": len(cases.forces),
                "arm": cases.unstable.sum(),
                "K_j": cases.joint_unstable.sum(),
                "K_t": cases.ellipse.unstable.sum(),
                "K_t_compliance": cases.ellipse_compliance.unstable.sum(),
            },
            "hand_force_vertices": self.hand_force_vertices,
            "sample": {
                "f_m": typical.forces,
                "K_m_diag": typical.muscle,
                "K_j": typical.joint,
                "K_t": typical.published,
                "ellipse": typical.ellipse.to_dict(),
                "K_t_compliance": typical.compliance_form,
                "ellipse_compliance": typical.ellipse_compliance.to_dict(),
                "unstable": typical.unstable,
            },
        }


def _closest_pair(points: Array) -> float:
    from scipy.spatial import KDTree

    return float(KDTree(points).query(points, k=2)[0][:, 1].min())
