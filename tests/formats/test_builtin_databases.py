import math
from collections import Counter
from functools import cache

import numpy as np
import pinocchio as pin
import pytest

import modsearch as ms
from modsearch.collision.scene import Cell, Scene
from modsearch.geometry.poses import make_pose, rotation_from_rpy
from modsearch.geometry.shapes import Shape
from tests.shared_data import reference

builtin = cache(ms.load_db)
TABLE = Cell([("table", [Shape("box", (4, 4, 0.1), make_pose((0, 0, -0.05)))])])


def shift(*position):
    return make_pose(position)


def turn(*rpy):
    return make_pose(rotation=rotation_from_rpy(rpy))


def kit_ids(elements):
    """The catalogue's ids for the elements of an arm as HRDF names them."""
    db, ids = builtin("hebi"), []
    for element in elements:
        if element["element"] == "link":
            twist = round(math.degrees(element["twist"])) % 360
            ids.append(f"{element['type']}-tube-{round(element['extension'] * 1000)}-{twist}")
        else:
            ids.append(element.get("type") or db[ids[-1]].outlet.type.replace("output", "tool"))
    return [db[ids[0]].inlet.type.replace("housing", "base"), *ids]


def test_kit_arms_match_hebi_py():
    kits = [arm for arm in reference("hebi-reference")["arms"] if arm["name"] != "all-link-ends"]
    assert len(kits) == 8
    for arm in kits:
        assembly = builtin("hebi").assemble(kit_ids(arm["elements"]))
        model = assembly.to_pinocchio()
        data, tcp = model.createData(), model.getFrameId("tcp")
        assert assembly.mass == pytest.approx(arm["total_mass"], abs=1e-6)
        assert model.upperEffortLimit == pytest.approx(arm["max_efforts"])
        assert model.upperVelocityLimit == pytest.approx(arm["max_speeds"], abs=1e-6)
        for case in arm["configurations"]:
            q = np.array(case["q"])
            pose = assembly.chain.frames(q)[-1]
            found = {
                "position": pose[:3, 3],
                "rotation": pose[:3, :3],
                "gravity_torques": pin.computeGeneralizedGravity(model, data, q),
                "jacobian": pin.computeFrameJacobian(model, data, q, tcp, pin.LOCAL_WORLD_ALIGNED),
            }
            for key, value in found.items():
                np.testing.assert_allclose(value, case[key], rtol=0, atol=1e-6, err_msg=arm["name"])


def test_inline_link_ends_match_hebi_py():
    (arm,) = (arm for arm in reference("hebi-reference")["arms"] if arm["name"] == "all-link-ends")
    ids, extra = [], []
    for number, element in enumerate(arm["elements"]):
        if element["element"] != "link":
            ids.append(element.get("type") or "tool")
            continue
        length, twist = element["extension"], element["twist"]
        ends = element.get("input", "RightAngle")[0] + element.get("output", "RightAngle")[0]
        large = element["type"].startswith("R25")
        rise = 0.0275 if large else 0.02
        steps = {
            "RR": [shift(length, 0, rise), turn(twist, 0, 0), shift(0, 0, rise)],
            "RI": [shift(length, 0, rise), turn(twist, 0, 0), turn(0, math.pi / 2, 0)],
            "IR": [shift(0, 0, length), turn(0, -math.pi / 2, twist), shift(0, 0, rise)],
            "II": [shift(0, 0, length), turn(0, 0, twist)],
        }[ends]
        pose = np.linalg.multi_dot(steps)
        stock = builtin("hebi")[f"{element['type']}-tube-325-0"]
        ids.append(f"link{number}")
        extra.append(
            {
                "id": ids[-1],
                "inlet": stock.inlet.type,
                "outlet": {"type": stock.outlet.type, "position": pose[:3, 3], "rotation": pose[:3, :3]},
                "mass": arm["element_masses"][number],
                "com": (length / 2, 0, rise) if ends[0] == "R" else (0, 0, length / 2),
            }
        )
    db = ms.make_db(extends=builtin("hebi"), modules=extra)
    ids[-1] = db[ids[-2]].outlet.type.replace("output", "tool") if ids[-1] == "tool" else ids[-1]
    assembly = db.assemble([db[ids[0]].inlet.type.replace("housing", "base"), *ids])
    model = assembly.to_pinocchio()
    for case in arm["configurations"]:
        q = np.array(case["q"])
        np.testing.assert_allclose(assembly.chain.frames(q)[-1, :3, 3], case["position"], atol=1e-6)
        torques = pin.computeGeneralizedGravity(model, model.createData(), q)
        np.testing.assert_allclose(torques, case["gravity_torques"], atol=1e-6)


def test_every_hebi_module_matches_the_element_that_it_names():
    robot_model = pytest.importorskip("hebi.robot_model")
    named = [module for module in builtin("hebi") if module.hrdf]
    elements = Counter(module.hrdf[0][1] for module in named)
    assert (elements["actuator"], elements["bracket"], len(builtin("hebi")) - len(named)) == (21, 18, 3)
    for module in named:
        (_, element), *attributes = module.hrdf
        xml = " ".join([element, *(f'{key}="{value}"' for key, value in attributes)])
        theirs = robot_model.import_from_hrdf_string(f'<robot version="1.6.0"><{xml}/></robot>')
        q = np.zeros(module.dof)
        output, centre = (theirs.get_forward_kinematics(frame, q)[-1] for frame in ("output", "com"))
        np.testing.assert_allclose(module.outlet.pose, output, atol=1e-6, err_msg=module.id)
        assert module.mass == pytest.approx(sum(theirs.masses), abs=1e-6), module.id
        for body in module.bodies:
            np.testing.assert_allclose(body.com, np.asarray(centre)[:3, 3], atol=1e-6, err_msg=module.id)


@pytest.mark.parametrize(("twist", "y"), [(90, -0.02), (270, 0.02)])
def test_a_twisted_tube_carries_the_next_shape_to_the_right_side(twist, y):
    db = builtin("hebi")
    np.testing.assert_allclose(db[f"X5-tube-325-{twist}"].outlet.pose[:3, 3], (0.325, y, 0.02), atol=1e-15)
    link = db.assemble(["X-base", "X5-1", f"X5-tube-325-{twist}", "X5-1"]).chain.links[1]
    housing = link.bodies[-1].shapes[0]
    np.testing.assert_allclose(housing.pose[1:3, 3], (np.sign(y) * (0.02 + 0.03105 / 2), 0.02), atol=1e-15)


@pytest.mark.parametrize(
    "ids",
    [
        "X-base X8-9 X5HeavyRightOutside X8-16 X5-tube-325-180 X8-9 X5-tube-325-180 X5-1 X5LightRight X5-1 "
        "X5LightRight X5-1 X5Parallel",
        "R8-base R8-16 R8HeavyRightOutside R8-16 R8-tube-325-180 R8-16 R8-tube-325-180 R8-3 "
        "R8LightRight R8-3 R8LightRight R8-3 R8-tool",
    ],
)
def test_kit_arms_stand_free_on_a_table_and_collide_when_folded(ids):
    scene = Scene(builtin("hebi").assemble(ids.split()), TABLE)
    # The elbow is up, and the wrist is within a right angle of pointing away from the forearm.
    lowest, highest = (-3, 1.0, 0.3, 0, -3.2, -3.2), (3, 2.0, 1.2, math.pi, 3.2, 3.2)
    for q in np.random.default_rng(0).uniform(lowest, highest, (200, 6)):
        assert scene.collision(q) is None
    assert "table" not in str(scene.collision([0, 1.5, math.pi, -1.5, 0, 0]) or "table")


@pytest.mark.parametrize(
    ("ids", "reach"),
    [
        ("S-base S-inline S-angle S-boom-200-180 S-angle S-boom-200-180 S-angle S-angle S-angle S-tool", 0.568),
        ("L-base L-inline L-angle L-boom-500-180 L-angle L-to-M M-boom-500-180 M-angle M-angle M-angle M-tool", 1.243),
    ],
)
def test_cobot_builds_six_axis_arms_with_three_parallel_axes(ids, reach):
    assembly = builtin("cobot").assemble(ids.split())
    frames = assembly.chain.frames(np.zeros(6))
    np.testing.assert_allclose(np.abs(frames[1:7, :3, 2]), np.eye(3)[[2, 1, 1, 1, 2, 1]], atol=1e-12)
    assert frames[-1, 2, 3] - frames[2, 2, 3] == pytest.approx(reach)
    scene = Scene(assembly, TABLE)
    assert scene.free(np.zeros(6)) and scene.free([0.5, 0.6, -1.2, 0.4, 1, 2])
    assert not scene.free([0, 0, math.pi, 0, 0, 0])


@pytest.mark.parametrize("name", ["hebi", "cobot"])
def test_built_ins_check_clean_and_mark_their_estimates(name):
    assert ms.check_db(name).findings == ()
    for module in builtin(name):
        assert not module.cost or ("cost" in module.estimated and module.source)
        assert not module.joints or {"stiffness", "continuous_torque"} <= set(module.estimated)
