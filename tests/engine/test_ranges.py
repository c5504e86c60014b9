"""Ranges and base regions with the rest of a search: its options, its workers and its stored runs."""

import math

import numpy as np
import pytest

import modsearch as ms
from modsearch.cli.main import main
from tests.problems import ids_of

STEPS = {"from": 0.09, "to": 0.33, "step": 0.01}
LISTED = [k / 100 for k in range(9, 34)]
FLOOR = {"region": {"box": [0.6, 0.4, 0]}}


def planar(lengths=STEPS, **keys):
    """Two turning joints about z, each before a tube along x. A tube weighs 1 kg/m, and the shorter cost more."""
    drive = {"inlet": "f", "outlet": {"position": [0, 0, 0.05]}, "shapes": {"sphere": 0.02}}
    modules = [
        {"id": "base", "inlet": "base", "outlet": "f", "shapes": {"cylinder": [0.05, 0.01]}},
        drive | {"id": "weak", "mass": 0.1, "cost": 10, "joints": {"peak_torque": 2, "max_speed": 1}},
        drive | {"id": "strong", "mass": 0.3, "cost": 12, "joints": {"peak_torque": 9, "max_speed": 2}},
        {"id": "tip", "inlet": "f", "tcp": {"position": [0, 0, 0]}},
        {"id": "t{length:mm}", "family": {"length": lengths}, "inlet": "f", "mass": "length", "cost": "1 - length"}
        | {"outlet": {"position": ["length", 0, 0]}, "part": keys.pop("part", "t{length:mm}")},
    ]
    slots = [["base"], ["weak", "strong"], ["t[0-9]*"], ["weak", "strong"], ["t[0-9]*"], ["tip"]]
    goals = [{"position": [0.4, 0, 0.1], "force": [0, 6, 0]}, {"position": [0.1, 0.15, 0.1]}]
    space = {"slots": slots} | keys.pop("space", {})
    return ms.make_task(**{"modules": ms.make_db(modules=modules), "space": space, "goals": goals} | keys)


@pytest.mark.parametrize(
    ("keys", "options"),
    [
        ({}, {"top": None}),
        ({}, {"pareto": "mass,cost"}),
        ({}, {"distinct": "layout"}),
        ({}, {"start_from": "base,strong,t300,weak,t300,tip"}),
        ({"space": {"stock": {"t200": 1, "t190": 0}}}, {"top": 30}),
        ({"overrides": {"t250": {"cost": 0}}}, {"rank_by": "cost"}),
        ({"require": {"mass": {"min": 0.9}}}, {}),
        ({"motion": True}, {"top": 2}),
    ],
)
def test_options_give_the_same_arms_for_a_range_as_for_its_list(keys, options):
    ranged, listed = (ms.search(planar(lengths, **keys), n_jobs=1, **options) for lengths in (STEPS, LISTED))
    assert ranged.complete and ranged.results
    assert ids_of(ranged) == ids_of(listed)


def test_the_lightest_tubes_just_span_the_farthest_goal():
    first = ms.search(planar({"from": 0.09, "to": 0.33, "step": 1e-4}), top=1, n_jobs=1).results[0]
    # 6 N at 0.4 m needs the strong joint, and the tolerance takes 1 mm off the reach.
    assert first.assembly.mass == pytest.approx(0.3 + 0.1 + 0.399, abs=1.1e-4)


def test_all_lengths_of_one_part_share_its_stock():
    assert not planar(part="tube", space={"stock": {"tube": 1}}).space.size
    slots = [["base"], ["strong"], ["t[0-9]*", None], ["weak"], ["t[0-9]*", None], ["tip"]]
    task = planar(part="tube", space={"stock": {"tube": 1}, "slots": slots}, goals=[{"position": [0.2, 0, 0.1]}])
    assert {len(ids) for ids in ids_of(ms.search(task, top=None, n_jobs=1))} == {5}


def test_a_budget_holds():
    found = ms.search(planar(), budget=200, n_jobs=1)
    assert found.results and found.summary.evaluated <= 200


def test_the_reference_screen_agrees():
    task = planar(space={"slots": [["base"], ["strong"], ["t[0-9]*"], ["weak"], ["t200"], ["tip"]]})
    assert ids_of(ms.search(task, top=2, plain=True, n_jobs=1)) == ids_of(ms.search(task, top=2, n_jobs=1))


def test_a_space_too_large_to_count_in_floats_still_adds_up():
    slots = [["base"], ["weak"], *[["t90..t330"]] * 4, ["tip"]]
    task = planar({"from": 0.09, "to": 0.33, "step": 1e-6}, space={"slots": slots}, goals=[{"position": [2, 0, 0.05]}])
    found = ms.search(task, n_jobs=1)
    assert found.complete and not found.results and found.summary.space_size == 240_001**4


def test_the_base_goes_between_the_goals_and_stays_out_of_obstacles():
    free = ms.search(planar(base=FLOOR), top=1, n_jobs=1).results[0]
    assert free.assembly.module_ids == ("base", "weak", "t90", "weak", "t90", "tip")
    assert math.dist(free.base[:2, 3], (0.25, 0.075)) < 0.08
    post = {"cylinder": [0.1, 0.04], "position": [0.25, 0.075, 0]}
    pushed = ms.search(planar(base=FLOOR, obstacles=[post]), top=1, n_jobs=1).results[0]
    assert math.dist(pushed.base[:2, 3], (0.25, 0.075)) > 0.149
    # From 0.15 m beside the line between the goals, each is 0.225 m away.
    assert pushed.assembly.mass == pytest.approx(0.2 + 0.23)


def test_evaluate_chooses_the_yaw_that_a_joint_with_end_stops_needs():
    stiff = ms.make_db(
        extends=planar().database,
        modules=[{"id": "fixed", "inlet": "f", "outlet": "f", "joints": {"range": [0, 0.01]}}],
    )
    arm = stiff.assemble("base,fixed,t280,fixed,tip")
    task = planar(base={"yaw": ["-180 deg", "180 deg"]}, goals=[{"position": [-0.198, 0.198, 0]}])
    result = ms.evaluate(arm, task)
    assert result.feasible
    assert math.degrees(math.atan2(result.base[1, 0], result.base[0, 0])) == pytest.approx(134.7, abs=0.6)
    task = planar(base=FLOOR, goals=[{"name": "high", "position": [0, 0, 1]}])
    missed = ms.evaluate(arm, task)
    assert missed.reason.startswith("high: ") and task.allows_base(missed.base)


def test_a_stored_run_resumes_shows_and_exports_its_members_and_bases(tmp_path, capsys):
    task = planar(base=FLOOR | {"yaw": [0, 1]})
    found = ms.search(task, top=4, n_jobs=2, out=tmp_path)
    again, shown = ms.search(task, top=4, n_jobs=1, out=tmp_path), ms.load_run(tmp_path)
    assert again.summary.resumed == again.summary.evaluated
    for other in (again, shown, ms.search(task, top=4, n_jobs=1)):
        assert other.complete and ids_of(other) == ids_of(found)
        assert np.array_equal([r.base for r in other.results], [r.base for r in found.results])
    assert not main(["export", str(tmp_path), "--rank", "2", "-o", str(tmp_path / "arm.urdf")])
    assert ms.load_fixed_arm(tmp_path / "arm.urdf").mass == pytest.approx(found.results[1].assembly.mass)
    with pytest.raises(ms.ModsearchError, match="base region"):
        ms.search(planar(base=FLOOR), n_jobs=1, out=tmp_path)


def test_a_stored_run_keeps_the_members_that_came_closest(tmp_path):
    found = ms.search(planar(goals=[{"position": [0.7, 0, 0.1]}]), n_jobs=1, out=tmp_path)
    assert found.closest[0].assembly.module_ids[2::2] == ("t330", "t330")
    assert [r.assembly for r in ms.load_run(tmp_path).closest] == [r.assembly for r in found.closest]


def test_a_fitting_on_a_reversed_range_travels_with_its_outlet():
    tube = {"id": "r{length:mm}", "family": {"length": STEPS}, "inlet": "f", "mass": "length", "reversible": True}
    tube |= {"outlet": {"position": ["-length", 0, 0]}, "shapes": {"sphere": 0.02}}
    task = ms.make_task(
        modules=ms.make_db(extends=planar().database, modules=[tube]),
        space={"slots": [["base"], ["weak"], ["r*@reversed"], ["tip"]]},
        goals=[{"position": [0.3, 0, 0.05]}],
        obstacles=[{"box": [0.2, 0.2, 0.05], "position": [0.175, 0, 0.05]}],
    )
    assert ids_of(ms.search(task, n_jobs=1)) == [("base", "weak", "r300@reversed", "tip")]


def test_a_long_foot_is_turned_to_fit_a_slot():
    foot = {"id": "base", "inlet": "base", "outlet": "f", "shapes": {"box": [0.4, 0.04, 0.01]}}
    walls = [{"box": [0.5, 1, 0.02], "position": [side * 0.31, 0, 0]} for side in (1, -1)]
    db = ms.make_db(extends=planar().database, modules=[foot])
    task = planar(modules=db, obstacles=walls, base={"region": {"box": [0.4, 0.4, 0]}, "yaw": [-0.3, 3]})
    result = ms.evaluate(db.assemble("base,strong,t200,weak,t200,tip"), task)
    assert result.feasible and abs(result.base[1, 0]) > 0.97


def test_bases_that_were_only_sampled_give_no_bound():
    slots = [["base"], ["strong"], ["t200"], ["weak"], ["t200"], ["tip"]]
    task = planar(base=FLOOR, space={"slots": slots})
    found = ms.search(task, rank_by=lambda arm: abs(arm.base[0, 3] - 0.13), n_jobs=1)
    assert found.results and found.bound is found.gap is None
    assert ms.search(task, n_jobs=1).gap == 0


def test_the_example_gives_an_arm_that_holds_and_draws_no_caution_but_for_ratings():
    task = ms.load_task("table-top")
    first = ms.search(task, top=1, budget=2500, time_limit=600, n_jobs=1).results[0]
    assert first.assembly.dof == 6 and ms.evaluate(first.assembly, task).feasible
    assert {caution.kind for caution in first.cautions} <= {"unrated"}
