"""One arm for several tasks."""

import json
import pickle
from contextlib import nullcontext
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import modsearch as ms
from tests.problems import FOUR_AXES, feasible_arms, ids_of, random_jobs, sifting, small_task


def two_tasks(**keys):
    shelf = {"name": "shelf", "box": [0.2, 0.2, 0.02], "position": [0.9, 0.1, 0.3]}
    other = {"goals": [{"name": "high", "position": [0.9, 0.1, 0.5]}, {"name": "low", "position": [0.8, -0.2, 0.2]}]}
    other |= {"base": {"position": [0.4, 0, 0]}, "payload": 1.2, "obstacles": [shelf], "collisions": True}
    return [small_task(name="pick"), small_task(name="lift", **other | keys)]


@settings(max_examples=40)
@given(random_jobs(), st.sampled_from(["mass", "cost", "to_buy", "force"]), st.booleans(), st.integers(1, 4))
def test_the_list_is_the_best_of_the_arms_that_do_each(tasks, metric, in_sets, top):
    each = [feasible_arms(task, rank_by=metric) for task in tasks]
    sign = -1 if metric == "force" else 1
    worst = {ids: max(sign * arms[ids].metrics[metric] for arms in each) for ids in set(each[0]).intersection(*each)}
    with sifting() if in_sets else nullcontext():
        found = ms.search(tasks, rank_by=metric, top=top, n_jobs=1)
    expected = sorted(worst.values(), key=lambda value: np.inf if value < -1e8 else value)[:top]
    assert found.complete and [worst[ids] for ids in ids_of(found)] == pytest.approx(expected, rel=2e-3)
    assert [sign * r.metrics[metric] for r in found.results] == pytest.approx(expected, rel=2e-3)
    assert sum(r.assemblies for r in found.summary.rejections) + found.summary.feasible == tasks[0].space.size
    for result in found.results:
        assert [job.name for job in result.jobs] == [task.name for task in tasks]
        for task, job in zip(tasks, result.jobs, strict=True):
            for goal, posed in zip(task.goals, job.goals, strict=True):
                assert goal.targets[0].met_by(result.assembly.chain.frames(posed.q, task.bases[0])[-1])


@pytest.mark.parametrize(
    ("keys", "options"),
    [
        ({}, {"rank_by": "stiffness"}),
        ({}, {"pareto": "mass,force,stiffness"}),
        ({}, {"rank_by": "cost", "distinct": "layout"}),
        ({"uncertainty": {"position": 0.01}}, {"rank_by": "mass"}),
        ({"base": [{"position": [0.4, 0, 0]}, {"position": [0.5, 0.1, 0]}]}, {"rank_by": "force"}),
        ({"base": {"position": [0.3, 0, 0], "region": {"box": [0.2, 0.1, 0]}}}, {"rank_by": "mass"}),
        ({"overrides": {"X5-4": {"peak_torque": 3}}, "require": {"mass": {"max": 3.3}}}, {"rank_by": "cost"}),
    ],
)
def test_every_kind_of_search_lists_arms_that_do_both_and_survives_storing(keys, options, tmp_path):
    tasks = two_tasks(**keys)
    both = feasible_arms(tasks[0]).keys() & feasible_arms(tasks[1]).keys()
    found = ms.search(tasks, top=3, n_jobs=1, out=tmp_path, **options)
    assert found.complete and found.results and set(ids_of(found)) <= both
    assert ids_of(found) == ids_of(ms.search(tasks, top=3, exhaustive=True, n_jobs=1, **options))
    assert ms.load_run(tmp_path).to_dict()["results"] == found.to_dict()["results"]
    assert ms.search(tasks, top=3, out=tmp_path, **options).summary.resumed


def test_cycle_time_is_that_of_the_slowest_job():
    slots = [slot[-2:] if place in (1, 4) else slot[-1:] for place, slot in enumerate(FOUR_AXES)]
    tasks = [replace(task, space_options=small_task(space={"slots": slots}).space_options) for task in two_tasks()]
    each = [feasible_arms(task, rank_by="cycle_time") for task in tasks]
    (best,) = ms.search(tasks, rank_by="cycle_time", top=1, n_jobs=1).results
    slowest = [max(arms[ids].metrics["cycle_time"] for arms in each) for ids in each[0].keys() & each[1].keys()]
    assert best.metrics["cycle_time"] == min(slowest) == max(job.trajectory.t[-1] for job in best.jobs)


def test_coverage_needs_a_region_in_only_one_task():
    region = {"name": "bin", "position": [0.9, 0, 0.3], "region": {"box": [1.2, 0.3, 0.1]}}
    pick, lift = two_tasks(goals=[region], obstacles=[], payload=0.2)
    alone = ms.search(lift, rank_by="coverage", top=1, n_jobs=1).results[0].metrics["coverage"]
    (best,) = ms.search([pick, lift], rank_by="coverage", top=1, n_jobs=1).results
    assert 0 < best.metrics["coverage"] == alone < 1


def test_workers_change_nothing():
    one, two = (ms.search(two_tasks(), rank_by="force", top=5, n_jobs=n).to_dict() for n in (1, 2))
    assert one == two and [job["task"] for job in one["results"][0]["jobs"]] == ["pick", "lift"]
    assert one["results"][0]["jobs"][1]["base"]["position"] == [0.4, 0, 0]


def test_a_goal_of_a_later_task_that_is_out_of_reach_is_proven_so_and_named(tmp_path):
    tasks = two_tasks(goals=[{"name": "moon", "position": [5, 0, 0]}])
    found = ms.search(tasks, n_jobs=1, out=tmp_path)
    assert [(r.reason, r.goal, r.assemblies, r.proven) for r in found.summary.rejections] == [
        ("reach", "lift/moon", 162, True)
    ]
    assert found.closest[0].reason.startswith("in lift, moon: ") and found.closest[0].jobs[0].feasible
    assert str(ms.load_run(tmp_path)) == str(found) and "lift/moon: out of reach" in str(found)


def test_a_base_inside_a_later_tasks_obstacle_is_named():
    wall = {"name": "wall", "box": [0.3, 0.3, 0.3], "position": [0.4, 0, 0]}
    assert "162  lift: inside an obstacle (bound)" in str(ms.search(two_tasks(obstacles=[wall]), n_jobs=1))


def test_cautions_and_compared_arms_name_the_job():
    weak = "X-base,X5-4,X5HeavyRightOutside,X5-4,X5-tube-475-180,X5-1,X5-tube-475-180,X5-1,X5Parallel"
    found = ms.search(two_tasks(payload=2.5), top=1, compare=weak, n_jobs=1)
    assert "in lift, " in found.compared[0].reason and len(found.compared[0].jobs) == 2
    (best,) = pickle.loads(pickle.dumps(found.results))
    at_goals = [caution for caution in best.cautions if caution.goal]
    assert at_goals and all(c.message.startswith(c.goal.partition("/")[0] + ": ") for c in at_goals)


def test_tasks_of_one_name_are_told_apart():
    (best,) = ms.search([small_task()] * 3, top=1, n_jobs=1).results
    assert [job.name for job in best.jobs] == ["task", "task 2", "task 3"]


def test_tasks_on_different_databases_are_refused():
    other = ms.make_task(name="weld", modules="cobot", goals=[{"position": [0.3, 0, 0.3]}])
    for call in (ms.search, ms.find_kit):
        with pytest.raises(ms.ModsearchError, match=r"'pick' on 'hebi', and 'weld' on 'cobot'"):
            call([small_task(name="pick"), other])
    db = ms.load_db("hebi")
    dearer = replace(db, modules=tuple(replace(m, cost=1.0) if m.id == "X5-4" else m for m in db.modules))
    with pytest.raises(ms.ModsearchError, match="the module 'X5-4' differs"):
        ms.search([small_task(), small_task(modules=dearer)])


def test_a_run_refuses_other_tasks(tmp_path):
    ms.search(two_tasks(), n_jobs=1, out=tmp_path)
    with pytest.raises(ms.ModsearchError, match="the payload of goal 'high' in task 2"):
        ms.search(two_tasks(payload=1), out=tmp_path)
    with pytest.raises(ms.ModsearchError, match="the number of tasks"):
        ms.search(two_tasks()[0], out=tmp_path)


def test_a_scene_is_that_of_the_task_that_is_given(tmp_path):
    tasks = two_tasks()
    (best,) = ms.search(tasks, top=1, n_jobs=1).results
    ms.export_scene(best, tasks[1], tmp_path / "lift.xml")
    assert 'name="high"' in (text := (tmp_path / "lift.xml").read_text()) and "shelf" in text
    assert json.loads(json.dumps(best.to_dict()))["goals"] == best.to_dict()["jobs"][0]["goals"]
