"""The module that one HRDF element describes. HEBI's parts take their figures from the `hebi` database.

An HRDF element's input frame is its module's frame.
"""

import math
from dataclasses import replace
from functools import cache

import numpy as np

from modsearch.arrays import Array
from modsearch.errors import warn
from modsearch.formats.hrdf.elements import INERTIA_KEYS, Element
from modsearch.formats.load_database import load_db
from modsearch.formats.native.shape_records import MeshFiles, MissingMesh
from modsearch.geometry.inertia import inertia_fault, mass_properties
from modsearch.geometry.mesh_doubts import PART_SIZES, scale_doubt
from modsearch.geometry.poses import FLIP, make_pose, rotation_from_rpy, rotation_with_z
from modsearch.geometry.shapes import Shape
from modsearch.robot.database import Database
from modsearch.robot.module import Module
from modsearch.robot.parts import Body, Connector, Joint

# The type of connector that mates with any.
ANY_FACE = "hrdf"
INERTIA_INDICES = dict(zip(INERTIA_KEYS, ((0, 0), (1, 1), (2, 2), (0, 1), (0, 2), (1, 2)), strict=True))

# From hebi-py 2.16.1: a tube's kg per m, and the kg of its two ends by whether input and output are inline.
_SMALL_TUBE = 0.4, ((0.199, 0.212), (0.214, 0.227))
_LARGE_TUBE = 0.56, ((0.525, 0.637), (0.526, 0.638))
_TUBE_MASSES = {"X5": _SMALL_TUBE, "R8": _SMALL_TUBE, "R25": _LARGE_TUBE, "R25-R8": _LARGE_TUBE}
_ENDS = ["RightAngle", "Inline"]
_TUBE_SHORTENING = 0.0254  # m; hebi_description draws a tube this much shorter than its extension
_AXES = [f"{sign}{kind}{axis}" for sign in ("", "-") for kind in "rt" for axis in "xyz"]
_MASS_KEYS = ("mass", "mass_offset", "com_trans", "com_trans_offset", "com_rot", *INERTIA_KEYS)


@cache
def catalogue() -> Database:
    """The `hebi` database."""
    return load_db("hebi")


def element_module(element: Element) -> Module:
    """The catalogue's own module if the element is one, unchanged; else a new one."""
    if element.tag == "joint":
        return _joint(element)
    if element.tag == "rigid-body":
        module = plain_module("rigid-body", element.pose("output_"))
        return _with_sides(_with_mass(replace(module, bodies=(Body("body", shapes=_mesh(element)),)), element), element)
    module = _link(element) if element.tag == "link" else _catalogue_part(element)
    changed = module
    if element.tag == "end-effector":
        pose = module.outlet.pose.copy()
        if "output_trans" in element.attributes:
            pose[:3, 3] = element.translation("output_trans")
        pose[:3, :3] = element.rotation("output_rot")
        if not np.array_equal(pose, module.outlet.pose):
            changed = replace(module, outlet=replace(module.outlet, pose=pose))
    if any(key in element.attributes for key in _MASS_KEYS):
        changed = _with_mass(changed, element)
    return module if changed is module else replace(changed, id=f"{module.id}-custom")


def plain_module(id_: str, output: Array, inlet: str = ANY_FACE, outlet: str = ANY_FACE) -> Module:
    """A massless module that leads to the pose `output` (4, 4)."""
    return Module(id_, Connector(inlet, "female", FLIP), Connector(outlet, "male", output))


def _of_element(tag: str) -> list[tuple[dict[str, str], Module]]:
    return [(dict(module.hrdf), module) for module in catalogue() if ("element", tag) in module.hrdf]


def _catalogue_part(element: Element) -> Module:
    by_type = {given["type"]: module for given, module in _of_element(element.tag)}
    type_ = element.word("type", list(by_type), "Custom" if element.tag == "end-effector" else "")
    if type_ == "Custom":
        return replace(plain_module("tool", np.eye(4), outlet="eef"), hrdf=by_type[type_].hrdf)
    return by_type[type_]


def _link(element: Element) -> Module:
    type_ = element.word("type", list(_TUBE_MASSES))
    ends = {key: element.word(key, _ENDS, _ENDS[0]) for key in ("input", "output")}
    inline_in, inline_out = (end == "Inline" for end in ends.values())
    length, twist = element.number("extension"), element.number("twist")
    if length <= 0:
        element.fail("extension", f"must be positive, not {length:g}")
    if inline_out and type_ == "R25-R8":
        element.fail("output", "an R25-R8 link has no Inline output")
    tubes = [(given, module) for given, module in _of_element("link") if given["type"] == type_]
    for given, module in tubes:
        turn = math.remainder(float(given["twist"]) - twist, math.tau)
        same_ends = all(given.get(key, _ENDS[0]) == end for key, end in ends.items())
        if same_ends and max(abs(float(given["extension"]) - length), abs(turn)) < 1e-9:
            return module
    right_angled = [(given, module) for given, module in tubes if given.keys().isdisjoint(ends)]
    _, nearest = min(right_angled, key=lambda tube: abs(float(tube[0]["extension"]) - length))
    (beam,) = nearest.bodies[0].beams
    rise = beam.start[2]
    # The tube runs along z of `along`.
    along = np.eye(4) if inline_in else make_pose((0, 0, rise), rotation_from_rpy((0, math.pi / 2, 0)))
    output = along @ make_pose((0, 0, length), rotation_from_rpy((0, 0, twist)))
    if not inline_out:
        output = output @ make_pose((-rise, 0, 0), rotation_from_rpy((0, -math.pi / 2, 0)))
    middle = along @ make_pose((0, 0, length / 2))
    tube = Shape("cylinder", (beam.diameter / 2, max(length - _TUBE_SHORTENING, length / 2)), middle)
    per_metre, end_masses = _TUBE_MASSES[type_]
    mass = end_masses[inline_in][inline_out] + per_metre * length
    beam = replace(beam, start=along[:3, 3], end=along[:3, 3] + length * along[:3, 2])
    body = Body("body", 0, mass, *mass_properties((tube,), mass), shapes=(tube,), beams=(beam,))
    inline = {key: end for key, end in ends.items() if end == "Inline"}
    sizes = f"{length * 1000:g}", f"{math.degrees(twist) % 360:g}"
    return replace(
        nearest,
        id="-".join((type_, "tube", *sizes, *(f"inline-{key[:-3]}" for key in inline))),
        name=", ".join((f"{type_} tube, {sizes[0]} mm, twist {sizes[1]}°", *(f"inline {key}" for key in inline))),
        outlet=replace(nearest.outlet, pose=output),
        bodies=(body,),
        purchase=nearest.purchase._replace(
            part="-".join((type_, "tube", sizes[0], *(f"inline-{key[:-3]}" for key in inline))),
            cut_length=None if inline else tube.size[1],
            twist=twist % math.tau,
        ),
        hrdf=(
            *{"element": "link", "type": type_, "extension": repr(length), "twist": repr(twist)}.items(),
            *inline.items(),
        ),
    )


def _joint(element: Element) -> Module:
    axis, ratio = element.word("axis", _AXES), element.number("gear_ratio", 1.0)
    if ratio == 0:
        element.fail("gear_ratio", "must not be zero")
    if abs(ratio) != 1:
        cause = f"positions and torques are read after the gear, which divides the motion by {ratio:g}"
        warn(f"{element.place('gear_ratio')}: {cause}")
    direction = np.eye(3)["xyz".index(axis[-1])] * (-1 if axis[0] == "-" else 1) * np.sign(ratio)
    pose = make_pose(rotation=rotation_with_z(direction))
    joint = Joint("joint1", "revolute" if axis[-2] == "r" else "prismatic", pose, gear_ratio=abs(ratio))
    return replace(plain_module(f"joint-{axis}", np.eye(4)), joints=(joint,))


def _mesh(element: Element) -> tuple[Shape, ...]:
    pose = element.pose("mesh_")
    if not (file := element.attributes.get("mesh_path", "").strip()):
        return ()
    try:
        if "://" not in file:
            mesh = MeshFiles(element.path.absolute().parent).get(file)
            if not (fault := mesh.fault()):
                if doubt := scale_doubt(mesh, PART_SIZES, float(np.linalg.norm(pose[:3, 3])), "coordinates in m"):
                    warn(f"{element.place('mesh_path')}: {doubt}")
                return (Shape("mesh", (), pose, mesh),)
        cause = "a mesh is never downloaded" if "://" in file else str(fault)
    except MissingMesh as missing:
        cause = str(missing)
    warn(f"{element.place('mesh_path')}: {cause}; the body has no shape")
    return ()


def _with_sides(module: Module, element: Element) -> Module:
    """The module with all that is bolted to the element's other outputs."""
    bodies, cost = list(module.bodies), module.cost
    for output, elements in element.sides:
        pose = output.pose()
        for part in map(element_module, elements):
            for body in part.bodies:
                bodies.append(replace(body.moved(pose), name=f"{part.id} {len(bodies)}", beams=()))
            pose, cost = pose @ part.outlet.pose, cost + part.cost
    return replace(module, bodies=tuple(bodies), cost=cost)


def _with_mass(module: Module, element: Element) -> Module:
    """The module with the element's overrides, on the body that is fixed to its input."""
    given = element.attributes
    for key in ("mass", "com_trans"):
        if key in given and f"{key}_offset" in given:
            element.fail(f"{key}_offset", f"give either '{key}' or its offset, not both")
    body = module.bodies[0] if module.bodies else Body("body")
    mass = element.number("mass", body.mass) + element.number("mass_offset")
    if mass < 0:
        element.fail("mass" if "mass" in given else "mass_offset", f"the mass must not be negative: {mass:g}")
    com = element.translation("com_trans") if "com_trans" in given else body.com
    inertia = body.inertia.copy()
    for key, (row, column) in INERTIA_INDICES.items():
        inertia[row, column] = inertia[column, row] = element.number(key, inertia[row, column])
    axes = element.rotation("com_rot")
    inertia = axes @ inertia @ axes.T
    if not given.keys().isdisjoint(INERTIA_KEYS) and (fault := inertia_fault(mass, inertia)):
        warn(f"{element.place()}: the inertia is impossible: {fault}")
    body = replace(body, mass=mass, com=com + element.translation("com_trans_offset"), inertia=inertia)
    return replace(module, bodies=(body, *module.bodies[1:]))
