"""Lists of distinct layouts, against those made by hand from every feasible arm."""

import csv
import io
from collections import Counter

import pytest
from hypothesis import assume, given, settings
from hypothesis import strategies as st

import modsearch as ms
from modsearch.evaluation import batch
from tests.problems import POINTS, ids_of, random_tasks, small_task

LINKS = ["X5LightLeft", "X5LightRight", "X5-tube-325-0", "X5-tube-325-90"]
SLOTS = ["X-base", ["X5-9", "X8-16"], LINKS, ["X5-9", "X8-16"], LINKS, "X5-4", LINKS, ["X5-1", "X5-4"], "X5Parallel"]


def varied_task(**keys):
    """512 four-axis arms in 27 layouts."""
    return small_task(space={"slots": SLOTS}, **keys)


def firsts(everything):
    best = {}
    for arm in everything.results:
        best.setdefault(arm.layout, arm.assembly.module_ids)
    return list(best.values())


@settings(max_examples=15)
@given(random_tasks(), st.sampled_from(["mass", "cost,force", "force", "stiffness", "dof"]), st.integers(1, 6))
def test_the_list_is_that_of_an_exhaustive_search(task, metrics, top):
    assume(task.space.size < 1500)
    everything = ms.search(task, rank_by=metrics, top=None, n_jobs=1)
    pruned = ms.search(task, rank_by=metrics, top=top, distinct="layout", n_jobs=1)
    assert pruned.complete
    assert ids_of(pruned) == firsts(everything)[:top]
    counts = Counter(arm.layout for arm in everything.results)
    assert all(0 <= arm.variants < counts[arm.layout] for arm in pruned.results)


@pytest.mark.parametrize(
    "keys",
    [
        {"collisions": True},
        {"collisions": True, "rank_by": "force"},
        {"goals": [POINTS[0] | {"region": {"box": [0.04, 0.04, 0.04]}}, POINTS[1]]},
    ],
)
def test_exact_checks_and_regions_lose_no_layout(keys, monkeypatch):
    task = small_task(space={"slots": ["X-base", "X8-16", LINKS, "X8-16", *SLOTS[4:]]}, **keys)
    everything = ms.search(task, top=None, n_jobs=1)
    assert len(firsts(everything)) > 4
    # Every job then goes on in sequels.
    monkeypatch.setattr(batch, "_SLICE", 0.0)
    for top in (3, 30):
        assert ids_of(ms.search(task, top=top, distinct="layout", n_jobs=1)) == firsts(everything)[:top]


def test_variants_count_the_other_feasible_arms():
    task = varied_task(distinct="layout")
    everything, listed = ms.search(task, top=None, distinct="none", n_jobs=1), ms.search(task, top=None, n_jobs=1)
    counts = Counter(arm.layout for arm in everything.results)
    assert ids_of(listed) == firsts(everything)
    assert {arm.layout: arm.variants + 1 for arm in listed.results} == counts
    first, data = listed.results[0], listed.to_dict()
    row = next(csv.DictReader(io.StringIO(listed.to_csv())))
    assert (row["layout"], int(row["variants"])) == (first.layout, first.variants)
    assert (data["results"][0]["layout"], data["results"][0]["variants"]) == (first.layout, first.variants)
    assert f"{first.variants}  {first.layout}" in str(listed)
    assert everything.to_dict()["results"][0]["variants"] is None


def test_a_front_lists_tied_arms_of_one_layout_once():
    task = varied_task()
    whole, front = (ms.search(task, pareto="mass,cost", distinct=each, n_jobs=1) for each in ("none", "layout"))
    marks = [[(arm.metrics["mass"], arm.metrics["cost"], arm.layout) for arm in r.results] for r in (whole, front)]
    assert len(marks[1]) < len(marks[0])
    assert marks[1] == list(dict.fromkeys(marks[0]))


def test_a_space_with_few_layouts_is_not_swept_for_more():
    task = ms.load_task("shelf")
    found = ms.search(task, distinct="layout", n_jobs=1)
    two = ms.search(task, distinct="layout", top=2, n_jobs=1)
    assert len(found.results) == 2
    assert found.summary == two.summary


@pytest.mark.parametrize("metric", ["mass", "force"])
def test_workers_and_stored_runs_give_the_same_list(tmp_path, metric):
    task, run = varied_task(distinct="layout", rank_by=metric), tmp_path / "run"
    alone = ms.search(task, top=4, n_jobs=1)
    stored, resumed = ms.search(task, top=4, n_jobs=2, out=run), ms.search(task, top=4, n_jobs=1, out=run)
    assert resumed.summary.resumed == resumed.summary.evaluated
    for other in (stored, resumed, ms.load_run(run)):
        assert other.complete
        assert [(r.assembly, r.variants) for r in other.results] == [(r.assembly, r.variants) for r in alone.results]
    if metric == "mass":
        assert not ms.load_run(run, distinct="none").complete
    ms.search(task, exhaustive=True, distinct="none", n_jobs=1, out=run)
    assert ids_of(ms.load_run(run, distinct="layout", top=4)) == ids_of(alone)


def test_the_tasks_time_limit_holds_unless_another_is_given():
    task = varied_task(time_limit=1e-9)
    assert not ms.search(task, exhaustive=True, n_jobs=1).complete
    assert ms.search(task, exhaustive=True, n_jobs=1, time_limit=float("inf")).complete


def test_an_unknown_kind_of_difference_is_refused():
    with pytest.raises(ms.ModsearchError, match="distinct must be 'layout' or 'none', not 'mass'"):
        ms.search(small_task(), distinct="mass")
