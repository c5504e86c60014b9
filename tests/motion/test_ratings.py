"""Torque at rest, in motion and over the cycle, against closed forms and against RNEA on the resampled motion."""

from dataclasses import replace

import numpy as np
import pinocchio as pin
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.integrate import quad
from scipy.interpolate import CubicSpline
from scipy.optimize import brentq

import modsearch as ms
from modsearch.motion import Motion, NoMotion
from modsearch.reference.trajectory import trajectory_fault
from modsearch.tasks.task import Payload, Stop
from tests.motion.trials import checked, elbow_arm, flat_arm, plan, task_through
from tests.problems import FOUR_AXES, ids_of, small_task
from tests.robot.toy_arms import box

INF = np.inf
UNBOUND = {"max_speed": INF, "max_acceleration": INF}
CYCLE = {"torque": "continuous", "moving_torque": "peak", "rms_torque": "continuous"}
ROD = 0.4**2 / 3 + 5e-5


def resampled_rms(arm, t, q, payload=0.0):
    """Each joint's, from a spline through the samples. The payload is a point at the TCP."""
    model, figures = arm.to_pinocchio(), arm.chain.figures
    tcp = model.frames[model.getFrameId("tcp")].placement
    model.inertias[arm.dof] += tcp.act(pin.Inertia(payload, np.zeros(3), np.zeros((3, 3))))
    data, spline = model.createData(), CubicSpline(t, q, bc_type="clamped")
    states = [spline((np.arange(3000) + 0.5) / 3000 * t[-1], order) for order in range(3)]
    torques = np.array([pin.rnea(model, data, *state) for state in zip(*states, strict=True)])
    torques += figures("gear_ratio") ** 2 * figures("motor_inertia") * states[2]
    torques += figures("viscous_friction") * states[1] + figures("coulomb_friction") * np.sin(
        np.arctan(100 * states[1])
    )
    return np.sqrt((torques**2).mean(axis=0))


def fault(arm, task, motion):
    return trajectory_fault(arm.chain, task, np.eye(4), np.concatenate(motion.postures), motion.t, motion.q)


def test_an_arm_moves_on_its_peak_torque_and_holds_on_its_continuous():
    arm = flat_arm(1, peak_torque=2.0, continuous_torque=0.5, **UNBOUND)
    task, postures = task_through(arm, [[0], [1]], torque="continuous", moving_torque="peak")
    motion, _ = checked(arm, task, postures)
    assert motion.cycle_time == pytest.approx(2 * (ROD / 2.0) ** 0.5, rel=2e-3)
    assert "torque on the way" in fault(arm, replace(task, moving_torque=None), motion)


def test_the_next_goals_payload_must_be_held_at_rest():
    arm = elbow_arm(continuous_torque=12.0)
    task, postures = task_through(arm, [[0, 0, 0], [0, 1.4, 0]], moving_torque="peak")
    task = replace(task, goals=(task.goals[0], replace(task.goals[1], payload=Payload(1.0))))
    motion, _ = checked(arm, task, postures)
    task = replace(task, torque="continuous")
    assert "payloads of both, and the arm cannot at 'g0'" in plan(arm, task, postures).reason
    assert "torque at rest" in fault(arm, task, motion)


@pytest.mark.parametrize("dwell", [0.0, 0.5, 10.0])
def test_a_hot_move_is_slowed_just_enough_and_a_pause_cools(dwell):
    arm = flat_arm(1, peak_torque=2.0, continuous_torque=0.5, **UNBOUND)
    task, postures = task_through(arm, [[0], [1]], stops=(Stop(0), Stop(1, dwell)), **CYCLE)
    motion, _ = checked(arm, task, postures)
    # A turn of 1 rad in T seconds takes a torque of 4 I / T² all the way.
    least = brentq(lambda T: (4 * ROD / T**2) ** 2 * T / (T + dwell) - 0.5**2, 0.01, 10)
    assert motion.cycle_time - dwell == pytest.approx(max(least, 2 * (ROD / 2.0) ** 0.5), rel=0.012)
    hasty = plan(arm, replace(task, rms_torque=None), postures)
    assert fault(arm, task, hasty) == (
        None if dwell == 10 else "it passes the limit on the root mean square of a torque"
    )


def test_only_the_hot_move_is_slowed():
    arm = flat_arm(1, peak_torque=4.0, continuous_torque=0.5, **UNBOUND)
    task, postures = task_through(arm, [[-2], np.linspace([0], [0.2], 40)], **CYCLE)
    task = replace(task, goals=(task.goals[0], replace(task.goals[1], max_tool_speed=0.08)))
    motion, _ = checked(arm, task, postures)
    assert motion.t[-1] - motion.t[np.abs(motion.q[:, 0]).argmin()] == pytest.approx(1.0, rel=0.03)
    assert 0.94 < resampled_rms(arm, motion.t, motion.q)[0] / 0.5 < 1.005


def test_no_slowing_helps_an_arm_that_is_too_weak_everywhere():
    arm = elbow_arm(continuous_torque=7.0)
    task, postures = task_through(arm, [[0, 0, 0], [1, 0, 0]], rms_torque="continuous")
    refusal = plan(arm, task, postures)
    assert isinstance(refusal, NoMotion) and "root mean square of joint 2's torque is 112 %" in refusal.reason
    task, postures = task_through(arm, [[0, 0, 0]], rms_torque="continuous")
    assert "112 %" in plan(arm, task, postures).reason
    assert "root mean square" in fault(arm, task, plan(arm, replace(task, rms_torque=None), postures))


def test_a_cooler_posture_is_taken_where_slowing_cannot_help():
    arm = elbow_arm(continuous_torque=7.0)
    task, postures = task_through(arm, [[0, 0, 0], [1, 0, 0]], rms_torque="continuous", collisions=False)
    postures = [np.concatenate([options, options + np.array([0, 1, 0])]) for options in postures]
    assert plan(arm, replace(task, rms_torque=None), postures, fastest=False).choices == (0, 0)
    assert plan(arm, task, postures, fastest=False).choices == (1, 1)


def test_a_pause_heats_with_the_goals_force_and_given_times_are_never_slowed():
    arm, push = flat_arm(1, continuous_torque=1.0), {"wrench": np.array([0, 5.0, 0, 0, 0, 0])}
    task, postures = task_through(arm, [[0]], goal_fields=push, stops=(Stop(0, 1.0),), rms_torque="continuous")
    assert "200 %" in plan(arm, task, postures).reason
    assert "root mean square" in fault(arm, task, plan(arm, replace(task, rms_torque=None), postures))
    s = np.linspace(0, 1, 50)
    timed = task_through(arm, [(1 - np.cos(np.pi * s))[:, None] / 2], goal_fields={"times": 2 * s}, **CYCLE)
    rms = ROD * (np.pi / 2) ** 2 / 2 / 2**0.5
    assert checked(flat_arm(1, continuous_torque=1.1 * rms), *timed)[0].cycle_time == pytest.approx(2)
    assert "root mean square" in plan(flat_arm(1, continuous_torque=0.9 * rms), *timed).reason


@settings(max_examples=20)
@given(st.integers(0, 10**6))
def test_random_cycles_keep_every_rating_and_waste_little(seed):
    rng = np.random.default_rng(seed)
    arm = elbow_arm(
        peak_torque=60.0,
        continuous_torque=rng.uniform(12, 20),
        max_speed=rng.choice([8.0, INF]),
        max_acceleration=INF,
        no_load_speed=rng.choice([12.0, INF]),
        coulomb_friction=rng.choice([0.0, 1.0]),
        viscous_friction=rng.choice([0.0, 0.5]),
    )
    stations = [*rng.uniform(-2, 2, (2, 3)), np.linspace(*rng.uniform(-1, 1, (2, 3)), 30)]
    stops = tuple(Stop(number, rng.choice([0.0, 0.2])) for number in range(3))
    fields = {"goal_fields": {"payload": Payload(0.3)}, "stops": stops, "closed": True, "collisions": False}
    task, postures = task_through(arm, stations, **fields, **CYCLE)
    motion, _ = checked(arm, task, postures)
    assert np.array_equal(motion.q[-1], motion.q[0])
    hasty, mild = (plan(arm, replace(task, rms_torque=None, moving_torque=r), postures) for r in ("peak", None))
    assert hasty.cycle_time <= motion.cycle_time <= mild.cycle_time
    share = (resampled_rms(arm, motion.t, motion.q, 0.3) / task.torque_limits(arm.chain.joints)).max()
    assert share < 1.01 and (share > 0.95 or motion.cycle_time in (hasty.cycle_time, mild.cycle_time))


def test_a_slowed_detour_stays_free():
    arm = elbow_arm(continuous_torque=9.0, **UNBOUND)
    task, postures = task_through(arm, [[-1, 0.2, 0], [1, 0.2, 0]], [box((0.3, 0.02, 0.8), (0.7, 0, 0))], **CYCLE)
    motion, _ = checked(arm, task, postures)
    assert motion.cycle_time > 1.2 * plan(arm, replace(task, rms_torque=None), postures).cycle_time
    assert resampled_rms(arm, motion.t, motion.q).max() < 9.09


def test_torque_falls_with_speed():
    arm = flat_arm(1, peak_torque=0.5, no_load_speed=3.0, **UNBOUND)
    task, postures = task_through(arm, [[-1], [1]])
    motion, _ = checked(arm, task, postures)

    def rate(v):
        return 0.5 * (1 - v / 3.0) / ROD

    top = brentq(lambda top: quad(lambda v: v / rate(v), 0, top)[0] - 1, 0, 2.999)
    assert motion.cycle_time == pytest.approx(2 * quad(lambda v: 1 / rate(v), 0, top)[0], rel=0.02)
    level = plan(flat_arm(1, peak_torque=0.5, max_speed=3.0, max_acceleration=INF), task, postures)
    assert "torque on the way" in fault(arm, task, level)


def test_the_no_load_speed_limits_a_joint_that_states_no_torque():
    arm = flat_arm(1, peak_torque=INF, no_load_speed=1.0)
    assert checked(arm, *task_through(arm, [[0], [2]]))[0].cycle_time == pytest.approx(2.2, rel=3e-3)


def test_a_closed_cycle_unwinds_an_endless_joint():
    arm = flat_arm(1, lower=-INF, upper=INF)
    task, postures = task_through(arm, [[0], [2.1], [-2.1]], closed=True)
    motion, _ = checked(arm, task, postures)
    assert motion.q[-1] == motion.q[0]
    opened = plan(arm, replace(task, closed=False), postures)
    assert isinstance(opened, Motion) and "does not end in the posture" in fault(arm, task, opened)


def lever_task(**keys):
    """A level lever holds 102 N·m. The cheap drive is rated 67 continuous."""
    modules = [{"id": "base", "inlet": "base", "outlet": {"type": "f", "rpy": [np.pi / 2, 0, 0]}}]
    modules += [{"id": "lever", "inlet": "f", "tcp": {"position": [1, 0, 0]}}]
    for name, cost, rated in (("cheap", 1, 67), ("dear", 2, 110)):
        joint = {"peak_torque": 200, "continuous_torque": rated}
        modules.append({"id": name, "inlet": "f", "outlet": "f", "cost": cost, "joints": joint})
    goals = [{"position": [1, 0, 0], "dwell": 1}, {"position": [0.8, 0, 0.6]}]
    usual = {"space": {"slots": ["base", ["cheap", "dear"], "lever"]}, "payload": 10.4, "rank_by": "cost"}
    return ms.make_task(modules=ms.make_db(modules=modules), goals=goals, **usual | keys)


@pytest.mark.parametrize(
    ("keys", "drives"),
    [
        ({"motion": True}, ["cheap", "dear"]),
        ({"torque": {"hold": "continuous", "move": "peak"}}, ["dear"]),
        ({"torque": {"hold": "continuous", "move": "peak"}, "motion": True}, ["dear"]),
        ({"torque": {"rms": "continuous"}, "cycle": "closed"}, ["dear"]),
    ],
)
def test_a_winner_that_holds_more_than_its_continuous_torque_loses(keys, drives):
    results = ms.search(lever_task(**keys), n_jobs=1).results
    assert [result.assembly.module_ids[1] for result in results] == drives
    if "cycle" in keys:
        t, q = results[0].trajectory
        assert np.array_equal(q[0], q[-1]) and 105 < resampled_rms(results[0].assembly, t, q, 10.4)[0] < 110.5


def test_the_keys_of_a_cycle_turn_the_motion_on():
    assert lever_task(cycle="closed").motion and lever_task(torque={"rms": "peak"}).motion
    assert not lever_task(cycle="open", torque={"hold": "continuous"}).motion
    with pytest.warns(ms.ModsearchWarning, match="nothing checks `cycle`"):
        assert not lever_task(cycle="closed", motion=False).motion


def test_bounds_on_a_slowed_cycle_cut_no_better_arm():
    slots = [slot if number in (3, 5) else slot[1:2] or slot for number, slot in enumerate(FOUR_AXES)]
    task = small_task(space={"slots": slots}, torque={"rms": "continuous"}, cycle="closed", rank_by="cycle_time")
    best, every = (ms.search(task, top=top, n_jobs=1) for top in (2, None))
    assert len(every.results) > 2 and ids_of(best) == ids_of(every)[:2]
    hasty = (ms.evaluate(result.assembly, replace(task, rms_torque=None)) for result in every.results)
    assert any(a.metrics["cycle_time"] > b.metrics["cycle_time"] for a, b in zip(every.results, hasty, strict=True))
