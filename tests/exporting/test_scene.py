import json
from pathlib import Path

import numpy as np
import pinocchio as pin
import pytest
import trimesh

import modsearch as ms
from tests.exporting.winners import JOBS, followed, held, load, winners
from tests.formats.exported import KIT, database, urdf_configuration
from tests.formats.test_other_programs import check_urdf

pytestmark = pytest.mark.filterwarnings("ignore::modsearch.ModsearchWarning")
DOWN = {"axis": [0, 0, -1]}
GOALS = [{"name": "a", "position": [0.4, 0.2, 0.1], **DOWN}, {"name": "b", "position": [0.2, -0.4, 0.3], **DOWN}]


def kit_result(**keys):
    task = ms.make_task(**{"goals": GOALS, **keys})
    result = ms.evaluate(database("hebi").assemble(KIT), task)
    assert result.feasible, result.reason
    return result, task


@pytest.mark.parametrize("seed", [0, 2])
@pytest.mark.parametrize("name", JOBS)
def test_winners_hold_their_goals_and_follow_their_motion(tmp_path, name, seed):
    task, results = winners(name, seed)
    assert results
    for result in results:
        ms.export_scene(result, task, scene := tmp_path / "scene.xml")
        ms.export_trajectory(result, task, motion := tmp_path / "motion.csv")
        error, contacts = held(scene, [goal.targets[0].pose[:3, 3] for goal in task.goals])
        assert error < 0.002 and not contacts
        error, contacts = followed(scene, motion)
        assert error < 0.005 and not contacts


def test_at_rest_the_servos_have_the_real_limits_and_give_our_torques(tmp_path):
    result, task = kit_result(payload={"mass": 0.7, "com": [0.02, 0, 0.03]}, base={"rpy": [0.2, 0, 1]})
    mujoco, model, data = load(ms.export_scene(result, task, tmp_path / "a.xml")[0])
    assert model.actuator_forcerange[:, 1] == pytest.approx(result.assembly.chain.figures("peak_torque"))
    assert [model.key(k).name for k in range(model.nkey)] == ["a", "b"]
    for number, goal in enumerate(result.goals):
        mujoco.mj_resetDataKeyframe(model, data, number)
        mujoco.mj_step(model, data, 400)
        assert data.actuator_force == pytest.approx(goal.torque, abs=1e-5) and data.qpos == pytest.approx(goal.q)


def test_a_concave_bin_is_hollow_and_its_walls_stop_the_arm(tmp_path):
    box = trimesh.creation.box([0.4, 0.4, 0.14])
    box.update_faces(box.face_normals[:, 2] < 0.5)
    box.export(tmp_path / "bin.stl")
    result, task = kit_result(obstacles=[{"mesh": str(tmp_path / "bin.stl"), "position": [0.4, 0.2, 0.04]}])
    path = ms.export_scene(result, task, tmp_path / "a.xml")[0]
    error, contacts = held(path, [GOALS[0]["position"]])
    assert error < 0.002 and not contacts
    mujoco, model, data = load(path)
    touching = []
    for turn in np.linspace(0, 0.9, 30):
        mujoco.mj_resetDataKeyframe(model, data, 0)
        data.qpos[0] += turn
        mujoco.mj_forward(model, data)
        touching.append(data.ncon > 0)
    assert any(touching)


def test_a_payload_too_heavy_for_another_goal_is_not_the_scene_s(tmp_path):
    near, far = {"position": [0.2, 0, 0.2], "payload": 6}, {"position": [0.66, 0, 0.2], "payload": 0.2}
    result, task = kit_result(goals=[near, far])
    with pytest.warns(ms.ModsearchWarning, match="payloads differ.* 0.2 kg"):
        path = ms.export_scene(result, task, tmp_path / "a.xml")[0]
    assert held(path, [near["position"], far["position"]])[0] < 0.002


def test_the_torques_follow_the_payload_and_the_force(tmp_path):
    pick = {**GOALS[0], "payload": 0.5, "approach": 0.03, "force": [0, 0, -5], "dwell": 0.2}
    home = {"name": "home", "position": [0.4, 0, 0.3], "payload": 0, "dwell": 0.1}
    result, task = kit_result(goals=[home, pick, {**GOALS[1], "payload": 0.5}], motion=True, cycle="closed")
    ms.export_trajectory(result, task, tmp_path / "m.csv", step=0.002)
    t, *columns, payload = np.loadtxt(tmp_path / "m.csv", delimiter=",", skiprows=1, unpack=True)
    q, speed, acceleration, torque = (part.T for part in np.split(np.array(columns), 4))
    assert np.diff(t) == pytest.approx(0.002) and 0 <= t[-1] - result.metrics["cycle_time"] < 0.002
    assert np.abs(np.cumsum(speed, axis=0) * 0.002 - (q - q[0])).max() < 0.03
    assert (np.abs(speed) <= 1.01 * result.assembly.chain.figures("max_speed")).all()
    changes = np.flatnonzero(np.diff(payload)) + 1
    assert payload[[0, *changes]].tolist() == [0, 0.5, 0]
    assert q[changes] == pytest.approx(np.array([result.goals[1].q, result.goals[2].q]), abs=0.005)
    assert torque[changes[0] + 50] == pytest.approx(result.goals[1].torque, abs=1e-6)
    model = result.assembly.to_pinocchio()
    for row in range(changes[1], len(t), 7):
        assert torque[row] == pytest.approx(pin.rnea(model, model.createData(), q[row], speed[row], acceleration[row]))


def test_a_urdf_scene_has_the_base_the_payload_and_the_goals(tmp_path):
    obstacles = [{"name": "<table>", "box": [2, 2, 0.1], "position": [0, 0, -0.05]}]
    payload = {"mass": 0.4, "shapes": {"sphere": 0.02, "position": [0, 0, 0.03]}}
    result, task = kit_result(payload=payload, base={"position": [0.1, 0, 0], "rpy": [0, 0, 1]}, obstacles=obstacles)
    urdf, srdf = (str(ms.export_scene(result, task, tmp_path / name)[0]) for name in ("a.urdf", "a.srdf"))
    check_urdf(urdf)
    model = pin.buildModelFromUrdf(urdf)
    geometry, data = pin.buildGeomFromUrdf(model, urdf, pin.GeometryType.COLLISION), model.createData()
    geometry.addAllCollisionPairs()
    pin.removeCollisionPairs(model, geometry, srdf)
    pin.loadReferenceConfigurations(model, srdf)
    for goal in result.goals:
        q = model.referenceConfigurations[goal.name]
        assert q == pytest.approx(urdf_configuration(model, goal.q))
        assert pin.computeGeneralizedGravity(model, data, q) == pytest.approx(goal.torque, abs=1e-6)
        assert not pin.computeCollisions(model, data, geometry, geometry.createData(), q, True)


def test_a_results_file_gives_its_own_postures_until_the_task_changes(cli, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    keys = {"modules": "hebi", "space": {"slots": KIT}, "goals": GOALS, "motion": True}
    Path("task.json").write_text(json.dumps(keys))
    Path("found.json").write_text(cli("search", "task.json", "--json", "--seed", 5, "--jobs", 1).out)
    (listed,) = json.loads(Path("found.json").read_text())["results"]
    export = "export", "found.json", "--scene", "-o", "a.xml", "--trajectory", "a.csv"
    assert "judged anew" not in cli(*export).err
    assert load("a.xml")[1].key_qpos == pytest.approx(np.array([goal["q"] for goal in listed["goals"]]))
    Path("task.json").write_text(json.dumps(keys | {"goals": [GOALS[0], {**GOALS[1], "position": [0.3, -0.3, 0.3]}]}))
    assert "judged anew" in cli(*export).err
    assert held("a.xml", [GOALS[0]["position"], [0.3, -0.3, 0.3]])[0] < 0.002


def test_what_cannot_be_exported_says_why(cli, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("near.json").write_text(json.dumps({"modules": "hebi", "goals": GOALS}))
    Path("far.json").write_text(json.dumps({"modules": "hebi", "goals": [{"name": "moon", "position": [9, 0, 0]}]}))
    for arguments, cause in {
        ("far.json", "--scene", "-o", "a.xml"): "'moon' has none",
        ("far.json", "--trajectory", "a.csv"): "has no trajectory: moon",
        ("near.json", "--scene", "-o", "a.hrdf"): "--scene needs a model",
        ("near.json", "--trajectory", "a.csv", "-o", "a.csv"): "two outputs",
        ("near.json", "--trajectory", "a.txt"): "written as .csv",
        **{("near.json", "--trajectory", "a.csv", "--step", step): "the step" for step in ("0", "nan", "1e-12")},
    }.items():
        ran = cli("export", *arguments, "--assembly", ",".join(KIT))
        assert ran.status == 2 and cause in ran.err, arguments
    assert sorted(path.name for path in tmp_path.iterdir()) == ["far.json", "near.json"]


def test_an_arm_without_limits_or_mass_follows_at_its_great_speed(tmp_path):
    (tmp_path / "dh.yaml").write_text("{convention: standard, joints: [{d: 0.2, alpha: 90 deg}, {a: 0.3}, {a: 0.3}]}")
    task = ms.make_task(goals=[{"position": goal["position"]} for goal in GOALS], payload=0.2, motion=True)
    result = ms.evaluate(ms.load_fixed_arm(tmp_path / "dh.yaml"), task)
    ms.export_trajectory(result, task, tmp_path / "a.csv")
    assert followed(ms.export_scene(result, task, tmp_path / "a.xml")[0], tmp_path / "a.csv")[0] < 0.005
