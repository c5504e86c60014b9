"""Faults that users of other tools have met, tried on HEBI's four-joint kit A-2085-04 stretched out."""

import json
from dataclasses import replace

import numpy as np
import pytest

import modsearch as ms
from modsearch.analysis.posture import analyze_posture
from modsearch.analysis.text import posture_text

pytestmark = pytest.mark.filterwarnings("error")
KIT = "X-base X5-4 X5HeavyRightOutside X5-9 X5-tube-325-180 X5-4 X5-tube-325-180 X5-1 X-tool"
TIP = [0.65, -0.06855, 0.08605]


def stretched(goal=None, **keys):
    """The kit at q = 0, with rigid links."""
    task = ms.make_task(modules="hebi", goals=[{"position": TIP} | (goal or {})], **keys)
    arm = task.database.assemble(KIT.split())
    rigid = [replace(m, bodies=tuple(replace(body, beams=()) for body in m.bodies)) for m in arm.modules]
    return analyze_posture(replace(arm, modules=tuple(rigid)), task, task.goals[0], np.eye(4), np.zeros(4))


@pytest.mark.parametrize(("sign", "force", "joint"), [(1, 12.178, 2), (-1, 26.107, 3)])
@pytest.mark.parametrize(("frame", "up"), [("world", (0, 0, 1)), ("tool", (0, 1, 0))])
def test_a_force_means_the_same_in_world_and_tool_axes(frame, up, sign, force, joint):
    found = stretched({"force": sign * np.array(up), "frame": frame}).to_dict()
    assert found["force_along"] == found["safety_factor"] == pytest.approx(force, abs=1e-3)
    assert found["limiting_joints"]["force_along"] == joint


def test_few_joints_have_a_finite_stiffness():
    springs = {id_: {"stiffness": 100} for id_ in ("X5-1", "X5-4", "X5-9")}
    found = stretched({"direction": (0, 0, 1)}, overrides=springs).to_dict()
    assert found["stiffness_along"] == pytest.approx(189.3, abs=0.05)
    assert 0 < found["stiffness"] <= found["stiffness_along"]


def test_a_singular_direction_is_not_limited_by_the_joints():
    found = stretched({"direction": (0.65, -0.06855, 0)})
    data = json.loads(json.dumps(found.to_dict(), allow_nan=False))
    assert data["force_along"] is data["stiffness_along"] is data["force_vertices"] is None
    assert 0 < data["force"] < 13
    assert np.abs(data["lost_directions"]) == pytest.approx(np.array([[0.9945, 0.1049, 0]]), abs=1e-4)
    assert posture_text(found).count("unlimited  not limited by the joints") == 2


def test_an_arm_that_cannot_hold_its_weight_says_so():
    found = stretched(overrides={"X5-9": {"peak_torque": 4}})
    assert found.warnings[0] == "joint 2 cannot hold the arm's own weight: it needs 5.084 N·m and has 4"
    assert found.strength.force.value < 0
    assert found.strength.spare_payload.value == pytest.approx(-1.084 / 0.65 / 9.81, rel=1e-3)


def test_a_massless_tool_leaves_every_figure_finite():
    found = stretched()
    assert found.assembly.modules[-1].mass == 0
    assert found.torque == pytest.approx([0, 5.084, -1.4849, 0], abs=1e-3)
    assert np.isfinite([found.elasticity.compliance, found.elasticity.loaded_compliance]).all()


def test_a_dh_table_matches_the_same_arm_built_from_modules(tmp_path):
    table = """
convention: standard
joints:
  - {d: 0.08605, alpha: 90 deg, peak_torque: 7, stiffness: 100}
  - {a: 0.325, alpha: 180 deg, d: 0.06855, peak_torque: 13, stiffness: 200}
  - {a: 0.325, alpha: 180 deg, peak_torque: 7, stiffness: 100}
  - {peak_torque: 2.5, stiffness: 50}
"""
    (tmp_path / "kit.yaml").write_text(table)
    springs = {"X5-1": {"stiffness": 50}, "X5-4": {"stiffness": 100}, "X5-9": {"stiffness": 200}}
    modular = stretched(overrides=springs).assembly
    task = ms.make_task(modules="hebi", overrides=springs, goals=[{"position": TIP}], gravity=(0, 0, 0), payload=0)
    for q in np.random.default_rng(0).uniform(-3, 3, (3, 4)):
        ours, theirs = (
            analyze_posture(arm, task, task.goals[0], np.eye(4), q).to_dict()
            for arm in (ms.load_fixed_arm(tmp_path / "kit.yaml"), modular)
        )
        for key in ("tool_pose", "jacobian", "compliance", "force", "stiffness"):
            np.testing.assert_allclose(ours[key], theirs[key], rtol=1e-5, atol=1e-6)


def test_three_and_four_joints_get_scores_that_tell_them_apart(tmp_path):
    rows = [{"d": 0.1, "alpha": "pi/2"}, {"a": 0.3}, {"a": 0.3}]
    table = {"convention": "standard", "joints": [row | {"peak_torque": 20} for row in rows]}
    (tmp_path / "three.json").write_text(json.dumps(table))
    task = ms.make_task(modules="hebi", goals=[{"position": (0.45, 0.1, 0.2)}])
    three, four = (
        ms.analyze(arm, task).to_dict()["goals"][0]
        for arm in (ms.load_fixed_arm(tmp_path / "three.json"), task.database.assemble(KIT.split()))
    )
    assert three["force"] > four["force"] > 0
    assert three["stiffness"] > four["stiffness"] > 0
    assert 0 < three["manipulability"] < four["manipulability"]
