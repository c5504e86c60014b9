import math
from functools import partial

import numpy as np
import pytest

import modsearch as ms
from tests.hebi_model import GRAVITY, assert_same_statics, hebi_model, hebi_statics, pinocchio_statics
from tests.shared_data import shared

JOINT = '<actuator type="X5-4"/>'


def write(folder, elements, name="arm.hrdf", root=""):
    (folder / name).parent.mkdir(exist_ok=True)
    (folder / name).write_text(f'<robot version="1.6.0" {root}>\n{elements}\n</robot>', encoding="utf-8")
    return folder / name


def check(path):
    arm, model = ms.load_hrdf(path), hebi_model(path)
    assert arm.mass == pytest.approx(sum(model.masses), abs=1e-6)
    assert_same_statics(arm, partial(hebi_statics, model))
    assert all(before.mates(after) for before, after in zip(arm.modules, arm.modules[1:], strict=False))
    assert len(set(arm.modules)) == len(set(arm.module_ids))
    return arm, model


@pytest.mark.filterwarnings("error::modsearch.ModsearchWarning")
def test_every_serial_kit_matches_hebi_py():
    paths = [path for path in shared("data/hebi").rglob("*.hrdf") if path.name != "Daisy.hrdf"]
    assert len(paths) == 30
    for path in paths:
        arm, model = check(path)
        assert arm.chain.figures("peak_torque") == pytest.approx(model.max_efforts)
        assert arm.chain.figures("max_speed") == pytest.approx(model.max_speeds)


def test_a_kit_of_catalogue_parts_has_their_ids():
    arm = ms.load_hrdf(shared("data/hebi/config/arms/hrdf/A-2085-03.hrdf"))
    assert arm.module_ids == ("X-base", "X5-4", "X5HeavyRightOutside", "X5-9", "X5-tube-325-180", "X5-4", "X-tool")


def test_a_branched_robot_is_refused():
    with pytest.raises(ms.ModsearchError, match=r"Daisy.hrdf, line 13: .* branches"):
        ms.load_hrdf(shared("data/hebi/config/daisy/hrdf/Daisy.hrdf"))


@pytest.mark.parametrize(
    ("link", "before", "after"),
    [("X5", "X8-9", "X5-1"), ("R8", "T8-9", "R8-3"), ("R25", "R25-8", "T25-8"), ("R25-R8", "T25-40", "T5-1")],
)
def test_every_link_matches_hebi_py(tmp_path, link, before, after):
    for inlet in ("RightAngle", "Inline"):
        for outlet in ("RightAngle", "Inline")[: 1 if link == "R25-R8" else 2]:
            tube = f'<link type="{link}" extension="0.4" twist="-1.1" input="{inlet}" output="{outlet}"/>'
            check(write(tmp_path, f'<actuator type="{before}"/>{tube}<actuator type="{after}"/><end-effector/>'))


@pytest.mark.parametrize("side", [1, -1])
def test_a_twist_moves_the_flange_and_the_shapes_behind_it(tmp_path, side):
    arm = ms.load_hrdf(write(tmp_path, f'<link type="X5" extension="0.3" twist="{side}*pi/2"/>{JOINT}'))
    tube, housing = arm.chain.links[0].parts[1:]
    assert housing.pose[:3, 3] == pytest.approx([0.3, -0.02 * side, 0.02])
    assert tube.bodies[0].shapes[0].pose[:3, 3] == pytest.approx([0.15, 0, 0.02])
    assert housing.bodies[0].shapes[0].pose[1, 3] == pytest.approx(-side * (0.02 + 0.03105 / 2))


def test_overrides_joints_includes_and_the_roots_pose(tmp_path):
    write(tmp_path, '<joint axis="ry"/><include path="tube.hrdf"/>', "pièces/wrist.hrdf", root='trans="9 9 9"')
    write(tmp_path, '<link type="X5" extension="(1+2)/10" twist="1" mass_offset="0.5"/>', "pièces/tube.hrdf")
    elements = """
        <joint axis="tx"/>
        <actuator type="X8-9" mass="2" com_trans="0.1 0.2 0.3" tag="shoulder"/>
        <bracket type="X5LightLeft" com_trans_offset="0 0 0.1"/>
        <actuator type="X8-9" mass="1"/>
        <include path="pièces/wrist.hrdf"/>
        <joint axis="rx"/>
        <rigid-body mass="1" com_trans="0 0.1 0" com_rot="Rz(1)" ixx="1" iyy="2" izz="2.5">
          <output trans="0.1 0 0" rot="0 -1 0 1 0 0 0 0 1">
            <end-effector type="X5Parallel" output_rot="Rx(pi/4) * Rz(-(1)*2)" output_trans="0 0.1 0"/>
          </output>
        </rigid-body>"""
    arm, _ = check(write(tmp_path, elements, root='rot="Rx(0.5)" trans="1 2 3"'))
    turned = np.array([math.cos(1), math.sin(1), 0])
    assert arm.modules[-2].bodies[0].inertia @ turned == pytest.approx(turned)


@pytest.mark.parametrize("axis", ["-rx", "-ry", "-rz", "-tx", "-ty", "-tz"])
def test_a_reversed_joint(tmp_path, axis):
    path = write(tmp_path, f'<joint axis="{axis}"/><end-effector mass="1" com_trans="1 2 3" output_trans="1 2 3"/>')
    model, q = hebi_model(path), np.array([0.5])
    # hebi-py's own gravity torque ignores the reversal, so this takes the slope of its potential energy.
    moved = model.get_end_effector(q + 1e-5) - model.get_end_effector(q - 1e-5)
    pose, torque = pinocchio_statics(ms.load_hrdf(path).to_pinocchio(), q)
    assert pose == pytest.approx(model.get_end_effector(q))
    assert torque == pytest.approx([-GRAVITY @ moved[:3, 3] / 2e-5])


def test_a_geared_joint_is_read_at_its_output(tmp_path):
    path = write(tmp_path, '<joint axis="rz" gear_ratio="-4"/><end-effector output_trans="1 0 0"/>')
    with pytest.warns(ms.ModsearchWarning, match="after the gear"):
        arm = ms.load_hrdf(path)
    assert arm.chain.frames([0.5])[-1] == pytest.approx(hebi_model(path).get_end_effector(np.array([2.0])))


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "cp1252"])
def test_as_people_save_it(tmp_path, encoding):
    write(tmp_path, JOINT, "sub/joint.hrdf")
    text = '\n<?xml version="1.0" encoding="UTF-8"?>\r\n<!-- é -->\r\n<robot xmlns:xsi="x">\r\n'
    text += '<include path="sub\\joint.hrdf"/><link type="x5" extension=" 325e-3" twist="pi" input="RIGHTANGLE"/>'
    (tmp_path / "arm.hrdf").write_bytes(f"{text}</robot>".encode(encoding))
    assert ms.load_hrdf(tmp_path / "arm.hrdf").module_ids[1:3] == ("X5-4", "X5-tube-325-180")


@pytest.mark.parametrize(
    ("elements", "said"),
    [
        (JOINT * 2, "does not bolt"),
        ('<rigid-body mass="1" mesh_path="https://localhost/a.obj"/>', "never downloaded"),
        ('<rigid-body mass="1" mesh_path="a.obj"/>', "is missing"),
    ],
)
def test_what_is_doubtful_warns(tmp_path, elements, said):
    with pytest.warns(ms.ModsearchWarning, match=said):
        ms.load_hrdf(write(tmp_path, elements))


@pytest.mark.parametrize(
    ("elements", "cause"),
    [
        ('<actuater type="X5-4"/>', "did you mean 'actuator'"),
        ('<actuator type="X5-44"/>', "did you mean 'X5-4'"),
        ('<actuator type="X5-4" mas="1"/>', "did you mean 'mass'"),
        ('<actuator type="X5-4" mass="1" mass_offset="1"/>', "not both"),
        ('<actuator type="X5-4" mass_offset="-1"/>', "negative"),
        ('<actuator type="X5-4">', "not valid XML"),
        ('<link type="X5" extension="0.3"/>', "'twist' is missing"),
        ('<link type="X5" extension="1/0" twist="0"/>', "divides by zero"),
        ('<link type="X5" extension="0,3" twist="0"/>', "decimal comma"),
        ('<link type="X5" extension="-1" twist="0"/>', "positive"),
        ('<link type="X5" extension="1" twist="2 pi"/>', "unexpected"),
        ('<link type="X5" extension="1" twist="9**9**9"/>', "unexpected"),
        ('<link type="X5" extension="1" twist="__import__(\'os\').getpid()"/>', "not a number"),
        ('<rigid-body mass="1" output_rot="1 0 0 0 2 0 0 0 1"/>', "not a rotation"),
        ('<rigid-body mass="1" output_rot="Rw(1)"/>', "is not Rx"),
        ('<rigid-body mass="1" output_trans="1 0"/>', "3 numbers"),
        (f'<rigid-body mass="1"><output>{JOINT}</output></rigid-body>{JOINT}', "branches"),
        (f"<end-effector/>{JOINT}", "nothing can follow"),
        ('<joint axis="rz" tag="a"/>' * 2, "repeated"),
        ('<include path="arm.hrdf"/>', "includes itself"),
        ('<include path="absent.hrdf"/>', "is missing"),
        ('<include path="C:\\arm.hrdf"/>', "relative"),
        ('<joint axis="rz"/>' * 501, "at most 500"),
        ('<rigid-body mass="1"><output>' * 2000, "nest deeper"),
        ("", "no elements"),
    ],
    ids=lambda text: text[:40],
)
def test_bad_input_names_file_line_and_cause(tmp_path, elements, cause):
    with pytest.raises(ms.ModsearchError, match=r"arm\.hrdf, line [123]") as raised:
        ms.load_hrdf(write(tmp_path, elements))
    assert cause in str(raised.value)


def test_a_branch_across_an_include_is_refused(tmp_path):
    write(tmp_path, f'<rigid-body mass="1"><output>{JOINT}</output></rigid-body>', "limb.hrdf")
    with pytest.raises(ms.ModsearchError, match="branches"):
        ms.load_hrdf(write(tmp_path, f'<include path="limb.hrdf"/>{JOINT}'))


def test_entities_and_includes_that_multiply_are_refused(tmp_path):
    (tmp_path / "bomb.hrdf").write_text('<!DOCTYPE r [<!ENTITY a "aa"><!ENTITY b "&a;&a;">]><robot description="&b;"/>')
    with pytest.raises(ms.ModsearchError, match="entities"):
        ms.load_hrdf(tmp_path / "bomb.hrdf")
    write(tmp_path, "", "0.hrdf")
    for level in range(1, 20):
        write(tmp_path, f'<include path="{level - 1}.hrdf"/>' * 9, f"{level}.hrdf")
    with pytest.raises(ms.ModsearchError, match="at most 64 includes"):
        ms.load_hrdf(tmp_path / "19.hrdf")


@pytest.mark.parametrize(
    "side",
    [
        "<output/>",
        '<output trans="0 0.1 0" rot="Rx(1)"><rigid-body mass="0.3" com_trans="0 0 0.2" output_trans="0.1 0 0"/>'
        '<rigid-body mass="0.4"><output/><output trans="0 0 0.3"><rigid-body mass="0.7"/></output></rigid-body>'
        "</output>",
        '<output rot="Ry(1)"><bracket type="X5LightLeft"/></output>',
    ],
)
@pytest.mark.parametrize("order", [1, -1])
def test_side_outputs_without_joints_ride_along(tmp_path, side, order):
    outputs = "".join([side, f'<output trans="0.25 0 0">{JOINT}<end-effector/></output>'][::order])
    arm, _ = check(write(tmp_path, f'{JOINT}<rigid-body mass="0.6">{outputs}</rigid-body>', root='rot="Rx(0.7)"'))
    assert arm.dof == 2


@pytest.mark.parametrize("name", ["cover.step", "cover.stl", "cover.ply"])
def test_a_drawing_that_cannot_be_read_only_warns(tmp_path, name):
    (tmp_path / name).write_text("ISO-10303-21;")
    with pytest.warns(ms.ModsearchWarning, match=f"{name}.*the body has no shape"):
        arm = ms.load_hrdf(write(tmp_path, f'{JOINT}<rigid-body mass="1" output_trans="0.2 0 0" mesh_path="{name}"/>'))
    assert ms.evaluate(arm, ms.make_task(goals=[{"position": arm.chain.frames([1])[-1, :3, 3]}])).feasible
