import json
import math
import warnings
from functools import cache

import numpy as np
import pinocchio as pin
import pytest

import modsearch as ms
from modsearch.geometry.poses import FLIP, make_pose, rotation_from_rpy
from tests.formats.samples import cobra_body, cobra_connector, cobra_joint, cobra_set
from tests.shared_data import reference, shared


@cache
def module_set(name):
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", ms.ModsearchWarning)
        return ms.load_db(shared(f"data/cobra/{name}"))


def load(tmp_path, data):
    (tmp_path / "modules.json").write_text(json.dumps(data, indent=1))
    return ms.load_db(tmp_path)


def test_models_match_timor():
    def same(ours, theirs):
        np.testing.assert_allclose(ours, theirs, rtol=0, atol=1e-8)

    for arm in reference("cobra-models")["assemblies"]:
        assembly = module_set(arm["module_set"]).assemble(arm["modules"])
        base = np.array(arm["base_placement"])
        turn = base[:3, :3]
        model = assembly.to_pinocchio()
        model.gravity.linear = turn.T @ (0, 0, -9.81)
        data, tcp = model.createData(), model.getFrameId("tcp")
        assert [joint.type for joint in assembly.chain.joints] == arm["joint_types"]
        same(assembly.mass, arm["total_mass"])
        same(model.lowerPositionLimit, [-math.inf if x is None else x for x in arm["q_lower"]])
        same(model.upperPositionLimit, [math.inf if x is None else x for x in arm["q_upper"]])
        same(model.upperEffortLimit, [math.inf if x is None else x for x in arm["torque_limit"]])
        for case in arm["configurations"]:
            q, dq, ddq = (np.array(case[key], float) for key in ("q", "dq", "ddq"))
            pin.framesForwardKinematics(model, data, q)
            same(base @ data.oMf[tcp].homogeneous, case["tcp"])
            same(assembly.chain.frames(q, base)[-1], case["tcp"])
            jacobian = pin.computeFrameJacobian(model, data, q, tcp, pin.LOCAL_WORLD_ALIGNED)
            same(np.kron(np.eye(2), turn) @ jacobian.reshape(6, -1), case["jacobian"])
            same(pin.computeGeneralizedGravity(model, data, q), case["tau_gravity"])
            rigid = pin.rnea(model, data, q, dq, ddq)
            same(rigid, case["tau_rigid"])
            figure = assembly.chain.figures
            drive = figure("gear_ratio") ** 2 * figure("motor_inertia") * ddq + figure("viscous_friction") * dq
            same(rigid + drive + figure("coulomb_friction") * np.sin(np.arctan(100 * dq)), case["tau_full"])


def test_improv_loads_with_a_warning():
    with pytest.warns(ms.ModsearchWarning, match=r"modules\['7'\].*inertia: is impossible"):
        db = ms.load_db(shared("data/cobra/IMPROV/modules.json"))
    assert (db.name, db.ignore_collisions, len(db)) == ("IMPROV", "rigid_via_joint", 16)


def test_fixed_and_reversed_joints_follow_the_product_of_poses(tmp_path):
    rng = np.random.default_rng(1)
    a, b, c, d, entry, leave = (make_pose(rng.normal(size=3), rotation_from_rpy(rng.normal(size=3))) for _ in "123456")
    data = cobra_set()
    data["modules"][1]["bodies"] = [
        cobra_body("far", cobra_connector("m", pose=leave)),
        cobra_body("cover"),
        cobra_body("middle"),
        cobra_body("near", cobra_connector("f", pose=entry)),
    ]
    data["modules"][1]["joints"] = [
        cobra_joint("far", "middle", poseParent=c.tolist(), poseChild=d.tolist()),
        cobra_joint("near", "middle", type="FIXED", poseParent=[a.tolist(), b.tolist()]),
        cobra_joint("far", "cover", type="fixed"),
    ]
    db = load(tmp_path, data)
    (joint,) = db["J"].joints
    assert (joint.parent, joint.child) == ("middle", "far")
    assert {body.name: body.segment for body in db["J"].bodies} == {"near": 0, "middle": 0, "far": 1, "cover": 1}
    inv, move = np.linalg.inv, make_pose(rotation=rotation_from_rpy((0, 0, 0.7)))
    expected = FLIP @ inv(entry) @ a @ b @ inv(d) @ move @ inv(c) @ leave
    np.testing.assert_allclose(db.assemble(["B", "J"]).chain.frames([0.7])[-1], expected, atol=1e-12)


@pytest.mark.parametrize(("genders", "inlet"), [("mf", 1), ("fm", 0), ("hh", 0), ("mm", 0), ("hf", 1), ("hm", 0)])
def test_the_inlet_is_the_female_connector_or_the_first(tmp_path, genders, inlet):
    connectors = [cobra_connector(gender) | {"ID": index} for index, gender in enumerate(genders)]
    db = load(tmp_path, {"modules": [{"header": {"ID": 5}, "bodies": cobra_body("b", *connectors)}]})
    assert db["5"].inlet.name == str(inlet)


@pytest.mark.parametrize(
    ("bodies", "joints", "reason"),
    [
        ([cobra_body("c", cobra_connector("m"))], [cobra_joint("b", "c")], "it has 3"),
        ([cobra_body("c")], [cobra_joint("a", "c")], "branches"),
        ([cobra_body("c")], [], "no joint holds its body 'c'"),
        ([], [cobra_joint("b", "a")], "loop"),
    ],
)
def test_a_module_that_is_no_chain_is_left_out(tmp_path, bodies, joints, reason):
    data = cobra_set()
    data["modules"][1]["bodies"] += bodies
    data["modules"][1]["joints"] += joints
    with pytest.warns(ms.ModsearchWarning, match=rf"modules\['J'\]: left out.*{reason}"):
        assert list(load(tmp_path, data).by_id) == ["B"]


@pytest.mark.parametrize("key", ["peakTorque", "peak_torque", "PEAKTORQUE", "torque_limit"])
@pytest.mark.parametrize("in_limits", [True, False])
def test_a_torque_limit_survives_load_save_load(tmp_path, key, in_limits):
    data = cobra_set()
    joint = data["modules"][1]["joints"][0]
    (joint["limits"] if in_limits else joint)[key] = 3
    ms.save_db(load(tmp_path, data), tmp_path / "saved.yaml")
    assert ms.load_db(tmp_path / "saved.yaml")["J"].joints[0].peak_torque == 3


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ({"peakTorqe": 3}, r"peakTorqe: unknown key 'peakTorqe'; did you mean 'peakTorque'"),
        ({"limits": {"lower": 1, "upper": -1}}, r"limits.lower: the limits are reversed"),
        ({"limits": {"lower": 0, "upper": 1, "peakTorque": -5}}, r"limits.peakTorque: must not be negative"),
        ({"limits": {"lower": 0}}, "'positionUpper' is missing"),
        ({"gearRatio": math.nan}, "gearRatio: must be a number, not NaN"),
        ({"gearRatio": 1, "gear_ratio": 2}, "repeats 'gearRatio'"),
        ({"passive": True}, "passive"),
        ({"type": "continuous"}, "no position limits"),
        ({"child": "bb"}, "no body 'bb'; did you mean 'b'"),
        ({"poseChild": np.diag([1, 2, 1, 1]).tolist()}, "poseChild: the matrix is not a rotation"),
        ({"poseChild": np.diag([1, -1, 1, 1]).tolist()}, "mirrors"),
        ({"poseChild": make_pose((1, 0, 0)).T.tolist()}, "transposed"),
    ],
)
def test_a_bad_joint_is_refused_with_its_place(tmp_path, keys, message):
    data = cobra_set()
    data["modules"][1]["joints"][0] |= keys
    with pytest.raises(ms.ModsearchError, match=rf"modules.json, line \d+: modules\['J'\].joints.*{message}"):
        load(tmp_path, data)


def test_meshes_must_exist_only_to_collide_and_vrml_is_not_scaled(tmp_path):
    data = cobra_set()
    body = data["modules"][0]["bodies"][0]
    mesh = {"type": "mesh", "parameters": {"file": "meshes\\a.wrl", "scale": 2}}
    body["visual"] = mesh
    with pytest.warns(ms.ModsearchWarning, match="a.wrl' is missing"):
        assert load(tmp_path, data)["B"].bodies[0].visuals == ()
    body["collision"] = [mesh, {"type": "EMPTY"}]
    with pytest.raises(ms.ModsearchError, match=r"collision\[0\]: the mesh file"):
        load(tmp_path, data)
    (tmp_path / "meshes").mkdir()
    (tmp_path / "meshes/a.wrl").write_text("a large file is read only when it is needed\n" * 1000)
    (loaded,) = load(tmp_path, data)["B"].bodies
    (shape,) = loaded.shapes
    assert shape.mesh is loaded.visuals[0].mesh
    assert shape.mesh.scale == (1, 1, 1)
