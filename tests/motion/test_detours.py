"""The descent that makes a detour quicker, against known optima and a general solver."""

from dataclasses import replace

import numba
import numpy as np
import pytest
from scipy.optimize import LinearConstraint, minimize

from modsearch.collision.scene import Cell, Scene
from modsearch.geometry.shapes import Shape
from modsearch.kernels.motion.program import add_limit, add_rate, clear, make_program, solve
from modsearch.motion import Effort, Motion, Planner
from modsearch.robot.assembly import Assembly
from modsearch.robot.parts import Body, Joint
from tests.motion.trials import checked, elbow_arm, plan, task_through
from tests.robot.toy_arms import KINDS, base_module, box, meshed, module, pose, random_arm, random_shape

BALL = 0.02


def gantry(speeds):
    """It carries a ball along the world's z, and then its x."""
    limits = {"lower": -2.0, "upper": 2.0, "max_acceleration": 200.0}
    across = pose(rpy=(0, np.pi / 2, 0))
    ball = Body("ball", 1, 1.0, shapes=(Shape("sphere", (BALL,), pose()),))
    lift = module("lift", [], [Joint("z", "prismatic", pose(), max_speed=speeds[0], **limits)])
    slide = module("slide", [ball], [Joint("x", "prismatic", across, max_speed=speeds[1], **limits)])
    return Assembly((base_module(), lift, slide))


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize("as_mesh", [False, True])
def test_a_detour_over_a_wall_takes_about_the_least_time(seed, as_mesh):
    """The slow lift must clear the wall and come down again. The slide has time to spare."""
    arm, wall = gantry((0.5, 4.0)), box((0.02, 1.0, 2.5), (0, 0, -0.85))
    task, postures = task_through(arm, [[0, -0.4], [0, 0.4]], [meshed(wall) if as_mesh else wall])
    least = 2 * (0.4 + BALL) / 0.5
    assert least < checked(arm, task, postures, seed=seed)[0].cycle_time < 1.06 * least


@pytest.mark.parametrize("seed", range(3))
def test_a_detour_costs_little_time_where_a_joint_has_time_to_spare(seed):
    arm = gantry((2.0, 0.5))
    task, postures = task_through(arm, [[0, -0.4], [0, 0.4]], [box((0.1, 1.0, 0.4))])
    assert checked(arm, task, postures, seed=seed)[0].cycle_time == pytest.approx(0.8 / 0.5, rel=0.03)


@pytest.mark.parametrize("dof", [1, 2, 4, 9])
def test_detours_of_arms_of_every_kind_are_sound(dof):
    rng, detours = np.random.default_rng(dof), 0
    figures = {"lower": -1.5, "upper": 1.5, "max_speed": 2.0, "max_acceleration": 20.0, "peak_torque": 300.0}
    for _ in range(12):
        arm = random_arm(rng, "rigid_via_joint", dof)
        modules = [
            replace(
                m,
                joints=tuple(replace(joint, **figures) for joint in m.joints),
                bodies=tuple(replace(body, mass=0.1, inertia=1e-3 * np.eye(3)) for body in m.bodies),
            )
            for m in arm.modules
        ]
        arm = replace(arm, modules=tuple(modules))
        shapes = [random_shape(rng, kind, 0.2, 0.4).moved(pose((0.2, 0, 0.3))) for kind in KINDS]
        scene = Scene(arm, Cell([("things", shapes)]))
        if len(free := [q for q in rng.uniform(-1.5, 1.5, (30, dof)) if scene.free(q)]) < 3:
            continue
        task, postures = task_through(arm, free[:3], shapes, max_tool_speed=rng.choice([1.0, np.inf]))
        if isinstance(plan(arm, task, postures), Motion):
            checked(arm, task, postures)
            detours += not all(map(scene.free, np.linspace(free[:2], free[1:3], 100).reshape(-1, dof)))
    assert detours or dof == 1


def test_a_plan_that_is_left_and_taken_up_again_comes_to_the_same():
    arm, wall = elbow_arm(), box((0.8, 0.001, 1.0), (0.8, 0, 0))
    task, postures = task_through(arm, [[-0.8, 0.2, -0.4], [0.8, 0.2, -0.4], [-0.7, 0.4, -0.3]], [wall])
    planner = Planner(arm, task, None, Scene(arm, Cell([("things", [wall])])), seed=0)
    effort, promises = Effort(planner.plan(postures, fastest=True)), []
    while (motion := effort.within(effort.promise)) is None:
        promises.append(effort.promise)
    assert len(promises) > 3 and max(promises) < 1.02 * motion.cycle_time
    assert np.array_equal(motion.q, plan(arm, task, postures).q)


def _solved(program, rates, slacks):
    joints = rates.shape[1]
    clear(program, 3, joints)
    for row in range(len(slacks)):
        place = add_limit(program, 0, 0.0, 0.0, slacks[row])
        for j in range(joints):
            add_rate(program, place, 3, joints, 1, j, rates[row, j])
    solve(program)


def test_a_step_is_that_of_a_general_solver():
    rng, joints, solved = np.random.default_rng(0), 20, numba.njit(_solved)
    for _ in range(10):
        rates, slacks = rng.normal(size=(8, joints)), rng.uniform(0, 1, 8)
        wanted, ease = rng.normal(size=joints), rng.uniform(0.5, 2, joints)
        program = make_program(joints)
        program.step[:joints], program.step_ease[:joints] = wanted, ease
        solved(program, rates, slacks)
        best = minimize(
            lambda x, wanted=wanted, ease=ease: ((x - wanted) ** 2 / ease).sum(),
            np.zeros(joints),
            constraints=LinearConstraint(rates, ub=slacks),
        )
        assert (rates @ wanted > slacks).any()
        assert program.step[:joints] == pytest.approx(best.x, abs=5e-3)
