import json
from itertools import pairwise

import numpy as np
import pytest

import modsearch as ms
from modsearch.collision.scene import Cell, Scene
from modsearch.geometry.poses import make_pose
from modsearch.geometry.shapes import Shape
from modsearch.mechanics import posture_of

ROWS = [
    {"a": 0.1, "alpha": 1.2, "d": 0.3, "theta": 0.4},
    {"a": 0.4, "alpha": -0.7, "d": -0.1, "theta": -1.0, "type": "prismatic"},
    {"a": -0.2, "alpha": 2.0, "d": 0.15, "theta": 0.2},
]


@pytest.fixture
def load(tmp_path):
    def load(table):
        path = tmp_path / ("arm.yaml" if isinstance(table, str) else "arm.json")
        path.write_text(table if isinstance(table, str) else json.dumps(table))
        return ms.load_fixed_arm(path)

    return load


def textbook_matrix(convention, row, q):
    slides = row.get("type") == "prismatic"
    a, d, theta = row["a"], row["d"] + q * slides, row["theta"] + q * (not slides)
    c, s, ca, sa = np.cos(theta), np.sin(theta), np.cos(row["alpha"]), np.sin(row["alpha"])
    if convention == "standard":
        return np.array([[c, -s * ca, s * sa, a * c], [s, c * ca, -c * sa, a * s], [0, sa, ca, d], [0, 0, 0, 1]])
    return np.array([[c, -s, 0, a], [s * ca, c * ca, -sa, -sa * d], [s * sa, c * sa, ca, ca * d], [0, 0, 0, 1]])


@pytest.mark.parametrize("convention", ["standard", "modified"])
def test_poses_and_masses_follow_the_textbook_matrices(load, convention):
    rows = [row | {"mass": 2, "com": [0.1, -0.2, 0.05]} for row in ROWS]
    ends = {"base": {"position": [0, 0, 0.5], "mass": 3}, "tool": {"position": [0, 0, 0.1]}}
    arm = load({"convention": convention, "joints": rows, "cost": 900, **ends})

    def pose_and_energy(q):
        pose, energy = np.eye(4) + 0.5 * np.eye(4, k=1) * [0, 0, 0, 1], 0
        for row, value in zip(rows, q, strict=True):
            pose = pose @ textbook_matrix(convention, row, value)
            energy += 2 * 9.81 * pose[2] @ [*row["com"], 1]
        return pose, energy

    q = np.array([0.5, 0.2, -1.3])
    posture, pose = posture_of(arm.to_pinocchio(), q), pose_and_energy(q)[0]
    pose[:, 3] += 0.1 * pose[:, 2]
    slopes = [(pose_and_energy(q + h)[1] - pose_and_energy(q - h)[1]) / 2e-6 for h in 1e-6 * np.eye(3)]
    np.testing.assert_allclose(posture.pose, pose, atol=1e-12)
    np.testing.assert_allclose(posture.gravity_torque, slopes, atol=1e-7)
    assert (arm.dof, arm.mass, arm.cost) == (3, 9, 900)
    assert arm.module_ids == ("arm-base", "arm-joint1", "arm-joint2", "arm-joint3", "arm-tool")


def test_the_two_joint_jacobian_of_the_lecture(load):
    # G. Schaffner, "Musculoskeletal Dynamics", after Asada and Slotine.
    (l1, l2), (q1, q2) = (0.4, 0.3), (0.5, 1.1)
    arm = load({"convention": "standard", "joints": [{"a": l1}, {"a": l2}]})
    wanted = [
        [-l1 * np.sin(q1) - l2 * np.sin(q1 + q2), -l2 * np.sin(q1 + q2)],
        [l1 * np.cos(q1) + l2 * np.cos(q1 + q2), l2 * np.cos(q1 + q2)],
    ]
    np.testing.assert_allclose(posture_of(arm.to_pinocchio(), (q1, q2)).jacobian[:2], wanted)


@pytest.mark.parametrize(("convention", "tool"), [("standard", ""), ("modified", "tool: {position: [1, 0, 0]}")])
def test_a_mass_without_a_centre_sits_mid_link_and_is_marked(load, convention, tool):
    arm = load(f"convention: {convention}\njoints: [{{a: 1, mass: 2}}]\n{tool}")
    assert arm.chain.links[1].com == pytest.approx([0.5, 0, 0])
    assert arm.modules[1].estimated == ("com",)


def test_figures_and_shapes_are_kept(load):
    arm = load("""
convention: Standard
joints:
  - {name: 007, a: 1, alpha: 90 deg, range: [-pi, 90 deg], peak_torque: 5, continuous_torque: 2,
     max_speed: 3, max_acceleration: 4, stiffness: 1e4, inertia: [1, 2, 3], shapes: {sphere: 0.1}}
""")
    keys = ("lower", "upper", "peak_torque", "continuous_torque", "max_speed", "max_acceleration", "stiffness")
    assert [arm.chain.figures(key)[0] for key in keys] == pytest.approx([-np.pi, np.pi / 2, 5, 2, 3, 4, 1e4])
    assert arm.module_ids[1] == "arm-007"
    assert arm.chain.links[1].inertia.diagonal() == pytest.approx([1, 3, 2])
    assert arm.chain.links[1].bodies[0].shapes[0].pose[:3, 3] == pytest.approx([1, 0, 0])


def test_its_modules_make_that_arm_and_no_other(load, tmp_path):
    arm = load({"convention": "standard", "joints": ROWS})
    assert list(ms.Space(ms.load_db(tmp_path / "arm.json"))) == [arm]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("joints: [{a: 1}]", "'convention' is missing"),
        ("convention: standard\njoints: []", "no rows"),
        ("convention: standard\njoints:\n- {alpha: 90}", r"line 3: joints\[0\].alpha: .*'90 deg'"),
        ("convention: standard\njoints: [{alfa: 1}]", "did you mean 'alpha'"),
        ("convention: standard\njoints: [{range: [1, -1]}]", "range: the limits are reversed"),
        ("convention: standard\njoints: [{peak_torque: -5}]", "peak_torque"),
        ("convention: standard\njoints: [{inertia: [1, 1, -1]}]", "moment is negative"),
        ("format: 2\nconvention: standard\njoints: [{a: 1}]", "newer"),
        ("goals: []", "not a DH table"),
    ],
)
def test_faults_are_named(load, text, cause):
    with pytest.raises(ms.ModsearchError, match=cause):
        load(text)


def test_a_range_that_looks_like_degrees_warns(load):
    with pytest.warns(ms.ModsearchWarning, match="120 deg"):
        load("convention: standard\njoints: [{range: [-120, 120]}]")


def test_a_table_matches_the_same_arm_built_from_modules(load):
    def module(id_, joint, outlet, com):
        joint |= {"mass": 2, "com": com, "inertia": [0.01, 0.01, 0.01], "peak_torque": 50}
        return {"id": id_, "inlet": {"type": "f", "rpy": ["pi", 0, 0]}, "joints": [joint], "outlet": outlet}

    modules = [
        {"id": "foot", "inlet": {"type": "base", "rpy": ["pi", 0, 0]}, "outlet": "f"},
        module("turn", {}, {"position": [0, 0, 0.3], "rpy": ["pi/2", 0, 0]}, [0, 0, 0.1]),
        module("boom", {}, {"position": [0.4, 0, 0]}, [0.1, 0, 0]),
        module("ram", {"type": "prismatic"}, {"position": [0, 0, 0.2]}, [0, 0, 0.05]),
        {"id": "tip", "inlet": {"type": "f", "rpy": ["pi", 0, 0]}, "tcp": {}},
    ]
    modular = ms.make_db(modules=modules).assemble(m["id"] for m in modules)
    rows = [
        {"d": 0.3, "alpha": "pi/2", "com": [0, -0.2, 0]},
        {"a": 0.4, "com": [-0.3, 0, 0]},
        {"d": 0.2, "type": "prismatic", "com": [0, 0, -0.15]},
    ]
    figures = {"mass": 2, "inertia": [0.01, 0.01, 0.01], "peak_torque": 50}
    table = load({"convention": "standard", "joints": [row | figures for row in rows]})
    ours, theirs = (posture_of(arm.to_pinocchio(), (0.4, -0.8, 0.1)) for arm in (table, modular))
    for key in ("pose", "jacobian", "gravity_torque", "inertia", "upper"):
        np.testing.assert_allclose(getattr(ours, key), getattr(theirs, key), atol=1e-12)


RIGHT = np.pi / 2
# (a, alpha, d) of each row.
ARMS = {
    "UR5": [(0, RIGHT, 0.089), (-0.425, 0, 0), (-0.392, 0, 0), (0, RIGHT, 0.109), (0, -RIGHT, 0.095), (0, 0, 0.082)],
    "Puma": [(0, RIGHT, 0.67), (0.43, 0, 0), (0.02, -RIGHT, 0.15), (0, RIGHT, 0.43), (0, -RIGHT, 0), (0, 0, 0.056)],
    "iiwa": [(0, RIGHT * (-1) ** k, d) for k, d in enumerate((0.34, 0, 0.4, 0, 0.4, 0, 0.126))],
}


def table_of(name, convention="standard", **keys):
    rows = [{"a": a, "alpha": alpha, "d": d} for a, alpha, d in ARMS[name]]
    if convention == "modified":
        rows = [before | {"d": row["d"]} for before, row in zip([{}, *rows], rows, strict=False)]
    return {"convention": convention, "joints": rows, **keys}


@pytest.mark.parametrize("convention", ["standard", "modified"])
@pytest.mark.parametrize("name", ARMS)
def test_capsules_cover_the_centre_line_and_let_the_arm_bend(load, name, convention):
    arm, random = load(table_of(name, convention, link_radius=0.04)), np.random.default_rng(0)
    table = Cell([("table", [Shape("box", (0.3, 0.3, 0.1), make_pose((0, 0, -0.05)))])])
    bends = random.uniform(-1.7, 1.7, (100, arm.dof)) * np.where(np.arange(arm.dof) == 1, 0.1, 1)
    assert all(map(Scene(arm, Cell()).free, bends))
    assert Scene(arm, table).free(np.zeros(arm.dof))
    q, pose, line = random.uniform(-1, 1, arm.dof), np.eye(4), [np.zeros(3)]
    for (a, alpha, d), angle in zip(ARMS[name], q, strict=True):
        line.append(pose[:3, 3] + d * pose[:3, 2])
        pose = pose @ textbook_matrix("standard", {"a": a, "alpha": alpha, "d": d, "theta": 0}, angle)
        line.append(pose[:3, 3])
    for start, end in pairwise(line):
        for point in np.linspace(start, end, 12):
            # A modified table's first offset belongs to its base.
            at_foot = np.linalg.norm(point) < (0.04 if convention == "standard" else ARMS[name][0][2])
            if not at_foot and np.linalg.norm(point - line[-1]) > 0.01:
                assert not Scene(arm, Cell([("pea", [Shape("sphere", (0.004,), make_pose(point))])])).free(q)


def test_an_arm_with_capsules_does_not_reach_through_a_closed_door(load, tmp_path):
    door = {"name": "door", "box": [0.004, 4, 4], "position": [0.35, 0, 0]}
    behind, before = (ms.make_task(goals=[{"position": [x, 0.3, 0.3]}], obstacles=[door]) for x in (0.55, 0.2))
    assert ms.evaluate(load(table_of("UR5")), behind).feasible
    for arm in (ms.load_fixed_arm(tmp_path / "arm.json", link_radius=0.04), load(table_of("UR5", link_radius=0.04))):
        assert "hits door" in ms.evaluate(arm, behind).reason
        assert "shapes" in ms.evaluate(arm, before).estimated and ms.evaluate(arm, before).feasible


def test_given_shapes_stay_and_a_bad_radius_is_refused(load, tmp_path):
    table = table_of("UR5", link_radius=0.04)
    table["joints"][1]["shapes"] = {"sphere": 0.01}
    upper_arm = load(table).modules[2]
    assert [len(body.shapes) for body in upper_arm.bodies] == [0, 1] and not upper_arm.estimated
    for radius in (0, -1, "wide", np.nan, 40):
        with pytest.raises(ms.ModsearchError, match="link_radius"):
            ms.load_fixed_arm(tmp_path / "arm.json", link_radius=radius)
    with pytest.raises(ms.ModsearchError, match=r"line 2.*do not fit"):
        load("convention: standard\nlink_radius: 40\njoints: [{a: 0.4}]")
    with pytest.warns(ms.ModsearchWarning, match="a slide's travel"):
        load({"convention": "standard", "joints": ROWS, "link_radius": 0.02})
