import math

import numpy as np
import pytest
import trimesh
from scipy.spatial import ConvexHull
from scipy.spatial.transform import Rotation

from modsearch import ModsearchError
from modsearch.formats.native.shape_records import PoseRecord
from modsearch.geometry import mesh_files
from modsearch.geometry.mesh import Mesh
from modsearch.geometry.mesh_files import read_mesh
from modsearch.geometry.shapes import Shape
from modsearch.geometry.triangles import triangles
from tests.formats.samples import TETRAHEDRON_VRML
from tests.shared_data import shared


def read(tmp_path, content, name="mesh.wrl"):
    (tmp_path / name).write_bytes(content if isinstance(content, bytes) else content.encode())
    return read_mesh(tmp_path / name)


@pytest.mark.parametrize("suffix", ["stl", "STL", "obj", "ply", "off", "glb"])
def test_usual_formats_are_read(tmp_path, suffix):
    trimesh.creation.box((1, 2, 3)).export(tmp_path / f"box.{suffix}")
    ((vertices, faces),) = read_mesh(tmp_path / f"box.{suffix}")
    assert (len(vertices), trimesh.Trimesh(vertices, faces).volume) == (8, pytest.approx(6))


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
@pytest.mark.parametrize(("suffix", "kind"), [("stl", "stl_ascii"), ("obj", "obj")])
def test_text_formats_are_read_as_people_save_them(tmp_path, encoding, suffix, kind):
    text = trimesh.creation.box((1, 2, 3)).export(file_type=kind)
    text = text.replace("solid", "solid pièce") if suffix == "stl" else text.partition("\n")[2] + "# pièce"
    ((vertices, faces),) = read(tmp_path, text.replace("\n", "\r\n").encode(encoding), f"box.{suffix}")
    assert trimesh.Trimesh(vertices, faces).volume == pytest.approx(6)


def test_improv_pieces_enclose_their_stl():
    count = 0
    for path in shared("data/cobra/IMPROV/STLfiles/convexDecompose").glob("*.wrl"):
        ((points, _),) = read_mesh(path.parent.parent / path.stem)
        hulls = [ConvexHull(vertices).equations for vertices, _ in read_mesh(path)]
        outside = np.min([(points[::10] @ hull[:, :3].T + hull[:, 3]).max(axis=1) for hull in hulls], axis=0)
        assert outside.max() < 5e-5
        count += len(hulls)
    assert count == 16


def test_vrml_transforms_polygons_and_reuse(tmp_path):
    text = f"""{TETRAHEDRON_VRML}
    WorldInfo {{ title "a }} # b" }}
    Transform {{ children [ Shape {{ geometry IndexedFaceSet {{
        coordIndex [0 1 2 3] texCoord TextureCoordinate {{ point [0 0, 1 1] }} coord USE corners
    }} }} ] translation 1 2 3 rotation 0 2 0 {math.pi / 2} scale 2 1 1 }}"""
    (first, faces), (second, fan) = read(tmp_path, text.replace("\n", "\r\n").encode("utf-16"))
    assert trimesh.Trimesh(first, faces).volume == pytest.approx(1 / 6)
    np.testing.assert_allclose(second, [(1, 2, 3), (1, 2, 1), (1, 3, 3), (2, 2, 3)], atol=1e-15)
    assert fan.tolist() == [[0, 1, 2], [0, 2, 3]]


DOUBLING = "DEF a0 Group {}" + "".join(f"DEF a{n + 1} Group {{children [USE a{n} USE a{n}]}}" for n in range(40))


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("a.wrl", TETRAHEDRON_VRML.replace("V2.0", "V1.0"), "not VRML 2.0"),
        ("a.wrl", TETRAHEDRON_VRML.replace("2, 3, -1 ]", "2, 4, -1 ]"), "line 4: .*indices below 4"),
        ("a.wrl", TETRAHEDRON_VRML.replace("0 0 0,", "0 nan 0,"), "line 5: .*'nan'"),
        ("a.wrl", TETRAHEDRON_VRML.replace("0 0 0,", "0 0,"), "three numbers"),
        ("a.wrl", TETRAHEDRON_VRML[:-3], "line 2: the file ends inside"),
        ("a.wrl", TETRAHEDRON_VRML + "Shape { geometry Box {} }", "'Box' is not supported"),
        ("a.wrl", TETRAHEDRON_VRML + "Group {" * 1000, "nest deeper"),
        ("a.wrl", TETRAHEDRON_VRML + DOUBLING, "more nodes"),
        ("a.stl", "", "no triangles"),
        ("a.stl", "version https://git-lfs.github.com/spec/v1", "LFS"),
        ("a.stl", trimesh.creation.box().export(file_type="stl")[:-20], "cut short"),
        ("a.stl", trimesh.creation.box().export(file_type="stl_ascii")[:-90], "cut short"),
        ("a.obj", "v 0 0 0\nv 1 0 0\nv 0 nan 0\nf 1 2 3", "NaN"),
        ("a.ply", "ply\nnonsense", "cannot be read as PLY"),
        ("a.step", "", "not a mesh format"),
    ],
    ids=range(15),
)
def test_a_bad_mesh_is_refused_by_name(tmp_path, name, content, message):
    with pytest.raises(ModsearchError, match=f"{name}.*{message}"):
        read(tmp_path, content, name)


@pytest.mark.parametrize("suffix", ["stl", "obj", "wrl"])
def test_too_many_triangles_are_refused(tmp_path, monkeypatch, suffix):
    monkeypatch.setattr(mesh_files, "MAX_TRIANGLES", 3)
    content = TETRAHEDRON_VRML if suffix == "wrl" else trimesh.creation.box().export(file_type=suffix)
    with pytest.raises(ModsearchError, match="more triangles than the limit of 3"):
        read(tmp_path, content, f"a.{suffix}")


def test_triangles_close_around_the_posed_shape_and_face_outwards(tmp_path):
    (tmp_path / "a.wrl").write_text(TETRAHEDRON_VRML)
    pose = PoseRecord.model_validate({"position": [1, 2, 3], "quaternion": [1, 2, 3, 4]}).to_pose()
    np.testing.assert_allclose(pose[:3, :3], Rotation.from_quat([1, 2, 3, 4]).as_matrix(), atol=1e-15)
    for shape, volume, centre in [
        (Shape("box", (1, 2, 3), pose), 6, (0, 0, 0)),
        (Shape("cylinder", (1, 2), pose), 2 * math.pi, (0, 0, 0)),
        (Shape("sphere", (1,), pose), 4 / 3 * math.pi, (0, 0, 0)),
        (Shape("mesh", (), pose, Mesh(tmp_path / "a.wrl", (-2, 1, 1))), 1 / 3, (-0.5, 0.25, 0.25)),
    ]:
        solid = trimesh.Trimesh(*triangles(shape, sides=96))
        assert solid.is_volume and solid.volume == pytest.approx(volume, rel=3e-3)
        np.testing.assert_allclose(solid.center_mass, (pose @ (*centre, 1))[:3], atol=1e-9)
