"""Derivatives and stiffness against finite differences."""

import numpy as np
import pinocchio as pin
import pytest
from numpy.testing import assert_allclose
from scipy.optimize import root

from modsearch import ModsearchError
from modsearch.biomech import make_muscle_arm, study_muscle_arm
from modsearch.biomech.muscle_arm.kinematics import geometry_at
from modsearch.biomech.muscle_arm.stiffness import Ellipse


def derivative(function, q, step=1e-6):
    return np.stack([(function(q + h) - function(q - h)) / (2 * step) for h in step * np.eye(len(q))], axis=-1)


def assert_close(found, wanted, share):
    assert np.abs(found - wanted).max() <= share * np.abs(wanted).max()


def muscle_torque(instant, forces):
    """The torque at any q of muscles that are springs with tensions `forces` at the instant."""
    arm = instant.controller.arm
    rates = arm.muscles.stiffness(forces)

    def torque(q):
        moved = geometry_at(arm, q)
        return -(forces + rates * (moved.lengths - instant.geometry.lengths)) @ moved.moment_arms

    return torque


@pytest.mark.parametrize(
    ("value", "slope"),
    [("lengths", "moment_arms"), ("moment_arms", "length_hessians"), ("x", "jacobian"), ("jacobian", "hand_hessians")],
)
def test_derivatives(instant, value, slope):
    wanted = derivative(lambda q: getattr(geometry_at(instant.controller.arm, q), value), instant.q)
    assert_close(getattr(instant.geometry, slope), wanted, 1e-7)


def test_lengths_follow_the_law_of_cosines(planar):
    q = np.array([0.3, 1.1, 0.7])
    a, b = np.array([(55, 80), (-55, 110), (90, 30), (70, -30), (50, 48), (210, -50)]).T / 1000
    wanted = np.sqrt(a**2 + b**2 + 2 * a * b * np.cos(q.repeat(2)))
    assert_allclose(geometry_at(planar.arm, q).lengths[[0, 1, 2, 3, 6, 7]], wanted)


def test_joint_stiffness(instant):
    forces = 0.4 * instant.forces.upper
    assert_close(instant.stiffness(forces).joint, derivative(muscle_torque(instant, forces), instant.q), 1e-7)


def test_compliance_form_is_what_a_push_meets(instant):
    arm = instant.controller.arm
    stiffness = instant.stiffness(0.4 * instant.forces.upper)
    pull, data = muscle_torque(instant, stiffness.forces), arm.skeleton.createData()

    def net_torque(q, push):
        torque = pull(q) - pin.computeGeneralizedGravity(arm.skeleton, data, q)
        for passive in arm.joints.passive:
            torque[passive.joint] += passive.torque(q[passive.joint])
        return torque + (push - stiffness.hand_force) @ geometry_at(arm, q).jacobian

    def hand(push):
        settled = root(lambda q: net_torque(q, push) - resting, instant.q, tol=1e-13)
        return geometry_at(arm, settled.x).x

    none = np.zeros(len(arm.axes))
    resting = net_torque(instant.q, none)
    assert_close(stiffness.compliance_form, -np.linalg.inv(derivative(hand, none, 1e-3)), 1e-6)
    assert np.abs(stiffness.compliance_form - stiffness.published).max() > 1


def test_an_arm_that_holds_its_weight_exerts_nothing():
    resting = study_muscle_arm(gravity=True, distance=0, times=0).instants[0]
    assert np.abs(resting.command.task_force).max() > 1
    assert_allclose(resting.stiffness(np.zeros(9)).hand_force, 0, atol=1e-4)


def test_both_forms_agree_without_redundancy(planar_keys):
    planar_keys["segments"][2]["joints"] = []
    del planar_keys["muscles"][6:8]
    cases = study_muscle_arm(make_muscle_arm(**planar_keys), times=0.8, gamma="200 deg").instants[0].cases
    assert len(cases.forces) > 10
    assert_allclose(cases.published, cases.compliance_form)


def test_slack_muscles_give_no_stiffness_and_no_error(planar_keys):
    for segment in planar_keys["segments"]:
        del segment["joints"]["limits"]
    resting = study_muscle_arm(make_muscle_arm(**planar_keys), distance=0, times=0).instants[0]
    slack = resting.stiffness(np.zeros(9))
    assert not slack.compliance_form.any()
    assert (slack.ellipse_compliance.area, slack.ellipse_compliance.eccentricity, slack.unstable) == (0, 0, False)


def test_ellipses_keep_their_signs():
    turn = np.array([[np.sqrt(3), -1], [1, np.sqrt(3)]]) / 2
    shape = Ellipse.of(np.array([turn @ np.diag([-5, 3]) @ turn.T, np.diag([-1, -2]), np.full((2, 2), np.nan)]))
    assert_allclose(shape.eigenvalues, [[-5, 3], [-2, -1], [np.nan, np.nan]])
    assert_allclose(shape.area, [15 * np.pi, 2 * np.pi, np.nan])
    assert_allclose(np.degrees(shape.orientation), [30, 90, np.nan])
    assert_allclose(shape.eccentricity, [0.8, np.sqrt(0.75), np.nan])
    assert shape.unstable.tolist() == [True, False, False]


def test_wanted_stiffness_is_positive_in_its_plane_and_refuses_an_unstable_case(planar):
    start = planar.instants[0]
    assert_allclose(start.wanted_stiffness(), np.pad(-start.typical.compliance_form, (0, 1)))
    assert np.linalg.eigvalsh(start.wanted_stiffness())[1] > 1
    with pytest.raises(ModsearchError, match="unstable"):
        start.wanted_stiffness(start.cases.forces[start.cases.unstable][0])
