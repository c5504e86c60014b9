"""Sets of arms, the first joint's ceilings, and the bound and the gap."""

import json
from dataclasses import replace
from unittest import mock

import numpy as np
import pytest
from hypothesis import assume, given, settings
from hypothesis import strategies as st

import modsearch as ms
from modsearch.evaluation.sets import Sets
from modsearch.metrics.ranking import make_ranking
from modsearch.strategy.posing import pose_problem
from modsearch.strategy.schedule import Schedule
from modsearch.tasks.task import Requirement
from tests.problems import ids_of, random_tasks, shared_task, sifting, small_task

MIRROR = np.diag([-1.0, -1.0, 1.0, 1.0])


def sifted(task, **options):
    """A search of sets, and its bound after every job."""
    bounds, add = [], Schedule.add

    def noting(schedule, *arguments):
        add(schedule, *arguments)
        bounds.append(schedule.standing()[1])

    with sifting(), mock.patch.object(Schedule, "add", noting):
        return ms.search(task, n_jobs=1, **options), bounds


@st.composite
def tasks_with_twins(draw):
    """Each joint gets a twin of other weight, strength and price, and a link gets a twin and a mirror image."""
    task, random = draw(random_tasks()), np.random.default_rng(draw(st.integers(0, 99)))

    def twin(module):
        bodies = [replace(b, mass=random.integers(0, 8) / 4, com=random.uniform(-0.2, 0.2, 3)) for b in module.bodies]
        figures = [(random.choice([2.0, 8.0, 30.0]), random.choice([300.0, 5000.0])) for _ in module.joints]
        joints = [
            replace(joint, peak_torque=torque, continuous_torque=torque, stiffness=spring)
            for joint, (torque, spring) in zip(module.joints, figures, strict=True)
        ]
        return replace(module, id=f"{module.id}t", bodies=tuple(bodies), joints=tuple(joints), cost=random.integers(4))

    link = task.database["l0"]
    modules = [module for module in task.database if module.id not in ("j2", "l1", "e1")]
    modules += [twin(module) for module in modules if module.dof or module is link]
    modules += [replace(link, id="l0m", outlet=replace(link.outlet, pose=MIRROR @ link.outlet.pose))]
    task = replace(task, database=ms.Database(modules, "twins"))
    assume(0 < task.space.size < 25_000)
    return task


@settings(max_examples=50)
@given(
    tasks_with_twins(), st.sampled_from(["mass", "cost,mass", "force", "stiffness", "spare_payload"]), st.integers(1, 4)
)
def test_the_top_of_sets_is_the_exhaustive_one_and_the_bound_is_never_beaten(task, rank_by, top):
    found, bounds = sifted(task, rank_by=rank_by, top=top)
    everything = ms.search(task, rank_by=rank_by, top=top, exhaustive=True, n_jobs=1)
    assert found.complete and ids_of(found) == ids_of(everything)
    summary = found.summary
    assert sum(rejection.assemblies for rejection in summary.rejections) + summary.feasible == task.space.size
    if found.results and np.isfinite(best := found.results[0].metrics[name := rank_by.split(",")[0]]):
        assert (found.bound, found.gap) == (best, 0)
        sense = 1 if name in ("mass", "cost") else -1
        assert all(sense * (best - bound) >= -1e-9 for bound in bounds if bound is not None)


@settings(max_examples=20)
@given(tasks_with_twins(), st.sampled_from(["mass,cost", "mass,force", "cost,stiffness"]))
def test_the_front_of_sets_is_the_exhaustive_one(task, metrics):
    with sifting():
        found = ms.search(task, pareto=metrics, n_jobs=1)
    assert found.complete and ids_of(found) == ids_of(ms.search(task, pareto=metrics, exhaustive=True, n_jobs=1))


def lever(modules=(), **keys):
    """One joint about a level axis, and an arm of 0.5 m that carries 1 kg."""
    modules = [
        {"id": "b", "inlet": "base", "outlet": "j"},
        {"id": "j", "inlet": "j", "outlet": "l", "joints": {"peak_torque": 4, "stiffness": 100}},
        {"id": "t", "inlet": "t", "tcp": {"position": [0, 0, 0]}},
        {"id": "light", "inlet": "l", "outlet": {"type": "t", "position": [0.5, 0, 0]}, "mass": 0.01, "com": [0, 0, 0]},
        *modules,
    ]
    keys = {"gravity": [0, -10, 0], "payload": 1, "goals": [{"position": [0.5, 0, 0]}], "collisions": False} | keys
    return ms.make_task(modules=ms.make_db(modules=modules), space={"max_links_after_last_joint": 1}, **keys)


def beam(name, mass, com=0, length=0.5, **keys):
    outlet = {"type": "t", "position": [length, 0, 0]}
    return {"id": name, "inlet": "l", "outlet": outlet, "mass": mass, "com": [com, 0, 0]} | keys


def test_a_heavier_twin_that_is_a_counterweight_is_not_lost():
    with sifting():
        found = ms.search(lever([beam("heavy", 1, com=-0.2)]), n_jobs=1)
    assert ids_of(found) == [("b", "j", "heavy", "t")]


def test_a_counterweight_that_relieves_a_rated_connector_is_not_lost():
    task = lever([beam("heavy", 1, com=-0.2)], overrides={"j": {"peak_torque": 100, "outlet": {"max_moment": 4}}})
    with sifting():
        assert ids_of(ms.search(task, n_jobs=1)) == [("b", "j", "heavy", "t")]


def test_a_sum_that_varies_among_twins_but_not_between_their_sets_still_ranks():
    too_heavy = [beam(f"cheap-{length}", 2, 0.5, length, cost=10) for length in (0.5, 0.5001)]
    task = lever([*too_heavy, beam("best", 1, length=0.5001, cost=20)], payload=0, overrides={"light": {"cost": 30}})
    found, bounds = sifted(task, rank_by="cost,mass", top=1)
    assert ids_of(found) == [("b", "j", "best", "t")] and max(bounds) <= 20


def test_twins_are_found_from_the_figures_and_only_where_the_space_treats_them_alike():
    def groups(task):
        numbered, problem = pose_problem(task, task.space, make_ranking("mass", 1))
        with sifting():
            problem = numbered.with_shortcuts(problem, budgeted=False)
        assert numbered.walk(problem, Sets(problem)).sequences >= task.space.size
        return sorted([problem.modules[k].id for k in group] for group in problem.twins)

    task = ms.load_task("six-axis")
    assert groups(task) == [["X5-1", "X5-4", "X5-9"], ["X8-3", "X8-9", "X8-16"]]
    stocked = replace(task, space_options=replace(task.space_options, stock=(("X5-4", 1),)))
    assert groups(stocked)[0] == ["X5-1", "X5-9"]
    assert groups(ms.load_task("shelf")) == []


@pytest.mark.parametrize(("metric", "most"), [("force", 4 / 0.499), ("stiffness", 100 / 0.499**2)])
def test_the_first_joint_bounds_force_and_stiffness(metric, most):
    def search(least):
        return ms.search(lever(payload=0, require={metric: {"min": least}}), n_jobs=1)

    assert search(most * 0.99).results
    refused = search(most * 1.001)
    assert refused.complete and ("require", None, 1, True) in refused.summary.rejections
    assert search(most * 0.9999).summary.checked == 1


@pytest.mark.filterwarnings("error")
def test_a_force_that_no_first_joint_has_is_refused_at_once():
    task = replace(ms.load_task("six-axis"), require=(Requirement("force", low=5000),))
    found = ms.search(task, rank_by="stiffness", n_jobs=1)
    assert found.complete and found.summary.rejections == (("require", None, task.space.size, True),)


def test_a_gap_stops_the_search_and_is_reported(cli):
    found = json.loads(cli("search", "six-axis", "--rank-by", "force", "--gap", 0.6, "--jobs", 1, "--json").out)
    best, bound = found["results"][0]["force"], found["bound"]
    # The strongest first joint has 44 N·m, and the furthest goal is 0.522 m from its axis.
    assert bound == pytest.approx(44 / (np.hypot(0.5, 0.15) - 0.001), 1e-5)
    assert not found["complete"] and found["gap"] == pytest.approx((bound - best) / best) and 0 < found["gap"] <= 0.6
    assert "a gap of" in cli("search", "six-axis", "--rank-by", "force", "--gap", 0.6, "--jobs", 1).out
    assert cli("search", "shelf", "--gap", -1).status == 2


def test_arms_to_start_from_are_tried_first(cli):
    task = ms.load_task("six-axis")
    best = ms.search(task, n_jobs=1)
    assert ids_of(ms.search(task, n_jobs=1, budget=1)) != ids_of(best)[:1]
    assert ids_of(ms.search(task, n_jobs=1, budget=1, start_from=best.results[0])) == ids_of(best)[:1]
    assert ids_of(ms.search(task, n_jobs=1, start_from=[best.results[9].assembly])) == ids_of(best)
    arm = small_task().space[0]
    assert ids_of(ms.search(small_task(), n_jobs=1, start_from=arm)) == ids_of(ms.search(small_task(), n_jobs=1))
    ran = cli("search", "six-axis", "--start-from", "X-base,X5-1,X5Parallel")
    assert ran.status == 2 and "is not in the space" in ran.err


def test_workers_and_resuming_change_no_answer_of_a_search_of_sets(tmp_path):
    task = replace(ms.load_task("six-axis"), rank_by=("cost",))
    alone = ms.search(task, n_jobs=1).to_dict()
    assert not ms.search(task, n_jobs=1, out=tmp_path, time_limit=0.02).complete
    resumed = ms.search(task, n_jobs=2, out=tmp_path).to_dict()
    assert resumed["resumed"] and resumed | {"resumed": 0} == alone
    assert ms.load_run(tmp_path).to_dict()["results"] == alone["results"]


def test_a_whole_catalogue_is_searched_to_the_end():
    found = ms.search(shared_task("tasks/hebi-whole.yaml"), n_jobs=1)
    assert found.complete and found.results[0].metrics["mass"] == found.bound == pytest.approx(2.658)
