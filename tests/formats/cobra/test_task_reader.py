import json
import math
import shutil
import warnings

import numpy as np
import pytest
from scipy.spatial.transform import Rotation

import modsearch as ms
from modsearch.cli.options import task_from_options
from modsearch.tasks.task import Stop
from tests.shared_data import shared

BOX = {"type": "box", "parameters": {"x": 1, "y": 1, "z": 1}}


def pose(position=(0, 0, 0), rotvec=(0, 0, 0)):
    matrix = np.eye(4)
    matrix[:3, :3], matrix[:3, 3] = Rotation.from_rotvec(rotvec).as_matrix(), position
    return matrix.tolist()


def at(id_, x=0.5, **keys):
    return {"ID": id_, "type": "at", "goalPose": {"nominal": pose((x, 0, 0))}, **keys}


def follow(id_, *xs, **keys):
    return {"ID": id_, "type": "follow", "trajectory": {"pose": [{"nominal": pose((x, 0, 0))} for x in xs], **keys}}


@pytest.fixture
def write(tmp_path):
    def write(**keys):
        path = tmp_path / "job.json"
        path.write_text(json.dumps({"header": {"ID": "job"}, "obstacles": [], **keys}, indent=1))
        return str(path)

    return write


def sample(name):
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", ms.ModsearchWarning)
        return ms.load_task(shared(f"data/cobra/sample_tasks/{name}.json"))


@pytest.mark.parametrize(
    ("name", "targets", "stops", "solid"),
    [
        ("simple/Empty", [], 0, []),
        ("simple/PTP_1", [1, 1], 2, []),
        ("simple/PTP_2", [1, 1, 1], 3, [1]),
        ("simple/PTP_2_cycle", [1, 1, 1], 4, [1]),
        ("simple/PTP_3", [1, 1, 1], 3, [1]),
        ("simple/PTP_mixed_frames", [1], 1, [0]),
        ("simple/PTP_pause", [1, 1], 2, [1]),
        ("simple/traj_1", [1000], 1, []),
        ("simple/traj_window", [918], 1, [1]),
        ("fhi_tasks/drilling_crok_description", [41, 41, 21, 21], 4, []),
    ],
)
def test_samples_load(name, targets, stops, solid):
    task = sample(name)
    assert [len(goal.targets) for goal in task.goals] == targets
    assert len(task.itinerary) == stops
    assert [len(obstacle.shapes) for obstacle in task.obstacles] == solid
    assert task.motion and task.collisions


def test_drilling_keeps_its_force_and_stays_in_its_hole():
    goal = sample("fhi_tasks/drilling_crok_description").goals[0]
    assert goal.wrench.tolist() == [0, -400, 0, 0, -2, 0]
    # The tool pushes the way that it advances.
    advance = goal.targets[-1].pose[:3, 3] - goal.targets[0].pose[:3, 3]
    assert goal.direction == pytest.approx(advance / 0.2)
    assert all(target.met_by(target.pose) for target in goal.targets)
    for target, beyond in ((goal.targets[0], 5e-4), (goal.targets[-1], -5e-4)):
        assert not target.met_by(np.array(pose((0, beyond, 0))) @ target.pose)
        assert target.met_by(np.array(pose((0, -beyond, 0))) @ target.pose)


def projections(nominal, actual, frame):
    """CoBRA's definitions, through scipy."""
    undo = Rotation.from_matrix(frame[:3, :3]).inv()
    x, y, z = offset = undo.apply(actual[:3, 3] - nominal[:3, 3])
    turn = undo.apply((Rotation.from_matrix(actual[:3, :3] @ nominal[:3, :3].T)).as_rotvec())
    r = np.linalg.norm(offset)
    return {
        "x": x, "y": y, "z": z, "r_cyl": math.hypot(x, y), "r_sph": r, "theta": math.acos(z / r),
        "phi_cyl": math.atan2(y, x), "phi_sph": math.atan2(y, x),
        "N_x": turn[0], "N_y": turn[1], "N_z": turn[2], "Theta_R": np.linalg.norm(turn),
    }  # fmt: skip


def test_every_projection_in_every_frame_agrees_with_scipy(write):
    rng = np.random.default_rng(0)

    def random_pose():
        return np.array(pose(rng.normal(size=3), Rotation.random(random_state=rng).as_rotvec()))

    table, jig, local = random_pose(), random_pose(), random_pose()
    nominal = table @ jig @ local
    axes = {"world": np.eye(4), "nominal": nominal, "table": table, "jig": table @ jig}
    actuals = np.array([random_pose() @ nominal for _ in range(40)])
    goals, expected = [], []
    for frame, frame_pose in axes.items():
        values = [projections(nominal, actual, frame_pose) for actual in actuals]
        for name in values[0]:
            low, high = np.quantile([value[name] for value in values], [0.3, 0.7])
            toleranced = {"toleranceProjection": [name], "tolerance": [[low, high]], "toleranceFrame": [frame]}
            toleranced |= {"nominal": local.tolist(), "nominalParent": "jig"}
            goals.append({"ID": f"{name} {frame}", "type": "reach", "goalPose": toleranced})
            expected.append([low <= value[name] <= high for value in values])
    frames = {
        "jig": {"parent": "table", "transformation": jig.tolist()},
        "table": {"parent": "world", "transformation": table.tolist()},
    }
    task = ms.load_task(write(goals=goals, frames=frames))
    assert [goal.targets[0].met_by(actuals).tolist() for goal in task.goals] == expected


def test_one_interval_in_two_frames_is_kept_twice(write):
    nominal = pose(rotvec=(math.pi / 2, 0, 0))
    toleranced = {"toleranceProjection": ["z", "z"], "tolerance": [[0, 1]] * 2, "toleranceFrame": ["nominal", "world"]}
    (goal,) = ms.load_task(write(goals=[at("a", goalPose={"nominal": nominal, **toleranced})])).goals
    tried = np.array([pose(p) for p in ((9, -0.5, 0.5), (0, 0.5, 0.5), (0, -0.5, -0.5))])
    assert goal.targets[0].met_by(tried).tolist() == [True, False, False]


def test_a_goal_without_tolerance_gets_the_default_and_a_rounded_rotation_can_be_met(write):
    rounded = np.round(pose(rotvec=(0.3, 0.5, 0.7)), 4).tolist()
    (target,) = ms.load_task(write(goals=[at("a", goalPose={"nominal": rounded})])).goals[0].targets
    assert [(tolerance.projection, tolerance.high) for tolerance in target.tolerances] == [
        ("r_sph", 1e-3),
        ("Theta_R", 0.01),
    ]
    assert target.pose[:3, :3] @ target.pose[:3, :3].T == pytest.approx(np.eye(3), abs=1e-14)


def test_order_pauses_and_returns(write):
    goals = [
        at("a"), follow("b", 0, 0.01), {"ID": "wait", "type": "pause", "duration": 2},
        {"ID": "back", "type": "returnTo", "returnToGoal": "wait"}, {"ID": "home", "type": "ReturnTo"},
        {"ID": "first", "type": "pause", "duration": 0.5},
    ]  # fmt: skip
    order = {"type": "allGoalsFulfilledInOrder", "order": ["b", "wait", "a", "back"]}
    task = ms.load_task(write(goals=goals, constraints=[order, {}]))
    assert [goal.name for goal in task.goals] == ["b", "a"]
    assert task.stops == (Stop(0, 2), Stop(1), Stop(0, again=True), Stop(0, 0.5, again=True, at_start=True))
    assert ms.load_task(write(goals=[goals[-1], at("a")])).stops == (Stop(0, 0.5),)


def test_times_are_kept_and_repeats_dropped_only_without_them(write):
    (goal,) = ms.load_task(write(goals=[follow("a", 0, 0.01, 0.01, t=[1, 2, 5])])).goals
    assert [target.pose[0, 3] for target in goal.targets] == [0, 0.005, 0.01, 0.01]
    assert goal.times.tolist() == [1, 1.5, 2, 5]
    (goal,) = ms.load_task(write(goals=[follow("a", 0, 0.01, 0.01)])).goals
    assert len(goal.targets) == 3 and goal.times is None


def test_gravity_margin_and_speed_limits(write):
    task = ms.load_task(
        write(
            header={"ID": "job", "gravity": [0, 0, -1.62]},
            goals=[follow("a", 0, 0.1) | {"constraints": [{"type": "endEffector", "v_max": 0.1}]}],
            constraints=[
                {"type": "collisionFree", "safety_margin": 0.02},
                {"type": "endEffector", "v_min": 0, "v_max": 0.5, "o_max": 2},
            ],
        )
    )
    assert (task.gravity[2], task.margin, task.max_tool_speed, task.max_tool_turn_rate) == (-1.62, 0.02, 0.5, 2)
    assert (task.goals[0].max_tool_speed, task.goals[0].max_tool_turn_rate) == (0.1, math.inf)


def test_base_is_nominal_and_a_flag_outside_its_tolerance_warns(write):
    placement = {"nominal": pose((1, 2, 3)), "toleranceProjection": ["x"], "tolerance": [[-0.1, 0.1]]}
    path = write(constraints=[{"type": "basePlacement", "pose": placement}])
    with warnings.catch_warnings():
        warnings.simplefilter("error")
        assert ms.load_task(path).bases[0][:3, 3].tolist() == [1, 2, 3]
        assert task_from_options(path, base=["1.05,0,0"]).bases[0][:3, 3].tolist() == [1.05, 0, 0]
    with pytest.warns(ms.ModsearchWarning, match="outside the basePlacement's tolerance on x"):
        task_from_options(path, base=["2,2,3"])


def test_obstacles_are_avoided_only_under_collision_free(write):
    obstacles = [{"ID": 7, "collision": BOX, "pose": pose((9, 9, 9))}]
    with pytest.warns(ms.ModsearchWarning, match="no collisionFree"):
        (drawn,) = ms.load_task(write(obstacles=obstacles)).obstacles
    assert (len(drawn.shapes), len(drawn.visuals)) == (0, 1)
    (solid,) = ms.load_task(write(obstacles=obstacles, constraints=[{"type": "collisionFree"}])).obstacles
    assert solid.name == "7" and np.array_equal(solid.shapes[0].pose, np.eye(4))


def test_a_missing_visual_mesh_warns():
    with pytest.warns(ms.ModsearchWarning, match=r"DMU_125P\.stl"):
        ms.load_task(shared("data/cobra/sample_tasks/simple/PTP_2.json"))


@pytest.mark.parametrize("moved_to", ["simple/PTP_3.json", "simple/my copy.json", "renamed.json"])
def test_meshes_are_found_from_a_renamed_file(tmp_path, moved_to):
    samples = shared("data/cobra/sample_tasks")
    (tmp_path / "simple").mkdir()
    (tmp_path / "assets").symlink_to(samples / "assets")
    shutil.copyfile(samples / "simple/PTP_3.json", tmp_path / moved_to)
    mesh = ms.load_task(tmp_path / moved_to).obstacles[0].shapes[0].mesh
    assert mesh.path.resolve() == (samples / "assets/QUASER_MV205_v3_compressed.stl").resolve()


def toleranced(name, *interval, **keys):
    return {"nominal": pose(), "toleranceProjection": [name], "tolerance": [interval], **keys}


@pytest.mark.parametrize(
    ("keys", "named"),
    [
        ({"constraints": [{"type": "endEffector", "pose": toleranced("z", 0, 1)}]}, "endEffector pose"),
        ({"constraints": [{"type": "endEffector", "v_min": 0.1}]}, "v_min"),
        ({"constraints": [{"type": "goalsBySameRobot"}]}, "goalsBySameRobot"),
        ({"constraints": [{"type": "colisionFree"}]}, "did you mean 'collisionFree'"),
        ({"constraints": [{"type": "selfCollisionFree", "safety_margin": 1}]}, "safety_margin"),
        ({"constraints": [{"type": "allGoalsFulfilledInOrder", "order": ["z"]}]}, "no goal 'z'"),
        ({"constraints": [{"type": "basePlacement", "pose": toleranced("z", 1, 2)}]}, "--base"),
        ({"objects": [{"ID": "cup"}]}, "objects"),
        ({"goals": [at("a", externalForse=[0, 0, 1])]}, "did you mean 'externalForce'"),
        ({"goals": [at("a", forceTorqueReferenceFrame="tcp")]}, "forceTorqueReferenceFrame"),
        ({"goals": [at("a"), at("a")]}, "two goals have the ID 'a'"),
        ({"goals": [{"ID": "a", "type": "leave"}]}, "'leave'"),
        ({"goals": [{"ID": "a", "type": "pause", "duration": 1}]}, "without a goal that has a pose"),
        ({"goals": [{"ID": "r", "type": "returnTo", "returnToGoal": "a"}, at("a")]}, "comes before"),
        ({"goals": [at("a", goalPose=toleranced("z_cyl", 0, 1))]}, "z_cyl"),
        ({"goals": [at("a", goalPose=toleranced("x", 1, 0))]}, "above the upper end"),
        ({"goals": [at("a", goalPose=toleranced("r_sph", -2, -1))]}, "can never"),
        ({"goals": [at("a", goalPose=toleranced("x", 0, 1, toleranceFrame=["jig"]))]}, "no frame 'jig'"),
        ({"goals": [follow("a", 0, 1, t=[1, 0])]}, "later than"),
        ({"goals": [follow("a", 0, 1000)]}, "50,000"),
        ({"frames": {"a": {"parent": "b"}, "b": {"parent": "a"}}}, "own ancestor"),
        ({"obstacles": [{"ID": 1, "collision": {"type": "mesh", "parameters": {"file": "x.stl"}}}]}, "x.stl"),
    ],
)
@pytest.mark.filterwarnings("ignore::modsearch.ModsearchWarning")
def test_what_is_not_honoured_is_named(write, keys, named):
    with pytest.raises(ms.ModsearchError, match=r"job\.json, line \d+") as raised:
        ms.load_task(write(**keys))
    assert named in str(raised.value)
