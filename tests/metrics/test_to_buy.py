"""The cost of the parts that are not owned."""

import json
from contextlib import nullcontext
from dataclasses import replace

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import modsearch as ms
from modsearch.tasks.task import Requirement
from tests.problems import FOUR_AXES, POINTS, feasible_arms, ids_of, random_jobs, sifting, small_task, to_buy_by_hand


@settings(max_examples=30)
@given(random_jobs(most=2), st.booleans(), st.integers(1, 5))
def test_the_ranking_is_that_of_counting_by_hand(tasks, in_sets, top):
    task = tasks[0]
    costs = sorted(to_buy_by_hand([r.assembly], task.owned) for r in feasible_arms(task).values())
    with sifting() if in_sets else nullcontext():
        found = ms.search(task, rank_by="to_buy", top=top, n_jobs=1)
    assert found.complete and [r.metrics["to_buy"] for r in found.results] == costs[:top]
    assert [to_buy_by_hand([r.assembly], task.owned) for r in found.results] == costs[:top]


@settings(max_examples=30)
@given(random_jobs(most=2), st.booleans(), st.sampled_from([(0, 0), (0, 6), (0, 15), (5, 12)]))
def test_a_limit_keeps_just_the_arms_within_it(tasks, in_sets, limits):
    task, (low, high) = tasks[0], limits
    every = ms.search(task, rank_by="mass", top=None, n_jobs=1).results
    within = [r.assembly.module_ids for r in every if low <= to_buy_by_hand([r.assembly], task.owned) <= high]
    limited = replace(task, require=(*task.require, Requirement("to_buy", low, high)))
    with sifting() if in_sets else nullcontext():
        assert ids_of(ms.search(limited, rank_by="mass", top=4, n_jobs=1)) == within[:4]


@settings(max_examples=15)
@given(random_jobs(most=2), st.booleans())
def test_a_front_is_the_exhaustive_one(tasks, in_sets):
    with sifting() if in_sets else nullcontext():
        found = ms.search(tasks[0], pareto="to_buy,mass", n_jobs=1)
    assert ids_of(found) == ids_of(ms.search(tasks[0], pareto="to_buy,mass", exhaustive=True, n_jobs=1))


def test_an_owned_tube_serves_at_any_twist():
    task = small_task(owned={"X5-tube-325-0": 1, "X5-tube-325-90": 1, "X5-4": 1})
    assert task.owned == (("X5-4", 1), ("X5-tube-325", 2))
    ids = ["X-base", "X5-4", "X5HeavyRightOutside", "X5-4", *["X5-tube-325-180", "X5-1"] * 2, "X5Parallel"]
    arm, db = task.database.assemble(ids), task.database
    assert ms.evaluate(arm, task).metrics["to_buy"] == arm.cost - db["X5-4"].cost - 2 * db["X5-tube-325-0"].cost


def test_an_owned_length_of_a_range_is_found():
    modules = [
        {"id": "b", "inlet": "base", "outlet": "j"},
        {"id": "j", "inlet": "j", "outlet": "l", "joints": {"peak_torque": 9}, "cost": 10},
        {"id": "t", "inlet": "t", "tcp": {"position": [0, 0, 0]}},
        {"id": "rod-{length:mm}", "family": {"length": {"from": 0.1, "to": 0.9, "step": 0.001}}, "inlet": "l"}
        | {"outlet": {"type": "t", "position": ["length", 0, 0]}, "cost": "100 * length"},
    ]
    keys = {"goals": [{"position": [0.5, 0, 0]}], "tolerance": {"position": 0.0305}, "rank_by": "to_buy"}
    task = ms.make_task(
        modules=ms.make_db(modules=modules), space={"max_links_after_last_joint": 1}, owned={"rod-517": 1}, **keys
    )
    found = ms.search(task, top=2)
    assert [(r.assembly.module_ids[2], r.metrics["to_buy"]) for r in found.results] == [
        ("rod-517", 10),
        ("rod-470", 57),
    ]


def test_it_is_given_only_where_it_says_something():
    assert "to_buy" not in ms.search(small_task(), top=1).results[0].metrics
    metrics = ms.search(small_task(), rank_by="to_buy", top=1).results[0].metrics
    assert metrics["to_buy"] == metrics["cost"]


def test_a_users_metric_of_that_name_stays_theirs():
    def to_buy(candidate):
        return -candidate.assembly.mass

    (best,) = ms.search(small_task(), rank_by=to_buy, top=1, n_jobs=1).results
    assert best.metrics["to_buy"] == -max(r.assembly.mass for r in feasible_arms(small_task()).values())


def test_the_flag_replaces_the_key(cli, tmp_path):
    keys = {"modules": "hebi", "space": {"slots": FOUR_AXES}, "goals": POINTS, "owned": {"no such part": 1}}
    (path := tmp_path / "task.json").write_text(json.dumps(keys))
    assert "task.json" in (ran := cli("search", path)).err and "no part or module 'no such part'" in ran.err
    ran = cli("search", path, "--own", "X5-4=2,X5Parallel=1", "--rank-by", "to_buy", "--json")
    best = json.loads(ran.out)["results"][0]
    assert best["cost"] - best["to_buy"] == 2 * 2600 + 1000


@pytest.mark.parametrize("flag", ["X5-4", "X5-4=-1", "X5-4=1.5", "X5-4=1,X5-4=2", "X5-44=1"])
def test_a_slip_in_the_flag_is_named(cli, flag):
    ran = cli("search", "shelf", "--own", flag)
    assert ran.status == 2 and ran.err.startswith("error: --own: ")
