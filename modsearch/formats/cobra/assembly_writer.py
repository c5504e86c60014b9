"""A saved assembly in CoBRA's JSON, which names modules of a module set and how they are joined."""

import json
from itertools import pairwise
from typing import Any

from modsearch.arrays import Array
from modsearch.robot.assembly import Assembly
from modsearch.robot.module import Module
from modsearch.robot.variants import REVERSED


def cobra_text(assembly: Assembly, base: Array) -> str:
    """The assembly, mounted at the world pose `base` (4, 4)."""
    # CoBRA has no id for a reversed module: the connections say which way round it is.
    ids = [module.id.removesuffix(REVERSED) for module in assembly.modules]
    saved: dict[str, Any] = {"moduleSet": assembly.database_name, "moduleOrder": ids}
    saved["moduleConnection"] = connections(assembly)
    saved["baseConnection"] = [[0, connector_names(assembly.modules[0])[0], 0]]
    saved["basePose"] = [base.tolist()]
    lines = (f"  {json.dumps(key)}: {json.dumps(value, allow_nan=False)}" for key, value in saved.items())
    return "{\n" + ",\n".join(lines) + "\n}\n"


def connections(assembly: Assembly) -> list[list[int | str]]:
    """For each pair of neighbours, base first: a place and its connector, and the next place and its connector."""
    names = map(connector_names, assembly.modules)
    return [[place, before[1], place + 1, after[0]] for place, (before, after) in enumerate(pairwise(names))]


def connector_names(module: Module) -> tuple[str, str]:
    """Of its inlet and its outlet. One without a name is called after its role in the module as it is sold."""
    inlet, outlet = ("outlet", "inlet") if module.id.endswith(REVERSED) else ("inlet", "outlet")
    return module.inlet.name or inlet, module.outlet.name or outlet
