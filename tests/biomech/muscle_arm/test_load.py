import json
import re

import numpy as np
import pytest
from numpy.testing import assert_allclose

from modsearch import ModsearchError, ModsearchWarning
from modsearch.biomech import load_muscle_arm, make_muscle_arm, study_muscle_arm
from modsearch.biomech.muscle_arm.load import BUILT_IN

TEXT = BUILT_IN.read_text(encoding="utf-8")


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("format: 1", "format: 2", "format 2 is newer"),
        ("mass: 1.32", "mas: 1.32", "did you mean 'mass'"),
        ("mass: 1.32", "mass: -1", "must not be negative"),
        ("inertia: 0.0120", "inertia: [1, -1, 1]", "moment is negative"),
        ("name: forearm", "name: upper_arm", "'upper_arm' is taken"),
        ("name: elbow,", "name: shoulder,", "'shoulder' is taken"),
        ("name: wrist flexor", "name: elbow flexor", "'elbow flexor' is taken"),
        ("[forearm, 0.030]", "[forarm, 0.030]", "no segment 'forarm'; did you mean 'forearm'"),
        ("[forearm, 0.030]", "[forearm, 0.03, 0]", r"must be \[segment"),
        ("[[ground, 0.055], [upper_arm, 0.110]]", "[[ground, 0], [upper_arm, 0]]", "no length"),
        ("[5 deg, 100 deg]", "[100 deg, 5 deg]", "must be below"),
        ("100 deg], start: 45 deg", "100 deg], start: 45", "in radians"),
        ("name: wrist,", "name: wrist, axis: [0, 0, 0],", "must not be zero"),
        ("name: wrist,", "name: wrist, passive: {table: [[1, 0], [0, 1]]},", "must rise"),
        ("max_force: 25, path: [[upper", "max_force: 25, min_force: 30, path: [[upper", "is above max_force"),
        ("gamma: 180 deg, distance: 0.3", "goal: [1, 2, 3]", "needs 2 coordinates"),
        ("gravity: false", "gravity: [0, 1]", "true, false or a list of 3"),
    ],
)
def test_a_fault_names_file_line_and_cause(tmp_path, old, new, message):
    path = tmp_path / "arm.yaml"
    path.write_text(TEXT.replace(old, new), encoding="utf-8")
    line = TEXT[: TEXT.index(old)].count("\n") + 1
    with pytest.raises(ModsearchError, match=f"{re.escape(str(path))}, line {line}: .*{message}"):
        load_muscle_arm(path)


def test_files_as_people_save_them(tmp_path, planar, planar_keys):
    (tmp_path / "windows.yaml").write_bytes(TEXT.replace("\n", "\r\n").encode("utf-16"))
    (tmp_path / "arm.json").write_text(json.dumps(planar_keys))
    for path in tmp_path.iterdir():
        assert (load_muscle_arm(path).muscles.optimal_length == planar.arm.muscles.optimal_length).all()


def test_a_joint_without_mass(planar_keys):
    planar_keys["segments"][2] |= {"mass": 0, "inertia": 0}
    with pytest.raises(ModsearchError, match="joint 'wrist' can move without moving any mass"):
        make_muscle_arm(**planar_keys)


def test_a_straight_start(planar_keys):
    for segment in planar_keys["segments"]:
        segment["joints"] = {}
    with pytest.raises(ModsearchError, match="singular posture"):
        study_muscle_arm(make_muscle_arm(**planar_keys))


def test_a_muscle_that_crosses_no_joint(planar_keys):
    planar_keys["muscles"].append({"max_force": 7, "path": [["hand", 0], ["hand", 0.1]]})
    with pytest.warns(ModsearchWarning, match="crosses no joint"):
        arm = make_muscle_arm(**planar_keys)
    assert_allclose(np.transpose(study_muscle_arm(arm, times=1).instants[0].forces.ranges)[-1], [0, 7])


def test_the_same_arm_in_another_plane(planar, planar_keys):
    planar_keys["segments"][0]["rpy"] = ["90 deg", 0, 0]
    upright = study_muscle_arm(make_muscle_arm(**planar_keys), times=1.2)
    assert upright.arm.axes == (0, 2)
    assert_allclose(upright.instants[0].typical.compliance_form, planar.at(1.2).typical.compliance_form)
    assert_allclose(study_muscle_arm(upright.arm, gravity=True, distance=0).arm.gravity, [0, 0, -9.81])
    assert not upright.arm.gravity.any()


def test_a_slider_between_two_cables():
    cables = [{"path": [["ground", x], ["cart", 0]], "max_force": 9, "min_force": 1, "stiffness": 40} for x in (-1, 1)]
    arm = make_muscle_arm(
        segments=[{"name": "cart", "mass": 2, "joints": {"type": "prismatic", "axis": "x"}}], muscles=cables
    )
    instant = study_muscle_arm(arm, gamma=0, times=0.8).to_dict()["instants"][0]
    pull = 2 * instant["qddot"][0]
    assert pull == pytest.approx(2 * 4.8 * np.tanh(0.8) / np.cosh(0.8) ** 2, rel=1e-3)
    assert_allclose([instant["f_min"], instant["f_max"]], [[1, 1 + pull], [9 - pull, 9]])
    assert_allclose(instant["sample"]["K_t_compliance"], [[-80]])
    assert_allclose(sorted(instant["hand_force_vertices"]), [[-8 - pull], [8 - pull]])


def test_one_hinge_needs_one_task_axis(planar_keys):
    planar_keys |= {"segments": planar_keys["segments"][:1], "muscles": planar_keys["muscles"][:2]}
    with pytest.raises(ModsearchError, match="2 task axes are too many"):
        make_muscle_arm(**planar_keys)
    study = study_muscle_arm(make_muscle_arm(**planar_keys, hand={"axes": "x"}), times=2)
    assert study.instants[0].q[0] == pytest.approx(np.arccos(np.sqrt(0.5) - 0.3 / 0.31), abs=1e-3)
