import json
from dataclasses import replace

import numpy as np
import pinocchio as pin
import pytest

import modsearch as ms
from modsearch.analysis.posture import analyze_posture
from modsearch.geometry.poses import FLIP, make_pose, rotation_from_rpy
from modsearch.robot.assembly import Assembly
from modsearch.robot.module import Module
from modsearch.robot.parts import Beam, Body, Connector
from modsearch.tasks.task import Goal, Payload, Task

pytestmark = pytest.mark.filterwarnings("error")
PLANAR = [{"a": 0.4, "mass": 2}, {"a": 0.3, "mass": 1}]
SIX = [
    {"d": 0.2, "alpha": "pi/2", "mass": 3},
    {"a": 0.4, "mass": 2},
    {"alpha": "pi/2", "mass": 1},
    {"d": 0.35, "alpha": "-pi/2", "mass": 1},
    {"alpha": "pi/2", "mass": 0.5},
    {"d": 0.1, "mass": 0.3, "com": [0.02, 0, 0]},
]
BENT = np.array([0.3, 0.7, -0.4, 0.5, 1.0, 0.2])
UPRIGHT = make_pose(rotation=rotation_from_rpy((np.pi / 2, 0, 0)))


@pytest.fixture
def arm(tmp_path):
    def arm(rows, **figures):
        joints = [{"peak_torque": 40, "stiffness": 5000} | figures | row for row in rows]
        (tmp_path / "arm.json").write_text(json.dumps({"convention": "standard", "joints": joints}))
        return ms.load_fixed_arm(tmp_path / "arm.json")

    return arm


def study(assembly, q, base=None, task=None, **goal):
    goal = Goal("goal", (), **goal)
    return analyze_posture(assembly, Task((goal,), **task or {}), goal, np.eye(4) if base is None else base, q)


def test_reactions_match_a_free_body_calculation(arm):
    # Level links of 0.4 and 0.3 m on the Moon. The tool holds 3 kg 0.1 m further out, and pushes.
    loads = {"payload": Payload(3, np.array([0.1, 0, 0])), "wrench": np.array([0, 5, 10, 2, 0, 0])}
    found = study(arm(PLANAR), (0, 0), UPRIGHT, {"gravity": np.array([0, 0, -1.62])}, **loads)
    by_name = {place.name: place.wrench for place in found.reactions}
    shoulder = [0, 5, 10 + 6 * 1.62, 2, -0.7 * 10 - 1.62 * (2 * 0.2 + 0.55 + 3 * 0.8), 0.7 * 5]
    elbow = [0, 5, 10 + 4 * 1.62, 2, -0.3 * 10 - 1.62 * (0.15 + 3 * 0.4), 0.3 * 5]
    assert by_name["mount → arm-base"] == pytest.approx(shoulder)
    assert by_name["joint 1 (arm-joint1)"] == pytest.approx(shoulder)
    assert by_name["arm-joint1 → arm-joint2"] == pytest.approx(elbow)
    assert by_name["arm-tool → payload"] == pytest.approx([0, 5, 10 + 3 * 1.62, 2, -0.3 * 1.62, 0])
    assert found.torque == pytest.approx([-shoulder[4], -elbow[4]])


def test_joint_reactions_match_pinocchio(arm):
    assembly = arm(SIX)
    model = assembly.to_pinocchio()
    data = model.createData()
    pin.rnea(model, data, BENT, np.zeros(6), np.zeros(6))
    found = study(assembly, BENT)
    for number, place in enumerate((p for p in found.reactions if p.kind == "joint"), 1):
        local = np.reshape(place.wrench, (2, 3)) @ found.frames[number, :3, :3]
        assert local.ravel() == pytest.approx(data.f[number].vector, abs=1e-9)


def test_the_weaker_of_two_connectors_is_checked_with_and_without_the_force(arm):
    base, first, *rest = arm(PLANAR).modules
    base, first = (
        replace(base, outlet=replace(base.outlet, max_moment=5)),
        replace(first, inlet=replace(first.inlet, max_moment=50)),
    )
    found = study(Assembly((base, first, *rest)), (0, 0), UPRIGHT, wrench=np.array([0, 0, -10, 0, 0, 0]))
    assert [p.use for p in found.reactions if p.use] == pytest.approx([9.81 * 0.95 / 5])
    assert "the connector arm-base → arm-joint1 carries 186% of its rating" in found.warnings


@pytest.mark.parametrize("cuts", [[(0, 1)], [(1, 0.3), (0, 0.3)]])
def test_a_tube_sags_like_a_cantilever(cuts):
    x = np.array([0.8, 0, 0])
    beams = tuple(Beam(start * x, end * x, 0.03, 0.002, 69e9, 26e9) for start, end in cuts)
    ends = Connector("base", "female", FLIP), Connector("eef", "male", make_pose(x))
    tube = Assembly((Module("tube", *ends, (Body("tube", mass=2, com=x / 2, beams=beams),)),))
    found = study(tube, (), payload=Payload(3), wrench=np.array([0, 7, 0, 0, 0, 0])).elasticity
    give = 0.8**3 / (69e9 * np.pi * (0.03**4 - 0.026**4) / 64)
    assert found.sag[:3] == pytest.approx([0, 0, -2 * 9.81 * give / 8])
    assert found.deflection[:3] == pytest.approx([0, -7 * give / 3, -3 * 9.81 * give / 3])
    assert found.stiffness == pytest.approx(3 / give)


def test_sag_and_deflection_match_the_settled_arm(arm):
    assembly, loads = (
        arm(SIX, stiffness=5e6),
        {"payload": Payload(2, np.array([0.1, 0, 0])), "wrench": np.arange(6.0)},
    )
    found, q = study(assembly, BENT, **loads), BENT
    for _ in range(3):
        q = BENT - study(assembly, q, **loads).torque / 5e6
    moved = assembly.chain.frames(q)[-1, :3, 3] - found.frames[-1, :3, 3]
    assert (found.elasticity.sag + found.elasticity.deflection)[:3] == pytest.approx(moved, rel=1e-3)


def test_each_capacity_brings_its_joint_to_the_limit(arm):
    assembly, task = arm(SIX, continuous_torque=36), {"torque": "continuous", "safety_factor": 1.5}
    payload, wrench = Payload(0.5, np.array([0.1, 0, 0.1])), np.array([3, -2, 1, 0, 0.5, 0])
    found = study(assembly, BENT, task=task, payload=payload, wrench=wrench).strength
    for capacity, loads in [
        (found.spare_payload, {"payload": replace(payload, mass=0.5 + found.spare_payload.value)}),
        (found.safety_factor, {"wrench": wrench * found.safety_factor.value}),
        (found.force, {"wrench": np.append(found.force.value * found.weakest_direction, np.zeros(3))}),
    ]:
        torque = np.abs(study(assembly, BENT, task=task, **{"payload": payload} | loads).torque)
        assert (torque.max(), torque.argmax() + 1) == pytest.approx((24, capacity.joint))
    assert found.free_moment_polytope.radius >= found.polytope.radius == pytest.approx(found.force.value)
    assert len(found.wrench_polytope.vertices) == 64


def test_a_large_mass_in_orbit_takes_force_over_mass(arm):
    massless = arm([row | {"mass": 0} for row in SIX])
    found = study(massless, BENT, task={"gravity": np.zeros(3)}, payload=Payload(4000, inertia=900 * np.eye(3)))
    assert found.strength.acceleration_torque == pytest.approx(4000 * found.mobility.jacobian[:3], abs=1e-8)
    assert found.strength.acceleration.value == pytest.approx(found.strength.force.value / 4000)
    assert found.to_dict()["spare_payload"] is None


def test_massless_bodies_give_finite_figures(arm):
    found = study(arm([row | {"mass": 0} for row in SIX], max_speed=2), BENT).to_dict()
    assert found["torque"] == [0] * 6
    assert found["sag"] == 0
    assert min(found[key] for key in ("force", "stiffness", "spare_payload", "speed", "manipulability")) > 0
    assert found["loaded_stiffness"] == pytest.approx(found["stiffness"])


def test_soft_joints_under_a_high_load_are_unstable(arm):
    soft = arm(PLANAR, stiffness=5)
    upright, hanging = (study(soft, (angle, 0.3), UPRIGHT) for angle in (np.pi / 2, -np.pi / 2))
    assert "unstable" in upright.warnings[0]
    assert upright.to_dict()["loaded_compliance"] is None
    assert hanging.elasticity.loaded_stiffness > hanging.elasticity.stiffness
    assert not hanging.warnings


def test_singularities_are_told_from_having_few_joints(arm):
    planar = arm([*PLANAR, {"a": 0.1}])
    bent = study(planar, (0, 1, 1))
    assert not bent.warnings
    assert bent.mobility.manipulability > 0.05
    straight = study(planar, (0, 0.001, 0)).mobility
    assert np.linalg.norm(straight.lost_directions[:, 0]) == pytest.approx(1)

    wrist = study(arm(SIX), BENT * [1, 1, 1, 1, 0, 1])
    assert "can hardly turn about" in wrist.warnings[0]
    assert wrist.mobility.condition_number < 10
    assert wrist.mobility.redundancy == 1
    assert not study(arm(SIX), BENT).warnings


@pytest.mark.parametrize("joints", [1, 2, 3, 4, 5, 7, 12, 24])
def test_any_number_of_joints_gives_strict_json(arm, joints):
    rows = [{"a": 0.05, "d": 0.03, "alpha": 1, "mass": 0.1, "max_speed": 1}] * joints
    found = json.loads(json.dumps(study(arm(rows), np.ones(joints)).to_dict(), allow_nan=False))
    assert (found["force_vertices"] is None) == (joints < 3)
    assert 0 < found["force"] < 1e4
    assert found["manipulability"] > 0
