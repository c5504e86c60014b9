import json
import os

import numpy as np
import pytest

import modsearch as ms
from tests.motion.recheck import recheck
from tests.problems import FOUR_AXES, KIT, POINTS, TUBES, ids_of, small_task
from tests.rechecking import recheck_result


def test_shelf_is_ranked_and_holds():
    task = ms.load_task("shelf")
    answer = ms.search(task, n_jobs=1).to_dict()
    assert answer["space_size"] >= 100_000 and answer["complete"]
    assert [result["rank"] for result in answer["results"]] == list(range(1, 11))
    assert "stiffness" in answer["results"][0]["estimated"]
    for result in answer["results"]:
        recheck_result(task.database, task, result)


def test_the_answer_depends_on_neither_workers_nor_the_order_of_modules():
    task = ms.load_task("shelf")
    db = ms.Database(task.database.modules[::-1], "hebi", task.database.ignore_collisions)
    space = ms.Space.from_slots(db, [slot[::-1] for slot in task.space_options.slots])
    answers = [ms.search(task, s, "force", n_jobs=jobs, budget=4000).to_dict() for s, jobs in ((None, 1), (space, 2))]
    assert answers[0] == answers[1]
    assert not answers[0]["complete"] and answers[0]["checked"] <= 4000


@pytest.mark.parametrize("exhaustive", [False, True])
@pytest.mark.parametrize("order", [1, -1])
def test_a_passing_goal_does_not_hide_a_failing_one(order, exhaustive):
    goals = [{"name": "far", "position": [5, 0, 0]}, {"name": "near", "position": [0.65, -0.06855, 0.08605]}][::order]
    task = small_task(goals=goals, payload=0, space={"slots": KIT})
    result = ms.search(task, exhaustive=exhaustive, n_jobs=1)
    assert not result.results and result.complete
    assert "The goal 'far' rejected the most" in str(result)
    assert result.closest[0].reason == "far: 4.35 m out of reach"


def test_the_closest_arms_are_the_longest_and_strongest():
    result = ms.search(small_task(goals=[{"name": "far", "position": [1.25, 0, 0.1]}]), n_jobs=1)
    assert all(arm.assembly.module_ids.count("X5-tube-475-180") == 2 for arm in result.closest)
    (heavy, *_) = ms.search(small_task(payload=12), n_jobs=1).closest
    assert heavy.assembly.module_ids[3] == "X8-16" and "N·m and has" in heavy.reason


def test_evaluate_says_by_how_much():
    task = small_task(
        goals=[{"name": "out", "position": [0.65, -0.06855, 0.08605]}],
        payload=0,
        overrides={"X5-9": {"peak_torque": 4}},
    )
    result = ms.evaluate(task.database.assemble(KIT), task)
    assert not result.feasible and result.reason == "out: joint 2 needs 5.08 N·m and has 4"
    task = small_task(require={"cost": {"max": 100}})
    assert "must be at most 100" in ms.evaluate(task.database.assemble(KIT), task).reason
    task = small_task(
        collisions=True, payload=0, obstacles=[{"name": "crate", "sphere": 0.1, "position": POINTS[0]["position"]}]
    )
    assert "hits crate" in ms.evaluate(task.database.assemble(KIT), task).reason


def test_require_is_met_by_one_posture_for_all_metrics():
    free = ms.search(small_task(), rank_by="force", top=None, n_jobs=1).results
    force, stiffness = (float(np.median([arm.metrics[name] for arm in free])) for name in ("force", "stiffness"))
    task = small_task(require={"force": {"min": force}, "stiffness": {"min": stiffness}})
    found = ms.search(task, top=None, n_jobs=1)
    both = {
        a.assembly.module_ids
        for a in free
        if a.metrics["force"] > force * 1.01 and a.metrics["stiffness"] > stiffness * 1.01
    }
    assert both and both <= set(ids_of(found))
    assert all(arm.metrics["force"] >= force and arm.metrics["stiffness"] >= stiffness for arm in found.results)
    soft = ms.search(small_task(require={"stiffness": {"max": stiffness}}), top=None, n_jobs=1).results
    assert soft and all(arm.metrics["stiffness"] <= stiffness for arm in soft)


def test_each_arm_gets_the_base_that_serves_it():
    bases = [{"position": [-0.9, 0.3, 0]}, {"position": [0, 0.3, 0], "rpy": [0, 0.3, 1]}, {"position": [9, 9, 0]}]
    alone = [ms.search(small_task(base=base), rank_by="force", top=None, n_jobs=1).results for base in bases]
    task = small_task(base=bases)
    together = ms.search(task, rank_by="force", top=None, n_jobs=1).results
    assert {a.assembly for a in together} == {a.assembly for results in alone for a in results}
    for arm in together:
        best = max(a.metrics["force"] for results in alone for a in results if a.assembly == arm.assembly)
        assert arm.metrics["force"] == pytest.approx(best, rel=1e-6)
        recheck_result(task.database, task, arm.to_dict())


def test_a_singular_pose_does_not_win_by_that_alone():
    slots = [*KIT[:6], ["X5-tube-325-180", "X5-tube-475-180"], *KIT[7:]]
    goal = {"position": [0.65, -0.06855, 0.08605]}
    task = small_task(goals=[goal], direction=[0.65, -0.06855, 0], payload=0, space={"slots": slots})
    for metric in ("force_along", "stiffness_along"):
        result = ms.search(task, rank_by=metric, n_jobs=1)
        assert ids_of(result)[1] == tuple(KIT)
        assert any("singular" in note and "rank 2" in note for note in result.notes)
        json.dumps(result.to_dict(), allow_nan=False)


def test_a_users_metric_runs_in_the_workers():
    def elbow(candidate):
        assert candidate.model.nq == candidate.assembly.dof
        return abs(candidate.postures[0][2])

    result = ms.search(
        small_task(), rank_by=[ms.Metric(elbow, higher_is_better=True), lambda _: os.getpid()], top=None, n_jobs=2
    )
    values = [arm.metrics["elbow"] for arm in result.results]
    assert values == sorted(values, reverse=True) == [abs(arm.goals[0].q[2]) for arm in result.results]
    assert os.getpid() not in {arm.metrics["metric"] for arm in result.results}


@pytest.mark.parametrize("jobs", [1, 2])
@pytest.mark.parametrize(("metric", "words"), [(lambda _: 1 / 0, "ZeroDivisionError"), (lambda _: np.nan, "NaN")])
def test_a_failing_metric_stops_the_run_and_names_the_assembly(metric, words, jobs):
    with pytest.raises(ms.ModsearchError, match=r"for the assembly X-base,X") as error:
        ms.search(small_task(), rank_by=metric, n_jobs=jobs)
    assert words in str(error.value)


def test_a_huge_search_warns_and_a_time_limit_ends_it(monkeypatch):
    task = ms.load_task("six-axis")
    result = ms.search(task, rank_by="stiffness", time_limit=0.5, n_jobs=1)
    assert not result.complete and result.summary.not_visited > 1e10 and result.summary.checked

    def interrupt(*_):
        raise KeyboardInterrupt

    monkeypatch.setattr("modsearch.engine.progress.Progress.update", interrupt)
    with pytest.warns(ms.ModsearchWarning, match="may take .* --time-limit"):
        assert not ms.search(task, ms.Space(task.database), rank_by="stiffness", n_jobs=1).complete


def test_estimates_are_tested_by_halving_and_doubling():
    def note(stiffnesses):
        slots = [*KIT[:3], ["X5-9", "X8-9"], *KIT[4:]]
        db = ms.load_db("hebi")
        joints = {id_: {"stiffness": 1e6} for id_ in ("X5-4", "X5-1", *stiffnesses)}
        task = small_task(modules=db, space={"slots": slots}, overrides=joints, payload=0)
        return ms.search(task, rank_by="stiffness", n_jobs=1).notes

    assert any("the first place changes with" in text and "X8-9" in text for text in note([]))
    assert any("keep their order" in text for text in note(["X8-9"]))
    assert not any("halved" in text for text in note(["X8-9", "X5-9"]))


def test_ranking_by_cycle_time_plans_only_where_it_can_matter():
    wall = {"name": "wall", "box": [0.3, 0.004, 0.3], "position": [0.4, 0, 0.15]}
    goals = [{"position": [0.4, 0.2, 0.15]}, {"position": [0.4, -0.2, 0.15]}]
    slots = [
        ["X-base"],
        ["X5-1", "X5-9"],
        *FOUR_AXES[2:3],
        ["X8-9"],
        KIT[4],
        ["X8-9", "X5-9"],
        KIT[4],
        "X5-1",
        "X-tool",
    ]
    task = small_task(goals=goals, obstacles=[wall], collisions=True, motion=True, space={"slots": slots}, payload=0.2)
    everything, best = (ms.search(task, rank_by="cycle_time", top=top, n_jobs=1) for top in (None, 1))
    assert best.to_dict()["results"] == everything.to_dict()["results"][:1]
    assert best.summary.feasible < everything.summary.feasible == 4
    for arm in everything.results:
        recheck(arm.assembly, task, arm.base, *arm.trajectory)
        assert arm.metrics["cycle_time"] == arm.trajectory.t[-1]


def test_a_path_is_followed_without_a_jump_and_scored_at_its_worst_point():
    line = {"name": "seam", "path": [[0.3, -0.2, 0.1], [0.55, 0.2, 0.1]], "force": [0, 0, -5]}
    task = small_task(goals=[line], collisions=True)
    for arm in ms.search(task, rank_by="force", top=3, n_jobs=1).results:
        assert np.abs(np.diff(arm.goals[0].path, axis=0)).max() < 0.2
        recheck_result(task.database, task, arm.to_dict())
    through_the_base = small_task(goals=[{"name": "seam", "path": [[0.3, 0, 0.3], [-0.5, 0, 0.3]]}], payload=0)
    assert ms.evaluate(task.database.assemble(KIT), through_the_base).reason.startswith("seam: ")


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ({"rank_by": "mas"}, "did you mean 'mass'"),
        ({"rank_by": "force_along"}, "needs `direction`"),
        ({"pareto": ["mass"]}, "two metrics"),
        ({"top": 0}, "from 1 up"),
        ({"n_jobs": 0}, "jobs"),
        ({"time_limit": float("nan")}, "time limit"),
    ],
)
def test_bad_options_are_named(options, words):
    with pytest.raises(ms.ModsearchError, match=words):
        ms.search(small_task(), **options)


def test_degenerate_problems_are_answers():
    assert ms.search(small_task(space={"slots": ["X-base", "R8-3", "X-tool"]})).to_dict()["space_size"] == 0
    assert len(ms.search(small_task(goals=[]), top=None, n_jobs=1).results) == 162
    ends = [{"id": "b", "inlet": "base", "outlet": "f"}, {"id": "t", "inlet": "f", "tcp": {"position": [0, 0, 0.2]}}]
    for height, feasible in ((0.2, 1), (0.3, 0)):
        task = ms.make_task(modules=ms.make_db(modules=ends), goals=[{"position": [0, 0, height]}])
        answer = ms.search(task, n_jobs=1).to_dict()
        assert (answer["feasible"], len(answer["closest"])) == (feasible, 1 - feasible)


def test_wrong_kinds_of_argument_are_named():
    task = small_task()
    arm = task.database.assemble(",".join(KIT))
    for call in (
        lambda: ms.search("shelf"),
        lambda: ms.search(task, task.database),
        lambda: ms.search(task, seed=None),
        lambda: ms.search(ms.Task(goals=({"position": [0, 0, 1]},))),
        lambda: ms.evaluate(task, arm),
        lambda: ms.Space("hebi"),
        lambda: ms.Space(task.database, stock=["X5-1"]),
    ):
        with pytest.raises(ms.ModsearchError, match="must be"):
            call()


def test_a_repeated_module_costs_each_time_and_massless_arms_get_finite_scores():
    joint = {"id": "j", "inlet": "f", "outlet": {"position": [0.3, 0, 0], "rpy": [1.5, 0, 0]}, "cost": 7}
    ends = [{"id": "b", "inlet": "base", "outlet": "f"}, {"id": "t", "inlet": "f", "tcp": {"position": [0.1, 0, 0]}}]
    db = ms.make_db(modules=[*ends, joint | {"joints": {"peak_torque": 5}}])
    task = ms.make_task(modules=db, space={"min_dof": 3, "max_dof": 3}, goals=[{"position": [0.5, 0.3, 0.2]}])
    (arm,) = ms.search(task, n_jobs=1).to_dict()["results"]
    assert (arm["cost"], arm["mass"], arm["goals"][0]["torque"]) == (21, 0, [0, 0, 0])
    assert arm["force"] > 0 and arm["stiffness"] > 0


def test_a_front_of_two_posture_metrics_does_not_depend_on_their_order():
    slots = [*FOUR_AXES[:-1], "X5LightLeft", "X5-4", "X5Parallel"]
    task = small_task(goals=[{"position": [0.3, 0.1, 0.2], "axis": [0, 0, -1]}], space={"slots": slots})
    fronts = [ms.search(task, pareto=names, n_jobs=1) for names in ("force,stiffness", "stiffness,force")]
    points = [sorted((r.metrics["force"], r.metrics["stiffness"]) for r in front.results) for front in fronts]
    assert points[0] == points[1] and fronts[0].summary.feasible <= task.space.size
    for axis, metric in enumerate(("force", "stiffness")):
        assert max(p[axis] for p in points[0]) == ms.search(task, rank_by=metric, n_jobs=1).results[0].metrics[metric]


def test_arms_whose_force_one_joint_sets_tie_and_the_lighter_wins():
    slots = [KIT[0], "X5-1", KIT[2], "X8-16", TUBES, "X8-16", TUBES, ["X5-9", "X8-9"], "X-tool"]
    task = small_task(space={"slots": slots}, goals=[{"position": [0.3, 0.4, 0.1]}], payload=0)
    results = ms.search(task, rank_by="force,mass", top=5, n_jobs=1).results
    assert {arm.metrics["force"] for arm in results} == {2.5 / 0.5}
    assert [arm.metrics["mass"] for arm in results] == sorted(arm.metrics["mass"] for arm in results)


def test_a_limit_on_cycle_time_admits_the_same_arms_under_any_ranking():
    slots = [*KIT[:3], ["X5-9", "X8-9"], TUBES[1:], ["X5-4", "X8-9"], *KIT[6:]]
    quickest = ms.search(small_task(space={"slots": slots}, payload=0), rank_by="cycle_time", top=None, n_jobs=1)
    limit = 1.05 * quickest.results[3].metrics["cycle_time"]
    task = small_task(space={"slots": slots}, payload=0, require={"cycle_time": {"max": limit}})
    by_mass, by_force = (ms.search(task, rank_by=metric, top=None, n_jobs=1) for metric in ("mass", "force"))
    assert set(ids_of(quickest)[:4]) <= set(ids_of(by_mass)) & set(ids_of(by_force))


def test_a_base_inside_the_bench_ends_the_search_at_once(cli):
    ran = cli("search", "six-axis", "--base", "0,0,-0.03")
    assert "0 checked" in ran.out and "is complete" in ran.out and "in an obstacle where it is mounted" in ran.out
