"""Ellipses and ellipsoids: of a symmetric matrix, and of velocity, force and stiffness."""

from dataclasses import dataclass

import numpy as np

from modsearch.arrays import Array
from modsearch.mechanics.force import NEGLIGIBLE


@dataclass(frozen=True, eq=False)
class Ellipsoid:
    """`radii` (..., d), largest magnitude first, along the columns of `axes` (..., d, d).

    A radius is negative where a stiffness pushes away, and infinite where nothing limits it.
    """

    radii: Array
    axes: Array

    @property
    def angle(self) -> Array:
        """Of an ellipse's long axis from +x, from 0 to π."""
        return np.arctan2(self.axes[..., 1, 0], self.axes[..., 0, 0]) % np.pi

    def surface(self, count: int = 24, limit: float = np.inf) -> Array:
        """Points to draw, with radii cut to `limit`: (..., count, 2), or a grid (..., count, count, 3)."""
        turn, tilt = np.linspace(0, 2 * np.pi, count), np.linspace(0, np.pi, count)[:, None]
        stretch = np.swapaxes(self.axes * np.minimum(np.abs(self.radii), limit)[..., None, :], -1, -2)
        if self.radii.shape[-1] == 2:
            return np.column_stack((np.cos(turn), np.sin(turn))) @ stretch
        sphere = np.broadcast_arrays(np.cos(tilt), np.sin(tilt) * np.cos(turn), np.sin(tilt) * np.sin(turn))
        return np.stack(sphere, axis=-1) @ stretch[..., None, :, :]


def ellipsoid(matrix: Array) -> Ellipsoid:
    """The unit ball's image under symmetric matrices (..., d, d): the radii are the signed eigenvalues."""
    matrix = np.asarray(matrix, float)
    values, vectors = np.linalg.eigh((matrix + np.swapaxes(matrix, -1, -2)) / 2)
    order = np.argsort(-np.abs(values), axis=-1)
    return Ellipsoid(np.take_along_axis(values, order, -1), np.take_along_axis(vectors, order[..., None, :], -1))


def stiffness_ellipsoid(compliance: Array) -> Ellipsoid:
    """The principal stiffnesses (N/m) of translational compliances (..., d, d), with free rotation."""
    return _inverted(ellipsoid(compliance), NEGLIGIBLE**2)


def velocity_ellipsoid(jacobian: Array, speeds: Array | float = 1.0) -> Ellipsoid:
    """The tool's velocities for joint speeds within the ellipsoid of finite radii `speeds` (..., n)."""
    scaled = np.asarray(jacobian, float) * np.atleast_1d(speeds)[..., None, :]
    # Zero columns make up for fewer joints than rows.
    padding = np.zeros((*scaled.shape[:-1], scaled.shape[-2]))
    axes, radii, _ = np.linalg.svd(np.concatenate((scaled, padding), axis=-1), full_matrices=False)
    return Ellipsoid(radii, axes)


def force_ellipsoid(jacobian: Array, torques: Array | float = 1.0) -> Ellipsoid:
    """The tool's forces for joint torques within the ellipsoid of radii `torques` (..., n); no bias."""
    return _inverted(velocity_ellipsoid(jacobian, 1 / np.asarray(torques, float)), NEGLIGIBLE)


def _inverted(shape: Ellipsoid, negligible: float) -> Ellipsoid:
    counts = np.abs(shape.radii) > np.maximum(negligible * np.abs(shape.radii[..., :1]), 1e-20)
    radii = np.where(counts, 1 / np.where(counts, shape.radii, 1.0), np.inf)
    return Ellipsoid(radii[..., ::-1], shape.axes[..., ::-1])
