"""How fast a curve is followed, and the heat that this makes in the joints."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from modsearch.arrays import Array
from modsearch.motion.curves import Curve
from modsearch.motion.dynamics import Dynamics

# Gauss's two points, as shares of a cell's time.
_POINTS = 0.5 + np.array([-0.5, 0.5]) / 3**0.5


@dataclass(frozen=True, eq=False)
class Profile:
    """ds/dt at the ends of the cells between `nodes` (pieces, cells of a piece + 1); it changes evenly in each.

    A `fixed` profile is the task's own, and may not be slowed.
    """

    curve: Curve
    nodes: Array
    speeds: Array
    dynamics: Dynamics
    fixed: bool = False

    @cached_property
    def durations(self) -> Array:
        """Of each cell, in s."""
        return 2 * np.diff(self.nodes).ravel() / (self.speeds[1:] + self.speeds[:-1])

    def at(self, cells: Array, since: Array) -> tuple[Array, Array, Array]:
        """The postures, speeds and accelerations (m, n) at `since` (m,) seconds into `cells` (m,)."""
        change, durations = np.diff(self.speeds)[cells], self.durations[cells]
        gained = change * since / durations
        s = self.nodes[:, :-1].ravel()[cells] + since * (self.speeds[cells] + gained / 2)
        q, slope, bend = self.curve.at(cells // (self.nodes.shape[1] - 1), s)
        rate = (self.speeds[cells] + gained)[:, None]
        return q, slope * rate, slope * (change / durations)[:, None] + bend * rate**2

    def heat(self, slower: float) -> Array:
        """∫ torque² dt (n,) under the worst load of each moment, if it runs so many times `slower`."""
        weights, static, inertial, speed = self._terms
        torques = static + inertial / slower**2 + self.dynamics.friction(speed / slower)
        return np.asarray(slower * weights @ (torques**2).max(axis=0))

    @cached_property
    def _terms(self) -> tuple[Array, Array, Array, Array]:
        cells = np.repeat(np.arange(len(self.durations)), len(_POINTS))
        q, speed, acceleration = self.at(cells, np.outer(self.durations, _POINTS).ravel())
        static = self.dynamics.static(q)
        inertial = self.dynamics.driving(q, speed, acceleration) - static
        return self.durations[cells] / len(_POINTS), static, inertial, speed


def steady(curve: Curve, dynamics: Dynamics) -> Profile:
    """The profile of a curve whose parameter is the time."""
    nodes = curve.spans[:, None] * np.linspace(0, 1, 4)
    return Profile(curve, nodes, np.ones(3 * len(nodes) + 1), dynamics, fixed=True)
