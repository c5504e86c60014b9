"""A search that loses arms must not call itself complete."""

from collections import Counter
from dataclasses import replace
from unittest import mock

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import modsearch as ms
from modsearch.evaluation.batch import BatchEvaluator
from modsearch.strategy.branch_and_bound import BranchAndBound
from tests.problems import FOUR_AXES, ids_of, random_tasks, small_task

SEARCHES = [{}, {"rank_by": "force"}, {"top": None}, {"pareto": "mass,cost"}, {"rank_by": "cost", "top": 1}]
STOCKS = [{}, {"X8-9": 1}]


def break_result(monkeypatch, owner, name, change):
    method = getattr(owner, name)
    monkeypatch.setattr(owner, name, lambda *arguments: change(method(*arguments)))


@pytest.mark.parametrize("stock", STOCKS)
@pytest.mark.parametrize("options", SEARCHES, ids=str)
@pytest.mark.parametrize(
    ("change", "words"), [(lambda rows: rows[::2], "lost"), (lambda rows: np.concatenate([rows, rows[:1]]), "twice")]
)
def test_a_walk_that_loses_or_repeats_rows_stops_the_search(options, stock, change, words, monkeypatch):
    break_result(monkeypatch, BranchAndBound, "rows", change)
    with pytest.raises(ms.ModsearchError, match=f"does not add up: .* {words} in the walk"):
        ms.search(small_task(space={"slots": FOUR_AXES, "stock": stock}), n_jobs=1, **options)


def test_a_stored_run_of_such_a_search_is_not_complete(monkeypatch, tmp_path):
    break_result(monkeypatch, BranchAndBound, "rows", lambda rows: rows[::2])
    with pytest.raises(ms.ModsearchError, match="does not add up"):
        ms.search(small_task(), n_jobs=1, out=tmp_path)
    assert not ms.load_run(tmp_path).complete


def test_a_walk_that_ends_early_stops_the_search(monkeypatch):
    monkeypatch.setattr(BranchAndBound, "in_band", property(lambda walk: walk._cursors["depth"][0] == -1))
    with pytest.raises(ms.ModsearchError, match="lost in the walk"):
        ms.search(ms.load_task("shelf"), n_jobs=1, exhaustive=True)


def test_lost_verdicts_stop_the_search(monkeypatch):
    break_result(monkeypatch, BatchEvaluator, "evaluate", lambda outcome: replace(outcome, rejections=Counter()))
    with pytest.raises(ms.ModsearchError, match="lost in the evaluation"):
        ms.search(small_task(), n_jobs=1)


@settings(max_examples=40)
@given(random_tasks(), st.sampled_from(["mass,cost", "cost,mass", "dof,cost,mass"]), st.booleans(), st.integers(1, 3))
def test_the_counts_add_up_when_the_cutoff_moves_inside_a_band(task, metrics, front, size):
    options = {"pareto": metrics} if front else {"rank_by": metrics, "top": size}
    usual = ms.search(task, n_jobs=1, **options)
    with mock.patch("modsearch.strategy.schedule._largest_job", lambda _: size):
        piecemeal = ms.search(task, n_jobs=1, **options)
    assert piecemeal.complete and ids_of(piecemeal) == ids_of(usual)


@pytest.mark.parametrize("options", [{"rank_by": "cost,mass"}, {"pareto": "cost,mass"}])
def test_prices_in_the_billions_change_nothing(options):
    task = ms.load_task("six-axis")
    modules = [replace(module, cost=module.cost * 1234567.891) for module in task.database]
    dear = replace(task, database=ms.Database(modules, "dear", task.database.ignore_collisions))
    found, usual = (ms.search(each, n_jobs=1, **options) for each in (dear, task))
    assert found.complete and found.results[0].assembly.mass == usual.results[0].assembly.mass


def test_only_a_cut_by_sums_is_called_proven():
    def cuts(**options):
        summary = ms.search(ms.load_task("shelf"), n_jobs=1, **options).summary
        assert summary.ruled_out == sum(r.assemblies for r in summary.rejections if r.proven)
        return {r.proven for r in summary.rejections if r.reason == "ranking"}

    assert cuts(rank_by="mass") == {True}
    assert cuts(rank_by="stiffness", budget=2000) == {False}
