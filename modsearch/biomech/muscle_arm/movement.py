"""The task-space inverse-dynamics controller, and the movement that it makes."""

import warnings
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from modsearch.arrays import Array
from modsearch.biomech.muscle_arm.dynamics import ArmDynamics, Terms
from modsearch.biomech.muscle_arm.goals import Path
from modsearch.biomech.muscle_arm.model import MuscleArm, Plant, Reaching
from modsearch.errors import ModsearchError
from modsearch.mechanics import condition_number, null_space_projector, weighted_pseudoinverse

# Past these, the controller is fighting a singular posture or a joint limit, and has lost.
_WORST_CONDITION = 1e4
_FASTEST = 500.0  # rad/s
_SHORT_STEP = 1e-4  # s
_MOST_SHORT_STEPS = 5000  # at the start, and as many again for each second covered


class Command(NamedTuple):
    """What the controller does at one state, for n joints and d task axes."""

    terms: Terms
    x_goal: Array  # (d,)
    inverse: Array  # (n, d) the dynamically consistent inverse J̄ = M⁻¹ Jᵀ Λ
    task_force: Array  # (d,) f_t
    torque: Array  # (n,) τ, which the muscles must produce


class Controller:
    """Makes the hand follow `path`: f_t = Λ (a − J̇ q̇) + J̄ᵀ f, with PD tracking in a, and τ = Jᵀ f_t.

    Holding the posture adds a torque that leaves the hand alone: it carries the arm's weight and draws the
    joints towards their start with the same gains.
    """

    def __init__(self, arm: MuscleArm, path: Path, reaching: Reaching, plant: Plant) -> None:
        self.arm, self.path, self.reaching, self.plant = arm, path, reaching, plant
        self.dynamics = ArmDynamics(arm, plant)
        self.holds = reaching.null_space == "hold" if reaching.null_space else bool(arm.gravity.any())

    def check_start(self) -> None:
        """Refuse an arm whose hand cannot be controlled from where it starts."""
        if _is_singular(self, self.arm.start):
            raise ModsearchError(
                f"{self.arm.name} starts in a singular posture, where the hand cannot move along every task "
                "axis; bend the joints with `start`, or name fewer axes in `hand`"
            )

    def command(self, t: float, q: Array, qdot: Array) -> Command:
        """The command at time `t` (s) and this state (n,)."""
        terms, kp, kd = self.dynamics.terms(q, qdot), self.reaching.kp, self.reaching.kd
        inertia, jacobian = terms.inertia, terms.jacobian
        x, velocity, acceleration = np.asarray(self.path(t), float)
        wanted = acceleration + kp * (x - terms.x) + kd * (velocity - jacobian @ qdot)
        inverse = weighted_pseudoinverse(jacobian, inertia)
        task_inertia = inverse.T @ inertia @ inverse
        task_force = task_inertia @ (wanted - terms.drift) + inverse.T @ terms.bias
        torque = jacobian.T @ task_force
        if self.holds:
            # The limits' torques are not cancelled here, so that they still turn the joints back.
            holding = inertia @ (kp * (self.arm.start - q) - kd * qdot) + terms.bias + terms.from_limits
            torque += holding @ null_space_projector(jacobian, inertia)
        return Command(terms, x, inverse, task_force, torque)

    def rates(self, t: float, state: Array) -> Array:
        """The time derivative of the state (q, q̇)."""
        q, qdot = state.reshape(2, -1)
        command = self.command(t, q, qdot)
        return np.concatenate((qdot, self.dynamics.acceleration(command.terms, command.torque)))


@dataclass(frozen=True, eq=False)
class Movement:
    """The motion from time 0 to `end` (s). `breakdown` says why it ends early, if it does."""

    controller: Controller
    end: float
    breakdown: str | None
    _solution: Any

    def state(self, t: float) -> tuple[Array, Array]:
        """q and q̇, each (n,), at a time from 0 to `end`."""
        if not 0 <= t <= self.end:
            raise ModsearchError(f"t = {t:g} s is outside the movement, which runs from 0 to {self.end:g} s")
        start = self.controller.arm.start
        q, qdot = self._solution(t).reshape(2, -1) if t else (start, np.zeros_like(start))
        return q, qdot


def simulate(controller: Controller, end: float) -> Movement:
    """Integrate from rest at the arm's start until time `end`, or until the controller loses the arm."""
    from scipy.integrate import LSODA, OdeSolution

    arm = controller.arm
    state = np.concatenate((arm.start, np.zeros(arm.dof)))
    # A user's path may rest for a while, and a long step would pass over what follows.
    solver = LSODA(controller.rates, 0.0, state, end, rtol=1e-10, atol=1e-12, max_step=end / 100)
    times, pieces, short_steps, breakdown = [0.0], [], 0, None
    while solver.status == "running" and not breakdown:
        with warnings.catch_warnings(action="ignore"):
            try:
                solver.step()
            except np.linalg.LinAlgError:
                breakdown = "the joints lose a degree of freedom (gimbal lock)"
                break
        q, qdot = solver.y.reshape(2, -1)
        short_steps += solver.t - times[-1] < _SHORT_STEP
        stalled = solver.status == "failed" or short_steps > _MOST_SHORT_STEPS * (1 + solver.t)
        if stalled or not np.abs(qdot).max() < _FASTEST:
            breakdown = _diagnosis(controller, state[: arm.dof])
        elif solver.t > times[-1]:
            state = np.concatenate((q, qdot))
            times.append(solver.t)
            pieces.append(solver.dense_output())
    return Movement(controller, times[-1], breakdown, OdeSolution(times, pieces, True) if pieces else None)


def _is_singular(controller: Controller, q: Array, worst: float = _WORST_CONDITION) -> bool:
    jacobian = controller.dynamics.hand(q)[1]
    return bool(condition_number(jacobian) > worst or np.abs(jacobian).max() < 1e-9)


def _diagnosis(controller: Controller, q: Array) -> str:
    joints = controller.arm.joints
    excess = np.maximum(joints.lower - q, q - joints.upper)
    if excess.max() > 0:
        return f"the controller drives joint '{joints.names[excess.argmax()]}' past its limit"
    if _is_singular(controller, q, 100.0):
        return "the arm meets a singular posture"
    return "the joints move too fast to integrate; try a longer duration, other gains or more viscosity"
