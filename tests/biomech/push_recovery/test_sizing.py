import math

import numpy as np
import pytest

from modsearch import Database, ModsearchError
from modsearch.biomech import size_joints
from modsearch.robot.module import Module
from modsearch.robot.parts import Body, Connector, Joint

FLANGE = Connector("flange", "hermaphroditic", np.eye(4))


def module(name, mass, *limits, kind="revolute", cost=0.0):
    joints = tuple(Joint("j", kind, np.eye(4), peak_torque=torque, max_speed=speed) for torque, speed in limits)
    return Module(name, FLANGE, FLANGE, (Body("b", mass=mass),), joints, cost)


def test_modules_are_ranked_against_the_worst_step(sweep):
    steps = list(sweep.steps.values())
    torque = 0.5 * max(np.abs(step.torque[:, [1, 4]]).max() for step in steps)
    speed = max(np.abs(step.v[:, [4, 7]]).max() for step in steps)
    db = Database((
        module("heavy", 3, (2 * torque, 2 * speed)),
        module("dear", 1, (torque, speed), cost=9),
        module("just", 1, (torque, speed)),
        module("pair", 2, (1, 1), (torque, speed)),
        module("weak", 0.1, (0.99 * torque, speed)),
        module("slow", 0.1, (4 * torque, 0.5 * speed)),
        module("vague", 0.1, (torque, math.inf)),
        module("slide", 0.1, (999, 999), kind="prismatic"),
        module("link", 0.1),
    ))  # fmt: skip
    knee = size_joints(steps, db, share=0.5)["knee"]
    assert (knee.demand.peak_torque, knee.demand.peak_speed) == (torque, speed)
    assert [(rating.module, rating.verdict) for rating in knee.modules] == [
        ("just", "covers"), ("dear", "covers"), ("pair", "covers"), ("heavy", "covers"),
        ("vague", "speed not stated"), ("weak", "too weak"), ("slow", "too slow"),
    ]  # fmt: skip
    assert [rating.covers for rating in knee.modules] == [True] * 4 + [False] * 3
    assert (knee.modules[-2].gearing, knee.modules[-1].gearing) == (None, pytest.approx((0.25, 0.5)))


def test_rms_torque_is_that_of_a_whole_stride(sweep):
    step = sweep.steps[200]
    time = np.linspace(0, step.duration, 20_000)
    stride = np.concatenate([np.interp(time, step.time, step.torque[:, joint]) for joint in (2, 5)])
    demand = size_joints([step], Database((module("a", 1, (1, 1)),)))["ankle"].demand
    assert demand.rms_torque == pytest.approx(np.sqrt(np.mean(stride**2)), rel=1e-3)


def test_useless_requests_are_refused():
    db = Database((module("a", 1, (1, 1)),))
    with pytest.raises(ModsearchError, match="share"):
        size_joints([], db, share=30)
    with pytest.raises(ModsearchError, match="without a step"):
        size_joints([], db)
    with pytest.raises(ModsearchError, match="no module with a revolute joint"):
        size_joints([], Database((module("link", 1),)))
