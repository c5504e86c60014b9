"""A planned motion passes the check, and each way of spoiling it is named."""

from dataclasses import replace

import numpy as np
import pytest

import modsearch as ms
from modsearch.reference.trajectory import trajectory_fault
from modsearch.tasks.targets import make_target
from modsearch.tasks.task import Payload, Stop
from tests.motion.trials import flat_arm, goal_at, plan, task_through
from tests.problems import KIT, small_task

GOALS = [
    {"name": "a", "position": [0.3, 0.1, 0.2]},
    {"name": "b", "position": [-0.2, 0.45, 0.3], "dwell": 0.2},
    {"name": "line", "path": [[0.3, -0.2, 0.1], [0.45, 0.1, 0.1]], "force": [0, 0, -2]},
]


@pytest.fixture(scope="module")
def fault():
    task = small_task(goals=GOALS, motion=True, payload=0.2)
    result = ms.evaluate(task.database.assemble(KIT), task)
    postures = np.concatenate([[goal.q] if goal.path is None else goal.path for goal in result.goals])

    def check(spoil):
        parts = {"task": task, "postures": postures, **result.trajectory._asdict()}
        return trajectory_fault(result.assembly.chain, base=result.base, **parts | spoil(**parts))

    return check


def with_goal(task, number, **changes):
    return {
        "task": replace(
            task, goals=tuple(replace(g, **changes) if k == number else g for k, g in enumerate(task.goals))
        )
    }


def test_the_planned_motion_passes(fault):
    assert fault(lambda **_: {}) is None


@pytest.mark.parametrize(
    ("spoil", "words"),
    [
        (lambda t, **_: {"t": t * 0.97}, "limit on speed on the way to goal 'b'"),
        (lambda t, **_: {"t": t[::-1]}, "times"),
        (lambda t, q, **_: {"t": t[:-20], "q": q[:-20]}, "misses goal 'line'"),
        (lambda postures, **_: {"postures": postures + 0.001}, "misses goal 'a'"),
        (lambda task, **_: {"task": replace(task, stops=(Stop(0), Stop(1, 0.3), Stop(2)))}, "pause at goal 'b'"),
        (lambda task, **_: {"task": replace(task, stops=(Stop(1), Stop(0)))}, "misses goal 'a'"),
        (lambda task, **_: {"task": replace(task, max_tool_speed=0.3)}, "the tool's speed"),
        (lambda task, **_: {"task": replace(task, max_tool_turn_rate=0.3)}, "the tool's turn rate"),
        (lambda task, **_: with_goal(task, 1, payload=Payload(1.5)), "torque on the way to goal 'b'"),
        (lambda task, **_: with_goal(task, 2, wrench=np.array([0, 0, 60, 0, 0, 0])), "torque along goal 'line'"),
    ],
)
def test_a_spoilt_one_does_not(fault, spoil, words):
    assert words in fault(spoil)


def planned(arm, goals, **fields):
    """`goals` are pairs of postures and a goal's fields. The check of their motion, with any part replaced."""
    task, options = task_through(arm, [q for q, _ in goals], collisions=False, **fields)
    task = replace(task, goals=tuple(replace(g, **own) for g, (_, own) in zip(task.goals, goals, strict=True)))
    motion = plan(arm, task, options)
    parts = {"task": task, "postures": np.concatenate(motion.postures), "t": motion.t, "q": motion.q}
    return parts, lambda **changes: trajectory_fault(arm.chain, base=np.eye(4), **parts | changes)


def test_a_timed_path_is_not_charged_to_the_slower_path_that_starts_at_its_end():
    s = np.linspace(0, 1, 60)
    timed, slow = np.outer(s, [1.0, 0.3]), np.linspace([1.0, 0.3], [1.0, 0.6], 60)
    parts, fault = planned(flat_arm(), [(timed, {"times": 2 * s}), (slow, {"max_tool_speed": 0.03})])
    assert fault() is None
    assert "the tool's speed along goal 'g1'" in fault(**with_goal(parts["task"], 1, max_tool_speed=0.028))
    assert "the tool's speed along goal 'g0'" in fault(**with_goal(parts["task"], 0, max_tool_speed=0.3))


def test_a_path_that_closes_within_its_tolerance_is_not_charged_to_the_next_payload():
    arm, s = flat_arm(peak_torque=2.0, max_acceleration=np.inf), np.linspace(0, 2 * np.pi, 80)
    ring = [0, 1] + 0.1 * np.column_stack([np.sin(s), 1 - np.cos(s)])
    loose = tuple(make_target(arm.chain.frames(q)[-1], "free", 0.3) for q in ring)
    parts, fault = planned(arm, [(ring, {"targets": loose}), ([1, 1], {"payload": Payload(5.0)})])
    assert fault() is None
    assert "torque on the way to goal 'g1'" in fault(**with_goal(parts["task"], 1, payload=Payload(5.5)))
    assert fault(**with_goal(parts["task"], 0, payload=Payload(5.0), targets=goal_at(arm, ring).targets))


def test_limits_hold_after_the_last_goal():
    parts, fault = planned(flat_arm(), [([0, 1], {}), ([1, 1], {}), ([-1, 1], {})])
    task, t = replace(parts["task"], goals=parts["task"].goals[:2]), parts["t"]
    turn = t[parts["q"][:, 0].argmax()]
    assert fault(task=task) is None
    assert "speed after goal 'g1'" in fault(task=task, t=np.where(t > turn, turn + 0.9 * (t - turn), t))


def test_a_goal_passed_at_speed_is_not_rested_in():
    parts, fault = planned(flat_arm(), [([0, 1], {}), ([2, 1], {})])
    goals, postures = parts["task"].goals, parts["q"][[0, len(parts["q"]) // 2, -1]]
    assert "too abruptly" in fault(task=replace(parts["task"], goals=(*goals, goals[1])), postures=postures)


def test_collisions_are_judged_leg_by_leg():
    _, fault = planned(flat_arm(), [([0, 1], {}), ([1, 1], {}), ([1, 2], {})])
    assert fault(free=lambda leg, q: (leg.goal.name != "g1") | (q[:, 1] < 1.5)) is None
    collision = fault(free=lambda leg, q: (leg.goal.name != "g2") | (q[:, 1] < 1.5))
    assert collision == "it collides on the way to goal 'g2'"


def test_a_motion_that_repeats_itself_is_gone_through_once():
    ring = np.column_stack([np.sin(s := np.linspace(0, 2 * np.pi, 30)), 2 - np.cos(s)]) / 4
    for stops in ([Stop(0), Stop(1)], [Stop(1)], [Stop(0, 0.5)]):
        parts, fault = planned(flat_arm(), [([1, 1], {}), (ring, {})], stops=tuple(stops * 10))
        tried = []
        assert fault(free=lambda _, q, tried=tried: tried.append(len(q)) or np.ones(len(q), bool)) is None
        assert len(parts["t"]) <= sum(tried) < 1.5 * len(parts["t"])
