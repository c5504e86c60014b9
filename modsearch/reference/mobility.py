"""Speed, acceleration and manipulability of many arms at once. `kernels/checks/mobility.py` has their twins."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pinocchio as pin

from modsearch.arrays import Array
from modsearch.kernels.protocol import ORDINARY_POSTURES, SINGULAR_SHARE, ordinary_angles
from modsearch.mechanics.force import force_radius, unit
from modsearch.mechanics.kinematics import manipulability, weighted_pseudoinverse
from modsearch.robot.chain import Chain
from modsearch.robot.masses import pinocchio_inertia
from modsearch.robot.model import TCP, load_chains
from modsearch.tasks.task import Payload


@dataclass(frozen=True, eq=False)
class Freedom:
    """How freely the tools of chains (a) with the same types of joint move.

    The methods take their Jacobians (a, t, 6, n) and give (a, t). Each measure is 0 in a posture that loses a
    direction which the arm has elsewhere.
    """

    chains: Sequence[Chain]

    @cached_property
    def directions(self) -> Array:
        """In how many each TCP moves away from singularities, (a, 1): 2 for a planar arm."""
        return np.asarray(self._spanned(self.ordinary_jacobians)[0].max(axis=1, keepdims=True))

    @cached_property
    def steers(self) -> Array:
        """Whether each arm can move its tool every way without turning it, away from singularities, (a, 1)."""
        return np.asarray(self._steers(self.ordinary_jacobians).any(axis=1, keepdims=True))

    @cached_property
    def sizes(self) -> Array:
        """The length of each arm's moving links together, in m, (a, 1)."""
        ends = np.array([[link.end[:3, 3] for link in chain.links] for chain in self.chains])
        sizes = np.linalg.norm(ends[:, 1:], axis=-1).sum(axis=1, keepdims=True)
        return np.where(sizes > 0, sizes, 1.0)

    @cached_property
    def ordinary_jacobians(self) -> Array:
        """Those of a few postures, which are not all singular."""
        n = self.chains[0].dof
        postures = ordinary_angles(n)
        found = [
            pin.computeFrameJacobian(model, data, q, model.getFrameId(TCP), pin.LOCAL_WORLD_ALIGNED)
            for model, data in load_chains(self.chains if n else ())
            for q in postures
        ]
        return np.reshape(found, (len(self.chains), ORDINARY_POSTURES, 6, n))

    @cached_property
    def top_speeds(self) -> Array:
        """Each joint's, (a, n)."""
        return np.array([[min(j.max_speed, j.no_load_speed) for j in chain.joints] for chain in self.chains], float)

    def manipulability(self, jacobians: Array) -> Array:
        """The product of as many singular values of the linear rows as the arm has directions."""
        directions, values = self._spanned(jacobians)
        product = values.prod(axis=-1, where=np.arange(3) < self.directions[..., None])
        return np.where(directions >= np.maximum(self.directions, 1), product, 0.0)

    def speed(self, jacobians: Array) -> Array:
        """The TCP's speed (m/s) in every direction: the distance to the nearest face of its velocities."""
        columns = np.swapaxes(jacobians[..., :3, :], -1, -2)
        first, second = np.triu_indices(jacobians.shape[-1], 1)
        normals = unit(np.cross(columns[..., first, :], columns[..., second, :]))
        rates = abs(normals @ jacobians[..., :3, :])
        # A column within a face moves it by nothing, even if that joint's speed has no limit.
        counts = rates > SINGULAR_SHARE * np.linalg.norm(columns, axis=(-1, -2), keepdims=True)
        distances = (rates * np.where(counts, self.top_speeds[:, None, None], 0.0)).sum(axis=-1)
        nearest = distances.min(axis=-1, where=normals.any(axis=-1), initial=np.inf)
        return np.where(self._translates(jacobians), nearest, 0.0)

    def moves_every_way(self, jacobians: Array) -> Array:
        """Whether the tool can. An arm that `steers` must also keep it from turning."""
        return np.where(self.steers, self._steers(jacobians), self._translates(jacobians))

    def acceleration(self, jacobians: Array, postures: Array, payload: Payload, lower: Array, upper: Array) -> Array:
        """The TCP's acceleration (m/s²) from rest in every direction; `postures` and spare torques are (a, t, n)."""
        if not (moves := self.moves_every_way(jacobians)).any():
            return np.zeros(moves.shape)
        carried = pinocchio_inertia(payload.mass, payload.com, payload.inertia)
        halves = np.triu(
            [
                [np.array(pin.crba(model, data, q)) for q in each]
                for (model, data), each in zip(load_chains(self.chains, carried=carried), postures, strict=True)
            ]
        )
        rotors = np.array([np.diag([j.motor_inertia * j.gear_ratio**2 for j in c.joints]) for c in self.chains])
        inertias = halves + np.swapaxes(np.triu(halves, 1), -1, -2) + rotors[:, None]
        rows = (np.arange(6) < np.where(self.steers, 6, 3))[:, None, :, None]
        torques = inertias @ weighted_pseudoinverse(jacobians * rows)[..., :3]
        return np.where(moves, force_radius(np.swapaxes(torques, -1, -2), lower, upper), 0.0)

    def _spanned(self, jacobians: Array) -> tuple[Array, Array]:
        """In how many directions the TCP moves, and the singular values (a, t, 3) of the linear rows."""
        padded = np.concatenate([jacobians[..., :3, :], np.zeros((*jacobians.shape[:-2], 3, 3))], axis=-1)
        values = np.linalg.svd(padded, compute_uv=False)
        a, b, c = values.transpose(2, 0, 1) ** 2
        # What each 0, 1, 2 and 3 of the columns span.
        volumes = np.sqrt([np.ones_like(a), a + b + c, a * b + b * c + c * a, a * b * c])
        return (volumes[1:] > SINGULAR_SHARE * self.sizes * volumes[:-1]).cumprod(axis=0).sum(axis=0), values

    def _translates(self, jacobians: Array) -> Array:
        return np.asarray((self._spanned(jacobians)[0] == 3) & (self.directions == 3))

    def _steers(self, jacobians: Array) -> Array:
        if jacobians.shape[-1] < 6:
            return np.zeros(jacobians.shape[:2], bool)
        directions, values = self._spanned(jacobians)
        return np.asarray((directions == 3) & (manipulability(jacobians) > SINGULAR_SHARE * values.prod(axis=-1)))
