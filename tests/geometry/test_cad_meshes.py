import json

import numpy as np
import pytest
import trimesh

import modsearch as ms
from modsearch.geometry.mesh_files import read_mesh
from modsearch.geometry.triangles import triangles
from tests.formats.urdf.robots import part, shape, write
from tests.geometry.cad_files import WRITERS, U, dae, face_set, obj, save

SQUARE = np.array([(0, -1, -1), (0, 1, -1), (0, 1, 1), (0, -1, 1)], float)
MILLIMETRES = '<unit name="mm" meter="0.001"/>'


def area(path):
    return sum(trimesh.Trimesh(*piece, process=False).area for piece in read_mesh(path))


def lever(folder, body):
    return ms.load_fixed_arm(write(folder, part("a", "base", xyz="0 0 0", body=body), part("tcp", "a", "fixed")))


def is_free(arm, *obstacles):
    return ms.evaluate(arm, ms.make_task(goals=[{"position": [0.2, 0, 0]}], obstacles=list(obstacles))).feasible


@pytest.mark.parametrize("name", WRITERS)
def test_a_concave_polygon_keeps_its_notch_and_its_side(tmp_path, name):
    dart = np.array([(0, 0, 0), (2, 1, 0), (0, 2, 0), (1, 1, 0)], float)
    for points, wanted, normal in ((U, 5, (0, -1, 0)), (U[::-1], 5, (0, 1, 0)), (dart, 1, (0, 0, 1))):
        for start in range(len(points)):
            (piece,) = read_mesh(save(tmp_path / name, WRITERS[name](np.roll(points, start, axis=0))))
            mesh = trimesh.Trimesh(*piece, process=False)
            assert mesh.area == pytest.approx(wanted)
            assert mesh.area_faces @ mesh.face_normals / wanted == pytest.approx(normal)


@pytest.mark.parametrize("second", ["f -3 -2 -1", "  f 4 5 6", "f\t4 5 6"])
def test_obj_faces_as_other_programs_write_them(tmp_path, second):
    first = "f -3 -2 -1" if "-" in second else "f 1 2 3"
    text = f"v 0 0 0\nv 1 0 0\nv 0 1 0\n{first}\nv 0 0 1\nv 2 0 1\nv 0 2 1\n{second}\n"
    assert area(save(tmp_path / "a.obj", text)) == pytest.approx(2.5)


@pytest.mark.parametrize(
    ("node", "shown"),
    [("Switch { choice", 0), ("Switch { whichChoice 1 choice", 16), ("Switch { whichChoice 2 choice", 0),
     ("LOD { level", 4), ("Group { children", 20)],
)  # fmt: skip
def test_vrml_shows_only_the_chosen_child(tmp_path, node, shown):
    text = f"#VRML V2.0 utf8\n{face_set(U)}{node} [{face_set(SQUARE)}{face_set(2 * SQUARE)}] }}"
    assert area(save(tmp_path / "a.wrl", text)) == pytest.approx(5 + shown)


@pytest.mark.parametrize(("unit", "metres"), [("", 1), (MILLIMETRES, 0.001), ('<unit meter="0,0254"/>', 0.0254)])
def test_collada_is_read_in_its_unit(tmp_path, unit, metres):
    ((vertices, _),) = read_mesh(save(tmp_path / "a.dae", dae(SQUARE, unit, "<translate>5 0 0</translate>")))
    assert [*vertices.min(axis=0), *vertices.max(axis=0)] == pytest.approx(metres * np.array([5, -1, -1, 5, 1, 1]))


@pytest.mark.filterwarnings("error::modsearch.ModsearchWarning")
def test_collada_collides_as_a_link_and_as_an_obstacle(tmp_path):
    path = save(tmp_path / "plate.dae", dae(SQUARE * 50 + (100, 0, 0), MILLIMETRES))
    plated, rod = (lever(tmp_path, shape(s)) for s in ('<mesh filename="plate.dae"/>', '<box size="0.4 0.02 0.02"/>'))
    assert is_free(plated) and not is_free(plated, {"sphere": 0.01, "position": [0.1, 0.03, 0]})
    assert is_free(rod) and not is_free(rod, {"mesh": str(path)})


@pytest.mark.parametrize(
    ("points", "scale", "doubt"),
    [
        (SQUARE * 400, 1, "is 800 m across; if the file is in mm, give it `scale: 0.001`"),
        (SQUARE * 5 + 700, 1, "lies 705 m from its origin"),
        (SQUARE * 0.2, 0.001, "only 0.4 mm across; it may be in m already"),
        (SQUARE * 400, 0.001, None),
    ],
)
def test_an_absurd_scale_is_warned_of(tmp_path, recwarn, points, scale, doubt):
    mesh, goals = {"mesh": str(save(tmp_path / "a.obj", obj(points))), "scale": scale}, [{"position": [1, 0, 0]}]
    ms.make_task(goals=goals, obstacles=[mesh])
    ms.make_task(goals=goals, payload={"mass": 1, "shapes": mesh})
    lever(tmp_path, shape(f'<mesh filename="a.obj" scale="{scale} {scale} {scale}"/>'))
    ms.make_db(modules=[{"id": "foot", "inlet": "base", "outlet": "a", "shapes": mesh}])
    said = [str(warning.message) for warning in recwarn if "'a.obj'" in str(warning.message)]
    assert [doubt.partition("`")[0] in message for message in said] == ([True] * 4 if doubt else [])
    assert not doubt or doubt in said[0]


@pytest.mark.parametrize("name", ["post.glb", "post.dae"])
@pytest.mark.parametrize(("up", "top"), [(None, (0.1, 3, 0.2)), ("z", (0.1, 3, 0.2)), ("y", (0.1, 0.2, 3))])
def test_a_mesh_with_y_up_needs_to_be_told(tmp_path, recwarn, name, up, top):
    points = np.array([(0.1, 3, 0.2), (0, 0, -0.2), (0, 0, 0.2)])
    glb = trimesh.Trimesh(points, [(0, 1, 2)]).export(file_type="glb")
    path = save(tmp_path / name, glb if name.endswith("glb") else dae(points, "<up_axis>Y_UP</up_axis>"))
    task = ms.make_task(goals=[{"position": [1, 0, 0]}], obstacles=[{"mesh": str(path)} | ({"up": up} if up else {})])
    assert triangles(task.obstacles[0].shapes[0])[0].max(axis=0) == pytest.approx(top)
    assert any("add `up: y`" in str(warning.message) for warning in recwarn) == (up is None)


def compressed(extension):
    accessors = [{"componentType": 5126, "count": 3, "type": "VEC3"}]
    return json.dumps({
        "asset": {"version": "2.0"}, "extensionsRequired": [extension], "scenes": [{"nodes": [0]}],
        "nodes": [{"mesh": 0}], "meshes": [{"primitives": [{"attributes": {"POSITION": 0}}]}], "accessors": accessors,
    })  # fmt: skip


UNUSABLE = [
    ("a.stl", b"made by CAD".ljust(80, b"\0"), "no triangles"),
    ("a.stl", bytes(84), "no triangles"),
    ("a.stl", "solid a\nendsolid a\n", "no triangles"),
    ("a.obj", obj([(0, 0, 0), (1, 1, 1), (2, 2, 2)]), "no area"),
    ("a.wrl", WRITERS["a.wrl"]([(1, 1, 1)] * 3), "no area"),
    ("a.gltf", compressed("KHR_draco_mesh_compression"), "Draco"),
    ("a.gltf", compressed("EXT_meshopt_compression"), "EXT_meshopt_compression"),
    ("a.dae", dae(U).replace('url="#plate"', 'url="#gone"'), "cannot be read as DAE"),
    ("a.dae", dae(U * np.nan), "NaN"),
    ("a.step", "ISO-10303-21;", "not a mesh format"),
]


@pytest.mark.parametrize(("name", "content", "cause"), UNUSABLE, ids=range(len(UNUSABLE)))
@pytest.mark.filterwarnings("ignore::modsearch.ModsearchWarning")
def test_an_unusable_mesh_is_refused_as_an_obstacle_and_left_out_of_a_urdf(tmp_path, name, content, cause):
    path, solid = save(tmp_path / name, content), f'<mesh filename="{name}"/>'
    with pytest.warns(ms.ModsearchWarning, match=f"collision mesh '{name}' .*{cause}.*leave it out"):
        arm = lever(tmp_path, shape(solid) + shape(solid, role="visual"))
    assert is_free(arm)
    ms.export_assembly(arm, tmp_path / "out.urdf")
    with pytest.raises(ms.ModsearchError, match=f"{name}.*{cause}"):
        is_free(arm, {"mesh": str(path)})


@pytest.mark.parametrize(
    ("name", "content"), [UNUSABLE[0][:2], ("a.step", "ISO-10303-21;" * 1000)], ids=["stl", "step"]
)
def test_a_modules_unusable_drawing_is_left_out(tmp_path, name, content):
    module = {"id": "foot", "inlet": "base", "outlet": "a", "visuals": {"mesh": str(save(tmp_path / name, content))}}
    with pytest.warns(ms.ModsearchWarning, match=f"{name}.*left out of drawings"):
        assert not any(body.visuals for body in ms.make_db(modules=[module | {"mass": 1}])["foot"].bodies)
