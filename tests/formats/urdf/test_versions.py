"""URDF 1.1 and 1.2, and the figures that files often leave out."""

import math

import numpy as np
import pytest
from scipy.spatial.transform import Rotation

import modsearch as ms
from modsearch.collision.scene import Cell, Scene
from modsearch.geometry.shapes import Shape
from tests.formats.urdf.robots import LIMIT, THREE, part, shape, write


def test_a_quaternion_turns_a_frame(tmp_path):
    turned = part("a", "base").replace('xyz="0.2 0 0"', 'xyz="0.2 0 0" quat_xyzw="1 2 3 4"')
    arm = ms.load_fixed_arm(write(tmp_path, turned, version="1.1"))
    np.testing.assert_allclose(arm.chain.frames([0])[-1, :3, :3], Rotation.from_quat([1, 2, 3, 4]).as_matrix())
    for old, new, cause in (("quat_", 'rpy="0 0 0" quat_', "not both"), ("1 2 3 4", "0 0 0 0", "must not be zero")):
        with pytest.raises(ms.ModsearchError, match=cause):
            ms.load_fixed_arm(write(tmp_path, turned.replace(old, new)))


@pytest.mark.filterwarnings("error")
def test_a_capsule_holds_the_points_near_its_axis(tmp_path):
    capsule = '<capsule radius="0.1" length="0.4"/>'
    body = shape(capsule) + shape(capsule, role="visual")
    arm = ms.load_fixed_arm(write(tmp_path, part("a", "base", xyz="0 0 0", body=body), version="1.1"))
    for point in np.random.default_rng(0).uniform(-1, 1, (200, 3)) * (0.12, 0.12, 0.35):
        probe = Shape("sphere", (0.001,))
        probe.pose[:3, 3] = point
        outside = math.hypot(*point[:2], max(abs(point[2]) - 0.2, 0)) > 0.101
        assert Scene(arm, Cell([("probe", [probe])])).free([0.0]) == outside


@pytest.mark.parametrize(
    ("given", "limit"), [('acceleration="4"', 4), ('acceleration="4" deceleration="3"', 3), ("", math.inf)]
)
@pytest.mark.filterwarnings("error")
def test_the_lower_of_acceleration_and_deceleration_binds(tmp_path, given, limit):
    path = write(tmp_path, part("a", "base", limit=LIMIT.replace("/>", f" {given}/>")), version="1.2")
    assert ms.load_fixed_arm(path).chain.joints[0].max_acceleration == limit


@pytest.mark.parametrize(
    ("limit", "doubt", "figures"),
    [
        (LIMIT + '<safety_controller soft_lower_limit="-1" soft_upper_limit="9"/>', "narrow", (-1, 3, 2)),
        (LIMIT + '<safety_controller soft_upper_limit="0"/>', "narrow", (-3, 0, 2)),
        (LIMIT + '<safety_controller soft_lower_limit="5" soft_upper_limit="6"/>', "are ignored", (-3, 3, 2)),
        (LIMIT + '<safety_controller soft_lower_limit="0" soft_upper_limit="0"/>', None, (-3, 3, 2)),
        (LIMIT + '<safety_controller k_velocity="10"/>', None, (-3, 3, 2)),
        (LIMIT.replace('"2"', '"0"'), "no velocity", (-3, 3, math.inf)),
        (LIMIT.replace("/>", ' jerk="80"/>'), "'jerk' is ignored", (-3, 3, 2)),
    ],
)
def test_limits_are_honoured_or_warned_of(tmp_path, recwarn, limit, doubt, figures):
    (joint,) = ms.load_fixed_arm(write(tmp_path, part("a", "base", limit=limit))).chain.joints
    assert (joint.lower, joint.upper, joint.max_speed) == figures
    assert [doubt in str(warning.message) for warning in recwarn] == ([True] if doubt else [])


def test_an_arm_without_masses_gets_a_caution(tmp_path):
    arm = ms.load_fixed_arm(write(tmp_path, THREE.replace('"0.4"', '"0"')))
    result = ms.evaluate(arm, ms.make_task(goals=[{"position": arm.chain.frames([1, 1, 1])[-1, :3, 3]}]))
    assert "no_mass" in [caution["kind"] for caution in result.to_dict()["cautions"]]


@pytest.mark.parametrize(
    ("name", "text", "what"),
    [
        ("leg.osim", '<?xml version="1.0"?>\n<!-- <a> -->\n<OpenSimDocument>\n\t<Model/></OpenSimDocument>', "OpenSim"),
        ("elbow.json", '{"header": {"ID": "1", "type": "joint"}, "bodies": [], "joints": []}', "CONCERT"),
        ("arm.xml", "<mujoco><worldbody/></mujoco>", "MuJoCo"),
        ("arm.sdf", "<sdf><model/></sdf>", "Gazebo"),
    ],
)
def test_a_file_of_another_tool_is_named_for_what_it_is(tmp_path, cli, name, text, what):
    (path := tmp_path / name).write_text(text)
    for command in (["evaluate", "shelf", "--assembly", path], ["count", path], ["check", path], ["search", path]):
        ran = cli(*command)
        assert ran.status and what in ran.out + ran.err and "not read" in ran.out + ran.err
