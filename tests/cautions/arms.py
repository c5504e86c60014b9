"""Small arms, and what the tests ask of their results."""

import math

import modsearch as ms

DOWN = [0, 0, -1]
BENCH = {"name": "bench", "box": [2, 2, 0.04], "position": [0, 0, -0.02]}
# The usual six axes, with a spherical wrist. It reaches 0.7 m from a shoulder that is 0.2 m up.
SIX_AXES = ["base", "turn", "bend", "tube", "bend", "tube-short", "turn", "bend", "turn", "tool"]
# Its first three axes are vertical and it has no slide, so its tool cannot leave the height of 0.2 m.
FLAT = ["base", "turn", "beam", "turn", "beam", "turn", "hook"]
RATED = {"max_moment": 500, "max_force": 2000}


def database(rating=RATED, without=(), **joint):
    """Strong, stiff and fully described modules, unless `joint` changes their figures or the tube is `without` keys."""

    def module(id_, end, axis=None, **more):
        size = [max(abs(x), 0.03) for x in end]
        entry = {"id": id_, "inlet": "flange", "mass": 0.2, "cost": 1}
        entry["shapes"] = {"box": size, "position": [x / 2 for x in end]}
        entry["outlet"] = {"type": "flange", "position": end, **rating}
        if axis:
            figures = {"peak_torque": 60, "continuous_torque": 30, "stiffness": 1e6, "max_speed": 2} | joint
            entry["joints"] = [{"position": end, "axis": axis, **{k: v for k, v in figures.items() if v}}]
        return entry | more

    def tool(id_, end, rpy):
        entry = module(id_, end, tcp={"position": end, "rpy": rpy})
        del entry["outlet"]
        return entry

    modules = [
        module("base", [0, 0, 0.1], inlet="base"),
        module("turn", [0, 0, 0.05], [0, 0, 1]),
        module("bend", [0, 0, 0.05], [0, 1, 0]),
        {key: value for key, value in module("tube", [0, 0, 0.3]).items() if key not in without},
        module("tube-short", [0, 0, 0.25]),
        module("beam", [0.3, 0, 0]),
        tool("tool", [0, 0, 0.05], [0, 0, 0]),
        tool("hook", [0, 0, -0.05], [math.pi, 0, 0]) | {"shapes": {"sphere": 0.005, "position": [0, 0, -0.045]}},
    ]
    return ms.make_db(modules=modules, ignore_collisions="rigid_via_joint")


def judged(goals, arm=SIX_AXES, db=None, **task):
    """The result of an arm at one goal or several, which are called `a`, `b`…"""
    named = [
        {"name": name} | goal
        for name, goal in zip("abcdefgh", goals if isinstance(goals, list) else [goals], strict=False)
    ]
    return ms.evaluate((db or database()).assemble(arm), ms.make_task(goals=named, **task))


def drawn(result):
    """The kinds and goals of a feasible arm's cautions."""
    assert result.feasible, result.reason
    return [(caution.kind, caution.goal) for caution in result.cautions]


def message(result, kind):
    return next(caution.message for caution in result.cautions if caution.kind == kind)
