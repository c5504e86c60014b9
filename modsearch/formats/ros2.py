"""A ROS 2 description package: URDF with `ros2_control`, SRDF, joint limits, controllers and a launch file."""

import math
import re
from pathlib import Path
from typing import Any
from xml.etree.ElementTree import Element

import yaml

from modsearch.files.xml_text import add, document_text, number_text
from modsearch.formats.mesh_folder import MeshFolder
from modsearch.formats.srdf import GROUP, srdf_text
from modsearch.formats.staging import Staging
from modsearch.formats.urdf.writer import urdf_tree
from modsearch.robot.assembly import Assembly
from modsearch.robot.chain import Chain

# In `package.xml`, so that only such a package is ever written over.
MARK = "Exported by modsearch"
_NEEDS = ("controller_manager", "joint_state_broadcaster", "joint_trajectory_controller", "launch", "launch_ros")
_CMAKE = """\
cmake_minimum_required(VERSION 3.8)
project({package} NONE)

find_package(ament_cmake REQUIRED)
install(DIRECTORY {folders} DESTINATION share/${{PROJECT_NAME}})
ament_package()
"""
_LAUNCH = '''\
"""The arm on mock hardware, with a trajectory controller."""

from pathlib import Path

from ament_index_python.packages import get_package_share_directory
from launch import LaunchDescription
from launch_ros.actions import Node
from launch_ros.parameter_descriptions import ParameterValue


def generate_launch_description():
    share = Path(get_package_share_directory("{package}"))
    urdf = (share / "urdf" / "{robot}.urdf").read_text(encoding="utf-8")
    return LaunchDescription(
        [
            Node(
                package="robot_state_publisher",
                executable="robot_state_publisher",
                parameters=[{{"robot_description": ParameterValue(urdf, value_type=str)}}],
            ),
            Node(
                package="controller_manager",
                executable="ros2_control_node",
                parameters=[str(share / "config" / "ros2_controllers.yaml")],
                remappings=[("~/robot_description", "/robot_description")],
            ),
            Node(
                package="controller_manager",
                executable="spawner",
                arguments=["joint_state_broadcaster", "{group}_controller"],
            ),
        ]
    )
'''


def package_name(folder: Path) -> str:
    """The folder's name, as ROS allows it: lower-case letters, digits and single underscores, a letter first."""
    name = "_".join(re.findall("[a-z0-9]+", folder.resolve().name.lower()))
    return name if re.match("[a-z].", name) else f"arm_{name or 'description'}"


def package_files(assembly: Assembly, package: str, staging: Staging | None = None) -> dict[str, str | bytes]:
    """The content of each file, by its path in the package."""
    chain, robot = assembly.chain, package.removesuffix("_description")
    meshes = MeshFolder(Path(robot), package)
    urdf = urdf_tree(chain, robot, meshes, staging, in_world=True)
    _add_control(urdf, chain, staging)
    joints = [f"joint{number}" for number in range(1, chain.dof + 1)]
    files: dict[str, str | bytes] = {
        **meshes.files,
        f"urdf/{robot}.urdf": document_text(urdf),
        f"srdf/{robot}.srdf": srdf_text(assembly, robot, staging),
        "config/joint_limits.yaml": _yaml({"joint_limits": dict(zip(joints, _limits(chain), strict=True))}),
        "config/ros2_controllers.yaml": _yaml(_controllers(joints)),
        "launch/control.launch.py": _LAUNCH.format(package=package, robot=robot, group=GROUP),
    }
    folders = " ".join(sorted({name.partition("/")[0] for name in files}))
    cmake = _CMAKE.format(package=package, folders=folders)
    return {"package.xml": _manifest(assembly, package), "CMakeLists.txt": cmake, **files}


def _add_control(urdf: Element, chain: Chain, staging: Staging | None) -> None:
    control = add(urdf, "ros2_control", name=GROUP, type="system")
    add(add(control, "hardware"), "plugin").text = "mock_components/GenericSystem"
    for k, joint in enumerate(chain.joints):
        element = add(control, "joint", name=f"joint{k + 1}")
        command = add(element, "command_interface", name="position")
        for key, limit in (("min", joint.lower), ("max", joint.upper)):
            if math.isfinite(limit):
                add(command, "param", name=key).text = number_text(limit)
        start = staging.keyframes[0].q[k] if staging and staging.keyframes else min(max(0, joint.lower), joint.upper)
        add(add(element, "state_interface", name="position"), "param", name="initial_value").text = number_text(start)
        add(element, "state_interface", name="velocity")


def _limits(chain: Chain) -> list[dict[str, Any]]:
    """In the keys that MoveIt and `ros2_control` share. ROS refuses an integer where it expects a float."""
    found = []
    for joint in chain.joints:
        limits: dict[str, Any] = {"has_position_limits": math.isfinite(joint.upper - joint.lower)}
        if limits["has_position_limits"]:
            limits |= {"min_position": float(joint.lower), "max_position": float(joint.upper)}
        ratings = {"velocity": joint.max_speed, "acceleration": joint.max_acceleration, "effort": joint.peak_torque}
        for key, most in ratings.items():
            limits[f"has_{key}_limits"] = math.isfinite(most)
            limits |= {f"max_{key}": float(most)} if math.isfinite(most) else {}
        found.append(limits)
    return found


def _controllers(joints: list[str]) -> dict[str, Any]:
    name = f"{GROUP}_controller"
    parameters = {
        "controller_manager": {
            "update_rate": 100,
            "joint_state_broadcaster": {"type": "joint_state_broadcaster/JointStateBroadcaster"},
            name: {"type": "joint_trajectory_controller/JointTrajectoryController"},
        },
        name: {"joints": joints, "command_interfaces": ["position"], "state_interfaces": ["position", "velocity"]},
    }
    return {node: {"ros__parameters": values} for node, values in parameters.items()}


def _manifest(assembly: Assembly, package: str) -> str:
    root = add(None, "package", format="3")
    ids = add(None, "text", ids=", ".join(assembly.module_ids)).get("ids")
    for tag, text in (("name", package), ("version", "0.1.0"), ("description", f"{MARK}: {ids}")):
        add(root, tag).text = text
    # ROS requires both, and only the user knows them.
    add(root, "maintainer", email="nobody@example.com").text = "Not stated"
    add(root, "license").text = "Not stated"
    add(root, "buildtool_depend").text = "ament_cmake"
    for name in sorted(("ament_index_python", "robot_state_publisher", *_NEEDS)):
        add(root, "exec_depend").text = name
    add(add(root, "export"), "build_type").text = "ament_cmake"
    return document_text(root)


def _yaml(data: dict[str, Any]) -> str:
    return yaml.safe_dump(data, sort_keys=False)
