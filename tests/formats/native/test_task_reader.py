import math

import numpy as np
import pytest
from scipy.spatial.transform import Rotation

import modsearch as ms
from modsearch.formats.load_task import example_tasks
from modsearch.tasks.task import Requirement, Stop
from tests.formats.small_database import MODULES
from tests.shared_data import shared

EVERY_KEY = """\
format: 1
name: Tür öffnen
overrides:
  007: {cost: 12, stiffness: [1e3, 2e3], peak_torque: 9}
space: {max_dof: 4, use: [base, 007, 1.10, on], stock: {007: 2}}
base:
  - {position: [0, 0, 1], rpy: [0, 0, 90 deg]}
  - {position: [1, 0, 0]}
gravity: [0, 0, -1.62]
payload: {mass: 2, com: [0, 0, 0.1], inertia: [0.01, 0.02, 0.03]}
joint_stiffness: 2e4
torque: Continuous
safety_factor: 1.5
tolerance: {position: 1e-4, orientation: 0.02}
wanted_stiffness: [[2, 1, 0], [1, 2, 0], [0, 0, 0]]
goals:
  - {name: pick, position: [1, 2, 3], quaternion: [0, 0, 2, 2], payload: 0, tolerance: {position: 0.01}}
  - {position: [0, 0, 1], axis: [0, 0, -5], force: [0, 0, 50], moment: [1, 0, 0], frame: Tool, dwell: 2}
  - {name: seam, path: [[0, 0, 0], {position: [0.02, 0, 0]}], direction: [2, 0, 0], max_tool_speed: 0.1}
obstacles:
  - {name: table, box: [1, 2, 0.1], position: [0, 0, -1]}
  - {cylinder: [0.1, 2], rpy: [pi/2, 0, 0]}
collisions: no
margin: 0.01
motion: true
max_tool_speed: 0.25
require: {Force: {min: 50}, cost: {max: 9000}}
rank_by: [COST, mass]
"""


def load(tmp_path, text, db=MODULES):
    path = tmp_path / "job.yaml"
    path.write_text(text, encoding="utf-8")
    return ms.load_task(path, db=db)


def test_every_key_arrives(tmp_path):
    task = load(tmp_path, EVERY_KEY)
    assert (task.name, task.torque, task.safety_factor, task.joint_stiffness) == ("Tür öffnen", "continuous", 1.5, 2e4)
    assert (task.collisions, task.margin, task.motion, task.max_tool_speed) == (False, 0.01, True, 0.25)
    (override,) = task.overrides
    figures = {figure.key: figure.values for figure in override.figures}
    assert (override.module, figures) == ("007", {"cost": (12,), "stiffness": (1e3, 2e3), "peak_torque": (9,)})
    options = task.space_options
    assert (options.rules.max_dof, options.use, options.stock) == (4, ("base", "007", "1.10", "on"), (("007", 2),))
    assert task.bases[0] @ [1, 0, 0, 1] == pytest.approx([0, 1, 1, 1])
    assert len(task.bases) == 2 and task.gravity.tolist() == [0, 0, -1.62]
    assert task.require == (Requirement("force", low=50), Requirement("cost", high=9000))
    assert task.rank_by == ("cost", "mass")
    assert task.itinerary == (Stop(0), Stop(1, 2), Stop(2))
    assert [(o.name, o.shapes[0].size) for o in task.obstacles] == [("table", (1, 2, 0.1)), ("obstacle 2", (0.1, 2))]

    pick, press, seam = task.goals
    assert [goal.name for goal in task.goals] == ["pick", "goal 2", "seam"]
    tolerances = [
        [(tolerance.projection, tolerance.high) for tolerance in goal.targets[0].tolerances] for goal in task.goals
    ]
    assert tolerances == [[("r_sph", 0.01), ("Theta_R", 0.02)], [("r_sph", 1e-4), ("tilt", 0.02)], [("r_sph", 1e-4)]]
    assert pick.targets[0].pose @ [1, 0, 0, 1] == pytest.approx([1, 3, 3, 1])
    assert (pick.payload.mass, pick.direction, pick.wanted_stiffness[0, 1]) == (0, None, 1)
    assert press.targets[0].pose[:3, 2] == pytest.approx([0, 0, -1])
    assert (press.payload.mass, press.payload.com[2], press.payload.inertia[1, 1]) == (2, 0.1, 0.02)
    assert (press.wrench.tolist(), press.frame, press.direction.tolist()) == ([0, 0, 50, 1, 0, 0], "tool", [0, 0, 1])
    assert (len(seam.targets), seam.direction.tolist(), seam.max_tool_speed) == (5, [1, 0, 0], 0.1)


def test_defaults():
    task = ms.make_task()
    assert (task.goals, task.collisions, task.motion, task.rank_by) == ((), True, False, ("mass",))
    assert np.array_equal(task.bases, [np.eye(4)]) and task.gravity.tolist() == [0, 0, -9.81]
    with pytest.raises(ms.ModsearchError, match="--db"):
        _ = task.space


def test_python_values():
    task = ms.make_task(
        modules=MODULES,
        direction=np.array([0, 3, 0]),
        goals=({"position": np.array([1, 2, 3]), "rotation": np.eye(3), "force": (1, 0, 0)},),
        payload=np.float32(2),
        space={"slots": [["base"], ("007", None), "on"]},
    )
    assert task.goals[0].direction.tolist() == [0, 1, 0] and task.goals[0].payload.mass == 2
    assert task.space.size == 2


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "cp1252"])
def test_a_file_from_windows_in_another_folder(tmp_path, encoding):
    (tmp_path / "pièces jointes").mkdir()
    (tmp_path / "pièces jointes/mur.stl").touch()
    text = EVERY_KEY.replace("{cylinder: [0.1, 2],", "{mesh: pièces jointes\\mur.stl,")
    (tmp_path / "job.yaml").write_bytes(text.replace("\n", "\r\n").encode(encoding))
    task = ms.load_task(str(tmp_path / "job.yaml"), db=MODULES)
    assert task.name == "Tür öffnen"
    assert task.obstacles[1].shapes[0].mesh.path == tmp_path / "pièces jointes/mur.stl"


def test_db_replaces_modules_without_loading_them(tmp_path):
    assert load(tmp_path, "modules: absent.yaml").database is MODULES
    with pytest.raises(ms.ModsearchError, match=r"job.yaml, line 1: modules: .*absent.yaml"):
        load(tmp_path, "modules: absent.yaml", db=None)


def test_modules_are_relative_to_the_file():
    assert ms.load_task(shared("tasks/improv-three-goals.yaml")).space.size == 32768


@pytest.mark.parametrize("name", example_tasks())
def test_examples_load_by_name(name, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / name).mkdir()  # such as a stored run
    assert ms.load_task(name).goals
    with pytest.raises(ms.ModsearchError, match=f"did you mean '{name}'"):
        ms.load_task(name + "x")


def test_a_path_is_straight_dense_and_turns_evenly():
    corners = [([0, 0, 0], [0, 0, 0]), ([0.1, 0, 0], [0.1, 0, 0]), ([0.1, 0.01, 0], [1, -1, 2])]
    path = [{"position": position, "rpy": rpy} for position, rpy in corners]
    poses = np.array([t.pose for t in ms.make_task(goals=[{"path": path}]).goals[0].targets])
    rotations = Rotation.from_matrix(poses[:, :3, :3])
    steps = np.linalg.norm(np.diff(poses[:, :3, 3], axis=0), axis=1)
    turns = (rotations[:-1].inv() * rotations[1:]).magnitude()
    assert steps.max() <= 0.005 + 1e-12 and turns.max() <= 0.02
    given = Rotation.from_euler("xyz", [rpy for _, rpy in corners])
    assert steps.sum() == pytest.approx(0.11)
    assert turns.sum() == pytest.approx((given[:-1].inv() * given[1:]).magnitude().sum())
    assert poses[-1, :3, :3] == pytest.approx(given[2].as_matrix())


def test_a_path_of_axes_follows_the_great_circle():
    ends = np.array([[1, 2, 0.1], [-1, 1, -0.2]])
    path = [{"position": [0, 0, 0], "axis": axis} for axis in ends]
    axes = np.array([t.pose[:3, 2] for t in ms.make_task(goals=[{"path": path}]).goals[0].targets])
    ends /= np.linalg.norm(ends, axis=1, keepdims=True)
    assert axes[[0, -1]] == pytest.approx(ends)
    assert axes @ np.cross(*ends) == pytest.approx(0, abs=1e-12)
    assert len(axes) == math.ceil(math.acos(ends[0] @ ends[1]) / 0.02) + 1


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("paylod: 2", "did you mean 'payload'"),
        ("payload: -2", "negative"),
        ("payload: 2,5", "decimal comma"),
        ("payload: .nan", "NaN"),
        ("name: again", "repeated"),
        ("format: 2", "newer"),
        ("tolerance: {position: 0}", "positive"),
        ("safety_factor: 0", "positive"),
        ("direction: [0, 0, 0]", "zero length"),
        ("wanted_stiffness: [[1, 2, 0], [0, 1, 0], [0, 0, 1]]", "symmetric"),
        ("wanted_stiffness: [[1, 2, 0], [2, 1, 0], [0, 0, 1]]", "semidefinite"),
        ("base: []", "needs a pose"),
        ("rank_by: stifness", "did you mean 'stiffness'"),
        ("rank_by: os:system", "unknown value"),
        ("require: {forse: {min: 1}}", "did you mean 'force'"),
        ("require: {force: {min: 2, max: 1}}", "above max"),
        ("require: {force: 50}", "mapping"),
        ("overrides: {008: {cost: 1}}", "no module '008'"),
        ("overrides: {007: {stiffness: [1, 2, 3]}}", "2 joint"),
        ("overrides: {base: {peak_torque: 1}}", "no joint"),
        ("overrides: {007: {max_sped: 1}}", "did you mean 'max_speed'"),
        ("overrides: {007: {max_speed: [1, -1]}}", "must not be negative"),
        ("overrides: {007: {range: [1, 0]}}", "the limits are reversed"),
        ("overrides: {007: {range: [[0, 1], [0, 1], [0, 1]]}}", "2 joint"),
        ("overrides: {007: {inlet: {max_moment: 0}}}", "must be positive"),
        ("overrides: {007: {outlet: {type: other}}}", "unknown key 'type'"),
        ("space: {use: [base, 7]}", "no module '7'"),
        ("space: {slots: [[base], [1.1]]}", "did you mean '1.10'"),
        ("space: {stock: {of: 1}}", "no module 'of'"),
        ("space: {stock: {on: 1.5}}", "whole number"),
        ("space: {min_dof: 7}", "min_dof (7) is above max_dof (6)"),
        ("space: {max_dof: 1000}", "0 to 24"),
        ("space: {slots: [[base]], max_dof: 3}", "either 'slots' or rules"),
        ("obstacles: [{mesh: absent.stl}]", "absent.stl"),
        ("goals: [{name: a}]", "'position' or a 'path'"),
        ("goals: [{name: a, position: [0, 0, 0]}, {name: a, position: [0, 0, 0]}]", "two goals are named 'a'"),
        ("goals: [{position: [0, 0, 0], axis: [0, 0, 0]}]", "zero length"),
        ("goals: [{position: [0, 0, 0], quaternion: [0, 0, 0, 0]}]", "must not be zero"),
        ("goals: [{position: [0, 0, 0], axis: [0, 0, 1], rpy: [0, 0, 0]}]", "not both"),
        ("goals: [{position: [0, 0, 0], rotation: [[1, 0, 0], [0, 2, 0], [0, 0, 1]]}]", "not a rotation"),
        ("goals: [{path: [[0, 0, 0]]}]", "two poses"),
        ("goals: [{path: [[0, 0, 0], [500, 0, 0]]}]", "metres"),
        ("goals: [{path: [[0, 0, 0], {position: [0, 0, 0], axis: [0, 0, 1]}]}]", "must be alike"),
        ("goals: [{axis: [0, 0, 1], path: [[0, 0, 0], {position: [0, 0, 0], axis: [0, 0, -1]}]}]", "180°"),
    ],
)
def test_bad_input_names_file_line_and_cause(tmp_path, line, cause):
    with pytest.raises(ms.ModsearchError, match=r"job\.yaml, line 2") as raised:
        load(tmp_path, f"name: job\n{line}\n")
    assert cause in str(raised.value)
