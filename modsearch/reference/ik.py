"""Inverse kinematics through Pinocchio, one start at a time: slow, simple, and independent of the kernel."""

import math
from collections.abc import Iterator, Sequence

import numpy as np
import pinocchio as pin

from modsearch.arrays import Array
from modsearch.kernels.protocol import MAX_PATH_STEP
from modsearch.robot.chain import Chain
from modsearch.robot.model import TCP, build_model
from modsearch.tasks.cases import origins_of
from modsearch.tasks.targets import ORIENTATION_PROJECTIONS, Target

# m. What 1 rad of error counts for.
_LEVER = 0.3
_STEPS = 60


class ReferenceSolver:
    """Damped least squares for one arm mounted at `base`."""

    def __init__(self, chain: Chain, base: Array) -> None:
        self._model = build_model(chain, base)
        self._data, self._tcp = self._model.createData(), self._model.getFrameId(TCP)
        self._lower, self._upper = chain.figures("lower"), chain.figures("upper")
        self._turns = np.array([joint.type == "revolute" for joint in chain.joints], bool)
        span = self._upper - self._lower
        self._span = np.where(self._turns, np.minimum(span, math.tau), np.where(np.isfinite(span), span, 2.0))
        self._middle = np.clip(0.0, self._lower + self._span / 2, self._upper - self._span / 2)

    def starts(self, count: int, seed: int) -> Iterator[Array]:
        """Random postures within the limits."""
        random = np.random.default_rng(seed % 2**64)
        return (self._middle + self._span * random.uniform(-0.5, 0.5, len(self._span)) for _ in range(count))

    def pose(self, q: Array) -> Array:
        """The TCP's world pose."""
        pin.forwardKinematics(self._model, self._data, q)
        return np.asarray(pin.updateFramePlacement(self._model, self._data, self._tcp).homogeneous)

    def descend(self, target: Target, q: Array, *, turned: bool = True) -> tuple[Array, float]:
        """The nearest posture to the target's nominal that descent from `q` finds, and its error (m).

        Without `turned` the orientation is ignored.
        """
        held = {tolerance.projection for tolerance in target.tolerances if turned} & set(ORIENTATION_PROJECTIONS)
        best, least, damping = q, math.inf, 0.1
        for _ in range(_STEPS if len(q) else 1):
            pose = self.pose(q)
            error, rows = (np.append(target.pose[:3, 3] - pose[:3, 3], np.zeros(3)), np.diag([1.0, 1, 1, 0, 0, 0]))
            if held == {"tilt"}:
                sine, cosine = np.cross(pose[:3, 2], target.pose[:3, 2]), pose[:3, 2] @ target.pose[:3, 2]
                size = math.sqrt(sine @ sine) + 1e-300
                error[3:] = _LEVER * sine * math.atan2(size, cosine) / size
                rows[3:, 3:] = _LEVER * (np.eye(3) - np.outer(pose[:3, 2], pose[:3, 2]))
            elif held:
                error[3:], rows[3:, 3:] = (_LEVER * pin.log3(target.pose[:3, :3] @ pose[:3, :3].T), _LEVER * np.eye(3))
            if (cost := float(error @ error)) >= least:
                if damping > 1e3:
                    break
                q, least, damping = best, least * (1 + 1e-12), damping * 8
                continue
            stalled = cost > least * 0.9999 and cost < least * (1 - 1e-11)
            best, least = q, cost
            if cost < 1e-24 or stalled or not len(q):
                break
            jacobian = pin.computeFrameJacobian(self._model, self._data, q, self._tcp, pin.LOCAL_WORLD_ALIGNED)
            q = self._step(q, rows @ jacobian.reshape(6, -1), error, damping * cost + 1e-10)
        return best, math.sqrt(least)

    def _step(self, q: Array, jacobian: Array, error: Array, damping: float) -> Array:
        slope = error @ jacobian
        jacobian = jacobian * ~((q <= self._lower) & (slope < 0) | (q >= self._upper) & (slope > 0))
        q = q + np.linalg.solve(jacobian @ jacobian.T + damping * np.eye(6), error) @ jacobian
        wrapped = (q - self._middle + math.pi) % math.tau - math.pi + self._middle
        outside = self._turns & ((q < self._lower) | (q > self._upper))
        return np.clip(np.where(outside, wrapped, q), self._lower, self._upper)


def follow(chain: Chain, base: Array, targets: Sequence[Target], q: Array) -> Array:
    """Postures (k, n) from `q`, at the first target, for as many targets as follow without a jump."""
    solver, path = ReferenceSolver(chain, base), [q]
    for number, origin in enumerate(origins_of(targets)[1:], 1):
        target = targets[number]
        q, _ = solver.descend(target, path[origin])
        if not target.met_by(solver.pose(q)) or np.abs(q - path[origin]).max(initial=0) > MAX_PATH_STEP:
            break
        path.append(q)
    return np.array(path)
