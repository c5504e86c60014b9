"""Stiffness of muscles, joints and hand at given muscle forces. Negative means restoring, as in the study."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any, Literal

import numpy as np

from modsearch.arrays import Array
from modsearch.biomech.muscle_arm.kinematics import Geometry
from modsearch.biomech.muscle_arm.model import Muscles
from modsearch.mechanics import ellipsoid, weighted_pseudoinverse

Form = Literal["compliance", "published"]
FORM_NAMES = {"compliance": "as a push meets it", "published": "as published"}

# m per N/m: the scale at which the study draws its ellipses and quotes their areas.
STUDY_SCALE = 0.0006
_NOISE = 1e-10


@dataclass(frozen=True, eq=False)
class Ellipse:
    """The shape of task stiffnesses (..., d, d). In 3D the figures are those of the two longest axes.

    `eigenvalues` (..., d) are in N/m, signed, largest magnitude first, along the columns of `axes`.
    Where the stiffness is undefined, all figures are NaN.
    """

    eigenvalues: Array
    axes: Array

    @classmethod
    def of(cls, stiffness: Array) -> "Ellipse":
        """From symmetric matrices (..., d, d)."""
        shape = ellipsoid(np.nan_to_num(stiffness))
        undefined = np.where(np.isnan(stiffness).any(axis=-1), np.nan, 0.0)
        return cls(shape.radii + undefined, shape.axes + undefined[..., None])

    @property
    def semi_axes(self) -> Array:
        """The eigenvalues' magnitudes, N/m."""
        return np.abs(self.eigenvalues)

    @property
    def area(self) -> Array:
        """π a b, in (N/m)²."""
        return np.pi * self.semi_axes[..., 0] * self._minor

    @property
    def orientation(self) -> Array:
        """The major axis' angle from the first task axis towards the second, from 0 to π."""
        major = self.axes[..., 0]
        return np.arctan2(major[..., 1:2].sum(axis=-1), major[..., 0]) % np.pi

    @property
    def eccentricity(self) -> Array:
        """√(1 − b²/a²); 0 for a point."""
        major = self.semi_axes[..., 0]
        return np.sqrt(1 - np.divide(self._minor, major, out=np.ones_like(major), where=major != 0) ** 2)

    @property
    def unstable(self) -> Array:
        """Whether the hand is pushed away in some direction."""
        return _any_positive(self.eigenvalues)

    def to_dict(self) -> dict[str, Any]:
        """The figures, with `area_scaled` in m² at the study's scale."""
        return {
            "eigenvalues": self.eigenvalues,
            "semi_axes": self.semi_axes,
            "major_axis": self.axes[..., 0],
            "area": self.area,
            "area_scaled": self.area * STUDY_SCALE**2,
            "orientation_deg": np.degrees(self.orientation),
            "eccentricity": self.eccentricity,
        }

    @property
    def _minor(self) -> Array:
        return self.semi_axes[..., 1:2].sum(axis=-1)


def joint_stiffness_terms(muscles: Muscles, geometry: Geometry) -> tuple[Array, Array]:
    """K_j = −Σ f_i ∂²l_i/∂q² − Rᵀ K_m R, per newton of each muscle (m, n, n), and the rest (n, n)."""
    arms = geometry.moment_arms
    squares = arms[:, :, None] * arms[:, None, :]
    per_newton = geometry.length_hessians + (muscles.short_range / muscles.optimal_length)[:, None, None] * squares
    return -per_newton, -np.tensordot(muscles.fixed_stiffness, squares, 1)


@dataclass(frozen=True, eq=False)
class Stiffness:
    """What the muscle `forces` (..., m) make of one posture. Everything is computed when first asked for.

    `task_force` (d,) is the study's f_t. `hand_force` (d,) is the part of it that holds neither gravity nor
    an added passive torque, and `load_slope` (n, n) is the derivative by q of the torque that holds those.
    """

    muscles: Muscles
    geometry: Geometry
    forces: Array
    task_force: Array
    hand_force: Array
    load_slope: Array

    @property
    def muscle(self) -> Array:
        """The diagonal of K_m, (..., m) in N/m; positive."""
        return self.muscles.stiffness(self.forces)

    @cached_property
    def joint(self) -> Array:
        """K_j = ∂τ/∂q of the muscles, (..., n, n) in N·m/rad."""
        per_newton, rest = joint_stiffness_terms(self.muscles, self.geometry)
        return np.tensordot(self.forces, per_newton, 1) + rest

    @cached_property
    def published(self) -> Array:
        """K_t = J⁺ᵀ A J⁺, (..., d, d) in N/m, with A = K_j − Σ f_t ∂²x/∂q²: the joints are led along J⁺."""
        inverse = weighted_pseudoinverse(self.geometry.jacobian)
        return inverse.T @ (self.joint - np.tensordot(self.task_force, self.geometry.hand_hessians, 1)) @ inverse

    @cached_property
    def compliance_form(self) -> Array:
        """(J A⁻¹ Jᵀ)⁻¹, (..., d, d) in N/m: what a push on the free hand meets; NaN if nothing balances it.

        Here A also has the stiffness of gravity and of the added passive torques.
        """
        jacobian, total = self.geometry.jacobian, self._total
        inverse, idle = weighted_pseudoinverse(jacobian), np.linalg.svd(jacobian)[2][len(jacobian) :].T
        # As a Schur complement it needs only the motions that leave the hand still to have stiffness.
        sizes, motions = np.linalg.eigh(idle.T @ total @ idle)
        coupling = inverse.T @ total @ idle @ motions
        noise = _NOISE * np.abs(total).max(axis=(-2, -1))[..., None]
        loose = np.abs(sizes) <= noise
        yielded = (coupling / np.where(loose, np.inf, sizes)[..., None, :]) @ np.swapaxes(coupling, -1, -2)
        runs_away = loose & (np.abs(coupling).max(axis=-2) > 1e5 * noise * np.abs(inverse).max())
        return np.where(runs_away.any(axis=-1)[..., None, None], np.nan, inverse.T @ total @ inverse - yielded)

    @cached_property
    def ellipse(self) -> Ellipse:
        """That of the published form."""
        return Ellipse.of(self.published)

    @cached_property
    def ellipse_compliance(self) -> Ellipse:
        """That of the compliance form."""
        return Ellipse.of(self.compliance_form)

    @cached_property
    def unstable(self) -> Array:
        """(...): whether any motion of the joints is pushed on and not back, even with the hand still."""
        return _any_positive(np.linalg.eigvalsh(self._total))

    @property
    def joint_unstable(self) -> Array:
        """(...): whether K_j alone has a positive eigenvalue."""
        return _any_positive(np.linalg.eigvalsh(self.joint))

    def ellipse_in(self, form: Form) -> Ellipse:
        """The ellipses of one form of the task stiffness."""
        return self.ellipse if form == "published" else self.ellipse_compliance

    def unstable_in(self, form: Form) -> Array:
        """Which cases that form finds unstable. The published one sees only the motions that it allows."""
        if form == "published":
            return self.ellipse.unstable
        return self.unstable | np.isnan(self.ellipse_compliance.area)

    @cached_property
    def _total(self) -> Array:
        return self.joint - np.tensordot(self.hand_force, self.geometry.hand_hessians, 1) - self.load_slope


def _any_positive(eigenvalues: Array) -> Array:
    return eigenvalues.max(axis=-1) > _NOISE * np.maximum(np.abs(eigenvalues).max(axis=-1), 1.0)
