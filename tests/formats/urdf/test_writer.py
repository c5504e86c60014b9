import math
from xml.etree import ElementTree

import numpy as np
import pinocchio as pin
import pytest

import modsearch as ms
from modsearch.geometry.poses import moved_points
from tests.formats.exported import KIT, database, reader, world_shapes
from tests.hebi_model import assert_same_statics

pytestmark = pytest.mark.filterwarnings("ignore::modsearch.ModsearchWarning")


def test_unlimited_joints_are_continuous_and_no_limit_is_infinite(tmp_path):
    assembly = database("hebi").assemble(KIT)
    path, *_ = ms.export_assembly(assembly, tmp_path / "kit.urdf")
    robot = ElementTree.parse(path).getroot()
    assert [joint.get("type") for joint in robot.iter("joint")] == ["continuous"] * 6 + ["fixed"]
    assert all(math.isfinite(float(x)) for limit in robot.iter("limit") for x in limit.attrib.values())
    assert [float(limit.get("effort")) for limit in robot.iter("limit")] == [23, 44, 23, 2.5, 2.5, 2.5]
    assert assembly.to_pinocchio().nq == 6
    assert_same_statics(assembly, lambda q: reader(path)(q + 2 * np.pi))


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
