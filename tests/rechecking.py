"""An outside check of a reported result: its JSON, the public Pinocchio model, and SciPy's rotations."""

import numpy as np
import pinocchio as pin
from scipy.spatial.transform import Rotation

from tests.collision.brute_force import scene_at


def recheck_result(db, task, data):
    """Assert that the postures meet every goal and limit, and that the figures belong to them."""
    arm = task.adjust(db.assemble(data["modules"]))
    base = pin.SE3(pin.rpy.rpyToMatrix(np.array(data["base"]["rpy"])), np.array(data["base"]["position"]))
    limits, springs = task.torque_limits(arm.chain.joints), arm.chain.figures("stiffness")
    forces, stiffnesses = [], []
    for goal, reported in zip(task.goals, data["goals"], strict=True):
        scene = scene_at(arm, task, goal, base.homogeneous) if task.collisions else None
        model = arm.to_pinocchio()
        model.gravity.linear = base.rotation.T @ task.gravity
        tcp = model.getFrameId("tcp")
        payload = pin.Inertia(goal.payload.mass, goal.payload.com, np.zeros((3, 3)))
        model.appendBodyToJoint(arm.dof, payload, model.frames[tcp].placement)
        state = model.createData()
        for target, q in zip(goal.targets, np.array(reported.get("path", [reported["q"]])), strict=True):
            assert (model.lowerPositionLimit <= q).all() and (q <= model.upperPositionLimit).all()
            pin.framesForwardKinematics(model, state, q)
            pose = (base * state.oMf[tcp]).homogeneous
            _check_pose(pose, target)
            local = pin.computeFrameJacobian(model, state, q, tcp, pin.LOCAL_WORLD_ALIGNED).reshape(6, -1)
            jacobian = np.kron(np.eye(2), base.rotation) @ local
            wrench = np.kron(np.eye(2), pose[:3, :3]) @ goal.wrench if goal.frame == "tool" else goal.wrench
            holding = pin.computeGeneralizedGravity(model, state, q).copy()
            working = holding + jacobian.T @ wrench
            assert (np.maximum(abs(holding), abs(working)) <= limits).all()
            assert not np.array_equal(q, reported["q"]) or np.allclose(working, reported["torque"], atol=1e-8)
            assert scene is None or not scene.collides(q, task.margin)
            forces.append(((limits - abs(holding)) / (np.linalg.norm(jacobian[:3], axis=0) + 1e-300)).min())
            stiffnesses.append(1 / np.linalg.eigvalsh(jacobian[:3] / springs @ jacobian[:3].T)[-1])
    assert data["force"] is None or np.isclose(data["force"], min(forces), rtol=1e-6, atol=1e-8)
    if data["stiffness"] is not None and not any(link.beams for link in arm.chain.links):
        assert np.isclose(data["stiffness"], min(stiffnesses), rtol=1e-6)


def _check_pose(pose, target):
    for tolerance in target.tolerances:
        values = {
            "r_sph": np.linalg.norm(pose[:3, 3] - tolerance.nominal[:3, 3]),
            "Theta_R": Rotation.from_matrix(pose[:3, :3] @ tolerance.nominal[:3, :3].T).magnitude(),
            "tilt": 2 * np.arcsin(np.linalg.norm(pose[:3, 2] - tolerance.nominal[:3, 2]) / 2),
        }
        value = values.get(tolerance.projection, tolerance.value(pose))
        assert tolerance.low - 1e-11 <= value <= tolerance.high + 1e-11
