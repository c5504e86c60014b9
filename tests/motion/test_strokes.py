"""Motions through goals that have a stroke, a region or an uncertainty."""

from dataclasses import replace

import numpy as np
import pytest

import modsearch as ms
from modsearch.reference.trajectory import trajectory_fault
from modsearch.tasks.task import Payload, Stop
from modsearch.tasks.variation import Approach
from tests.motion.recheck import recheck
from tests.motion.trials import checked, elbow_arm, plan, task_through
from tests.problems import KIT, small_task

STROKE = Approach(np.array([0, 0, -0.05]), False)


def with_strokes(arm, goals, **fields):
    """Goals (posture, fields) that the shoulder comes down to."""
    lifts = np.outer(np.abs(np.arange(-10, 11)), [0, 0.02, 0])
    task, postures = task_through(arm, [lifts + q for q, _ in goals], collisions=False, **fields)
    own = (replace(goal, approach=STROKE, **keys) for goal, (_, keys) in zip(task.goals, goals, strict=True))
    return replace(task, goals=tuple(own)), postures


def fault(arm, task, motion):
    return trajectory_fault(arm.chain, task, np.eye(4), np.concatenate(motion.postures), motion.t, motion.q)


def test_the_pause_is_at_the_goal_and_not_at_the_end_of_its_stroke():
    arm = elbow_arm()
    task, postures = with_strokes(arm, [([0, 0, 0], {}), ([1, 0, 0], {})], stops=(Stop(0, 0.3), Stop(1)))
    motion, _ = checked(arm, task, postures)
    still = ~np.diff(motion.q, axis=0).any(axis=1)
    assert np.diff(motion.t)[still].sum() == pytest.approx(0.3) and not motion.q[1:][still].any()
    assert motion.cycle_time == pytest.approx(4 * 0.4 + 0.3 + 0.9, rel=0.01)
    as_paths = replace(task, goals=tuple(replace(goal, approach=None) for goal in task.goals))
    assert "does not pause at goal 'g0'" in fault(arm, task, plan(arm, as_paths, postures))


@pytest.mark.parametrize(("closed", "slow"), [(False, [0, 0, 0, 1, 1, 1]), (True, [1, 0, 0, 1, 1, 1])])
def test_a_stroke_bears_the_payload_of_the_goal_on_its_side(closed, slow):
    arm = elbow_arm(max_acceleration=np.inf, max_speed=np.inf)
    goals = [([0, 0, 0], {}), ([1, 0, 0], {}), ([2, 0, 0], {"payload": Payload(3.0)})]
    task, postures = with_strokes(arm, goals, closed=closed)
    motion, _ = checked(arm, task, postures)
    times = []
    for turret in (0, 1, 2):
        at = np.flatnonzero(np.abs(motion.q[:-1, 0] - turret) < 1e-12)
        times += np.diff(motion.t[[at[0], at[motion.q[at, 1].argmin()], at[-1]]]).tolist()
    assert (np.array(times) > 1.5 * min(times)).tolist() == slow
    unladen = plan(arm, *with_strokes(arm, [(q, {}) for q, _ in goals], closed=closed))
    assert f"torque along goal '{'g0' if closed else 'g1'}'" in fault(arm, task, unladen)


def test_a_stroke_that_cannot_bear_its_neighbours_payload_says_so():
    arm = elbow_arm(peak_torque=12.0)
    refusal = plan(arm, *with_strokes(arm, [([0, 0, 0], {}), ([0, 1.3, 0], {"payload": Payload(1.0)})]))
    assert refusal.reason.endswith("on the way out the arm cannot hold the payload of goal 'g1'")


def test_the_force_and_the_speed_limit_act_along_the_stroke():
    arm = elbow_arm(peak_torque=12.0, max_acceleration=np.inf, max_speed=np.inf)
    idle = plan(arm, *with_strokes(arm, [([0, 0, 0], {})]))
    for keys, words in (({"wrench": np.array([0, 0, 4.0, 0, 0, 0])}, "torque"), ({"max_tool_speed": 0.1}, "speed")):
        task, postures = with_strokes(arm, [([0, 0, 0], keys)])
        assert checked(arm, task, postures)[0].cycle_time > 1.5 * idle.cycle_time
        assert f"{words} along goal 'g0'" in fault(arm, task, idle)


def test_a_search_moves_through_the_centres_of_regions_and_along_straight_strokes():
    down = {"approach": [0, 0, -0.04], "dwell": 0.2}
    goals = [
        {"position": [0.35, 0.1, 0.15], "region": {"box": [0.06, 0.06, 0.02]}, "payload": 0.2, **down},
        {"position": [0.1, 0.4, 0.2], "force": [0, 0, -3], **down},
        {"path": [[0.3, -0.2, 0.1], [0.35, -0.2, 0.1]], **down},
    ]
    keys = {"uncertainty": {"position": 0.005}, "cycle": "closed", "payload": 0, "collisions": True}
    task = small_task(goals=goals, space={"slots": KIT}, rank_by="cycle_time", **keys)
    (result,) = ms.search(task, n_jobs=1).results
    t, q = result.trajectory
    recheck(result.assembly, task, result.base, t, q)
    tool = np.array([result.assembly.chain.frames(row, result.base)[-1][:3, 3] for row in q])
    for place in ([0.35, 0.1, 0.15], [0.1, 0.4, 0.2], [0.35, -0.2, 0.1]):
        there = np.flatnonzero(np.linalg.norm(tool - place, axis=1) <= 1e-3)
        assert 0.2 <= np.ptp(t[there]) < 0.35
        top = there[-1] + np.argmax(tool[there[-1] :, 2] >= place[2] + 0.039)
        assert top > there[-1] and np.abs(tool[there[-1] : top, :2] - place[:2]).max() <= 1e-3
    assert np.array_equal(q[0], q[-1]) and tool[0] == pytest.approx([0.35, 0.1, 0.19], abs=1e-3)
