"""The payload between goals, and the way on to and off what a goal touches."""

from dataclasses import replace
from itertools import groupby

import numpy as np
import pytest

import modsearch as ms
from modsearch.collision.scene import Cell, Scene
from modsearch.geometry.shapes import Shape
from modsearch.motion import Motion
from modsearch.reference.contacts import free_samples
from modsearch.reference.trajectory import trajectory_fault
from modsearch.tasks.carrying import carried_shapes
from modsearch.tasks.task import Goal, Payload, Task
from tests.collision.brute_force import BruteForceScene
from tests.motion.trials import elbow_arm, flat_arm, plan, task_through
from tests.robot.toy_arms import box, meshed

TIN = {"mass": 0.8, "shapes": {"cylinder": [0.04, 0.08], "position": [0, 0, 0.02]}}
SIZES = {"t": 0.1, "b": 0.2}


def hits(result, task, payload, touched=()):
    """For each sample of a result's motion, whether something collides."""
    shapes = [shape for obstacle in task.obstacles for shape in obstacle.shapes]
    exempt = [shape for obstacle in task.obstacles if obstacle.name in touched for shape in obstacle.shapes]
    scene = BruteForceScene(result.assembly, shapes, result.base, payload, exempt)
    return np.array([scene.collides(q, task.margin) for q in result.trajectory.q])


def fault(arm, task, motion):
    scene, passed = Scene(arm, Cell.of(task)), np.concatenate(motion.postures)
    return trajectory_fault(
        arm.chain, task, np.eye(4), passed, motion.t, motion.q, lambda leg, q: free_samples(scene, task, leg, q)
    )


def with_goals(task, *changes):
    return replace(task, goals=tuple(replace(goal, **keys) for goal, keys in zip(task.goals, changes, strict=True)))


@pytest.mark.parametrize(
    ("held", "closed", "carried"),
    [
        ("-tt-", False, "-t-"),
        ("ttt", False, "tt"),
        ("-t--", False, "-t-"),
        ("ttbb", False, "t-b"),
        ("tb-", False, "tb"),
        ("-tt", True, "-t-"),
        ("t-t", True, "t-t"),
        ("--t", True, "--t"),
    ],
)
def test_an_object_rides_from_where_it_is_taken_up_to_where_it_is_put_down(held, closed, carried):
    payloads = [Payload(shapes=(box([SIZES[what]] * 3),) if what in SIZES else ()) for what in held]
    task = Task(tuple(Goal("", (), payload) for payload in payloads), closed=closed)
    moves = [carried_shapes(task, number, (number + 1) % len(held)) for number in range(len(carried))]
    assert [shapes[0].size[0] if shapes else None for shapes in moves] == [SIZES.get(what) for what in carried]


def test_meshes_are_the_same_object_if_their_triangles_are():
    def put_down(*edges):
        payloads = [*(Payload(shapes=(meshed(box([edge] * 3)),)) for edge in edges), Payload()]
        return not carried_shapes(Task(tuple(Goal("", (), payload) for payload in payloads)), 1, 2)

    assert put_down(0.1, 0.1) and not put_down(0.1, 0.2)


def test_a_post_beyond_the_arm_stops_only_the_moves_with_the_payload():
    arm, laden = flat_arm(1), {"payload": Payload(shapes=(box((0.2, 0.02, 0.02), (0.1, 0, 0)),))}
    task, postures = task_through(arm, [[-1], [1], [2]], [box((0.02, 0.02, 1), (0.5, 0, 0))])
    taken_later, taken_first = with_goals(task, {}, laden, laden), with_goals(task, laden, laden, {})
    motion = plan(arm, taken_later, postures)
    assert fault(arm, taken_later, motion) is None
    assert fault(arm, taken_first, motion) == "it collides on the way to goal 'g1'"
    assert "no way from goal 'g0' to goal 'g1'" in plan(arm, taken_first, postures).reason
    task, postures = task_through(arm, [[-1], [0]], task.obstacles[0].shapes)
    assert (
        "carried to goal 'g1', where the payload hits things" in plan(arm, with_goals(task, laden, {}), postures).reason
    )


def test_what_both_goals_touch_is_not_touched_between_them():
    arm, keys = elbow_arm(), {"payload": Payload(shapes=(box((0.06, 0.06, 0.06)),)), "touches": ("things",)}
    table = box((0.4, 2, 0.1), (0.75, 0, -0.07))
    task, postures = task_through(arm, [[-0.5, 0.4, -0.8], [0.5, 0.4, -0.8]], [table], keys)
    motion = plan(arm, task, postures)
    assert isinstance(motion, Motion) and fault(arm, task, motion) is None
    scene = BruteForceScene(arm, [table], payload=keys["payload"].shapes)
    touching = np.array([scene.collides(q) for q in motion.q])
    assert [key for key, _ in groupby(touching)] == [True, False, True]
    tool = np.array([arm.chain.frames(q)[-1][:3, 3] for q in motion.q])
    assert np.linalg.norm(tool[touching, None] - tool[[0, -1]], axis=2).min(axis=1).max() < 0.03
    # The check notices a touch in mid-move, though it is of the same obstacle.
    fenced = replace(task.obstacles[0], shapes=(table, box((0.1, 0.01, 0.3), (0.86, 0, 0))))
    assert "collides" in fault(arm, replace(task, obstacles=(fenced,)), motion)


def test_a_payload_that_no_lift_frees_is_explained():
    arm, keys = flat_arm(1), {"payload": Payload(shapes=(box((0.02, 0.02, 0.3)),)), "touches": ("things",)}
    task, postures = task_through(arm, [[0], [1]], [box((2, 2, 0.1), (0, 0, -0.15))], keys)
    assert "at goal 'g0', the payload hits things, and no short lift frees it" in plan(arm, task, postures).reason


def test_the_tin_no_longer_passes_through_the_shelf():
    shelf = replace(ms.load_task("shelf"), motion=True)
    shapes = (Shape("cylinder", (0.04, 0.08)),)
    laden = with_goals(shelf, *[{"payload": Payload(0.8, shapes=shapes)}] * 3)
    before, after = (ms.search(task, top=3, n_jobs=1).results for task in (shelf, laden))
    assert len(after) == 3 and any(hits(result, shelf, shapes).any() for result in before)
    assert not any(hits(result, laden, shapes).any() for result in after)


@pytest.mark.parametrize("approach", [{}, {"approach": 0.04}, {"approach": 0.002}])
def test_a_tin_is_taken_from_a_bench_and_put_on_a_block(approach):
    down = {"axis": [0, 0, -1], **approach}
    keys = {"modules": "hebi", "payload": TIN, "margin": 0.005, "motion": True}
    keys["obstacles"] = [
        {"name": "bench", "box": [1.4, 1.4, 0.04], "position": [0, 0, -0.02]},
        {"name": "block", "box": [0.2, 0.2, 0.1], "position": [0.45, 0.2, 0.05]},
    ]
    goals = [{"position": [0.3, -0.3, 0.06], **down}, {"position": [0.45, 0.2, 0.16], **down}]
    arm = ms.load_db("hebi").assemble(
        "X-base,X8-9,X5HeavyRightOutside,X8-16,X5-tube-325-180,X8-9,X5-tube-325-180,X5-4,X5LightRight,X5-1,X5Parallel"
    )
    assert "the payload hits bench" in ms.evaluate(arm, ms.make_task(goals=goals, **keys)).reason
    task = ms.make_task(goals=[goals[0] | {"touches": "bench"}, goals[1] | {"touches": "block"}], **keys)
    result, shapes = ms.evaluate(arm, task), task.goals[0].payload.shapes
    assert result.feasible, result.reason
    assert not hits(result, task, shapes, ["bench", "block"]).any()
    tool = np.array([arm.chain.frames(q)[-1][:3, 3] for q in result.trajectory.q[hits(result, task, shapes)]])
    assert np.linalg.norm(tool[:, None] - [goal["position"] for goal in goals], axis=2).min(axis=1).max() < 0.01
