import numpy as np
import pinocchio as pin
import pytest
import trimesh

import modsearch as ms
from modsearch.mechanics import posture_of


def link(name, extra=""):
    return f"""<link name="{name}"><inertial><origin xyz="0.1 0 0.05" rpy="0.3 0 1"/><mass value="1.5"/>
      <inertia ixx="0.03" iyy="0.02" izz="0.04" ixy="0.001" ixz="-0.002" iyz="0.003"/>
      </inertial>{extra}</link>"""


def joint(name, kind, parent, child, axis=""):
    return f"""<joint name="{name}" type="{kind}"><parent link="{parent}"/><child link="{child}"/>{axis}
      <origin xyz="0.2 0.1 0.3" rpy="0.4 1.5707963267948966 -1"/>
      <limit lower="-1" upper="2" effort="30" velocity="3"/></joint>"""


BOX = '<collision><origin xyz="0 0 1"/><geometry><box size="1 2 3"/></geometry></collision>'
# Out of order, with a fixed joint within the chain and a fixed side branch.
ARM = f"""<?xml version="1.0"?>
<robot name="test">
{joint("wrist", "revolute", "c", "d", '<axis xyz="0 0 -1"/>')}
{joint("spin", "continuous", "base", "a")}
{joint("bolt", "fixed", "a", "b")}
{joint("slide", "prismatic", "b", "c", '<axis xyz="0 0.6 0.8"/>')}
{joint("clip", "fixed", "c", "camera")}
{joint("flange", "fixed", "d", "tip")}
{link("tip", BOX)}{"".join(map(link, ["a", "b", "c", "d", "camera", "base"]))}
<transmission name="gear"><joint name="spin"/></transmission>
</robot>"""


def adding(*elements):
    return ARM.replace("</robot>", "".join(elements) + "</robot>")


@pytest.fixture
def load(tmp_path):
    def load(text, encoding="utf-8"):
        path = tmp_path / "kit" / "urdf" / "arm.urdf"
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(text, encoding)
        return ms.load_fixed_arm(path)

    return load


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_it_is_the_arm_that_pinocchio_reads(load, encoding):
    arm, q = load("\n" + ARM, encoding), (0.7, 0.2, -0.9)
    ours, theirs = posture_of(arm.to_pinocchio(), q), posture_of(pin.buildModelFromXML(ARM), q, "tip")
    for key in ("pose", "jacobian", "gravity_torque", "inertia", "upper"):
        np.testing.assert_allclose(getattr(ours, key), getattr(theirs, key), atol=1e-9)
    assert arm.mass == 10.5
    assert arm.chain.figures("upper").tolist() == [np.inf, 2, 2]
    (box,) = (shape for body in arm.chain.links[3].bodies for shape in body.shapes)
    assert (arm.chain.frames(q)[3] @ box.pose)[:, 3] == pytest.approx(theirs.pose @ [0, 0, 1, 1])


def test_tcp_wins_over_other_tips(load):
    text = adding(link("tcp"), joint("t", "fixed", "d", "tcp").replace("0.2 0.1", "0.5 0"))
    wanted = posture_of(pin.buildModelFromXML(text), np.zeros(3)).pose
    np.testing.assert_allclose(load(text).chain.frames(np.zeros(3))[-1], wanted, atol=1e-9)
    with pytest.warns(ms.ModsearchWarning, match="2 tips"):
        load(text.replace('"tcp"', '"lamp"'))


@pytest.mark.parametrize("name", ["package://kit/m/a.stl", "package://renamed/m/a.stl", "..\\m\\A.STL"])
def test_meshes_are_found(load, tmp_path, name):
    (tmp_path / "kit" / "m").mkdir(parents=True)
    trimesh.creation.box((100, 100, 100)).export(tmp_path / "kit" / "m" / "a.stl")
    arm = load(ARM.replace('<box size="1 2 3"/>', f'<mesh filename="{name}" scale="0.001 0.001 0.001"/>'))
    assert arm.chain.links[3].bodies[1].shapes[0].mesh.pieces[0].vertices.max() == pytest.approx(0.05)


@pytest.mark.parametrize(
    ("old", "new", "doubt"),
    [
        ('<box size="1 2 3"/>', '<mesh filename="gone.stl"/>', "'gone.stl' is missing; collision checks leave it"),
        ('effort="30"', 'effort="0"', "counts as unlimited"),
    ],
)
def test_what_is_left_out_is_said(load, old, new, doubt):
    with pytest.warns(ms.ModsearchWarning, match=doubt):
        assert load(ARM.replace(old, new)).dof == 3


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (adding(joint("back", "fixed", "tip", "base")), "closed loop"),
        (adding(joint("strut", "fixed", "a", "d")), "two parents"),
        (adding(link("stray")), "no joint connects"),
        (adding(link("a")), "link 'a': the name is repeated"),
        (adding("<xacro:arm/>"), "expand it first"),
        (ARM.replace('child link="camera"', 'child link="camra"'), "did you mean 'camera'"),
        (ARM.replace('"continuous"', '"floating"'), "'floating' is not read"),
        (ARM.replace("0 0 -1", "0 0 0"), "line 3: joint 'wrist': the axis has no length"),
        (ARM.replace('lower="-1"', 'lower="3"'), "the lower limit 3"),
        (ARM.replace('effort="30"', 'effort="-5"'), "<limit>: 'effort' must be at least 0"),
        (ARM.replace('"1.5"', '"1,5"'), "decimal points"),
        (ARM.replace('"1.5"', '"nan"'), "finite number"),
        (ARM[:-3], "not valid XML"),
        ('<!DOCTYPE r [<!ENTITY a "b">]><robot/>', "entities are not read"),
        ("", "empty"),
    ],
    ids=lambda value: value[:24],
)
def test_faults_are_named(load, text, cause):
    with pytest.raises(ms.ModsearchError, match=cause):
        load(text)


def test_it_can_stand_in_a_database_beside_modules(load, tmp_path):
    arm = load(ARM)
    both = ms.make_db(extends=["cobot", tmp_path / "kit" / "urdf" / "arm.urdf"])
    assert both.assemble(arm.module_ids).mass == arm.mass
    assert ms.Space(both, max_dof=3).size == ms.Space(ms.load_db("cobot"), max_dof=3).size + 1
