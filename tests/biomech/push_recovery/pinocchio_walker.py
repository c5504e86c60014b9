"""The walker in Pinocchio, with the study's linear system for the contacts: the tests' independent model."""

import numpy as np
import pinocchio as pin

from modsearch.biomech.push_recovery.push import PLACES, push_point

# x and z of right heel, right hallux, left heel and left hallux.
HELD_ROWS = {1: [1, 2, 3], 2: [2, 3], 3: [2, 3, 4, 5], 4: [2, 3, 4, 5, 7]}
WORLD = pin.LOCAL_WORLD_ALIGNED


def placed(point):
    return pin.SE3(np.eye(3), np.array([point[0], 0.0, point[1]]))


class PinocchioWalker:
    def __init__(self, walker):
        self.model = model = pin.Model()
        slide = model.addJoint(0, pin.JointModelPX(), placed((0, 0)), "x")
        joints = {-1: model.addJoint(slide, pin.JointModelPZ(), placed((0, 0)), "z")}
        for index, part in enumerate(walker.segments):
            turn = pin.JointModelRevoluteUnaligned(0, part.sign, 0)
            joints[index] = model.addJoint(joints[part.parent], turn, placed(part.mount), part.name)
            inertia = pin.Inertia(part.mass, placed(part.com).translation, np.eye(3) * part.inertia)
            model.appendBodyToJoint(joints[index], inertia, placed((0, 0)))
        points = [*walker.contacts, *(push_point(walker, place) for place in PLACES)]
        self.frames = [
            model.addFrame(pin.Frame(f"point{count}", joints[index], placed(point), pin.FrameType.OP_FRAME))
            for count, (index, point) in enumerate(points)
        ]
        self.data = model.createData()

    def points(self, q, v, a):
        """Positions, accelerations and Jacobian of the four contacts and then the three places to push."""
        model, data = self.model, self.data
        pin.computeJointJacobians(model, data, q)
        pin.forwardKinematics(model, data, q, v, a)
        pin.updateFramePlacements(model, data)
        return (
            np.hstack([data.oMf[frame].translation[::2] for frame in self.frames]),
            np.hstack(
                [pin.getFrameClassicalAcceleration(model, data, frame, WORLD).linear[::2] for frame in self.frames]
            ),
            np.vstack([pin.getFrameJacobian(model, data, frame, WORLD)[[0, 2]] for frame in self.frames]),
        )

    def effort(self, q, v, a, forces):
        return pin.rnea(self.model, self.data, q, v, a).copy() - self.points(q, v, a)[2].T @ forces

    def acceleration(self, q, v, torque, push, place, phase):
        _, drift, jacobian = self.points(q, v, np.zeros(16))
        pushed = jacobian[8:].reshape(3, 2, 16)[PLACES.index(place)]
        force = np.r_[0, 0, 0, torque] + pushed.T @ push - pin.nonLinearEffects(self.model, self.data, q, v)
        return self._constrained(q, jacobian[HELD_ROWS[phase]], force, -drift[HELD_ROWS[phase]])[0]

    def impact(self, q, v, phase):
        """The velocities after the landing that begins `phase`, and the impulses (8)."""
        held = self.points(q, v, v)[2][HELD_ROWS[phase]]
        impulses = np.zeros(8)
        jump, impulses[HELD_ROWS[phase]] = self._constrained(q, held, np.zeros(16), -held @ v)
        return v + jump, impulses

    def _constrained(self, q, held, force, target):
        upper = np.triu(pin.crba(self.model, self.data, q))
        system = np.block([[upper + np.triu(upper, 1).T, -held.T], [held, np.zeros((len(held),) * 2)]])
        return np.split(np.linalg.solve(system, np.r_[force, target]), [16])
