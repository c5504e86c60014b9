"""Reading an arm from HEBI's HRDF format."""

from collections import Counter
from dataclasses import replace
from itertools import pairwise
from pathlib import Path

import numpy as np

from modsearch.errors import warn
from modsearch.formats.hrdf.elements import Element, read_elements
from modsearch.formats.hrdf.parts import ANY_FACE, catalogue, element_module, plain_module
from modsearch.formats.slips import warn_of_modules
from modsearch.robot.assembly import Assembly
from modsearch.robot.module import Module


def load_hrdf(path: str | Path) -> Assembly:
    """Read a serial arm in HEBI's format.

    Args:
        path: The HRDF file. The pose of its root becomes the offset of the base module.

    Returns:
        The arm. Parts that are in the `hebi` database as they stand keep their ids; the others get ids of their own.
    """
    path = Path(path)
    root, elements = read_elements(path)
    if not elements:
        root.fail("", "the robot has no elements")
    made: dict[str, Module] = {}
    modules = []
    for element in elements:
        key = repr(
            (element.tag, element.path.parent, sorted(element.attributes.items()), element.sides and id(element))
        )
        if key not in made:
            made[key] = element_module(element)
        modules.append(made[key])
    for (_, before), (element, after) in pairwise(zip(elements, modules, strict=True)):
        _check_faces(before, after, element)
    if modules[-1].kind != "end_effector":
        modules.append(element_module(Element("end-effector", {}, path, root.line)))
    modules.insert(0, plain_module("base", root.pose(), inlet="base"))
    modules[0] = _catalogue_end(modules[0], [m for m in catalogue().of_kind("base") if m.mates(modules[1])])
    tools = [m for m in catalogue().of_kind("end_effector") if modules[-2].mates(m) and m.hrdf == modules[-1].hrdf]
    modules[-1] = _catalogue_end(modules[-1], tools)

    listed = all(module in catalogue().modules for module in modules)
    if listed and all(before.mates(after) for before, after in pairwise(modules)):
        return catalogue().assemble(module.id for module in modules)
    warn_of_modules((module for module in modules if module not in catalogue().modules), path)
    return Assembly(_own_modules(modules), catalogue().ignore_collisions, path.stem, catalogue().known_ids)


def _check_faces(before: Module, after: Module, element: Element) -> None:
    if before.kind == "end_effector":
        element.fail("", "nothing can follow an end-effector")
    if ANY_FACE not in (before.outlet.type, after.inlet.type) and not before.mates(after):
        warn(f"{element.place()}: HEBI's {after.id} does not bolt onto the {before.id} before it")


def _catalogue_end(module: Module, fitting: list[Module]) -> Module:
    """The catalogue's base or bare tool in place of one that adds nothing."""
    bare = not module.bodies and np.array_equal(module.outlet.pose, np.eye(4))
    return fitting[0] if bare and fitting else module


def _own_modules(modules: list[Module]) -> tuple[Module, ...]:
    """The modules with connectors that all mate, and with distinct ids where they differ."""
    seen: Counter[str] = Counter()
    own = {}
    for module in dict.fromkeys(modules):
        seen[module.id] += 1
        inlet, outlet = (
            end if end.type in ("base", "eef") else replace(end, type=ANY_FACE, size=())
            for end in (module.inlet, module.outlet)
        )
        id_ = module.id if seen[module.id] == 1 else f"{module.id}#{seen[module.id]}"
        own[module] = replace(module, id=id_, inlet=inlet, outlet=outlet)
    return tuple(own[module] for module in modules)
