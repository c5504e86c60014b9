"""Where the hand should be at each time, and whether it can get there."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from modsearch.arrays import Array
from modsearch.biomech.muscle_arm.dynamics import ArmDynamics
from modsearch.biomech.muscle_arm.model import MuscleArm, Reaching
from modsearch.errors import ModsearchError

# Time (s) to the hand's wanted position, velocity and acceleration, each (d,) in the task's axes.
Path = Callable[[float], tuple[Array, Array, Array]]

_WAYPOINTS = 41
_REACHED = 1e-5  # m
_RESTARTS = 12


@dataclass(frozen=True, eq=False)
class SigmoidPath:
    """A straight line with a bell-shaped speed: start + travel · (1 + tanh(8 t / duration − 4)) / 2."""

    start: Array
    travel: Array
    duration: float

    def __call__(self, t: float) -> tuple[Array, Array, Array]:
        rate = 8 / self.duration
        h = np.tanh(rate * t - 4)
        speed = rate * (1 - h * h) / 2
        return (self.start + (1 + h) / 2 * self.travel, speed * self.travel, -2 * rate * h * speed * self.travel)


def straight_path(arm: MuscleArm, reaching: Reaching) -> SigmoidPath:
    """The path that `reaching` asks of the hand, from where it starts."""
    start = ArmDynamics(arm).hand(arm.start)[0]
    if reaching.goal is None:
        direction = np.array([np.cos(reaching.gamma), np.sin(reaching.gamma), 0.0])[: len(start)]
        return SigmoidPath(start, reaching.distance * direction, reaching.duration)
    if len(reaching.goal) != len(start):
        axes = ", ".join("xyz"[axis] for axis in arm.axes)
        raise ModsearchError(f"the goal of {arm.name} needs the coordinates {axes}, not {len(reaching.goal)} numbers")
    return SigmoidPath(start, np.array(reaching.goal) - start, reaching.duration)


def check_reach(arm: MuscleArm, path: Path, end: float) -> None:
    """Refuse a path with a point, up to time `end`, that no posture within the joint limits reaches."""
    if isinstance(path, SigmoidPath):
        points = path.start + np.linspace(0, 1, _WAYPOINTS)[:, None] * path.travel
    else:
        points = np.array([_checked(path, t, len(arm.axes)) for t in np.linspace(0, end, _WAYPOINTS)])
    dynamics, q = ArmDynamics(arm), arm.start
    # From the end backwards, so that a goal out of reach is named before the points that lead to it.
    for index, point in enumerate(points[::-1]):
        q, miss = _nearest_posture(dynamics, point, q)
        if miss > _REACHED:
            place = "(" + ", ".join(f"{value:z.4g}" for value in point.round(4)) + ") m"
            subject = f"the path to the goal passes {place}, which" if index else f"the goal {place}"
            raise ModsearchError(
                f"{subject} is out of reach of {arm.name}: within its joint limits the hand stays "
                f"{miss:.3g} m away; choose another direction, a shorter distance or another goal"
            )


def _checked(path: Path, t: float, size: int) -> Array:
    values = path(t)
    try:
        wanted = np.array(values, float)
    except (TypeError, ValueError):
        wanted = np.empty(0)
    if wanted.shape != (3, size) or not np.isfinite(wanted).all():
        raise ModsearchError(
            f"the path must give a position, a velocity and an acceleration of {size} finite numbers each; "
            f"at t = {t:g} s it gave {values!r}"
        )
    return wanted[0]


def _nearest_posture(dynamics: ArmDynamics, point: Array, guess: Array) -> tuple[Array, float]:
    """The posture within the limits that brings the hand nearest to `point`, and the distance left."""
    joints = dynamics.arm.joints
    best = _descend(dynamics, point, guess)
    if best[1] > _REACHED:
        low = np.where(np.isfinite(joints.lower), joints.lower, guess - np.pi)
        high = np.where(np.isfinite(joints.upper), joints.upper, guess + np.pi)
        for start in np.random.default_rng(0).uniform(low, high, (_RESTARTS, len(guess))):
            best = min(best, _descend(dynamics, point, start), key=lambda found: found[1])
            if best[1] <= _REACHED:
                break
    return best


def _descend(dynamics: ArmDynamics, point: Array, q: Array) -> tuple[Array, float]:
    """Levenberg-Marquardt steps, in which a joint pressed against its limit takes no part."""
    lower, upper = dynamics.arm.joints.lower, dynamics.arm.joints.upper
    q = np.clip(q, lower, upper)
    x, jacobian = dynamics.hand(q)
    miss, damping = float(np.linalg.norm(point - x)), 1e-3
    for _ in range(200):
        if miss <= _REACHED or damping > 1e6:
            break
        pull = (point - x) @ jacobian
        free = jacobian * ~((q <= lower) & (pull < 0) | (q >= upper) & (pull > 0))
        step = np.linalg.solve(free @ free.T + damping * np.eye(len(x)), point - x) @ free
        trial = np.clip(q + step, lower, upper)
        trial_x, trial_jacobian = dynamics.hand(trial)
        if (trial_miss := float(np.linalg.norm(point - trial_x))) < miss:
            q, x, jacobian, miss, damping = (trial, trial_x, trial_jacobian, trial_miss, max(damping / 4, 1e-12))
        else:
            damping *= 8
    return q, miss
