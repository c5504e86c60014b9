import numpy as np
import pinocchio as pin
import pytest

from modsearch import ModsearchError
from modsearch import mechanics as mech
from tests.mechanics.arms import random_arm

pytestmark = pytest.mark.filterwarnings("error")
TUBE = 0.08, 0.003, 69e9, 26e9


def test_one_beam_is_a_cantilever():
    length, (outer, wall, e, g) = 0.4, TUBE
    inner = outer - 2 * wall
    area, i = np.pi * (outer**2 - inner**2) / 4, np.pi * (outer**4 - inner**4) / 64
    bending = length**3 / (3 * e * i)
    wanted = np.diag([length / (e * area), bending, bending, length / (2 * g * i), *[length / (e * i)] * 2])
    wanted[1, 5] = wanted[5, 1] = length**2 / (2 * e * i)
    wanted[2, 4] = wanted[4, 2] = -(length**2) / (2 * e * i)
    turn = pin.exp3(np.array([0.3, -1.1, 0.7]))
    tip, both = length * turn[:, 0], np.kron(np.eye(2), turn)
    compliance = mech.beam_compliance(np.zeros(3), tip, tip, *TUBE)
    np.testing.assert_allclose(both.T @ compliance @ both, wanted, rtol=1e-12, atol=1e-19)
    assert mech.weakest_stiffness(compliance[:3, :3]) == pytest.approx(1.74e6, rel=2e-3)


def test_splitting_a_beam_changes_nothing():
    start, end, tool = np.random.default_rng(0).normal(size=(3, 3))
    cuts = start + np.array([0, 0.2, 0.2, 0.7, 1])[:, None] * (end - start)
    pieces = mech.beam_compliance(cuts[:-1], cuts[1:], tool, *TUBE)
    np.testing.assert_allclose(pieces.sum(axis=0), mech.beam_compliance(start, end, tool, *TUBE), rtol=1e-11)


def test_sections_broadcast():
    points = np.random.default_rng(0).normal(size=(3, 3))
    both = mech.beam_compliance(*points, 0.02, np.array([0.01, 0.5]), 69e9, 26e9)
    np.testing.assert_allclose(both[0], both[1])


@pytest.mark.parametrize("turns_with_tool", [False, True])
@pytest.mark.parametrize("joints", [1, 3, 6, 7])
def test_compliance_under_load_matches_the_static_equilibrium(joints, turns_with_tool):
    model, q = random_arm(joints, joints)
    springs, exerted = np.linspace(900, 300, joints), np.array([20, -30, 60, 4, -3, 5.0])
    rest = mech.posture_of(model, q, payload=2, payload_com=(0.05, 0, 0.1))

    def needed(angles, push):
        posture = mech.posture_of(model, angles, payload=2, payload_com=(0.05, 0, 0.1))
        turn = posture.pose[:3, :3] @ rest.pose[:3, :3].T if turns_with_tool else np.eye(3)
        load = np.kron(np.eye(2), turn) @ exerted - push
        return posture.gravity_torque + posture.jacobian.T @ load, posture.pose

    motors = q + needed(q, 0)[0] / springs

    def settle(push):
        angles = q
        for _ in range(40):
            torque, pose = needed(angles, push)
            angles = motors - torque / springs
        return np.concatenate((pose[:3, 3], pin.log3(pose[:3, :3] @ rest.pose[:3, :3].T)))

    wanted = np.transpose([(settle(push) - settle(-push)) / 0.02 for push in 0.01 * np.eye(6)])
    by_load = mech.geometric_stiffness(rest.jacobian, exerted, turns_with_tool=turns_with_tool)
    compliance = mech.loaded_compliance(rest.jacobian, springs, rest.gravity_stiffness + by_load)
    scale = np.abs(wanted).max()
    assert np.abs(compliance - wanted).max() < 1e-6 * scale
    assert np.abs(mech.joint_compliance(rest.jacobian, springs) - wanted).max() > 1e-4 * scale


def test_a_planar_jacobian_stands_for_joints_about_z():
    def jacobian(q):
        links = np.array([0.3, 0.25, 0.15]) * [-np.sin(np.cumsum(q)), np.cos(np.cumsum(q))]
        return np.cumsum(links[:, ::-1], axis=1)[:, ::-1]

    q, force = np.array([0.4, 0.9, -0.3]), np.array([3.0, -2.0])
    wanted = np.transpose([force @ (jacobian(q + h) - jacobian(q - h)) / 2e-6 for h in 1e-6 * np.eye(3)])
    np.testing.assert_allclose(mech.geometric_stiffness(jacobian(q), force), wanted, atol=1e-8)


def test_a_column_on_a_spring_buckles_at_k_over_l():
    jacobian = np.array([[0.5, 0, 0, 0, 1, 0]]).T
    pushes = np.outer([0, 100, 200, 300, -200], np.eye(6)[2])
    margins = mech.stability([100.0], mech.geometric_stiffness(jacobian, pushes))
    assert margins == pytest.approx([1, 0.5, 0, -0.5, 2])


def test_rigid_directions_are_infinitely_stiff():
    compliance = mech.joint_compliance(np.diag([1, 0.5, 1]), [100, 100, np.inf])
    assert mech.stiffness_along(compliance, 3 * np.eye(3)) == pytest.approx([100, 400, np.inf])
    assert mech.stiffness_ellipsoid(compliance).radii == pytest.approx([np.inf, 400, 100])
    assert mech.weakest_stiffness(compliance) == pytest.approx(100)
    assert mech.weakest_stiffness(mech.joint_compliance(np.zeros((2, 3, 0)), [])).tolist() == [np.inf] * 2


def test_mismatch():
    turn = pin.exp3(np.array([0.3, -1.1, 0.7]))
    wanted, planar, actual = (turn * k @ turn.T for k in ([1, 5, 9], [1, 5, 0], [1, 1 / 5, 1 / 9]))
    batch = np.array([actual, 2 * actual, actual / 2, turn * [1, 1 / 5, 0] @ turn.T, 0 * actual])
    assert mech.stiffness_mismatch(batch, wanted) == pytest.approx([0, 0.25, 0.25, np.inf, np.inf])
    assert mech.stiffness_mismatch(batch, planar) == pytest.approx([0, 0.25, 0.25, 0, np.inf])
    with pytest.raises(ModsearchError, match="positive in some direction"):
        mech.stiffness_mismatch(actual, np.zeros((3, 3)))
