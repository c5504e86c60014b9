"""Each kind at its threshold, and none for a sound arm."""

import re

import numpy as np
import pytest
import trimesh

import modsearch as ms
from tests.cautions.arms import BENCH, DOWN, SIX_AXES, database, drawn, judged, message

PICK = {"position": [0.4, 0.1, 0.15], "axis": DOWN}
WALL = {"name": "wall", "box": [0.02, 1, 1], "position": [-0.6, 0, 0.5]}
TIN = {"mass": 1, "shapes": {"cylinder": [0.03, 0.05], "position": [0, 0, 0.025]}}


def figure(text, before):
    return float(re.search(before + r" ([\d.]+)", text)[1])


@pytest.mark.parametrize(
    "goal",
    [
        PICK,
        {"position": [0.3, -0.3, 0.3]},
        {"position": [0.4, 0.1, 0.15], "rpy": ["180 deg", 0, 1], "force": [0, 0, -10]},
        PICK | {"region": {"box": [0.1, 0.1, 0.05]}, "approach": 0.03},
        PICK | {"uncertainty": {"position": 0.01, "orientation": "2 deg"}},
    ],
)
def test_a_sound_arm_draws_none(goal):
    result = judged(goal, payload=TIN, obstacles=[BENCH, WALL])
    assert drawn(result) == [] and "Caution" not in str(result)


def test_an_arm_that_fails_draws_none():
    result = judged({"position": [2, 0, 0]}, db=database(without=["mass"]))
    assert not result.feasible and result.cautions == () and result.to_dict()["cautions"] == []


def test_singular_counts_only_the_directions_that_the_goal_constrains():
    # With the tool in line with the forearm, the wrist's first and last axes coincide.
    pose = database().assemble(SIX_AXES).chain.frames([0, 0.5, 1.2, 0, 0, 0])[-1]
    goal = {"position": pose[:3, 3].tolist(), "rpy": [0, 1.7, 0]}
    result = judged(goal, db=database(range=[-0.1, 1.5]))
    assert ("singular", "a") in drawn(result)
    analysis = ms.analyze(result.assembly, ms.make_task(goals=[goal]))
    assert any("singularity" in warning for warning in analysis.goals[0].warnings)
    assert ("singular", "a") not in drawn(judged({"position": goal["position"]}, db=database(range=[-0.1, 1.5])))


def test_unrated_gives_the_load_of_the_free_body_sum():
    db = database(rating={}, peak_torque=None, continuous_torque=None)
    goal = {"name": "a", "position": [0.5, 0.2, 0.3], "rpy": [3, 0.4, 0], "force": [3, -4, 8], "moment": [1, 0.5, -2]}
    for frame in ("world", "tool"):
        keys = {"goals": [goal | {"frame": frame}], "payload": {"mass": 4, "com": [0.02, 0, 0.05]}}
        task = ms.make_task(**keys, overrides={"turn": {"peak_torque": 8}, "bend": {"peak_torque": 60}})
        analysis = ms.analyze(db.assemble(SIX_AXES), task)
        waist = next(place for place in analysis.goals[0].reactions if place.kind == "joint")
        across = max(np.hypot(*wrench[3:5]) for wrench in (waist.wrench, waist.idle_wrench))
        text = message(analysis.result, "unrated")
        assert figure(text, r"joint 1 \(turn\) carries") == pytest.approx(across, rel=5e-3)
        assert text in analysis.to_text()


def test_unrated_takes_the_force_across_a_slide():
    slide = database(rating={}, type="prismatic", range=[0, 0.5], peak_torque=20, continuous_torque=20)
    goal = {"position": [0, 0, 0.3], "force": [50, 0, 0]}
    result = judged(goal, ["base", "turn", "tool"], slide)
    assert "joint 1 (turn) carries 50 N across its axis, 2.5 times" in message(result, "unrated")
    rated = judged(goal, ["base", "turn", "tool"], slide, overrides={"turn": {"outlet": {"max_force": 99}}})
    assert "unrated" not in dict(drawn(rated))


def test_a_small_load_on_an_unrated_joint_draws_none():
    assert drawn(judged(PICK, db=database(rating={}), payload=1)) == []


def test_continuous_torque_counts_the_force_and_the_worst_point_of_a_path():
    db = database(continuous_torque=12)
    assert drawn(judged(PICK, db=db)) == []
    assert drawn(judged(PICK | {"force": [0, 0, 30]}, db=db)) == [("continuous_torque", "a")]
    path = {"path": [{"position": [x, 0, 0.2]} for x in (0.3, 0.65)]}
    assert drawn(judged(path, db=db, payload=1.6)) == [("continuous_torque", "a")]
    assert drawn(judged({"position": [0.3, 0, 0.2]}, db=db, payload=1.6)) == []


def test_what_a_module_does_not_state():
    assert drawn(judged(PICK, db=database(without=["shapes"]))) == [("no_shapes", None)]
    assert drawn(judged(PICK, db=database(without=["shapes"]), collisions=False)) == []
    light = judged(PICK, db=database(without=["mass"]))
    assert drawn(light) == [("no_mass", None)] and "for tube," in message(light, "no_mass")
    assert drawn(judged(PICK, db=database(peak_torque=None))) == [("no_torque_limit", None)]


def test_a_payload_without_shapes_matters_only_beside_something():
    assert drawn(judged(PICK, payload=1, obstacles=[BENCH])) == []
    beside = judged(PICK, payload=1, obstacles=[BENCH, WALL])
    assert drawn(beside) == [("no_shapes", None)] and "through 'wall';" in message(beside, "no_shapes")
    assert drawn(judged(PICK, obstacles=[BENCH, WALL])) == []


def test_an_arm_inside_a_closed_mesh(tmp_path):
    block = trimesh.creation.box([3, 3, 3])
    block.export(tmp_path / "closed.stl")
    trimesh.Trimesh(block.vertices, block.faces[2:]).export(tmp_path / "open.stl")

    def within(name, **keys):
        return judged(PICK, obstacles=[{"name": "block", "mesh": str(tmp_path / f"{name}.stl"), **keys}])

    assert drawn(within("closed")) == [("inside_mesh", "a")] and "'block'" in message(within("closed"), "inside_mesh")
    assert not within("closed", solid=True).feasible
    assert drawn(within("open")) == drawn(within("closed", position=[3, 0, 0])) == []
