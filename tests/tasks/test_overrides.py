import json
import shutil
from dataclasses import fields
from pathlib import Path

import numpy as np
import pytest

import modsearch as ms
from modsearch.analysis.posture import analyze_posture
from modsearch.robot.parts import Joint

pytestmark = pytest.mark.filterwarnings("error::modsearch.errors.ModsearchWarning")
FIXTURES = Path(__file__).parents[1] / "fixtures" / "format-1"
# A massless lever of 1 m on a level axis: each kg at its tip needs 9.81 N·m.
LEVER = ["base", "turn", "tip"]
TURN = {"axis": [0, 1, 0], "peak_torque": 13, "continuous_torque": 12}


def database(turn=TURN, **keys):
    return ms.make_db(
        modules=[
            {"id": "base", "inlet": "base", "outlet": "f"},
            {"id": "turn", "inlet": "f", "outlet": {}, "joints": turn, "cost": 100, "estimated": "cost"} | keys,
            {"id": "slide", "inlet": "f", "outlet": {}, "joints": {"type": "prismatic", "range": [0, 0.1]}},
            {"id": "wrist", "inlet": "f", "outlet": {}, "joints": [TURN, TURN], "estimated": "peak_torque"},
            {"id": "tip", "inlet": "f", "tcp": {"position": [1, 0, 0]}},
        ]
    )


DB = database()


def lift(payload=1, **keys):
    return ms.make_task(**{"goals": [{"position": [1, 0, 0]}], "payload": payload} | keys)


def search(task, ids=LEVER, **options):
    return ms.search(task, ms.Space.from_slots(DB, ids), n_jobs=1, **options)


def test_every_figure_of_a_joint_can_be_overridden():
    identity = ("name", "type", "pose", "parent", "child", "lower", "upper", "encoder")
    given = {field.name: 2.0 + number for number, field in enumerate(fields(Joint)) if field.name not in identity}
    task = lift(overrides={"wrist": given | {"range": ["-90 deg", None], "encoder": ["output", None]}})
    arm = task.adjust(DB.assemble(["base", "wrist", "tip"]))
    assert [joint.encoder for joint in arm.chain.joints] == ["output", "motor"]
    for key, value in (given | {"lower": -np.pi / 2, "upper": np.inf}).items():
        assert arm.chain.figures(key).tolist() == [value, value]
    assert arm.modules[1].estimated == ()


def test_a_list_gives_each_joint_its_own_and_null_keeps_the_databases():
    task = lift(overrides={"wrist": {"peak_torque": [None, 5], "range": [[0, 1], [2, 3]]}})
    arm = task.adjust(DB.assemble(["base", "wrist", "tip"]))
    assert [(j.peak_torque, j.lower, j.upper) for j in arm.chain.joints] == [(13, 0, 1), (5, 2, 3)]
    assert "peak_torque" in arm.modules[1].estimated


def test_a_connectors_rating_reaches_the_analysis():
    task = lift(overrides={"turn": {"outlet": {"max_moment": 4, "max_force": 50}}})
    found = analyze_posture(DB.assemble(LEVER), task, task.goals[0], np.eye(4), [0])
    (rated,) = [reaction for reaction in found.reactions if reaction.max_moment < np.inf]
    assert (rated.max_force, rated.max_moment, rated.use) == (50, 4, pytest.approx(9.81 / 4))


def test_a_rating_stays_an_estimate_while_the_other_connector_has_one():
    arm = database(inlet={"type": "f", "max_force": 9}, estimated="max_force").assemble(LEVER)
    for end, left in (("outlet", True), ("inlet", False)):
        adjusted = lift(overrides={"turn": {end: {"max_force": 5}}}).adjust(arm)
        assert ("max_force" in adjusted.modules[1].estimated) is left


def test_the_bounds_of_a_search_follow_an_overridden_range():
    ids, goals = ["base", "slide", "tip"], [{"position": [1, 0, 2]}]
    assert not search(lift(goals=goals), ids).results
    (found,) = search(lift(goals=goals, overrides={"slide": {"range": [0, 3]}}), ids).results
    assert found.goals[0].q == pytest.approx([2], abs=1e-3)


@pytest.mark.parametrize("stored", [False, True])
def test_the_next_task_starts_from_the_databases_figures(stored, tmp_path):
    strong = lift(6, overrides={"turn": {"peak_torque": 60, "cost": 7, "inlet": {"max_force": 99}}}, joint_stiffness=50)
    result = search(strong, out=tmp_path)
    (arm,) = [found.assembly for found in (ms.load_run(tmp_path) if stored else result).results]
    assert (arm.cost, arm.to_pinocchio().upperEffortLimit[0], arm.chain.joints[0].stiffness) == (7, 60, 50)
    assert "needs 58.9 N·m and has 13" in ms.evaluate(arm, lift(6)).reason
    again = ms.evaluate(arm, lift())
    assert again.to_dict() == ms.evaluate(DB.assemble(LEVER), lift()).to_dict()
    turn = again.assembly.modules[1]
    assert (turn.cost, turn.joints[0].stiffness, turn.inlet.max_force) == (100, 280 * 13, np.inf)
    assert turn.estimated == ("cost", "stiffness")


def test_a_misspelt_id_is_an_error_once_the_modules_are_known(cli, tmp_path):
    task, arm = lift(overrides={"trun": {"cost": 1}}), DB.assemble(LEVER)
    for use in (
        lambda: search(task),
        lambda: ms.evaluate(arm, task),
        lambda: ms.evaluate(ms.evaluate(arm, lift()).assembly, task),
        lambda: ms.analyze(arm, task),
    ):
        with pytest.raises(ms.ModsearchError, match="no module 'trun'; did you mean 'turn'"):
            use()
    (tmp_path / "task.json").write_text(json.dumps({"overrides": {"X5-99": {"cost": 1}}}))
    ran = cli("search", tmp_path / "task.json", "--db", "hebi")
    assert ran.status and "no module 'X5-99'" in ran.err


def test_an_id_of_the_database_that_is_not_used_is_fine(tmp_path):
    task = lift(overrides={"wrist": {"cost": 1}})
    (found,) = ms.search(task, ms.Space(DB.subset(LEVER), 1, 1), n_jobs=1, out=tmp_path).results
    stored = ms.load_run(tmp_path).results[0].assembly
    assert all(ms.evaluate(arm, task).feasible for arm in (DB.assemble(LEVER), found.assembly, stored))
    with pytest.warns(ms.ModsearchWarning, match="the stored run has no module 'slide'"):
        assert ms.evaluate(stored, lift(overrides={"slide": {"cost": 1}})).feasible


@pytest.mark.parametrize(
    ("id_", "values", "cause"), [("turn", [1, 2], "module's 1 joint"), ("tip", 1, "'tip' has no joint")]
)
def test_values_are_counted_once_the_modules_are_known(id_, values, cause):
    with pytest.raises(ms.ModsearchError, match=f"overrides.{id_}.stiffness: .*{cause}"):
        lift(overrides={id_: {"stiffness": values}}).adjust(DB.assemble(LEVER))


def test_the_peak_limits_a_continuous_torque(tmp_path):
    weak = lift(torque="continuous", overrides={"turn": {"peak_torque": 5}})
    assert search(lift(torque="continuous"), out=tmp_path).results
    failed = ms.evaluate(DB.assemble(LEVER), weak)
    assert "needs 9.81 N·m and has 5" in failed.reason
    assert ms.evaluate(failed.assembly, lift(torque="continuous")).feasible
    with pytest.raises(ms.ModsearchError, match="what changed: module 'turn'"):
        search(weak, out=tmp_path)
    upside_down = database(TURN | {"continuous_torque": 99}).assemble(LEVER)
    assert "and has 13" in ms.evaluate(upside_down, lift(2, torque="continuous")).reason


def test_joint_stiffness_is_for_revolute_joints():
    arm = lift(joint_stiffness=50).adjust(DB.assemble(["base", "turn", "slide", "tip"]))
    assert arm.chain.figures("stiffness").tolist() == [50, 1e6]


def test_an_arm_of_a_format_1_run_gets_its_figures_from_the_next_database(tmp_path):
    folder = shutil.copytree(FIXTURES, tmp_path / "copy")
    run, db = ms.load_run(folder / "run"), ms.load_db(folder / "modules.yaml")
    arm = run.results[0].assembly
    assert arm.modules[1].cost == run.task.adjust(arm).modules[1].cost == 650 != db["turn"].cost
    task = ms.make_task(modules=db, joint_stiffness=77)
    ours, fresh = task.adjust(arm), task.adjust(db.assemble(arm.module_ids))
    assert ours.cost == fresh.cost and [m.estimated for m in ours.modules] == [m.estimated for m in fresh.modules]
    with pytest.warns(ms.ModsearchWarning, match="'turn' keeps the cost that the task of its stored run gave it"):
        alone = ms.make_task(joint_stiffness=77).adjust(arm)
    springs = [found.chain.figures("stiffness").tolist() for found in (ours, alone, fresh)]
    assert springs[0] == springs[1] == springs[2] and 77 in springs[0]
