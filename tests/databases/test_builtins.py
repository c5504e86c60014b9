import math
from functools import cache

import numpy as np
import pinocchio as pin
import pytest

import modsearch as ms
from tests.shared_data import reference

builtin = cache(ms.load_db)


def kit_ids(elements):
    """The catalogue's ids for the elements of an arm as HRDF names them."""
    db, ids = builtin("hebi"), []
    for element in elements:
        if element["element"] == "link":
            twist = round(math.degrees(element["twist"])) % 360
            ids.append(f"{element['type']}-tube-{round(element['extension'] * 1000)}-{twist}")
        else:
            ids.append(element.get("type") or db[ids[-1]].outlet.type.replace("output", "tool"))
    return [db[ids[0]].inlet.type.replace("housing", "base"), *ids]


def test_kit_arms_match_hebi_py():
    kits = [arm for arm in reference("hebi-reference")["arms"] if arm["name"] != "all-link-ends"]
    assert len(kits) == 8
    for arm in kits:
        assembly = builtin("hebi").assemble(kit_ids(arm["elements"]))
        model = assembly.to_pinocchio()
        data, tcp = model.createData(), model.getFrameId("tcp")
        assert assembly.mass == pytest.approx(arm["total_mass"], abs=1e-6)
        assert model.upperEffortLimit == pytest.approx(arm["max_efforts"])
        assert model.upperVelocityLimit == pytest.approx(arm["max_speeds"], abs=1e-6)
        for case in arm["configurations"]:
            q = np.array(case["q"])
            pose = assembly.chain.frames(q)[-1]
            found = {
                "position": pose[:3, 3],
                "rotation": pose[:3, :3],
                "gravity_torques": pin.computeGeneralizedGravity(model, data, q),
                "jacobian": pin.computeFrameJacobian(model, data, q, tcp, pin.LOCAL_WORLD_ALIGNED),
            }
            for key, value in found.items():
                np.testing.assert_allclose(value, case[key], rtol=0, atol=1e-6, err_msg=arm["name"])
