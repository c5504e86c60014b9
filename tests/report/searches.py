"""Searches to report on. They are put together from chosen postures, so no kernel has to compile."""

import math

import numpy as np

import modsearch as ms
from modsearch.metrics.ranking import make_ranking
from modsearch.results.result import GoalResult, Rejection, Result, SearchResult, Summary, Trajectory

MARKUP = ("<script>", "</script><img src=x onerror=alert(1)>", "=1+1", "<b>bold</b> &amp; %{x} $y$ <!--")
BASIC = ("base", "turn", "bend", "gripper")
POSTURES = np.array([[0.3, 0.5, 0.1, 1.0], [1.2, 0.8, 0.05, 0.6]])


def database(names=BASIC, shapes=True):
    def module(id_, length, axis=None, kind="revolute", last=False, **more):
        entry = {"id": id_, "name": f"the {id_}", "inlet": "flange", "mass": 0.3, "cost": 100 * length}
        end = {"position": [0, 0, length]}
        entry |= {"tcp": end} if last else {"outlet": end | {"type": "flange"}}
        if shapes:
            entry["shapes"] = {"cylinder": [0.03, length], "position": [0, 0, length / 2]}
        if axis:
            joint = {"position": [0, 0, length], "axis": axis, "peak_torque": 20, "range": [-3, 3]}
            entry["joints"] = [joint | {"type": kind}]
        return entry | more

    modules = [
        module(names[0], 0.05, inlet="base"),
        module(names[1], 0.1, [0, 0, 1]),
        module(names[2], 0.1, [0, 1, 0]),
        module("slide", 0.1, [0, 0, 1], "prismatic"),
        *(module(f"tube-{k}", 0.1 * k, mass=0.1 * k) for k in (1, 2, 3)),
        module(names[3], 0.2, last=True),
    ]
    return ms.make_db(modules=modules)


def search_of(names=BASIC, shapes=True):
    """Three arms at two goals, with a motion. The heavier arms have the greater `force`."""
    db = database(names, shapes)
    task = ms.make_task(
        name=names[1],
        base={"position": [0.1, 0.2, 0.3], "rpy": [0.2, 0.1, 0.5]},
        payload=0.5,
        goals=[
            {"name": names[3], "position": [0.5, 0.3, 0.5], "force": [0, 0, -5]},
            {"name": names[0], "position": [0.2, 0.6, 0.6]},
        ],
        obstacles=[{"name": names[1], "box": [1, 1, 0.04]}],
    )
    goals = tuple(GoalResult(goal.name, q, 0 * q) for goal, q in zip(task.goals, POSTURES, strict=True))
    motion = Trajectory(np.linspace(0, 1, 101), np.linspace(*POSTURES, 101))
    results = []
    for rank, force in enumerate((9.0, 100.0, math.inf), 1):
        arm = task.adjust(db.assemble([*names[:3], f"tube-{rank}", "slide", *names[2:]]))
        metrics = {"dof": arm.dof, "mass": arm.mass, "cost": arm.cost, "force": force}
        results.append(Result(arm, task.bases[0], metrics, goals, rank=rank, trajectory=motion))
    rejections = (Rejection("torque", names[3], 7, False), Rejection("reach", names[0], 90, True))
    summary = Summary(100, checked=10, ruled_out=90, evaluated=10, feasible=3, rejections=rejections)
    return SearchResult(task, make_ranking("mass", 10), summary, tuple(results), notes=(names[1],))
