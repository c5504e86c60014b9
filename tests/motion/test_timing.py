from dataclasses import replace

import numpy as np
import pinocchio as pin
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from modsearch.motion import NoMotion
from modsearch.tasks.task import Payload
from tests.motion.recheck import recheck
from tests.motion.trials import checked, elbow_arm, flat_arm, plan, task_through

INF = np.inf
FRICTION = {"gear_ratio": 100.0, "motor_inertia": 2e-5, "viscous_friction": 3.0, "coulomb_friction": 4.0}


def wave(count=200):
    s = np.linspace(0, 1, count)[:, None]
    return [0, 0.6, -1.0] + np.sin(s * [4, 6, 3]) * [1.0, 0.4, 0.6]


@pytest.mark.parametrize(("distance", "seconds"), [(2.0, 1.4), (0.2, 0.4), (1e-5, 2 * 2e-6**0.5)])
def test_one_joint_takes_the_time_of_a_trapezoid(distance, seconds):
    arm = flat_arm(1)
    motion, _ = checked(arm, *task_through(arm, [[0], [distance]]))
    assert motion.cycle_time == pytest.approx(seconds, rel=3e-3)


def test_time_and_energy_under_a_torque_limit():
    arm = flat_arm(1, peak_torque=2.0, max_speed=INF, max_acceleration=INF, gear_ratio=10.0, motor_inertia=1e-3)
    load = Payload(2.0, np.array([0.1, 0, 0]), 0.05 * np.eye(3))
    motion, _ = checked(arm, *task_through(arm, [[0], [1]], goal_fields={"payload": load}, safety_factor=2.0))
    inertia = 0.4**2 / 3 + 5e-5 + 0.1 + 2 * 0.5**2 + 0.05
    assert motion.cycle_time == pytest.approx(2 * inertia**0.5, rel=2e-3)
    assert motion.energy == pytest.approx(0.5, rel=0.02)


def test_friction_sets_the_top_speed():
    arm = flat_arm(1, peak_torque=6.0, max_acceleration=INF, viscous_friction=4.0, coulomb_friction=4.0)
    motion, used = checked(arm, *task_through(arm, [[-2], [2]]))
    assert motion.cycle_time == pytest.approx(4 / 0.5, rel=0.01)
    assert motion.energy == pytest.approx(6 * 4, rel=0.01) == used["energy"]


def test_an_arm_creeps_where_friction_takes_what_gravity_leaves():
    arm = elbow_arm(peak_torque=9.0, coulomb_friction=2.0, max_speed=0.8)
    motion, _ = checked(arm, *task_through(arm, [[[0, -1.2, 0], [0, 0, 0]]], collisions=False))
    q = np.linspace(-1.2, 0.0, 2001)
    share = np.minimum((9 - 0.8 * 9.81 * np.cos(q)) / 2, 1 - 1e-12)
    steady = np.trapezoid(1 / np.minimum(np.tan(np.arcsin(share)) / 100, 0.8), q)
    assert 0.8 * steady < motion.cycle_time < 1.3 * steady


@pytest.mark.parametrize("path", [wave(), np.linspace([0, 0.2, -1], [2, 1.2, 0.5], 2)])
@pytest.mark.parametrize("figures", [{}, {"peak_torque": 10.0, "max_acceleration": 200.0, "max_speed": 5.0}])
def test_timing_is_as_quick_as_toppra(path, figures):
    toppra = pytest.importorskip("toppra")
    arm = elbow_arm(**figures)
    motion, _ = checked(arm, *task_through(arm, [path]))
    model = arm.to_pinocchio()
    data = model.createData()

    def both(name):
        return np.outer(arm.chain.figures(name), [-1, 1])

    limits = [
        toppra.constraint.JointVelocityConstraint(both("max_speed")),
        toppra.constraint.JointAccelerationConstraint(both("max_acceleration")),
        toppra.constraint.JointTorqueConstraint(
            lambda *state: pin.rnea(model, data, *state), both("peak_torque"), np.zeros(3)
        ),
    ]
    curve = toppra.SplineInterpolator(np.linspace(0, 1, len(path)), path)
    solver = toppra.algorithm.TOPPRA(limits, curve, gridpoints=np.linspace(0, 1, 1000))
    assert motion.cycle_time == pytest.approx(solver.compute_trajectory().duration, rel=0.02)


@settings(max_examples=25)
@given(st.integers(0, 10**6), st.booleans())
def test_some_limit_is_reached_and_none_is_passed(seed, curved):
    rng = np.random.default_rng(seed)
    arm = elbow_arm(
        peak_torque=rng.uniform(16, 30),
        max_speed=rng.choice([3.0, INF]),
        max_acceleration=rng.choice([20.0, INF]),
        **{name: value * rng.choice([0.1, 1.0]) for name, value in FRICTION.items()},
    )
    fields = {"payload": Payload(0.3, np.array([0, 0.05, 0]), 1e-3 * np.eye(3))}
    stations = [wave(rng.integers(20, 200))] if curved else rng.uniform(-2, 2, (3, 3))
    motion, used = checked(arm, *task_through(arm, stations, goal_fields=fields, collisions=False))
    assert max(used["speed"], used["acceleration"], used["torque"]) > 0.97
    assert motion.energy == pytest.approx(used["energy"], rel=0.05)


@pytest.mark.parametrize("frame", ["world", "tool"])
def test_a_paths_wrench_slows_it_or_stops_it(frame):
    arm = elbow_arm(peak_torque=12.0, max_acceleration=INF, max_speed=INF)
    down = np.array([0, 0, 1, 0, 0, 0.0] if frame == "world" else [0, 1, 0, 0, 0, 0.0])
    outcomes = []
    for force in (0, 4, 40):
        task, postures = task_through(arm, [wave()], goal_fields={"wrench": force * down, "frame": frame})
        outcomes.append(plan(arm, task, postures) if force == 40 else checked(arm, task, postures)[0])
    assert outcomes[0].cycle_time < 0.98 * outcomes[1].cycle_time
    assert isinstance(outcomes[2], NoMotion) and "too weak" in outcomes[2].reason


@pytest.mark.parametrize(("limit", "seconds"), [({"max_tool_speed": 0.1}, 4), ({"max_tool_turn_rate": 0.2}, 5)])
def test_the_tools_limits_hold_on_moves_and_on_paths(limit, seconds):
    arm = flat_arm(1, max_acceleration=100.0)
    for task in (
        task_through(arm, [[0], [1]], **limit),
        task_through(arm, [np.linspace([0], [1], 200)], goal_fields=limit),
    ):
        assert checked(arm, *task)[0].cycle_time == pytest.approx(seconds, rel=0.01)


def test_given_times_are_kept_or_refused():
    arm = elbow_arm()
    s = np.linspace(0, 1, 50)
    path = np.outer(1 - np.cos(np.pi * s), [0.5, 0.3, -0.2])
    motion, _ = checked(arm, *task_through(arm, [path], goal_fields={"times": 7 + 2 * s}))
    assert motion.cycle_time == pytest.approx(2)
    refusal = plan(arm, *task_through(arm, [path], goal_fields={"times": 0.5 * s}))
    assert "keeping its times" in refusal.reason


def test_a_schedule_at_constant_speed_gets_a_run_up():
    arm, s = elbow_arm(), np.linspace(0, 1, 100)
    path = np.outer(s, [1.0, 0.5, 0])
    motion, _ = checked(arm, *task_through(arm, [path], goal_fields={"times": 2 * s}))
    assert motion.cycle_time == pytest.approx(0.6 + 2 + 0.6)
    assert np.interp(0.6 + 2 * s, motion.t, motion.q[:, 0]) == pytest.approx(s)


def test_nearly_repeated_targets_cost_no_time():
    arm, rng = elbow_arm(), np.random.default_rng(0)
    path = np.repeat(wave(), rng.integers(1, 4, 200), axis=0)
    path += rng.normal(0, 1e-6, path.shape)
    plain, repeated = (checked(arm, *task_through(arm, [p]))[0] for p in (wave(), path))
    assert repeated.cycle_time == pytest.approx(plain.cycle_time, rel=0.02)


def test_a_path_stops_in_a_sharp_corner_on_a_joint_limit():
    arm = flat_arm()
    path = np.concatenate([np.linspace([1, 0], [3, 0], 100), np.linspace([3, 0], [3, 2], 100)])
    assert checked(arm, *task_through(arm, [path]))[0].cycle_time == pytest.approx(2.8, rel=0.01)


def test_an_arm_without_limits_or_mass_still_takes_time():
    arm = flat_arm(lower=-INF, upper=INF, peak_torque=INF, max_speed=INF, max_acceleration=INF, mass=0.0)
    motion, _ = checked(arm, *task_through(arm, [[0, 0], [1, 1]]))
    assert motion.cycle_time == pytest.approx(0.02, rel=0.01)


def test_the_recheck_notices_each_fault():
    arm = elbow_arm()
    task, postures = task_through(arm, [[0, 0.3, 0], [2, 0.3, 0]])
    motion, _ = checked(arm, task, postures)
    with pytest.raises(AssertionError, match="speed"):
        recheck(arm, task, None, 0.99 * motion.t, motion.q)
    with pytest.raises(AssertionError, match="torque"):
        recheck(arm, replace(task, safety_factor=10.0), None, motion.t, motion.q)
    with pytest.raises(AssertionError, match="not met"):
        recheck(arm, task, None, motion.t[:-9], motion.q[:-9])
