"""MuJoCo's MJCF, with bodies `base_link`, `link1`…, joints and motors `joint1`…, and the site `tcp`."""

import math
from collections.abc import Callable
from pathlib import PurePosixPath
from xml.etree.ElementTree import Element

from modsearch.arrays import Array
from modsearch.files.xml_text import Value, add, document_text, without_noise
from modsearch.formats.mesh_folder import MeshFolder
from modsearch.formats.repairs import Inertial, finite_range, is_unlimited, link_name, possible_inertial
from modsearch.geometry.poses import make_pose
from modsearch.geometry.shapes import Shape
from modsearch.robot.chain import Chain
from modsearch.robot.parts import Joint

# MuJoCo takes no range or size of zero.
_LEAST_WIDTH = 1e-9
# MuJoCo's viewer shows group 2 and hides group 3.
DRAWN: dict[str, Value] = {"group": 2}
DRAWN_ONLY: dict[str, Value] = {"group": 2, "contype": 0, "conaffinity": 0}
HIDDEN: dict[str, Value] = {"group": 3}


def mjcf_text(chain: Chain, name: str, meshes: MeshFolder) -> str:
    """The chain in its base's own frame. Its meshes go into `meshes`."""
    root = add(None, "mujoco", model=name)
    add(root, "compiler", angle="radian", autolimits="true", inertiafromgeom="false")
    assets = add(root, "asset")
    add_links(add(root, "worldbody"), chain, lambda body, _, shape, role: add_geoms(body, shape, meshes, role))
    add_meshes(assets, meshes)
    if chain.dof:
        # MuJoCo exempts neighbouring bodies from contact, unless one of them is fixed to the world.
        add(add(root, "contact"), "exclude", body1=link_name(0), body2=link_name(1))
    motors = add(root, "actuator")
    for number, joint in enumerate(chain.joints, 1):
        most = max(joint.peak_torque, _LEAST_WIDTH)
        limits = (-most, most) if math.isfinite(most) else None
        add(motors, "motor", name=f"joint{number}", joint=f"joint{number}", ctrlrange=limits)
    return document_text(root)


def add_links(
    world: Element, chain: Chain, add_shape: Callable[[Element, int, Shape, dict[str, Value]], None]
) -> list[Element]:
    """Add a body for each link, and return them. `add_shape` gets a body, its number, a shape and its role."""
    bodies = [body := add(world, "body", name=link_name(0))]
    for number, link in enumerate(chain.links):
        if number:
            bodies.append(body := add(body, "body", name=link_name(number), **placed(chain.links[number - 1].end)))
            _add_joint(body, chain.joints[number - 1], f"joint{number}")
        if inertial := possible_inertial(chain, number):
            add_inertial(body, inertial)
        for part in link.bodies:
            for shape in part.shapes:
                add_shape(body, number, shape, HIDDEN if part.visuals else DRAWN)
            for shape in part.visuals:
                add_shape(body, number, shape, DRAWN_ONLY)
    add(body, "site", name="tcp", **placed(chain.links[-1].end))
    return bodies


def add_inertial(body: Element, inertial: Inertial) -> None:
    """Give a body its mass."""
    principal = placed(make_pose(inertial.com, inertial.axes))
    add(body, "inertial", **principal, mass=inertial.mass, diaginertia=inertial.moments)


def add_meshes(assets: Element, meshes: MeshFolder) -> None:
    """Declare every file that the geoms have put into `meshes`."""
    for file in meshes.files:
        # A shell has an inertia whether or not the mesh is closed; the bodies do not use it.
        add(assets, "mesh", name=PurePosixPath(file).stem, file=file, inertia="shell")


def _add_joint(body: Element, joint: Joint, name: str) -> None:
    limits = None
    if not is_unlimited(joint):
        lower, upper = finite_range(joint, name)
        limits = lower, max(upper, lower + _LEAST_WIDTH)
    add(
        body,
        "joint",
        name=name,
        type="hinge" if joint.type == "revolute" else "slide",
        axis=(0, 0, 1),
        range=limits,
        armature=joint.gear_ratio**2 * joint.motor_inertia or None,
        damping=joint.viscous_friction or None,
        frictionloss=joint.coulomb_friction or None,
    )


def add_geoms(body: Element, shape: Shape, meshes: MeshFolder, role: dict[str, Value]) -> None:
    """Add a shape, with the attributes in `role`."""
    if shape.mesh is not None:
        for file in meshes.names(shape.mesh):
            add(body, "geom", type="mesh", mesh=PurePosixPath(file).stem, **placed(shape.pose), **role)
        return
    radii = 0 if shape.kind == "box" else 1
    halves = [*shape.size[:radii], *(length / 2 for length in shape.size[radii:])]
    size = [max(half, _LEAST_WIDTH) for half in halves]
    add(body, "geom", type=shape.kind, size=size, **placed(shape.pose), **role)


def placed(pose: Array) -> dict[str, Value]:
    """A pose (4, 4) as attributes."""
    from scipy.spatial.transform import Rotation

    x, y, z, w = Rotation.from_matrix(pose[:3, :3]).as_quat()
    return {"pos": without_noise(pose[:3, 3]), "quat": without_noise((w, x, y, z))}
