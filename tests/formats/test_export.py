import csv
import json
import math
import re
import warnings
from dataclasses import replace
from functools import cache, partial
from xml.etree import ElementTree

import numpy as np
import pinocchio as pin
import pytest

import modsearch as ms
from modsearch.formats.parts_list import parts_list
from modsearch.geometry.poses import moved_points
from tests.hebi_model import GRAVITY, assert_same_statics, hebi_model, hebi_statics, pinocchio_statics
from tests.shared_data import reference, shared

pytestmark = pytest.mark.filterwarnings("ignore::modsearch.ModsearchWarning")

KIT = ["X-base", "X8-9", "X5HeavyRightOutside", "X8-16", "X5-tube-325-180", "X8-9", "X5-tube-325-180"]
KIT += ["X5-1", "X5LightRight", "X5-1", "X5LightRight", "X5-1", "X-tool"]
FORMATS = [".urdf", ".xml", ".hrdf"]


@cache
def database(name):
    return ms.load_db(name if name in ("hebi", "cobot") else shared(f"data/cobra/{name}"))


def mujoco_model(path):
    mujoco = pytest.importorskip("mujoco")
    model = mujoco.MjModel.from_xml_path(str(path))
    model.opt.gravity = GRAVITY
    return mujoco, model, mujoco.MjData(model)


def urdf_configuration(model, q):
    """Pinocchio holds a continuous joint as a cosine and a sine."""
    joints = zip(list(model.joints)[1:], q, strict=True)
    return np.array([x for joint, angle in joints for x in ([angle], [np.cos(angle), np.sin(angle)])[joint.nq - 1]])


def reader(path):
    """A function of q that gives the tool pose and the gravity torques, as another library reads them."""
    if path.suffix == ".hrdf":
        return partial(hebi_statics, hebi_model(path))
    if path.suffix == ".urdf":
        model = pin.buildModelFromUrdf(str(path))
        return lambda q: pinocchio_statics(model, urdf_configuration(model, q))
    mujoco, model, data = mujoco_model(path)

    def statics(q):
        data.qpos = q
        mujoco.mj_forward(model, data)
        pose = np.eye(4)
        pose[:3, :3], pose[:3, 3] = data.site("tcp").xmat.reshape(3, 3), data.site("tcp").xpos
        return pose, data.qfrc_bias.copy()

    return statics


def check(assembly, path):
    ms.export_assembly(assembly, path)
    assert_same_statics(assembly, reader(path))


def hrdf_arm(tmp_path, elements):
    (tmp_path / "arm.hrdf").write_text(f'<robot version="1.6.0">{elements}</robot>')
    return ms.load_hrdf(tmp_path / "arm.hrdf")


@pytest.mark.parametrize("suffix", FORMATS)
@pytest.mark.parametrize("name", ["hebi", "cobot", "IMPROV", "geometric_primitive_modules"])
def test_random_assemblies_keep_pose_and_torques(tmp_path, name, suffix):
    space = ms.Space(database(name), 2, 6, 0, 2, 1, 1)
    assemblies = space.sample(4 if (name, suffix) == ("IMPROV", ".xml") else 15, seed=0)
    assert assemblies
    for assembly in assemblies:
        check(assembly, tmp_path / f"arm{suffix}")


@pytest.mark.parametrize("suffix", FORMATS)
def test_pitches_of_ninety_degrees(tmp_path, suffix):
    link = '<actuator type="X5-4"/><link type="X5" extension="0.3" twist="{}" output="Inline"/>'
    turned = '<rigid-body mass="1" output_rot="Rz(0.3)*Ry({})*Rx(-0.7)"/><joint axis="rz"/>'
    elements = [link.format(twist) for twist in (0, 0.4, -2)]
    elements += [turned.format(pitch) for pitch in ("pi/2", "-pi/2", "pi/2-1e-7", "pi/2+1e-11")]
    check(hrdf_arm(tmp_path, "".join(elements)), tmp_path / f"out{suffix}")


@pytest.mark.parametrize("suffix", FORMATS)
def test_all_link_ends(tmp_path, suffix):
    (arm,) = [arm for arm in reference("hebi-reference")["arms"] if arm["name"] == "all-link-ends"]
    elements = [ElementTree.Element(e.pop("element"), {k: str(v) for k, v in e.items()}) for e in arm["elements"]]
    assembly = hrdf_arm(tmp_path, "".join(ElementTree.tostring(e, "unicode") for e in elements))
    check(assembly, tmp_path / f"out{suffix}")
    for posture in arm["configurations"]:
        pose, _ = reader(tmp_path / f"out{suffix}")(np.array(posture["q"]))
        assert pose[:3] == pytest.approx(np.column_stack([posture["rotation"], posture["position"]]), abs=1e-6)


def test_unlimited_joints_are_continuous_and_no_limit_is_infinite(tmp_path):
    assembly = database("hebi").assemble(KIT)
    path, *_ = ms.export_assembly(assembly, tmp_path / "kit.urdf")
    robot = ElementTree.parse(path).getroot()
    assert [joint.get("type") for joint in robot.iter("joint")] == ["continuous"] * 6 + ["fixed"]
    assert all(math.isfinite(float(x)) for limit in robot.iter("limit") for x in limit.attrib.values())
    assert [float(limit.get("effort")) for limit in robot.iter("limit")] == [23, 44, 23, 2.5, 2.5, 2.5]
    assert assembly.to_pinocchio().nq == 6
    assert_same_statics(assembly, lambda q: reader(path)(q + 2 * np.pi))


def test_limits_friction_and_mass_matrix(tmp_path):
    (assembly,) = ms.Space(database("cobot"), 5, 5, 0, 1).sample(1, seed=1)
    ours, chain, q = assembly.to_pinocchio(), assembly.chain, np.linspace(-1, 1, 5)
    inertia = pin.crba(ours, ours.createData(), q)
    urdf = pin.buildModelFromUrdf(str(ms.export_assembly(assembly, tmp_path / "a.urdf")[0]))
    assert pin.crba(urdf, urdf.createData(), q) == pytest.approx(inertia, abs=1e-9)
    for key in ("lowerPositionLimit", "upperPositionLimit", "upperEffortLimit", "upperVelocityLimit", "damping"):
        assert getattr(urdf, key) == pytest.approx(getattr(ours, key))
    mujoco, model, data = mujoco_model(ms.export_assembly(assembly, tmp_path / "a.xml")[0])
    data.qpos = q
    mujoco.mj_forward(model, data)
    columns = np.zeros((5, 5))
    for column, unit in zip(columns, np.eye(5), strict=True):
        mujoco.mj_mulM(model, data, column, unit)
    motors = np.diag(chain.figures("gear_ratio") ** 2 * chain.figures("motor_inertia"))
    assert columns == pytest.approx(inertia + motors, abs=1e-9)
    assert model.jnt_range == pytest.approx(np.column_stack([chain.figures("lower"), chain.figures("upper")]))
    assert model.actuator_ctrlrange[:, 1] == pytest.approx(chain.figures("peak_torque"))
    assert model.dof_frictionloss == pytest.approx(chain.figures("coulomb_friction"))
    assert model.body_mass.sum() == pytest.approx(assembly.mass)


def world_shapes(assembly, q):
    frames = assembly.chain.frames(q)
    return [s.moved(frames[k]) for k, link in enumerate(assembly.chain.links) for b in link.bodies for s in b.shapes]


def test_primitive_shapes_keep_their_place_and_size(tmp_path):
    assembly, q = database("hebi").assemble(KIT), np.linspace(-1, 1, 6)
    shapes = world_shapes(assembly, q)
    path = str(ms.export_assembly(assembly, tmp_path / "a.urdf")[0])
    model = pin.buildModelFromUrdf(path)
    geometry = pin.buildGeomFromUrdf(model, path, pin.GeometryType.COLLISION)
    placed = geometry.createData()
    pin.updateGeometryPlacements(model, model.createData(), geometry, placed, urdf_configuration(model, q))
    mujoco, mj_model, data = mujoco_model(ms.export_assembly(assembly, tmp_path / "a.xml")[0])
    data.qpos = q
    mujoco.mj_forward(mj_model, data)
    assert len(shapes) == geometry.ngeoms == mj_model.ngeom
    for number, shape in enumerate(shapes):
        assert placed.oMg[number].homogeneous == pytest.approx(shape.pose)
        assert data.geom_xpos[number] == pytest.approx(shape.pose[:3, 3])
        assert data.geom_xmat[number] == pytest.approx(shape.pose[:3, :3].ravel())
        solid = geometry.geometryObjects[number].geometry
        halves = list(solid.halfSide) if shape.kind == "box" else [solid.radius, solid.halfLength]
        assert mj_model.geom_size[number, : len(halves)] == pytest.approx(halves)
        assert 2 * halves[-1] == pytest.approx(shape.size[-1])


def test_meshes_lie_beside_the_file_and_move_with_it(tmp_path):
    assembly = database("IMPROV").assemble([1, 21, 4, 21, 5, 23, 12])
    written = ms.export_assembly(assembly, tmp_path / "a" / "bras à 6.urdf")
    assert sorted(written) == sorted(path for path in tmp_path.rglob("*") if path.is_file())
    folder = (tmp_path / "a").rename(tmp_path / "moved")
    model = pin.buildModelFromUrdf(str(folder / written[0].name))
    geometry = pin.buildGeomFromUrdf(
        model, str(folder / written[0].name), pin.GeometryType.COLLISION, package_dirs=[str(folder)]
    )
    placed, q = geometry.createData(), np.linspace(-1, 1, 6)
    pin.updateGeometryPlacements(model, model.createData(), geometry, placed, q)
    theirs = [
        moved_points(pose.homogeneous, item.geometry.vertices())
        for item, pose in zip(geometry.geometryObjects, placed.oMg, strict=True)
        if item.meshPath.endswith(".stl")
    ]
    ours = [moved_points(s.pose, v[f.ravel()]) for s in world_shapes(assembly, q) if s.mesh for v, f in s.mesh.pieces]
    assert len(ours) == len(theirs) > 0
    for a, b in zip(ours, theirs, strict=True):
        assert [*a.min(0), *a.max(0)] == pytest.approx([*b.min(0), *b.max(0)], abs=1e-6)


def odd_arm(id_="joint", **joint):
    modules = [
        {"id": "base", "inlet": "base", "outlet": "f"},
        {"id": id_, "name": id_, "inlet": "f", "outlet": {"position": [0.1, 0, 0]}, "joints": joint, "cost": 2.5},
        {"id": "tool", "inlet": "f", "tcp": {"position": [0, 0.1, 0]}},
    ]
    return ms.make_db(modules=modules).assemble(["base", id_, id_, "tool"])


@pytest.mark.parametrize("suffix", [".urdf", ".xml"])
@pytest.mark.parametrize(
    ("joint", "said"),
    [
        ({"axis": [0, 1, 0]}, "link1 .* has no mass"),
        ({"mass": 1}, "lacks rotational inertia"),
        ({"mass": 1, "inertia": [1, 1, 3]}, "impossible inertia"),
        ({"mass": 1, "inertia": [1, 1, -1]}, "impossible inertia"),
        ({"type": "prismatic", "range": [0, None], "peak_torque": 0}, "lacks a position limit"),
        ({"range": [1, 1]}, "has no mass"),
    ],
)
def test_repairs_are_said_aloud(tmp_path, suffix, joint, said):
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        check(odd_arm(**joint), tmp_path / f"arm{suffix}")
    assert any(re.search(said, str(warning.message)) for warning in caught)
    assert not re.search(r"\b(inf|nan)\b", (tmp_path / f"arm{suffix}").read_text())


def test_improv_link_7_alone_on_a_joint_is_repaired(tmp_path):
    link = database("IMPROV")["7"]
    arm = odd_arm()
    arm = replace(arm, modules=(*arm.modules[:2], link))
    with pytest.warns(ms.ModsearchWarning, match="impossible inertia"):
        check(arm, tmp_path / "arm.xml")


def test_a_flat_mesh_loads_in_mujoco(tmp_path):
    (tmp_path / "sheet.obj").write_text("v 0 0 0\nv 1 0 0\nv 0 1 0\nf 1 2 3\n")
    check(odd_arm(shapes={"mesh": str(tmp_path / "sheet.obj")}), tmp_path / "arm.xml")


def test_a_sound_arm_exports_without_a_warning(tmp_path):
    assembly = database("hebi").assemble([*KIT[:-1], "X5Parallel"])
    with warnings.catch_warnings():
        warnings.simplefilter("error")
        for suffix in [*FORMATS, ".json", ".csv"]:
            ms.export_assembly(assembly, tmp_path / f"arm{suffix}")
    assert ms.load_hrdf(tmp_path / "arm.hrdf") == assembly
    assert "rigid-body" not in (tmp_path / "arm.hrdf").read_text()


def test_hrdf_follows_a_changed_catalogue_part(tmp_path):
    arm = database("hebi").assemble(KIT)
    modules = list(arm.modules)
    modules[3] = replace(modules[3], bodies=(replace(modules[3].bodies[0], mass=0.9),))
    modules[4] = replace(modules[4], outlet=replace(modules[4].outlet, pose=np.eye(4)))
    modules[8] = database("hebi")["R8LightRight"]
    modules[10] = replace(modules[10], hrdf=(("element", "bracket"), ("type", "unheard of")))
    check(replace(arm, modules=tuple(modules)), tmp_path / "arm.hrdf")
    assert ElementTree.parse(tmp_path / "arm.hrdf").find("actuator[@type='X8-16']").get("mass") == "0.9"


@pytest.mark.parametrize("id_", ["<script>", "=1+1", 'a"&\x01--é'])
def test_names_stay_text(tmp_path, id_):
    arm = odd_arm(id_, mass=1, shapes={"sphere": 0.01})
    for suffix in FORMATS:
        check(arm, tmp_path / f"arm{suffix}")
        assert not list(ElementTree.parse(tmp_path / f"arm{suffix}").iter("script"))
    assert id_.replace("\x01", "\ufffd") in ElementTree.parse(tmp_path / "arm.urdf").find("*/visual").get("name")
    ms.export_assembly(arm, tmp_path / "arm.csv")
    with open(tmp_path / "arm.csv", encoding="utf-8-sig", newline="") as file:
        _, line, _ = csv.DictReader(file)
    assert line["id"] == line["name"] == ("'=1+1" if id_ == "=1+1" else id_)
    assert (line["quantity"], line["unit_cost"], line["cost"], line["mass_kg"]) == ("2", "2.5", "5.0", "2.0")


def test_parts_add_up():
    arm = database("hebi").assemble(KIT)
    lines = parts_list(arm)
    assert [line.quantity for line in lines] == [1, 2, 1, 1, 2, 3, 2, 1]
    assert [sum(line.mass for line in lines), sum(line.cost for line in lines)] == pytest.approx([3.478, arm.cost])


def test_cobra_assembly_names_the_sets_connectors(cli, tmp_path):
    task, ids = shared("tasks/improv-three-goals.yaml"), ["1", "21", "4", "21", "12"]
    assert cli("export", task, "--assembly", ",".join(ids), "--base", "1,2,3", "-o", tmp_path / "a.json").status == 0
    saved = json.loads((tmp_path / "a.json").read_text())
    assert (saved["moduleSet"], saved["moduleOrder"]) == ("IMPROV", ids)
    assert np.array(saved["basePose"])[0, :3, 3].tolist() == [1, 2, 3]
    connectors = {
        (str(module["header"]["ID"]), str(connector["ID"])): connector
        for module in json.loads(shared("data/cobra/IMPROV/modules.json").read_text())["modules"]
        for body in module["bodies"]
        for connector in body.get("connectors", [])
    }
    assert connectors["1", saved["baseConnection"][0][1]]["type"] == "base"
    assert [(i, j) for i, _, j, _ in saved["moduleConnection"]] == [(0, 1), (1, 2), (2, 3), (3, 4)]
    for i, outlet, j, inlet in saved["moduleConnection"]:
        assert (connectors[ids[i], outlet]["gender"][0], connectors[ids[j], inlet]["gender"][0]) == ("m", "f")


def test_command_applies_overrides_and_spares_its_inputs(cli, tmp_path):
    task = tmp_path / "task.json"
    task.write_text('{"modules": "hebi", "overrides": {"X8-9": {"cost": 7, "peak_torque": 20}}}')
    export = partial(cli, "export", task, "--assembly", ", ".join(KIT), "-o")
    assert export(tmp_path / "a.urdf", "-o", tmp_path / "a.CSV").status == 0
    assert ElementTree.parse(tmp_path / "a.urdf").find("joint/limit").get("effort") == "20"
    assert ",7.0,0.96,14.0," in (tmp_path / "a.CSV").read_text(encoding="utf-8")
    (tmp_path / "modules.json").write_text('{"modules": []}')
    refused = {task: "is an input", tmp_path / "a.step": ".urdf (URDF)", tmp_path / "modules.json": "exists"}
    for path, cause in refused.items():
        ran = export(path)
        assert ran.status == 2 and cause in ran.err
    assert "overrides" in task.read_text()
