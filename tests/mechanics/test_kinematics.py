import numpy as np
import pinocchio as pin
import pytest

from modsearch import ModsearchError
from modsearch import mechanics as mech
from tests.mechanics.arms import random_arm

pytestmark = pytest.mark.filterwarnings("error")


@pytest.mark.parametrize("elbow", [0.0, 0.3, 1.5])
def test_two_joints_in_space_have_a_meaningful_manipulability(elbow):
    forearm = 0.3 * np.array([-np.sin(elbow), np.cos(elbow), 0])
    jacobian = np.transpose([forearm + np.array([0, 0.4, 0]), forearm])
    assert mech.manipulability(jacobian) == pytest.approx(0.4 * 0.3 * np.sin(elbow))
    assert mech.condition_number(jacobian) == pytest.approx(np.linalg.cond(jacobian[:2]) if elbow else np.inf)
    lost = mech.lost_directions(jacobian)
    assert len(lost) == (1 if elbow else 2)
    assert lost @ jacobian == pytest.approx(0 * lost[:, :2])


def test_no_joints():
    none = np.zeros((3, 0))
    assert (mech.manipulability(none), mech.condition_number(none)) == (0, np.inf)
    assert len(mech.lost_directions(none)) == 3


def test_the_weighted_pseudoinverse_is_the_cheapest_motion():
    random = np.random.default_rng(0)
    jacobian, root = random.normal(size=(3, 7)), random.normal(size=(7, 7))
    weight = root @ root.T
    optimality = np.block([[weight, jacobian.T], [jacobian, np.zeros((3, 3))]])
    np.testing.assert_allclose(mech.weighted_pseudoinverse(jacobian, weight), np.linalg.inv(optimality)[:7, 7:])
    for projector in (mech.null_space_projector(jacobian, weight), mech.null_space_projector(jacobian)):
        np.testing.assert_allclose(jacobian @ projector, 0, atol=1e-10)
        np.testing.assert_allclose(projector @ projector, projector, atol=1e-10)
        assert projector.trace() == pytest.approx(4)


def test_ellipsoids_reach_the_limits_that_define_them():
    jacobian, limits = np.random.default_rng(0).normal(size=(3, 5)), np.arange(1.0, 6)
    forces = mech.force_ellipsoid(jacobian, limits).surface(7)
    np.testing.assert_allclose(np.linalg.norm(forces @ jacobian / limits, axis=-1), 1)
    velocities = mech.velocity_ellipsoid(jacobian, limits).surface(7)
    np.testing.assert_allclose(np.linalg.norm(velocities @ np.linalg.pinv(jacobian * limits).T, axis=-1), 1)


def test_an_ellipse_keeps_its_signs():
    turn = pin.exp3(np.array([0, 0, 2.0]))[:2, :2]
    shape = mech.ellipsoid(turn * [-5, 2] @ turn.T)
    assert (*shape.radii, shape.angle) == pytest.approx((-5, 2, 2.0))


def test_range_margin():
    assert mech.range_margin([0.5, 2, 0], [-1, -1, -np.inf], [1, 1, np.inf]).tolist() == [0.5, -1, np.inf]


def test_a_payload_takes_newtons_and_eulers_wrench():
    model, q = random_arm(0)
    com, inertia, gravity = np.array([0.1, 0, 0.2]), np.diag([3.0, 4, 5]), np.array([0, 1.62, 0])
    bare = mech.posture_of(model, q, gravity=gravity)
    laden = mech.posture_of(model, q, payload=500, payload_com=com, payload_inertia=inertia, gravity=gravity)
    rates, turn = np.linspace(-1, 1, 6), bare.pose[:3, :3]
    linear, angular = np.split(bare.jacobian @ rates, 2)
    force = 500 * (linear + np.cross(angular, turn @ com) - gravity)
    moment = turn @ inertia @ turn.T @ angular + np.cross(turn @ com, force)

    extra = (laden.inertia - bare.inertia) @ rates + laden.gravity_torque - bare.gravity_torque
    np.testing.assert_allclose(extra, bare.jacobian.T @ np.concatenate((force, moment)))
    assert (model.inertias[6].mass, model.gravity.linear[2]) == (1.2, -9.81)


def test_a_continuous_joint_takes_one_angle():
    model = pin.Model()
    model.addJoint(0, pin.JointModelRUBZ(), pin.SE3.Identity(), "spin")
    model.addFrame(pin.Frame("tip", 1, 0, pin.SE3(np.eye(3), np.eye(3)[0]), pin.FrameType.OP_FRAME))
    for q in ([np.pi / 2], [0.0, 1.0]):
        assert mech.posture_of(model, q, "tip").jacobian[:, 0] == pytest.approx([-1, 0, 0, 0, 0, 1])
    with pytest.raises(ModsearchError, match="did you mean 'tip'"):
        mech.posture_of(model, [0], "tipp")
    with pytest.raises(ModsearchError, match="needs 1 finite joint values"):
        mech.posture_of(model, [0, 0, 0], "tip")
