"""Winners that exploited what their task left out: each draws its caution, and loses once the task says it."""

from pathlib import Path

import pytest
import yaml

import modsearch as ms
from tests.cautions.arms import DOWN, FLAT, SIX_AXES, database, drawn, judged, message
from tests.shared_data import reference, shared

SHELF = yaml.safe_load((Path(__file__).parents[2] / "module_dbs/examples/shelf.yaml").read_text(encoding="utf-8"))
SHELF_WINNER = (
    "X-base,X5-4,X5HeavyRightOutside,X5-9,X5-tube-325-180,X8-9,X5-tube-475-180,X5-1,X5LightLeft,X5-1,X5Parallel"
)


def on_shelf(**changes):
    task = ms.make_task(**SHELF | changes)
    return ms.evaluate(task.database.assemble(SHELF_WINNER.split(",")), task)


def winner(goal):
    """The lighter of the flat arm and the six-axis one that does the goal."""
    db, task = database(), ms.make_task(goals=[{"name": "a"} | goal])
    spaces = [ms.Space.from_slots(db, [[id_] for id_ in ids]) for ids in (FLAT, SIX_AXES)]
    return min((r for space in spaces for r in ms.search(task, space).results), key=lambda r: r.metrics["mass"])


def test_five_joints_that_meet_three_poses_by_luck():
    ids = reference("whole-catalogue")["hebi mass"]["modules"].split(",")
    exact, uncertain = (ms.load_task(shared(f"tasks/hebi-{name}.yaml")) for name in ("whole", "uncertain"))
    assert "fragile" in dict(drawn(ms.evaluate(exact.database.assemble(ids), exact)))
    assert not ms.evaluate(uncertain.database.assemble(ids), uncertain).feasible


def test_a_flat_tray_whose_arm_cannot_lift():
    tray = {"position": [0.35, 0, 0.2], "axis": DOWN, "region": {"box": [0.1, 0.2, 0]}}
    old = winner(tray)
    assert old.assembly.module_ids == tuple(FLAT) and "out of its thin region" in message(old, "fragile")
    for meant in ({"approach": 0.02}, {"region": {"box": [0.1, 0.2, 0.02]}}):
        new = winner(tray | meant)
        assert new.assembly.module_ids == tuple(SIX_AXES) and drawn(new) == []


def test_a_flat_grid_of_points_is_said_once():
    grid = [{"position": [x, y, 0.2], "axis": DOWN} for x in (0.3, 0.4) for y in (-0.1, 0, 0.1)]
    result = judged(grid, FLAT)
    assert [goal for kind, goal in drawn(result) if kind == "fragile"] == list("abcdef")
    assert str(result).count("moves 10 mm") == 3 and "The same holds at 3 more goals." in str(result)


def test_a_press_that_cannot_move_along_its_force():
    press = {"position": [0.35, 0.1, 0.2], "axis": DOWN, "force": [0, 0, -20]}
    old, new = winner(press), winner(press | {"approach": 0.01})
    assert old.assembly.module_ids == tuple(FLAT)
    assert "along (0, 0, 1), against its force" in message(old, "fragile") and "`approach`" in message(old, "fragile")
    assert new.assembly.module_ids == tuple(SIX_AXES) and drawn(new) == []


def test_an_overloaded_bearing():
    # Vertical axes hold any weight without torque, so that only their bearings limit it.
    goal, keys = {"position": [0.5, 0.1, 0.2]}, {"arm": FLAT, "payload": 5}
    db = database(rating={}, peak_torque=5, continuous_torque=3)
    assert "joint 1 (turn) carries" in message(judged(goal, db=db, **keys), "unrated")
    weak, strong = ({"turn": {"outlet": {"max_moment": moment}}} for moment in (6, 60))
    assert not judged(goal, db=db, overrides=weak, **keys).feasible
    assert "unrated" not in dict(drawn(judged(goal, db=db, overrides=strong, **keys)))


def test_holding_more_than_the_continuous_torque():
    old = on_shelf()
    text = next(c.message for c in old.cautions if (c.kind, c.goal) == ("continuous_torque", "lower board"))
    assert "joint 3 (X8-9) holds 11." in text and "rated 8 continuous" in text
    assert not on_shelf(torque={"hold": "continuous"}).feasible


def test_a_tin_that_would_pass_through_the_boards():
    assert ("no_shapes", None) in drawn(on_shelf())
    tin = {"mass": 0.8, "shapes": {"cylinder": [0.08, 0.08], "position": [0, 0, 0.01]}}
    assert "payload hits" in on_shelf(payload=tin).reason


def test_springs_that_give_far_more_than_the_tolerance():
    at_motor = {id_: {"encoder": "motor"} for id_ in ("X5-1", "X5-4", "X5-9", "X8-9")}
    old = on_shelf(overrides=at_motor)
    worst = max((c for c in old.cautions if c.kind == "position_error"), key=lambda caution: caution.figure)
    assert worst.figure == pytest.approx(1e3 * old.metrics["position_error"]) and worst.figure > 50
    assert "the tolerance is 1 mm" in worst.message
    assert not on_shelf(overrides=at_motor, require={"position_error": {"max": 0.001}}).feasible
    assert "position_error" not in dict(drawn(on_shelf(overrides=at_motor, require={"position_error": {"max": 1}})))


def test_a_table_of_joints_that_goes_through_a_closed_door(tmp_path):
    rows = [{"d": 0.3, "alpha": "90 deg"}, {"a": 0.4}, {"a": 0.4}]
    table = {"convention": "standard", "joints": [row | {"peak_torque": 50, "mass": 1} for row in rows]}
    door = {"name": "door", "box": [0.02, 3, 3], "position": [0.3, 0, 0]}
    task = ms.make_task(goals=[{"position": [0.6, 0, 0.3]}], obstacles=[door])

    def through(**keys):
        (tmp_path / "arm.yaml").write_text(yaml.safe_dump(table | keys), encoding="utf-8")
        return ms.evaluate(ms.load_fixed_arm(tmp_path / "arm.yaml"), task)

    assert ("no_shapes", None) in drawn(through())
    assert "hits door" in through(link_radius=0.03).reason


def test_a_urdf_without_masses():
    arm, task = ms.load_fixed_arm(shared("cases/no-mass/arm.urdf")), ms.load_task(shared("cases/no-mass/task.yaml"))
    assert ("no_mass", None) in drawn(ms.evaluate(arm, task))
