from dataclasses import replace
from xml.etree import ElementTree

import numpy as np
import pytest

from tests.formats.exported import KIT, check, database

pytestmark = pytest.mark.filterwarnings("ignore::modsearch.ModsearchWarning")


def test_hrdf_follows_a_changed_catalogue_part(tmp_path):
    arm = database("hebi").assemble(KIT)
    modules = list(arm.modules)
    modules[3] = replace(modules[3], bodies=(replace(modules[3].bodies[0], mass=0.9),))
    modules[4] = replace(modules[4], outlet=replace(modules[4].outlet, pose=np.eye(4)))
    modules[8] = database("hebi")["R8LightRight"]
    modules[10] = replace(modules[10], hrdf=(("element", "bracket"), ("type", "unheard of")))
    check(replace(arm, modules=tuple(modules)), tmp_path / "arm.hrdf")
    assert ElementTree.parse(tmp_path / "arm.hrdf").find("actuator[@type='X8-16']").get("mass") == "0.9"
