"""The search against the list that an independent solver made; see make_reference.py."""

import pytest

import modsearch as ms
from tests.recall.make_reference import FEASIBLE, TASK
from tests.rechecking import recheck_result


@pytest.fixture(scope="module")
def task():
    return ms.load_task(TASK)


@pytest.fixture(scope="module")
def known():
    return {tuple(line.split(",")) for line in FEASIBLE.read_text(encoding="utf-8").splitlines()}


@pytest.mark.parametrize("seed", [0, 1])
def test_the_feasible_arms_are_listed_and_no_others(task, known, seed):
    results = ms.search(task, top=None, n_jobs=1, seed=seed).to_dict()["results"]
    found = {tuple(result["modules"]) for result in results}
    assert not found - known
    assert len(found) >= 0.995 * len(known) > 0
    for result in results:
        recheck_result(task.database, task, result)


@pytest.mark.parametrize("metric", ["mass", "cost"])
def test_the_bounds_cut_none_of_the_best(task, known, metric):
    best = sorted(getattr(task.database.assemble(ids), metric) for ids in known)[:10]
    results = ms.search(task, rank_by=metric, top=10, n_jobs=1).results
    assert [result.metrics[metric] for result in results] == pytest.approx(best)
