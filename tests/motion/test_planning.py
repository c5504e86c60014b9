import itertools
from dataclasses import replace

import numpy as np
import pytest

import modsearch as ms
from modsearch.collision.scene import Cell, Scene
from modsearch.motion import Motion, NoMotion
from modsearch.robot.assembly import Assembly
from modsearch.tasks.task import Payload, Stop, Task
from tests.motion.recheck import recheck
from tests.motion.trials import checked, elbow_arm, flat_arm, goal_at, least_cycle_time, plan, task_through
from tests.robot.toy_arms import base_module, box, carrier, meshed, pose
from tests.shared_data import shared

ENDLESS = {"lower": -np.inf, "upper": np.inf}
WALL = box((0.8, 0.001, 1.0), (0.8, 0, 0))
SIDES = [[-0.8, 0.2, -0.4], [0.8, 0.2, -0.4]]
POST = box((0.02, 0.02, 1), (0.3, 0, 0))


@pytest.mark.parametrize("wall", [WALL, meshed(WALL)])
@pytest.mark.parametrize("margin", [0.0, 0.05])
def test_a_thin_wall_is_avoided(wall, margin):
    arm = elbow_arm()
    task, postures = task_through(arm, SIDES, [wall], margin=margin)
    direct = plan(arm, replace(task, collisions=False), postures)
    with pytest.raises(AssertionError, match="collision"):
        recheck(arm, task, None, direct.t, direct.q)
    motion, _ = checked(arm, task, postures)
    assert direct.cycle_time < motion.cycle_time < 2.2 * direct.cycle_time


def test_the_seed_fixes_the_motion():
    arm = elbow_arm()
    first, again, other = (plan(arm, *task_through(arm, SIDES, [WALL]), seed=seed) for seed in (1, 1, 2))
    assert np.array_equal(first.q, again.q) and np.array_equal(first.t, again.t)
    assert first.cycle_time != other.cycle_time


def test_a_goal_inside_a_closed_box_is_refused():
    arm = carrier(box((0.05, 0.05, 0.05)))
    refusal = plan(arm, *task_through(arm, [[0], [0.2], [1]], [meshed(box((0.3, 0.3, 0.3), (0, 0, 1)))]))
    assert refusal == NoMotion(
        2, "no way from goal 'g1' to goal 'g2' was found that is free and within the torque limits"
    )


@pytest.mark.parametrize("reach", [0.5, 0.6, 0.38])
def test_it_finds_a_way_where_ompl_does(reach):
    ompl = pytest.importorskip("ompl")
    arm, post, sides = flat_arm(), box((0.02, 0.02, 1), (reach, 0, 0)), [[-1, 0.2], [1, -0.2]]
    scene = Scene(arm, Cell([("post", [post])]))
    ompl.util.noOutputHandler()
    space, bounds = ompl.base.RealVectorStateSpace(2), ompl.base.RealVectorBounds(2)
    bounds.setLow(-3)
    bounds.setHigh(3)
    space.setBounds(bounds)
    setup = ompl.geometric.SimpleSetup(space)
    setup.setStateValidityChecker(lambda state: scene.free([state[0], state[1]]))
    setup.getSpaceInformation().setStateValidityCheckingResolution(0.002)
    states = [space.allocState(), space.allocState()]
    for state, q in zip(states, sides, strict=True):
        state[0], state[1] = q
    setup.setStartAndGoalStates(*states)
    setup.setPlanner(ompl.geometric.RRTConnect(setup.getSpaceInformation()))
    setup.solve(20.0 if reach > 0.4 else 0.3)
    found = isinstance(plan(arm, *task_through(arm, sides, [post])), Motion)
    assert found == setup.haveExactSolutionPath() == (reach > 0.4)


def test_a_move_avoids_postures_that_cannot_be_held():
    # Stretched out level, the arm needs 7.8 N·m at its shoulder.
    stations = [[0, -1.2, 0], [0, 1.2, 0]]
    weak, strong = elbow_arm(peak_torque=5.5), elbow_arm()
    assert np.abs(checked(strong, *task_through(strong, stations))[0].q[:, 2]).max() == 0
    assert np.abs(checked(weak, *task_through(weak, stations))[0].q[:, 2]).max() > 1


def test_a_move_goes_round_where_the_arm_would_only_creep():
    arm = elbow_arm(peak_torque=8.2, coulomb_friction=2.0, max_speed=0.8)
    task, postures = task_through(arm, [[0, -1.2, 0], [0, 1.2, 0]])
    along_the_line = plan(arm, *task_through(arm, [[[0, -1.2, 0], [0, 1.2, 0]]]))
    assert checked(arm, task, postures)[0].cycle_time < along_the_line.cycle_time / 3


def test_a_move_bears_the_payloads_of_both_its_goals():
    arm = elbow_arm(peak_torque=20.0, max_acceleration=np.inf)
    task, postures = task_through(arm, [[0, 1.5, 0], [0, 0.2, 0]])
    loaded = [replace(task, goals=(replace(task.goals[0], payload=Payload(kg)), task.goals[1])) for kg in (1, 5)]
    assert checked(arm, loaded[0], postures)[0].cycle_time > 1.05 * plan(arm, task, postures).cycle_time
    assert "payloads of both, and the arm cannot at 'g1'" in plan(arm, loaded[1], postures).reason


@pytest.mark.parametrize(
    ("limits", "obstacles", "travel"),
    [
        ({"lower": -3.1, "upper": 3.1}, [], -5.0),
        ({"lower": -4.0, "upper": 3.0}, [], 2 * np.pi - 5),
        ({"lower": -7.0, "upper": 7.0}, [], 2 * np.pi - 5),
        (ENDLESS, [], 2 * np.pi - 5),
        (ENDLESS, [POST.moved(pose(rpy=(0, 0, np.pi)))], -5.0),
    ],
)
def test_whole_turns_shorten_a_move_where_they_can(limits, obstacles, travel):
    arm = flat_arm(1, **limits)
    motion, _ = checked(arm, *task_through(arm, [[2.5], [-2.5]], obstacles))
    assert (motion.postures[1] - motion.postures[0]).item() == pytest.approx(travel)


def elbows(q):
    """Both postures of the flat arm that put its tool where `q` does."""
    return np.array([[q], [[q[0] + q[1], -q[1]]]])


def test_the_fastest_choice_is_that_of_brute_force():
    arm, rng = flat_arm(), np.random.default_rng(0)
    for _ in range(6):
        stations = rng.uniform(-1.5, 1.5, (3, 2))
        task, _ = task_through(arm, stations, stops=(Stop(0), Stop(1), Stop(2), Stop(0, again=True)))
        postures = [elbows(q) for q in stations]
        times = {
            choices: plan(arm, task, [p[[c]] for p, c in zip(postures, choices, strict=True)]).cycle_time
            for choices in itertools.product((0, 1), repeat=3)
        }
        motion, _ = checked(arm, task, postures)
        assert motion.cycle_time == times[motion.choices] == pytest.approx(min(times.values()), rel=1e-9)
        assert least_cycle_time(arm, task, postures) > 0.8 * motion.cycle_time
        assert plan(arm, task, postures, fastest=False).choices == (0, 0, 0)


def test_a_later_alternative_serves_where_the_first_cannot_connect():
    arm = flat_arm()
    task, postures = task_through(arm, [[1.5, 0], [-0.5, 2]], [POST])
    motion, _ = checked(arm, task, [postures[0], elbows([-0.5, 2])], fastest=False)
    assert motion.choices == (0, 1)


def test_pauses_and_returns_follow_the_itinerary():
    arm = flat_arm(**ENDLESS)
    stops = (Stop(0, dwell=0.5), Stop(1), Stop(2, dwell=0.25), Stop(0, again=True, at_start=True))
    stations = [np.linspace([0, 1], [0.5, 1], 30), [2.5, 1], [-1.8, 1]]
    motion, _ = checked(arm, *task_through(arm, stations, stops=stops))
    assert motion.q[-1] == pytest.approx(motion.q[0])
    assert np.diff(motion.t)[~np.diff(motion.q, axis=0).any(axis=1)].sum() == pytest.approx(0.75)


@pytest.mark.parametrize("stations", [[], [[1, 1]], [[1, 1], [1, 1]], [[[1, 1], [1, 1], [1, 1]]]])
def test_a_motion_of_no_length(stations):
    arm = flat_arm()
    motion, _ = checked(arm, *task_through(arm, stations))
    assert motion.q.shape == (1, 2) and motion.cycle_time == motion.energy == 0


def test_an_arm_without_joints():
    arm = Assembly((base_module(box((0.1, 0.1, 0.1))),))
    stops = (Stop(0), Stop(1, dwell=0.1))
    motion, _ = checked(arm, *task_through(arm, [np.zeros((1, 0)), np.zeros((3, 0))], [WALL], stops=stops))
    assert motion.cycle_time == pytest.approx(0.1) and motion.q.shape[1] == 0


def test_a_path_that_collides_between_its_targets_is_refused():
    arm = flat_arm(1)
    assert "collides between" in plan(arm, *task_through(arm, [[[-0.2], [0.2]]], [POST])).reason


def test_an_endless_pause_is_refused():
    arm = flat_arm(1)
    assert "3600 s" in plan(arm, *task_through(arm, [[0]], stops=(Stop(0, dwell=1e12),))).reason


def test_the_deadline_aborts():
    arm = elbow_arm()
    with pytest.raises(TimeoutError):
        plan(arm, *task_through(arm, SIDES, [WALL]), deadline=0.0)


def test_a_six_axis_arm_in_a_cell():
    cell = ms.load_task(shared("tasks/improv-cell.yaml"))
    arm, base = cell.database.assemble([1, 21, 6, 4, 6, 21, 6, 5, 6, 23, 12]), pose((0, 0, 0.02), (0, 0.1, 1))
    scene = Scene(arm, Cell([(one.name, one.shapes) for one in cell.obstacles]), base)
    stations = [q for q in np.random.default_rng(3).uniform(-2.5, 2.5, (40, 6)) if scene.free(q)][:4]
    goals = tuple(goal_at(arm, q, "goal", "full", base, payload=Payload(3.0)) for q in stations)
    task = Task(goals, obstacles=cell.obstacles)
    checked(arm, task, [q[None, None] for q in stations], base=base)


def test_a_time_to_beat_stops_the_plan_only_of_an_arm_that_is_too_slow():
    arm = flat_arm(1)
    free, barred = (task_through(arm, [[-1.0], [1.0]], obstacles) for obstacles in ([], [POST]))
    seconds = plan(arm, *free).cycle_time
    assert plan(arm, *free, to_beat=0.95 * seconds) is None
    assert plan(arm, *free, to_beat=1.001 * seconds).cycle_time == seconds
    assert isinstance(plan(arm, *barred, to_beat=100 * seconds), NoMotion)
