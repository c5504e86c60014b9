"""The documented search for a robot arm that is as stiff as the human one."""

import re
from pathlib import Path

import numpy as np
import pinocchio as pin
from numpy.testing import assert_allclose

import modsearch as ms

PAGE = Path(__file__).parents[3] / "docs" / "muscle-arm.md"
SPRINGS = {"X5-1": 70, "X5-4": 100, "X5-9": 130}


def test_the_best_robot_has_the_human_ellipse():
    blocks = re.findall(r"```python\n(.*?)```", PAGE.read_text(encoding="utf-8"), re.DOTALL)
    (example,) = (block for block in blocks if "stiffness_mismatch" in block)
    names = {}
    exec(example, names)
    best, human = names["best"], names["human"]

    model = ms.load_db("hebi").assemble(best["modules"]).to_pinocchio()
    data, tcp, q = model.createData(), model.getFrameId("tcp"), np.array(best["goals"][0]["q"])
    jacobian = pin.computeFrameJacobian(model, data, q, tcp, pin.LOCAL_WORLD_ALIGNED)[:2]
    assert_allclose(pin.updateFramePlacement(model, data, tcp).translation[:2], human.geometry.x, atol=1e-3)

    # The joints' springs alone; the tubes add a few per cent of compliance.
    springs = [SPRINGS[module] for module in best["modules"] if module in SPRINGS]
    ratios = np.linalg.eigvals(jacobian / springs @ jacobian.T @ -human.stiffness(names["tensed"]).compliance_form)
    assert_allclose(ratios, 1, atol=0.15)
    assert best["stiffness_mismatch"] < 0.01
