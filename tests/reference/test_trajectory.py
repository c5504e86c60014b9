"""A planned motion passes the check, and each way of spoiling it is named."""

from dataclasses import replace

import numpy as np
import pytest

import modsearch as ms
from modsearch.reference.trajectory import trajectory_fault
from modsearch.tasks.task import Payload, Stop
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
