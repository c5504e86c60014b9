"""A saved assembly in CoBRA's JSON, which names modules of a module set and how they are joined."""

import json
from itertools import pairwise
from typing import Any

from modsearch.arrays import Array
from modsearch.robot.assembly import Assembly


def cobra_text(assembly: Assembly, base: Array) -> str:
    """The assembly, mounted at the world pose `base` (4, 4)."""
    modules = assembly.modules
    saved: dict[str, Any] = {"moduleSet": assembly.database_name, "moduleOrder": assembly.module_ids}
    saved["moduleConnection"] = [
        [place, before.outlet.name or "outlet", place + 1, after.inlet.name or "inlet"]
        for place, (before, after) in enumerate(pairwise(modules))
    ]
    saved["baseConnection"] = [[0, modules[0].inlet.name or "inlet", 0]]
    saved["basePose"] = [base.tolist()]
    lines = (f"  {json.dumps(key)}: {json.dumps(value, allow_nan=False)}" for key, value in saved.items())
    return "{\n" + ",\n".join(lines) + "\n}\n"
