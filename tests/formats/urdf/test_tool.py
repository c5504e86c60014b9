import json

import numpy as np
import pytest

import modsearch as ms
from tests.formats.urdf.robots import THREE, ball, difference_from_pinocchio, part, write

pytestmark = pytest.mark.filterwarnings("ignore::modsearch.ModsearchWarning")
STROKE = '<limit lower="0" upper="0.8" effort="5" velocity="1"/>'


def fixed(name, parent="c", **keys):
    return part(name, parent, "fixed", **keys)


def finger(name, parent="c", **keys):
    return part(name, parent, **{"xyz": "0.1 0.02 0", "limit": STROKE, "body": ball(0.01)} | keys)


ENDS = {
    "a jaw beside a named frame": (fixed("graspFrame") + finger("x"), 3, "graspFrame"),
    "a jaw beside a bare frame": (fixed("p") + finger("x"), 3, "p"),
    "a jaw alone": (finger("moving_jaw"), 3, "c"),
    "a joint called gripper": (finger("x", joint="gripper"), 3, "c"),
    "a wrist that carries a fixed jaw": (
        part("Fixed_Jaw", "c", joint="Wrist_Roll") + finger("Moving_Jaw", "Fixed_Jaw"), 4, "Fixed_Jaw"
    ),
    "a gripper that turns": (
        part("g", "c", joint="gripper_joint") + finger("x", "g") + finger("y", "g"), 4, "g"
    ),
    "nameless fingers": (
        fixed("palm") + "".join(finger(n, "palm") + finger(n + n, n) for n in "xyz"), 3, "palm"
    ),
    "fixed fingers": (fixed("end_effector") + fixed("finger_1") + fixed("pad", "finger_1"), 3, "end_effector"),
    "fixed halves": (fixed("palm") + fixed("left", "palm") + fixed("right", "palm"), 3, "palm"),
    "a fixed gripper": (
        fixed("gripper_base") + "".join(fixed(f"gripper_{n}", "gripper_base", body=ball(0.01)) for n in "xy"),
        3, "gripper_base",
    ),
    "a camera": (fixed("nozzle") + fixed("camera", "c") + fixed("camera_optical", "camera"), 3, "nozzle"),
    "a sensor in line": (fixed("tool0") + fixed("ft_sensor", "tool0") + fixed("torch", "ft_sensor"), 3, "torch"),
    "a tcp beyond the flange": (fixed("tool0") + fixed("hand") + fixed("hand_tcp", "hand"), 3, "hand_tcp"),
    "tool0 before ee_link": (fixed("tool0") + fixed("ee_link"), 3, "tool0"),
    "a frame on a finger": (fixed("tool0") + finger("finger") + fixed("grasp", "finger"), 3, "tool0"),
    "a dock on the base": (fixed("tool_frame", "base") + fixed("tip"), 3, "tip"),
    "wheels": ("".join(part(n, "base", "continuous") for n in "wxyz") + fixed("tip"), 3, "tip"),
    "a side branch": (part("x", "a") + part("d", "c") + fixed("tip", "d"), 4, "tip"),
    "a last joint after a flange": (fixed("flange") + part("d", "flange") + fixed("tip", "d"), 4, "tip"),
}  # fmt: skip


@pytest.mark.parametrize("case", ENDS)
def test_the_tool_is_found_and_all_else_rides_along(tmp_path, case):
    end, dof, tool = ENDS[case]
    path = write(tmp_path, THREE, end)
    arm = ms.load_fixed_arm(path)
    assert (arm.dof, arm.modules[-1].name) == (dof, f"r: the tool is the link '{tool}'")
    assert arm.mass == pytest.approx(0.4 * path.read_text().count("<mass"))
    assert difference_from_pinocchio(arm, path, tool) < 1e-9


def test_a_robot_that_is_a_finger_keeps_its_joints(tmp_path):
    path = write(tmp_path, part("finger1", "base"), part("finger2", "finger1"), fixed("finger_tip", "finger2"))
    arm = ms.load_fixed_arm(path)
    assert arm.dof == 2 and difference_from_pinocchio(arm, path, "finger_tip") < 1e-9


def test_a_guess_is_stated_and_a_given_tool_is_not(tmp_path, recwarn):
    path = write(tmp_path, THREE, fixed("tool0"), finger("jaw"))
    assert ms.load_fixed_arm(path, tool="jaw").dof == 4
    assert not any("--tool" in str(warning.message) for warning in recwarn)
    with pytest.warns(ms.ModsearchWarning, match="'tool0' is taken as the tool, with 'to_jaw' held at rest"):
        ms.load_fixed_arm(path)


def test_fingers_rest_within_their_limits_and_keep_their_shapes(tmp_path):
    opened = STROKE.replace('"0"', '"0.3"')
    mimic = STROKE + '<mimic joint="to_x" multiplier="-0.1" offset="0.01"/>'
    path = write(tmp_path, THREE, fixed("tcp"), finger("x", limit=opened), finger("y", kind="prismatic", limit=mimic))
    arm = ms.load_fixed_arm(path)
    assert difference_from_pinocchio(arm, path, "tcp", {"to_x": 0.3, "to_y": -0.02}) < 1e-9
    centres = [(arm.chain.frames([0, 0, 0])[3] @ s.pose)[:3, 3] for b in arm.chain.links[3].bodies for s in b.shapes]
    np.testing.assert_allclose(centres, [(0.7, 0.02, 0), (0.7, 0, 0)], atol=1e-12)


def test_the_root_is_mounted_at_the_base(tmp_path):
    path = write(tmp_path, THREE.replace("revolute", "floating", 1), fixed("tip"), fixed("mast", "base"))
    with pytest.raises(ms.ModsearchError, match="give --root a"):
        ms.load_fixed_arm(path)
    arm = ms.load_fixed_arm(path, root="a")
    assert (arm.dof, arm.mass) == (2, 1.6)
    assert arm.chain.frames([0, 0])[-1, :3, 3] == pytest.approx([0.6, 0, 0])


@pytest.mark.parametrize(
    ("keys", "cause"),
    [
        ({"tool": "tipp"}, "no link 'tipp' to be the tool; did you mean 'tip'"),
        ({"root": "bass"}, "no link 'bass' to be the root"),
        ({"root": "b", "tool": "a"}, "does not hang on the root"),
        ({"tool": 3}, "a link's name"),
        ({"srdf": "none.srdf"}, "no such file"),
    ],
)
def test_bad_choices_are_refused(tmp_path, keys, cause):
    with pytest.raises(ms.ModsearchError, match=cause):
        ms.load_fixed_arm(write(tmp_path, THREE, fixed("tip")), **keys)


def test_an_srdf_chooses_between_two_arms(tmp_path):
    path = write(tmp_path, THREE, part("x", "base"), part("y", "x"), fixed("z", "y"))
    (tmp_path / "r.srdf").write_text('<robot><group name="g"><chain base_link="base" tip_link="z"/></group></robot>')
    assert ms.load_fixed_arm(path).dof == 3
    assert difference_from_pinocchio(ms.load_fixed_arm(path, srdf=tmp_path / "r.srdf"), path, "z") < 1e-9


def test_the_command_line_takes_the_choices_and_names_the_tool(tmp_path, cli):
    path, task = write(tmp_path, THREE, fixed("tip")), tmp_path / "task.yaml"
    task.write_text("modules: hebi\ngoals: [{position: [0.4, 0, 0]}]")
    ran = cli("evaluate", task, "--assembly", path, "--root", "a", "--tool", "c", "--json")
    assert json.loads(ran.out)["feasible"]
    assert "the tool is the link 'c', after 2 joints" in ran.err
    assert "the tool is the link 'tip', after 3 joints" in cli("analyze", task, "--assembly", path).err
    assert "for a URDF file" in cli("evaluate", task, "--assembly", "X-base,X5-4,X-tool", "--tool", "c").err
