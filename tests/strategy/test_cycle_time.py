"""Rankings by a motion's metrics, in which most arms are dropped by a bound."""

from collections import Counter
from dataclasses import replace
from itertools import product

import numpy as np
import pytest

import modsearch as ms
from modsearch.evaluation.all_tasks import AllTasks
from modsearch.robot.parts import Connector
from tests.motion.recheck import recheck
from tests.problems import ids_of
from tests.robot.toy_arms import base_module, pose, rod_arm
from tests.robot.toy_arms import module as module_of
from tests.strategy.test_sets import sifted

# A gear trades speed for torque.
GEARS = {"fast": (6.0, 9.0), "even": (3.0, 18.0), "strong": (1.5, 36.0)}
GOALS = [{"position": position} for position in ([0.4, -0.3, 0.15], [0.45, 0.3, 0.2], [0.3, 0.1, 0.55])]
POST = {"box": [0.05, 0.05, 0.3], "position": [0.45, 0, 0.15]}
WALL = {"box": [0.5, 0.02, 0.7], "position": [0.5, -0.1, 0.35]}


def job(goals=GOALS, **keys):
    """108 arms of a turret, a shoulder and an elbow. Each has three gears, and the last two have two lengths."""
    slots = [{"base": base_module()}, {}, {}, {}]
    for (gear, (speed, torque)), length in product(GEARS.items(), (0.35, 0.45)):
        turns = [(0, 0, 0), (np.pi / 2, 0, 0), (0, 0, 0)]
        arm = rod_arm([0.05, length, length], turns, max_speed=speed, peak_torque=torque, lower=-3.0, upper=3.0)
        for place, module in enumerate(arm.modules[1:], 1):
            name = f"{gear} {place} {length * (place > 1)}"
            ends = replace(module.inlet, type=f"{place}"), replace(module.outlet, type=f"{place + 1}")
            slots[place][name] = replace(module, id=name, inlet=ends[0], outlet=ends[1])
    slots[0]["base"] = replace(base_module(), outlet=replace(base_module().outlet, type="1"))
    slots.append({"tool": replace(module_of("tool", inlet="4"), outlet=Connector("eef", "male", pose()))})
    database = ms.Database([module for slot in slots for module in slot.values()], "rods", "rigid_via_joint")
    return ms.make_task(modules=database, space={"slots": list(map(list, slots))}, goals=goals, payload=0.3, **keys)


@pytest.mark.parametrize(
    ("metric", "keys"),
    [
        ("cycle_time", {}),
        ("cycle_time", {"obstacles": [POST], "cycle": "closed"}),
        ("cycle_time", {"goals": [goal | {"dwell": 0.2} for goal in GOALS], "max_tool_speed": 1.0}),
        ("energy", {}),
    ],
)
def test_the_top_is_the_exhaustive_one_and_the_bound_is_never_beaten(metric, keys):
    task = job(**keys)
    everything = ms.search(task, rank_by=metric, top=3, exhaustive=True, n_jobs=1)
    found, bounds = sifted(task, rank_by=metric, top=3)
    assert [arm.metrics[metric] for arm in found.results] == [arm.metrics[metric] for arm in everything.results]
    best = found.results[0].metrics[metric]
    assert (found.bound, found.gap) == (best, 0) and all(bound <= best for bound in bounds)
    assert found.summary.feasible < everything.summary.feasible or metric == "energy"
    recheck(found.results[0].assembly, task, None, *found.results[0].trajectory)


def test_the_bound_rises_near_to_the_winner_so_that_a_gap_stops_the_search():
    whole = ms.search(job(), rank_by="cycle_time", top=10, n_jobs=1)
    stopped = ms.search(job(), rank_by="cycle_time", top=10, gap=0.1, n_jobs=1)
    assert not stopped.complete and stopped.gap <= 0.1
    assert stopped.bound <= whole.results[0].metrics["cycle_time"] <= stopped.results[0].metrics["cycle_time"]


def test_arms_that_were_never_visited_are_bounded_by_the_speed_of_the_tool():
    found = ms.search(job(max_tool_speed=0.25), rank_by="cycle_time", budget=8, n_jobs=1)
    assert found.bound == pytest.approx((0.6042 + 0.4301) / 0.25, rel=0.01)


def test_sets_that_are_too_slow_are_dropped_whole(monkeypatch):
    times, least = [], AllTasks.relaxed_least_times

    def noting(tasks, rows, to_beat):
        times.extend((found := least(tasks, rows, to_beat)) > to_beat)
        return found

    monkeypatch.setattr(AllTasks, "relaxed_least_times", noting)
    found, _ = sifted(job(), rank_by="cycle_time", top=1)
    assert any(times) and ids_of(found) == ids_of(ms.search(job(), rank_by="cycle_time", top=1, exhaustive=True))


def test_neither_workers_nor_resuming_change_a_motion(tmp_path):
    task, options = job(obstacles=[POST]), {"rank_by": "cycle_time", "top": 3}
    alone = ms.search(task, n_jobs=1, **options)
    ms.search(task, n_jobs=1, gap=0.5, out=tmp_path / "run", **options)
    resumed = ms.search(task, n_jobs=2, out=tmp_path / "run", **options)
    assert resumed.summary.resumed
    assert [arm.trajectory.q.tolist() for arm in resumed.results] == [a.trajectory.q.tolist() for a in alone.results]


def test_a_race_lists_the_arms_of_the_exhaustive_search_whether_or_not_plans_are_kept(monkeypatch):
    task, options, checked = job(obstacles=[WALL]), {"rank_by": "cycle_time", "top": 5, "n_jobs": 1}, Counter()
    everything, check = ms.search(task, exhaustive=True, **options), AllTasks.check

    def noting(tasks, finds, *arguments, **keys):
        checked[finds.rows.tobytes()] += 1
        return check(tasks, finds, *arguments, **keys)

    monkeypatch.setattr(AllTasks, "check", noting)
    for most_left in (128, 0):
        checked.clear()
        monkeypatch.setattr("modsearch.evaluation.exact_checks._MOST_LEFT", most_left)
        raced = ms.search(task, **options)
        assert max(checked.values()) > 1 and raced.complete and raced.summary.evaluated <= 108
        assert [a.trajectory.q.tolist() for a in raced.results] == [a.trajectory.q.tolist() for a in everything.results]


def test_a_bound_that_stops_early_still_shows_that_the_arm_is_too_slow(monkeypatch):
    asked, bounds = [], AllTasks.motion_bounds
    monkeypatch.setattr(AllTasks, "motion_bounds", lambda *given: asked.append(given[:2]) or bounds(*given))
    ms.search(job(), rank_by="cycle_time", n_jobs=1)
    tasks, rows = max(asked, key=lambda given: len(given[1]))
    whole = bounds(tasks, rows, np.inf, None)[:, 0]
    for to_beat in np.linspace(whole.min(), whole.max(), 300):
        assert ((bounds(tasks, rows, to_beat, None)[:, 0] > to_beat + 1e-9) >= (whole > to_beat + 0.001)).all()
