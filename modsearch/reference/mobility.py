"""Speed, acceleration and manipulability of one arm in many postures. `kernels/checks/mobility.py` has their twins."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pinocchio as pin

from modsearch.arrays import Array
from modsearch.kernels.protocol import SINGULAR_SHARE, ordinary_angles
from modsearch.mechanics.force import force_radius, unit
from modsearch.mechanics.kinematics import manipulability, weighted_pseudoinverse
from modsearch.robot.chain import Chain
from modsearch.robot.masses import add_payload
from modsearch.robot.model import TCP, build_model
from modsearch.tasks.task import Payload


@dataclass(frozen=True, eq=False)
class Freedom:
    """How freely a chain's tool moves. The methods take its Jacobians (..., 6, n) and give (...).

    Each measure is 0 in a posture that loses a direction which the arm has elsewhere.
    """

    chain: Chain

    @cached_property
    def directions(self) -> int:
        """In how many the TCP moves away from singularities: 2 for a planar arm."""
        return int(self._directions(self.ordinary_jacobians).max())

    @cached_property
    def steers(self) -> bool:
        """Whether the arm can move its tool every way without turning it, away from singularities."""
        return bool(self._steers(self.ordinary_jacobians).any())

    @cached_property
    def size(self) -> float:
        """The length of the moving links together, in m."""
        return float(sum(np.linalg.norm(link.end[:3, 3]) for link in self.chain.links[1:])) or 1.0

    @cached_property
    def ordinary_jacobians(self) -> Array:
        """Those of a few postures, which are not all singular."""
        model = build_model(self.chain)
        data, tcp, n = model.createData(), model.getFrameId(TCP), model.nv
        postures = ordinary_angles(n)
        found = [pin.computeFrameJacobian(model, data, q, tcp, pin.LOCAL_WORLD_ALIGNED) for q in postures if n]
        return np.reshape(found, (len(postures), 6, n))

    @property
    def top_speeds(self) -> Array:
        """Each joint's, (n,)."""
        return np.minimum(self.chain.figures("max_speed"), self.chain.figures("no_load_speed"))

    def manipulability(self, jacobians: Array) -> Array:
        """The product of as many singular values of the linear rows as the arm has directions."""
        product = manipulability(jacobians[..., :3, :], rank=self.directions)
        return np.where(self._directions(jacobians) >= self.directions, product, 0.0)

    def speed(self, jacobians: Array) -> Array:
        """The TCP's speed (m/s) in every direction: the distance to the nearest face of its velocities."""
        columns = np.swapaxes(jacobians[..., :3, :], -1, -2)
        first, second = np.triu_indices(self.chain.dof, 1)
        normals = unit(np.cross(columns[..., first, :], columns[..., second, :]))
        rates = abs(normals @ jacobians[..., :3, :])
        # A column within a face moves it by nothing, even if that joint's speed has no limit.
        counts = rates > SINGULAR_SHARE * np.linalg.norm(columns, axis=(-1, -2), keepdims=True)
        distances = (rates * np.where(counts, self.top_speeds, 0.0)).sum(axis=-1)
        nearest = distances.min(axis=-1, where=normals.any(axis=-1), initial=np.inf)
        return np.where(self.moves_every_way(jacobians, turning_free=True), nearest, 0.0)

    def moves_every_way(self, jacobians: Array, *, turning_free: bool = False) -> Array:
        """Whether the tool can; an arm that `steers` must also keep it from turning, unless that is left free."""
        if self.steers and not turning_free:
            return self._steers(jacobians)
        return np.asarray((self._directions(jacobians) == 3) & (self.directions == 3))

    def acceleration(self, jacobians: Array, postures: Array, payload: Payload, lower: Array, upper: Array) -> Array:
        """The TCP's acceleration (m/s²) from rest in every direction, in `postures` (t, n) with these spare torques."""
        if self.directions < 3:
            return np.zeros(len(postures))
        model = build_model(self.chain)
        add_payload(model, model.getFrameId(TCP), payload.mass, payload.com, payload.inertia)
        model.armature = model.rotorInertia * model.rotorGearRatio**2
        data = model.createData()
        halves = np.triu([np.array(pin.crba(model, data, q)) for q in postures])
        inertias = halves + np.swapaxes(np.triu(halves, 1), -1, -2)
        torques = inertias @ weighted_pseudoinverse(jacobians[..., : 6 if self.steers else 3, :])[..., :3]
        return np.where(self.moves_every_way(jacobians), force_radius(np.swapaxes(torques, -1, -2), lower, upper), 0.0)

    def _directions(self, jacobians: Array) -> Array:
        """In how many the TCP moves. The volumes are those that each 0, 1, 2 and 3 of the columns span."""
        padded = np.concatenate([jacobians[..., :3, :], np.zeros((*jacobians.shape[:-2], 3, 3))], axis=-1)
        a, b, c = np.moveaxis(np.linalg.svd(padded, compute_uv=False) ** 2, -1, 0)
        volumes = np.sqrt([np.ones_like(a), a + b + c, a * b + b * c + c * a, a * b * c])
        return np.asarray((volumes[1:] > SINGULAR_SHARE * self.size * volumes[:-1]).cumprod(axis=0).sum(axis=0))

    def _steers(self, jacobians: Array) -> Array:
        spans_more = manipulability(jacobians) > SINGULAR_SHARE * manipulability(jacobians[..., :3, :])
        return np.asarray(spans_more & (self._directions(jacobians) == 3) & (self.chain.dof >= 6))
