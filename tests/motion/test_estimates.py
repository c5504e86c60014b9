"""The kernel's quick figure for a straight move, against the timing on Pinocchio."""

from dataclasses import replace

import numpy as np
import pytest

import modsearch as ms
from modsearch.motion.curves import line
from modsearch.motion.estimates import Ease, Timing
from modsearch.motion.legs import Legs
from modsearch.motion.timing import time_curve
from modsearch.tasks.task import Payload
from tests.motion.trials import task_through
from tests.robot.toy_arms import pose

SLOW = {"max_speed": 1.0, "no_load_speed": 2.0, "viscous_friction": 0.2, "coulomb_friction": 0.1}


@pytest.mark.parametrize("database", ["hebi", "cobot"])
@pytest.mark.parametrize(("figures", "limits"), [({}, {}), (SLOW, {}), ({}, {"max_tool_speed": 0.5})])
def test_it_is_just_below_the_exact_time(database, figures, limits):
    random, base, shares = np.random.default_rng(0), pose(rpy=(0.4, 0.2, 0)), []
    for arm in ms.Space(ms.load_db(database), 2, 5, max_links_between_joints=1).sample(40, 1):
        modules = [replace(m, joints=tuple(replace(j, **figures) for j in m.joints)) for m in arm.modules]
        arm = replace(arm, modules=tuple(modules))
        lower, upper = np.maximum(arm.chain.figures("lower"), -1.5), np.minimum(arm.chain.figures("upper"), 1.5)
        start, end = random.uniform(lower, upper, (2, arm.dof))
        load = {"payload": Payload(0.3, np.array([0.02, 0.0, 0.05]), np.diag([1e-3, 2e-3, 2e-3]))}
        task, _ = task_through(arm, [start, end], goal_fields=load, **limits)
        quick, ease, _ = Timing(arm.chain, task, base).straight((0, 1), start, end)
        exact = time_curve(line(start, end), Legs(arm.chain, task, base, None, None).dynamics((0, 1)))
        assert exact is None or quick <= exact.t[-1]
        shares += [quick / exact.t[-1]] if ease == Ease.FREELY else []
    assert len(shares) > 15 and np.median(shares) > 0.96
