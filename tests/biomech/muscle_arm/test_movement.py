"""The controller and the plant against what theory says of them."""

import numpy as np
import pinocchio as pin
import pytest
from numpy.testing import assert_allclose
from scipy.integrate import simpson
from scipy.linalg import expm

from modsearch import ModsearchError, ModsearchWarning
from modsearch.biomech import make_muscle_arm, study_muscle_arm
from modsearch.biomech.muscle_arm import study as study_module


def assert_tracks(study):
    """Exact inverse dynamics leave the error e'' + 5 e' + 50 e = 0, whatever the arm."""
    x, velocity, _ = study.movement.controller.path(0.0)
    first = np.array([x - study.at(0).geometry.x, velocity])
    assert study.movement.breakdown is None
    for instant in study.instants:
        wanted = (expm(np.array([[0, 1], [-50, -5]]) * instant.t) @ first)[0]
        assert_allclose(instant.command.x_goal - instant.geometry.x, wanted, atol=1e-8)


@pytest.mark.parametrize("degrees", [0, 160, 225, 270, 300, -30])
def test_other_directions(degrees):
    study = study_muscle_arm(gamma=f"{degrees} deg")
    assert_tracks(study)
    travel = study.instants[-1].geometry.x - study.instants[0].geometry.x
    assert_allclose(travel, 0.3 * np.array([np.cos(np.radians(degrees)), np.sin(np.radians(degrees))]), atol=2e-4)


def test_arms_in_space(spatial, odd):
    assert_tracks(spatial)
    assert_tracks(odd)


def test_a_goal_a_duration_and_times_in_any_order():
    study = study_muscle_arm(goal=[-0.2, 0.45], duration=1, times=[3, 0, 0.5, 0.5])
    assert [instant.t for instant in study.instants] == [3, 0, 0.5, 0.5]
    assert_tracks(study)
    assert_allclose(study.instants[0].geometry.x, [-0.2, 0.45], atol=1e-6)


def test_a_path_of_the_users(planar):
    centre = planar.instants[0].geometry.x - [0.05, 0]

    def circle(t):
        spoke = 0.05 * np.array([np.cos(3 * t), np.sin(3 * t)])
        return centre + spoke, 3 * np.array([-spoke[1], spoke[0]]), -9 * spoke

    assert_tracks(study_muscle_arm(path=circle))
    with pytest.raises(ModsearchError, match="a velocity and an acceleration"):
        study_muscle_arm(path=lambda t: centre)


def test_the_work_of_all_torques_is_the_change_in_energy(planar_keys):
    planar_keys |= {"gravity": True, "friction": 0.02, "limit_torque": 0}
    planar_keys["segments"][1]["joints"]["passive"] = [{"stiffness": 2, "rest": 1}, {"table": [[0, 1], [2, -1]]}]
    study = study_muscle_arm(make_muscle_arm(**planar_keys), times=np.linspace(0, 1.1, 441))
    q, qdot, torque = np.stack([(i.q, i.qdot, i.command.torque) for i in study.instants], axis=1)
    torque = torque - 0.05 * qdot - 0.02 * np.tanh(qdot / 0.01)
    torque[:, 1] += -2 * (q[:, 1] - 1) + (1 - q[:, 1])
    skeleton, data = study.arm.skeleton, study.arm.skeleton.createData()
    before, after = (pin.computeMechanicalEnergy(skeleton, data, q[k], qdot[k]) for k in (0, -1))
    assert simpson((torque * qdot).sum(axis=1), dx=0.0025) == pytest.approx(after - before, abs=1e-5)
    assert abs(after - before) > 0.1


def test_holding_the_posture_carries_the_weight():
    held, free = (study_muscle_arm(gravity=True, distance=0, duration=0.3, null_space=n) for n in (None, "free"))
    assert_allclose(held.instants[-1].q, held.arm.start, atol=1e-5)
    assert held.instants[0].command.torque[0] == pytest.approx(5.62, abs=0.005)
    assert not held.instants[0].feasible
    assert_tracks(free)
    assert np.abs(free.instants[5].q - free.arm.start).max() > 0.05


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"gamma": "90 deg"}, r"the goal \(0.1131, 0.8953\) m is out of reach .* 0.174 m away"),
        ({"goal": [0.6, -0.3]}, "the goal .* out of reach"),  # near enough, but past the shoulder's limit
    ],
)
def test_a_goal_out_of_reach_is_refused_before_simulating(monkeypatch, options, message):
    monkeypatch.delattr(study_module, "simulate")
    with pytest.raises(ModsearchError, match=message):
        study_muscle_arm(**options)


def test_a_path_through_a_hole_is_refused(planar_keys):
    planar_keys["segments"][1]["joints"]["limits"] = [0, "100 deg"]
    with pytest.raises(ModsearchError, match=r"the path to the goal passes .* out of reach"):
        study_muscle_arm(make_muscle_arm(**planar_keys), goal=[-0.5, -0.3])


def test_infeasible_instants_leave_the_others():
    instants = study_muscle_arm(duration=0.7).to_dict()["instants"]
    assert {instant["feasible"] for instant in instants} == {True, False}
    assert instants[0]["feasible"] and instants[-1]["feasible"]
    assert all(("f_min" in instant) == instant["feasible"] and "tau" in instant for instant in instants)


def test_a_breakdown_keeps_what_came_before():
    with pytest.warns(ModsearchWarning, match="joint 'wrist' past its limit"):
        study = study_muscle_arm(plant="published", gamma="270 deg", times=[0, 0.5, 2])
    assert [instant.t for instant in study.instants] == [0, 0.5]
    assert study.to_dict()["breakdown"]["missed_times"] == [2]
    with pytest.raises(ModsearchError, match="outside the movement"):
        study.at(1.5)
