import csv
import warnings
from xml.etree import ElementTree

import numpy as np
import pinocchio as pin
import pytest

import modsearch as ms
from tests.formats.exported import (
    FORMATS,
    KIT,
    check,
    database,
    hrdf_arm,
    mujoco_model,
    odd_arm,
    reader,
    urdf_configuration,
    world_shapes,
)
from tests.shared_data import reference

pytestmark = pytest.mark.filterwarnings("ignore::modsearch.ModsearchWarning")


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


def test_a_sound_arm_exports_without_a_warning(tmp_path):
    assembly = database("hebi").assemble([*KIT[:-1], "X5Parallel"])
    with warnings.catch_warnings():
        warnings.simplefilter("error")
        for suffix in [*FORMATS, ".json", ".csv"]:
            ms.export_assembly(assembly, tmp_path / f"arm{suffix}")
    assert ms.load_hrdf(tmp_path / "arm.hrdf") == assembly
    assert "rigid-body" not in (tmp_path / "arm.hrdf").read_text()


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
