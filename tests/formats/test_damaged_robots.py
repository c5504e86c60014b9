"""However a robot's file or a mesh is damaged, reading it gives a result or a `ModsearchError`."""

import re
from contextlib import suppress

import numpy as np
import pytest
import trimesh
from hypothesis import given, settings
from hypothesis import strategies as st

import modsearch as ms
from modsearch.collision.scene import Cell, Scene
from modsearch.geometry.mesh_files import read_mesh
from tests.formats.urdf.robots import LIMIT, ball, part, robot, shape
from tests.geometry.cad_files import WRITERS, U, dae, face_set, save

pytestmark = pytest.mark.filterwarnings("ignore::modsearch.ModsearchWarning", "error::RuntimeWarning")
EXAMPLES = 60

URDF = robot(
    part("a", "base", "continuous", body=shape('<capsule radius="0.05" length="0.1"/>')),
    part("b", "a", "prismatic", limit=LIMIT + '<safety_controller soft_lower_limit="0" soft_upper_limit="1"/>'),
    part("c", "b", limit=LIMIT.replace("/>", ' acceleration="3"/>'), body=ball(0.1)),
    part("ee_link", "c", "fixed", body=shape('<mesh filename="a.dae" scale="0.1 0.1 0.1"/>')),
    part("finger", "c").replace('xyz="0.2 0 0"', 'quat_xyzw="0 0 1 1"'),
    part("d", "c", limit=LIMIT + '<mimic joint="to_finger" multiplier="2" offset="0.1"/>'),
    version="1.2",
)
SRDF = """<robot name="r"><group name="g"><chain base_link="base" tip_link="c"/></group>
<end_effector name="e" parent_link="ee_link"/><disable_default_collisions link="a"/>
<enable_collisions link1="a" link2="c"/><disable_collisions link1="b" link2="d"/></robot>"""
HRDF = """<robot version="1.6.0"><actuator type="X5-4"/><rigid-body mass="1" mesh_path="a.dae"><output/>
<output trans="0 0.1 0"><rigid-body mass="1"/><bracket type="X5LightLeft"/></output>
<output rot="Rx(1)"><joint axis="rz"/><end-effector/></output></rigid-body></robot>"""
GLTF = trimesh.Scene(trimesh.creation.box()).export(file_type="gltf", embed_buffers=True)["model.gltf"]
MESHES = {name: writer(U) for name, writer in WRITERS.items()} | {
    "b.wrl": f"#VRML V2.0 utf8\nSwitch {{ whichChoice 0 choice [ LOD {{ level [{face_set(U)}] }} ] }}",
    "b.dae": dae(U, '<unit meter="0.01"/>', "<scale>1 -1 2</scale><rotate>0 0 1 90</rotate>"),
    "a.gltf": GLTF,
    "a.glb": trimesh.creation.box().export(file_type="glb"),
    "a.stl": trimesh.creation.box().export(file_type="stl"),
    "b.stl": trimesh.creation.box().export(file_type="stl_ascii"),
}
ODD = [b"", b"0", b"-1", b"0.5", b"99", b"1e30", b"-1e30", b"1e-320", b"1e308", b"nan", b"inf", b"-inf", b"\xff\0"]
ODD += [b"fixed", b"floating", b"tcp"]


@st.composite
def damaged(draw, content):
    """The content with a few words replaced, or elements dropped or repeated, or its end cut off."""
    data = content if isinstance(content, bytes) else content.encode()
    for _ in range(draw(st.integers(1, 3))):
        how = draw(st.sampled_from(["number", "number", "value", "word", "element", "end"]))
        pattern = {"number": rb"-?\d[\d.]*", "value": rb'(?<==")[^"]*', "element": rb"<[^<>]*/>|[^<>\n]*\n"}
        if not (found := list(re.finditer(pattern.get(how, rb"[\w.-]+"), data))):
            break
        match, other = draw(st.sampled_from(found)), draw(st.sampled_from(found))
        new = draw(st.sampled_from([b"", match[0] * 2, other[0]] if how == "element" else [*ODD, *[other[0]] * 5]))
        data = data[: match.start()] + (b"" if how == "end" else new + data[match.end() :])
    return data


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("robots")
    save(folder / "a.dae", dae(U))
    return folder


def use(arm):
    assert np.isfinite(arm.chain.frames(np.zeros(arm.dof))).all()
    Scene(arm, Cell()).free(np.zeros(arm.dof))


@settings(max_examples=2 * EXAMPLES)
@given(data=damaged(URDF), tool=st.sampled_from([None, None, "d", "base"]), root=st.sampled_from([None, None, "c"]))
def test_urdf(folder, data, tool, root):
    with suppress(ms.ModsearchError):
        use(ms.load_fixed_arm(save(folder / "arm.urdf", data), tool=tool, root=root))


@settings(max_examples=EXAMPLES // 2)
@given(data=damaged(SRDF))
def test_srdf(folder, data):
    with suppress(ms.ModsearchError):
        use(ms.load_fixed_arm(save(folder / "arm.urdf", URDF), srdf=save(folder / "arm.srdf", data)))


@settings(max_examples=EXAMPLES)
@given(data=damaged(HRDF))
def test_hrdf(folder, data):
    with suppress(ms.ModsearchError):
        use(ms.load_hrdf(save(folder / "arm.hrdf", data)))


@pytest.mark.parametrize("name", MESHES)
@settings(max_examples=EXAMPLES // 2)
@given(data=st.data())
def test_meshes(folder, name, data):
    assert read_mesh(save(folder / f"whole-{name}", MESHES[name]))
    with suppress(ms.ModsearchError):
        pieces = read_mesh(save(folder / f"damaged-{name}", data.draw(damaged(MESHES[name]))))
        assert 0 < sum(trimesh.Trimesh(*piece, process=False).area for piece in pieces) < np.inf
