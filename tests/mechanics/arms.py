"""Random Pinocchio arms."""

import numpy as np
import pinocchio as pin


def random_arm(seed, joints=6):
    """A model with a frame `tcp` and a third joint that slides, and a posture."""
    random = np.random.default_rng(seed)

    def pose():
        return pin.SE3(pin.exp3(random.normal(size=3)), random.normal(0, 0.15, 3))

    model = pin.Model()
    for number in range(joints):
        kind = pin.JointModelPY() if number == 2 else pin.JointModelRX()
        model.addJoint(number, kind, pose(), f"joint{number}")
        model.inertias[number + 1] = pin.Inertia(1.2, random.normal(0, 0.05, 3), 0.01 * np.eye(3))
    model.addFrame(pin.Frame("tcp", joints, 0, pose(), pin.FrameType.OP_FRAME))
    model.upperEffortLimit = np.full(joints, 150.0)
    return model, random.uniform(-1, 1, joints)
