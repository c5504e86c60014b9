"""The cheapest kit."""

import csv
import io
import json
from collections import Counter
from contextlib import nullcontext
from itertools import count, product
from unittest import mock

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import modsearch as ms
from modsearch.evaluation.batch import BatchEvaluator
from modsearch.kit import schedule, searches
from tests.problems import feasible_arms, random_jobs, sifting, small_task, to_buy_by_hand


def lab():
    """A job that needs long tubes, one that needs strong drives, and one that needs to fold up."""
    return [
        small_task(name="far", goals=[{"position": [0.93, 0, 0.2]}], payload=0.1),
        small_task(name="heavy", goals=[{"position": [0.3, 0.1, 0.2]}], payload=4),
        small_task(name="near", goals=[{"position": [0.1, 0.12, 0.1]}], require={"mass": {"max": 2.5}}),
    ]


def parts_of(arm):
    return Counter(module.part for module in arm.modules)


def cheapest_by_hand(each, owned):
    """Of all the combinations of one feasible arm a job. Arms of the same parts count once."""
    different = [{frozenset(parts_of(r.assembly).items()): r.assembly for r in arms.values()}.values() for arms in each]
    return min(to_buy_by_hand(arms, owned) for arms in product(*different))


def check(kit, tasks):
    """Each arm does its job and can be built from the kit, and the figures agree."""
    needed = Counter()
    for task, arm in zip(tasks, kit.arms, strict=True):
        if task.name not in kit.undone:
            assert arm.assembly in task.space and ms.evaluate(arm.assembly, task).feasible
            needed |= parts_of(arm.assembly)
    assert kit.kit == needed and kit.buy == needed - Counter(kit.owned)
    assert kit.to_buy == pytest.approx(to_buy_by_hand([arm.assembly for arm in kit.built.values()], kit.owned))


@settings(max_examples=25)
@given(random_jobs(), st.booleans())
def test_the_kit_costs_what_brute_force_gives(tasks, in_sets):
    each, bounds = {task.name: feasible_arms(task) for task in tasks}, []
    doable, rounds = [arms for arms in each.values() if arms], schedule.KitSchedule.rounds

    def noting(kit_schedule):
        for round_ in rounds(kit_schedule):
            bounds.append(kit_schedule.bound)
            yield round_

    with sifting() if in_sets else nullcontext(), mock.patch.object(schedule.KitSchedule, "rounds", noting):
        kit = ms.find_kit(tasks, n_jobs=1)
    check(kit, tasks)
    assert kit.complete and list(kit.undone) == [name for name, arms in each.items() if not arms]
    assert kit.to_buy == cheapest_by_hand(doable, tasks[0].owned) >= max(bounds, default=0)
    if len(doable) > 1:
        shared = [doable[0][ids].assembly for ids in set(doable[0]).intersection(*doable)]
        costs = sorted(to_buy_by_hand([arm], tasks[0].owned) for arm in shared)
        assert kit.single.complete and [r.metrics["to_buy"] for r in kit.single.results] == costs[:1]


@settings(max_examples=15)
@given(random_jobs(most=4))
def test_the_proof_alone_finds_it(tasks):
    def nothing(*_):
        yield from ()

    doable = list(filter(None, map(feasible_arms, tasks)))
    with mock.patch.multiple(schedule.KitSchedule, _fit=nothing, _single=nothing):
        kit = ms.find_kit(tasks, n_jobs=1)
    assert kit.complete and kit.to_buy == cheapest_by_hand(doable, tasks[0].owned)


@pytest.mark.parametrize("owned", [{}, {"X8-9": 2, "X5-tube-475-0": 1}])
def test_with_collisions_and_regions_too(owned):
    tray = {"name": "tray", "position": [0.35, 0, 0.15], "region": {"box": [0.3, 0.3, 0.1]}}
    bench = {"name": "bench", "box": [1.6, 1.6, 0.04], "position": [0, 0, -0.02]}
    tasks = [*lab()[:2], small_task(name="tray", goals=[tray], obstacles=[bench], collisions=True)]
    kit = ms.find_kit(tasks, owned, n_jobs=1)
    check(kit, tasks)
    assert kit.complete and kit.to_buy == cheapest_by_hand(list(map(feasible_arms, tasks)), kit.owned)
    assert kit.to_buy < to_buy_by_hand([ms.search(t, rank_by="cost").results[0].assembly for t in tasks], kit.owned)


def test_a_job_that_no_arm_can_do_is_named_and_left_out(tmp_path):
    far, heavy, _ = lab()
    crane = small_task(name="crane", payload=80)
    kit = ms.find_kit([far, crane, heavy], n_jobs=1, out=tmp_path)
    assert kit.complete and kit.to_buy == ms.find_kit([far, heavy]).to_buy and not kit.arms[1].feasible
    assert "NO ARM for crane. None is feasible." in str(kit) and "N·m" in kit.undone["crane"]
    assert [(change.before, change.after) for change in kit.changes] == [("far", "heavy")]
    assert ms.load_kit(tmp_path).to_dict() == kit.to_dict()
    nothing = ms.find_kit([crane, small_task(name="empty", space={"use": ["X-base"]})])
    assert (nothing.to_buy, nothing.bound, nothing.gap, nothing.arms[1]) == (0, None, None, None)
    assert "NO ARM for empty. The space is empty" in str(nothing)


def test_a_job_that_gets_its_arm_late_still_counts():
    tasks = lab()
    with mock.patch.multiple(schedule, _PATIENCE=0, _TIMES_OTHERS=0, _TURN=1, _LATE=1e-4):
        late = ms.find_kit(tasks, n_jobs=1)
    assert late.complete and late.to_buy == cheapest_by_hand(list(map(feasible_arms, tasks)), {})


def test_a_full_list_ends_the_proof_but_claims_nothing():
    with mock.patch.object(searches, "_MOST_LISTED", 0):
        kit = ms.find_kit(lab(), n_jobs=1)
    assert not kit.complete and kit.bound < ms.find_kit(lab()).to_buy <= kit.to_buy


def test_a_gap_stops_it_early():
    best, rough = ms.find_kit(lab()), ms.find_kit(lab(), gap=0.9)
    assert not rough.complete and rough.bound <= best.to_buy < rough.to_buy and 0 < rough.gap <= 0.9
    assert "NOT proven cheapest" in str(rough) and (best.bound, best.gap) == (best.to_buy, 0)


def test_workers_change_nothing():
    assert ms.find_kit(lab(), n_jobs=2).to_dict() == ms.find_kit(lab(), n_jobs=1).to_dict()


@pytest.mark.parametrize("after", [4, 9, 16, 24])
def test_ctrl_c_gives_the_kit_so_far_and_the_run_resumes(after, tmp_path):
    evaluate, calls = BatchEvaluator.evaluate, count()

    def interrupted(evaluator, job, deadline=None):
        if next(calls) == after:
            raise KeyboardInterrupt
        return evaluate(evaluator, job, deadline)

    with mock.patch.object(BatchEvaluator, "evaluate", interrupted):
        stopped = ms.find_kit(lab(), n_jobs=1, out=tmp_path)
    whole = ms.find_kit(lab(), n_jobs=1)
    check(stopped, lab())
    assert next(calls) > after and (stopped.bound or 0) <= whole.to_buy
    assert stopped.to_buy == whole.to_buy or not stopped.complete
    assert ms.load_kit(tmp_path).to_dict() == stopped.to_dict()
    assert ms.find_kit(lab(), n_jobs=1, out=tmp_path).to_dict() == whole.to_dict()


def test_no_time_gives_no_kit_and_spoils_no_stored_one(tmp_path):
    hurried = ms.find_kit(lab(), time_limit=0, n_jobs=1)
    assert not hurried.complete and "so far" in hurried.undone["near"]
    whole = ms.find_kit(lab(), n_jobs=1, out=tmp_path)
    ms.find_kit(lab(), gap=0.9, n_jobs=1, out=tmp_path)
    assert ms.load_kit(tmp_path).to_dict() == whole.to_dict()


def test_runs_of_other_problems_are_refused(tmp_path):
    ms.find_kit(lab(), out=tmp_path / "kit")
    ms.search(lab()[0], out=tmp_path / "search")
    for call, cause in (
        (lambda: ms.find_kit(lab(), {"X5-4": 1}, out=tmp_path / "kit"), "owned parts in task 1"),
        (lambda: ms.find_kit(lab()[:2], out=tmp_path / "kit"), "the number of tasks"),
        (lambda: ms.find_kit(lab(), out=tmp_path / "search"), "not of a kit"),
        (lambda: ms.search(lab()[0], out=tmp_path / "kit"), "not of a search"),
        (lambda: ms.load_run(tmp_path / "kit"), "load_kit"),
        (lambda: ms.load_kit(tmp_path / "search"), "load_run"),
    ):
        with pytest.raises(ms.ModsearchError, match=cause):
            call()


@pytest.mark.parametrize("owned", [{"X5-44": 1}, {"X5-4": -1}, {"X5-4": 1.5}, {"X5-4": True}, ["X5-4"]])
def test_a_slip_in_what_is_owned_is_refused(owned):
    with pytest.raises(ms.ModsearchError, match="owned"):
        ms.find_kit(lab(), owned)


def test_the_changes_turn_one_arm_into_the_next():
    kit = ms.find_kit(lab())
    for change in kit.changes:
        old, new = (kit.built[name].assembly for name in (change.before, change.after))
        assert parts_of(old) - Counter(change.remove) + Counter(change.add) == parts_of(new)
        assert old.module_ids[: change.keep] == new.module_ids[: change.keep]
        assert old.module_ids == new.module_ids or old.module_ids[change.keep] != new.module_ids[change.keep]


def test_one_arm_is_the_kit_where_that_costs_no_more():
    kit = ms.find_kit([small_task(name="a"), small_task(name="b", payload=0.4)])
    assert kit.arms[0].assembly.module_ids == kit.arms[1].assembly.module_ids and "a → b: the same arm." in str(kit)


def test_a_box_that_holds_all_leaves_nothing_to_buy():
    kit = ms.find_kit(lab(), ms.find_kit(lab()).kit)
    assert (kit.to_buy, kit.buy, kit.gap, kit.complete) == (0, {}, 0, True)


def test_the_shopping_list_adds_up():
    kit = ms.find_kit(lab(), {"X5-1": 1, "X5-tube-475-90": 5})
    *rows, total = csv.DictReader(io.StringIO(kit.to_csv()))
    assert {row["part"]: int(row["quantity"]) for row in rows if int(row["quantity"])} == {
        part: pieces for part, pieces in kit.buy.items() if part != "X-base"
    }
    assert sum(float(row["cost"]) for row in rows) == float(total["cost"]) == kit.to_buy
    assert json.loads(json.dumps(kit.to_dict(), allow_nan=False))["buy"] == kit.buy


@pytest.mark.parametrize(("part", "cost"), [("rod-{length:mm}", 10 + 49.5), ("rod", 10 + 49.5)])
def test_jobs_share_a_length_of_a_range(part, cost):
    modules = [
        {"id": "b", "inlet": "base", "outlet": "j"},
        {"id": "j", "inlet": "j", "outlet": "l", "joints": {"peak_torque": 9}, "cost": 10},
        {"id": "t", "inlet": "t", "tcp": {"position": [0, 0, 0]}},
        {"id": "rod-{length:mm}", "family": {"length": {"from": 0.1, "to": 0.9, "step": 0.001}}, "inlet": "l"}
        | {"outlet": {"type": "t", "position": ["length", 0, 0]}, "cost": "100 * length", "part": part},
    ]
    keys = {"modules": ms.make_db(modules=modules), "space": {"max_links_after_last_joint": 1}}
    tasks = [
        ms.make_task(goals=[{"position": [x, 0, 0]}], tolerance={"position": 0.0255}, **keys) for x in (0.48, 0.52)
    ]
    kit = ms.find_kit(tasks, n_jobs=1)
    assert kit.complete and kit.to_buy == pytest.approx(cost)
    assert [arm.assembly.module_ids[2] for arm in kit.arms] == ["rod-495"] * 2
