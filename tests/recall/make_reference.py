"""Writes feasible.txt, the arms that can do task.yaml: `python -m tests.recall.make_reference` (a few minutes).

It takes only the task and each arm's Pinocchio model from modsearch. At each goal, SciPy's Levenberg-Marquardt
solves the pose from many random starts, and SLSQP then spends the tolerance on lowering the torques.
"""

from pathlib import Path

import numpy as np
import pinocchio as pin
from scipy.optimize import least_squares, minimize

import modsearch as ms

TASK, FEASIBLE = Path(__file__).with_name("task.yaml"), Path(__file__).with_name("feasible.txt")
STARTS = 64
# The task's tolerances, in m and rad.
POSITION, ORIENTATION = 1e-3, 1e-2
# Over this many tolerances away, or this share of a torque limit, a posture is not worth polishing.
FAR, OVERLOADED = 3.0, 1.2


class Arm:
    """An arm with unlimited revolute joints at the world's origin, and one goal with a full pose."""

    def __init__(self, assembly, goal):
        self.model = model = assembly.to_pinocchio()
        assert np.isinf(model.upperPositionLimit).all() and goal.frame == "world"
        self.tcp, self.wrench, self.wanted = model.getFrameId("tcp"), goal.wrench, goal.targets[0].pose
        payload = pin.Inertia(goal.payload.mass, goal.payload.com, np.zeros((3, 3)))
        model.appendBodyToJoint(model.nq, payload, model.frames[self.tcp].placement)
        self.data = model.createData()

    def error(self, q):
        """Position and rotation vector from the goal to the tool (6,), in tolerances."""
        pin.framesForwardKinematics(self.model, self.data, q)
        pose = self.data.oMf[self.tcp]
        turn = pin.log3(self.wanted[:3, :3].T @ pose.rotation)
        return np.concatenate([(pose.translation - self.wanted[:3, 3]) / POSITION, turn / ORIENTATION])

    def error_jacobian(self, q):
        local = pin.computeFrameJacobian(self.model, self.data, q, self.tcp, pin.LOCAL)
        pin.framesForwardKinematics(self.model, self.data, q)
        rotation = self.data.oMf[self.tcp].rotation
        turning = pin.Jlog3(self.wanted[:3, :3].T @ rotation) @ local[3:]
        return np.vstack([rotation @ local[:3] / POSITION, turning / ORIENTATION])

    def shares(self, q):
        """The shares in use of both tolerances, and of each torque limit with and without the goal's force."""
        jacobian = pin.computeFrameJacobian(self.model, self.data, q, self.tcp, pin.LOCAL_WORLD_ALIGNED)
        holding = pin.computeGeneralizedGravity(self.model, self.data, q).copy()
        torques = np.abs([holding, holding + jacobian.T @ self.wrench]) / self.model.upperEffortLimit
        return np.concatenate([np.linalg.norm(self.error(q).reshape(2, 3), axis=1), torques.ravel()])

    def polished(self, q):
        """The posture near `q` at which the greatest share is least."""
        step = 1e-3
        below = {"type": "ineq", "fun": lambda x: x[-1] - self.shares(q + step * x[:-1]) ** 2}
        start = np.append(np.zeros(len(q)), self.shares(q).max() ** 2)
        found = minimize(lambda x: x[-1], start, method="SLSQP", constraints=below, options={"ftol": 1e-10})
        return q + step * found.x[:-1]


def can_do(arm):
    tried = []
    for start in np.random.default_rng(0).uniform(-np.pi, np.pi, (STARTS, arm.model.nq)):
        q = least_squares(arm.error, start, arm.error_jacobian, method="lm", max_nfev=150, ftol=1e-6).x
        shares = arm.shares(q)
        if shares.max() <= 1:
            return True
        is_new = all(np.cos(q - other).min() < np.cos(0.01) for other in tried)
        if is_new and shares[:2].max() < FAR and shares[2:].max() < OVERLOADED:
            tried.append(q)
            if arm.shares(arm.polished(q)).max() <= 1:
                return True
    return False


def main():
    task = ms.load_task(TASK)
    feasible = [arm for arm in task.space if all(can_do(Arm(arm, goal)) for goal in task.goals)]
    FEASIBLE.write_text("".join(sorted(",".join(arm.module_ids) + "\n" for arm in feasible)), encoding="utf-8")
    print(f"{len(feasible)} of {task.space.size} arms are feasible")


if __name__ == "__main__":
    main()
