"""hebi-py's offline robot model, as an independent reader of HRDF files."""

import numpy as np
import pinocchio as pin
import pytest

# Slanted, so that every joint of an upright arm carries a load.
GRAVITY = np.array([1.0, -2.0, -9.81])


def hebi_model(path):
    return pytest.importorskip("hebi").robot_model.import_from_hrdf(str(path))


def hebi_statics(model, q):
    """The tool pose and the gravity torques."""
    return model.get_end_effector(q), model.get_grav_comp_efforts(q, GRAVITY)


def pinocchio_statics(model, q):
    model.gravity.linear = GRAVITY
    data = model.createData()
    pin.framesForwardKinematics(model, data, q)
    pose = data.oMf[model.getFrameId("tcp")].homogeneous.copy()
    return pose, pin.computeGeneralizedGravity(model, data, q).copy()


def assert_same_statics(assembly, statics, postures=3):
    """`statics(q)` gives the assembly's tool pose and gravity torques."""
    for q in [np.zeros(assembly.dof), *np.random.default_rng(0).uniform(-2, 2, (postures - 1, assembly.dof))]:
        for theirs, ours in zip(statics(q), pinocchio_statics(assembly.to_pinocchio(), q), strict=True):
            np.testing.assert_allclose(theirs, ours, rtol=0, atol=1e-6)
