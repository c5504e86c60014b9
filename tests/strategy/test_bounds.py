"""Pruning changes nothing: against the exhaustive search, and against the solver run on every arm with no bound."""

from unittest import mock

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import modsearch as ms
from modsearch.evaluation.screens import make_screen
from modsearch.kernels.screen import CompiledScreen
from modsearch.metrics.noise import significant
from modsearch.metrics.ranking import make_ranking
from modsearch.strategy import branch_and_bound, schedule
from modsearch.strategy.posing import pose_problem
from tests.problems import ids_of, random_tasks, small_task
from tests.rechecking import recheck_result

RANKINGS = ["mass", "cost", "dof", "cost,mass", "dof,cost", "mass,force", "force", "stiffness"]


def as_if_large(large):
    """Take the routes that large spaces take: exact lengths, whole ranges under a stock, and evolution."""
    patches = {
        branch_and_bound: {"_EXACT_FROM": 0, "_MOST_ITEMISED": 0},
        schedule: {"_SWEPT_AT_ONCE": 0, "_PATIENCE": 0, "_SHARE": 1},
    }
    return [mock.patch.multiple(module, **(values if large else {"__doc__": ""})) for module, values in patches.items()]


def solved_without_bounds(task):
    _, problem = pose_problem(task, task.space, make_ranking("mass", None))
    numbers, arms = {module.id: k for k, module in enumerate(problem.modules)}, list(task.space)
    rows = np.full((len(arms), 16), -1, np.int16)
    for row, arm in zip(rows, arms, strict=True):
        row[: len(arm.modules)] = [numbers[id_] for id_ in arm.module_ids]
    passed = make_screen(problem, task).screen(rows, every_goal=True).verdicts["reason"] == 0
    passed &= problem.meets_requirements(problem.blank_values(rows))
    return {arm.module_ids for arm, passes in zip(arms, passed, strict=True) if passes}


@settings(max_examples=60)
@given(random_tasks(), st.booleans())
def test_no_bound_cuts_an_arm_that_the_solver_finds_feasible(task, large):
    first, second = as_if_large(large)
    with first, second:
        result = ms.search(task, top=None, n_jobs=1)
    assert set(ids_of(result)) == solved_without_bounds(task)
    summary = result.summary
    assert summary.evaluated == summary.checked + summary.ruled_out == task.space.size
    assert sum(rejection.assemblies for rejection in summary.rejections) + summary.feasible == task.space.size
    assert not any(rejection.reason == "ranking" for rejection in summary.rejections)
    for arm in result.results[:3]:
        recheck_result(task.database, task, arm.to_dict())


@settings(max_examples=80)
@given(random_tasks(), st.sampled_from(RANKINGS), st.integers(1, 5), st.booleans())
def test_the_pruned_top_is_the_exhaustive_one(task, rank_by, top, large):
    first, second = as_if_large(large)
    with first, second:
        pruned = ms.search(task, rank_by=rank_by, top=top, n_jobs=1)
    everything = ms.search(task, rank_by=rank_by, top=None, n_jobs=1)
    assert pruned.complete and min(r.assemblies for r in pruned.summary.rejections or everything.summary.rejections) > 0
    assert ids_of(pruned) == ids_of(everything)[:top]
    name = rank_by.split(",")[0]
    values = [arm.metrics[name] for arm in everything.results if np.isfinite(arm.metrics[name])]
    steps = -np.diff(significant(np.array(values))) if name in ("force", "stiffness") else np.diff(values)
    assert (steps >= -1e-6).all()


@given(random_tasks(), st.sampled_from(["mass,cost", "cost,dof,mass", "mass,force"]), st.booleans())
def test_the_pruned_front_is_the_brute_force_one(task, metrics, large):
    names = metrics.split(",")
    first, second = as_if_large(large)
    with first, second:
        front = ms.search(task, pareto=names, n_jobs=1)
    everything = ms.search(task, rank_by=names, top=None, n_jobs=1).results
    points = np.array([[arm.metrics[name] for name in names] for arm in everything]).reshape(-1, len(names))
    if "force" in names:
        points[:, 1] = np.where(np.isfinite(points[:, 1]), -points[:, 1], np.inf)

    listed = set(ids_of(front))
    for arm, point in zip(everything, points, strict=True):
        # The search compares the kernel's float64 forces, which differ from Pinocchio's in the last digits.
        noise = np.array([1e-9 if name == "force" else 0 for name in names])
        better, as_good = (points < point - noise).any(axis=1), (points <= point + noise).all(axis=1)
        if arm.assembly.module_ids in listed:
            assert not (better & (points <= point - noise).all(axis=1)).any()
        else:
            assert (as_good & (points != point).any(axis=1)).any() or (noise.any() and as_good.sum() > 1)


def test_a_weak_last_joint_is_cut_by_a_bound():
    goal = {"name": "twist", "position": [0.3, 0, 0.3], "rpy": [0, 0, 0], "moment": [0, 0, 3]}
    result = ms.search(small_task(goals=[goal]), top=None, n_jobs=1)
    assert result.summary.checked == 0
    assert ("torque", "twist", True) in {(r.reason, r.goal, r.proven) for r in result.summary.rejections}


@pytest.mark.parametrize("rank_by", ["mass", "cost"])
def test_billions_of_arms_need_few_checks(rank_by, monkeypatch):
    task, screen, checks = ms.load_task("six-axis"), CompiledScreen.screen, []
    # The summary counts a check of a set once for each of its arms.
    monkeypatch.setattr(CompiledScreen, "screen", lambda *a, **k: checks.append(len(a[1])) or screen(*a, **k))
    result = ms.search(task, rank_by=rank_by, n_jobs=1)
    assert task.space.size == 25_092_716_544
    assert result.complete and len(result.results) == 10 and 10 <= sum(checks) < 200_000
    recheck_result(task.database, task, result.results[0].to_dict())
