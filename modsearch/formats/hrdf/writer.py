"""HEBI's HRDF: its parts by name, and every other module as rigid bodies and joints."""

import math
from pathlib import Path
from xml.etree.ElementTree import Element

import numpy as np

from modsearch.errors import ModsearchError, warn
from modsearch.files.xml_text import Value, add, document_text, without_noise
from modsearch.formats.hrdf import elements
from modsearch.formats.hrdf.parts import ANY_FACE, INERTIA_INDICES, element_module
from modsearch.robot.assembly import Assembly
from modsearch.robot.chain import Link, build_chain
from modsearch.robot.module import Module

_SAME = 1e-9  # m, kg, or a direction cosine


def hrdf_text(assembly: Assembly) -> str:
    """The assembly in its base's own frame."""
    robot = add(None, "robot", version="1.6.0", description=", ".join(assembly.module_ids))
    parts = {module: _hebi_part(module) for module in dict.fromkeys(assembly.modules)}
    before = None
    for module in assembly.modules:
        if (part := parts[module]) is None:
            before = None if _add_generic(robot, module) else before
            continue
        if before and part.inlet.type != ANY_FACE and not before.mates(part):
            # HEBI's reader refuses faces that do not match, unless a rigid body stands between them.
            add(robot, "rigid-body", mass=0)
        attributes: dict[str, Value] = dict(module.hrdf[1:])
        ours, theirs = _links(module)[0], _links(part)[0]
        if not _same_mass(ours, theirs):
            replaced = ("mass_offset", "com_trans_offset", "com_rot")
            attributes = {k: v for k, v in attributes.items() if k not in replaced} | _mass_attributes(ours)
        add(robot, module.hrdf[0][1], **attributes)
        before = part
    if not len(robot) or robot[-1].tag != "end-effector":
        add(robot, "end-effector")
    if limited := [module.id for module, part in parts.items() if part is None and _has_limits(module)]:
        warn(f"HRDF holds no joint limits, so the export lacks those of {', '.join(dict.fromkeys(limited))}")
    return document_text(robot)


def _links(module: Module) -> tuple[Link, ...]:
    return build_chain([module]).links


def _hebi_part(module: Module) -> Module | None:
    """The part that the module's `hrdf` names, if the module has that part's geometry."""
    if not module.hrdf:
        return None
    (_, tag), *attributes = module.hrdf
    element = elements.Element(tag, dict(attributes), Path("hrdf"), 1)
    try:
        elements.check_attributes(element)
        part = element_module(element) if tag in ("actuator", "bracket", "link", "end-effector") else None
    except ModsearchError as error:
        warn(f"module '{module.id}' is exported as rigid bodies: {str(error).partition(': ')[2]}")
        return None
    if part is None:
        return None
    ours, theirs = _links(module), _links(part)
    alike = (
        [joint.type for joint in module.joints] == [joint.type for joint in part.joints]
        and (part.kind != "end_effector" or module.kind == "end_effector")
        and all(np.abs(a.end - b.end).max() < _SAME for a, b in zip(ours, theirs, strict=True))
        and all(map(_same_mass, ours[1:], theirs[1:]))
    )
    if not alike:
        warn(f"module '{module.id}' differs from the HEBI part that it names, and is exported as rigid bodies")
    return part if alike else None


def _same_mass(ours: Link, theirs: Link) -> bool:
    return abs(ours.mass - theirs.mass) < _SAME and bool(np.abs(ours.com - theirs.com).max() < _SAME)


def _has_limits(module: Module) -> bool:
    return any(math.isfinite(x) for j in module.joints for x in (j.lower, j.upper, j.peak_torque, j.max_speed))


def _add_generic(robot: Element, module: Module) -> bool:
    """Add the module's rigid bodies and joints, and tell whether it had any that matter."""
    count = len(robot)
    for number, link in enumerate(_links(module)):
        if number:
            add(robot, "joint", axis="rz" if module.joints[number - 1].type == "revolute" else "tz")
        if link.mass or np.abs(link.end - np.eye(4)).max() > 1e-14:
            add(
                robot,
                "rigid-body",
                **_mass_attributes(link),
                output_trans=without_noise(link.end[:3, 3]),
                output_rot=without_noise(link.end[:3, :3].flat),
            )
    return len(robot) > count


def _mass_attributes(link: Link) -> dict[str, Value]:
    inertia = {key: link.inertia[index] for key, index in INERTIA_INDICES.items()}
    terms = dict(zip(inertia, without_noise(inertia.values()), strict=True))
    return {"mass": link.mass, "com_trans": without_noise(link.com), **terms}
