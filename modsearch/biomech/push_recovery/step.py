"""A solved step, in the walker's own SI units."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from modsearch.arrays import Array
from modsearch.biomech.push_recovery.walker import CONTACTS, COORDINATES, JOINTS, MIRROR, Walker
from modsearch.files.output import csv_text


@dataclass(frozen=True, eq=False, repr=False)
class Step:
    """One step from toe-off to toe-off, at the n instants where the solver enforced the dynamics.

    `time` (n,) is in s; an impact appears twice, with the velocities before and after. `phase` (n,) runs from
    1 to 4. `q`, `v` and `a` (n, 16) follow `COORDINATES`; `torque` (n, 13) follows `JOINTS`, is positive with
    the angle, and is linear between instants. `contact_force` (n, 4, 2) and `push` (n, 2) hold x and z in N.
    `warnings` say why the torques may be wrong.
    """

    walker: Walker
    time: Array
    phase: NDArray[np.int64]
    q: Array
    v: Array
    a: Array
    torque: Array
    contact_force: Array
    push: Array
    push_place: str
    step_length: float
    warnings: tuple[str, ...] = ()

    @property
    def duration(self) -> float:
        """s."""
        return float(self.time[-1] - self.time[0])

    @property
    def phase_durations(self) -> Array:
        """(4,): in s, up to heel-off, heel strike, foot flat and toe-off."""
        return np.diff([self.time[0], *(self.time[self.phase == phase][-1] for phase in (1, 2, 3, 4))])

    @property
    def slack(self) -> dict[str, float]:
        """Each joint's first angle less the last one of its twin on the other side, in rad."""
        return _by_joint((self.q[0] - self.q[-1, MIRROR])[3:])

    @property
    def speed_slack(self) -> dict[str, float]:
        """The same for speeds, in rad/s."""
        return _by_joint((self.v[0] - self.v[-1, MIRROR])[3:])

    @property
    def peak_torque(self) -> dict[str, float]:
        """Each joint's largest torque in either direction, in N·m."""
        return _by_joint(np.abs(self.torque).max(axis=0))

    @property
    def rms_torque(self) -> dict[str, float]:
        """Each joint's root mean square torque, in N·m."""
        before, after = self.torque[:-1], self.torque[1:]
        squares = np.diff(self.time) @ (before**2 + before * after + after**2) / 3
        return _by_joint(np.sqrt(squares / self.duration))

    @property
    def peak_speed(self) -> dict[str, float]:
        """Each joint's largest speed, in rad/s."""
        return _by_joint(np.abs(self.v[:, 3:]).max(axis=0))

    def postures(self, times: Array) -> Array:
        """(m, 16): the coordinates at m times within the step, by cubic interpolation."""
        moving = np.flatnonzero(np.diff(self.time) > 0)
        first = moving[np.clip(np.searchsorted(self.time[moving], times, side="right") - 1, 0, None)]
        span = (self.time[first + 1] - self.time[first])[:, None]
        s = (times - self.time[first])[:, None] / span
        leaving = (1 + 2 * s) * self.q[first] + s * span * self.v[first]
        arriving = (3 - 2 * s) * self.q[first + 1] - (1 - s) * span * self.v[first + 1]
        return (1 - s) ** 2 * leaving + s**2 * arriving

    def mirrored(self) -> "Step":
        """The same step on the other leg."""
        q, v, a = (values[:, MIRROR] for values in (self.q, self.v, self.a))
        torque, contact_force = self.torque[:, MIRROR[3:] - 3], np.roll(self.contact_force, 2, axis=1)
        return replace(self, q=q, v=v, a=a, torque=torque, contact_force=contact_force)

    def to_csv(self) -> str:
        """The trajectories, one instant a row, with units in the header."""
        units = ["m"] * 2 + ["rad"] * 14
        header = [
            "time [s]",
            "phase",
            *(f"{name} [{unit}]" for name, unit in zip(COORDINATES, units, strict=True)),
            *(f"{name}_speed [{unit}/s]" for name, unit in zip(COORDINATES, units, strict=True)),
            *(f"{name}_torque [N m]" for name in JOINTS),
            *(f"{name}_{axis} [N]" for name in (*(f"{c}_force" for c in CONTACTS), "push") for axis in "xz"),
        ]
        rest = np.hstack([self.q, self.v, self.torque, self.contact_force.reshape(-1, 8), self.push])
        rows = zip(self.time.round(9), self.phase, rest.round(9) + 0.0, strict=True)
        return csv_text(header, ([time, phase, *row] for time, phase, row in rows))

    def __repr__(self) -> str:
        return f"Step({self.step_length:.3f} m in {self.duration:.3f} s)"


@dataclass(frozen=True, eq=False, kw_only=True)
class StepOutcome:
    """How a solve ended. There is a `step` only if it converged; otherwise `status` says why not.

    `max_violation` is the most by which any constraint or bound is missed, each in its SI unit.
    """

    step: Step | None
    status: str
    max_violation: float | None

    @property
    def converged(self) -> bool:
        """Whether the solver found a local optimum that meets the constraints."""
        return self.step is not None

    def to_dict(self) -> dict[str, Any]:
        """The summary that `--json` prints. Slacks are magnitudes; a failed solve has no figures."""

        def figure(name: str) -> Any:
            value = getattr(self.step, name) if self.step else None
            if isinstance(value, dict):
                return {joint: abs(entry) for joint, entry in value.items()}
            return value.tolist() if isinstance(value, np.ndarray) else value

        names = ("step_length", "duration", "phase_durations", "peak_torque", "rms_torque", "peak_speed")
        return {
            "converged": self.converged,
            "status": self.status,
            "max_violation": self.max_violation,
            **{name: figure(name) for name in names},
            "periodicity_slack": figure("slack"),
            "speed_slack": figure("speed_slack"),
        }


def _by_joint(values: Array) -> dict[str, float]:
    return dict(zip(JOINTS, values.tolist(), strict=True))
