"""Speed, acceleration, manipulability and the margin on torque, and users' metrics that are named like them."""

import csv
import io
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import modsearch as ms
from modsearch.analysis.posture import analyze_posture
from modsearch.kernels.screen import CompiledScreen
from modsearch.metrics.registry import ON_REQUEST, POSTURE_METRICS
from modsearch.reference.statics import measure_task
from tests.problems import POINTS, goal_at, ids_of, random_database, random_posture, random_tasks, small_task

NEW = ["position_error", "torque_margin", *ON_REQUEST]


def with_random_figures(module, random):
    def joint(old):
        figures = {"max_speed": random.choice([1, 3, np.inf]), "no_load_speed": random.choice([2, np.inf])}
        figures |= {"motor_inertia": random.choice([0, 1e-4]), "gear_ratio": 20, "backlash": random.choice([0, 0.01])}
        figures |= {"tilt_stiffness": random.choice([900, np.inf]), "encoder": random.choice(["motor", "output"])}
        return replace(old, **figures)

    bodies = [replace(body, inertia=np.cov(random.normal(0, 0.1, (3, 9))) + np.eye(3) / 50) for body in module.bodies]
    return replace(module, joints=tuple(map(joint, module.joints)), bodies=tuple(bodies))


@settings(max_examples=40)
@given(st.integers(0, 2**32), st.sampled_from(["random", "hebi"]), st.integers(2, 8))
def test_the_kernel_the_reference_and_analyze_agree(seed, source, joints):
    random = np.random.default_rng(seed)
    db = ms.load_db("hebi") if source == "hebi" else random_database(random)
    (arm,) = ms.Space(db, joints, joints + 1, 0, 1).sample(1, seed)
    arm = replace(arm, modules=tuple(with_random_figures(module, random) for module in arm.modules))
    goal = goal_at(arm.chain.frames(random_posture(arm, random))[-1], "full") | {"force": random.normal(size=3)}
    payload = {"mass": 0.3, "com": [0.1, 0, 0.05], "inertia": [0.02, 0.03, 0.04]}
    task = ms.make_task(goals=[goal], payload=payload, collisions=False, safety_factor=0.005)
    arm = task.adjust(arm)
    kernel = CompiledScreen(arm.modules, task, "rigid", best=None, joints=arm.dof, arms=1, seed=0, ranked=NEW)
    _, postures, (values,) = kernel.screen(np.array([[*range(len(arm.modules)), -1]], np.int16))
    (measured,) = measure_task([arm.chain], np.eye(4), task, postures, NEW)
    analysed = analyze_posture(arm, task, task.goals[0], np.eye(4), postures[0, 0])
    figures = analysed.to_dict() | {"torque_margin": 1 - analysed.torque_use.max()}
    for name in NEW:
        value = values[POSTURE_METRICS.index(name)]
        expected = pytest.approx(np.inf if value > 1e8 else value, rel=1e-6, abs=1e-9)
        assert measured.metrics[name][0, 0] == expected, name
        assert (np.inf if figures[name] is None else figures[name]) == expected, name


def test_a_gantry_by_hand():
    def slide(axis, force, speed):
        joint = {"type": "prismatic", "axis": axis, "peak_torque": force, "max_speed": speed, "mass": 1}
        return {"id": f"s{force}", "inlet": "f", "outlet": "f", "joints": joint}

    slides = [slide([1, 0, 0], 100, 2), slide([0, 1, 0], 90, 0.5), slide([0, 0, 1], 40, 1)]
    db = ms.make_db(
        modules=[{"id": "b", "inlet": "base", "outlet": "f"}, *slides, {"id": "t", "inlet": "f", "tcp": {}}]
    )
    task = ms.make_task(goals=[{"position": [0.1, 0.2, 0.3]}], payload=1, gravity=[0, 0, -10], collisions=False)
    metrics = ms.evaluate(db.assemble(["b", "s100", "s90", "s40", "t"]), task).metrics
    expected = {"speed": 0.5, "acceleration": 10, "manipulability": 1, "torque_margin": 0.5, "modules": 5}
    assert {name: metrics[name] for name in expected} == pytest.approx(expected)
    task = ms.make_task(goals=[{"position": [0.1, 0.2, 0]}], collisions=False)
    for metric, value in (("speed", 0), ("acceleration", 0), ("manipulability", 1)):
        assert ms.evaluate(db.assemble(["b", "s100", "s90", "t"]), task, rank_by=metric).metrics[metric] == value


@pytest.mark.parametrize("metric", [*NEW, "modules"])
@settings(max_examples=3)
@given(random_tasks(), st.integers(0, 2**32), st.booleans())
def test_pruning_gives_the_exhaustive_answer(metric, task, seed, by_cost):
    modules = tuple(with_random_figures(module, np.random.default_rng(seed)) for module in task.database)
    task, rank_by = replace(task, database=replace(task.database, modules=modules)), ["cost"] * by_cost + [metric]
    pruned, whole = (ms.search(task, rank_by=rank_by, top=3, n_jobs=1, exhaustive=each) for each in (False, True))
    assert ids_of(pruned) == ids_of(whole)


@pytest.mark.parametrize("metric", NEW)
def test_a_goal_can_require_it_alone(metric):
    at_far = ms.search(small_task(goals=POINTS[1:]), rank_by=metric, top=None, n_jobs=1)
    figures = np.sort([arm.metrics[metric] for arm in at_far.results])
    gap = np.diff(figures).argmax()
    limit, sign = figures[gap : gap + 2].mean(), -1 if metric == "position_error" else 1
    goals = [POINTS[0], POINTS[1] | {"require": {metric: {"max" if sign < 0 else "min": limit}}}]
    good = {arm.assembly.module_ids for arm in at_far.results if sign * arm.metrics[metric] > sign * limit}
    feasible = set(ids_of(ms.search(small_task(), top=None, n_jobs=1)))
    assert set(ids_of(ms.search(small_task(goals=goals), top=None, n_jobs=1))) == good & feasible != feasible


def test_a_front_knows_each_metric_in_the_postures_for_the_other():
    front = ms.search(small_task(), pareto=["speed", "acceleration"], n_jobs=1)
    points = np.array([[arm.metrics["speed"], arm.metrics["acceleration"]] for arm in front.results])
    assert not any((points > point * (1 + 1e-6)).all(axis=1).any() for point in points)
    for column, name in enumerate(["speed", "acceleration"]):
        (best,) = ms.search(small_task(), rank_by=name, top=1, n_jobs=1).results
        assert points[:, column].max() == pytest.approx(best.metrics[name])


def test_a_stored_run_is_ranked_by_a_metric_that_it_did_not_ask_for(tmp_path):
    listed = ms.search(small_task(), top=None, n_jobs=1, out=tmp_path)
    speeds = [arm.metrics["speed"] for arm in ms.load_run(tmp_path, rank_by="speed").results]
    assert len(speeds) == len(listed.results) and speeds == sorted(speeds, reverse=True) and speeds[0] > speeds[-1] > 0


def test_a_stored_region_cannot_be_ranked_by_what_was_not_worked_out_all_over_it(tmp_path):
    task = small_task(goals=[POINTS[0] | {"region": {"box": [0.1, 0.1, 0]}}])
    (arm,) = ms.search(task, top=1, n_jobs=1, out=tmp_path).results
    assert "speed" not in arm.metrics and ms.load_run(tmp_path, rank_by="position_error").results
    with pytest.raises(ms.ModsearchError, match="did not work out speed at all its poses"):
        ms.load_run(tmp_path, rank_by="speed")
    corners = [{"position": [x, y, 0.2]} for x in (0.25, 0.35) for y in (0.05, 0.15)]
    whole, at_corners = (ms.evaluate(arm.assembly, t, rank_by="speed") for t in (task, small_task(goals=corners)))
    assert 0 < whole.metrics["speed"] <= 1.01 * at_corners.metrics["speed"]


def test_the_number_of_modules_leaves_their_list_its_name():
    found = ms.search(small_task(), rank_by=["modules", "mass"], top=1, n_jobs=1)
    (data,), (row,) = found.to_dict()["results"], csv.DictReader(io.StringIO(found.to_csv()))
    assert (data["module_count"], len(data["modules"]), row["module_count"], row["modules"].count(",")) == (
        9,
        9,
        "9",
        8,
    )


@pytest.mark.parametrize("name", [*NEW, "coverage"])
def test_a_users_metric_keeps_a_name_that_a_built_in_one_has_taken(name, tmp_path):
    own = ms.Metric(lambda candidate: -1e9 * candidate.assembly.mass, name=name)
    found = ms.search(small_task(), rank_by=own, top=None, n_jobs=1, out=tmp_path)
    masses = [arm.assembly.mass for arm in found.results]
    for listed in (found, ms.load_run(tmp_path), ms.load_run(tmp_path, rank_by=name)):
        assert listed.to_dict()["rank_by"] == [name] and f"{name} (" not in str(listed)
        assert [-arm[name] / 1e9 for arm in listed.to_dict()["results"]] == pytest.approx(sorted(masses, reverse=True))


def test_a_users_metric_and_its_built_in_namesake_together():
    own = ms.Metric(lambda candidate: 1.0, name="speed")
    assert ms.search(small_task(), rank_by=[own, "speed"], top=1, n_jobs=1).ranking.names == ("own_speed", "speed")
    with pytest.raises(ms.ModsearchError, match="limits the built-in speed, so your metric needs another name"):
        ms.search(small_task(require={"speed": {"min": 0.1}}), rank_by=own, n_jobs=1)
