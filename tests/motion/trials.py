"""Tasks made from postures, and their planning with the outside check."""

import numpy as np

from modsearch.collision.scene import Cell, Scene
from modsearch.motion import Effort, Motion, Planner
from modsearch.motion.estimates import Timing
from modsearch.motion.limits import joint_limits
from modsearch.motion.time_bounds import TimeBounds
from modsearch.reference.trajectory import trajectory_fault
from modsearch.tasks.targets import make_target
from modsearch.tasks.task import Goal, Obstacle, Task
from tests.motion.recheck import recheck
from tests.robot.toy_arms import rod_arm

LIMITS = {"lower": -3.0, "upper": 3.0, "max_speed": 2.0, "max_acceleration": 5.0, "peak_torque": 40.0}


def elbow_arm(**figures):
    """A turret, a shoulder and an elbow; at zero it points along x, and the shoulder lifts it."""
    return rod_arm([0.1, 0.4, 0.4], [(0, 0, 0), (np.pi / 2, 0, 0), (0, 0, 0)], **LIMITS | figures)


def flat_arm(count=2, **figures):
    """Rods that turn about the vertical."""
    return rod_arm([0.4] * count, [(0, 0, 0)] * count, **LIMITS | figures)


def goal_at(arm, postures, name="goal", orientation="free", base=None, **fields):
    """The goal that one posture (n,), or a path of them (m, n), meets."""
    poses = [arm.chain.frames(q, base)[-1] for q in np.atleast_2d(postures)]
    return Goal(name, tuple(make_target(pose, orientation, 1e-4) for pose in poses), **fields)


def task_through(arm, postures, obstacles=(), goal_fields=None, **fields):
    """A task with a goal for each posture or path, and those as the only alternatives."""
    goals = tuple(goal_at(arm, q, f"g{number}", **goal_fields or {}) for number, q in enumerate(postures))
    task = Task(goals, obstacles=(Obstacle("things", tuple(obstacles)),), motion=True, **fields)
    return task, [np.atleast_2d(np.array(q, float))[None] for q in postures]


def plan(arm, task, postures, *, base=None, seed=0, fastest=True, deadline=None, to_beat=np.inf):
    cell = Cell([(one.name, one.shapes) for one in task.obstacles], task.margin)
    scene = Scene(arm, cell, base) if task.collisions else None
    planner = Planner(arm, task, base, scene, seed=seed, deadline=deadline)
    return Effort(planner.plan(postures, fastest=fastest)).within(to_beat)


def least_cycle_time(arm, task, postures, base=None):
    """The planner's bound, before it has worked on any move."""
    bounds = TimeBounds(Timing(arm.chain, task, base), joint_limits(arm.chain), task, postures)
    return bounds.to_go()[0].min(initial=np.inf) if task.itinerary else 0.0


def checked(arm, task, postures, *, base=None, **options):
    """A motion that passed every check, and the shares of the limits that it uses."""
    motion = plan(arm, task, postures, base=base, **options)
    assert isinstance(motion, Motion), motion
    used = recheck(arm, task, base, motion.t, motion.q)
    mount, passed = np.eye(4) if base is None else base, np.concatenate(motion.postures or [motion.q])
    assert trajectory_fault(arm.chain, task, mount, passed, motion.t, motion.q) is None
    assert least_cycle_time(arm, task, postures, base) <= motion.cycle_time == motion.t[-1]
    for stop in task.itinerary:
        for q in motion.postures[stop.goal]:
            assert np.abs(motion.q - q).sum(axis=1).min() < 1e-8
    return motion, used
