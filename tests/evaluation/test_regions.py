"""Regions, uncertainty, strokes, coverage and a goal's own requirements."""

import math
import re
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
import yaml
from hypothesis import assume, given, settings
from hypothesis import strategies as st
from scipy.optimize import least_squares

import modsearch as ms
from modsearch.tasks.task import Requirement
from modsearch.tasks.variation import Approach, Region, Uncertainty
from tests.evaluation.fresh_poses import in_ball, shares_done
from tests.problems import FOUR_AXES, KIT, TUBES, ids_of, random_tasks, shared_task, small_task
from tests.shared_data import shared

TUTORIAL = Path(__file__).parents[2] / "docs/tutorial.md"
DRIVES = ["X5-4", "X5-9", "X8-16"]
ARM = [["X-base"], ["X5-4"], ["X5HeavyRightOutside"], DRIVES, TUBES, DRIVES, TUBES, ["X5-4"], ["X5LightLeft"], ["X5-1"]]
FIVE_AXES, SIX_AXES = [*ARM, "X5Parallel"], [*ARM, "X5LightRight", "X5-1", "X5Parallel"]
BENCH = {"name": "bench", "box": [1.6, 1.6, 0.04], "position": [0, 0, -0.02]}
TRAY = {"name": "tray", "position": [0.4, 0, 0.1], "axis": [0, 0, -1], "region": {"box": [0.2, 0.3, 0.1]}}


def planar(lengths=([0.2, 0.3, 0.4], [0.2, 0.3]), **keys):
    """Two joints about z with links of these lengths, which reach a ring. Gravity is along -y."""
    modules = [{"id": "b", "inlet": "base", "outlet": "f"}, {"id": "t", "inlet": "f", "tcp": {"position": [0, 0, 0]}}]
    modules += [{"id": "j", "inlet": "f", "outlet": "f", "joints": {"peak_torque": 10}}]
    modules += [
        {"id": f"l{n}", "inlet": "f", "outlet": {"position": [n, 0, 0]}, "mass": n / 1000} for n in (0.2, 0.3, 0.4)
    ]
    first, second = ([f"l{length}" for length in each] for each in lengths)
    space = {"slots": ["b", "j", first, "j", second, "t"]}
    return ms.make_task(modules=ms.make_db(modules=modules), space=space, gravity=[0, -10, 0], **keys)


def lengths_of(result):
    return [tuple(float(id_[1:]) for id_ in ids[2::2]) for ids in ids_of(result)]


def test_a_region_must_be_done_at_its_far_corner_and_at_its_hole():
    def arms(**goal):
        return set(lengths_of(ms.search(planar(goals=[goal]), top=None, n_jobs=1)))

    assert len(arms(position=[0.35, 0, 0])) == 6
    assert arms(position=[0.35, 0, 0], region={"box": [0.2, 0.5, 0]}) == {(0.3, 0.3), (0.4, 0.2), (0.4, 0.3)}
    # The base lies inside this box, away from its corners, its faces and its centre.
    assert arms(position=[0.11, 0.07, 0], region={"box": [0.5, 0.5, 0]}) == {(0.3, 0.3)}


def test_the_result_gives_the_worst_pose_and_the_worst_figures():
    task = planar(([0.3], [0.3]), goals=[{"position": [0.35, 0.1, 0], "region": {"box": [0.2, 0.1, 0]}}], payload=1)
    (result,) = ms.search(task, rank_by="spare_payload", n_jobs=1).results
    (goal,) = result.goals
    assert goal.pose[0, 3] == pytest.approx(0.45) == result.to_dict()["goals"][0]["pose"]["position"][0]
    assert result.assembly.chain.frames(goal.q)[-1][:3, 3] == pytest.approx(goal.pose[:3, 3], abs=1e-3)
    assert result.metrics["spare_payload"] == pytest.approx(10 / 4.5 - 1, rel=2e-3) and result.metrics["coverage"] == 1
    heavy = ms.evaluate(result.assembly, replace(task, safety_factor=2.3))
    assert heavy.reason.startswith("goal 1: at (0.45, ") and "joint 1 needs 4.5" in heavy.reason


def test_coverage_is_the_share_of_the_area():
    goals = [{"position": [0.45, 0, 0], "region": {"box": [0.4, 0.4, 0]}}]
    x, y = np.meshgrid(np.linspace(0.25, 0.65, 500), np.linspace(-0.2, 0.2, 500))
    ranked = ms.search(planar(goals=goals), rank_by="coverage", top=None, n_jobs=1)
    shares = [result.metrics["coverage"] for result in ranked.results]
    assert shares == pytest.approx([(np.hypot(x, y) <= a + b + 0.001).mean() for a, b in lengths_of(ranked)], abs=0.015)
    assert shares == sorted(shares, reverse=True) and len(shares) == 6 and shares[0] == 1 > shares[1]
    assert ids_of(ms.search(planar(goals=goals), rank_by="coverage", top=2, n_jobs=1)) == ids_of(ranked)[:2]
    task = planar(goals=goals, require={"coverage": {"min": 0.5}})
    most = ms.search(task, top=None, n_jobs=1)
    assert set(ids_of(most)) == {ids for ids, share in zip(ids_of(ranked), shares, strict=True) if share >= 0.5}
    assert f"it does {shares[-1]:.1%} of its region" in ms.evaluate(ranked.results[-1].assembly, task).reason
    assert ids_of(ms.search(planar(goals=goals), top=None, n_jobs=1)) == ids_of(ranked)[:1]
    with pytest.raises(ms.ModsearchError, match="coverage needs a goal with a `region`"):
        ms.search(small_task(), rank_by="coverage")


def test_a_stroke_is_straight_and_carries_the_force():
    def task(approach, force=0):
        goal = {"position": [0.5, 0, 0], "approach": approach, "force": [0, force, 0]}
        return planar(([0.3], [0.3]), goals=[goal])

    (result,) = ms.search(task([0.1, 0.05, 0]), n_jobs=1).results
    tool = np.array([result.assembly.chain.frames(q)[-1][:3, 3] for q in result.goals[0].path])
    way_in = np.linspace([0.4, -0.05, 0], [0.5, 0, 0], len(tool) // 2 + 1)
    assert tool == pytest.approx(np.concatenate([way_in, way_in[-2::-1]]), abs=1e-3)
    assert result.assembly.chain.frames(result.goals[0].q)[-1][:3, 3] == pytest.approx([0.5, 0, 0], abs=1e-3)
    assert "the approach" in ms.evaluate(result.assembly, task([-0.15, 0, 0])).reason
    assert ms.evaluate(result.assembly, task([0.05, 0, 0], 19)).feasible
    assert "joint 1 needs 10.5" in ms.evaluate(result.assembly, task([-0.05, 0, 0], 19.1)).reason


def test_an_uncertain_goal_is_followed_from_the_reported_posture():
    goal = {"name": "far", "position": [0.62, 0, 0.2], "uncertainty": {"position": 0.03}}
    task = small_task(goals=[goal], space={"slots": [*KIT[:4], TUBES, KIT[5], TUBES, *KIT[7:]]}, payload=0)
    found = ms.search(task, top=None, n_jobs=1)
    certain = ms.search(replace(task, goals=(replace(task.goals[0], uncertainty=None),)), top=None, n_jobs=1)
    assert set(ids_of(found)) < set(ids_of(certain)) and found.results
    random, chain, start = np.random.default_rng(0), found.results[0].assembly.chain, found.results[0].goals[0].q
    for _ in range(20):
        q, move = start, 0.03 * (lambda v: v / np.linalg.norm(v))(in_ball(random))
        for point in np.linspace(goal["position"], goal["position"] + move, 7)[1:]:
            solved = least_squares(lambda x, p=point, q=q: [*(chain.frames(x)[-1][:3, 3] - p), *1e-3 * (x - q)], q)
            assert np.linalg.norm(solved.fun[:3]) < 1e-3 and np.abs(solved.x - q).max() < 0.2
            q = solved.x
    assert "if the goal is off by" in ms.evaluate(certain.results[0].assembly, task).reason


def test_five_joints_are_ruled_out_by_counting_for_a_pose_that_may_move_every_way():
    keys = {"space": {"slots": FIVE_AXES}, "uncertainty": {"position": 0.01, "orientation": "2 deg"}}
    pose = (
        ms.load_db("hebi").assemble([slot[-1] for slot in ARM] + ["X5Parallel"]).chain.frames([0, 0.7, 1.5, 1, 0])[-1]
    )
    task = small_task(goals=[{"name": "a", "position": pose[:3, 3], "rotation": pose[:3, :3]}], **keys)
    found = ms.search(task, n_jobs=1)
    assert found.summary.rejections == (("joints", "a", task.space.size, True),)
    assert not any(result.feasible for result in found.closest)
    pointing = ms.search(small_task(goals=[{"position": pose[:3, 3], "axis": pose[:3, 2]}], **keys), n_jobs=1)
    assert pointing.summary.checked and "joints" not in {rejection.reason for rejection in pointing.summary.rejections}


def test_a_goals_own_requirement_binds_there_alone():
    def arms(near, far):
        goals = [{"position": [0.25, 0, 0], "require": near}, {"position": [0.5, 0, 0], "require": far}]
        return ms.search(planar(([0.3], [0.3]), goals=goals), n_jobs=1)

    # The levers are 0.3 m at the near goal, and 0.5 m at the far one.
    assert arms({"force": {"min": 33}}, {"force": {"min": 19}}).results[0].metrics["force"] == pytest.approx(20, 0.01)
    assert "goal 2: force is 19.9" in arms({}, {"force": {"min": 33}}).closest[0].reason.replace("20 N", "19.9")
    assert not arms({"force": {"min": 34}}, {}).results
    assert "goal 1: force is 33" in arms({"force": {"max": 30}}, {}).closest[0].reason


@pytest.mark.filterwarnings("error::modsearch.ModsearchWarning")
@pytest.mark.parametrize("seed", range(4))
def test_listed_arms_do_fresh_poses_of_random_regions(seed):
    random = np.random.default_rng(seed)
    shapes = [
        {"box": random.uniform(0.05, 0.25, 3)},
        {"sphere": 0.1},
        {"cylinder": [0.12, 0.1]},
        {"box": [0.2, 0.2, 0]},
    ]
    region = shapes[seed] | {"rpy": random.uniform(-0.4, 0.4, 3)}
    goal = {"position": [*random.uniform(0.25, 0.35, 2), 0.25], "force": random.normal(0, 2, 3)}
    goal |= [
        {"axis": [0, 0, -1], "region": region | {"tilt": 0.3}},
        {"region": region, "approach": [0, 0.01, -0.01]},
        {"rpy": [math.pi, 0.3, 0], "region": region | {"tilt": 0.2, "roll": 1}},
        {"axis": [0.2, 0, -1], "region": region, "uncertainty": {"position": 0.02, "orientation": 0.05}},
    ][seed]
    slots = [SIX_AXES, FOUR_AXES, SIX_AXES, SIX_AXES][seed]
    keys = {"modules": "hebi", "space": {"slots": slots}, "goals": [goal], "payload": 0.4, "obstacles": [BENCH]}
    found = ms.search(ms.make_task(**keys), top=2, n_jobs=1)
    assert min(shares_done(keys, [result.assembly for result in found.results])) >= 0.998
    centre = {key: value for key, value in goal.items() if key not in ("region", "uncertainty")}
    (lucky,) = ms.search(ms.make_task(**keys | {"goals": [centre]}), top=1, n_jobs=1).results
    assert lucky.assembly.mass < found.results[0].assembly.mass


@pytest.mark.parametrize(("name", "most"), [("tray", 14_450), ("press", 14_318), ("hebi-uncertain", 2.87)])
def test_the_reference_jobs(name, most):
    task = shared_task(f"tasks/{name}.yaml")
    found = ms.search(task, top=3, n_jobs=1)
    assert found.complete and found.results[0].metrics[task.rank_by[0]] <= most
    text = re.sub(
        r"(\d+) deg", lambda match: str(math.radians(int(match[1]))), shared(f"tasks/{name}.yaml").read_text()
    )
    keys = yaml.safe_load(text) | {"modules": task.database}
    assert min(shares_done(keys, [result.assembly for result in found.results])) >= 0.998


VARIATIONS = [
    {"region": Region("box", (0.03, 0.02, 0))},
    {"region": Region("sphere", (0.02,)), "approach": Approach(np.array([0, 0, 0.005]), False)},
    {"uncertainty": Uncertainty(0.004)},
    {"require": (Requirement("force", low=8),)},
]


@settings(max_examples=6)
@given(random_tasks(), st.sampled_from(VARIATIONS), st.sampled_from(["mass", "cost,force", "stiffness", "coverage"]))
def test_the_pruned_top_is_the_exhaustive_one_and_no_bound_cuts_a_feasible_arm(task, variation, rank_by):
    assume(task.space.size < 400 and ("region" in variation or rank_by != "coverage"))
    first = replace(task.goals[0], **variation)
    if first.approach:
        first = replace(first, targets=first.targets * 3)
    task = replace(task, goals=(first, *task.goals[1:]))
    everything = ms.search(task, rank_by=rank_by, top=None, n_jobs=1)
    assert ids_of(ms.search(task, rank_by=rank_by, top=2, n_jobs=1)) == ids_of(everything)[:2]
    for arm in task.space.sample(5):
        assert ms.evaluate(arm, task, rank_by=rank_by).feasible == (arm.module_ids in ids_of(everything))


def test_a_motion_workers_and_a_stored_run(tmp_path):
    home = {"name": "home", "position": [0.1, 0.35, 0.3], "uncertainty": {"position": 0.01}}
    task = small_task(goals=[TRAY | {"approach": 0.03}, home], space={"slots": FIVE_AXES}, motion=True, collisions=True)
    found = ms.search(task, top=2, n_jobs=1, out=tmp_path)
    assert found.to_dict() == ms.search(task, top=2, n_jobs=2).to_dict()
    assert ms.load_run(tmp_path).to_dict()["results"] == found.to_dict()["results"] != []
    best = found.results[0]
    tool = np.array([best.assembly.chain.frames(q)[-1][:3, 3] for q in best.trajectory.q])
    assert np.linalg.norm(tool - TRAY["position"], axis=1).min() < 1e-3
    ms.write_report(found, tmp_path / "report.html")
    assert ms.analyze(best.assembly, task).to_dict()


def test_the_reference_screen_agrees():
    goal = {"position": [0.45, 0, 0], "approach": [0.02, 0, 0], "region": {"box": [0.12, 0, 0]}}
    task = planar(([0.2, 0.3], [0.3]), goals=[goal])
    assert lengths_of(ms.search(task, n_jobs=1, plain=True)) == lengths_of(ms.search(task, n_jobs=1)) == [(0.3, 0.3)]


@pytest.mark.filterwarnings("error::modsearch.ModsearchWarning")
def test_the_winners_of_the_examples_that_lead_draw_no_caution(cli, tmp_path):
    cli("init", tmp_path)
    for name, text in re.findall(r"```yaml\n# file: (\S+)(.*?)```", TUTORIAL.read_text(encoding="utf-8"), re.S):
        (tmp_path / name).write_text(text, encoding="utf-8")
    for source in ("packing", tmp_path / "task.yaml", tmp_path / "job.yaml"):
        task = ms.load_task(source)
        assert task.torque == "continuous" and task.goals[0].region and task.goals[0].approach
        assert task.goals[0].payload.shapes
        assert ms.search(task, top=1, n_jobs=1).results[0].cautions == ()


def test_arms_that_wait_for_the_dense_sample_give_the_exhaustive_top(monkeypatch):
    task = small_task(goals=[TRAY], space={"slots": FIVE_AXES}, payload=1.2)
    everything = ids_of(ms.search(task, top=None, n_jobs=1))
    assert len(everything) > 4
    monkeypatch.setattr("modsearch.strategy.schedule._PATIENCE", 0)
    monkeypatch.setattr("modsearch.strategy.schedule._SHARE", 1)
    top = ms.search(task, top=3, n_jobs=1)
    assert top.complete and ids_of(top) == everything[:3]
    assert set(ids_of(ms.search(task, top=3, n_jobs=1, budget=task.space.size // 2))) <= set(everything)
